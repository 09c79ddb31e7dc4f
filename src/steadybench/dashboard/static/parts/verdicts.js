// The table of a comparison's rows, worst first.

/** A row's benchmark as the filters need it. One from `ab` may have no history. */
function benchmarkOf(catalogue, { suite, label, benchmark, group }) {
  return catalogue.find(suite, label) ?? { suite, label, benchmark, info: { group } };
}

/** The `name` leads to the benchmark's history, unless another is given. */
function nameCell(catalogue, row, state, notes = [], name = null) {
  const known = catalogue.find(row.suite, row.label);
  return [
    name || (known ? link(benchmarkState(known, state), row.label) : row.label), " ", unstableMark(known?.info.unstable),
    h("div.muted", dotted(row.suite, ...present(notes).map(prose))),
    row.causes && h("ul.causes", row.causes.map((line) => h("li", line))),
  ];
}

function clockMark({ clock }) {
  return clock === "device" && "device clock";
}

/** Rows that did not change keep their order, which for a sweep is numeric. */
function worstFirst(rows) {
  const isQuiet = (row) => row.verdict === "unchanged" || row.verdict === "noisy";
  const rank = (row) => (isQuiet(row) && isOpen(row) ? VERDICTS.indexOf("regressed") + 0.5 : VERDICTS.indexOf(outcomeOf(row)));
  const size = (row) => (isQuiet(row) ? sizeOf(isOpen(row) ? row.open_change : null) : sizeOf(row.change));
  return rows.toSorted((a, b) => rank(a) - rank(b) || size(b) - size(a));
}

function outcomeOf(row) {
  return row.accepted ? "accepted" : row.verdict;
}

function isOpen(row) {
  return Boolean(row.open_since) && !row.open_on_baseline;
}

/** An open regression's size is that of all its steps in the history `name`. */
function stepsLink({ suite, label, open_steps: steps }, name) {
  return steps > 1 && link({ view: "changes", runs: name, suites: suite, regex: exactly(label), verdict: "regressed", open: "true" }, `in ${steps} steps`);
}

/** Its date is that of its first step. The row knows only the event of its greatest, so the Changes view looks the other up. */
function openSinceLink({ suite, label, open_since: { date } }, name) {
  return link({ view: "changes", runs: name, suite, label, since: date }, `since ${formatDay(Date.parse(date) / 1000)}`);
}

/** `state` is that of a row's link to its benchmark; `extrasOf` gives a row another `name`, and `details` under it. */
function verdictTable(catalogue, selection, { rows: allRows, noisy }, { state = {}, extrasOf = () => ({}) }) {
  const admitted = allRows.filter((row) => selection.admits(benchmarkOf(catalogue, row)));
  const stillOpen = admitted.filter((row) => isOpen(row) && outcomeOf(row) !== "regressed");
  const kinds = groupBy(admitted, outcomeOf).set("open", stillOpen);
  const wanted = param("verdict");
  // Noisy rows are one line, unless they are asked for by verdict or by a search.
  const isCounted = (row) => !wanted && !param("regex") && row.verdict === "noisy" && !isOpen(row) && !row.causes;
  const chosen = wanted === "open" ? sortedBy(stillOpen, (row) => (row.open_change == null ? Number.MAX_VALUE : sizeOf(row.open_change)))
    : worstFirst(wanted ? kinds.get(wanted) ?? [] : admitted);
  const rows = chosen.filter((row) => !isCounted(row));
  // What every judged row in the table says is said once, above them.
  const judged = rows.filter((row) => row.change != null);
  const common = judged.length < 2 ? []
    : (judged[0].notes ?? []).filter((note) => judged.every((row) => row.notes?.includes(note)));
  const reach = reachOf(rows.flatMap((row) => row.interval ?? row.change));
  const several = (key) => distinct(allRows.map((row) => row[key])).length > 1;
  const beside = (row) => (row.base_unit == null ? [row.base, row.new] : undefined);
  const firstCell = (row) => {
    const { name, details } = extrasOf(row);
    return [nameCell(catalogue, row, state, [clockMark(row), row.notes?.filter((note) => !common.includes(note))], name), details];
  };
  const columns = [
    ["Benchmark", firstCell, "name", (row) => row.label],
    several("baseline") && ["Baseline", (row) => row.baseline, "", (row) => row.baseline],
    several("variant") && ["Variant", (row) => row.variant, "variant", (row) => row.variant],
    ["Base", (row) => formatValue(row.base, row.base_unit ?? row.unit, beside(row)), "number", (row) => magnitude(row.base, row.base_unit ?? row.unit)],
    ["New", (row) => [formatValue(row.new, row.unit, beside(row)), figureLines(row.figures)], "number", (row) => magnitude(row.new, row.unit)],
    ["Change", changeCell, "number", (row) => (row.change == null ? null : sizeOf(row.change))],
    ["Interval", (row) => changeMark({ ...row, verdict: outcomeOf(row) }, row.resolution, reach), "drawing"],
    allRows.some((row) => row.machine_change != null) && ["Machine", (row) => formatChange(row.machine_change, row), "number", (row) => sizeOf(row.machine_change)],
    allRows.some((row) => row.pairs) && ["Pairs", (row) => [row.pairs ?? ABSENT, h("div.muted", row.method)], "number", (row) => row.pairs],
    ["Verdict", verdictCell, "", (row) => -VERDICTS.indexOf(outcomeOf(row))],
  ];
  const choice = (verdict, text) => toggle(`verdict-${verdict}`, text, wanted === verdict, () => update({ verdict }));
  const offered = distinct([...VERDICTS, "open", wanted]).filter((kind) => kind && (kind === wanted || kinds.get(kind)?.length));
  const whyNone = admitted.length
    ? [`No benchmark is “${wanted}” here. `, link({ ...currentState(), verdict: null }, `Show all ${admitted.length}`)]
    : [`None of the ${counted(allRows.length, "benchmark")} passes the filters. `, link({ ...currentState(), regex: null, suites: null, tags: null }, "Clear them")];
  return [
    h("div.toolbar",
      h("div.chips", choice(null, `All ${admitted.length}`), offered.map((kind) => choice(kind, `${kinds.get(kind)?.length ?? 0} ${kind === "open" ? "still open" : kind}`))),
      button(null, "CSV", () => downloadCsv(param("run"), verdictCsv(inChosenOrder(columns, chosen))))),
    noisy && (!wanted || wanted === "noisy")
      && h("p.noisy-line", prose(noisy), " ", rows.length < chosen.length && link({ ...currentState(), verdict: "noisy" }, "Show them →")),
    common.length > 0 && h("p.muted", prose(`For every judged benchmark below: ${common.join("; ")}.`)),
    rows.length ? sortableTable(columns, rows) : !chosen.length && empty(whyNone),
    rows.length > 0 && h("p.muted", "The dot is the change and the bar its interval. A change within the shaded zone would not have been flagged.",
      allRows.some((row) => row.machine_change != null) && " Machine: how far the reference moved, which the change leaves out."),
  ];
}

function changeCell(row) {
  return [
    h(`strong.${outcomeOf(row)}`, row.verdict === "incomparable" ? ABSENT : formatChange(row.change, row, row.base, row.new)),
    row.interval && h("div.muted", formatInterval(row)),
  ];
}

function verdictCell(row) {
  const where = row.open_on_baseline ? `open on ${row.baseline}` : "open";
  const name = row.baseline.split("@")[0];
  return [pill(outcomeOf(row)), row.open_since && outcomeOf(row) !== "regressed" && h("div.muted",
    formatChange(row.open_change, row, row.base), " ", stepsLink(row, name), ` ${where} `, openSinceLink(row, name))];
}

function verdictCsv(rows) {
  const parameters = distinct(rows.flatMap((row) => Object.keys(row.parameters ?? {})));
  return [
    ["baseline", "variant", "suite", "label", "unit", "base", "new", ...["change", "low", "high"].map(asFraction),
      "verdict", "accepted", "notes", "open since", asFraction("open change"), "open steps", asFraction("machine change"), ...parameters.map((name) => `parameter ${name}`)],
    ...rows.map((row) => [row.baseline, row.variant, row.suite, row.label, row.unit, row.base, row.new, row.change,
      row.interval?.[0], row.interval?.[1], row.verdict, row.accepted ?? false, row.notes?.join("; "),
      row.open_since?.date, row.open_change, row.open_steps, row.machine_change, ...parameters.map((name) => row.parameters?.[name])]),
  ];
}

/** A spreadsheet shows 0.05 where the page shows 5%. */
function asFraction(title) {
  return `${title} (fraction)`;
}

/** It is green only where the page knows that nothing is open, slower or in doubt. */
function answerBanner({ counts }, { answer, rows, slower, current = true }) {
  const doubtful = counts.inconclusive || counts.noisy || counts.incomparable || slower || rows.some(isOpen);
  const kind = !counts.ok ? "failed" : ALARMS.find((alarm) => counts[alarm])
    ?? (doubtful ? "inconclusive" : current && !counts.accepted && (counts.unchanged || counts.improved) ? "improved" : "");
  return h(`p.answer.${kind}`, prose(answer));
}
