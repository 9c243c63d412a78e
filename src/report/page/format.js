// Numbers as text, the same in every locale.

const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const shortNumbers = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 4,
});

/** @param {number} value */
export function formatCount(value) {
  return wholeNumbers.format(value);
}

/** @param {number} value Shortened only when its digits would not fit a column. */
export function formatColumn(value) {
  return value < 1e9 ? formatCount(value) : shortNumbers.format(value);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 0.05) return "<0.1%";
  if (part === whole || percent >= 1000) return `${formatCount(percent)}%`;
  return `${percent.toFixed(1)}%`;
}

/** @param {number} change */
function signOf(change) {
  if (change === 0) return "";
  return change > 0 ? "+" : "−";
}

/** @param {number} change */
export function formatChange(change, format = formatCount) {
  return signOf(change) + format(Math.abs(change));
}

/**
 * @param {number} old
 * @param {number} cost
 */
export function formatGrowth(old, cost) {
  if (Math.abs(cost - old) < 0.5) return "same";
  if (old === 0) return "+new";
  return signOf(cost - old) + formatShare(Math.abs(cost - old), old);
}

/**
 * @param {number} old
 * @param {number} cost
 */
export function formatComparison(old, cost) {
  return `${formatCount(old)} → ${formatCount(cost)} (${formatGrowth(old, cost)})`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatPlural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} change The class that colours it. */
export function changeClass(change) {
  if (change === 0) return "same";
  return change > 0 ? "grew" : "shrank";
}
