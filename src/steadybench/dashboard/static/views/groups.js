// A bar chart for each group of benchmarks: how they stand in the last run within the dates.

const FAILURES_LISTED = 5;

async function groupsView() {
  const [catalogue, { stacks }] = await Promise.all([loadCatalogue(), load("layers")]);
  const selection = selectionOf(catalogue);
  const { names } = selection;
  // One case through several layers is a group too, unless its benchmarks name their own.
  const cases = new Map(stacks.flatMap((stack) => stack.layers.map(([, label]) => [catalogue.find(stack.suite, label), stack.case])));
  const groupOf = (benchmark) => benchmark.info.group || cases.get(benchmark);
  const measured = catalogue.benchmarks.filter((benchmark) => benchmark.names.some((name) => names.includes(name)));
  const groups = [...groupBy(measured.filter(groupOf), (benchmark) => JSON.stringify([benchmark.suite, groupOf(benchmark)])).values()];
  const wanted = groups.filter((members) => selection.admits(...members));
  const histories = await historiesOf(catalogue, wanted.flat(), names);
  const lastRuns = names.flatMap((name) => lastRunsOf(catalogue, name));
  const charts = wanted.flatMap((members) => chartsByUnit(members.flatMap((member) => lastOutcomes(histories.get(member), lastRuns))));
  const hueOf = (name, machine) => styleNumber(catalogue, names, name, machine);
  const cardOf = ({ outcomes, members, unit }) => {
    const [{ suite, info }] = members;
    const title = present([groupOf(members[0]), unit && `in ${unit}`]).join(", ");
    const figureOf = (hidden) => bars(outcomes, { names, hueOf, shared: unsaidInTitle(members, title) }, hidden);
    return chartCard(title, suite, chart(title, figureOf, barsHeight(outcomes)), failureNotes(outcomes), infoNotes(info));
  };
  const alone = measured.filter((benchmark) => !groupOf(benchmark) && selection.admits(benchmark)).length;
  return chartGrid(catalogue, selection, {
    title: "Groups",
    noun: "group",
    items: charts.sort((a, b) => (b.members.length > 1) - (a.members.length > 1)), // lone members last
    membersOf: ({ members }) => members,
    cardOf,
    whenNone: groups.length ? "No group passes the filters." : "No benchmark in these runs belongs to a group.",
    footer: alone > 0 && h("p.muted", `In no group: ${counted(alone, "benchmark")}. `, link({ view: "charts", ...keptFilters() }, "All benchmarks →")),
  });
}

/** A name's last run within the dates, and that of each other machine which has run beside its machine. */
function lastRunsOf(catalogue, name) {
  const dates = dateRange();
  const runs = catalogue.runsOf.get(name).filter((run) => inDates(run.place, dates));
  const beside = runs.slice(runs.findIndex((run) => run.machine === runs.at(-1).machine));
  return [...groupBy(beside, (run) => run.machine).values()].map((own) => own.at(-1));
}

/** What one benchmark gave in the `lastRuns`: a point or a stop. Where they have neither, its last point, as `stale`. */
function lastOutcomes({ lines, stops }, lastRuns) {
  const points = present(lines.map((line) => asAsked(lastPointOf(line)))).map((point) => ({ ...point, stale: !lastRuns.includes(point.run) }));
  const isOnly = (run) => lastRuns.filter(({ name }) => name === run.name).length === 1;
  const replaces = ({ run }, point) => point.stale && run.name === point.run.name && (isOnly(run) || run.machine === point.run.machine);
  // One that is always skipped, as for lack of a device, would only take room.
  const told = stops.filter((stop) => lastRuns.includes(stop.run) && (stop.status === "failed" || points.some((point) => replaces(stop, point))));
  return [
    ...points.filter((point) => !told.some((stop) => replaces(stop, point))),
    ...told.map((stop) => ({ ...stop, machine: stop.run.machine })),
  ];
}

/** Units that do not convert cannot share an axis. What was never measured has none, and joins the first. */
function chartsByUnit(outcomes) {
  const units = distinct(outcomes.filter(({ line }) => line).map(({ line }) => line.unit));
  const unitOf = ({ line, benchmark }) => line?.unit ?? (units.includes(benchmark.unit) ? benchmark.unit : units[0]);
  return [...groupBy(outcomes, unitOf)].map(([unit, own]) =>
    ({ outcomes: own, members: distinct(own.map(({ benchmark }) => benchmark)), unit: units.length > 1 && unit }));
}

/** What all labels have in common is left out beside the bars. Unless the title tells as much, it is said once. */
function unsaidInTitle(members, title) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
  const { shared } = labelParts(members);
  return shared.some((phrase) => !letters(title).includes(letters(phrase))) && shared.join(" ");
}

function failureNotes(outcomes) {
  const failures = outcomes.filter(({ status }) => status === "failed");
  const whose = ({ name, machine }) =>
    (outcomes.some(({ run }) => run.name === name && run.machine !== machine) ? `${name} (${machine})` : name);
  const note = ({ benchmark, run, reason }) => h("p.note", pill("failed"), " ",
    link(benchmarkState(benchmark, { run: run.name, at: run.id }), benchmark.label), ` in ${whose(run)} on ${formatDay(run.date)}: `, prose(reason));
  const rest = failures.slice(FAILURES_LISTED);
  return [failures.slice(0, FAILURES_LISTED).map(note), rest.length > 0 && fold(`${rest.length} more failed`, rest.map(note))];
}
