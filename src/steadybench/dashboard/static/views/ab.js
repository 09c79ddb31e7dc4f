// Stored results of `steadybench ab`.

async function abView() {
  const catalogue = await loadCatalogue();
  const { comparisons } = catalogue;
  if (!param("run")) {
    const title = "A/B comparisons";
    return comparisons.length ? { title, ...runList(comparisons.toReversed(), "ab") }
      : { title, body: empty(prose("None is stored. `steadybench ab` measures variants against each other.")) };
  }
  const run = findRun({ runs: comparisons }, param("run"), param("at"), "A/B comparison");
  const data = await load(run.file);
  const selection = selectionOf(catalogue);
  const profiles = profilesNamed(catalogue, data.profiles);
  const sides = data.sides.map((side) => ({ ...side, results: new Map(side.results.map((result) => [keyOf(result), result])) }));
  const isDifference = ([name]) => name === "Differs";
  return {
    title: run.name,
    head: [
      heading(`A/B: ${run.name}`, runLine(run), [
        comparisons.filter(({ name }) => name === run.name).length > 1 && runPicker(comparisons, run, "at"),
        versusLink(data),
        sweepsLink(data.sweeps),
        profiles.length === 1 ? profileLink(profiles[0], "Profile") : profiles.length > 0 && link({ view: "profile", run: run.name, at: run.id }, "Profiles"),
      ]),
      answerBanner(run, data),
      runFacts({ facts: data.facts.filter(isDifference), platform: [] }),
      fold("Platform and details", h("div.card.padded", runFacts({ ...data, facts: data.facts.filter((fact) => !isDifference(fact)) }))),
    ],
    filters: filterBar(catalogue, selection),
    body: [
      selection.problems,
      verdictTable(catalogue, selection, data, { extrasOf: (row) => abExtras(catalogue, row, sides) }),
      versusSection(catalogue, selection, data, {}),
      sweepCards(catalogue, selection, data),
    ],
  };
}

/** A row that failed tells why. Its history in the nightly runs would not. */
function abExtras(catalogue, row, sides) {
  const own = sides.filter((side) => side.results.has(keyOf(row)) && (side.is_base || !row.variant || !side.variant || side.variant === row.variant));
  const isStopped = (side) => Boolean(side.results.get(keyOf(row)).stopped);
  const stopped = own.some(isStopped);
  const folded = sampleFold(row, sortedBy(own, isStopped), stopped ? "Output and commands" : "Samples and commands");
  const profiles = profilesNamed(catalogue, row.profiles);
  return {
    name: stopped && h("button.label", { type: "button", onclick: () => (folded.open = !folded.open) }, row.label),
    details: h("div.details", dotted(...profiles.map((profile) => profileLink(profile, graphTitle(profile, profiles)))), folded),
  };
}

/** It is filled when first opened: a comparison may have thousands of rows. */
function sampleFold(row, own, title) {
  const folded = fold(title);
  const describe = () => {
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
