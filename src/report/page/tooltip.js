// What a frame costs, in words: beside the pointer, and in the status line.

import { byId, definitions, element } from "./dom.js";
import { formatComparison, formatCost, formatCount, formatShare } from "./format.js";
import { nameOf } from "./paint.js";
import { countsCalls, functions, isHeap, placeOf } from "./profile.js";
import { remarkOn, splitOf } from "./samples.js";

const tooltipBox = byId("tooltip");

/**
 * @param {import("./tree.js").FrameTree} tree
 * @param {import("./tree.js").Frame} frame
 */
export function describeFrame({ costs, stacks }, frame) {
  const about = stacks.estimated && frame.parent ? "≈ " : "";
  const { isTime, suffix } = costs;
  if (costs.old) return `${about}${formatComparison(frame.old, frame.cost, isTime)}${suffix}`;
  const share = formatShare(frame.cost, costs.now.total);
  return `${about}${formatCost(frame.cost, isTime)}${suffix} (${share}${remarkOn(frame.cost)})`;
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 * @param {"self" | "inclusive" | "calls"} measure
 */
export function describeFunction({ now, old, isTime }, id, measure) {
  const value = now[measure][id];
  if (old) return formatComparison(old[measure][id], value, isTime && measure !== "calls");
  if (measure === "calls") return formatCount(value);
  return `${formatCost(value, isTime)} (${formatShare(value, now.total)}${remarkOn(value)})`;
}

export function hideTooltip() {
  tooltipBox.hidden = true;
}

/**
 * @param {import("./tree.js").FrameTree} tree
 * @param {import("./tree.js").Frame} frame
 * @param {MouseEvent} pointer
 */
export function showTooltip(tree, frame, { clientX, clientY }) {
  const { fn } = frame;
  const facts = [[isHeap ? "Held" : "This frame", describeFrame(tree, frame)]];
  if (fn >= 0 && isHeap) {
    facts.push(["Self", describeFunction(tree.costs, fn, "self")]);
    facts.push(["Path", functions[fn].name.slice(-400)]);
  } else if (fn >= 0) {
    facts.push(["Self, all frames", describeFunction(tree.costs, fn, "self")]);
    facts.push(["Inclusive, all frames", describeFunction(tree.costs, fn, "inclusive")]);
    if (countsCalls) facts.push(["Calls, all frames", describeFunction(tree.costs, fn, "calls")]);
    const split = splitOf(functions[fn].states).join(", ");
    if (split && !functions[fn].meaning) facts.push(["Self, by state", split]);
  }
  const place = fn < 0 ? "The whole profile" : (functions[fn].meaning ?? placeOf(fn).slice(-400));
  tooltipBox.replaceChildren(
    element("b", "", nameOf(frame).slice(0, 400)),
    element("p", "muted", place),
    element("dl", "", ...definitions(facts)),
    element("p", "muted", `Click for the ${isHeap ? "types" : "source"}, double-click to zoom`),
  );
  tooltipBox.hidden = false;
  const { offsetWidth, offsetHeight } = tooltipBox;
  const x = Math.max(4, Math.min(clientX + 14, innerWidth - offsetWidth - 20));
  const y = clientY + offsetHeight + 24 < innerHeight ? clientY + 18 : clientY - offsetHeight - 10;
  tooltipBox.style.translate = `${x}px ${y}px`;
}
