// The list of runs, and one run with its verdicts.

async function runsView() {
  const catalogue = await loadCatalogue();
  const name = param("run");
  if (name) findRun(catalogue.runs, name);
  const runs = name ? catalogue.runsOf.get(name).toReversed()
    : [...catalogue.runsOf.values()].map((own) => own.at(-1)).sort((a, b) => b.date - a.date);
  const all = (run) => link({ view: "runs", run: run.name }, catalogue.runsOf.get(run.name).length);
  const title = name ? `Runs of ${name}` : "Runs";
  return {
    title,
    head: heading(title, name ? counted(runs.length, "run") : `The latest of ${counted(runs.length, "name")}`),
    body: runTable(runs, "run", name ? ["Changed here", (run) => run.differences.join("; ")] : ["Runs", all, "number"]),
  };
}

function runTable(runs, view, lastColumn) {
  const against = ({ name, baselines }) => baselines.length > 0
    && h("div.muted", `against ${baselines.map((base) => (base === name ? "its earlier runs" : base)).join(", ")}`);
  return paged(runs, ROWS_PER_PAGE, (page) => table([
    ["Name", (run) => [runLink(run, run.name, view), against(run)], "name"],
    ["Date", (run) => [formatTime(run.date), h("div.muted", run.machine)], "unbroken"],
    ["Commit", commitLink],
    ["Measured", (run) => run.counts.ok ?? 0, "number"],
    ["Outcome", countPills],
    lastColumn,
  ].filter(Boolean), page));
}

async function runView() {
  const catalogue = await loadCatalogue();
  const run = findRun(catalogue.runs, param("run"), param("at"));
  const data = await load(run.file);
  const selection = selectionOf(catalogue);
  const names = distinct([...run.baselines.map((name) => name.split("@")[0]), run.name]).join(",");
  const stateOf = () => ({ runs: names, run: run.name, at: run.id });
  return {
    title: run.name,
    head: [
      heading(run.name, runLine(run), [
        catalogue.runsOf.get(run.name).length > 1 && runPicker(catalogue.runs, run, "at"),
        link({ view: "charts", runs: names }, "Charts"),
        link({ view: "compare", run: run.name, at: run.id }, "Side by side"),
        profileLink(catalogue, run.name),
      ]),
      answerBanner(run, data.answer),
      data.guessed && h("p.muted", `This run did not record its baseline. ${run.baselines[0] ?? "The one used"} is the history most like it, by name and then by values.`),
      fold("Platform and details", h("div.card.padded", runFacts(data))),
    ],
    filters: filterBar(catalogue, selection),
    body: [selection.problems, data.rows.length
      ? verdictTable(catalogue, selection, data.rows, { stateOf }) : valueTable(catalogue, selection, data, stateOf())],
  };
}

/** A run's results, failures first. */
function resultsOf(catalogue, { values, stops }) {
  return [
    ...stops.map(([suite, label, status, reason]) => ({ benchmark: catalogue.find(suite, label), status, reason })),
    ...values.map(([number, value, unit, lowerIsBetter, noise]) =>
      ({ benchmark: catalogue.benchmarks[number], status: "ok", value, unit, lowerIsBetter, noise })),
  ];
}

function resultCell(result) {
  if (!result) return h("span.muted", "absent");
  return result.status === "ok" ? formatValue(result.value, result.unit) : pill(result.status);
}

function valueTable(catalogue, selection, data, state) {
  const results = resultsOf(catalogue, data).filter((result) => selection.admits(result.benchmark));
  if (!results.length) return empty("No results to show.");
  return paged(results, ROWS_PER_PAGE, (page) => table([
    ["Benchmark", ({ benchmark, reason }) => nameCell(catalogue, benchmark, state, [reason]), "name"],
    ["Value", resultCell, "number"],
    ["Noise", (result) => formatNoise(result.noise), "number"],
  ], page));
}
