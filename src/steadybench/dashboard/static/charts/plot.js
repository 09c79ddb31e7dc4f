// What all large charts share: plotly, loaded when the first comes into view; colours; export.

const PALETTE_SIZE = 8;
const SYMBOLS = ["circle", "square", "diamond", "cross", "pentagon", "star", "hexagon", "bowtie"];
const DASHES = ["solid", "dot", "dash", "dashdot"];
const PLOT_CONFIG = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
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
  document.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
}

/**
 * A place for a chart, and buttons that export it. `figureOf` is called only when needed and gives
 * {data, layout, rows, ready}: plotly's figure, its CSV rows, and what to do once it is drawn.
 */
function chart(title, figureOf, height) {
  const plot = h("div.plot", { role: "img", "aria-label": `Chart of ${title}` });
  plot.style.height = `${height}px`;
  chartJobs.set(plot, async () => {
    const [figure] = await Promise.all([figureOf(), load("plotly")]);
    if (!plot.isConnected) return;
    await Plotly.newPlot(plot, figure.data, figure.layout, PLOT_CONFIG);
    if (plot.isConnected) figure.ready?.(plot);
    plot.dataset.drawn = "";
  });
  const savePng = async () => {
    const [{ data, layout }] = await Promise.all([figureOf(), load("plotly")]);
    const titled = {
      ...layout,
      title: { text: plain(title), x: 0.01, font: { size: 15, color: colour("text") } },
      margin: { ...layout.margin, t: 56 },
      paper_bgcolor: colour("surface"),
    };
    const size = { format: "png", width: 1200, height: Math.max(height + 56, 500), scale: 2 };
    download(`${title}.png`, await Plotly.toImage({ data, layout: titled }, size));
  };
  const saveCsv = async () => downloadCsv(title, (await figureOf()).rows);
  const exports = h("div.exports",
    button(null, "PNG", savePng, { title: "Save the chart as an image" }),
    button(null, "CSV", saveCsv, { title: "Save the chart's values" }));
  return { plot, exports };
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
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", traceorder: "normal" },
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
