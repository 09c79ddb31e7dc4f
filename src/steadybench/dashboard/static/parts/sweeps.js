// The sweeps of a run or of an A/B comparison, each with its curves and its table.

const SWEEPS_UNFOLDED = 4;

/** Those with a crossover come first. */
function sweepCards(catalogue, selection, sweeps) {
  const wanted = sweeps
    .filter(({ members }) => selection.admits(...members.map(([suite, label]) => benchmarkOf(catalogue, { suite, label }))))
    .sort((a, b) => (b.crossings.length > 0) - (a.crossings.length > 0));
  const grid = (some) => h("div.grid.fitted", some.map(sweepCard));
  const rest = wanted.slice(SWEEPS_UNFOLDED);
  return h("div", { id: "sweeps", tabindex: -1 }, wanted.length > 0
    && section("Sweeps", grid(wanted.slice(0, SWEEPS_UNFOLDED)), rest.length > 0 && fold(`${rest.length} more`, grid(rest))));
}

/** They stand below the table, which may be long. */
function sweepsLink(sweeps) {
  const crossed = sweeps.filter((sweep) => sweep.crossings.length).length;
  return sweeps.length > 0 && h("a", { href: "#sweeps" }, crossed ? `Sweeps, ${crossed} with a crossover` : "Sweeps");
}

function sweepCard(sweep) {
  const valuesAt = (at) => sweep.curves.map((curve) => curve.values[at]);
  const columns = [
    [sweep.axis, (at) => sweep.ticks[at][0], "number"],
    ...sweep.curves.map(({ title, values }) => [title, (at) => formatValue(values[at], sweep.unit, valuesAt(at)), "number"]),
  ];
  return chartCard(sweep.title, `over ${sweep.axis}`, chart(sweep.title, (hidden) => curves(sweep, hidden), CHART_HEIGHT + 30),
    sweep.crossings.map(([, , text]) => h("p.crossover", text)),
    table(columns, sweep.ticks.map((_, at) => at)));
}
