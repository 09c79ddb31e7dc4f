// A sweep: a curve for each side over the parameter's values, shaded where two of them cross.

const LOGARITHMIC_FROM = 20; // times between the least and the greatest number on an axis

function curves({ axis: parameter, ticks, curves: all, crossings, unit: storedUnit, lower_is_better: lowerIsBetter }, hidden) {
  const shown = all.filter((curve) => !hidden.has(curve.title));
  const values = shown.flatMap((curve) => curve.values).filter((value) => value != null);
  const [factor, unit] = fitting(storedUnit, values);
  const numbers = ticks.map(([, number]) => number);
  const [sides, choices] = ["side", "choice"].map((key) => distinct(all.map((curve) => curve[key])));
  const data = all.map(({ title, side, choice, values: own }) => {
    const [hue, dash] = sides.length > 1 ? [sides.indexOf(side), choices.indexOf(choice)] : [choices.indexOf(choice), 0];
    return {
      name: plain(title), series: [title], mode: "lines+markers", connectgaps: true,
      x: numbers, y: own.map((value) => (value == null ? null : value * factor)),
      line: { color: seriesColour(hue), width: 1.75, dash: DASHES[dash % DASHES.length] },
      marker: { size: 7, symbol: SYMBOLS[hue % SYMBOLS.length] },
      hoverinfo: "text",
      hovertext: own.map((value, at) => hoverText(formatValue(value, storedUnit), title, `${parameter} ${ticks[at][0]}`)),
    };
  });
  const numberAt = new Map(ticks);
  const spans = [...groupBy(crossings, ([before, after]) => `${before} ${after}`).values()].map(([first]) => first);
  const layout = layoutOf({
    xaxis: axis({
      type: scaleFor(numbers), title: { text: plain(parameter), standoff: 8 },
      tickvals: numbers, ticktext: ticks.map(([text]) => plain(text)),
    }),
    yaxis: axis({ type: scaleFor(values), dtick: scaleFor(values) === "log" ? 1 : undefined, title: axisTitle(unit, lowerIsBetter) }),
    shapes: spans.map(([before, after]) => ({
      type: "rect", layer: "below", yref: "paper", y0: 0, y1: 1, x0: numberAt.get(before), x1: numberAt.get(after),
      fillcolor: `${colour("inconclusive")}22`, line: { width: 0 },
      label: { text: "crossover", textposition: "top center", font: { color: colour("inconclusive"), size: 11 } },
    })),
  });
  const rows = shown.flatMap(({ title, values: own }) => own.map((value, at) => [title, ticks[at][0], value, storedUnit]));
  return { data, layout, rows: [["curve", parameter, "value", "unit"], ...rows] };
}

function scaleFor(numbers) {
  const [low, high] = extent(numbers);
  return low > 0 && high > LOGARITHMIC_FROM * low ? "log" : "linear";
}
