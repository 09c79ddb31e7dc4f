// What all large charts share: plotly, loaded when the first comes into view; colours; export.

const PALETTE_SIZE = 8;
const SYMBOLS = ["circle", "square", "diamond", "cross", "pentagon", "star", "hexagon", "bowtie"];
const DASHES = ["solid", "dot", "dash", "dashdot"];
const PLOT_CONFIG = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
const PNG_TITLE_HEIGHT = 64;
const PNG_LINE_HEIGHT = 16;
const chartJobs = new WeakMap();

const chartWatcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    chartWatcher.unobserve(target);
    chartJobs.get(target)().catch((error) => fill(target, notice(error.message)));
  }
}, { rootMargin: "300px" });

function drawChartsWhenSeen(container) {
  container.querySelectorAll(".plot").forEach((plot) => chartWatcher.observe(plot));
}

function releaseCharts() {
  chartWatcher.disconnect();
  releaseChartsIn(document);
}

function releaseChartsIn(container) {
  container.querySelectorAll(".plot").forEach((plot) => chartWatcher.unobserve(plot));
  container.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
}

/** For each chart, the entries of its legend that are switched off. They outlast a zoom. */
const hiddenSeries = new Map();

/** Two suites may have a chart of the same title. */
function hiddenIn(plot) {
  const title = plot.getAttribute("aria-label");
  const namesakes = [...document.querySelectorAll(".plot")].filter((other) => other.getAttribute("aria-label") === title);
  const key = `${title} ${namesakes.indexOf(plot)}`;
  if (!hiddenSeries.has(key)) hiddenSeries.set(key, new Set());
  return hiddenSeries.get(key);
}

function showAllSeries() {
  hiddenSeries.clear();
}

/**
 * A place for a chart, and buttons that export what it shows. `figureOf(hidden)` is called only when
 * needed and gives {data, layout, caption, rows, gestures, ready}: plotly's figure, the sentences
 * without which it could be misread, its CSV rows, what pressing and dragging do, and what to do
 * once it is drawn. A trace lists its `series`.
 */
function chart(title, figureOf, height) {
  const plot = h("div.plot", { role: "img", "aria-label": `Chart of ${title}` });
  plot.style.height = `${height}px`;
  const caption = h("p.muted.caption");
  let ownHidden;
  const hidden = () => (ownHidden ??= hiddenIn(plot));
  const isHidden = (trace) => trace.series?.some((name) => hidden().has(name));
  const current = async () => (await Promise.all([figureOf(hidden()), load("plotly")]))[0];
  const draw = async () => {
    const figure = await current();
    if (!plot.isConnected) return;
    const data = figure.data.map((trace) => ({ ...trace, visible: isHidden(trace) ? "legendonly" : true }));
    fill(caption, present(figure.caption).join(" "));
    await Plotly.react(plot, data, figure.layout, PLOT_CONFIG);
    plot.figure = figure;
    if (plot.isConnected) plot.dispatchEvent(new Event("drawn"));
  };
  const flip = ({ curveNumber }) => {
    const [name] = plot.figure.data[curveNumber].series;
    if (!hidden().delete(name)) hidden().add(name);
    draw();
    return false; // or plotly would hide that one trace, and the exports would not know
  };
  chartJobs.set(plot, async () => {
    await draw();
    if (!plot.isConnected) return;
    plot.on("plotly_legendclick", flip);
    plot.figure.ready?.(plot);
    if (plot.figure.gestures) listenForGestures(plot, () => plot.figure.gestures);
    plot.dataset.drawn = "";
  });
  const savePng = async () => {
    const figure = await current();
    const { data, layout } = figure;
    const sentences = present(figure.caption);
    const top = PNG_TITLE_HEIGHT + PNG_LINE_HEIGHT * sentences.length;
    const subtitle = { text: sentences.map(plain).join("<br>"), font: { size: 12, color: colour("muted") } };
    const height = Math.max(plot.offsetHeight + top, 500);
    const titled = {
      ...layout,
      title: { text: plain(title), x: 0.01, y: 1 - 24 / height, font: { size: 15, color: colour("text") }, subtitle },
      margin: { ...layout.margin, t: top },
      paper_bgcolor: colour("surface"),
    };
    const size = { format: "png", width: 1200, height, scale: 2 };
    download(`${title}.png`, await Plotly.toImage({ data: data.filter((trace) => !isHidden(trace)), layout: titled }, size));
  };
  const saveCsv = async () => downloadCsv(title, (await figureOf(hidden())).rows);
  const exports = h("div.exports",
    button(null, "PNG", savePng, { title: "Save the chart as an image" }),
    button(null, "CSV", saveCsv, { title: "Save the chart's values" }));
  return { plot, caption, exports };
}

/** plotly reads some HTML in its texts. */
function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function hoverText(title, ...lines) {
  return [`<b>${plain(title)}</b>`, ...present(lines).map(plain)].join("<br>");
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function seriesColour(index) {
  return colour(`series-${index % PALETTE_SIZE}`);
}

function axis(settings) {
  return { gridcolor: colour("grid"), zeroline: false, automargin: true, fixedrange: true, ...settings };
}

function axisTitle(unit, lowerIsBetter) {
  return { text: plain(present([unit, formatDirection(lowerIsBetter)]).join(", ")), standoff: 8 };
}

function layoutOf(settings) {
  return {
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("muted") },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    showlegend: true,
    // From the right, so that one which is wider than the plot reaches over the axis labels.
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", traceorder: "normal", itemdoubleclick: false },
    hovermode: "closest",
    hoverlabel: {
      align: "left",
      bgcolor: colour("surface"),
      bordercolor: colour("muted"),
      font: { color: colour("text"), size: 12 },
    },
    dragmode: false,
    ...settings,
  };
}
