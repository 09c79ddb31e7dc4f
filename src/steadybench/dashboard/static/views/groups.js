// A bar chart for each group of benchmarks: their last values within the dates.

async function groupsView() {
  const catalogue = await loadCatalogue();
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const grouped = catalogue.benchmarks.filter(({ info, names: own }) => info.group && own.some((name) => names.includes(name)));
  const groups = [...groupBy(grouped, ({ suite, info }) => JSON.stringify([suite, info.group])).values()];
  const wanted = groups.filter((members) => selection.admits(...members));
  const lines = await linesOf(catalogue, wanted.flat(), names);
  const charts = wanted.flatMap((members) => {
    const points = present(members.flatMap((member) => lines.get(member).map((line) => lastPointOf(line))));
    const byUnit = [...groupBy(points, (point) => point.line.unit)];
    return byUnit.map(([unit, own]) => ({ points: own, members: distinct(own.map((point) => point.benchmark)), unit: byUnit.length > 1 && unit }));
  });
  const cardOf = ({ points, members, unit }) => {
    const { suite, info } = members[0];
    const title = groupTitle(members, unit);
    const [first, last] = extent(points.map((point) => point.run.date)).map(formatDay);
    return chartCard(title, dotted(suite, distinct([first, last]).join(" to ")),
      chart(title, (hidden) => bars(points, names, hidden), barsHeight(points)), infoNotes(info));
  };
  return chartGrid(catalogue, selection, {
    title: "Groups",
    noun: "group",
    items: charts.sort((a, b) => (b.members.length > 1) - (a.members.length > 1)), // lone members last
    membersOf: ({ members }) => members,
    cardOf,
    whenNone: groups.length ? "Nothing passes the filters." : "No benchmark in these runs belongs to a group.",
  });
}

/** The group's name, and whatever else all of its labels say, since the bars' labels leave that out. */
function groupTitle(members, unit) {
  const { group } = members[0].info;
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
  const unsaid = labelParts(members).shared.filter((phrase) => !letters(group).includes(letters(phrase))).join(" ");
  const more = present([unsaid, unit && `in ${unit}`]).join(", ");
  return more ? `${group} (${more})` : group;
}
