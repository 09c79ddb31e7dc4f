// One benchmark: its history, its changes, and all that is known of one point.

const USUAL_NAMES_AT_MOST = 8;
const CHART_LEGEND = "Bands show the usual noise, ▲ and ▼ steps, and ◇ a new driver, host, suite version or command. "
  + "Drag sideways to zoom. Choose a point for its details, or walk the runs with the arrow keys.";
const JUDGED_LEGEND = "Its ratio to the pinned reference, scaled to its own unit. This is what is judged.";
const MEASURED_LEGEND = "Where both lines move, the machine moved.";

async function benchmarkView() {
  const catalogue = await loadCatalogue();
  const benchmark = catalogue.find(param("suite"), param("label"));
  if (!benchmark) return problemView("No such benchmark", `No run has “${param("label")}” in the suite “${param("suite")}”.`);
  const { label, suite, info } = benchmark;
  const tracked = benchmark.names.filter((name) => catalogue.tracked.includes(name));
  const usual = (tracked.length ? tracked : benchmark.names).slice(0, USUAL_NAMES_AT_MOST);
  const { names, problems } = selectionOf(catalogue, catalogue.runsOf.has(param("run")) ? distinct([...usual, param("run")]) : usual);
  const found = await loadHistory(catalogue, benchmark, names);
  const points = [...found.lines.flatMap(pointsOf), ...found.stops].sort((a, b) => a.run.place - b.run.place || a.run.number - b.run.number);
  const choice = pointChoice(catalogue, points, names);
  await choice.describe();

  const parts = byUnit(catalogue, found, names);
  const card = (title, subtitle, part, legend) => {
    const what = present([titleOf(benchmark), title !== "History" && title.toLowerCase(), parts.length > 1 && `in ${part.lines[0].unit}`]);
    const drawing = chart(what.join(", "), (hidden) => timeline(part, hidden, { onPoint: choice.choose, detailed: true }), 380);
    choice.steer(drawing.plot);
    return chartCard(title, subtitle, drawing, legend && h("p.note", legend));
  };
  const cards = parts.map((part) => (part.lines.some((line) => line.references.length)
    ? [card("Against the reference", JUDGED_LEGEND, part, CHART_LEGEND), card("As measured", MEASURED_LEGEND, asMeasured(part))]
    : card("History", null, part, CHART_LEGEND)));
  const outOfDates = datesProblem(catalogue, names);
  const charts = outOfDates ? empty(outOfDates) : points.length ? cards : empty("None of the chosen runs has this benchmark.");
  const selected = choice.panel.childElementCount > 0 && section("Selected run", choice.panel);
  return {
    title: titleOf(benchmark),
    head: heading(titleOf(benchmark), dotted(suite, info.display_name && label, info.group, info.tags?.join(", ")), flameGraphLink(catalogue, benchmark, names)),
    filters: h("div.card.filters", h("div.filter-row.apart", runChips(names, benchmark.names), dateControls(catalogue, names))),
    body: [
      problems,
      choice.hasValue ? null : selected,
      info.description && h("p.description", prose(info.description)),
      infoNotes(info),
      choice.hasValue && choice.brief,
      charts,
      choice.hasValue ? selected : null,
      choice.rivals,
      found.changes.length > 0 && section("Changes", changeTable(found.changes)),
    ],
  };
}

/** Units that do not convert cannot share an axis. The one in use last comes first. */
function byUnit(catalogue, { lines, stops, changes }, names) {
  const lastDate = (some) => extent(some.map((line) => line.allRuns[line.runs.at(-1)].date))[1];
  const groups = [...groupBy(lines, (line) => line.unit).values()].sort((a, b) => lastDate(b) - lastDate(a));
  return (groups.length ? groups : [[]]).map((own, at) => ({
    lines: styledByName(catalogue, own, names),
    stops: at ? [] : stops,
    changes: changes.filter((change) => groups.length < 2 || change.unit === own[0].unit),
  }));
}

function changeTable(changes) {
  return sortableTable([
    ["Date", ({ after, event }) => [eventLink(event, formatDay(after.date)), h("div.muted", after.name)], "", ({ after }) => after.place],
    ["Level", ({ levels, unit }) => formatValues(levels, unit, " → "), "number"],
    ["Change", (change) => h(`strong.${outcomeOf(change)}`, formatStep(change)), "number", ({ change }) => sizeOf(change)],
    ["Verdict", (change) => [pill(outcomeOf(change)), h("div.muted", change.state || (change.verdict === "regressed" && "open"))], "", ({ verdict }) => verdict],
    ["Commits", ({ before, after }) => rangeLink(before, after)],
    ["Likely cause", causeOf, "name"],
  ], changes.toSorted((a, b) => b.after.place - a.after.place));
}
