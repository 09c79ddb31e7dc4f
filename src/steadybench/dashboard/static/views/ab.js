// Stored results of `steadybench ab`.

async function abView() {
  const catalogue = await loadCatalogue();
  const { comparisons } = catalogue;
  if (!param("run")) {
    const title = "A/B comparisons";
    return comparisons.length ? { title, ...runList(comparisons.toReversed(), "ab") }
      : { title, body: empty(prose("None is stored. `steadybench ab` measures variants against each other.")) };
  }
  const run = findRun(comparisons, param("run"), param("at"), "A/B comparison");
  const data = await load(run.file);
  const selection = selectionOf(catalogue);
  const profiles = profilesOf(catalogue, run, data);
  const sides = data.sides.map((side) => ({ ...side, results: new Map(side.results.map((result) => [keyOf(result), result])) }));
  const detailsOf = (row) => {
    const profile = profiles.findLast((each) => keyOf(each) === keyOf(row));
    return h("div.details", profile && profileLink(profile, "Flame graph"), sampleFold(row, sides));
  };
  const isDifference = ([name]) => name === "Differs";
  return {
    title: run.name,
    head: [
      heading(`A/B: ${run.name}`, runLine(run), [
        comparisons.filter(({ name }) => name === run.name).length > 1 && runPicker(comparisons, run, "at"),
        versusLink(data),
        sweepsLink(data.sweeps),
        profiles.length === 1 ? profileLink(profiles[0], "Profile") : profiles.length > 0 && link({ view: "profile", run: profiles[0].name }, "Profiles"),
      ]),
      answerBanner(run, data),
      runFacts({ facts: data.facts.filter(isDifference), platform: [] }),
      fold("Platform and details", h("div.card.padded", runFacts({ ...data, facts: data.facts.filter((fact) => !isDifference(fact)) }))),
    ],
    filters: filterBar(catalogue, selection),
    body: [
      selection.problems,
      verdictTable(catalogue, selection, data, { detailsOf }),
      versusSection(catalogue, selection, data, {}),
      sweepCards(catalogue, selection, data),
    ],
  };
}

/** Those that were made with it; else those under its name; else the two-sided ones of its benchmarks that followed it. */
function profilesOf(catalogue, run, { profiles: graphs, rows }) {
  const keys = new Set(rows.map(keyOf));
  const next = catalogue.comparisons[catalogue.comparisons.indexOf(run) + 1]?.date ?? Infinity;
  const tests = [
    (profile) => graphs.includes(profile.graph),
    (profile) => profile.name === run.name,
    (profile) => profile.change != null && keys.has(keyOf(profile)) && run.date <= profile.date && profile.date < next,
  ];
  return tests.map((test) => catalogue.profiles.filter(test)).find((found) => found.length) ?? [];
}

/** It is filled when first opened: a comparison may have thousands of rows. */
function sampleFold(row, sides) {
  const folded = fold("Samples and commands");
  const describe = () => {
    const own = sides.filter((side) => side.results.has(keyOf(row)) && (side.is_base || !row.variant || !side.variant || side.variant === row.variant));
    const results = own.map((side) => inUnitOf(row, side.results.get(keyOf(row))));
    const range = extent(results.flatMap((result) => result.samples));
    const titles = own.map((side) => present([side.is_base ? "Base" : "New", side.variant]).join(": "));
    const strips = results.map(({ samples, unit }, at) => [titles[at], samples.length > 0
      && [sampleStrip(samples, range), h("div.scrolls", formatValues(samples, unit, ", "))]]);
    folded.append(factList(strips), ...results.flatMap((result, at) => [h("h3", titles[at]), factList(outcomeFacts({ ...result, samples: [] }))]));
  };
  folded.addEventListener("toggle", describe, { once: true });
  return folded;
}

function inUnitOf(row, result) {
  const factor = conversion(result.unit, row.unit);
  const samples = result.samples ?? (result.value == null ? [] : [result.value]);
  return { ...result, samples: samples.map((sample) => sample * (factor ?? 1)), unit: factor ? row.unit : result.unit };
}
