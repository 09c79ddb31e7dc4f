// One value of each member of a group, a bar for each run name.

const BAR_PATTERNS = ["", "/", ".", "\\", "x", "-", "|", "+"];
const STALE_OPACITY = 0.35;

function barsHeight(points) {
  const { own } = labelParts(distinct(points.map((point) => point.benchmark)));
  const bars = points.length / own.length;
  return 100 + own.length * Math.max(16 + 17 * bars, 8 + 15 * extent(own.map((text) => wrapped(text).length))[1]);
}

/** `points` share a unit, but for those that failed or were skipped. `shared` is what all labels say. */
function bars(points, { names, hueOf, shared }, hidden) {
  const members = distinct(points.map((point) => point.benchmark));
  const byLine = names.flatMap((name) => {
    const machines = [...groupBy(points.filter((point) => point.run.name === name), (point) => point.machine)];
    return machines.map(([machine, own]) =>
      (machines.length > 1 ? { title: `${name} on ${machine}`, hue: hueOf(name, machine), own } : { title: name, hue: hueOf(name), own }))
      .sort((a, b) => a.hue - b.hue);
  });
  const shown = byLine.flatMap(({ title, own }) => (hidden.has(title) ? [] : own));
  const line = points.find((point) => point.line)?.line;
  const measured = shown.filter((point) => point.line);
  const [factor, unit] = fitting(line?.unit, measured.map((point) => point.value));
  const textOf = ({ status, value, stale }) => (status === "ok" ? formatNumber(value * factor) + (stale ? "*" : "") : `<b>${status}</b>`);
  const outcomeText = (point) => (point.line
    ? present([formatValue(point.value, line.unit), noiseOf(point) != null && formatNoise(noiseOf(point))]).join(" ") : point.status);
  const data = byLine.map(({ title, hue, own }) => ({
    type: "bar", orientation: "h", name: plain(title), series: [title],
    x: own.map((point) => (point.value ?? 0) * factor), y: own.map((point) => members.indexOf(point.benchmark)),
    marker: {
      color: seriesColour(hue), opacity: own.map(({ stale }) => (stale ? STALE_OPACITY : 1)),
      pattern: { shape: BAR_PATTERNS[hue % BAR_PATTERNS.length], fillmode: "overlay", fgopacity: 0.3, size: 6, fgcolor: colour("surface") },
    },
    text: own.map(textOf), textfont: { color: own.map(({ status }) => colour(status === "failed" ? "failed" : "muted")) },
    textposition: "outside", cliponaxis: false, constraintext: "none", hoverinfo: "text",
    hovertext: own.map((point) => hoverText(outcomeText(point), point.reason, point.benchmark.label, title, formatTime(point.run.date))),
  }));
  const layout = layoutOf({
    barmode: "group", bargap: 0.25, bargroupgap: 0.1, margin: { l: 8, r: 44, t: 8, b: 8 },
    xaxis: axis(line ? { title: axisTitle(unit, line.lower_is_better) } : { visible: false, range: [0, 1] }),
    yaxis: axis({
      range: [members.length - 0.5, -0.5], showgrid: false, ticklabelstandoff: 6,
      tickvals: members.map((_, at) => at), ticktext: labelParts(members).own.map((text) => wrapped(text).map(plain).join("<br>")),
    }),
  });
  const caption = [shared && `Every label has “${shared}”.`, datesCaption(shown), referenceCaption(measured), hostCostCaption(measured)];
  const ready = (plot) => plot.on("plotly_click", ({ points: [bar] }) => visitPoint(byLine[bar.curveNumber].own[bar.pointIndex]));
  return { data, layout, caption, ready, rows: [CSV_HEADER, ...shown.map(csvRow)] };
}

function datesCaption(points) {
  const days = (some) => distinct(extent(some.map((point) => point.run.date)).map(formatDay)).join(" to ");
  const when = (some) => {
    const byName = [...groupBy(some, (point) => point.run.name)].map(([name, own]) => [name, days(own)]);
    return distinct(byName.map(([, text]) => text)).length > 1 ? byName.map(([name, text]) => `${text} (${name})`).join(", ") : days(some);
  };
  const [stale, fresh] = [true, false].map((wanted) => points.filter((point) => Boolean(point.stale) === wanted));
  return [fresh.length > 0 && `As of ${when(fresh)}.`, stale.length > 0 && `* Not in the last run, so from ${when(stale)}.`];
}

/** A number stays with the word before it, and "not" or "without" with those after it, so that each can be read alone. */
function phrasesOf(label) {
  return label.match(/(?:not )?(?:with|without|using) \S+|(?:in|out of) order\b|not \S+|\S+(?: [\d.]+\S*)*/g) ?? [];
}

/** What each label has of its `own`, and the phrases that all of them have `shared`. */
function labelParts(benchmarks) {
  const labels = benchmarks.map((benchmark) => benchmark.label);
  const phrases = labels.map(phrasesOf);
  const shared = phrases[0].filter((phrase) => phrases.every((other) => other.includes(phrase)));
  const own = phrases.map((all) => all.filter((phrase) => !shared.includes(phrase)).join(" "));
  const stem = own[0].match(/^\w*_/)?.[0];
  const short = own.every((text) => text.startsWith(stem)) ? own.map((text) => text.slice(stem.length)) : own;
  return short.every(Boolean) && distinct(short).length === labels.length ? { own: short, shared } : { own: labels, shared: [] };
}

function wrapped(text) {
  const most = innerWidth < 680 ? 20 : 36;
  return text.match(new RegExp(`.{1,${most}}(?:[ ,_-]|$)|.{1,${most}}`, "gs")) ?? [];
}
