// The first screen: what `steadybench status` tells, and then the greatest events.

const NAMES_UNFOLDED = 8;

async function overviewView() {
  const { headline, tracked, others, comparisons, regressed, improved, warnings, totals } = await load("overview");
  const scope = dotted(`${counted(totals.runs, "run")} under ${counted(totals.names, "name")}`, counted(totals.benchmarks, "benchmark"));
  const aside = present([
    others.length > 0 && section("Pull requests and experiments", briefList(others, "run"),
      totals.names > tracked.length + others.length && link({ view: "runs" }, "All names →")),
    comparisons.length > 0 && section("A/B comparisons", briefList(comparisons, "ab"),
      totals.comparisons > comparisons.length && link({ view: "ab" }, "All comparisons →")),
  ]);
  return {
    title: "Overview",
    head: [
      tracked.length ? h("div.heading", h("div", statusLine(headline), h("p.subtitle", scope))) : heading("Nothing was judged against a history", scope),
      troubleLinks(tracked),
    ],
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

/** The first line of `status`, with its counts on a line of their own. */
function statusLine({ findings, overdue }) {
  const late = overdue.findLast(([due]) => isPast(due))?.[1];
  return h("h1.headline", findings.slice(0, -1).join(" "), " ", h("span", present([findings.at(-1), late]).join(" ")));
}

function isPast(seconds) {
  return Boolean(seconds) && seconds < Date.now() / 1000;
}

/** Every history in trouble, so that none hides below the cards of the others. */
function troubleLinks(tracked) {
  const troubles = ({ counts, judged, due }) => present([
    !counts.ok && pill("failed", "nothing measured"),
    ALARMS.map((alarm) => counts[alarm] > 0 && pill(alarm, `${counts[alarm]} ${alarm}`)),
    counts.ok > 0 && !judged && pill("inconclusive", "nothing judged"),
    isPast(due) && pill("inconclusive", "overdue"),
  ]);
  const isShared = (name) => tracked.filter((run) => run.name === name).length > 1;
  const links = tracked.filter((run) => troubles(run).length).map((run) =>
    h("a.card", { href: addressOf({ view: "run", run: run.name, at: run.id }) }, isShared(run.name) ? `${run.name} on ${run.machine}` : run.name, troubles(run)));
  return tracked.length > 1 && links.length > 0 && h("nav.histories", { "aria-label": "Histories in trouble" }, links);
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
      [h("strong.regressed", formatChange(row.open_change, row, row.levels[0])), h("div.muted", stepsLink(row, run.name), " ", openSinceLink(row, run.name))]),
    list("Failed or missing", run.broken, null, ({ verdict, reason }) => [pill(verdict), h("div.muted.reason", prose(reason))]),
  ]);
  return h("article.card.standing",
    h("header",
      h("div",
        h("h3", runLink(run), " ", isPast(run.due) && pill("inconclusive", "overdue")),
        h("div.muted", dotted(runTime(run), `${formatAge(run.measured ?? run.date)} ago`, run.machine, sinceLink(run.before, run) || commitLink(run))),
        !run.judged && run.counts.ok > 0 && h("div.muted", "Nothing in it could be compared with an earlier run."),
        run.gone > 0 && h("div.muted", `${counted(run.gone, "benchmark")} gone in recent runs.`),
        run.notes.map((note) => h("div.muted", prose(note)))),
      h("div.figures", figure("ok", "measured"), [...ALARMS, "inconclusive", "improved"].map((kind) => figure(kind)),
        run.counts.accepted > 0 && figure("accepted"))),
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
