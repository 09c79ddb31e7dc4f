// All state is in the address's query, under upstream's names where upstream has them.

const FILTER_PARAMS = [
  "runs", "regex", "suites", "tags", "notes", "unstable", "customRange", "raw", "from", "to",
];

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

/** `from` and `to` in seconds. A day alone counts whole; an absent or bad end is open. */
function dateRange() {
  const end = (name, time) => {
    const text = param(name) ?? "";
    return Date.parse(`${text}${text.includes("T") ? "" : time}Z`) / 1000;
  };
  const read = (name, time) => (/^\d{4}-\d\d-\d\d/.test(param(name)) ? end(name, time) : NaN);
  return [read("from", "T00:00:00") || -Infinity, read("to", "T23:59:59") || Infinity];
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
