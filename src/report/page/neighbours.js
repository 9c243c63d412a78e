// The callers and callees of the selected function, with the cost of those calls.

import { callsCell, costCell, nameCell } from "./cells.js";
import { setText } from "./dom.js";
import { formatCount } from "./format.js";
import { words } from "./heap.js";
import { RowList } from "./list.js";
import { forEachCall } from "./profile.js";
import { selectFunction } from "./state.js";

const callerList = new RowList("callers", "caller-rows");
const calleeList = new RowList("callees", "callee-rows");

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} selected
 * @param {boolean} wantsCallers
 */
function neighboursOf({ now, old }, selected, wantsCallers) {
  /** @type {Map<number, {id: number, costs: number[], calls: number[]}>} New run, then old. */
  const found = new Map();
  (old ? [now, old] : [now]).forEach((run, side) => {
    forEachCall(run, (caller, callee, cost, calls) => {
      if ((wantsCallers ? callee : caller) !== selected) return;
      const id = wantsCallers ? caller : callee;
      const entry = found.get(id) ?? { id, costs: [0, 0], calls: [0, 0] };
      found.set(id, entry);
      entry.costs[side] += cost;
      entry.calls[side] += calls;
    });
  });
  return [...found.values()].sort(
    (a, b) => Math.abs(b.costs[0] - b.costs[1]) - Math.abs(a.costs[0] - a.costs[1]),
  );
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} selected
 */
export function showNeighbours(costs, selected) {
  for (const list of [callerList, calleeList]) {
    const entries = neighboursOf(costs, selected, list === callerList);
    const title = list === callerList ? words.above : words.below;
    setText(`${list.grid.id}-title`, `${title} (${formatCount(entries.length)})`);
    list.show({
      count: entries.length,
      selected: -1,
      cells(index) {
        const entry = entries[index];
        return [
          costCell(costs, entry.costs[0], entry.costs[1]),
          callsCell(costs, entry.calls[0], entry.calls[1]),
          nameCell(entry.id, entry.id === selected ? "recursive" : undefined),
        ];
      },
      follow: (index) => selectFunction(entries[index].id),
    });
  }
}
