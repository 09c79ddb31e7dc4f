// Tables and pages. A column is [title, row => content, class, row => what to sort by].

const ROWS_PER_PAGE = 200;
const IN_READING_ORDER = new Intl.Collator("en", { numeric: true }).compare;

/** On a phone each row becomes a small card. */
function table(columns, rows, headingOf = plainHeading) {
  const cell = (row) => ([title, content, kind = ""]) =>
    h(`td.${kind}`, { "data-title": title }, content(row));
  return h("div.card.table", h("table",
    h("thead", h("tr", columns.map(headingOf))),
    h("tbody", rows.map((row) => h("tr", columns.map(cell(row)))))));
}

function plainHeading([title, , kind = ""]) {
  return h(`th.${kind}`, { scope: "col" }, title);
}

/** A paged table whose headings sort it: numbers from the greatest and texts from A, then back. */
function sortableTable(allColumns, rows) {
  const columns = allColumns.filter(Boolean);
  const [chosen, reversed] = chosenOrder(columns);
  const headingOf = (column, at) => {
    const [title, , kind = "", sortKey] = column;
    if (!sortKey) return plainHeading(column);
    const rises = rows.some((row) => typeof sortKey(row) === "string") !== reversed;
    const sort = () => update({ sort: title, reverse: column === chosen && !reversed });
    return h(`th.sorts.${kind}`, { scope: "col", "aria-sort": column === chosen && (rises ? "ascending" : "descending") },
      button(`sort-${at}`, title, sort));
  };
  return paged(inChosenOrder(columns, rows), ROWS_PER_PAGE, (page) => table(columns, page, headingOf));
}

/** The column that the address sorts by, and whether it does so in reverse. */
function chosenOrder(columns) {
  return [columns.filter(Boolean).find(([title, , , sortKey]) => sortKey && title === param("sort")), param("reverse") === "true"];
}

/** As the table shows them, and so as its CSV has them. */
function inChosenOrder(columns, rows) {
  const [chosen, reversed] = chosenOrder(columns);
  return chosen ? sortedBy(rows, chosen[3], reversed) : rows;
}

/** Rows that have nothing to sort by come last, either way. */
function sortedBy(rows, sortKey, reversed) {
  const order = (a, b) => (typeof a === "string" ? IN_READING_ORDER(a, b) : b - a) * (reversed ? -1 : 1);
  return rows.map((row) => [sortKey(row), row])
    .sort(([a], [b]) => (a == null || b == null ? (a == null) - (b == null) : order(a, b)))
    .map(([, row]) => row);
}

/** What sorts a value among those of other units: 2 ms is more than 30 us. */
function magnitude(value, unit) {
  return value == null ? null : value * (unitTable.ladders.get(unit)?.[0]?.[0] ?? 1);
}

/** Draws the page of `items` that the address asks for, with links to its neighbours. */
function paged(items, size, draw) {
  const pages = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(parseInt(param("page")) || 1, pages));
  const to = (other, text) => link({ ...currentState(), page: other > 1 && other }, text);
  return [
    draw(items.slice((page - 1) * size, page * size)),
    pages > 1 && h("nav.pager", { "aria-label": "Pages" },
      page > 1 && to(page - 1, "← Previous"),
      h("span", `Page ${page} of ${pages}`),
      page < pages && to(page + 1, "Next →")),
  ];
}
