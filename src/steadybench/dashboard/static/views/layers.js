// The same case through several API layers, over time, and what each adds to the next.

async function layersView() {
  const [catalogue, { stacks, order }] = await Promise.all([loadCatalogue(), load("layers")]);
  const selection = selectionOf(catalogue);
  const { names } = selection;
  const rank = (layer) => order.findIndex((name) => layer.startsWith(name));
  const layerNames = distinct(stacks.flatMap(({ layers }) => layers.map(([name]) => name))).sort((a, b) => rank(a) - rank(b) || a.length - b.length);
  const sources = names.flatMap((name) => stacks.flatMap((stack) => stack.sources.filter(([own]) => own === name).map(([, machine]) => ({
    ...stack, name, machine,
    layers: stack.layers.map(([layer, label, beneath]) => ({ layer, beneath, benchmark: catalogue.find(stack.suite, label) })),
  }))));
  const membersOf = (own) => own.flatMap((source) => source.layers.map(({ benchmark }) => benchmark));
  const cases = [...groupBy(sources, (source) => JSON.stringify([source.suite, source.case])).values()]
    .sort(([a], [b]) => catalogue.benchmarks.indexOf(a.layers.at(-1).benchmark) - catalogue.benchmarks.indexOf(b.layers.at(-1).benchmark));
  const wanted = cases.filter((own) => selection.admits(...membersOf(own)));
  const lines = await linesOf(catalogue, wanted.flatMap(membersOf), names);
  return chartGrid(catalogue, selection, {
    title: "Layers",
    noun: "case",
    items: wanted.map((own) => present(own.map((source) => lastMeasured(source, lines)))).filter((own) => own.length),
    membersOf,
    cardOf: (own) => layerCard(own, layerNames),
    whenNone: cases.length ? "Nothing passes the filters." : "No group in these runs spans two API layers, such as SYCL, UR and a native one.",
  });
}

/** An overhead is a ratio within one run: the last within the dates that has two of the layers. */
function lastMeasured(source, lines) {
  const isOwn = (line) => line.name === source.name && line.machines.at(-1)[0] === source.machine;
  const layers = source.layers.map((layer) => ({ ...layer, line: lines.get(layer.benchmark).find(isOwn) })).filter(({ line }) => line);
  const seen = groupBy(layers.flatMap(({ line }) => line.runs), (number) => number);
  const lasts = present(layers.map(({ line }) => lastPointOf(line, (number) => seen.get(number).length > 1)));
  const { run } = sortedBy(lasts, (point) => point.run.number)[0] ?? {};
  return run && { ...source, run, layers: layers.map((layer) => ({ ...layer, point: lastPointOf(layer.line, (number) => number === run.number) })) };
}

/** `sources` have one case, each for a run name and machine. */
function layerCard(sources, layerNames) {
  const shown = layerNames.filter((name) => sources.some(({ layers }) => layers.some(({ layer, point }) => layer === name && point)));
  const several = distinct(sources.map((source) => source.machine)).length > 1;
  const { suite, case: title } = sources[0];
  return chartCard(title, suite, chart(title, (hidden) => layerTimeline(sources, layerNames, hidden), CHART_HEIGHT + 50), table([
    ["Run", ({ run, machine }) => [runLink(run), h("div.muted", dotted(formatDay(run.date), several && machine))], "name"],
    ...shown.map((name) => [name, ({ layers }) => layerCell(layers, name), "number"]),
  ], sources));
}

/** Its value, and its extra cost over the next layer beneath it and over the lowest. */
function layerCell(layers, name) {
  const named = (wanted) => layers.find(({ layer }) => layer === wanted);
  const below = (layer) => (named(layer.beneath) ? [named(layer.beneath), ...below(named(layer.beneath))] : []);
  const own = named(name);
  if (!own?.point) return ABSENT;
  const lower = below(own).filter(({ point }) => point?.measured > 0 && own.point.measured > 0);
  const over = ({ layer, point }) => {
    const ratio = own.point.measured / (point.measured * conversion(point.line.unit, own.line.unit));
    return h("div.muted", `${formatPercent((own.line.lower_is_better ? ratio : 1 / ratio) - 1)} over ${layer}`);
  };
  return [formatValue(own.point.measured, own.line.unit), distinct(present([lower[0], lower.at(-1)])).map(over)];
}

/** The hue tells the layer and the dash the run name, so the legend lists each of those once. */
function layerTimeline(sources, layerNames, hidden) {
  const { unit } = sources[0].layers[0].line;
  const titleOf = ({ name, machine }) => (sources.filter((other) => other.name === name).length > 1 ? `${name} on ${machine}` : name);
  const lines = sources.flatMap((source, dash) => source.layers.filter(({ line }) => conversion(line.unit, unit) && lastPointOf(line)).map(({ layer, line }) => {
    const own = { ...line, unit, factor: line.factor * conversion(line.unit, unit), bands: [], points: null };
    const legs = [...groupBy(pointsOf(own), (point) => point.machine).values()]
      .map((points) => ({ points, title: layer, series: [layer, titleOf(source)], dash }));
    return { ...own, layer, legs, hue: layerNames.indexOf(layer) };
  }));
  const figure = timeline({ lines }, hidden, { onPoint: visitPoint });
  for (const leg of figure.data.filter((trace) => trace.series)) {
    leg.showlegend = false;
    Object.assign(leg.marker, { maxdisplayed: 12, size: 6 });
  }
  const entry = (title, style) => ({ x: [null], y: [null], name: plain(title), series: [title], ...style });
  figure.data.push(
    ...distinct(lines.map((line) => line.hue)).sort().map((hue) => entry(layerNames[hue],
      { mode: "lines+markers", line: { color: seriesColour(hue), width: 1.25 }, marker: { symbol: SYMBOLS[hue % SYMBOLS.length] } })),
    ...sources.map((source, at) => entry(titleOf(source),
      { mode: "lines", line: { color: colour("muted"), width: 1.25, dash: DASHES[at % DASHES.length] } })));
  return figure;
}
