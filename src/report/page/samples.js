// What the page says of samples: their time, their precision and the states of the VM.

import { formatCost, formatShare } from "./format.js";
import { profile } from "./profile.js";

const STATE_WORDS = new Map([
  ["interpreter", "interpreted"],
  ["C", "in C"],
]);

/** @type {typeof profile.sampling} */
let sampling;

export const hints = (!profile.old && profile.sampling?.hints) || [];

/** @param {import("./profile.js").Costs} costs A comparison shows changes, and no counts. */
export function followCosts({ old }) {
  sampling = old ? undefined : profile.sampling;
}

/** @param {number} samples Empty unless each stands for a known time. */
export function timeOf(samples) {
  return sampling?.nanoseconds && samples ? formatCost(samples * sampling.nanoseconds, true) : "";
}

/** @param {number} samples */
export function areTooFew(samples) {
  return samples > 0 && samples < (sampling?.enough ?? 0);
}

/** @param {number} samples What follows their count in prose. */
export function remarkOn(samples) {
  const parts = [timeOf(samples), areTooFew(samples) ? "too few to trust" : ""];
  return parts.map((part) => part && `, ${part}`).join("");
}

/**
 * The states that have samples, such as "80.0% compiled", the commonest first.
 * @param {import("./profile.js").States} [states]
 */
export function splitOf(states = {}) {
  const entries = Object.entries(states).filter(([, samples]) => samples > 0);
  const all = entries.reduce((sum, [, samples]) => sum + samples, 0);
  entries.sort((a, b) => b[1] - a[1]);
  return entries.map(([state, samples]) => {
    return `${formatShare(samples, all)} ${STATE_WORDS.get(state) ?? state}`;
  });
}
