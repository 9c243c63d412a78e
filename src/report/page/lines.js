// The cost of each line of a file, and of the calls made from it.

import { forEachCallLine, forEachLine, functions, profile } from "./profile.js";

/**
 * @typedef {object} SourceRow
 * @property {number} line For one that is gone, a fraction past the line that it stood after.
 * @property {number} oldLine For one that is gone; else 0.
 * @property {number} own
 * @property {number} called
 * @property {number} callee The target of its costliest call, or -1.
 * @property {number} oldOwn This and the next, when lines are compared.
 * @property {number} oldCalled
 */

/** @param {import("./profile.js").Costs} costs Lines are matched for one event only. */
export function comparesLines({ name }) {
  return Boolean(profile.lineChanges) && name === profile.event;
}

/** @param {SourceRow} row What makes it stand out on a diff page. */
export function changeOf({ own, called, oldOwn, oldCalled }) {
  return own + called - oldOwn - oldCalled;
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {(id: number, file: number, row: Omit<SourceRow, "callee">) => void} visit
 */
function forEachChange(costs, visit) {
  const changes = (comparesLines(costs) && profile.lineChanges) || [];
  for (let at = 0; at < changes.length; at += 8) {
    const [id, file, after, oldLine, ...figures] = changes.slice(at, at + 8);
    const divisors = [costs.old?.divisor ?? 1, costs.now.divisor];
    const [oldOwn, oldCalled, own, called] = figures.map((cost, i) => cost / divisors[i >> 1]);
    const line = after + oldLine / (oldLine + 1e6);
    visit(id, file, { line, oldLine, own, called, oldOwn, oldCalled });
  }
}

/**
 * The costs of the source in the page; or, with no source, of a function that ran as another had it.
 * @param {import("./profile.js").Costs} costs
 * @param {number} file
 * @param {number} outdated That function, or -1.
 */
export function fileCostsOf(costs, file, outdated) {
  /** @type {Map<number, SourceRow>} */
  const byLine = new Map();
  /** @param {number} line */
  const rowOf = (line) => {
    const zeroes = { oldLine: 0, own: 0, called: 0, callee: -1, oldOwn: 0, oldCalled: 0 };
    const row = byLine.get(line) ?? { line, ...zeroes };
    byLine.set(line, row);
    return row;
  };
  /** @param {number} id */
  const isShown = (id) => (outdated < 0 ? !functions[id].outdated : id === outdated);
  const source = (outdated < 0 && profile.files[file]?.source) || [];
  source.forEach((_, index) => rowOf(index + 1));
  forEachLine(costs.now, (id, inFile, line, cost) => {
    if (inFile === file && isShown(id) && cost > 0) rowOf(line).own += cost;
  });
  // Of two functions on a line, one's calls usually hold the other's, so they are not added up.
  forEachCallLine(costs.now, (id, line, cost, callee) => {
    if (functions[id].file !== file || !isShown(id)) return;
    const row = rowOf(line);
    if (cost > row.called || row.callee < 0) Object.assign(row, { called: cost, callee });
  });
  forEachChange(costs, (id, inFile, { line, oldLine, oldOwn, oldCalled }) => {
    if (inFile !== file || !isShown(id)) return;
    const row = rowOf(line);
    row.oldLine = oldLine;
    row.oldOwn += oldOwn;
    row.oldCalled = Math.max(row.oldCalled, oldCalled);
  });
  const rows = [...byLine.values()].sort((a, b) => a.line - b.line);
  /** @param {SourceRow} row */
  const heatOf = (row) => (comparesLines(costs) ? Math.abs(changeOf(row)) : row.own);
  return { rows, source, hottest: rows.reduce((most, row) => Math.max(most, heatOf(row)), 0) };
}

/**
 * A function's lines, hottest first: by the size of the change, then by own cost and calls together.
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
export function hotLinesOf(costs, id) {
  /** @type {Map<number, {cost: number, change: number}>} */
  const heat = new Map();
  /** @type {(line: number, cost: number, change: number) => void} */
  const add = (line, cost, change) => {
    const sum = heat.get(line) ?? { cost: 0, change: 0 };
    if (cost || change) heat.set(line, { cost: sum.cost + cost, change: sum.change + change });
  };
  forEachLine(costs.now, (owner, file, line, cost) => {
    if (owner === id && file === functions[id].file) add(line, cost, 0);
  });
  forEachCallLine(costs.now, (owner, line, cost) => owner === id && add(line, cost, 0));
  forEachChange(costs, (owner, file, row) => {
    if (owner !== id || file !== functions[id].file) return;
    add(row.line, 0, Math.abs(changeOf({ ...row, callee: -1 })));
  });
  return [...heat]
    .sort(([lineA, a], [lineB, b]) => b.change - a.change || b.cost - a.cost || lineA - lineB)
    .map(([line]) => line);
}
