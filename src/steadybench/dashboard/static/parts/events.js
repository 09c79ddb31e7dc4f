// A card for changes that coincide.

/** How many of the changes have each verdict. An event of the first screen has only its greatest. */
function eventTotals(event) {
  return event.count ? [[event.changes[0].verdict, event.count]]
    : [...groupBy(event.changes, (change) => change.verdict)].map(([verdict, own]) => [verdict, own.length]);
}

/** `more` is what stands under the changes, such as a link to the rest. */
function eventCard(event, changes, more) {
  const { before, after } = event;
  const sides = { view: "compare", base: before.name, baseAt: before.id, run: after.name, at: after.id };
  return h("article.card.event",
    h("header",
      h("h3", link({ view: "changes", event: event.id }, h("time", formatDay(after.date)), ` ${after.name}`)),
      h("span.pills", eventTotals(event).map(([verdict, count]) => pill(verdict, `${count} ${verdict}`))),
      h("span.muted.range", dotted(rangeLink(before, after), link(sides, "side by side")))),
    h("p.cause", h("span.muted", "Likely cause: "), causeOf(event.cause, before, after)),
    h("ul.changes", changes.map((change) => changeItem(change, after))),
    more && h("footer", more));
}

function causeOf(cause, before, after) {
  if (cause) return prose(cause);
  const moved = before.commit && after.commit && before.commit !== after.commit;
  return moved ? "a commit in this range; nothing else that is recorded changed" : "unknown; nothing that is recorded changed";
}

function changeItem(change, run) {
  return h("li",
    h("div.name", link(benchmarkState(change, { runs: run.name, run: run.name, at: run.id }), change.label),
      " ", unstableMark(change.unstable),
      h("div.muted", dotted(change.suite, change.state))),
    sparkline(change),
    h("div.figure",
      h(`strong.${change.verdict}`, formatStep(change)),
      h("div.muted", formatValues(change.levels, change.unit, " → "))),
    viewName() === "changes" && pill(change.verdict));
}
