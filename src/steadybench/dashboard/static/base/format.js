// Numbers and dates as text, the same in every locale and time zone.

const ABSENT = "–";

function formatValue(value, unit = "") {
  if (value == null) return ABSENT;
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(4));
  const number = size >= 1e12 ? rounded.toExponential() : size >= 1e4 ? value.toFixed(0) : rounded;
  return `${number} ${unit}`.trim();
}

function formatShare(fraction) {
  const size = Math.abs(fraction * 100);
  return `${size >= 1e7 ? size.toPrecision(2) : size.toFixed(size < 100 ? 1 : 0)}%`;
}

/** A signed percentage, or "0 to 40" where the old value leaves none to give. */
function formatChange(fraction, before, after) {
  if (fraction == null) return before === 0 && after ? `0 to ${formatValue(after)}` : ABSENT;
  return (fraction <= -0.0005 ? "−" : "+") + formatShare(fraction);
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

function formatDirection(lowerIsBetter) {
  return lowerIsBetter ? "lower is better" : "higher is better";
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}
