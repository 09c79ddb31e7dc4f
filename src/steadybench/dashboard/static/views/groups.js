// A bar chart for each group of benchmarks.

async function groupsView() {
  const [catalogue, { values }] = await Promise.all([loadCatalogue(), load("latest")]);
  const selection = selectionOf(catalogue);
  const entries = values
    .map((entry) => ({ ...entry, benchmark: catalogue.benchmarks[entry.benchmark], run: catalogue.runs[entry.run] }))
    .filter((entry) => selection.names.includes(entry.run.name));
  const groups = groupBy(entries, ({ benchmark, unit }) => JSON.stringify([benchmark.suite, benchmark.info.group, unit]));
  const size = (own) => distinct(own.map((entry) => entry.benchmark)).length;
  const cardOf = (own) => {
    const { suite, info } = own[0].benchmark;
    const [first, last] = extent(own.map((entry) => entry.run.date)).map(formatDay);
    return chartCard(info.group, dotted(suite, distinct([first, last]).join(" to ")),
      chart(info.group, () => bars(own, selection.names), barsHeight(own)), infoNotes(info));
  };
  return chartGrid(catalogue, selection, {
    title: "Groups",
    noun: "group",
    items: [...groups.values()].sort((a, b) => (size(b) > 1) - (size(a) > 1)), // lone members last
    membersOf: (own) => own.map((entry) => entry.benchmark),
    cardOf,
    whenNone: "No benchmark in these runs belongs to a group.",
  });
}
