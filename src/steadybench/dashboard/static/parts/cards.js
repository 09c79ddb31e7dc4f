// What the views with many charts share.

const CHARTS_PER_PAGE = 60;
const CHART_HEIGHT = 270;

function chartCard(title, subtitle, { plot, caption, exports }, ...below) {
  return h("article.card.chart", h("header", h("div", h("h3", title), h("div.muted", subtitle)), exports), caption, plot, below);
}

function titleOf({ label, info }) {
  return info.display_name || label;
}

function infoNotes(info) {
  return [
    info.unstable && h("p.note", unstableMark(info.unstable), " ", prose(info.unstable)),
    info.notes && param("notes") !== "false" && h("p.note", prose(info.notes)),
  ];
}

/** A view of filtered charts. `cardOf` draws one of `items`; `membersOf` gives its benchmarks. */
function chartGrid(catalogue, selection, { title, noun, items, membersOf, cardOf, whenNone, footer }) {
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
      footer,
      platformFold(catalogue, selection.names),
    ],
  };
}

/** The history of each of these benchmarks under the chosen names. */
async function historiesOf(catalogue, benchmarks, names) {
  const withHistory = async (benchmark) => [benchmark, await loadHistory(catalogue, benchmark, names)];
  return new Map(await Promise.all(distinct(benchmarks).map(withHistory)));
}

function isRaw() {
  return param("raw") === "true";
}

/** Where values of several benchmarks stand together, each is judged or measured as the address asks. */
function asAsked(point) {
  return point && isRaw() && point.line.raw.length ? { ...point, value: point.measured, band: null } : point;
}

function referenceCaption(points) {
  if (!points.some((point) => point.reference != null)) return null;
  return isRaw() ? "As measured, with the machine's moves." : "Against the reference, so without the machine's moves.";
}

function hostCostCaption(points) {
  const marked = points.filter((point) => point.setup?.without_gpu);
  const where = marked.length < points.length ? ` for ${distinct(marked.map((point) => `${point.run.name} on ${point.machine}`)).join(", ")}` : "";
  return marked.length > 0 && `Host costs only${where}: no GPU ran.`;
}

/** What keeps a run name's colour or dash from chart to chart. The further machines of a name come after all names. */
function styleNumber(catalogue, names, name, machine = null) {
  const machinesOf = (each) => distinct(catalogue.runsOf.get(each).flatMap((run) => run.machine.split("+")).reverse()); // a merged run has several
  const further = names.flatMap((each) => machinesOf(each).slice(1).map((other) => `${each} ${other}`));
  const at = further.indexOf(`${name} ${machine}`);
  return at < 0 ? names.indexOf(name) : names.length + at;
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
