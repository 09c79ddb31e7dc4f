// Units. The build says which convert into which, so that the page agrees with the reports.

let unitTable = { plain: [0, Infinity], ladders: new Map(), factors: new Map(), speeds: new Map(), largeFactor: Infinity };

function adoptUnits({ plain, ladders, factors, speeds, large_factor: largeFactor }) {
  const byUnit = new Map(factors.map(([unit, to]) => [unit, new Map(to)]));
  unitTable = { plain, ladders: new Map(ladders), factors: byUnit, speeds: new Map(speeds), largeFactor };
}

/** What to multiply a value in `source` by to have it in `target`; undefined if nothing will do. */
function conversion(source, target) {
  return source === target ? 1 : unitTable.factors.get(source)?.get(target);
}

/** A factor and a unit for figures that are read side by side. The smallest of them decides. */
function fitting(unit, numbers) {
  const [least, most] = unitTable.plain;
  const [size, greatest] = extent(numbers.filter(Boolean).map(Math.abs));
  const ladder = unitTable.ladders.get(unit) ?? [];
  if (size === Infinity || (least <= size && greatest < most) || !ladder.length) return [1, unit];
  return ladder.findLast(([factor]) => size * factor >= least) ?? ladder[0];
}
