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
  return { view: "benchmark", suite, label, ...keptFilters(), ...more };
}

function visitPoint({ benchmark, run }) {
  visit(addressOf(benchmarkState(benchmark, { run: run.name, at: run.id })));
}

/** Items with a dot between them. */
function dotted(...items) {
  return h("span.dotted", items.filter((item) => present(item).length).map((item) => h("span", item)));
}

/** A run of a range of commits has its commit's date. */
function runTime({ date, measured }) {
  return measured ? `committed ${formatTime(date)}, measured ${formatDay(measured)}` : formatTime(date);
}

function runLine(run) {
  return dotted(runTime(run), run.machine, commitLink(run));
}

function countPills({ counts, baselines }) {
  const kinds = [...ALARMS, "inconclusive", "improved", "accepted", "incomparable", "noisy"].filter((kind) => counts[kind]);
  if (!counts.ok && !kinds.length) return pill("failed", "nothing measured");
  const calm = baselines.length && counts.unchanged ? `${counts.unchanged} unchanged` : `${counts.ok} measured`;
  return h("span.pills", kinds.length ? kinds.map((kind) => pill(kind, `${counts[kind]} ${kind}`)) : pill("unchanged", calm));
}

/** The last run with this name and, if given, this id or commit. Throws if there is none. */
function findRun({ runs, excluded = [] }, name, at, noun = "run") {
  const byCommit = (run) => at.length >= 4 && run.commit && (run.commit.startsWith(at) || at.startsWith(run.commit));
  const among = (some) => {
    const named = some.filter((run) => run.name === name);
    return at ? named.find((run) => run.id === at) ?? named.findLast(byCommit) : named.at(-1);
  };
  const found = among(runs);
  if (found) return found;
  if (among(excluded)) throw new Error(exclusionText(among(excluded)));
  throw new Error(runs.some((run) => run.name === name) ? `No ${noun} named “${name}” has the id or commit “${at}”.`
    : `There is no ${noun} named “${name ?? ""}”. If it is new, the dashboard may not have been rebuilt yet.`);
}

function exclusionText({ name, date, note, amendment }) {
  return `The run of ${name} at ${formatTime(date)} is excluded: “${note}”. \`steadybench amend undo ${amendment}\` restores it.`;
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
