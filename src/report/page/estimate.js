// Stacks guessed from call edges. A frame's width is shared out among its node's callees (or
// callers, when inverted), so no frame outgrows its parent whatever the edges claim.

/** @typedef {import("./profile.js").Run} Run */
/** @typedef {import("./stacks.js").Stacks} Stacks */

/**
 * @typedef {object} CallGraph
 * @property {number[]} fn The function of each node, or -1.
 * @property {(Map<number, number> | undefined)[]} next The cost of each node's onward edges.
 * @property {Float64Array} starts The cost of the stacks that start at each node.
 * @property {Float64Array} ends The same for those that end there.
 */

const SMALLEST_ESTIMATED_SHARE = 1e-6;
const ESTIMATE_STEPS = 400000;

/**
 * @param {Run} run
 * @param {(caller: number, callee: number, cost: number) => void} visit Is given nodes.
 */
function forEachEdge({ profile: { edges, events }, column, divisor }, visit) {
  for (let at = 0; at < edges.length; at += 2 + events.length) {
    visit(edges[at], edges[at + 1], edges[at + 2 + column] / divisor);
  }
}

/**
 * Inclusive costs are for other tools' files, which have no root and one node for each function.
 * @param {Run} run
 */
function nodesOf(run) {
  const { nodes, events } = run.profile;
  const width = 1 + events.length;
  const fn = Array.from({ length: nodes.length / width }, (_, id) => run.ids[nodes[id * width]] ?? -1);
  const self = Float64Array.from(fn, (owner, id) =>
    owner < 0 ? 0 : nodes[id * width + 1 + run.column] / run.divisor,
  );
  const hasRoot = fn.includes(-1);
  const inclusive = Float64Array.from(fn, (owner) => (hasRoot ? 0 : run.inclusive[owner]));
  return { fn, self, inclusive };
}

/**
 * The cost with which each node is entered from outside the graph.
 * @param {Run} run
 * @param {Float64Array} inclusive
 */
function entryCosts(run, inclusive) {
  const entries = inclusive.slice();
  const stated = new Float64Array(inclusive.length);
  forEachEdge(run, (caller, callee, cost) => {
    if (caller < 0) stated[callee] += cost;
    else if (caller !== callee) entries[callee] -= cost;
  });
  return entries.map((cost, id) => Math.max(cost, stated[id]));
}

/**
 * A cycle that nothing enters would be invisible, so its costliest function becomes a start.
 * @param {CallGraph} graph
 * @param {Float64Array} inclusive
 */
function startUnreached({ next, starts }, inclusive) {
  /** @type {Set<number>} */
  const reached = new Set();
  /** @param {number} start */
  const reach = (start) => {
    const pending = [start];
    for (const id of pending) {
      if (reached.has(id)) continue;
      reached.add(id);
      next[id]?.forEach((_, callee) => pending.push(callee));
    }
  };
  starts.forEach((cost, id) => cost > 0 && reach(id));
  const rest = [...starts.keys()].filter((id) => !reached.has(id));
  for (const id of rest.sort((a, b) => inclusive[b] - inclusive[a])) {
    if (reached.has(id)) continue;
    starts[id] = inclusive[id];
    reach(id);
  }
}

/**
 * @param {Run} run
 * @param {boolean} inverted
 * @returns {CallGraph}
 */
function callGraphOf(run, inverted) {
  const { fn, self, inclusive } = nodesOf(run);
  /** @type {CallGraph["next"]} */
  const next = new Array(fn.length);
  forEachEdge(run, (caller, callee, cost) => {
    if (caller < 0 || caller === callee || cost <= 0) return;
    const [from, to] = inverted ? [callee, caller] : [caller, callee];
    const onward = (next[from] ??= new Map());
    onward.set(to, (onward.get(to) ?? 0) + cost);
  });
  if (inverted) return { fn, next, starts: self, ends: entryCosts(run, inclusive) };
  const graph = { fn, next, starts: entryCosts(run, inclusive), ends: self };
  startUnreached(graph, inclusive);
  return graph;
}

/**
 * Appends every path that is wider than `floor` and repeats no node.
 * @param {Stacks} stacks
 * @param {CallGraph} graph
 * @param {number} total
 * @param {number} floor
 * @param {number} steps
 * @returns {boolean} Whether the steps sufficed.
 */
function unfold(stacks, { fn, next, starts, ends }, total, floor, steps) {
  const started = starts.reduce((sum, cost) => sum + cost, 0);
  const scale = started > total ? total / started : 1;
  const onPath = new Uint8Array(fn.length);
  /** @type {number[]} The nodes on the path. */
  const path = [];
  /** @type {{parent: number, id: number, width: number}[]} */
  const pending = [];
  starts.forEach((cost, id) => {
    if (cost * scale > floor) pending.push({ parent: -1, id, width: cost * scale });
  });
  let last = -1;
  let left = steps;
  for (let frame = pending.pop(); frame; frame = pending.pop()) {
    const { parent, id, width } = frame;
    for (; last !== parent; last = stacks.parent[last]) onPath[path.pop() ?? 0] = 0;
    onPath[id] = 1;
    path.push(id);
    last = stacks.parent.push(parent) - 1;
    stacks.fn.push(fn[id]);
    const onward = [...(next[id] ?? [])].filter(([to]) => !onPath[to]);
    const whole = onward.reduce((sum, [, cost]) => sum + cost, ends[id]);
    let own = width;
    for (const [to, cost] of onward) {
      // Edges that close a cycle are left out, which must not inflate the others.
      const share = Math.min(cost, width * (cost / whole));
      if (share <= floor) continue;
      pending.push({ parent: last, id: to, width: share });
      own -= share;
    }
    stacks.own.push(Math.max(own, 0));
    left -= 1 + (next[id]?.size ?? 0);
    if (left < 0) return false;
  }
  return true;
}

/**
 * Paths can be exponentially many, so the narrowest are left out until the work is bounded.
 * @param {Stacks} stacks
 * @param {Run} run
 * @param {boolean} inverted
 */
export function appendEstimate(stacks, run, inverted) {
  const graph = callGraphOf(run, inverted);
  const steps = ESTIMATE_STEPS + graph.fn.length + run.profile.edges.length;
  const { length } = stacks.fn;
  let share = SMALLEST_ESTIMATED_SHARE;
  while (!unfold(stacks, graph, run.total, run.total * share, steps)) {
    stacks.parent.length = stacks.fn.length = stacks.own.length = length;
    share *= 8;
  }
}
