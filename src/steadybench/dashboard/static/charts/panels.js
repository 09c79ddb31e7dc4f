// The plots of implementations: a line for each over the sizes or, where there is no number to draw over, a bar.

function valuesFigure(panel, hidden) {
  const rule = panel.peak && { at: panel.peak, text: "the memory's peak" };
  const title = axisTitle(panel.unit, panel.lower_is_better);
  return panelFigure(panel, hidden, { series: panel.values, columns: [panel.unit || "value"], title, rule, suffix: ` ${panel.unit}` });
}

function speedupsFigure(panel, hidden) {
  return panelFigure(panel, hidden, { series: panel.speedups, columns: [panel.comparison, "low", "high"], rule: { at: 1 }, suffix: "x" });
}

/** A series is a name and its marks; a mark is a tick, a value and its interval. `rule` is a level to mark. */
function panelFigure({ axis: parameter, ticks, values }, hidden, { series, columns, title, rule, suffix }) {
  const isFactor = suffix === "x";
  const places = new Map(ticks.map(([tick, number], at) => [tick, number ?? at]));
  const names = values.map(([name]) => name);
  const written = (number) => formatNumber(number) + suffix;
  const data = series.map(([name, marks]) => {
    const hue = names.indexOf(name);
    const color = seriesColour(hue);
    const reach = (end) => marks.map(([, value, ends]) => (ends ? Math.abs(ends[end] - value) : 0));
    return {
      name: plain(name), series: [name], x: marks.map(([tick]) => places.get(tick)), y: marks.map(([, value]) => value),
      ...(parameter
        ? { mode: "lines+markers", line: { color, width: 1.75 }, marker: { size: 7, symbol: SYMBOLS[hue % SYMBOLS.length] } }
        : { type: "bar", marker: { color } }),
      error_y: { visible: marks.some(([, , ends]) => ends), arrayminus: reach(0), array: reach(1), thickness: 1.25, color: parameter ? color : colour("text") },
      hoverinfo: "text",
      hovertext: marks.map(([tick, value, ends]) => hoverText(written(value), ends?.map(written).join(" to "), name, `${parameter} ${tick}`.trim())),
    };
  });
  const shown = series.filter(([name]) => !hidden.has(name));
  const heights = shown.flatMap(([, marks]) => marks.map(([, value]) => value));
  // A bar needs its zero, and so does a share of the peak.
  const type = parameter && (isFactor || !rule) ? scaleFor(heights) : "linear";
  const layout = layoutOf({
    xaxis: axis({
      type: parameter ? scaleFor([...places.values()]) : "linear", title: { text: plain(parameter), standoff: 8 },
      tickvals: [...places.values()], ticktext: ticks.map(([text]) => plain(text)), showgrid: Boolean(parameter),
    }),
    yaxis: axis({
      type, title, ticksuffix: isFactor ? suffix : "", rangemode: isFactor ? "normal" : "tozero",
      ...(type === "log" && logTicks(heights, isFactor ? suffix : "")),
    }),
    bargap: 0.5,
    bargroupgap: 0.15,
    shapes: present(rule && {
      type: "line", xref: "paper", x0: 0, x1: 1, y0: rule.at, y1: rule.at, line: { color: colour("muted"), width: 1, dash: "dot" },
      label: { text: rule.text, textposition: "middle", yanchor: "top", font: { color: colour("muted"), size: 11 } },
    }),
  });
  const rows = shown.flatMap(([name, marks]) => marks.map(([tick, value, ends]) => [name, tick, value, ...(ends ?? [])]));
  return { data, layout, rows: [["implementation", parameter || "case", ...columns], ...rows] };
}

/** 1, 2 and 5 in each decade while they have room, and else the decades alone. */
function logTicks(heights, suffix) {
  const [low, high] = extent(heights.map((height) => Math.floor(Math.log10(height))));
  const decades = Array.from({ length: high - low + 3 }, (_, at) => 10 ** (low - 1 + at));
  const tickvals = decades.flatMap((decade) => (high - low > 2 ? [1] : [1, 2, 5]).map((step) => step * decade));
  return { tickvals, ticktext: tickvals.map((tick) => formatNumber(tick) + suffix) };
}
