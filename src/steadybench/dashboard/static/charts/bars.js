// The newest values of a group's members, a bar for each run name.

const BAR_PATTERNS = ["", "/", ".", "\\", "x", "-", "|", "+"];

function barsHeight(entries) {
  return 100 + 16 * distinct(entries.map((entry) => entry.benchmark)).length + 17 * entries.length;
}

/** `entries` share a unit. Each is {benchmark, run, machine, value, unit, lower_is_better, noise}. */
function bars(entries, names) {
  const members = distinct(entries.map((entry) => entry.benchmark));
  const byLine = names.flatMap((name) => {
    const machines = [...groupBy(entries.filter((entry) => entry.run.name === name), (entry) => entry.machine)];
    return machines.map(([machine, own]) => [machines.length > 1 ? `${name} on ${machine}` : name, own]);
  });
  const data = byLine.map(([title, own], hue) => ({
    type: "bar", orientation: "h", name: plain(title), points: own,
    x: own.map((entry) => entry.value), y: own.map((entry) => members.indexOf(entry.benchmark)),
    marker: {
      color: seriesColour(hue),
      pattern: { shape: BAR_PATTERNS[hue % BAR_PATTERNS.length], fillmode: "overlay", fgopacity: 0.3, size: 6, fgcolor: colour("surface") },
    },
    text: own.map((entry) => formatValue(entry.value)), textposition: "outside", cliponaxis: false,
    constraintext: "none", hoverinfo: "text",
    hovertext: own.map(({ value, unit, noise, benchmark, run }) => hoverText(
      `${formatValue(value, unit)}${noise == null ? "" : ` ${formatNoise(noise)}`}`,
      benchmark.label, title, formatTime(run.date))),
  }));
  const layout = layoutOf({
    barmode: "group", bargap: 0.25, bargroupgap: 0.1, margin: { l: 8, r: 44, t: 8, b: 8 },
    xaxis: axis({ title: axisTitle(entries[0].unit, entries[0].lower_is_better) }),
    yaxis: axis({
      range: [members.length - 0.5, -0.5], showgrid: false, ticklabelstandoff: 6,
      tickvals: members.map((_, at) => at), ticktext: shortLabels(members).map(wrapped),
    }),
  });
  const rows = entries.map((entry) => csvRow({ ...entry, status: "ok", line: entry }));
  const ready = (plot) => plot.on("plotly_click", ({ points: [bar] }) => visitPoint(bar.data.points[bar.pointIndex]));
  return { data, layout, ready, rows: [CSV_HEADER, ...rows] };
}

/** The labels without the words that all of them have, if that still tells them apart. */
function shortLabels(benchmarks) {
  const labels = benchmarks.map((benchmark) => benchmark.label);
  const words = labels.map((label) => label.split(" "));
  const own = words.map((all) => all.filter((word) => !words.every((other) => other.includes(word))).join(" "));
  const stem = own[0].match(/^\w*_/)?.[0];
  const short = own.every((text) => text.startsWith(stem)) ? own.map((text) => text.slice(stem.length)) : own;
  return short.every(Boolean) && distinct(short).length === labels.length ? short : labels;
}

function wrapped(text) {
  const most = innerWidth < 680 ? 18 : 34;
  const lines = text.match(new RegExp(`.{1,${most}}(?:[ ,_-]|$)|.{1,${most}}`, "gs")) ?? [];
  return lines.map(plain).join("<br>");
}
