// A time chart for each benchmark.

async function chartsView() {
  const catalogue = await loadCatalogue();
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const cardOf = (benchmark) => {
    const { suite, label, info } = benchmark;
    const measured = benchmark.referenced && isRaw();
    const figureOf = async (hidden) => {
      const [part] = byUnit(catalogue, await loadHistory(catalogue, benchmark, names), names);
      return timeline(measured ? asMeasured(part) : part, hidden, { onPoint: visitPoint });
    };
    return chartCard(
      link(benchmarkState(benchmark), titleOf(benchmark)),
      dotted(suite, info.display_name && label, info.tags?.join(", "), benchmark.referenced && !measured && "against its reference",
        flameGraphLink(catalogue, benchmark, names)),
      chart(titleOf(benchmark), figureOf, CHART_HEIGHT), infoNotes(info));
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
