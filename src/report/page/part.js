// The costs of a part: a range of time, a thread or a label. All of them come from its stacks.

import { forEachCallLine, forEachLine, functions, profile } from "./profile.js";
import { TICK, WAITING_STATE, forEachTickIn, framesBySlowness, framesIn } from "./timeline.js";
import { spanOf, tracks } from "./timeline.js";

/** @typedef {import("./profile.js").Run} Run */
/** @typedef {import("./profile.js").Costs} Costs */

/** Above any line and any function's index, to make one key of two numbers. */
const KEY_BASE = 2 ** 32;

const STACK_WIDTH = 2 + profile.events.length;
const stackRows = profile.stacks ?? [];

/** @param {number} row */
export function parentOfStack(row) {
  return stackRows[row * STACK_WIDTH];
}

/** @param {number} row */
export function functionOfStack(row) {
  return stackRows[row * STACK_WIDTH + 1];
}

/** Sums by two numbers, in which a stack counts once however often it has the pair. */
class OnceInStack {
  /** @type {Map<number, {first: number, second: number, open: number, cost: number}>} */
  sums = new Map();

  /**
   * @param {number} first
   * @param {number} second
   * @param {number} cost Of a frame that is entered; negative as it is left.
   */
  pass(first, second, cost) {
    const key = first * KEY_BASE + second;
    const sum = this.sums.get(key) ?? { first, second, open: 0, cost: 0 };
    this.sums.set(key, sum);
    if (cost > 0 && sum.open === 0) sum.cost += cost;
    sum.open += Math.sign(cost);
  }
}

/**
 * Visits each stack that has a cost in or below it with that cost, and after those below it with
 * the cost negated.
 * @param {Float64Array} own
 * @param {(row: number, cost: number) => void} visit
 */
function walkStacks(own, visit) {
  const below = own.slice();
  /** @type {Map<number, number[]>} */
  const children = new Map();
  for (let row = own.length - 1; row >= 0; row--) {
    if (below[row] <= 0) continue;
    const parent = parentOfStack(row);
    if (parent >= 0) below[parent] += below[row];
    if (!children.get(parent)?.push(row)) children.set(parent, [row]);
  }
  const pending = children.get(-1) ?? [];
  for (let row = pending.pop(); row !== undefined; row = pending.pop()) {
    visit(row < 0 ? ~row : row, row < 0 ? -below[~row] : below[row]);
    if (row < 0) continue;
    pending.push(~row);
    for (const child of children.get(row) ?? []) pending.push(child);
  }
}

/**
 * @param {Run} whole
 * @param {Float64Array} own By stack.
 * @returns {Run}
 */
function runOfStacks(whole, own) {
  const [self, inclusive, calls] = [0, 1, 2].map(() => new Float64Array(functions.length));
  const [byFunction, byCallee, byLine, ownLines] = [0, 1, 2, 3].map(() => new OnceInStack());
  const lineOf = profile.stackLines ?? [];
  /** @type {Map<number, {cost: number, callee: number}>} */
  const costliest = new Map();
  walkStacks(own, (row, cost) => {
    const [fn, parent] = [functionOfStack(row), parentOfStack(row)];
    byFunction.pass(fn, 0, cost);
    if (cost > 0 && own[row] > 0) {
      self[fn] += own[row];
      for (const sign of [1, -1]) ownLines.pass(fn, lineOf[row], sign * own[row]);
    }
    if (parent < 0) return;
    const key = functionOfStack(parent) * KEY_BASE + lineOf[parent];
    byCallee.pass(functionOfStack(parent), fn, cost);
    byLine.pass(functionOfStack(parent), lineOf[parent], cost);
    if (cost > (costliest.get(key)?.cost ?? 0)) costliest.set(key, { cost, callee: fn });
  });
  for (const { first, cost } of byFunction.sums.values()) inclusive[first] = cost;
  const total = self.reduce((sum, cost) => sum + cost, 0);
  const stacks = new Array(3 * own.length);
  own.forEach((cost, row) => {
    stacks[3 * row] = parentOfStack(row);
    stacks[3 * row + 1] = functionOfStack(row);
    stacks[3 * row + 2] = cost;
  });
  const part = {
    ...profile,
    events: [{ ...profile.events[whole.column], total }],
    stacks,
    lines: [...ownLines.sums.values()].flatMap(({ first, second, cost }) => {
      return [first, functions[first].file, second, cost];
    }),
    calls: [...byCallee.sums.values()].flatMap(({ first, second, cost }) => [first, second, 0, cost]),
    callLines: [...byLine.sums].flatMap(([key, { first, second, cost }]) => {
      return [first, second, cost, costliest.get(key)?.callee ?? -1];
    }),
  };
  return { ...whole, profile: part, column: 0, total, self, inclusive, calls };
}

/**
 * @param {Costs} whole
 * @param {import("./timeline.js").Span[]} spans
 * @param {number} track Or -1 for all.
 * @param {number} label From 1, or 0 for any.
 * @param {number} scale What a tick costs.
 */
function runInTime(whole, spans, track, label, scale) {
  const own = new Float64Array(stackRows.length / STACK_WIDTH);
  for (const each of track < 0 ? tracks : [tracks[track]]) {
    const { rows } = each;
    /** @type {(row: number, weight: number) => void} */
    const add = (row, weight) => {
      if (whole.name === "Waiting" && rows[row + TICK.state] !== WAITING_STATE) return;
      if (!label || rows[row + TICK.label] === label) own[rows[row + TICK.stack]] += weight * scale;
    };
    for (const span of spans) forEachTickIn(each, span, add);
  }
  return runOfStacks(whole.now, own);
}

/**
 * @param {Costs} whole
 * @param {number} label
 */
function runOfLabel({ now }, label) {
  const own = new Float64Array(stackRows.length / STACK_WIDTH);
  const rows = profile.labelled ?? [];
  for (let at = 0; at < rows.length; at += STACK_WIDTH) {
    if (rows[at] === label) own[rows[at + 1]] += rows[at + 2 + now.column];
  }
  return runOfStacks(now, own);
}

/** @param {Run[]} runs The old and the new. Returns rows as in the profile's `lineChanges`. */
function lineChangesOf(runs) {
  /** @type {Map<number, number[]>} */
  const rows = new Map();
  /** @type {(id: number, line: number, column: number, cost: number) => void} */
  const add = (id, line, column, cost) => {
    const row = rows.get(id * KEY_BASE + line) ?? [id, functions[id].file, line, 0, 0, 0, 0, 0];
    rows.set(id * KEY_BASE + line, row);
    row[column] += cost;
  };
  runs.forEach((run, side) => {
    forEachLine(run, (id, _, line, cost) => add(id, line, 4 + 2 * side, cost));
    forEachCallLine(run, (id, line, cost) => add(id, line, 5 + 2 * side, cost));
  });
  return [...rows.values()].flat();
}

/**
 * The mean of the chosen frames against that of the middle half of the frames around them, as
 * times. Frames further off may be of another scene.
 * @param {Costs} whole
 * @param {import("./timeline.js").GameFrame[]} chosen
 * @param {number} label
 * @returns {Costs}
 */
function againstUsual(whole, chosen, label) {
  const REACH = 60;
  const [first, last] = [chosen[0].number - REACH, chosen[chosen.length - 1].number + REACH];
  const near = framesBySlowness.filter(({ number }) => number >= first && number <= last);
  const quarter = Math.floor(near.length / 4);
  const usual = near.slice(quarter, near.length - quarter);
  const [old, now] = [usual, chosen].map((frames) => {
    return runInTime(whole, frames, 0, label, (profile.sampling?.nanoseconds ?? 0) / frames.length);
  });
  const lineChanges = lineChangesOf([old, now]);
  return { name: whole.name, isTime: true, suffix: " per frame", now, old, lineChanges, isPart: true };
}

/**
 * @param {Costs} whole
 * @param {string} range
 * @param {number} track
 * @param {number} label
 * @param {boolean} comparesFrames
 * @returns {Costs}
 */
export function costsOfPart(whole, range, track, label, comparesFrames) {
  const chosen = range && comparesFrames ? framesIn(spanOf(range)) : [];
  if (chosen.length > 0) return againstUsual(whole, chosen, label);
  if (range || track >= 0) {
    return { ...whole, now: runInTime(whole, [spanOf(range)], track, label, 1), isPart: true };
  }
  return label ? { ...whole, now: runOfLabel(whole, label), isPart: true } : whole;
}
