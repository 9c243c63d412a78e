// The cost of each line of a file, and of the calls made from it.

import { forEachEdge, forEachLine, functions, profile } from "./profile.js";

/**
 * @typedef {object} LineCost
 * @property {number} own
 * @property {number} change Of `own`, when lines are compared.
 * @property {number} called
 * @property {number} callee The target of its costliest call, or -1.
 * @property {number} calleeCost
 */

/** @param {import("./profile.js").Costs} costs Lines are matched for one event only. */
export function comparesLines({ name }) {
  return Boolean(profile.lineChanges) && name === profile.event;
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} file
 */
export function fileCostsOf(costs, file) {
  /** @type {Map<number, LineCost>} */
  const byLine = new Map();
  /** @param {number} line */
  const entryOf = (line) => {
    const entry = byLine.get(line) ?? { own: 0, change: 0, called: 0, callee: -1, calleeCost: -1 };
    byLine.set(line, entry);
    return entry;
  };
  forEachLine(costs.now, (_, inFile, line, cost) => {
    if (inFile === file && cost > 0) entryOf(line).own += cost;
  });
  forEachEdge(costs.now, (caller, callee, cost, _, line) => {
    if (caller < 0 || caller === callee || functions[caller].file !== file) return;
    const entry = entryOf(line);
    entry.called += cost;
    if (cost > entry.calleeCost) Object.assign(entry, { callee, calleeCost: cost });
  });
  const changes = (comparesLines(costs) && profile.lineChanges) || [];
  for (let at = 0; at < changes.length; at += 4) {
    if (changes[at] === file) entryOf(changes[at + 1]).change += changes[at + 3] - changes[at + 2];
  }
  const source = profile.files[file]?.source ?? [];
  const numbers = source.map((_, index) => index + 1);
  let hottest = 0;
  for (const [line, { own, change }] of byLine) {
    if (line < 1 || line > source.length) numbers.push(line);
    hottest = Math.max(hottest, comparesLines(costs) ? Math.abs(change) : own);
  }
  return { byLine, source, numbers: numbers.sort((a, b) => a - b), hottest };
}

/**
 * A function's lines, hottest first: by own cost and calls together, or by the size of the change.
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 * @param {Map<number, LineCost>} byLine Of the function's file.
 */
export function hotLinesOf(costs, id, byLine) {
  /** @type {Map<number, number>} */
  const heat = new Map();
  /** @type {(line: number, cost: number) => void} */
  const add = (line, cost) => {
    if (cost > 0) heat.set(line, (heat.get(line) ?? 0) + cost);
  };
  forEachLine(costs.now, (owner, file, line, cost) => {
    if (owner === id && file === functions[id].file) add(line, cost);
  });
  forEachEdge(costs.now, (caller, callee, cost, _, line) => {
    if (caller === id && callee !== id) add(line, cost);
  });
  /** @param {number} line */
  const change = (line) => Math.abs(byLine.get(line)?.change ?? 0);
  return [...heat]
    .sort((a, b) => change(b[0]) - change(a[0]) || b[1] - a[1] || a[0] - b[0])
    .map(([line]) => line);
}
