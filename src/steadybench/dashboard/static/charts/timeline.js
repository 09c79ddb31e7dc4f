// Values over time, with noise bands, steps, failures, and markers where something else changed.

const DAY = 86400;
const FAILURE_HEIGHT = 0.035; // as a share of the plot's
const STEP_TEXT = { width: 110, share: 0.07 }; // pixels across, and of the plot's height
const FAILED = "failed";
const CSV_HEADER = [
  "suite", "label", "name", "machine", "date", "commit", "status", "value", "unit", "stddev", "measured", "reference",
];

/**
 * Gives each line a hue, and a leg to draw for each machine. A name keeps its hue from chart to
 * chart; machines that ran side by side get one each, and those that were replaced are dashed.
 * A leg is hidden with any of its `series`, which are entries of the legend.
 */
function styledByName(catalogue, lines, names) {
  return lines.map((line) => {
    const siblings = lines.filter((other) => other.name === line.name);
    const machines = [...groupBy(pointsOf(line), (point) => point.machine)];
    const several = siblings.length > 1 || machines.length > 1;
    const legs = machines.map(([machine, points], at) => {
      const title = several ? `${line.name} on ${machine}` : line.name;
      return { points, title, series: [title], dash: machines.length - 1 - at };
    });
    return { ...line, legs, hue: styleNumber(catalogue, names, line.name, siblings.length > 1 ? line.machines.at(-1)[0] : null) };
  });
}

/** The same lines as they were measured, and their references. Noise and steps are not of these. */
function asMeasured({ lines, stops }) {
  const legOf = (leg, key) => ({
    ...leg,
    points: leg.points.filter((point) => point[key] != null).map((point) => ({ ...point, value: point[key], band: null, shows: key })),
  });
  const referenceOf = (leg) => {
    const title = `reference of ${leg.title}`;
    return { ...legOf(leg, "reference"), title, series: [title], isReference: true, dash: 1 };
  };
  const legsOf = (line) => line.legs.flatMap((leg) => [legOf(leg, "measured"), referenceOf(leg)]).filter((leg) => leg.points.length);
  return { stops, lines: lines.map((line) => ({ ...line, bands: [], legs: legsOf(line) })) };
}

/** `lines` share a unit, and each has a hue and legs. `onPoint` is told of the point that is pressed. */
function timeline({ lines, stops = [], changes = [] }, hidden, { onPoint, detailed = false }) {
  const dates = dateRange();
  const within = (point) => inDates(point.run.place, dates);
  const isShown = (leg) => !leg.series.some((title) => hidden.has(title));
  const shownLines = lines.filter((line) => line.legs.some(isShown));
  const points = lines.flatMap((line) => line.legs.filter(isShown).flatMap((leg) => leg.points)).filter(within);
  const failures = stops.filter((stop) => stop.status === "failed");
  const shownStops = (hidden.has(FAILED) ? [] : stops).filter(within);
  // A reference's point stands for its run only while the run's own is hidden.
  const standing = [...groupBy(points, (point) => point.line).values()].flatMap((own) => {
    const measured = new Set(own.filter((point) => point.shows !== "reference").map((point) => point.run));
    return own.filter((point) => point.shows !== "reference" || !measured.has(point.run));
  });
  const pointOfRun = new Map(standing.map((point) => [point.run, point]));
  const steps = changes.filter((change) => pointOfRun.has(change.after));
  const markers = markersOf(shownLines).filter(within);
  const [factor, unit] = fitting(lines[0]?.unit, points.map((point) => point.value));
  const [times, values] = [timeRange([...points, ...shownStops], dates), valueRange(points)];
  const [across, up] = [scaleOf(times, 0, 1), scaleOf(values, 0, 1)];
  const marks = steps.map((change) => ({ x: across(change.after.place), y: up(change.levels[1]), change }));
  const data = [
    ...shownLines.map((line) => bandTrace(line, factor)),
    ...lines.flatMap((line) => line.legs.map((leg) => legTrace(line, leg, factor, detailed))),
    stepTrace(steps, factor, detailed && uncrowded(marks)),
    markerTrace(markers),
    failureTrace(failures),
  ].filter((trace) => trace.x.length);
  const layout = layoutOf({
    xaxis: axis({
      type: "date", range: times.map(isoTime), showgrid: false,
      ticks: "outside", tickcolor: colour("border"), linecolor: colour("border"),
    }),
    yaxis: axis({
      range: values.map((end) => end * factor), visible: points.length > 0,
      title: lines[0] && axisTitle(unit, lines[0].lower_is_better),
    }),
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    shapes: markers.map(({ run }) => ({
      type: "line", layer: "below", yref: "paper", y0: 0, y1: 0.97,
      x0: isoTime(run.place), x1: isoTime(run.place),
      line: { color: colour("border"), width: 1, dash: "dot" },
    })),
    annotations: points.length || shownStops.length || hidden.size ? []
      : [{ text: "No runs in this date range", showarrow: false, xref: "paper", yref: "paper" }],
  });
  const targets = () => [
    ...points.map((point) => ({ x: across(point.run.place), y: up(point.value), point })),
    ...shownStops.filter((stop) => stop.status === "failed").map((point) => ({ x: across(point.run.place), y: FAILURE_HEIGHT, point })),
    ...marks.map(({ x, y, change }) => ({ x, y, point: pointOfRun.get(change.after), isMark: true })),
  ];
  const onSpan = (...shares) => {
    const [from, to] = shares.map((share) => isoTime(scaleOf([0, 1], ...times)(share)));
    update({ from, to, page: param("page") });
  };
  const ringAt = (run) => pointOfRun.has(run) && [isoTime(run.place), pointOfRun.get(run).value * factor];
  const rows = [...standing, ...shownStops].map(csvRow);
  return { data, layout, caption: [hostCostCaption(points)], ringAt, gestures: { targets, onPoint, onSpan }, rows: [CSV_HEADER, ...rows] };
}

function csvRow({ benchmark, run, machine, line, status, value, stddev, measured, reference }) {
  return [benchmark.suite, benchmark.label, run.name, machine ?? run.machine, `${isoTime(run.date)}Z`,
    run.commit, status, value, line?.unit, stddev || null, measured, reference];
}

function timeRange(points, [from, to]) {
  const ends = points.length ? points.map((point) => point.run.place) : [from, to].filter(isFinite);
  const [first, last] = ends.length ? extent(ends) : [0, 0];
  const margin = (last - first) / 40 || DAY;
  return [isFinite(from) ? from : first - margin, isFinite(to) ? to : last + margin];
}

function valueRange(points) {
  if (!points.length) return [0, 1];
  const [low, high] = extent(points.flatMap((point) => [point.value, ...(point.band ?? [])]));
  const margin = (high - low) / 8 || Math.abs(high) / 50 || 1;
  const wanted = param("customRange") === "true" ? points[0].benchmark.info : {};
  return [wanted.range_min ?? (low > 0 ? Math.max(low - margin, -margin / 4) : low - margin), wanted.range_max ?? high + margin];
}

/** By run, all that changed there: the run's driver or host, or how the benchmark was launched. */
function markersOf(lines) {
  const found = lines.flatMap((line) => {
    const machines = new Set(line.runs.map((number) => line.allRuns[number].machine));
    const during = line.allRuns.slice(line.runs[0], line.runs.at(-1) + 1);
    return [
      ...during.filter((run) => run.differences.length && machines.has(run.machine)).map((run) => [run, run.differences]),
      ...line.markers.map(([at, differences]) => [line.allRuns[line.runs[at]], differences]),
    ];
  });
  return [...groupBy(found, ([run]) => run)].map(([run, own]) => ({ run, differences: distinct(own.flatMap(([, texts]) => texts)) }));
}

function bandTrace(line, factor) {
  const corners = line.bands.flatMap(([first, last, , low, high]) => {
    const [left, right] = [first, last].map((at) => isoTime(line.allRuns[line.runs[at]].place));
    return [[left, low], [right, low], [right, high], [left, high], [left, low], [null, null]];
  });
  return {
    x: corners.map(([x]) => x), y: corners.map(([, y]) => y && y * line.factor * factor),
    mode: "none", fill: "toself", fillcolor: `${seriesColour(line.hue)}26`, hoverinfo: "skip", showlegend: false,
  };
}

/** Of a `sparse` leg only so many points get a marker. */
function legTrace(line, { points, title, series, dash, isReference, sparse }, factor, detailed) {
  const color = isReference ? colour("muted") : seriesColour(line.hue);
  const size = sparse ? 6 : points.length < 6 ? 8 : detailed ? 5 : 3;
  const describe = (point) => hoverText(
    valueWithSpread(point), isReference && "the reference",
    point.reference != null && `${formatNumber(point.measured / point.reference)} times its reference`,
    `${point.run.name} on ${point.machine}`, formatTime(point.run.date),
    point.run.commit && `commit ${shortHash(point.run.commit)}`,
    point.run.driver && `driver ${point.run.driver}`,
    point.setup.suite_version && `suite ${shortHash(point.setup.suite_version)}`);
  return {
    series, x: points.map((point) => isoTime(point.run.place)), y: points.map((point) => point.value * factor),
    name: plain(title), mode: "lines+markers",
    line: { color, width: 1.25, dash: DASHES[dash % DASHES.length] },
    marker: { color, size, maxdisplayed: sparse, symbol: SYMBOLS[line.hue % SYMBOLS.length] },
    hoverinfo: "text", hovertext: points.map(describe),
  };
}

function valueWithSpread({ value, stddev, line, shows }) {
  const spread = stddev && shows !== "reference" ? ` ± ${formatNumber(stddev * fitting(line.unit, [value])[0])}` : "";
  return formatValue(value, line.unit) + spread;
}

/** The steps that get their size written beside them: of those whose texts would collide, the greatest. */
function uncrowded(marks) {
  const kept = [];
  for (const mark of sortedBy(marks, ({ change }) => sizeOf(change.change))) {
    const collides = ({ x, y }) => Math.abs(x - mark.x) * innerWidth < STEP_TEXT.width && Math.abs(y - mark.y) < STEP_TEXT.share;
    if (!kept.some(collides)) kept.push(mark);
  }
  return kept.map(({ change }) => change);
}

function stepTrace(changes, factor, lettered) {
  const rose = ({ levels }) => levels[1] > levels[0];
  const colours = changes.map((change) => colour(change.accepted ? "muted" : change.verdict));
  const sizes = changes.map(formatStep);
  return {
    x: changes.map((change) => isoTime(change.after.place)),
    y: changes.map((change) => change.levels[1] * factor),
    mode: lettered ? "markers+text" : "markers", showlegend: false, cliponaxis: false,
    marker: {
      color: colours, size: lettered ? 13 : 10, line: { color: colour("surface"), width: 1 },
      symbol: changes.map((change) => (rose(change) ? "triangle-up" : "triangle-down")),
    },
    text: sizes.map((size, at) => (lettered && lettered.includes(changes[at]) ? size : "")),
    textfont: { color: colours, size: 12, weight: 700, shadow: `0 0 3px ${colour("surface")}` },
    textposition: changes.map((change) => (rose(change) ? "top left" : "bottom left")),
    hoverinfo: "text",
    hovertext: changes.map(({ verdict, state, after }, at) => hoverText(`${verdict} ${sizes[at]}`, state, `from ${formatTime(after.date)}`)),
  };
}

function markerTrace(markers) {
  return {
    x: markers.map(({ run }) => isoTime(run.place)), y: markers.map(() => 0.975), yaxis: "y2",
    mode: "markers", marker: { symbol: "diamond-open", size: 6, color: colour("muted") },
    showlegend: false, hoverinfo: "text",
    hovertext: markers.map(({ run, differences }) => hoverText(`${run.name}, ${formatDay(run.date)}`, differences)),
  };
}

function failureTrace(failures) {
  return {
    series: [FAILED], x: failures.map(({ run }) => isoTime(run.place)), y: failures.map(() => FAILURE_HEIGHT),
    yaxis: "y2", name: FAILED, mode: "markers",
    marker: { symbol: "x", size: 9, color: colour("failed") }, hoverinfo: "text",
    hovertext: failures.map(({ run, reason }) => hoverText(FAILED, run.name, formatTime(run.date), reason)),
  };
}
