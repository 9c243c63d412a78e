// The function table. On a diff page it is sorted by the size of the change.

import { callsCell, costCell, nameCell } from "./cells.js";
import { byId } from "./dom.js";
import { RowList } from "./list.js";
import { memo } from "./memo.js";
import { functions, isListed } from "./profile.js";
import { focusDetails } from "./source.js";
import { selectFunction, state, update } from "./state.js";

const SORT_COLUMNS = ["self", "inclusive", "calls", "name"];
const functionList = new RowList("functions", "function-rows");
export const currentOrder = memo(sortFunctions);

/**
 * @param {import("./profile.js").Costs} costs
 * @param {string} sort
 * @returns {(a: number, b: number) => number}
 */
function comparerOf({ now, old }, sort) {
  if (sort === "name") {
    const { compare } = new Intl.Collator("en");
    return (a, b) => compare(functions[a].name, functions[b].name);
  }
  const measure = /** @type {"self" | "inclusive" | "calls"} */ (sort);
  const sizes = now[measure].map((value, id) => Math.abs(value - (old ? old[measure][id] : 0)));
  return (a, b) => sizes[b] - sizes[a] || now.inclusive[b] - now.inclusive[a];
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {Uint8Array | null} matches
 * @param {string} sort
 * @param {boolean} reversed
 */
function sortFunctions(costs, matches, sort, reversed) {
  const order = [...functions.keys()].filter((id) => (!matches || matches[id]) && isListed(costs, id));
  order.sort(comparerOf(costs, sort));
  return reversed ? order.reverse() : order;
}

/** @param {number} direction Selects the next or the previous function listed, going round. */
export function stepThroughTable(direction) {
  const { count, selected, select } = functionList.content;
  if (count > 0) select?.(state.fn < 0 ? 0 : (selected + direction + count) % count, true);
}

export function watchTable() {
  for (const sort of SORT_COLUMNS) {
    byId(`sort-${sort}`).addEventListener("click", () => {
      update({ sort, reversed: sort === state.sort && !state.reversed });
    });
  }
}

let listedOrder = /** @type {number[]} */ ([]);

/**
 * @param {import("./profile.js").Costs} costs
 * @param {Uint8Array | null} matches
 * @param {number} selected
 * @param {string} sort
 * @param {boolean} reversed
 */
export function showTable(costs, matches, selected, sort, reversed) {
  const { now, old } = costs;
  const order = currentOrder(costs, matches, sort, reversed);
  for (const column of SORT_COLUMNS) {
    const direction = reversed === (column === "name") ? "descending" : "ascending";
    const header = byId(`sort-${column}`).parentElement;
    header?.setAttribute("aria-sort", column === sort ? direction : "none");
  }
  byId("no-functions").hidden = order.length > 0 || !matches;
  /** @type {import("./list.js").ListContent} */
  const content = {
    count: order.length,
    selected: order.indexOf(selected),
    cells(index) {
      const id = order[index];
      return [
        costCell(costs, now.self[id], old?.self[id] ?? 0),
        costCell(costs, now.inclusive[id], old?.inclusive[id] ?? 0),
        callsCell(costs, now.calls[id], old?.calls[id] ?? 0),
        nameCell(id),
      ];
    },
    select: (index, clicked) => selectFunction(order[index], clicked),
    follow: focusDetails,
  };
  // A new order is read from its top.
  functionList.show(content, order === listedOrder || listedOrder.length === 0);
  listedOrder = order;
}
