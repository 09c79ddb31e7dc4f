// The chosen point of a benchmark: its panel, its ring in the charts, and the keys that move it.

const CHART_KEYS = "Left and right arrows choose the run, up and down the run name";

/** `points` are in the order of time. A run that the address names in vain gets a message, and no other takes its place. */
function pointChoice(catalogue, points, names) {
  const panel = h("div.card.padded.point", { id: "selected", tabindex: -1, "aria-live": "polite" });
  const [brief, rivals] = [h("p.brief"), h("div")];
  const plots = [];
  let [chosen, complaint] = addressedPoint(catalogue, points, names);
  const ofName = (name) => points.filter(({ run }) => run.name === name);

  const describe = async () => {
    if (!chosen) return fill(panel, complaint && notice(complaint));
    const [point, siblings] = [chosen, ofName(chosen.run.name)];
    const [previous, next] = [-1, 1].map((step) => siblings[siblings.indexOf(point) + step]);
    const pressed = panel.contains(document.activeElement) && document.activeElement.id;
    fill(brief, pointInBrief(point));
    const facts = panel.querySelector(".stored") ?? h("div.stored");
    fill(panel, pointHeader(point, previous, next, choose), outOfView(point.run), facts);
    if (pressed) (panel.querySelector(`#${pressed}:enabled`) ?? panel.querySelector("button:enabled"))?.focus();
    const data = await load(point.run.file);
    if (point !== chosen) return;
    const result = data.results.find(({ suite, label }) => catalogue.find(suite, label) === point.benchmark);
    fill(facts, pointFacts(point, previous, result));
    releaseChartsIn(rivals);
    fill(rivals, versusOfPoint(catalogue, data, point));
    if (rivals.isConnected) drawChartsWhenSeen(rivals);
  };
  const choose = ({ run }, replace = false) => {
    chosen = points.find((point) => point.run === run);
    remember({ run: run.name, at: run.id }, { replace });
    describe().catch((error) => fill(panel, notice(error.message)));
    plots.forEach((plot) => ring(plot, run));
  };
  const nearestOf = (step) => {
    const measured = names.filter((name) => ofName(name).length);
    const name = measured.at((measured.indexOf(chosen.run.name) + step) % measured.length);
    const gap = ({ run }) => Math.abs(run.place - chosen.run.place);
    return ofName(name).sort((a, b) => gap(a) - gap(b))[0];
  };
  const target = (key) => {
    const inView = ofName((chosen ?? points.at(-1)).run.name).filter((point) => point === chosen || inDates(point.run.place));
    const at = chosen ? inView.indexOf(chosen) : inView.length;
    if (key === "ArrowUp" || key === "ArrowDown") return chosen && nearestOf(key === "ArrowUp" ? -1 : 1);
    return new Map([["ArrowLeft", inView[at - 1]], ["ArrowRight", inView[at + 1]], ["Home", inView[0]], ["End", inView.at(-1)]]).get(key);
  };
  const steer = (plot) => {
    filled(plot, [], [{
      id: `history-${plots.length}`, tabindex: 0, role: "application", "aria-description": CHART_KEYS,
      ondrawn: () => chosen && ring(plot, chosen.run),
      onkeydown: (event) => {
        const point = !(event.altKey || event.ctrlKey || event.metaKey) && target(event.key);
        if (!point || point === chosen) return;
        event.preventDefault();
        choose(point, event.repeat);
      },
    }]);
    plots.push(plot);
  };
  return { panel, brief, rivals, describe, choose, steer, hasValue: chosen?.status === "ok" };
}

/** The point that the address means, or else why there is none. Unless it names one, the last in view. */
function addressedPoint(catalogue, points, names) {
  if (param("run") === null && param("at") === null) return [points.findLast(({ run }) => inDates(run.place))];
  try {
    const run = findRun(catalogue, param("run") ?? names[0], param("at"));
    const lack = names.includes(run.name) ? " has no result for this benchmark." : " is not among the chosen runs.";
    return [points.find((point) => point.run === run), [runLink(run, `The run of ${run.name} at ${formatTime(run.date)}`), lack]];
  } catch (error) {
    return [null, prose(error.message)];
  }
}

/** It stands above the charts, since the panel is often below the screen's edge. */
function pointInBrief(point) {
  const { run, status } = point;
  return dotted(["Selected: ", status === "ok" ? h("strong", valueWithSpread(point)) : pill(status)], run.name, formatTime(run.date),
    commitLink(run), !inDates(run.place) && "outside these dates", h("a", { href: "#selected" }, "Details"));
}

function outOfView({ place }) {
  const end = place < dateRange()[0] ? "from" : "to";
  const widened = { ...currentState(), [end]: formatDay(place) };
  return !inDates(place) && notice("This run lies outside the chart's dates. ", link(widened, "Widen them"));
}

/** Marks the point of this run, if the chart has it. */
function ring(plot, run) {
  if (!plot.figure) return;
  const place = plot.figure.ringAt(run);
  const circle = place && {
    type: "circle", name: "ring", xsizemode: "pixel", ysizemode: "pixel",
    xanchor: place[0], yanchor: place[1], x0: -8, x1: 8, y0: -8, y1: 8, line: { color: colour("text"), width: 1.5 },
  };
  Plotly.relayout(plot, { shapes: present([(plot.layout.shapes ?? []).filter((shape) => shape.name !== "ring"), circle]) });
}

function pointHeader(point, previous, next, choose) {
  const { run, status } = point;
  const step = (id, text, other) => button(id, text, () => choose(other), { disabled: !other });
  return h("header",
    h("div",
      status === "ok" ? h("strong.value", valueWithSpread(point)) : pill(status),
      h("div.muted", dotted(runLink(run), runTime(run), point.machine ?? run.machine))),
    h("div.chips", step("earlier", "← Earlier", previous), step("later", "Later →", next)));
}

/** `result` is what the run's own file has of the point. */
function pointFacts(point, previous, result) {
  const { run, line, band, measured, reference, setup } = point;
  const stored = outcomeFacts({ setup, ...result, figures: {} });
  const placed = [
    ...figureFacts(result?.figures),
    ["Measured", reference != null && formatValue(measured, line.unit, [measured, reference])],
    ["Reference", reference != null && formatValue(reference, line.unit, [measured, reference])],
    ["Ratio", reference != null && formatNumber(measured / reference)],
    ["Usual range", band && formatValues(band.slice(1), line.unit, " to ")],
    ["Commit", commitLink(run)],
    ["Since previous", previous && rangeLink(previous.run, run)],
    ["Driver", run.driver],
    ["Changed here", prose(run.differences.join("; "))],
  ];
  return factList(point.status === "ok" ? [...placed, ...stored] : [...stored, ...placed]);
}
