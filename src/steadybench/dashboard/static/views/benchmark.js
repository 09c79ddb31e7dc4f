// One benchmark: its history, its changes, and all that is known of one point.

const USUAL_NAMES_AT_MOST = 8;
const CHART_LEGEND = "Bands show the usual noise, ▲ and ▼ steps, and ◇ a new driver, host, suite version "
  + "or command. Drag to zoom; choose a point for its details.";

async function benchmarkView() {
  const catalogue = await loadCatalogue();
  const benchmark = catalogue.find(param("suite"), param("label"));
  if (!benchmark) return problemView("No such benchmark", `No run has “${param("label")}” in the suite “${param("suite")}”.`);
  const { label, suite, info } = benchmark;
  const tracked = benchmark.names.filter((name) => catalogue.tracked.includes(name));
  const { names, problems } = selectionOf(catalogue, (tracked.length ? tracked : benchmark.names).slice(0, USUAL_NAMES_AT_MOST));
  const found = await loadHistory(catalogue, benchmark, names);
  const points = [...found.lines.flatMap((line) => line.points), ...found.stops].sort((a, b) => a.run.place - b.run.place);

  const panel = h("div.card.padded.point", { "aria-live": "polite" });
  let chosen = points.find(({ run }) => run.name === param("run") && run.id === param("at")) ?? points.at(-1);
  const describe = () =>
    fill(panel, pointDetails(chosen, points.filter(({ run }) => run.name === chosen.run.name), choose));
  const choose = (point) => {
    const pressed = panel.contains(document.activeElement) && document.activeElement.id;
    chosen = point;
    remember({ run: point.run.name, at: point.run.id });
    describe();
    if (pressed) (panel.querySelector(`#${pressed}:enabled`) ?? panel.querySelector("button:enabled")).focus();
    document.querySelectorAll(".plot[data-drawn]").forEach((plot) => ring(plot, chosen));
  };
  if (chosen) describe();

  const cards = byUnit(found, names).map((part) => {
    const figureOf = () => {
      const figure = timeline(catalogue, part, { onPoint: choose, detailed: true });
      const ready = (plot) => {
        figure.ready(plot);
        ring(plot, chosen);
      };
      return { ...figure, ready };
    };
    return chartCard("History", null, chart(label, figureOf, 400), h("p.note", CHART_LEGEND));
  });
  return {
    title: label,
    head: heading(label, dotted(suite, info.display_name, info.group, info.tags?.join(", ")), flameGraphLink(catalogue, benchmark)),
    filters: h("div.card.filters", h("div.filter-row.apart", runChips(names, benchmark.names), dateControls(catalogue, names))),
    body: [
      problems,
      info.description && h("p.description", info.description),
      infoNotes(info),
      chosen ? [cards, section("Selected run", panel)] : empty("None of the chosen runs has this benchmark."),
      found.changes.length > 0 && section("Changes", changeTable(found.changes)),
    ],
  };
}

/** Marks the selected point, if this chart has it. */
function ring(plot, point) {
  const drawn = point.line && plot.data.some((trace) => trace.points?.includes(point));
  const circle = {
    type: "circle", name: "ring", xsizemode: "pixel", ysizemode: "pixel",
    xanchor: isoTime(point.run.place), yanchor: point.value, x0: -8, x1: 8, y0: -8, y1: 8,
    line: { color: colour("text"), width: 1.5 },
  };
  const others = (plot.layout.shapes ?? []).filter((shape) => shape.name !== "ring");
  Plotly.relayout(plot, { shapes: drawn ? [...others, circle] : others });
}

/** `siblings` are the points of the same run name, in order. */
function pointDetails(point, siblings, choose) {
  const { run, line, band, status } = point;
  const [previous, next] = [-1, 1].map((step) => siblings[siblings.indexOf(point) + step]);
  const step = (id, text, other) => button(id, text, () => choose(other), { disabled: !other });
  return [
    h("header",
      h("div",
        status === "ok" ? h("strong.value", formatValue(point.value, line.unit)) : pill(status),
        point.stddev > 0 && h("span.muted", ` ± ${formatValue(point.stddev)}`),
        h("div.muted", dotted(runLink(run), formatTime(run.date), point.machine ?? run.machine))),
      h("div.chips", step("earlier", "← Earlier", previous), step("later", "Later →", next))),
    factList([
      ["Usual range", band && `${formatValue(band[1])} to ${formatValue(band[2], line.unit)}`],
      ["Commit", commitLink(run)],
      ["Since previous", previous && rangeLink(previous.run, run)],
      ["Driver", run.driver],
      ["Changed here", run.differences.join("; ")],
      ...outcomeFacts(point),
    ]),
  ];
}

function changeTable(changes) {
  return table([
    ["Date", ({ after }) => [runLink(after, formatDay(after.date)), h("div.muted", after.name)]],
    ["Level", ({ levels, unit }) => `${formatValue(levels[0])} → ${formatValue(levels[1], unit)}`, "number"],
    ["Change", (change) => h(`strong.${change.verdict}`, formatChange(change.change, ...change.levels)), "number"],
    ["Verdict", (change) => [pill(change.verdict), h("div.muted", change.state)]],
    ["Commits", ({ before, after }) => rangeLink(before, after)],
    ["Likely cause", ({ cause, before, after }) => causeOf(cause, before, after), "name"],
  ], [...changes].sort((a, b) => b.after.place - a.after.place));
}
