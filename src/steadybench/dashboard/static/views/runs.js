// The list of runs, and one run with its verdicts.

async function runsView() {
  const catalogue = await loadCatalogue();
  const name = param("run");
  if (name) {
    findRun(catalogue, name, param("at"));
    const runs = catalogue.runsOf.get(name).toReversed();
    const title = `Runs of ${name}`;
    const changed = ["Changed here", (run) => prose(run.differences.join("; ")), "name"];
    const excluded = catalogue.excluded.filter((run) => run.name === name);
    const head = [
      heading(title, counted(runs.length, "run")),
      excluded.length > 0 && fold(counted(excluded.length, "excluded run"), excluded.map((run) => h("p", prose(exclusionText(run))))),
    ];
    return { title, head, ...runList(runs, "run", changed) };
  }
  // The last of each name that the search finds, so that an older run is found by its commit.
  const isSought = runSearch();
  const runs = sortedBy(present([...catalogue.runsOf.values()].map((own) => own.findLast(isSought))), (run) => run.date);
  const count = (run) => catalogue.runsOf.get(run.name).length;
  const all = ["Runs", (run) => link({ view: "runs", run: run.name }, count(run)), "number", count];
  return { title: "Runs", head: heading("Runs", `The latest of ${counted(runs.length, "name")}`), ...runList(runs, "run", all) };
}

function runSearch() {
  const [pattern] = searchPattern();
  return (run) => [run.name, run.commit, run.machine, formatDay(run.date)].some((text) => pattern.test(text));
}

function runList(allRuns, view, lastColumn) {
  const runs = allRuns.filter(runSearch());
  const [, mistake] = searchPattern();
  const against = ({ name, baselines }) => baselines.some((base) => base !== name)
    && h("div.muted", `against ${baselines.map((base) => (base === name ? "its earlier runs" : base)).join(", ")}`);
  const columns = [
    ["Name", (run) => [runLink(run, run.name, view), against(run)], "name", (run) => run.name],
    ["Date", (run) => [formatTime(run.date), h("div.muted", dotted(run.machine, run.measured && `measured ${formatDay(run.measured)}`))], "unbroken", (run) => run.date],
    ["Commit", commitLink],
    ["Measured", (run) => run.counts.ok ?? 0, "number", (run) => run.counts.ok ?? 0],
    ["Outcome", countPills, "", (run) => total(ALARMS.map((alarm) => run.counts[alarm] ?? 0))],
    lastColumn,
  ];
  return {
    filters: h("div.card.filters", { role: "search" }, h("div.filter-row", searchBox("Find a name, commit, machine or date (regex)"))),
    body: [mistake && notice(mistake), runs.length ? sortableTable(columns, runs) : empty(param("regex") ? "No run matches the search." : "No runs are stored.")],
  };
}

async function runView() {
  const catalogue = await loadCatalogue();
  const run = findRun(catalogue, param("run"), param("at"));
  const data = await loadRun(run);
  const selection = selectionOf(catalogue);
  const baselines = run.baselines.map((name) => name.split("@")[0]).filter((name) => catalogue.runsOf.has(name));
  const state = { runs: distinct([...baselines, run.name]).join(","), run: run.name, at: run.id };
  const [previous, next] = [-1, 1].map((steps) => neighbourOf(catalogue, run, steps));
  const step = (id, text, other) => button(id, text, () => update({ at: other.id }), { disabled: !other });
  const judged = new Set(data.rows.map((row) => row.result));
  const unjudged = resultsOf(catalogue, data).filter((_, at) => !judged.has(at));
  const versus = versusSection(catalogue, selection, data, state);
  // They answer the run's question, unless its history has an alarm or the reader chose a verdict.
  const versusLeads = !param("verdict") && !run.counts.regressed && !run.counts.missing;
  return {
    title: run.name,
    head: [
      heading(run.name, dotted(runLine(run), sinceLink(previous, run)), [
        (previous || next) && [step("earlier", "← Earlier", previous), runPicker(catalogue.runs, run, "at"), step("later", "Later →", next)],
        link({ view: "charts", ...keptFilters(), runs: state.runs }, "Charts"),
        link({ view: "compare", ...keptFilters(), run: run.name, at: run.id }, "Side by side"),
        !versusLeads && versusLink(data),
        sweepsLink(data.sweeps),
        catalogue.profiles.some((profile) => profile.name === run.name) && link({ view: "profile", run: run.name }, "Profiles"),
      ]),
      answerBanner(run, data),
      data.guessed && baselines.some((name) => name !== run.name)
        && h("p.muted", `This run did not record its baseline. ${baselines[0]} is the history most like it, by name and then by values.`),
      !data.current && baselines.length > 0 && h("p.muted", "It is judged against the runs before it. For what is still open, see ",
        link({ view: "changes", runs: baselines.join(","), verdict: "regressed", open: "true" }, "the changes"), "."),
      run.differences.length > 0 && h("p.muted", prose(`Changed here: ${run.differences.join("; ")}.`)),
      fold("Platform and details", h("div.card.padded", runFacts(data))),
    ],
    filters: filterBar(catalogue, selection),
    body: [
      selection.problems,
      versusLeads && versus && [versus, h("h2", data.rows.length ? `Against ${run.baselines.join(", ") || "the limits"}` : "All results")],
      data.rows.length > 0 && verdictTable(catalogue, selection, data, { state }),
      (unjudged.length > 0 || !data.rows.length) && valueTable(catalogue, selection, unjudged, state),
      !versusLeads && versus,
      sweepCards(catalogue, selection, data),
    ],
  };
}

/** Its noise is half the interval of its verdict. */
function resultsOf(catalogue, { results, rows }) {
  const halfOf = ({ interval, change }) => (interval && change > -1 ? (interval[1] - interval[0]) / 2 / (1 + change) : null);
  const noises = new Map(rows.map((row) => [row.result, halfOf(row)]));
  return results.map((result, at) => ({ ...result, benchmark: catalogue.find(result.suite, result.label), noise: noises.get(at) }));
}

function resultCell(result, beside) {
  if (!result) return h("span.muted", "absent");
  return result.stopped ? pill(result.stopped) : formatValue(result.value, result.unit, beside);
}

/** For results that had nothing to be compared with; failures first. */
function valueTable(catalogue, selection, all, state) {
  const results = all.filter((result) => selection.admits(result.benchmark));
  if (!results.length) return empty(all.length ? "No benchmark passes the filters." : "This run has no results.");
  const place = new Map(catalogue.benchmarks.map((benchmark, at) => [benchmark, at]));
  const columns = [
    ["Benchmark", ({ benchmark, clock, reason, remarks = [] }) => nameCell(catalogue, benchmark, state, [clockMark({ clock }), reason, remarks]), "name", ({ label }) => label],
    ["Value", (result) => [resultCell(result), figureLines(result.figures)], "number", ({ value, unit }) => magnitude(value, unit)],
    results.some(({ reference }) => reference != null) && ["Reference", ({ reference, unit }) => formatValue(reference, unit), "number"],
  ];
  const rows = sortedBy(results, ({ stopped, benchmark }) => (stopped === "failed" ? 1 : -place.get(benchmark)));
  const csv = () => downloadCsv(`${state.run}-values`, [
    ["suite", "label", "status", "value", "unit", "reference", "reason"],
    ...inChosenOrder(columns, rows).map((one) => [one.suite, one.label, one.stopped ?? "ok", one.value, one.unit, one.reference, one.reason]),
  ]);
  return [h("div.toolbar", h("span.muted", `${counted(rows.length, "result")} with no verdict`), button(null, "CSV", csv)), sortableTable(columns, rows)];
}
