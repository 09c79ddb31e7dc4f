// Small drawings that need no library.

function scaleOf([low, high], start, end) {
  return (value) => (high > low ? start + ((value - low) / (high - low)) * (end - start) : (start + end) / 2);
}

/** The values before a change in grey, and those after it in the colour of `tone`. */
function sparkline({ spark: [before, after], levels }, tone) {
  const [width, height] = [132, 34];
  const values = [...before, ...after];
  // One outlier must not flatten the step, so the drawing is cut off not far beyond both levels.
  const [low, high] = extent(levels);
  const [least, most] = extent(values);
  const reach = (high - low) * 1.5;
  const x = scaleOf([0, values.length - 1], 2, width - 2);
  const y = scaleOf([Math.max(least, low - reach), Math.min(most, high + reach)], height - 3, 3);
  const points = values.map((value, at) => `${x(at).toFixed(1)},${y(value).toFixed(1)}`);
  return svg(`svg.spark.${tone}`, { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    svg("polyline.before", { points: points.slice(0, before.length).join(" ") }),
    svg("polyline.after", { points: points.slice(before.length - 1).join(" ") }));
}

/** How far the drawings of a table's changes reach to each side of zero, as `sizeOf` counts. */
function reachOf(changes) {
  return Math.min(Math.LN2, Math.max(0.05, 1.15 * extent(changes.map(sizeOf))[1]));
}

/** A change with its interval, over a zone around zero within which nothing is to be seen. */
function changeMark({ change, interval, verdict = "" }, zone, reach) {
  if (change == null) return null;
  const [width, height] = [140, 18];
  // Linear within a few percent and logarithmic beyond, so that 3% and 80% can both be read.
  const bent = (size) => Math.asinh(Math.min(size, reach) / 0.08);
  const scale = scaleOf([-bent(reach), bent(reach)], 5, width - 5);
  const x = (value) => scale(Math.sign(value) * bent(sizeOf(value)));
  const beyond = Math.sign(change) * 7;
  return svg(`svg.mark.${verdict}`, { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    svg("line.track", { x1: 0, x2: width, y1: 9, y2: 9 }),
    zone > 0 && svg("rect.zone", { x: width - x(zone), width: 2 * x(zone) - width, y: 2, height: 14, rx: 2 }),
    svg("line.zero", { x1: x(0), x2: x(0), y1: 0, y2: height }),
    interval && svg("line.interval", { x1: x(interval[0]), x2: x(interval[1]), y1: 9, y2: 9 }),
    sizeOf(change) > reach
      ? svg("path", { d: `M${x(change) + beyond / 2} 9l${-beyond} -5v10z` })
      : svg("circle", { cx: x(change), cy: 9, r: 3.5 }));
}

/** Strips that share a `range` can be compared by eye. */
function sampleStrip(samples, range = extent(samples)) {
  const x = scaleOf(range, 5, 255);
  return svg("svg.samples", { viewBox: "0 0 260 16", "aria-hidden": "true" },
    svg("line.track", { x1: 0, x2: 260, y1: 8, y2: 8 }),
    samples.map((sample) => svg("circle", { cx: x(sample), cy: 8, r: 4 })));
}
