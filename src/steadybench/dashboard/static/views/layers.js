// The same case through several API layers, over time.

async function layersView() {
  const [catalogue, { layers, layer_names: layerNames }] = await Promise.all([loadCatalogue(), load("latest")]);
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const entries = layers
    .map((entry) => ({
      ...entry.case,
      run: catalogue.runs[entry.run],
      machine: entry.machine,
      members: entry.benchmarks.map((number) => catalogue.benchmarks[number]),
    }))
    .filter((entry) => names.includes(entry.run.name));
  return chartGrid(catalogue, selection, {
    title: "Layers",
    noun: "case",
    items: [...groupBy(entries, (entry) => JSON.stringify([entry.suite, entry.case])).values()],
    membersOf: (own) => own.flatMap((entry) => entry.members),
    cardOf: (own) => layerCard(catalogue, own, names, layerNames),
    whenNone: "No group in these runs spans two API layers, such as SYCL, UR and a native one.",
  });
}

/** `entries` are the latest values of one case, for each run name and machine. */
function layerCard(catalogue, entries, names, layerNames) {
  const layerOf = new Map(entries.flatMap((entry) => entry.members.map((member, at) => [member, entry.values[at].layer])));
  const layers = layerNames.filter((layer) => [...layerOf.values()].includes(layer));
  const figureOf = async () => {
    const parts = await Promise.all([...layerOf].map(async ([member, layer]) =>
      (await loadHistory(catalogue, member, names)).lines.map((line) => ({ ...line, layer }))));
    return layerTimeline(catalogue, parts.flat(), layerNames);
  };
  const cell = (layer) => (entry) => {
    const found = entry.values.find((value) => value.layer === layer);
    return found ? [formatValue(found.value, entry.unit), found.overhead != null
      && h("div.muted", `${formatChange(found.overhead)} over ${entry.reference}`)] : ABSENT;
  };
  const several = distinct(entries.map((entry) => entry.machine)).length > 1;
  const { suite, case: title } = entries[0];
  return chartCard(title, suite, chart(title, figureOf, CHART_HEIGHT + 50), table([
    ["Latest", ({ run, machine }) => [runLink(run), h("div.muted", dotted(formatDay(run.date), several && machine))], "name"],
    ...layers.map((layer) => [layer, cell(layer), "number"]),
  ], entries));
}

/** The hue tells the layer and the dash the run name, so the legend lists each of those once. */
function layerTimeline(catalogue, all, layerNames) {
  const alike = all.filter((line) => line.unit === all[0].unit)
    .sort((a, b) => layerNames.indexOf(a.layer) - layerNames.indexOf(b.layer));
  const apart = (line) => alike.some((other) => other !== line && other.name === line.name && other.layer === line.layer);
  const sourceOf = (line) => (apart(line) ? `${line.name} on ${line.points.at(-1).machine}` : line.name);
  const sources = distinct(alike.map(sourceOf));
  const lines = alike.map((line) => ({
    ...line,
    bands: [],
    hue: layerNames.indexOf(line.layer),
    legs: [...groupBy(line.points, (point) => point.machine).values()]
      .map((points) => ({ points, title: line.layer, dash: sources.indexOf(sourceOf(line)) })),
  }));
  const figure = timeline(catalogue, { lines }, { onPoint: visitPoint });
  const legs = figure.data.filter((trace) => trace.points);
  for (const leg of legs) {
    leg.showlegend = leg === legs.find((other) => other.name === leg.name);
    leg.marker.maxdisplayed = 12;
    leg.marker.size = 6;
  }
  figure.data.push(...sources.map((source, at) => ({
    x: [null], y: [null], name: plain(source), mode: "lines",
    line: { color: colour("muted"), width: 1.25, dash: DASHES[at % DASHES.length] },
  })));
  return figure;
}
