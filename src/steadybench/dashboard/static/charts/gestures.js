// Mouse and finger alike: a press chooses a point, and a drag along the axis chooses a span.

const LEAST_DRAG = 10; // pixels, as are the reaches
const POINT_REACH = 40;
const MARK_REACH = 11;

/**
 * `gesturesNow()` gives {targets, onPoint, onSpan}. `targets()` gives [{x, y, point, isMark}], where x
 * and y are shares of the plot's width and height. A mark lies over the points, and is chosen first.
 */
function listenForGestures(plot, gesturesNow) {
  const area = () => plot.querySelector(".nsewdrag").getBoundingClientRect();
  const veil = h("div.veil");
  let start = null;
  const clamped = (event, box) => Math.max(box.left, Math.min(event.clientX, box.right));
  const isDrag = (event) => Math.abs(event.clientX - start.clientX) >= LEAST_DRAG;
  const stop = () => {
    start = null;
    veil.remove();
  };
  plot.addEventListener("pointerdown", (event) => {
    const box = area();
    const inside = box.left - MARK_REACH <= event.clientX && event.clientX <= box.right + MARK_REACH
      && box.top <= event.clientY && event.clientY <= box.bottom + MARK_REACH;
    start = inside && event.isPrimary && !event.button && !event.target.closest(".legend") ? event : null;
    if (start) plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (!start || !isDrag(event)) return;
    const [box, whole] = [area(), plot.getBoundingClientRect()];
    const [left, right] = extent([clamped(start, box), clamped(event, box)]);
    veil.style.cssText = `left:${left - whole.left}px;width:${right - left}px;top:${box.top - whole.top}px;height:${box.height}px`;
    plot.append(veil);
  });
  plot.addEventListener("pointercancel", stop);
  plot.addEventListener("pointerup", (event) => {
    if (!start) return;
    const [box, first, dragged] = [area(), start, isDrag(event)];
    const { targets, onPoint, onSpan } = gesturesNow();
    stop();
    if (dragged) return onSpan(...extent([first, event].map((end) => (clamped(end, box) - box.left) / box.width)));
    const target = targetAt(targets(), box, event);
    if (target) onPoint(target.point);
  });
}

function targetAt(targets, box, { clientX, clientY }) {
  const near = targets
    .map((target) => [Math.hypot(box.left + target.x * box.width - clientX, box.bottom - target.y * box.height - clientY), target])
    .filter(([distance, { isMark }]) => distance <= (isMark ? MARK_REACH : POINT_REACH))
    .sort(([a], [b]) => a - b)
    .map(([, target]) => target);
  return near.find((target) => target.isMark) ?? near[0];
}
