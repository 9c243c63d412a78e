// Numbers as text, the same in every locale.

import { profile } from "./profile.js";

const TIME_UNITS = ["ns", "µs", "ms", "s"];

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

/** @param {number} nanoseconds To three digits, as in the text reports. */
function formatTime(nanoseconds) {
  if (nanoseconds < 1000 && Number.isInteger(nanoseconds)) return `${nanoseconds} ns`;
  // The last digit stands for 10 ** power hundredths of a nanosecond.
  const hundredths = nanoseconds * 100;
  let power = 0;
  while (hundredths / 10 ** power >= 999.5 && power + 1 < 3 * TIME_UNITS.length) power++;
  const digits = Math.round(hundredths / 10 ** power);
  if (digits === 0) return "<0.01 ns";
  const places = 2 - (power % 3);
  const figure = places ? (digits / 10 ** places).toFixed(places) : wholeNumbers.format(digits);
  return `${figure} ${TIME_UNITS[Math.floor(power / 3)]}`;
}

/**
 * @param {number} value
 * @param {boolean} isTime
 */
export function formatCost(value, isTime) {
  return isTime ? formatTime(value) : formatCount(value);
}

/** @param {number} value A count is shortened only when its digits would not fit a column. */
export function formatColumn(value, isTime = false) {
  return isTime || value < 1e9 ? formatCost(value, isTime) : shortNumbers.format(value);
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
export function formatChange(change, isTime = false) {
  const size = Math.abs(change) < 1e-6 ? 0 : Math.abs(change); // Less is an error of arithmetic.
  return signOf(size && change) + formatColumn(size, isTime);
}

/**
 * @param {number} old
 * @param {number} cost
 */
export function formatGrowth(old, cost, isTime = false) {
  // Times are rounded, so only an error of arithmetic may pass for no change in their average.
  const margin = isTime ? Math.min(old * 1e-14, 0.005) : 0.005;
  if (cost === old || Math.abs(cost - old) < (profile.perRecording ? margin : 0.5)) return "same";
  if (old === 0) return "+new";
  return signOf(cost - old) + formatShare(Math.abs(cost - old), old);
}

/**
 * @param {number} old
 * @param {number} cost
 */
export function formatComparison(old, cost, isTime = false) {
  const growth = formatGrowth(old, cost, isTime);
  return `${formatCost(old, isTime)} → ${formatCost(cost, isTime)} (${growth})`;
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
