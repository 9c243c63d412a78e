// Which functions a search matches. It looks only at what a row shows, unless it is for a path.

import { functions, placeOf, profile } from "./profile.js";

/**
 * The functions that a line of a file belongs to: those with a cost or their definition on it, or
 * else the innermost one that has costs further down.
 * @param {string} path What a file's path must end in.
 * @param {number} line
 */
function functionsAtLine(path, line) {
  const last = new Float64Array(functions.length);
  /** @type {Set<number>} */
  const found = new Set();
  /** @param {number} id */
  const isInFile = (id) => `/${functions[id].path.toLowerCase()}`.endsWith(`/${path}`);
  /** @type {(rows: number[], width: number, column: number) => void} */
  const scan = (rows, width, column) => {
    for (let at = 0; at < rows.length; at += width) {
      last[rows[at]] = Math.max(last[rows[at]], rows[at + column]);
      if (rows[at + column] === line && isInFile(rows[at])) found.add(rows[at]);
    }
  };
  scan(profile.lines, 3 + profile.events.length, 2);
  scan(profile.callLines, 2 + 2 * profile.events.length, 1);
  let around = -1;
  functions.forEach(({ line: first }, id) => {
    if (first === line && isInFile(id)) found.add(id);
    const isInner = first < line && last[id] > line && first >= (functions[around]?.line ?? 0);
    if (isInner && isInFile(id)) around = id;
  });
  return found.size === 0 && around >= 0 ? new Set([around]) : found;
}

/** @param {string} search Its line, if it is like "file.lua:77". */
export function lineInSearch(search) {
  return Number(/.:(\d+)$/.exec(search.trim())?.[1] ?? -1);
}

/**
 * @param {string} search
 * @returns {Uint8Array | null} A flag per function, or null if nothing is searched for.
 */
export function matchFunctions(search) {
  const wanted = search.trim().toLowerCase();
  if (!wanted) return null;
  const line = lineInSearch(wanted);
  const atLine = line < 0 ? new Set() : functionsAtLine(wanted.replace(/:\d+$/, ""), line);
  const short = !wanted.includes("/");
  return Uint8Array.from(functions, ({ name }, id) => {
    if (atLine.size > 0) return Number(atLine.has(id));
    return Number(`${name} ${placeOf(id, { short })}`.toLowerCase().includes(wanted));
  });
}
