// Numbers as text, the same in every locale.

import { profile } from "./profile.js";

const averages = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const shortNumbers = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 4,
});

/** @param {number} value */
export function formatCount(value) {
  return (profile.perRecording && value < 100 ? averages : wholeNumbers).format(value);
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
  // The margin is for estimates, whose parts may add up to a hair less than the whole.
  return `${(percent < 100 - 1e-9 ? Math.min(percent, 99.9) : percent).toFixed(1)}%`;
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
  if (Math.abs(cost - old) < (profile.perRecording ? 0.005 : 0.5)) return "same";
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
