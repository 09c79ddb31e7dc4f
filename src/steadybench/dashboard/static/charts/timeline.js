// Values over time, with noise bands, steps, failures, and markers where something else changed.

const DAY = 86400;
const CSV_HEADER = [
  "suite", "label", "name", "machine", "date", "commit", "status", "value", "unit", "stddev",
];

/** A benchmark's lines, failures and steps under the chosen run names, with their runs at hand. */
async function loadHistory(catalogue, benchmark, names) {
  const data = await load(benchmark.file);
  const withRun = (item) => ({ ...item, benchmark, run: catalogue.runs[item.run] });
  const lines = names.flatMap((name) => data.lines.filter((line) => line.name === name));
  return {
    lines: lines.map((line) => ({
      ...line,
      benchmark,
      markers: line.markers.map(([run, differences]) => withRun({ run, differences })),
      points: line.runs.map((run, at) => withRun({
        ...line.outcomes[at],
        run,
        line,
        status: "ok",
        value: line.values[at],
        stddev: line.stddevs[at],
        setup: data.setups[line.setups[at]],
        band: line.bands.find(([first, last]) => first <= at && at <= last)?.slice(2),
      })),
    })),
    stops: data.stops
      .map((stop) => withRun({ ...stop, setup: data.setups[stop.setup] }))
      .filter((stop) => names.includes(stop.run.name)),
    changes: data.changes
      .map((change) => ({ ...change, before: catalogue.runs[change.runs[0]], after: catalogue.runs[change.runs[1]] }))
      .filter((change) => names.includes(change.after.name)),
  };
}

/** A name keeps its colour from chart to chart. Machines that ran side by side get one each. */
function styledByName(lines, names) {
  let spare = names.length;
  return lines.map((line) => {
    const siblings = lines.filter((other) => other.name === line.name);
    const rank = siblings.indexOf(line);
    const overlaps = siblings.slice(0, rank).some((other) => other.runs.at(-1) > line.runs[0]);
    const hue = overlaps ? spare++ : names.indexOf(line.name);
    const title = siblings.length > 1 ? `${line.name} on ${line.machine}` : line.name;
    return { ...line, title, hue, dash: (siblings.length - 1 - rank) * !overlaps };
  });
}

/** `lines` share a unit, and each has a title, a hue and a dash. `onPoint` is told of clicks. */
function timeline(catalogue, { lines, stops = [], changes = [] }, { onPoint, detailed = false }) {
  const [from, to] = dateRange();
  const inRange = (point) => from <= point.run.place && point.run.place <= to;
  const shown = [...lines.flatMap((line) => line.points), ...stops].filter(inRange);
  const markers = markersOf(catalogue, lines);
  const data = [
    ...lines.map(bandTrace),
    ...lines.map((line) => lineTrace(line, detailed)),
    stepTrace(changes, detailed),
    markerTrace(markers),
    failureTrace(stops.filter((stop) => stop.status === "failed")),
  ].filter((trace) => trace.x.length);
  const layout = layoutOf({
    dragmode: detailed && "zoom",
    xaxis: axis({ type: "date", range: timeRange(shown, from, to), fixedrange: !detailed, showgrid: false, ticks: "outside", tickcolor: colour("border"), linecolor: colour("border") }),
    yaxis: axis({ range: valueRange(shown), title: lines[0] && axisTitle(lines[0].unit, lines[0].lower_is_better), visible: lines.length > 0 }),
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    shapes: markers.map(({ run }) => ({
      type: "line", layer: "below", yref: "paper", y0: 0, y1: 0.97,
      x0: isoTime(run.place), x1: isoTime(run.place),
      line: { color: colour("border"), width: 1, dash: "dot" },
    })),
    annotations: shown.length ? [] : [{ text: "No runs in this date range", showarrow: false, xref: "paper", yref: "paper" }],
  });
  const ready = (plot) => {
    plot.on("plotly_click", ({ points: [clicked] }) => {
      const point = clicked.data.points?.[clicked.pointIndex];
      if (point) onPoint(point);
    });
    if (detailed) zoomIntoAddress(plot);
  };
  return { data, layout, ready, rows: [CSV_HEADER, ...shown.map(csvRow)] };
}

function csvRow({ benchmark, run, line, status, value, stddev }) {
  return [benchmark.suite, benchmark.label, run.name, line?.machine ?? run.machine,
    `${isoTime(run.date)}Z`, run.commit, status, value, line?.unit, stddev || null];
}

function zoomIntoAddress(plot) {
  plot.on("plotly_relayout", (changed) => {
    if (!changed["xaxis.range[0]"]) return;
    const [from, to] = [0, 1].map((end) => changed[`xaxis.range[${end}]`].slice(0, 19).replace(" ", "T"));
    update({ from, to });
  });
  plot.on("plotly_doubleclick", () => update({ from: null, to: null }));
}

function extent(numbers) {
  return numbers.reduce(([low, high], n) => [Math.min(low, n), Math.max(high, n)], [Infinity, -Infinity]);
}

function timeRange(points, from, to) {
  if (!points.length) return undefined;
  const [first, last] = extent(points.map((point) => point.run.place));
  const margin = (last - first) / 40 || DAY;
  return [isFinite(from) ? from : first - margin, isFinite(to) ? to : last + margin].map(isoTime);
}

function valueRange(points) {
  const measured = points.filter((point) => point.status === "ok");
  if (!measured.length) return undefined;
  const [low, high] = extent(measured.flatMap((point) => [point.value, ...(point.band ?? [])]));
  const margin = (high - low) / 8 || Math.abs(high) / 50 || 1;
  const wanted = param("customRange") === "true" ? measured[0].benchmark.info : {};
  return [wanted.range_min ?? low - margin, wanted.range_max ?? high + margin];
}

/** By run, all that changed there: the run's driver or host, or how the benchmark was launched. */
function markersOf(catalogue, lines) {
  const found = lines.flatMap((line) => {
    const machines = new Set(line.points.map((point) => point.run.machine));
    const during = catalogue.runs.slice(line.runs[0], line.runs.at(-1) + 1);
    const ofRuns = during.filter((run) => run.differences.length && machines.has(run.machine));
    return [...ofRuns.map((run) => ({ run, differences: run.differences })), ...line.markers];
  });
  return [...groupBy(found, (marker) => marker.run)].map(([run, markers]) =>
    ({ run, differences: distinct(markers.flatMap((marker) => marker.differences)) }));
}

function bandTrace(line) {
  const corners = line.bands.flatMap(([first, last, , low, high]) => {
    const [left, right] = [first, last].map((at) => isoTime(line.points[at].run.place));
    return [[left, low], [right, low], [right, high], [left, high], [left, low], [null, null]];
  });
  return {
    x: corners.map(([x]) => x), y: corners.map(([, y]) => y),
    mode: "none", fill: "toself", fillcolor: `${seriesColour(line.hue)}26`,
    hoverinfo: "skip", showlegend: false, legendgroup: line.title,
  };
}

function lineTrace(line, detailed) {
  const color = seriesColour(line.hue);
  const size = line.points.length < 6 ? 8 : detailed ? 5 : 3;
  const describe = ({ run, value, stddev, setup }) => hoverText(
    `${formatValue(value, line.unit)}${stddev ? ` ± ${formatValue(stddev)}` : ""}`,
    line.title, formatTime(run.date),
    run.commit && `commit ${shortHash(run.commit)}`,
    run.driver && `driver ${run.driver}`,
    setup.suite_version && `suite ${shortHash(setup.suite_version)}`);
  return {
    points: line.points, x: line.points.map((point) => isoTime(point.run.place)), y: line.values,
    name: plain(line.title), legendgroup: line.title, mode: "lines+markers",
    line: { color, width: 1.25, dash: DASHES[line.dash % DASHES.length] },
    marker: { color, size, symbol: SYMBOLS[line.hue % SYMBOLS.length] },
    hoverinfo: "text", hovertext: line.points.map(describe),
  };
}

function stepTrace(changes, detailed) {
  const rose = ({ levels }) => levels[1] > levels[0];
  const colours = changes.map((change) => colour(change.verdict));
  const sizes = changes.map((change) => formatChange(change.change, ...change.levels));
  return {
    x: changes.map((change) => isoTime(change.after.place)),
    y: changes.map((change) => change.levels[1]),
    mode: detailed ? "markers+text" : "markers", showlegend: false,
    marker: {
      color: colours, size: detailed ? 13 : 10, line: { color: colour("surface"), width: 1 },
      symbol: changes.map((change) => (rose(change) ? "triangle-up" : "triangle-down")),
    },
    text: sizes, textfont: { color: colours, size: 12, weight: 700, shadow: `0 0 3px ${colour("surface")}` },
    textposition: changes.map((change) => (rose(change) ? "top left" : "bottom left")),
    hoverinfo: "skip",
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
    points: failures, x: failures.map(({ run }) => isoTime(run.place)), y: failures.map(() => 0.035),
    yaxis: "y2", name: "failed", mode: "markers",
    marker: { symbol: "x", size: 9, color: colour("failed") }, hoverinfo: "text",
    hovertext: failures.map(({ run, notes }) => hoverText("failed", run.name, formatTime(run.date), notes?.[0].slice(0, 100))),
  };
}
