// The same case through several API layers, over time, and what each adds to the next.

const LAYER_MARKERS = 12; // along a line; more would hide its dash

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
  const histories = await historiesOf(catalogue, wanted.flatMap(membersOf), names);
  const dashOf = ({ name, machine }, hasSiblings) => styleNumber(catalogue, names, name, hasSiblings ? machine : null);
  return chartGrid(catalogue, selection, {
    title: "Layers",
    noun: "case",
    items: wanted.map((own) => present(own.map((source) => withRuns(source, histories)))).filter((own) => own.length),
    membersOf,
    cardOf: (own) => layerCard(own, layerNames, dashOf),
    whenNone: cases.length ? "Nothing passes the filters." : "No group in these runs spans two API layers, such as SYCL, UR and a native one.",
  });
}

/** With each layer's line, and the `rows` of its table. Nothing, unless a run within the dates has two layers. */
function withRuns(source, histories) {
  const isOwn = (line) => line.name === source.name && line.machines.at(-1)[0] === source.machine;
  const layers = source.layers.map((layer) => ({ ...layer, line: histories.get(layer.benchmark).lines.find(isOwn) })).filter(({ line }) => line);
  const dates = dateRange();
  const measured = layers.flatMap(({ layer, line }) => line.runs.map((number) => ({ layer, run: line.allRuns[number] })));
  const machines = new Set(measured.map(({ run }) => run.machine));
  const stops = layers.flatMap(({ benchmark }) => histories.get(benchmark).stops).filter(({ run }) => run.name === source.name && machines.has(run.machine));
  const layersIn = groupBy(measured, ({ run }) => run);
  const tried = distinct([...layersIn.keys(), ...stops.map(({ run }) => run)]).sort((a, b) => a.number - b.number);
  const within = tried.filter((run) => inDates(run.place, dates));
  if (!within.some((run) => layersIn.get(run)?.length > 1)) return null;
  const rowOf = ([run, gives]) => ({
    run, gives, machine: source.machine,
    layers: layers.map((layer) => ({
      ...layer,
      point: asAsked(lastPointOf(layer.line, (number) => number === run.number)),
      stop: stops.find((stop) => stop.run === run && stop.benchmark === layer.benchmark),
    })),
  });
  const namesIn = (run) => (layersIn.get(run) ?? []).map(({ layer }) => layer);
  return { ...source, layers, tried, rows: tellingRuns(within.reverse(), layers, namesIn).map(rowOf) };
}

/**
 * An overhead is a ratio within one run. So after the last run comes the last one with each layer, or
 * pair of layers, that the later ones lack. `runs` are newest first; each is given with what it adds.
 */
function tellingRuns(runs, layers, namesIn) {
  let lacking = layers.flatMap((own) => [[own.layer], ...layersBelow(own, layers).map(({ layer }) => [own.layer, layer])]);
  return runs.flatMap((run, at) => {
    const has = namesIn(run);
    const added = at && has.length < 2 ? [] : lacking.filter((needed) => needed.every((layer) => has.includes(layer)));
    lacking = lacking.filter((needed) => !added.includes(needed));
    const [alone, pairs] = [1, 2].map((size) => added.filter((needed) => needed.length === size).flat());
    return at && !added.length ? [] : [[run, at ? distinct(alone.length ? alone : pairs) : []]];
  });
}

function layersBelow({ beneath }, layers) {
  const next = layers.find(({ layer }) => layer === beneath);
  return next ? [next, ...layersBelow(next, layers)] : [];
}

/** `sources` have one case, each for a run name and machine. */
function layerCard(sources, layerNames, dashOf) {
  const rows = sources.flatMap((source) => source.rows);
  const shown = layerNames.filter((name) => rows.some(({ layers }) => layers.some(({ layer, point, stop }) => layer === name && (point || stop))));
  const several = distinct(sources.map((source) => source.machine)).length > 1;
  const { suite, case: title } = sources[0];
  const runCell = ({ run, machine, gives }) =>
    [runLink(run), h("div.muted", dotted(formatDay(run.date), several && machine)), gives.length > 0 && h("div.muted", `the last with ${new Intl.ListFormat("en-GB").format(gives)}`)];
  return chartCard(title, suite, chart(title, (hidden) => layerTimeline(sources, layerNames, dashOf, hidden), CHART_HEIGHT + 50), table([
    ["Run", runCell, "name"],
    ...shown.map((name) => [name, (row) => layerCell(row, name), "number"]),
  ], rows));
}

/** Its value, and its extra cost over the next layer beneath it and over the lowest. */
function layerCell({ run, layers }, name) {
  const own = layers.find(({ layer }) => layer === name);
  if (!own) return ABSENT;
  if (own.stop) return link(benchmarkState(own.benchmark, { run: run.name, at: run.id }), pill(own.stop.status));
  if (!own.point) return h("span.muted", "not in this run");
  const lower = layersBelow(own, layers).filter(({ point }) => point?.value > 0 && own.point.value > 0);
  const over = ({ layer, point }) => {
    const ratio = own.point.value / (point.value * conversion(point.line.unit, own.line.unit));
    return h("div.muted", `${formatPercent((own.line.lower_is_better ? ratio : 1 / ratio) - 1)} over ${layer}`);
  };
  return [formatValue(own.point.value, own.line.unit), distinct(present([lower[0], lower.at(-1)])).map(over)];
}

/** A line breaks where the machine changes, and at a run that has the case but not this layer. */
function unbrokenStretches(points, tried) {
  const places = new Map(tried.map((run, at) => [run, at]));
  return [...groupBy(points.entries(), ([at, { run, machine }]) => `${places.get(run) - at} ${machine}`).values()]
    .map((stretch) => stretch.map(([, point]) => point));
}

/** The hue tells the layer and the dash the run name, so the legend lists each of those once. */
function layerTimeline(sources, layerNames, dashOf, hidden) {
  const { unit } = sources[0].layers[0].line;
  const styles = sources.map((source) => {
    const hasSiblings = sources.filter((other) => other.name === source.name).length > 1;
    return { title: hasSiblings ? `${source.name} on ${source.machine}` : source.name, dash: dashOf(source, hasSiblings) };
  });
  const lines = sources.flatMap((source, at) => source.layers.filter(({ line }) => conversion(line.unit, unit) && lastPointOf(line)).map(({ layer, line }) => {
    const own = { ...line, unit, factor: line.factor * conversion(line.unit, unit), bands: [], points: null };
    const legs = unbrokenStretches(pointsOf(own).map(asAsked), source.tried).map((points) => ({
      points, title: layer, series: [layer, styles[at].title], dash: styles[at].dash,
      sparse: Math.ceil((LAYER_MARKERS * points.length) / line.runs.length),
    }));
    return { ...own, layer, legs, hue: layerNames.indexOf(layer) };
  }));
  const figure = timeline({ lines }, hidden, { onPoint: visitPoint });
  for (const leg of figure.data.filter((trace) => trace.series)) leg.showlegend = false;
  figure.caption.push(referenceCaption(present(lines.map((line) => lastPointOf(line)))));
  const entry = (title, style) => ({ x: [null], y: [null], name: plain(title), series: [title], ...style });
  figure.data.push(
    ...distinct(lines.map((line) => line.hue)).sort().map((hue) => entry(layerNames[hue],
      { mode: "lines+markers", line: { color: seriesColour(hue), width: 1.25 }, marker: { symbol: SYMBOLS[hue % SYMBOLS.length] } })),
    ...styles.map(({ title, dash }) => entry(title,
      { mode: "lines", line: { color: colour("muted"), width: 1.25, dash: DASHES[dash % DASHES.length] } })));
  return figure;
}
