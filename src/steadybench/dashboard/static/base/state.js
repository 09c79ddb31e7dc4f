// All state is in the address's query, under the names that the dashboard of Intel's scripts has for it.

const FILTER_PARAMS = [
  "runs", "regex", "suites", "tags", "notes", "unstable", "customRange", "raw", "from", "to",
];
// A space may stand for the + of a zone, since an address turns the one into the other.
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?:Z| UTC|([-+ ]\d\d:\d\d))?)?$/;
let lastTyped = {};

function currentState() {
  return Object.fromEntries(new URLSearchParams(location.search));
}

function param(name) {
  return new URLSearchParams(location.search).get(name);
}

function params(names) {
  return Object.fromEntries(names.map((name) => [name, param(name)]));
}

/** A comma-separated parameter, or null. One of the `known` items may itself hold commas. */
function listParam(name, known) {
  if (param(name) === null) return null;
  const pieces = param(name).split(",");
  const items = [];
  while (pieces.length) {
    let taken = pieces.length;
    while (taken > 1 && !known.includes(pieces.slice(0, taken).join(","))) taken--;
    const item = pieces.splice(0, taken).join(",");
    items.push(known.includes(item) ? item : item.trim());
  }
  return distinct(items.filter(Boolean));
}

/** In seconds, or null if it is absent or no date. A day alone counts whole. */
function dateParam(name) {
  const [, day, time = name === "to" ? "23:59:59" : "00:00", zone = "Z"] = param(name)?.match(DATE_AND_TIME) ?? [];
  const seconds = Date.parse(`${day}T${time}${zone.replace(" ", "+")}`) / 1000;
  // Some browsers read 31 April as 1 May.
  return !isNaN(seconds) && formatDay(Date.parse(day) / 1000) === day ? seconds : null;
}

function dateRange() {
  return [dateParam("from") ?? -Infinity, dateParam("to") ?? Infinity];
}

function inDates(seconds, [from, to] = dateRange()) {
  return from <= seconds && seconds <= to;
}

/** Parameters that are null or false are left out. The theme goes wherever the reader does. */
function addressOf(state) {
  const entries = Object.entries({ theme: param("theme"), ...state });
  return `?${new URLSearchParams(entries.filter(([, value]) => value != null && value !== false))}`;
}

/** Changes the address without drawing anything. */
function remember(changes, { replace = false } = {}) {
  const address = addressOf({ ...currentState(), view: viewName(), ...changes });
  history[replace || address === location.search ? "replaceState" : "pushState"](null, "", address);
}

function update(changes) {
  remember({ page: null, ...changes });
  render();
}

/** All that is typed into one field is one step back, unless something else changed in between. */
function updateFrom(field) {
  const replace = lastTyped.field === field && lastTyped.address === location.search;
  remember({ [field.id]: field.value || null, page: null }, { replace });
  lastTyped = { field, address: location.search };
  render({ keepFilters: true });
}

/** The filters that a link takes along to the next view. */
function keptFilters() {
  return VIEWS.get(viewName())?.filtered ? params(FILTER_PARAMS) : {};
}
