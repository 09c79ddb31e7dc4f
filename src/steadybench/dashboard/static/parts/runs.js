// Naming runs, commits and benchmarks, and finding the run that an address means.

const ALARMS = ["failed", "missing", "regressed"];
const VERDICTS = ["failed", "regressed", "inconclusive", "improved", "accepted", "missing", "incomparable", "new", "skipped", "noisy", "unchanged"];

function shortHash(hash) {
  return /^[0-9a-f]+$/.test(hash) ? hash.slice(0, 9) : hash;
}

function commitLink({ commit, repository }) {
  const address = repository && `${repository}/commit/${encodeURIComponent(commit)}`;
  return commit && h("code", outsideLink(address, shortHash(commit)));
}

function rangeLink(before, after) {
  if (!before.commit || !after.commit) return null;
  const [old, now] = [before.commit, after.commit];
  if (old.startsWith(now) || now.startsWith(old)) return ["same commit ", commitLink(after)];
  const range = [old, now].map(encodeURIComponent).join("...");
  const address = after.repository && `${after.repository}/compare/${range}`;
  return h("code", outsideLink(address, `${shortHash(old)}..${shortHash(now)}`));
}

/** The commits that a run has and the one before it lacks. */
function sinceLink(before, run) {
  const range = before && rangeLink(before, run);
  return range && ["since the run before: ", range];
}

/** The run `steps` away under the same name. */
function neighbourOf(catalogue, run, steps) {
  return catalogue.runsOf.get(run.name)[run.number + steps];
}

function runLink(run, text = run.name, view = "run") {
  return link({ view, run: run.name, at: run.id }, text);
}

function benchmarkState({ suite, label }, more) {
  return { view: "benchmark", suite, label, ...more };
}

function visitPoint({ benchmark, run }) {
  visit(addressOf(benchmarkState(benchmark, { ...params(["runs", "from", "to", "customRange"]), run: run.name, at: run.id })));
}

/** Items with a dot between them. */
function dotted(...items) {
  return h("span.dotted", items.filter((item) => present(item).length).map((item) => h("span", item)));
}

function runLine(run) {
  return dotted(formatTime(run.date), run.machine, commitLink(run));
}

function countPills({ counts, baselines }) {
  const kinds = [...ALARMS, "inconclusive", "improved", "accepted", "incomparable", "noisy"].filter((kind) => counts[kind]);
  if (!counts.ok && !kinds.length) return pill("failed", "nothing measured");
  const calm = baselines.length && counts.unchanged ? `${counts.unchanged} unchanged` : `${counts.ok} measured`;
  return h("span.pills", kinds.length ? kinds.map((kind) => pill(kind, `${counts[kind]} ${kind}`)) : pill("unchanged", calm));
}

/** The last of `runs` with this name and, if given, this id or commit. Throws if there is none. */
function findRun(runs, name, at, noun = "run") {
  const named = runs.filter((run) => run.name === name);
  if (!named.length) throw new Error(`There is no ${noun} named “${name ?? ""}”. If it is new, the dashboard may not have been rebuilt yet.`);
  const byCommit = (run) => at.length >= 4 && run.commit && (run.commit.startsWith(at) || at.startsWith(run.commit));
  const run = at ? named.find((each) => each.id === at) ?? named.findLast(byCommit) : named.at(-1);
  if (!run) throw new Error(`No ${noun} named “${name}” has the id or commit “${at}”.`);
  return run;
}

/** `options` are pairs of a value and its text. */
function picker(id, title, options, chosen, onpick) {
  return h("select", { id, "aria-label": title, onchange: (event) => onpick(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/** Chooses among the runs of one name, and keeps the choice in the parameter `key`. */
function runPicker(runs, chosen, key, more = {}) {
  const options = runs.filter((run) => run.name === chosen.name).reverse().map((run) =>
    [run.id, present([formatTime(run.date), shortHash(run.commit)]).join(" · ")]);
  return picker(key, `Which run of ${chosen.name}`, options, chosen.id, (id) => update({ ...more, [key]: id }));
}

function runFacts({ facts, platform }) {
  const named = platform.map(([name, value]) => [name.replaceAll("_", " "), value]);
  return factList([...facts, ...named].map(([name, text]) => [name, prose(text)]));
}
