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
function describeFunction({ now, old, isTime }, id, measure) {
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
export function showTooltip(tree, frame, pointer) {
  const { fn } = frame;
  const facts = [[isHeap ? "Held" : "This frame", describeFrame(tree, frame)]];
  if (fn >= 0 && isHeap) {
    facts.push(["Self", describeFunction(tree.costs, fn, "self")]);
    facts.push(["Path", functions[fn].name.slice(-400)]);
  } else if (fn >= 0) {
    facts.push(["Self, all frames", describeFunction(tree.costs, fn, "self")]);
    facts.push(["Inclusive, all frames", describeFunction(tree.costs, fn, "inclusive")]);
    if (countsCalls && !tree.costs.isPart) facts.push(["Calls, all frames", describeFunction(tree.costs, fn, "calls")]);
    const split = splitOf(tree.costs.isPart ? {} : functions[fn].states).join(", ");
    if (split && !functions[fn].meaning) facts.push(["Self, by state", split]);
  }
  const place = fn < 0 ? "The whole profile" : (functions[fn].meaning ?? placeOf(fn).slice(-400));
  const advice = `Click for the ${isHeap ? "types" : "source"}, double-click to zoom`;
  placeTooltip(pointer, { title: nameOf(frame), remark: place, facts, advice });
}

/**
 * @param {MouseEvent} pointer
 * @param {{title: string, remark?: string, facts: string[][], advice: string}} content
 */
export function placeTooltip({ clientX, clientY }, { title, remark = "", facts, advice }) {
  tooltipBox.replaceChildren(
    element("b", "", title.slice(0, 400)),
    element("p", "muted", remark),
    element("dl", "", ...definitions(facts)),
    element("p", "muted", advice),
  );
  tooltipBox.hidden = false;
  const { offsetWidth, offsetHeight } = tooltipBox;
  const x = Math.max(4, Math.min(clientX + 14, innerWidth - offsetWidth - 20));
  const y = clientY + offsetHeight + 24 < innerHeight ? clientY + 18 : clientY - offsetHeight - 10;
  tooltipBox.style.translate = `${x}px ${y}px`;
}
