// What the views with many charts share.

const CHARTS_PER_PAGE = 60;
const CHART_HEIGHT = 270;

function chartCard(title, subtitle, { plot, exports }, ...below) {
  return h("article.card.chart", h("header", h("div", h("h3", title), h("div.muted", subtitle)), exports), plot, below);
}

function infoNotes(info) {
  return [
    info.unstable && h("p.note", unstableMark(info.unstable), " ", prose(info.unstable)),
    info.notes && param("notes") !== "false" && h("p.note", prose(info.notes)),
  ];
}

/** A view of filtered charts. `cardOf` draws one of `items`; `membersOf` gives its benchmarks. */
function chartGrid(catalogue, selection, { title, noun, items, membersOf, cardOf, whenNone }) {
  const outOfDates = datesProblem(catalogue, selection.names);
  const admitted = outOfDates ? [] : items.filter((item) => selection.admits(...membersOf(item)));
  const [shown, subtitle] = stableOnly(admitted, membersOf, noun);
  const why = !selection.names.length ? "Add a run to see its charts."
    : outOfDates || (items.length ? "Nothing passes the filters." : whenNone);
  return {
    title,
    head: heading(title, subtitle),
    filters: filterBar(catalogue, selection, ["runs", "dates", "display"]),
    body: [
      selection.problems,
      shown.length ? paged(shown, CHARTS_PER_PAGE, (page) => h("div.grid", page.map(cardOf))) : empty(why),
      platformFold(catalogue, selection.names),
    ],
  };
}

/** The lines of each of these benchmarks under the chosen names. */
async function linesOf(catalogue, benchmarks, names) {
  const withLines = async (benchmark) => [benchmark, (await loadHistory(catalogue, benchmark, names)).lines];
  return new Map(await Promise.all(distinct(benchmarks).map(withLines)));
}

function platformFold(catalogue, names) {
  const columns = h("div.grid");
  const describe = async (name) =>
    h("div.card.padded", h("h3", name), runFacts(await load(catalogue.runsOf.get(name).at(-1).file)));
  const folded = fold("Platform of each name's latest run", columns);
  folded.addEventListener("toggle", () => Promise.all(names.map(describe))
    .catch((error) => notice(error.message)).then((cards) => fill(columns, cards)));
  return names.length > 0 && folded;
}
