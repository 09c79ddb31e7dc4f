// Every step, as events.

const EVENTS_PER_PAGE = 30;
const CHANGES_PER_EVENT = 5;

async function changesView() {
  const [catalogue, events] = await Promise.all([loadCatalogue(), load("events")]);
  const selection = selectionOf(catalogue);
  const wanted = (change) => (!param("verdict") || change.verdict === param("verdict"))
    && (param("open") !== "true" || change.open) && selection.admits(benchmarkOf(catalogue, change));
  const narrowed = (event) => ({
    ...event,
    changes: event.changes.filter(wanted).map((change) => ({ ...change, unstable: benchmarkOf(catalogue, change).info.unstable })),
  });
  if (param("event")) return oneEventView(catalogue, selection, events.find((event) => event.id === param("event")), narrowed);

  const dates = dateRange();
  const within = events.filter(({ after }) => selection.names.includes(after.name) && inDates(after.date, dates));
  const passing = within.map(narrowed).filter((event) => event.changes.length);
  const shown = param("newest") === "true" ? sortedBy(passing, (event) => event.after.date) : byRank(passing);
  const card = (event) => eventCard(event, event.changes.slice(0, CHANGES_PER_EVENT), event.changes.length > CHANGES_PER_EVENT
    && link({ view: "changes", event: event.id, ...params(["verdict", "open"]) }, `${event.changes.length - CHANGES_PER_EVENT} more →`));
  return {
    title: "Changes",
    head: heading("Changes", `${counted(total(shown.map((event) => event.changes.length)), "change")} in ${counted(shown.length, "event")}`),
    filters: filterBar(catalogue, selection, ["runs", "dates"]),
    body: [
      selection.problems,
      changeToolbar("changes", shown, flag("newest", "Newest first")),
      shown.length ? paged(shown, EVENTS_PER_PAGE, (page) => page.map(card))
        : empty(datesProblem(catalogue, selection.names) ?? "No change passes the filters."),
    ],
  };
}

/** As the overview ranks them, but by the changes that pass the filters. */
function byRank(events) {
  const byWeight = sortedBy(events, ({ changes }) => total(changes.map((change) => change.weight)));
  return sortedBy(byWeight, ({ changes }) => extent(changes.map((change) => change.urgency))[1]);
}

function oneEventView(catalogue, selection, whole, narrowed) {
  if (!whole) return problemView("No such event", `No event has the id “${param("event")}”. Later runs may have shown it to be noise.`);
  const { id, before, after, changes } = whole;
  const event = narrowed(whole);
  const what = changes.length === 1 ? `${changes[0].label} ${changes[0].verdict}`
    : eventTotals(whole).map(([verdict, count]) => `${count} ${verdict}`).join(" and ");
  const title = `${what} in ${after.name} on ${formatDay(after.date)}`;
  return {
    title,
    head: heading(title, dotted(`Between ${formatTime(before.date)} and ${formatTime(after.date)}`, ["event ", h("code", id)])),
    filters: filterBar(catalogue, selection),
    body: [
      selection.problems,
      changeToolbar(`event-${id}`, [event]),
      event.changes.length ? paged(event.changes, ROWS_PER_PAGE, (page) => eventCard(event, page)) : empty("No change passes the filters."),
      changes.some((change) => change.open && change.verdict === "regressed")
        && h("p.muted", prose(`If it is expected, \`steadybench changes --accept ${id} --note WHY\` closes it.`)),
    ],
  };
}

function changeToolbar(name, events, more) {
  const only = (verdict, text) => toggle(`verdict-${verdict}`, text, param("verdict") === verdict, () => update({ verdict }));
  const csv = () => downloadCsv(name, [
    ["event", "name", "date", "commit before", "commit after", "suite", "label", "unit", "before", "after", asFraction("change"), "verdict", "open", "state", "cause"],
    ...events.flatMap(({ id, before, after, cause, changes }) => changes.map((change) => [
      id, after.name, `${isoTime(after.date)}Z`, before.commit, after.commit, change.suite, change.label, change.unit,
      ...change.levels, change.change, change.verdict, change.open, change.state, cause])),
  ]);
  return h("div.toolbar",
    h("div.chips", only(null, "All"), only("regressed", "Regressions"), only("improved", "Improvements")),
    h("div.chips", flag("open", "Only open"), more, button(null, "CSV", csv)));
}
