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
    lines: lines.map((line) => {
      const machines = line.machines.flatMap(([machine, count]) => Array(count).fill(machine));
      const points = line.runs.map((run, at) => withRun({
        ...line.outcomes[at],
        run,
        line,
        machine: machines[at],
        status: "ok",
        value: line.values[at],
        stddev: line.stddevs[at],
        setup: data.setups[line.setups[at]],
        band: line.bands.find(([first, last]) => first <= at && at <= last)?.slice(2),
      }));
      return { ...line, benchmark, points, markers: line.markers.map(([run, differences]) => withRun({ run, differences })) };
    }),
    stops: data.stops
      .map((stop) => withRun({ ...stop, setup: data.setups[stop.setup] }))
      .filter((stop) => names.includes(stop.run.name)),
    changes: data.changes
      .map((change) => ({ ...change, before: catalogue.runs[change.runs[0]], after: catalogue.runs[change.runs[1]] }))
      .filter((change) => names.includes(change.after.name)),
  };
}

/**
 * Gives each line a hue, and a leg to draw for each machine. A name keeps its hue from chart to
 * chart; machines that ran side by side get one each, and those that were replaced are dashed.
 */
function styledByName(lines, names) {
  let spare = names.length;
  return lines.map((line) => {
    const siblings = lines.filter((other) => other.name === line.name);
    const machines = [...groupBy(line.points, (point) => point.machine)];
    const several = siblings.length > 1 || machines.length > 1;
    const legs = machines.map(([machine, points], at) =>
      ({ points, title: several ? `${line.name} on ${machine}` : line.name, dash: machines.length - 1 - at }));
    return { ...line, legs, hue: siblings[0] === line ? names.indexOf(line.name) : spare++ };
  });
}

/** `lines` share a unit, and each has a hue and legs. `onPoint` is told of clicks. */
function timeline(catalogue, { lines, stops = [], changes = [] }, { onPoint, detailed = false }) {
  const [from, to] = dateRange();
  const inRange = (point) => from <= point.run.place && point.run.place <= to;
  const shown = [...lines.flatMap((line) => line.points), ...stops].filter(inRange);
  const markers = markersOf(catalogue, lines);
  const data = [
    ...lines.map(bandTrace),
    ...lines.flatMap((line) => line.legs.map((leg) => legTrace(line, leg, detailed))),
    stepTrace(changes, detailed),
    markerTrace(markers),
    failureTrace(stops.filter((stop) => stop.status === "failed")),
  ].filter((trace) => trace.x.length);
  const layout = layoutOf({
    dragmode: detailed && !matchMedia("(pointer: coarse)").matches && "zoom", // a finger scrolls
    xaxis: axis({
      type: "date", range: timeRange(shown, from, to), fixedrange: !detailed, showgrid: false,
      ticks: "outside", tickcolor: colour("border"), linecolor: colour("border"),
    }),
    yaxis: axis({
      range: valueRange(shown), visible: lines.length > 0,
      title: lines[0] && axisTitle(lines[0].unit, lines[0].lower_is_better),
    }),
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

function csvRow({ benchmark, run, machine, line, status, value, stddev }) {
  return [benchmark.suite, benchmark.label, run.name, machine ?? run.machine,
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
    hoverinfo: "skip", showlegend: false, legendgroup: line.legs.at(-1).title,
  };
}

function legTrace(line, { points, title, dash }, detailed) {
  const color = seriesColour(line.hue);
  const size = points.length < 6 ? 8 : detailed ? 5 : 3;
  const describe = ({ run, machine, value, stddev, setup }) => hoverText(
    `${formatValue(value, line.unit)}${stddev ? ` ± ${formatValue(stddev)}` : ""}`,
    `${run.name} on ${machine}`, formatTime(run.date),
    run.commit && `commit ${shortHash(run.commit)}`,
    run.driver && `driver ${run.driver}`,
    setup.suite_version && `suite ${shortHash(setup.suite_version)}`);
  return {
    points, x: points.map((point) => isoTime(point.run.place)), y: points.map((point) => point.value),
    name: plain(title), legendgroup: title, mode: "lines+markers",
    line: { color, width: 1.25, dash: DASHES[dash % DASHES.length] },
    marker: { color, size, symbol: SYMBOLS[line.hue % SYMBOLS.length] },
    hoverinfo: "text", hovertext: points.map(describe),
  };
}

function stepTrace(changes, detailed) {
  const rose = ({ levels }) => levels[1] > levels[0];
  const colours = changes.map((change) => colour(change.verdict));
  const sizes = changes.map((change) => formatChange(change.change, ...change.levels));
  return {
    x: changes.map((change) => isoTime(change.after.place)),
    y: changes.map((change) => change.levels[1]),
    mode: detailed ? "markers+text" : "markers", showlegend: false, cliponaxis: false,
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
    hovertext: failures.map(({ run, notes }) => hoverText("failed", run.name, formatTime(run.date), notes?.[0]?.slice(0, 100))),
  };
}
