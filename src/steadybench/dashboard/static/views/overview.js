// The first screen: what `steadybench status` tells, and then the greatest events.

const NAMES_UNFOLDED = 8;

async function overviewView() {
  const { tracked, others, comparisons, regressed, improved, warnings, totals } = await load("overview");
  const scope = dotted(`${counted(totals.runs, "run")} under ${counted(totals.names, "name")}`, counted(totals.benchmarks, "benchmark"));
  const aside = present([
    others.length > 0 && section("Pull requests and experiments", briefList(others, "run"),
      totals.names > tracked.length + others.length && link({ view: "runs" }, "All names →")),
    comparisons.length > 0 && section("A/B comparisons", briefList(comparisons, "ab"),
      totals.comparisons > comparisons.length && link({ view: "ab" }, "All comparisons →")),
  ]);
  return {
    title: "Overview",
    head: heading(headline(totals, regressed, tracked), scope),
    body: [
      warnings.length > 0 && h("div.notice", fold(`${counted(totals.warnings, "problem")} in the results folder`,
        h("ul", warnings.map((warning) => h("li", prose(warning)))))),
      tracked.map(standingCard),
      h(aside.length ? "div.columns" : "div",
        h("div",
          eventSection("Open regressions, by event", regressed, "regressed", "No series is known to be worse than its old level, unless its change was accepted."),
          eventSection("Improvements", improved, "improved", "No lasting improvement so far.")),
        aside.length > 0 && h("aside", aside)),
    ],
  };
}

/** It says that nothing regressed only as far as that could be told. */
function headline(totals, regressed, tracked) {
  if (totals.regressed) return present([counted(totals.regressed, "new regression"), totals.open > 0 && `${totals.open} still open`]).join(", ");
  if (regressed.changes) return `${counted(regressed.changes, "open regression")} in ${counted(regressed.events, "event")}`;
  if (totals.broken) return `${counted(totals.broken, "benchmark")} failed or missing`;
  const unjudged = tracked.filter((run) => !run.judged);
  if (unjudged.length === tracked.length) return "Nothing was judged against a history";
  if (totals.unresolved === totals.judged) return "Could not tell whether anything regressed";
  if (unjudged.length) return `No open regressions, but nothing was judged in ${counted(unjudged.length, "name")}`;
  return totals.unresolved ? `No open regressions seen, but could not tell for ${totals.unresolved} of ${totals.judged}` : "No open regressions";
}

function standingCard(run) {
  const toRun = (verdict) => ({ view: "run", run: run.name, at: run.id, verdict });
  const figure = (kind, title = kind) => {
    const count = run.counts[kind] ?? 0;
    return h(`a.${count ? kind : kind === "ok" ? "failed" : "zero"}`, { href: addressOf(toRun(kind !== "ok" && count > 0 && kind)) }, h("strong", count), ` ${title}`);
  };
  const list = (title, { count, rows }, verdict, figureOf) => count > 0 && h("div",
    h("h4", title, " ", link(toRun(verdict), count > rows.length ? `all ${count} →` : "→")),
    h("ul.changes", rows.map((row) => h("li",
      h("div.name", link(benchmarkState(row, { runs: run.name, run: run.name, at: run.id }), row.label), " ", unstableMark(row.unstable)),
      h("div.figure", figureOf(row))))));
  const lists = present([
    list("New in this run", run.regressed, "regressed", (row) =>
      [h("strong.regressed", formatChange(row.change, row, ...row.levels)), h("div.muted", formatValues(row.levels, row.unit, " → "))]),
    list("Still open", run.open, "open", (row) =>
      [h("strong.regressed", formatChange(row.open_change, row, row.levels[0])), h("div.muted", eventLink(row.open_event, `${inSteps(row)} since ${row.open_since.date.slice(0, 10)}`))]),
    list("Failed or missing", run.broken, null, ({ verdict, reason }) => [pill(verdict), h("div.muted.reason", prose(reason))]),
  ]);
  return h("article.card.standing",
    h("header",
      h("div",
        h("h3", runLink(run), " ", run.due && run.due < Date.now() / 1000 && pill("inconclusive", "overdue")),
        h("div.muted", dotted(formatTime(run.date), `${formatAge(run.date)} ago`, run.machine, sinceLink(run.before, run) || commitLink(run))),
        !run.judged && run.counts.ok > 0 && h("div.muted", "Nothing in it could be compared with an earlier run."),
        run.gone > 0 && h("div.muted", `${counted(run.gone, "benchmark")} gone in recent runs.`),
        run.notes.map((note) => h("div.muted", prose(note)))),
      h("div.figures", figure("ok", "measured"), [...ALARMS, "inconclusive", "improved"].map((kind) => figure(kind)))),
    run.noisy && h("p.noisy-line", prose(run.noisy), " ", link(toRun("noisy"), "Show them →")),
    lists.length > 0 && h("div.lists", lists));
}

function briefList(runs, view) {
  const list = (some) => h("ul.run-list", some.map((run) => h("li",
    h("div", runLink(run, run.name, view), h("time.muted", formatDay(run.date))), countPills(run))));
  const rest = runs.slice(NAMES_UNFOLDED);
  return h("div.card", list(runs.slice(0, NAMES_UNFOLDED)), rest.length > 0 && fold(`${rest.length} older`, list(rest)));
}

function eventSection(title, { events, leading }, verdict, whenNone) {
  const card = (event) => eventCard(event, event.changes, event.count > event.changes.length
    && link({ view: "changes", event: event.id, verdict, open: "true" }, `${event.count - event.changes.length} more →`));
  return section(title, leading.length ? leading.map(card) : empty(whenNone),
    events > leading.length && h("p", link({ view: "changes", verdict, open: "true" }, `All ${events} events →`)));
}
