// Implementations side by side: for each sweep one table, with a line for each size, and its plots.

// Being slower than a rival is no regression, so it has neither that word nor that colour.
const OUTCOME_TONES = { improved: "strong.improved", regressed: "strong", inconclusive: "strong.inconclusive" };

/** `state` is that of the links to each implementation's history. */
function versusSection(catalogue, selection, { versus = [] }, state) {
  const wanted = versus.filter(({ members }) => admitsAny(catalogue, selection, members));
  const cards = (some) => some.map((one) => versusCard(catalogue, one, state));
  const rest = wanted.slice(SWEEPS_UNFOLDED);
  return wanted.length > 0 && h("div", { id: "implementations", tabindex: -1 },
    section("Implementations", cards(wanted.slice(0, SWEEPS_UNFOLDED)), rest.length > 0 && fold(`${rest.length} more`, cards(rest))));
}

function versusLink({ versus }) {
  return versus && h("a", { href: "#implementations" }, "Implementations");
}

/** For a benchmark's page: the table that has it, in the run of its chosen point. */
function versusOfPoint(catalogue, { versus = [] }, { benchmark, run }) {
  const own = versus.find(({ members }) => members.some(([suite, label]) => catalogue.find(suite, label) === benchmark));
  const state = { run: run.name, at: run.id };
  return own && section("Implementations in the selected run", versusCard(catalogue, own, state, benchmark));
}

function versusCard(catalogue, versus, state, current) {
  const { title, names, parameters, sizes, remarks, legend, panels } = versus;
  const entries = sizes.flatMap((size) => size.entries);
  const clocks = distinct(present(entries.filter(({ status }) => status === "ok").map(({ clock }) => clock)));
  const historyLink = ({ suite, label }, content) => {
    const known = catalogue.find(suite, label);
    const attributes = known && { href: addressOf(benchmarkState(known, state)), title: `History of ${label}`, "aria-current": known === current && "true" };
    return known ? h("a.history", attributes, content) : content;
  };
  // An A/B is in no history, so its own row tells why.
  const stopLink = (entry) => (state.run || !entry.label ? historyLink(entry, pill(entry.status))
    : link({ ...currentState(), regex: exactly(entry.label), verdict: null, page: null }, pill(entry.status)));
  const valueCell = (entry) => (!entry ? ABSENT : entry.status !== "ok" ? stopLink(entry)
    : [historyLink(entry, entry.value), figureLines(entry.figures), clocks.length > 1 && h("div.muted", clockMark(entry))]);
  const entryOf = (size, name) => size.entries.find((entry) => entry.name === name);
  const gain = versus.is_speed ? "Speed-up" : "Verdict";
  const bySize = [
    ...parameters.map((name, at) => [name, ({ place }) => place[at], "size"]),
    ...names.flatMap((name, at) => [
      [name, (size) => valueCell((!at && size.lost) || entryOf(size, name)), "number.own"],
      ...(at ? [[names.length > 2 ? `${gain} of ${name}` : gain, (size) => outcomeCell(entryOf(size, name)), "outcome"]] : []),
    ]),
  ];
  const byName = [["Implementation", ({ name }) => name, "name"], ["Value", valueCell, "number"], [gain, outcomeCell, "outcome"]];
  const hasLinks = entries.some(({ suite, label }) => catalogue.find(suite, label));
  return h("article.card.chart.versus",
    h("header", h("div", h("h3", title), h("div.muted", dotted(
      `against ${names[0]}`, clocks.length === 1 && `by the ${clocks[0]}'s clock`, hasLinks && "a value leads to its history")))),
    sizes.length > 1 ? table(bySize, sizes) : table(byName, entries),
    remarks.map((text) => h("p.remark", prose(text))),
    legend.length > 0 && h("p.note", legend.join(" ")),
    h("div.plots", panels.map(panelCharts)));
}

function outcomeCell(entry) {
  return entry?.status === "ok" && entry.outcome
    && [h(OUTCOME_TONES[entry.verdict] ?? "span", entry.outcome), entry.interval && h("div.muted", entry.interval)];
}

function panelCharts(panel) {
  const drawn = (title, figureOf) => {
    const { plot, exports } = chart(title, (hidden) => figureOf(panel, hidden), CHART_HEIGHT);
    return h("figure", h("figcaption", h("span.muted", title), exports), plot);
  };
  return [drawn(panel.title, valuesFigure), panel.speedups.length > 0 && drawn(`${panel.title}: ${panel.comparison}`, speedupsFigure)];
}
