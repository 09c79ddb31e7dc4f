// The table of a comparison's rows, worst first.

const ROWS_PER_PAGE = 200;

/** A row's benchmark as the filters need it. One from `ab` may have no history. */
function benchmarkOf(catalogue, { suite, label, group }) {
  return catalogue.find(suite, label) ?? { suite, label, info: { group } };
}

function nameCell(catalogue, row, state, notes = []) {
  const known = catalogue.find(row.suite, row.label);
  const unstable = known?.info.unstable && `unstable: ${known.info.unstable}`;
  return [
    known ? link(benchmarkState(known, state), row.label) : row.label,
    h("div.muted", dotted(row.suite, unstable, ...notes)),
  ];
}

/** `stateOf` gives the state of a row's link to its benchmark; `detailsOf` adds to its first cell. */
function verdictTable(catalogue, selection, allRows, { stateOf = () => ({}), detailsOf = () => null }) {
  const admitted = allRows.filter((row) => selection.admits(benchmarkOf(catalogue, row)));
  const byVerdict = groupBy(admitted, (row) => row.verdict);
  const wanted = param("verdict");
  const rows = admitted.filter((row) => !wanted || row.verdict === wanted).sort((a, b) =>
    VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || Math.abs(b.change ?? 0) - Math.abs(a.change ?? 0));
  // What every judged row says is said once, above them.
  const judged = allRows.filter((row) => row.change != null);
  const common = judged.length < 2 ? []
    : (judged[0].notes ?? []).filter((note) => judged.every((row) => row.notes?.includes(note)));
  const reach = reachOf(rows.flatMap((row) => row.interval ?? row.change));
  const several = distinct(allRows.map((row) => row.baseline)).length > 1;
  const columns = [
    ["Benchmark", (row) => [nameCell(catalogue, row, stateOf(row), (row.notes ?? []).filter((note) => !common.includes(note))), detailsOf(row)], "name"],
    several && ["Baseline", (row) => row.baseline],
    ["Base", (row) => formatValue(row.base, row.base_unit ?? row.unit), "number"],
    ["New", (row) => formatValue(row.new, row.unit), "number"],
    ["Change", changeCell, "number"],
    ["Interval", (row) => changeMark(row, row.resolution, reach), "drawing"],
    allRows.some((row) => row.pairs) && ["Pairs", (row) => [row.pairs ?? ABSENT, h("div.muted", row.method)], "number"],
    ["Verdict", (row) => pill(row.verdict)],
  ].filter(Boolean);
  const choice = (verdict, text) => toggle(`verdict-${verdict}`, text, wanted === verdict, () => update({ verdict }));
  return [
    h("div.toolbar",
      h("div.chips", choice(null, `All ${admitted.length}`), VERDICTS.filter((verdict) => byVerdict.has(verdict))
        .map((verdict) => choice(verdict, `${byVerdict.get(verdict).length} ${verdict}`))),
      button(null, "CSV", () => downloadCsv(param("run"), verdictCsv(rows)))),
    common.length > 0 && h("p.muted", `For every judged benchmark: ${common.join("; ")}.`),
    rows.length ? paged(rows, ROWS_PER_PAGE, (page) => table(columns, page)) : empty("No benchmark passes the filters."),
    h("p.muted", "The dot is the change and the bar its interval. A change within the shaded zone would not have been flagged."),
  ];
}

function changeCell(row) {
  return [
    h(`strong.${row.verdict}`, row.verdict === "incomparable" ? ABSENT : formatChange(row.change, row.base, row.new)),
    row.interval && h("div.muted", row.interval.map((end) => formatChange(end)).join(" to ")),
  ];
}

function verdictCsv(rows) {
  return [
    ["baseline", "suite", "label", "unit", "base", "new", "change", "low", "high", "verdict", "notes"],
    ...rows.map((row) => [row.baseline, row.suite, row.label, row.unit, row.base, row.new, row.change,
      row.interval?.[0], row.interval?.[1], row.verdict, row.notes?.join("; ")]),
  ];
}

function answerBanner(run, answer) {
  const kind = [...ALARMS, "inconclusive"].find((alarm) => run.counts[alarm]) ?? (run.counts.unchanged || run.counts.improved ? "improved" : "");
  return h(`p.answer.${kind}`, answer);
}
