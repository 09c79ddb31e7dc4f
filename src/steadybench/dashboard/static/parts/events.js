// A card for changes that coincide.

/** How many of the changes have each verdict. An event of the first screen has only its greatest. */
function eventTotals(event) {
  return event.count ? [[event.changes[0].verdict, event.count]]
    : [...groupBy(event.changes, outcomeOf)].map(([verdict, own]) => [verdict, own.length]);
}

function eventLink(event, text) {
  const shown = viewName() === "changes" ? params(["verdict", "open"]) : {};
  return link({ view: "changes", ...keptFilters(), ...shown, event }, text);
}

/** `more` is what stands under the changes, such as a link to the rest. */
function eventCard(event, changes, more) {
  const { before, after } = event;
  const sides = { view: "compare", base: before.name, baseAt: before.id, run: after.name, at: after.id };
  return h("article.card.event",
    h("header",
      h("h3", eventLink(event.id, [h("time", formatDay(after.date)), ` ${after.name}`])),
      h("span.pills", eventTotals(event).map(([verdict, count]) => pill(verdict, `${count} ${verdict}`))),
      h("span.muted.range", dotted(rangeLink(before, after), runLink(before, "run before"), runLink(after, "run after"), link(sides, "side by side")))),
    h("p.cause", h("span.muted", "Likely cause: "), causeOf(event)),
    h("ul.changes", changes.map((change) => changeItem(change, after))),
    more && h("footer", more));
}

function causeOf({ cause, before, after, one_commit: isOneCommit }) {
  if (cause) return prose(cause);
  if (isOneCommit) return ["commit ", commitLink(after)];
  const moved = before.commit && after.commit && before.commit !== after.commit;
  return moved ? "a commit in this range; nothing else that is recorded changed" : "unknown; nothing that is recorded changed";
}

/** A change may begin a run or two after its event, and then has a `first` run of its own. */
function changeItem(change, eventsRun) {
  const run = change.first ?? eventsRun;
  return h("li",
    h("div.name", link(benchmarkState(change, { runs: run.name, run: run.name, at: run.id }), change.label),
      " ", unstableMark(change.unstable),
      h("div.muted", dotted(change.suite, run.id !== eventsRun.id && `from ${formatDay(run.date)}`, change.state))),
    sparkline(change, outcomeOf(change)),
    h("div.figure",
      h(`strong.${outcomeOf(change)}`, formatStep(change)),
      h("div.muted", formatValues(change.levels, change.unit, " → "))),
    viewName() === "changes" && pill(outcomeOf(change)));
}
