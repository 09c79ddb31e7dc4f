// Loading data and the chart library on demand, by script tags, which also work from disk.

const APP_ADDRESS = new URL(document.currentScript.src);
const requested = new Map();
const delivered = new Map();

window.steadybench = (name, value) => {
  if (value.units) adoptUnits(value.units);
  delivered.set(name, value);
};

function load(name) {
  if (!requested.has(name)) {
    requested.set(name, new Promise((resolve, reject) => {
      const src = new URL(`${name}.js${APP_ADDRESS.search}`, APP_ADDRESS);
      const onerror = () => {
        requested.delete(name);
        reject(new Error(`${name}.js could not be loaded. Reload the page to try again.`));
      };
      document.head.append(h("script", { src, onerror, onload: () => resolve(delivered.get(name)) }));
    }));
  }
  return requested.get(name);
}

let indexedCatalogue;

/** Every run and benchmark, with ways to look them up. */
async function loadCatalogue() {
  const data = await load("catalogue");
  return (indexedCatalogue ??= indexed(data));
}

function indexed(data) {
  const byKey = new Map(data.benchmarks.flatMap((benchmark) =>
    [[benchmark.suite, benchmark.label], ...benchmark.former].map(([suite, label]) => [keyOf({ suite, label }), benchmark])));
  const runsOf = groupBy(data.runs, (run) => run.name);
  for (const own of runsOf.values()) own.forEach((run, number) => (run.number = number));
  for (const own of runsOf.values()) spreadCommits(own);
  return {
    ...data,
    runsOf,
    names: [...runsOf.keys()],
    suites: distinct(data.benchmarks.map((benchmark) => benchmark.suite)),
    tags: distinct(data.benchmarks.flatMap((benchmark) => benchmark.info.tags ?? [])).sort(),
    find: (suite, label) => byKey.get(keyOf({ suite, label })),
  };
}

/** A rebase gives many commits one second. So in charts, the commits of a range that share a day share it evenly. */
function spreadCommits(runs) {
  for (const [day, own] of groupBy(runs, (run) => Math.floor(run.place / DAY))) {
    if (own.length > 1 && own.every((run) => run.measured)) own.forEach((run, at) => (run.place = Math.floor((day + (at + 0.5) / own.length) * DAY)));
  }
}

function download(name, address) {
  h("a", { href: address, download: name.replace(/[^\w.-]+/g, "_").slice(-150) }).click();
}

function downloadCsv(name, rows) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    // A spreadsheet would run text that starts like a formula.
    return `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
  };
  const text = rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
  // Without the byte order mark, Excel would read μs as two other letters.
  download(`${name}.csv`, URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" })));
}
