// The frames of the flame graph. A frame's children are worked out when first asked for, so the
// work follows what is on screen: a whole inverted tree would be quadratic in the depth.

import { stacksOf } from "./stacks.js";

/**
 * @typedef {object} Frame
 * @property {number} fn -1 for the root.
 * @property {number} [under] For a root that has only the stacks under one frame, its function.
 * @property {Frame | null} parent
 * @property {number} depth
 * @property {number} row One of the rows merged into it.
 * @property {number} cost In the new run.
 * @property {number} old In the old run. The width is the sum, so both runs' frames have room.
 * @property {number[]} rows Until it has children: the rows merged into it.
 * @property {number[]} reached When climbing: the ancestor that each of those has got to.
 * @property {Frame[] | null} children Widest first.
 */

/** @param {Frame} frame */
export function widthOf(frame) {
  return frame.cost + frame.old;
}

/** @param {Frame} frame Names it in the URL. */
export function keyOf(frame) {
  return frame.parent ? `${frame.row}.${frame.depth}` : "";
}

/**
 * @param {number} fn
 * @param {Frame | null} parent
 * @param {number} row
 * @returns {Frame}
 */
function newFrame(fn, parent, row) {
  const depth = parent ? parent.depth + 1 : 0;
  return { fn, parent, depth, row, cost: 0, old: 0, rows: [], reached: [], children: null };
}

/**
 * The functions from the root to the frame that a key names.
 * @param {import("./stacks.js").Stacks} stacks
 * @param {string} key
 * @param {boolean} climbs
 */
function pathOf({ parent, fn }, key, climbs) {
  const [start, depth] = key.split(".").map(Number);
  const path = [];
  for (let row = start; row in fn; row = parent[row]) path.push(fn[row]);
  return (climbs ? path : path.reverse()).slice(0, depth ?? 0);
}

/**
 * Each row's own cost if its stack begins with the path, and else 0.
 * @param {import("./stacks.js").Stacks} stacks
 * @param {number[]} path
 */
function costsUnder({ parent, fn, own }, path) {
  const followed = new Int32Array(own.length);
  return Float64Array.from(own, (cost, row) => {
    const steps = parent[row] < 0 ? 0 : followed[parent[row]];
    if (steps === path.length) followed[row] = steps;
    else followed[row] = steps >= 0 && fn[row] === path[steps] ? steps + 1 : -1;
    return followed[row] === path.length ? cost : 0;
  });
}

export class FrameTree {
  /**
   * @param {import("./profile.js").Costs} costs
   * @param {boolean} inverted
   * @param {string} scope When inverted, the key of an upright frame whose stacks alone count.
   */
  constructor(costs, inverted, scope) {
    this.costs = costs;
    this.stacks = stacksOf(costs, inverted && !scope);
    /** Whether a frame's children are found by going from rows to their parents. */
    this.climbs = inverted && (!this.stacks.estimated || Boolean(scope));
    const { parent, own, firstOld } = this.stacks;
    const under = inverted ? pathOf(this.stacks, scope, false) : [];
    this.weights = under.length > 0 ? costsUnder(this.stacks, under) : Float64Array.from(own);
    /** Shifted by one, to hold the children of row -1. */
    this.firstChild = new Int32Array(own.length + 1).fill(-1);
    this.nextSibling = new Int32Array(own.length);
    for (let row = own.length - 1; row >= 0 && !this.climbs; row--) {
      if (parent[row] >= 0) this.weights[parent[row]] += this.weights[row];
      this.nextSibling[row] = this.firstChild[parent[row] + 1];
      this.firstChild[parent[row] + 1] = row;
    }
    this.root = newFrame(-1, null, -1);
    this.root.cost = costs.now.total;
    this.root.old = costs.old?.total ?? 0;
    if (under.length > 0) {
      const sums = [this.weights.subarray(0, firstOld), this.weights.subarray(firstOld)];
      [this.root.cost, this.root.old] = sums.map((rows) => rows.reduce((sum, cost) => sum + cost, 0));
      this.root.under = under.at(-1);
    }
    this.root.rows = this.climbs ? [...own.keys()] : [-1];
  }

  /** @param {Frame} frame */
  childrenOf(frame) {
    if (frame.children) return frame.children;
    const { parent, fn, firstOld } = this.stacks;
    /** @type {Map<number, Frame>} */
    const merged = new Map();
    /** @type {(row: number, reached: number) => void} */
    const add = (row, reached) => {
      if (reached < 0 || this.weights[row] <= 0) return;
      const child = merged.get(fn[reached]) ?? newFrame(fn[reached], frame, row);
      if (child.rows.push(row) === 1) merged.set(child.fn, child);
      if (this.climbs) child.reached.push(reached);
      if (row < firstOld) child.cost += this.weights[row];
      else child.old += this.weights[row];
    };
    frame.rows.forEach((row, index) => {
      if (this.climbs) {
        add(row, frame.parent ? parent[frame.reached[index]] : row);
        return;
      }
      for (let at = this.firstChild[row + 1]; at >= 0; at = this.nextSibling[at]) add(at, at);
    });
    frame.rows = frame.reached = [];
    frame.children = [...merged.values()].sort((a, b) => widthOf(b) - widthOf(a) || a.fn - b.fn);
    return frame.children;
  }

  /**
   * @param {string} key From `keyOf`, perhaps under another event.
   * @returns {Frame} That frame, or its nearest ancestor that has a cost.
   */
  find(key) {
    let frame = this.root;
    for (const id of pathOf(this.stacks, key, this.climbs)) {
      const child = this.childrenOf(frame).find((candidate) => candidate.fn === id);
      if (!child) break;
      frame = child;
    }
    return frame;
  }

  /**
   * @param {(id: number) => unknown} isWanted
   * @returns {Frame} One of those functions' frames with the costliest stack, or else the root.
   */
  widest(isWanted) {
    const { parent, fn } = this.stacks;
    // By row: the depth at which the tree would show a wanted function of its stack, or 0.
    const depths = new Int32Array(fn.length);
    let best = -1;
    fn.forEach((id, row) => {
      const above = parent[row] < 0 ? 0 : depths[parent[row]];
      if (!this.climbs) depths[row] = above + 1;
      else depths[row] = isWanted(id) ? 1 : above && above + 1;
      const counts = this.climbs ? depths[row] > 0 : isWanted(id);
      if (counts && this.weights[row] > (this.weights[best] ?? 0)) best = row;
    });
    return this.find(best < 0 ? "" : `${best}.${depths[best]}`);
  }
}
