// The dates that charts and changes are limited to.

const FIRST_DAY = "1970-01-01";

/** The spans count back from the latest run, so they also suit a history that has ended. */
function dateControls(catalogue, names) {
  const latest = extent(names.map((name) => catalogue.runsOf.get(name).at(-1).place))[1];
  const span = (text, from) =>
    toggle(`span-${text}`, text, param("from") === from && !param("to"), () => update({ from, to: null }));
  return h("div.chips",
    h("span.chips", { "data-mirror": "spans" },
      names.length > 0 && [7, 30, 90].map((days) => span(`${days} days`, formatDay(latest - days * DAY))),
      span("All", null)),
    dateField("from", "From"), dateField("to", "To"));
}

/** A year is 0002, 0020 and 0202 on its way to 2025. Those are not valid, and are passed over. */
function dateField(id, title) {
  const onchange = ({ target }) => target.validity.valid && updateFrom(target);
  return h("label", `${title} `, h("input", {
    id, type: "date", min: FIRST_DAY, max: "9999-12-31", value: dateParam(id) !== null && formatDay(dateParam(id)), onchange,
  }));
}

function dateMistakes() {
  return ["from", "to"].filter((name) => param(name) && dateParam(name) === null).map((name) =>
    `“${name}=${param(name)}” is no date, and is not applied. Write it as 2025-06-01 or 2025-06-01T12:00:00Z.`);
}

/** What to say in place of the charts, if the dates hold no run of these names. */
function datesProblem(catalogue, names) {
  const dates = dateRange();
  const places = names.flatMap((name) => catalogue.runsOf.get(name).map((run) => run.place));
  if (!places.length || places.some((place) => inDates(place, dates))) return null;
  const [first, last] = extent(places).map(formatDay);
  return [`No run lies within these dates. The runs are from ${first} to ${last}. `,
    link({ ...currentState(), view: viewName(), from: null, to: null }, "Show all dates")];
}
