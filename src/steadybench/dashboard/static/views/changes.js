// Every step, as events.

const EVENTS_PER_PAGE = 30;
const CHANGES_PER_EVENT = 5;
const SHORTEST_HASH = 7;

async function changesView() {
  const [catalogue, events] = await Promise.all([loadCatalogue(), load("events")]);
  const selection = selectionOf(catalogue);
  const wanted = (change) => (!param("verdict") || change.verdict === param("verdict")) && (param("open") !== "true" || change.open);
  const narrowed = (event) => {
    const admits = searchNames(event) ? selection.admitsAnyName : selection.admits;
    const changes = event.changes.filter((change) => wanted(change) && admits(benchmarkOf(catalogue, change)));
    const marks = (change) => ({ first: firstRunOf(catalogue, event, change), unstable: benchmarkOf(catalogue, change).info.unstable });
    return { ...event, changes: changes.map((change) => ({ ...change, ...marks(change) })) };
  };
  if (param("event") || param("since")) return oneEventView(catalogue, selection, addressedEvent(catalogue, events), narrowed);

  const dates = dateRange();
  const within = events.filter(({ after }) => selection.names.includes(after.name) && inDates(after.date, dates));
  const passing = within.map(narrowed).filter((event) => event.changes.length);
  const shown = param("newest") === "true" ? sortedBy(passing, (event) => event.changes[0].first.place) : byRank(passing);
  const card = (event) => eventCard(event, event.changes.slice(0, CHANGES_PER_EVENT), event.changes.length > CHANGES_PER_EVENT
    && eventLink(event.id, `${event.changes.length - CHANGES_PER_EVENT} more →`));
  return {
    title: "Changes",
    head: heading("Changes", `${counted(total(shown.map((event) => event.changes.length)), "change")} in ${counted(shown.length, "event")}`),
    filters: filterBar(catalogue, selection, ["runs", "dates"], "Filter by name (regex), date or commit"),
    body: [
      selection.problems,
      changeToolbar("changes", shown, flag("newest", "Newest first")),
      shown.length ? paged(shown, EVENTS_PER_PAGE, (page) => page.map(card))
        : empty(datesProblem(catalogue, selection.names) ?? "No change passes the filters."),
    ],
  };
}

/** Whether the search is for the event's date, commit or id. A shorter text would find every event. */
function searchNames({ id, before, after }) {
  const sought = param("regex")?.trim().toLowerCase() ?? "";
  if (/^\d{4}-/.test(sought)) return searchPattern()[0].test(formatDay(after.date));
  return sought.length >= SHORTEST_HASH && [id, before.commit, after.commit].some((hash) => hash.startsWith(sought));
}

function firstRunOf(catalogue, event, change) {
  return catalogue.runsOf.get(event.after.name)[change.runs[1]];
}

/** By its id, or by the time `since` which a benchmark has been worse. That benchmark then comes first. Throws if there is none. */
function addressedEvent(catalogue, events) {
  if (param("event")) {
    const event = events.find(({ id }) => id === param("event"));
    if (!event) throw new Error(`No event has the id “${param("event")}”. Later runs may have shown it to be noise.`);
    return event;
  }
  const [benchmark, since] = [catalogue.find(param("suite"), param("label")), Date.parse(param("since")) / 1000];
  const found = events.filter(({ after }) => after.name === param("runs")).flatMap((event) => event.changes
    .filter((change) => change.verdict === "regressed" && benchmarkOf(catalogue, change) === benchmark)
    .map((change) => ({ event, change, run: firstRunOf(catalogue, event, change) }))
    .filter(({ run }) => Math.abs(run.date - since) < 1));
  // The commits of a range may share their second.
  const [first] = found.sort((a, b) => b.change.open - a.change.open || a.run.number - b.run.number);
  if (!first) throw new Error(`No regression of “${param("label")}” begins at ${param("since")}. Later runs may have shown it to be noise.`);
  return { ...first.event, changes: distinct([first.change, ...first.event.changes]) };
}

/** As the overview ranks them, but by the changes that pass the filters. */
function byRank(events) {
  const byWeight = sortedBy(events, ({ changes }) => total(changes.map((change) => change.weight)));
  return sortedBy(byWeight, ({ changes }) => extent(changes.map((change) => change.urgency))[1]);
}

function oneEventView(catalogue, selection, whole, narrowed) {
  const { id, before, after, changes } = whole;
  const event = narrowed(whole);
  const what = changes.length === 1 ? `${changes[0].label} ${outcomeOf(changes[0])}`
    : eventTotals(whole).map(([verdict, count]) => `${count} ${verdict}`).join(" and ");
  const title = `${what} in ${after.name} on ${formatDay(after.date)}`;
  return {
    title,
    head: heading(title, dotted(["Between ", runLink(before, formatTime(before.date)), " and ", runLink(after, formatTime(after.date))], ["event ", h("code", id)])),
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
