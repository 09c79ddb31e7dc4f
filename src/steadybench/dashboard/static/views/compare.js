// Any two runs side by side. It gives values and noise, and no verdicts.

async function compareView() {
  const catalogue = await loadCatalogue();
  if (!catalogue.runs.length) return { title: "Side by side", body: empty("No runs are stored.") };
  const run = findRun(catalogue.runs, param("run") ?? catalogue.tracked[0] ?? catalogue.names[0], param("at"));
  const baseName = param("base") ?? run.baselines[0]?.split("@")[0] ?? run.name;
  const earlier = catalogue.runsOf.get(baseName)?.findLast((other) => other !== run && other.place <= run.place);
  const base = findRun(catalogue.runs, baseName, param("baseAt") ?? earlier?.id);
  const files = await Promise.all([load(base.file), load(run.file)]);
  const selection = selectionOf(catalogue);
  const rows = pairedResults(...files.map((data) => resultsOf(catalogue, data))).filter((row) => selection.admits(row.benchmark));

  const side = (title, chosen, nameKey, atKey, data) => h("div.card.padded",
    h("h3", title),
    h("div.chips",
      picker(nameKey, `${title} run name`, catalogue.names.map((name) => [name, name]), chosen.name, (name) => update({ [nameKey]: name, [atKey]: null })),
      runPicker(catalogue.runs, chosen, atKey)),
    fold("Platform and details", runFacts(data)));
  const state = { runs: distinct([base.name, run.name]).join(","), run: run.name, at: run.id };
  const reach = reachOf(rows.map((row) => row.change));
  const withNoise = (result) => [resultCell(result), result?.noise != null && h("div.muted", formatNoise(result.noise))];
  const columns = [
    ["Benchmark", ({ benchmark, now }) => nameCell(catalogue, benchmark, state, [now?.unit != null && formatDirection(now.lowerIsBetter), now?.reason]), "name"],
    ["Base", (row) => withNoise(row.old), "number"],
    ["New", (row) => withNoise(row.now), "number"],
    ["Change", ({ change, old, now }) => h("strong", formatChange(change, old?.value, now?.value)), "number"],
    ["Against noise", (row) => changeMark(row, row.old?.noise ?? row.now?.noise, reach), "drawing"],
  ];
  const csv = () => downloadCsv(`${base.name}-${run.name}`, [
    ["suite", "label", "base", "base_unit", "base_noise", "new", "new_unit", "new_noise", "change"],
    ...rows.map(({ benchmark, old, now, change }) => [benchmark.suite, benchmark.label,
      ...[old, now].flatMap((result) => [result?.value, result?.unit, result?.noise]), change]),
  ]);
  return {
    title: "Side by side",
    head: [
      heading("Side by side", dotted(counted(rows.length, "benchmark"), rangeLink(base, run)), button(null, "CSV", csv)),
      h("div.latest", side("Base", base, "base", "baseAt", files[0]), side("New", run, "run", "at", files[1])),
    ],
    filters: filterBar(catalogue, selection),
    body: [
      selection.problems,
      rows.length ? paged(rows, ROWS_PER_PAGE, (page) => table(columns, page)) : empty("No results to show."),
      h("p.muted", "± and the shaded zone show how far a series usually strays from its level. It takes five runs to tell."),
    ],
  };
}

/** The largest changes first, and last what only one side measured. */
function pairedResults(oldResults, newResults) {
  const [olds, nows] = [oldResults, newResults].map((results) => new Map(results.map((result) => [result.benchmark, result])));
  const rows = distinct([...nows.keys(), ...olds.keys()]).map((benchmark) => {
    const [old, now] = [olds.get(benchmark), nows.get(benchmark)];
    const change = old?.unit === now?.unit ? now?.value / old?.value - 1 : NaN;
    return { benchmark, old, now, change: isFinite(change) ? change : null };
  });
  const size = ({ change }) => (change == null ? -1 : Math.abs(change));
  return rows.sort((a, b) => size(b) - size(a));
}
