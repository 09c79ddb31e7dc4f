// Stored results of `steadybench ab`.

async function abView() {
  const catalogue = await loadCatalogue();
  const { comparisons } = catalogue;
  if (!param("run")) {
    return {
      title: "A/B comparisons",
      body: comparisons.length ? runTable(comparisons.toReversed(), "ab")
        : empty("None is stored. ", h("code", "steadybench ab"), " measures two variants against each other."),
    };
  }
  const run = findRun(comparisons, param("run"), param("at"), "A/B comparison");
  const data = await load(run.file);
  const selection = selectionOf(catalogue);
  const keyOf = ({ suite, label }) => JSON.stringify([suite, label]);
  const sides = data.sides.map((results) => new Map(results.map((result) => [keyOf(result), result])));
  const detailsOf = (row) => [
    flameGraphLink(catalogue, row, run.name),
    fold("Samples and commands", sides.map((results, at) => results.has(keyOf(row))
      && [h("h3", at < sides.length - 1 ? "Base" : "New"), factList(outcomeFacts(results.get(keyOf(row))))])),
  ];
  const isDifference = ([name]) => name === "Differs";
  return {
    title: run.name,
    head: [
      heading(`A/B: ${run.name}`, runLine(run), [
        comparisons.filter(({ name }) => name === run.name).length > 1 && runPicker(comparisons, run, "at"),
        profileLink(catalogue, run.name),
      ]),
      answerBanner(run, data.answer),
      factList(data.facts.filter(isDifference)),
      fold("Platform and details", h("div.card.padded", runFacts({ ...data, facts: data.facts.filter((fact) => !isDifference(fact)) }))),
    ],
    filters: filterBar(catalogue, selection),
    body: [selection.problems, verdictTable(catalogue, selection, data.rows, { detailsOf })],
  };
}
