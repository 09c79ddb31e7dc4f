// Stored profiles: a flame graph, and the functions that cost or gained most.

const NAME_COLUMNS = 3;

async function profileView() {
  const catalogue = await loadCatalogue();
  const { profiles } = catalogue;
  if (param("profile")) return oneProfileView(profiles.find((profile) => profile.file === param("profile")));
  const names = param("run") ? [param("run")] : listParam("runs", catalogue.names);
  const wanted = (name) => !names || names.includes(name) || (names.includes("default") && catalogue.tracked.includes(name));
  const selection = selectionOf(catalogue);
  const shown = profiles.filter((profile) => wanted(profile.name) && selection.admits(benchmarkOf(catalogue, profile))).reverse();
  const columns = [
    ["Benchmark", (profile) => [link({ view: "profile", profile: profile.file }, profile.label), h("div.muted", profile.suite)], "name"],
    ["Run", (profile) => [profile.name, h("div.muted", formatTime(profile.date))], "unbroken"],
    ["Finding", (profile) => profile.answer, "name"],
  ];
  const title = names ? `Profiles of ${names.join(", ")}` : "Profiles";
  return {
    title,
    filters: profiles.length > 0 && filterBar(catalogue, selection),
    body: [selection.problems, shown.length ? paged(shown, ROWS_PER_PAGE, (page) => table(columns, page))
      : empty("None to show. ", h("code", "steadybench profile"), ", ", h("code", "run --flamegraph"), " and ", h("code", "ab --profile"), " store them.")],
  };
}

async function oneProfileView(profile) {
  if (!profile) return problemView("No such profile", "This dashboard does not have that profile.");
  const { summary, notes, header, rows, graph } = await load(profile.file);
  const columns = header.map((title, at) => [title, (row) => row[at], at < NAME_COLUMNS ? "name" : "number"]);
  const save = () => download(`${profile.label}.svg`, URL.createObjectURL(new Blob([graph], { type: "image/svg+xml" })));
  // The graph has a script of its own, for zooming. The sandbox keeps it from this page.
  const frame = h("iframe.card.flames", {
    title: "Flame graph", sandbox: "allow-scripts allow-modals", height: graph.match(/ height="(\d+)"/)[1],
    srcdoc: `<!doctype html><style>body{margin:0}body>svg{display:block}</style>${graph}`,
  });
  return {
    title: profile.label,
    head: heading(profile.label, dotted(profile.suite, profile.name, formatTime(profile.date)), button(null, "SVG", save)),
    body: [
      h("p.answer", profile.answer),
      [summary, ...notes].map((text) => h("p.muted", text)),
      rows.length > 0 && section("Functions", table(columns, rows)),
      section("Flame graph", h("div.table", frame)),
    ],
  };
}

function profileLink(catalogue, name) {
  return catalogue.profiles.some((profile) => profile.name === name) && link({ view: "profile", run: name }, "Profiles");
}

/** To a benchmark's latest profile, or its latest under one name. */
function flameGraphLink(catalogue, { suite, label }, name) {
  const found = catalogue.profiles.findLast((profile) =>
    profile.suite === suite && profile.label === label && (!name || profile.name === name));
  return found && link({ view: "profile", profile: found.file }, "Flame graph");
}
