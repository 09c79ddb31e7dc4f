// Every step, as events.

const EVENTS_PER_PAGE = 30;
const CHANGES_PER_EVENT = 5;

async function changesView() {
  const [catalogue, events] = await Promise.all([loadCatalogue(), load("events")]);
  const selection = selectionOf(catalogue);
  if (param("event")) return oneEventView(catalogue, selection, events.find((event) => event.id === param("event")));

  const [from, to] = dateRange();
  const wanted = (change) => (!param("verdict") || change.verdict === param("verdict"))
    && (param("open") !== "true" || change.open) && selection.admits(benchmarkOf(catalogue, change));
  const shown = events
    .filter(({ after }) => selection.names.includes(after.name) && from <= after.date && after.date <= to)
    .map((event) => ({ ...event, changes: event.changes.filter(wanted) }))
    .filter((event) => event.changes.length);
  if (param("newest") === "true") shown.sort((a, b) => b.after.date - a.after.date);

  const card = (event) => eventCard(event, event.changes.slice(0, CHANGES_PER_EVENT), event.changes.length > CHANGES_PER_EVENT
    && link({ view: "changes", event: event.id }, `${event.changes.length - CHANGES_PER_EVENT} more →`));
  const only = (verdict, text) => toggle(`verdict-${verdict}`, text, param("verdict") === verdict, () => update({ verdict }));
  const total = shown.reduce((sum, event) => sum + event.changes.length, 0);
  return {
    title: "Changes",
    head: heading("Changes", `${counted(total, "change")} in ${counted(shown.length, "event")}`),
    filters: filterBar(catalogue, selection, ["runs", "dates"]),
    body: [
      selection.problems,
      h("div.toolbar",
        h("div.chips", only(null, "All"), only("regressed", "Regressions"), only("improved", "Improvements")),
        h("div.chips", flag("open", "Only open"), flag("newest", "Newest first"))),
      shown.length ? paged(shown, EVENTS_PER_PAGE, (page) => page.map(card)) : empty("No change passes the filters."),
    ],
  };
}

function oneEventView(catalogue, selection, event) {
  if (!event) return problemView("No such event", `No event has the id “${param("event")}”. Later runs may have shown it to be noise.`);
  const changes = event.changes.filter((change) => selection.admits(benchmarkOf(catalogue, change)));
  const title = `Event ${event.id}`;
  return {
    title,
    head: heading(title, `Between ${formatTime(event.before.date)} and ${formatTime(event.after.date)}`),
    filters: filterBar(catalogue, selection),
    body: [selection.problems, changes.length
      ? paged(changes, ROWS_PER_PAGE, (page) => eventCard(event, page)) : empty("No change passes the filters.")],
  };
}
