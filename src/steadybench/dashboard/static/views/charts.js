// A time chart for each benchmark.

async function chartsView() {
  const catalogue = await loadCatalogue();
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const cardOf = (benchmark) => {
    const { suite, label, info } = benchmark;
    const figureOf = async () => {
      const found = await loadHistory(catalogue, benchmark, names);
      return timeline(catalogue, byUnit(found, names)[0], { onPoint: visitPoint });
    };
    return chartCard(
      link(benchmarkState(benchmark, params(["runs", "from", "to", "customRange"])), label),
      dotted(suite, info.tags?.join(", "), flameGraphLink(catalogue, benchmark)), chart(label, figureOf, CHART_HEIGHT), infoNotes(info));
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

/** Units that do not convert cannot share an axis. The one in use last comes first. */
function byUnit({ lines, stops, changes }, names) {
  const lastDate = (some) => extent(some.map((line) => line.points.at(-1).run.date))[1];
  const groups = [...groupBy(lines, (line) => line.unit).values()].sort((a, b) => lastDate(b) - lastDate(a));
  return (groups.length ? groups : [[]]).map((own, at) => ({
    lines: styledByName(own, names),
    stops: at ? [] : stops,
    changes: changes.filter((change) => groups.length < 2 || change.unit === own[0].unit),
  }));
}
