// The same case through several API layers, over time.

async function layersView() {
  const [catalogue, { layers }] = await Promise.all([loadCatalogue(), load("latest")]);
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const entries = layers
    .map((entry) => ({ ...entry.case, run: catalogue.runs[entry.run], members: entry.benchmarks.map((number) => catalogue.benchmarks[number]) }))
    .filter((entry) => names.includes(entry.run.name));
  return chartGrid(catalogue, selection, {
    title: "Layers",
    noun: "case",
    items: [...groupBy(entries, (entry) => JSON.stringify([entry.suite, entry.case])).values()],
    membersOf: (own) => own.flatMap((entry) => entry.members),
    cardOf: (own) => layerCard(catalogue, own, names),
    whenNone: "No group in these runs spans two API layers, such as SYCL, UR and a native one.",
  });
}

/** `entries` are the latest values of one case, for each run name and machine. */
function layerCard(catalogue, entries, names) {
  const layerOf = new Map(entries.flatMap((entry) => entry.members.map((member, at) => [member, entry.values[at].layer])));
  const layers = distinct(layerOf.values());
  const figureOf = async () => {
    const parts = await Promise.all([...layerOf].map(async ([member, layer]) => {
      const { lines } = await loadHistory(catalogue, member, names);
      return styledByName(lines, names).map((line) => ({
        ...line, bands: [], hue: layers.indexOf(layer), dash: line.hue, title: `${layer}, ${line.title}`,
      }));
    }));
    const lines = inOneUnit(parts.flat());
    return timeline(catalogue, { lines }, { onPoint: visitPoint });
  };
  const cell = (layer) => (entry) => {
    const found = entry.values.find((value) => value.layer === layer);
    return found ? [formatValue(found.value, entry.unit), found.overhead != null
      && h("div.muted", `${formatChange(found.overhead)} over ${entry.reference}`)] : ABSENT;
  };
  const { suite, case: title } = entries[0];
  return chartCard(title, suite, chart(title, figureOf, CHART_HEIGHT + 50), table([
    ["Latest", ({ run }) => [runLink(run), h("div.muted", formatDay(run.date))], "name"],
    ...layers.map((layer) => [layer, cell(layer), "number"]),
  ], entries));
}

function inOneUnit(lines) {
  return lines.filter((line) => line.unit === lines[0].unit);
}
