// A benchmark's file and a run's, as the views want them.

/** A benchmark's lines, failures and steps under the chosen run names, in its latest unit where they convert. */
async function loadHistory(catalogue, benchmark, names) {
  const data = await load(benchmark.file);
  const inUnit = (unit) => (conversion(unit, benchmark.unit) ? [conversion(unit, benchmark.unit), benchmark.unit] : [1, unit]);
  const runsOf = (name) => catalogue.runsOf.get(name);
  const stopsOf = (name) => {
    const own = data.stops.filter((stop) => stop[0] === name);
    const runs = new Map(own.length ? runsOf(name).map((run) => [run.id, run]) : []);
    return own.map(([, id, status, reason]) => ({ benchmark, run: runs.get(id), status, reason }));
  };
  return {
    lines: names.flatMap((name) => data.lines.filter((line) => line.name === name)).map((line) => {
      const [factor, unit] = inUnit(line.unit);
      return { ...line, benchmark, unit, factor, allRuns: runsOf(line.name), allSetups: data.setups };
    }),
    stops: names.flatMap(stopsOf),
    changes: data.changes.filter((change) => names.includes(change.name)).map((change) => {
      const [factor, unit] = inUnit(change.unit);
      const [before, after] = change.runs.map((number) => runsOf(change.name)[number]);
      return { ...change, unit, before, after, levels: change.levels.map((level) => level * factor) };
    }),
  };
}

function pointAt(line, at) {
  const scaled = (number) => (number == null ? null : number * line.factor);
  let counted = 0;
  return {
    line,
    benchmark: line.benchmark,
    run: line.allRuns[line.runs[at]],
    machine: line.machines.find(([, count]) => at < (counted += count))[0],
    status: "ok",
    value: scaled(line.values[at]),
    measured: scaled(line.raw[at] ?? line.values[at]),
    reference: scaled(line.references[at]),
    stddev: scaled(line.stddevs[at]),
    setup: line.allSetups[line.setups.findLast(([first]) => first <= at)[1]],
    band: line.bands.find(([first, last]) => first <= at && at <= last)?.slice(2).map(scaled),
  };
}

function pointsOf(line) {
  return (line.points ??= line.runs.map((_, at) => pointAt(line, at)));
}

/** The line's last point within the dates of the address whose run is `wanted`, if it has one. */
function lastPointOf(line, wanted = () => true) {
  const dates = dateRange();
  const at = line.runs.findLastIndex((number) => inDates(line.allRuns[number].place, dates) && wanted(number));
  return at < 0 ? null : pointAt(line, at);
}

/** Half the height of a point's band, as a share of its level. */
function noiseOf({ band }) {
  return band?.[0] ? (band[2] - band[0]) / Math.abs(band[0]) : null;
}

async function loadRun(run) {
  const data = await load(run.file);
  const named = (row) => {
    const result = data.results[row.result];
    return result ? { ...row, suite: result.suite, label: result.label } : row;
  };
  return { ...data, rows: data.rows.map(named) };
}
