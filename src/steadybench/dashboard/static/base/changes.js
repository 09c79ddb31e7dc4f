// A change as text: "+4.2%" or, once it is large, "2.80x faster".
// It is the twin of report/output/formatting.py, and a test holds it to that.

function formatPercent(fraction) {
  return fraction == null ? ABSENT : (fraction <= -0.0005 ? "−" : "+") + formatShare(fraction);
}

/** `of` has the `unit`, and `lower_is_better` where that is false. From zero it gives "0 to 40". */
function formatChange(fraction, of, before, after) {
  if (fraction == null && before === 0 && after) return `0 to ${formatNumber(after)}`;
  return isLarge(fraction, before) ? inWords(fraction, of) : formatPercent(fraction);
}

function formatStep({ change, levels: [before, after], unit, verdict }) {
  return formatChange(change, { unit, lower_is_better: after > before === (verdict === "regressed") }, before, after);
}

/** In the form of its change. Factors that point the change's way go without their word. */
function formatInterval(row) {
  const { change, interval: ends, base } = row;
  if (!isLarge(change, base) || Math.min(...ends) <= -1) return ends.map(formatPercent).join(" to ");
  const isOneWay = ends.every((end) => end * change > 0);
  return (isOneWay ? extent(ends.map(factorOf)).map(formatTimes) : ends.map((end) => inWords(end, row))).join(" to ");
}

/** A change to zero, or among negative values, has no factor. */
function isLarge(fraction, before) {
  return fraction != null && fraction > -1 && !(before < 0) && Number(factorOf(fraction).toFixed(9)) >= unitTable.largeFactor;
}

function factorOf(fraction) {
  return Math.max(1 + fraction, 1 / (1 + fraction));
}

function inWords(fraction, { unit, lower_is_better: lowerIsBetter = true }) {
  const isSpeed = unitTable.speeds.get(unit) === lowerIsBetter;
  const word = isSpeed ? (fraction > 0 === lowerIsBetter ? "slower" : "faster") : fraction > 0 ? "higher" : "lower";
  return `${formatTimes(factorOf(fraction))} ${word}`;
}

/** Three digits of a factor of 1 or more. */
function formatTimes(factor) {
  const rounded = Number(factor.toPrecision(3));
  if (rounded >= 1e6) return `${factor.toExponential(1).replace(".0", "").replace(/\+(\d)$/, "+0$1")}x`;
  return `${fixedToEven(factor, Math.max(2 - Math.floor(Math.log10(rounded)), 0))}x`;
}
