// The first screen: how the latest runs went, and what has changed.

const NAMES_UNFOLDED = 8;

async function overviewView() {
  const { tracked, others, comparisons, regressed, improved, warnings, totals } = await load("overview");
  const headline = regressed.changes
    ? `${counted(regressed.changes, "open regression")} in ${counted(regressed.events, "event")}`
    : "No open regressions";
  const scope = dotted(`${counted(totals.runs, "run")} under ${counted(totals.names, "name")}`, counted(totals.benchmarks, "benchmark"));
  const aside = present([
    others.length > 0 && section("Pull requests and experiments", runList(others, "run"),
      totals.names > tracked.length + others.length && link({ view: "runs" }, "All names →")),
    comparisons.length > 0 && section("A/B comparisons", runList(comparisons, "ab"),
      totals.comparisons > comparisons.length && link({ view: "ab" }, "All comparisons →")),
  ]);
  return {
    title: "Overview",
    head: heading(headline, scope),
    body: [
      warnings.length > 0 && h("div.notice", fold(`${counted(totals.warnings, "problem")} in the results folder`,
        h("ul", warnings.map((warning) => h("li", warning))))),
      h("div.latest", tracked.map(latestCard)),
      h(aside.length ? "div.columns" : "div",
        h("div",
          eventSection("Open regressions", regressed, "regressed", "Every series is at or better than its old level, or its change was accepted."),
          eventSection("Improvements", improved, "improved", "No lasting improvement so far.")),
        aside.length > 0 && h("aside", aside)),
    ],
  };
}

function latestCard(run) {
  const figure = (kind, title = kind) => {
    const count = run.counts[kind] ?? 0;
    const state = { view: "run", run: run.name, verdict: kind !== "ok" && count > 0 && run.baselines.length > 0 && kind };
    return h(`a.${count ? kind : "zero"}`, { href: addressOf(state) }, h("strong", count), ` ${title}`);
  };
  return h("article.card.padded",
    h("h3", link({ view: "run", run: run.name }, run.name)),
    h("div.muted", runLine(run)),
    h("div.figures", figure("ok", "measured"), [...ALARMS, "improved"].map((kind) => figure(kind))));
}

function runList(runs, view) {
  const list = (some) => h("ul.run-list", some.map((run) => h("li",
    h("div", runLink(run, run.name, view), h("time.muted", formatDay(run.date))), countPills(run))));
  const rest = runs.slice(NAMES_UNFOLDED);
  return h("div.card", list(runs.slice(0, NAMES_UNFOLDED)), rest.length > 0 && fold(`${rest.length} older`, list(rest)));
}

function eventSection(title, { events, leading }, verdict, whenNone) {
  const card = (event) => eventCard(event, event.changes, event.count > event.changes.length
    && link({ view: "changes", event: event.id }, `${event.count - event.changes.length} more →`));
  return section(title, leading.length ? leading.map(card) : empty(whenNone),
    events > leading.length && h("p", link({ view: "changes", verdict, open: "true" }, `All ${events} events →`)));
}
