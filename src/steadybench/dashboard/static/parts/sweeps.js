// The sweeps of a run or of an A/B comparison, each with its curves and its table.

const SWEEPS_UNFOLDED = 4;

/** Those with a crossover come first. */
function sweepCards(catalogue, selection, { sweeps, rows }) {
  const judged = (sweep) => present(sweep.curves.flatMap((curve) => curve.rows)).map((at) => [rows[at].suite, rows[at].label]);
  const wanted = sweeps
    .filter((sweep) => admitsAny(catalogue, selection, [...sweep.members, ...judged(sweep)]))
    .sort((a, b) => (b.crossings.length > 0) - (a.crossings.length > 0));
  const grid = (some) => h("div.grid.fitted", some.map((sweep) => sweepCard(sweep, rows)));
  const rest = wanted.slice(SWEEPS_UNFOLDED);
  return h("div", { id: "sweeps", tabindex: -1 }, wanted.length > 0
    && section("Sweeps", grid(wanted.slice(0, SWEEPS_UNFOLDED)), rest.length > 0 && fold(`${rest.length} more`, grid(rest))));
}

/** `members` are pairs of a suite and a label. */
function admitsAny(catalogue, selection, members) {
  return selection.admits(...members.map(([suite, label]) => benchmarkOf(catalogue, { suite, label })));
}

/** They stand below the table, which may be long. */
function sweepsLink(sweeps) {
  const crossed = sweeps.filter((sweep) => sweep.crossings.length).length;
  return sweeps.length > 0 && h("a", { href: "#sweeps" }, crossed ? `Sweeps, ${crossed} with a crossover` : "Sweeps");
}

function sweepCard(sweep, rows) {
  const valuesAt = (at) => sweep.curves.map((curve) => curve.values[at]);
  const curveColumns = (curve) => {
    const rowAt = (at) => rows[curve.rows?.[at]];
    const value = (at) => [formatValue(curve.values[at], sweep.unit, valuesAt(at)), figureLines(rowAt(at)?.figures ?? curve.figures?.[at])];
    const change = (at) => rowAt(at) && h("div", { title: `${outcomeOf(rowAt(at))} against ${rowAt(at).baseline}` }, changeCell(rowAt(at)));
    return [[curve.title, value, "number"], ...(curve.rows ? [["Change", change, "number"]] : [])];
  };
  const columns = [[sweep.axis, (at) => sweep.ticks[at][0], "number"], ...sweep.curves.flatMap(curveColumns)];
  return chartCard(sweep.title, `over ${sweep.axis}`, chart(sweep.title, (hidden) => curves(sweep, hidden), CHART_HEIGHT + 30),
    sweep.crossings.map(([, , text]) => h("p.crossover", text)),
    table(columns, sweep.ticks.map((_, at) => at)));
}
