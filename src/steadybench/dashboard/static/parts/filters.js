// The filters in the address, and the bar that sets them.

const TYPING_PAUSE_MS = 200;
let filtersUnfolded = false;

/** What the address selects. `problems` says what it asks for in vain. */
function selectionOf(catalogue, usualNames = catalogue.tracked) {
  const problems = [];
  const known = (noun, asked, all) => asked.filter((item) => {
    if (!all.includes(item)) problems.push(`There is no ${noun} named “${item}”.`);
    return all.includes(item);
  });
  const isAlias = (name) => name === "default" && !catalogue.runsOf.has(name);
  const asked = listParam("runs", catalogue.names)?.flatMap((name) => (isAlias(name) ? usualNames : name));
  const names = known("run", distinct(asked ?? usualNames), catalogue.names);
  const suites = listParam("suites", catalogue.suites) ?? [];
  const tags = listParam("tags", catalogue.tags) ?? [];
  known("suite", suites, catalogue.suites);
  known("tag", tags, catalogue.tags);
  const [pattern, mistake] = searchPattern();
  problems.push(...present(mistake), ...dateMistakes());
  /** Whether a chart of these benchmarks is wanted: between them they need every chosen tag. */
  const admitting = (sought) => (...members) =>
    members.some(({ suite, label, benchmark, info }) => (!suites.length || suites.includes(suite))
      && present([label, benchmark, info.group, info.display_name]).some((text) => sought.test(text)))
    && tags.every((tag) => members.some(({ info }) => info.tags?.includes(tag)));
  return { names, suites, tags, admits: admitting(pattern), admitsAnyName: admitting(/(?:)/), problems: problems.map((problem) => notice(problem)) };
}

/** What the search box holds, and what is wrong with it. */
function searchPattern() {
  try {
    return [new RegExp(param("regex") ?? "", "i")];
  } catch {
    return [/(?:)/, `Invalid regular expression “${param("regex")}”. The name filter is not applied.`];
  }
}

/** The search that finds this name alone. */
function exactly(name) {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/** `parts` names the controls wanted besides the name, suite and tag filters. */
function filterBar(catalogue, selection, parts = [], placeholder = undefined) {
  const has = (part) => parts.includes(part);
  const inFold = present(["suites", "tags", has("dates") && ["from", "to"], has("display") && ["notes", "unstable", "customRange", "raw"]]).filter(param);
  const clear = () => update(Object.fromEntries(FILTER_PARAMS.map((name) => [name, null])));
  return h("div.card.filters", { role: "search" },
    h("div.filter-row", searchBox(placeholder), has("runs") && runChips(selection.names, catalogue.names)),
    h("details", { open: filtersUnfolded, ontoggle: (event) => (filtersUnfolded = event.target.open) },
      h("summary", { id: "more-filters" }, "More filters",
        h("span", { "data-mirror": "count" }, inFold.length > 0 && pill("new", `${inFold.length} set`))),
      factList([
        ["Suites", toggles("suites", catalogue.suites, selection.suites)],
        ["Tags", toggles("tags", catalogue.tags, selection.tags)],
        ["Dates", has("dates") && dateControls(catalogue, selection.names)],
        ["Show", has("display") && displayControls(catalogue)],
      ]),
      button("clear", "Clear all filters", clear)));
}

function searchBox(placeholder = "Filter by name (regex)") {
  let timer;
  const apply = (box) => box.isConnected && updateFrom(box);
  const oninput = (event) => {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING_PAUSE_MS, event.target);
  };
  return h("input.search", {
    id: "regex", type: "search", value: param("regex"), oninput, spellcheck: "false", autocomplete: "off",
    placeholder, "aria-label": "Filter by name, with a regular expression",
  });
}

function runChips(chosen, all) {
  const choose = (names) => update({ runs: names.join(",") });
  const others = all.filter((name) => !chosen.includes(name));
  return h("div.chips",
    chosen.map((name) => h("span.chip", link({ view: "run", run: name }, name),
      button(null, "×", () => choose(chosen.filter((other) => other !== name)), { "aria-label": `Remove ${name}` }))),
    others.length > 0 && runAdder(others, (name) => choose([...chosen, name])));
}

/** A closed list changes its value at each arrow or letter, so by keyboard only Enter adds. */
function runAdder(names, add) {
  let browsing = false;
  const confirm = button("add-chosen", "Add", () => add(list.value), { hidden: true });
  const list = picker("add-run", "Add a run name", [["", "Add a run…"], ...names.map((name) => [name, name])], "", (name) => {
    if (name && !browsing) add(name);
    else confirm.hidden = !name;
  });
  const onKey = (event) => {
    browsing = true;
    setTimeout(() => (browsing = false));
    if (event.key !== "Enter" || !list.value) return;
    event.preventDefault();
    add(list.value);
  };
  list.addEventListener("keydown", onKey);
  list.addEventListener("keypress", onKey);
  return [list, confirm];
}

function toggle(id, text, pressed, onclick) {
  return button(id, text, onclick, { "aria-pressed": String(pressed), class: "toggle" });
}

function toggles(key, all, chosen) {
  const flip = (item) => {
    const next = chosen.includes(item) ? chosen.filter((other) => other !== item) : [...chosen, item];
    update({ [key]: next.join(",") || null });
  };
  return all.length > 0 && h("div.chips", distinct([...all, ...chosen]).map((item, at) =>
    toggle(`${key}-${at}`, item, chosen.includes(item), () => flip(item))));
}

function flag(key, text, usually = false) {
  const on = param(key) === null ? usually : param(key) === "true";
  return toggle(key, text, on, () => update({ [key]: on === usually ? String(!on) : null }));
}

function displayControls(catalogue) {
  return h("div.chips", flag("notes", "Notes", true), flag("unstable", "Unstable benchmarks"),
    flag("customRange", "Benchmarks' own Y range"),
    catalogue.benchmarks.some((benchmark) => benchmark.referenced) && flag("raw", "As measured, not against the reference"));
}

/** Without unstable benchmarks, unless they are asked for; and a line that says what is shown. */
function stableOnly(items, membersOf, noun) {
  const unstable = (item) => param("unstable") !== "true" && membersOf(item).some(({ info }) => info.unstable);
  const shown = items.filter((item) => !unstable(item));
  const hidden = items.length - shown.length;
  const reveal = link({ ...currentState(), view: viewName(), unstable: "true" }, `show ${hidden} unstable`);
  return [shown, dotted(counted(shown.length, noun), hidden > 0 && reveal)];
}
