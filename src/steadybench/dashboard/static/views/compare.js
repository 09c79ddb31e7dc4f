// Any two runs side by side. It gives values and noise, and no verdicts.

async function compareView() {
  const catalogue = await loadCatalogue();
  if (!catalogue.runs.length) return { title: "Side by side", body: empty("No runs are stored.") };
  const run = newSide(catalogue);
  const base = baseSide(catalogue, run);
  const files = await Promise.all([loadRun(base), loadRun(run)]);
  const selection = selectionOf(catalogue);
  const rows = pairedResults(catalogue, ...files).filter((row) => selection.admits(row.benchmark));

  // Choosing one side never changes the other's name.
  const both = { base: base.name, run: run.name };
  const side = (title, chosen, [nameKey, atKey], data) => h("div.card.padded",
    h("h3", title),
    h("div.chips",
      picker(nameKey, `${title} run name`, catalogue.names.map((name) => [name, name]), chosen.name, (name) => update({ ...both, [nameKey]: name, [atKey]: null })),
      runPicker(catalogue.runs, chosen, atKey, both)),
    fold("Platform and details", runFacts(data)));
  const state = { runs: distinct([base.name, run.name]).join(","), run: run.name, at: run.id };
  const reach = reachOf(rows.map((row) => row.change));
  const valueColumn = (title, key) => [
    title, (row) => [resultCell(row[key], row.beside), row[key]?.noise != null && h("div.muted", formatNoise(row[key].noise)), figureLines(row[key]?.figures)],
    "number", (row) => magnitude(row[key]?.value, row[key]?.unit),
  ];
  const columns = [
    ["Benchmark", ({ benchmark, now }) => nameCell(catalogue, benchmark, state, [now?.value != null && formatDirection(!now.higher_is_better), clockMark(now ?? {}), now?.reason]), "name", (row) => row.benchmark.label],
    valueColumn("Base", "old"),
    valueColumn("New", "now"),
    ["Change", ({ change, old, now }) => h("strong", formatChange(change, { unit: now?.unit, lower_is_better: !now?.higher_is_better }, old?.value, now?.value)), "number", ({ change }) => (change == null ? null : sizeOf(change))],
    ["Against noise", (row) => changeMark(row, row.noise, reach), "drawing"],
    ["New is", ({ word }) => word, "", ({ worsening }) => worsening],
  ];
  const csv = () => downloadCsv(`${base.name}-${run.name}`, [
    ["suite", "label", "base", "base unit", asFraction("base noise"), "new", "new unit", asFraction("new noise"), asFraction("change"), "new is"],
    ...inChosenOrder(columns, rows).map(({ benchmark, old, now, change, word }) => [benchmark.suite, benchmark.label,
      ...[old, now].flatMap((result) => [result?.value, result?.unit, result?.noise]), change, word]),
  ]);
  return {
    title: "Side by side",
    head: [
      heading("Side by side", dotted(counted(rows.length, "benchmark"), rangeLink(base, run)), button(null, "CSV", csv)),
      h("div.latest", side("Base", base, ["base", "baseAt"], files[0]), side("New", run, ["run", "at"], files[1])),
      base === run && notice(catalogue.runs.length > 1 ? "Both sides are the same run." : "There is only one run so far."),
    ],
    filters: filterBar(catalogue, selection),
    body: [
      selection.problems,
      rows.length ? sortableTable(columns, rows) : empty("No results to show."),
      h("p.muted", "± and the shaded zone show how far a value could have strayed by noise alone, as the runs before it told. ",
        "“Worse” and “better” give only the direction. ", runLink(run, "The new run's verdicts →")),
    ],
  };
}

function newSide(catalogue) {
  const name = param("run") ?? catalogue.worst ?? catalogue.names[0];
  const measured = catalogue.runsOf.get(name)?.findLast((run) => run.counts.ok);
  return findRun(catalogue, name, param("at") ?? measured?.id);
}

/** The last run before `run` of its own history or its baseline; of any other name, the nearest in time. */
function baseSide(catalogue, run) {
  const [judgedAgainst, pinned] = run.baselines[0]?.split("@") ?? [];
  const name = param("base") ?? (catalogue.runsOf.has(judgedAgainst) ? judgedAgainst : null);
  if (param("baseAt")) return findRun(catalogue, name ?? run.name, param("baseAt"));
  const latest = name === null ? run : findRun(catalogue, name, name === judgedAgainst && pinned);
  const isCandidate = (other) => other !== run && other.counts.ok;
  const gap = (other) => -Math.abs(other.place - run.place);
  const own = catalogue.runsOf.get(latest.name).slice(0, latest === run ? undefined : latest.number + 1).filter(isCandidate);
  const precedes = (other) => (other.name === run.name ? other.number < run.number : other.place <= run.place);
  const earlier = [judgedAgainst, run.name].includes(latest.name) && own.findLast(precedes);
  return earlier || sortedBy(own.length || name !== null ? own : catalogue.runs.filter(isCandidate), gap)[0] || latest;
}

/** The largest changes first, and last what only one side measured. */
function pairedResults(catalogue, ...files) {
  const [olds, nows] = files.map((data) => new Map(resultsOf(catalogue, data).map((result) => [result.benchmark, result])));
  const rows = distinct([...nows.keys(), ...olds.keys()]).map((benchmark) => {
    const [stored, now] = [olds.get(benchmark), nows.get(benchmark)];
    const factor = stored?.value != null && now?.value != null && conversion(stored.unit, now.unit);
    if (!factor) return { benchmark, old: stored, now, change: null };
    const old = { ...stored, value: stored.value * factor, unit: now.unit };
    const change = old.value ? now.value / old.value - 1 : null;
    const noise = now.noise ?? old.noise;
    const isWorse = now.value > old.value !== Boolean(now.higher_is_better);
    const word = now.value === old.value ? "equal" : isWorse ? "worse" : "better";
    return { benchmark, old, now, change, noise, word, beside: [old.value, now.value], worsening: Math.max(sizeOf(change), 0) * (isWorse ? 1 : -1) };
  });
  return sortedBy(rows, ({ change }) => sizeOf(change));
}
