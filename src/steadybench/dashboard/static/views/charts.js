// A time chart for each benchmark.

async function chartsView() {
  const catalogue = await loadCatalogue();
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const cardOf = (benchmark) => {
    const { suite, label, info } = benchmark;
    const isRaw = benchmark.referenced && param("raw") === "true";
    const figureOf = async (hidden) => {
      const [part] = byUnit(await loadHistory(catalogue, benchmark, names), names);
      return timeline(isRaw ? asMeasured(part) : part, hidden, { onPoint: visitPoint });
    };
    return chartCard(
      link(benchmarkState(benchmark, params(["runs", "from", "to", "customRange"])), label),
      dotted(suite, info.tags?.join(", "), benchmark.referenced && !isRaw && "against its reference", flameGraphLink(catalogue, benchmark)),
      chart(label, figureOf, CHART_HEIGHT), infoNotes(info));
  };
  return chartGrid(catalogue, selection, {
    title: "Benchmarks",
    noun: "benchmark",
    items: catalogue.benchmarks.filter((benchmark) => benchmark.names.some((name) => names.includes(name))),
    membersOf: (benchmark) => [benchmark],
    cardOf,
    whenNone: "These runs have no results.",
  });
}
