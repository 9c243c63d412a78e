// The rows behind the flame graph: those of the new run, then those of the old one.

import { appendEstimate } from "./estimate.js";

/**
 * @typedef {object} Stacks
 * @property {number[]} parent An earlier row, or -1.
 * @property {number[]} fn
 * @property {number[]} own
 * @property {number} firstOld
 * @property {boolean} estimated
 */

/**
 * @param {Stacks} stacks
 * @param {import("./profile.js").Run} run
 */
function appendRecorded(stacks, run) {
  const rows = run.profile.stacks ?? [];
  const first = stacks.fn.length;
  for (let at = 0; at < rows.length; at += 2 + run.profile.events.length) {
    stacks.parent.push(rows[at] < 0 ? -1 : first + rows[at]);
    stacks.fn.push(run.ids[rows[at + 1]]);
    stacks.own.push(rows[at + 2 + run.column] / run.divisor);
  }
}

/**
 * If one run of a diff lacks stacks both are estimated, or the methods would show up as changes.
 * @param {import("./profile.js").Costs} costs
 * @param {boolean} inverted An estimate comes ready inverted; recorded stacks never do.
 */
export function stacksOf({ now, old }, inverted) {
  const runs = old ? [now, old] : [now];
  const estimated = runs.some((run) => !run.profile.stacks);
  /** @type {Stacks} */
  const stacks = { parent: [], fn: [], own: [], firstOld: 0, estimated };
  for (const run of runs) {
    if (estimated) appendEstimate(stacks, run, inverted);
    else appendRecorded(stacks, run);
    if (run === now) stacks.firstOld = stacks.fn.length;
  }
  return stacks;
}

/**
 * The cost of the new run's stacks that hold a match, each counted once.
 * @param {Stacks} stacks
 * @param {Uint8Array} matches
 */
export function matchedCost({ parent, fn, own, firstOld }, matches) {
  const inside = new Uint8Array(firstOld);
  let cost = 0;
  for (let row = 0; row < firstOld; row++) {
    inside[row] = matches[fn[row]] || (parent[row] < 0 ? 0 : inside[parent[row]]);
    if (inside[row]) cost += own[row];
  }
  return cost;
}
