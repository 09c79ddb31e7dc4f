// Stored profiles: a flame graph, and the functions that cost most or slowed most.

const NAME_COLUMNS = 3;
const SOURCES = { cpu: "CPU", python: "Python", device: "device", instructions: "instructions" };

async function profileView() {
  const catalogue = await loadCatalogue();
  const { profiles } = catalogue;
  if (param("profile")) return oneProfileView(profiles.find(({ graph }) => graph === param("profile")));
  const names = param("run") ? [param("run")] : listParam("runs", catalogue.names);
  const wanted = (name) => !names || names.includes(name) || (names.includes("default") && catalogue.tracked.includes(name));
  const selection = selectionOf(catalogue);
  const comparison = param("at") && findRun({ runs: catalogue.comparisons }, param("run"), param("at"), "A/B comparison");
  const named = comparison ? profilesNamed(catalogue, (await load(comparison.file)).profiles) : profiles.filter((profile) => wanted(profile.name));
  const shown = named.filter((profile) => selection.admits(benchmarkOf(catalogue, profile))).reverse();
  const columns = [
    ["Benchmark", (profile) => [profileLink(profile, profile.label), h("div.muted", dotted(profile.suite, sideOf(profile), SOURCES[profile.source]))], "name", ({ label }) => label],
    ["Run", (profile) => [profile.name, h("div.muted", formatTime(profile.date))], "unbroken", ({ date }) => date],
    ["Finding", finding, "name", ({ change }) => change],
  ];
  const whyNone = named.length ? "No profile passes the filters."
    : `${names ? `There is no profile of “${names.join(", ")}”` : "None is stored"}. \`steadybench profile\`, \`run --flamegraph\` and \`ab --profile\` store them.`;
  return {
    title: names ? `Profiles of ${names.join(", ")}` : "Profiles",
    filters: profiles.length > 0 && filterBar(catalogue, selection),
    body: [selection.problems, shown.length ? sortableTable(columns, shown) : empty(prose(whyNone))],
  };
}

function profilesNamed({ profiles }, graphs = []) {
  return present(graphs.map((graph) => profiles.find((profile) => profile.graph === graph)));
}

function sideOf({ variant }) {
  return variant && `side ${variant}`;
}

/** A benchmark may have been profiled in several ways. */
function graphTitle({ source }, siblings) {
  return siblings.length > 1 ? `Flame graph (${SOURCES[source]})` : "Flame graph";
}

function finding({ change, answer }) {
  if (change == null) return answer;
  const size = isLarge(change) ? `${formatTimes(factorOf(change))} ${change > 0 ? "slower" : "faster"}`
    : `${change > 0 ? "Slower" : "Faster"} by ${formatShare(change)}`;
  return `${size}. ${answer}`;
}

async function oneProfileView(profile) {
  if (!profile) return problemView("No such profile", "This dashboard does not have that profile.");
  const { summary, notes, header, rows, figures, graph } = await load(profile.file);
  const figuresOf = new Map(rows.map((row, at) => [row, figures[at]]));
  const columns = header.map((title, at) => (at < NAME_COLUMNS ? [title, (row) => row[at], "name", (row) => row[at] || null]
    : [title, (row) => row[at], "number", title in (figures[0] ?? {}) && ((row) => (row[at] ? figuresOf.get(row)[title] : null))]));
  const save = () => download(`${profile.label}.svg`, URL.createObjectURL(new Blob([graph], { type: "image/svg+xml" })));
  // The graph has a script of its own, for zooming and marking. The sandbox keeps it from this page.
  const frame = h("iframe.card.flames", {
    title: "Flame graph", sandbox: "allow-scripts allow-modals", height: graph.match(/ height="(\d+)"/)[1],
    srcdoc: `<!doctype html><html class="${isDark() ? "dark" : "light"}"><style>body{margin:0}body>svg{display:block}</style>${graph}`,
  });
  const functions = h("div");
  const mark = () => frame.contentWindow?.postMessage(box.value.toLowerCase(), "*");
  const search = () => {
    const sought = box.value.toLowerCase();
    const found = rows.filter((row) => row.slice(0, NAME_COLUMNS).some((name) => name.toLowerCase().includes(sought)));
    fill(functions, rows.length > 0 && section("Functions", found.length ? sortableTable(columns, found) : empty("None of the listed functions has that in its name.")));
    mark();
  };
  const box = h("input.search", {
    id: "function", type: "search", value: param("find"), spellcheck: "false", autocomplete: "off",
    placeholder: "Find a function", "aria-label": "Find a function in the table and the flame graph",
    oninput: () => {
      remember({ find: box.value || null }, { replace: true });
      search();
    },
  });
  frame.addEventListener("load", mark);
  search();
  return {
    title: profile.label,
    head: [
      heading(profile.label, dotted(profile.suite, profile.name, sideOf(profile), formatTime(profile.date)), button(null, "SVG", save)),
      h("p.answer", finding(profile)),
      [summary, ...notes].map((text) => h("p.muted", prose(text))),
    ],
    filters: h("div.card.filters", { role: "search" }, h("div.filter-row", box)),
    body: [functions, section("Flame graph", h("div.table", frame))],
  };
}

function profileLink(profile, text) {
  return link({ view: "profile", profile: profile.graph }, text);
}

/** To a benchmark's latest profile under these run names, or else under any. The link says whose it is. */
function flameGraphLink(catalogue, benchmark, names) {
  const own = catalogue.profiles.filter((profile) => keyOf(profile) === keyOf(benchmark));
  const found = own.findLast(({ name }) => names.includes(name)) ?? own.at(-1);
  return found && profileLink(found, `Flame graph of ${present([found.name, sideOf(found), formatDay(found.date)]).join(", ")}`);
}
