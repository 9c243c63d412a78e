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

/** @param {import("./profile.js").Costs} costs On a diff page, lines are matched for one event. */
export function comparesLines({ lineChanges }) {
  return Boolean(lineChanges);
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
  const changes = costs.lineChanges ?? [];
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
 * A function's lines, hottest first: by the size of the change, by own cost, and then by calls.
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
export function hotLinesOf(costs, id) {
  /** @type {Map<number, number[]>} */
  const heat = new Map();
  /** @type {(line: number, column: number, cost: number) => void} */
  const add = (line, column, cost) => {
    const sums = heat.get(line) ?? [0, 0, 0];
    sums[column] += cost;
    if (cost) heat.set(line, sums);
  };
  forEachChange(costs, (owner, file, row) => {
    if (owner !== id || file !== functions[id].file) return;
    add(row.line, 0, Math.abs(changeOf({ ...row, callee: -1 })));
  });
  forEachLine(costs.now, (owner, file, line, cost) => {
    if (owner === id && file === functions[id].file) add(line, 1, cost);
  });
  forEachCallLine(costs.now, (owner, line, cost) => owner === id && add(line, 2, cost));
  return [...heat]
    .sort(([lineA, a], [lineB, b]) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2] || lineA - lineB)
    .map(([line]) => line);
}

/**
 * The lines of all matching functions, by own cost; or where lines are compared, by its change.
 * @param {import("./profile.js").Costs} costs
 * @param {Uint8Array | null} matches
 */
export function costliestLines(costs, matches) {
  /** @type {Map<string, {id: number, file: number, line: number, own: number, oldOwn: number}>} */
  const rows = new Map();
  /** @type {(id: number, file: number, line: number, own: number, oldOwn?: number) => void} */
  const add = (id, file, line, own, oldOwn = 0) => {
    if (own === oldOwn || file < 0 || (matches && !matches[id])) return;
    const key = `${id} ${file} ${line}`;
    const row = rows.get(key) ?? { id, file, line, own: 0, oldOwn: 0 };
    rows.set(key, { ...row, own: row.own + own, oldOwn: row.oldOwn + oldOwn });
  };
  forEachChange(costs, (id, file, row) => row.oldLine || add(id, file, row.line, row.own, row.oldOwn));
  if (!costs.old) forEachLine(costs.now, add);
  return [...rows.values()].sort((a, b) => Math.abs(b.own - b.oldOwn) - Math.abs(a.own - a.oldOwn));
}
