// From the address to a view. A view is an async function that gives {title, head, filters, body}.

const VIEWS = new Map([
  ["overview", { draw: overviewView, tab: "Overview" }],
  ["changes", { draw: changesView, tab: "Changes", filtered: true }],
  ["charts", { draw: chartsView, tab: "Benchmarks", filtered: true }],
  ["layers", { draw: layersView, tab: "Layers", filtered: true }],
  ["groups", { draw: groupsView, tab: "Groups", filtered: true }],
  ["runs", { draw: runsView, tab: "Runs" }],
  ["compare", { draw: compareView, tab: "Side by side", filtered: true }],
  ["ab", { draw: abView, tab: "A/B" }],
  ["profile", { draw: profileView, tab: "Profiles" }],
  ["benchmark", { draw: benchmarkView, under: "charts", filtered: true }],
  ["run", { draw: runView, under: "runs", filtered: true }],
]);
const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");
let renders = 0;

/** Links to the dashboard of Intel's scripts name no view. */
function viewName() {
  if (param("view")) return param("view");
  if (param("flamegraph") === "true") return "profile";
  return [...FILTER_PARAMS, "archived"].some((name) => param(name) !== null) ? "charts" : "overview";
}

async function render({ keepFilters = false, toTop = false } = {}) {
  const turn = ++renders;
  const part = (id) => document.getElementById(id);
  part("main").setAttribute("aria-busy", "true");
  drawTheme();
  drawTabs();
  const view = await (VIEWS.get(viewName())?.draw ?? unknownView)().catch((error) =>
    problemView("This view cannot be shown", prose(error.message)));
  if (turn !== renders) return;

  const focused = document.activeElement;
  releaseCharts();
  document.title = `${view.title} · steadybench`;
  fill(part("head"), view.head ?? heading(view.title));
  if (keepFilters) followAddress(view.filters);
  else fill(part("filters"), view.filters);
  fill(part("body"), view.body);
  drawChartsWhenSeen(part("body"));
  if (toTop) (steerableChart() ?? part("main")).focus({ preventScroll: true });
  else if (focused?.id && !focused.isConnected) part(focused.id)?.focus({ preventScroll: true });
  if (toTop) scrollTo(0, 0);
  part("main").setAttribute("aria-busy", "false");
}

/** While a field is typed into it must stay, so only the parts that mirror the address are renewed. */
function followAddress(filters) {
  for (const fresh of filters?.querySelectorAll("[data-mirror]") ?? []) {
    document.querySelector(`[data-mirror="${fresh.dataset.mirror}"]`)?.replaceWith(fresh);
  }
}

function steerableChart() {
  return document.querySelector(".plot[tabindex]");
}

function problemView(title, ...explanation) {
  return { title, body: notice(explanation) };
}

async function unknownView() {
  return problemView("No such view", `There is no view named “${viewName()}”.`);
}

function drawTabs() {
  const current = VIEWS.get(viewName())?.under ?? viewName();
  const tabs = [...VIEWS].filter(([, view]) => view.tab).map(([name, view]) => h("a", {
    href: addressOf({ view: name, ...(view.filtered && keptFilters()) }),
    "aria-current": name === current && "page",
  }, view.tab));
  const bar = document.getElementById("tabs");
  fill(bar, tabs);
  const chosen = bar.querySelector("[aria-current]");
  if (chosen) bar.scrollLeft = chosen.offsetLeft - (bar.clientWidth - chosen.offsetWidth) / 2;
}

function isDark() {
  return param("theme") ? param("theme") === "dark" : PREFERS_DARK.matches;
}

function drawTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  document.getElementById("theme").textContent = isDark() ? "Light theme" : "Dark theme";
}

function visit(address) {
  history.pushState(null, "", address);
  showAllSeries();
  render({ toTop: true });
}

function followInPlace(event) {
  const address = event.target.closest("a")?.getAttribute("href");
  const elsewhere = event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (elsewhere || !/^[?#]/.test(address)) return;
  event.preventDefault();
  if (address.startsWith("#")) ((address === "#body" && steerableChart()) || document.querySelector(address)).focus();
  else visit(address);
}

function start() {
  document.addEventListener("click", followInPlace);
  document.getElementById("theme").addEventListener("click", () =>
    update({ theme: isDark() ? "light" : "dark", page: param("page") }));
  addEventListener("popstate", () => render());
  PREFERS_DARK.addEventListener("change", () => render());
  render();
}
