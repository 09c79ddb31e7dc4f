// Numbers and dates as text, the same in every locale and time zone.

const ABSENT = "–";

function formatNumber(value) {
  if (value == null) return ABSENT;
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(4));
  return String(size >= 1e12 ? rounded.toExponential() : size >= 1e4 ? value.toFixed(0) : rounded);
}

/** In the unit that suits it, or that suits all of the figures that it stands `beside`. */
function formatValue(value, unit = "", beside = [value]) {
  const [factor, shown] = fitting(unit, beside);
  return value == null ? ABSENT : `${formatNumber(value * factor)} ${shown}`.trim();
}

/** Several figures in one unit, which is named once. */
function formatValues(values, unit, between) {
  const [factor, shown] = fitting(unit, values);
  return `${values.map((value) => formatNumber(value == null ? null : value * factor)).join(between)} ${shown}`.trim();
}

/** Halving counts as much as doubling. */
function sizeOf(change) {
  return change == null ? -1 : change <= -1 ? Number.MAX_VALUE : Math.abs(Math.log1p(change));
}

/** As Python rounds: 2.125 is 2.12, where toFixed gives 2.13. */
function fixedToEven(number, decimals) {
  const tie = number.toFixed(decimals + 60).match(/^(.*[02468])\.?50{59}$/);
  return tie ? tie[1] : number.toFixed(decimals);
}

function formatShare(fraction) {
  const size = Math.abs(fraction * 100);
  return `${size >= 1e7 ? size.toPrecision(2) : fixedToEven(size, size < 100 ? 1 : 0)}%`;
}

function formatNoise(fraction) {
  return fraction == null ? ABSENT : `±${formatShare(fraction)}`;
}

function isoTime(seconds) {
  return new Date(seconds * 1000).toISOString().slice(0, 19);
}

function formatDay(seconds) {
  return isoTime(seconds).slice(0, 10);
}

function formatTime(seconds) {
  return `${isoTime(seconds).slice(0, 16).replace("T", " ")} UTC`;
}

function formatAge(seconds) {
  const hours = Math.max(0, Math.floor((Date.now() / 1000 - seconds) / 3600));
  return hours < 1 ? "under an hour" : hours < 23 ? counted(hours, "hour") : counted(Math.round(hours / 24), "day");
}

function formatDirection(lowerIsBetter) {
  return lowerIsBetter ? "lower is better" : "higher is better";
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}
