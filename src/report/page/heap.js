// What the page says of a heap profile, which has paths and types in place of functions and lines.

import { formatCost, formatShare } from "./format.js";
import { forEachLine, isHeap, profile } from "./profile.js";

export const words = isHeap
  ? { row: "path", above: "Holder", below: "Holds" }
  : { row: "function", above: "Callers", below: "Callees" };

/** Rewords the parts of the page that never change. */
export function wordForHeap() {
  if (!isHeap) return;
  document.body.classList.add("heap");
  for (const part of document.querySelectorAll("[data-heap]")) {
    const { heap, heapIn } = /** @type {HTMLElement} */ (part).dataset;
    for (const place of (heapIn ?? "text").split(" ")) {
      if (place === "text") part.textContent = heap ?? "";
      else part.setAttribute(place, heap ?? "");
    }
  }
}

/**
 * A path's own size by type, in prose.
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
export function typesOf({ now, suffix }, id) {
  /** @type {[string, number][]} */
  const types = [];
  forEachLine(now, (owner, file, _, cost) => {
    if (owner === id && cost > 0) types.push([profile.files[file].name.slice(1, -1), cost]);
  });
  types.sort((a, b) => b[1] - a[1]);
  const parts = types.slice(0, 12).map(([name, cost]) => {
    return `${name}, ${formatCost(cost, false)}${suffix} (${formatShare(cost, now.self[id])})`;
  });
  return parts.length > 0 ? `By type: ${parts.join("; ")}.` : "Only the old profile has this path.";
}
