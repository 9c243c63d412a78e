// The cells that the function table, the callers and the callees share.

import { cell, element } from "./dom.js";
import { changeClass, formatChange, formatColumn, formatComparison } from "./format.js";
import { formatCost, formatCount, formatGrowth, formatShare } from "./format.js";
import { functions, placeOf } from "./profile.js";
import { areTooFew, remarkOn, timeOf } from "./samples.js";

/**
 * A cost with its share of the total, or on a diff page its change, over a bar.
 * @param {import("./profile.js").Costs} costs
 * @param {number} cost
 * @param {number} oldCost
 */
export function costCell({ now, old, isTime, suffix }, cost, oldCost) {
  const change = cost - oldCost;
  // Other tools count a recursive call's cost again at each level, so it is no share of anything.
  const share = cost > now.total ? "" : (areTooFew(cost) ? "~" : "") + formatShare(cost, now.total);
  const amount = formatColumn(cost, isTime) + (timeOf(cost) && ` · ${timeOf(cost)}`);
  const [main, aside] = old
    ? [formatChange(change, isTime), change ? formatGrowth(oldCost, cost, isTime) : ""]
    : [share || amount, share && amount];
  const parts = [element("span", "main", main), element("span", "aside", aside)];
  const made = cell(`number ${old ? changeClass(change) : ""}`, parts[old ? 0 : 1], " ");
  made.append(parts[old ? 1 : 0]);
  made.title = (old ? formatComparison(oldCost, cost, isTime) : formatCost(cost, isTime)) + suffix;
  made.title += remarkOn(cost);
  const bar = Math.abs(change) / Math.max(now.total, old?.total ?? 0, 1);
  made.style.setProperty("--bar", `${100 * Math.min(bar, 1)}%`);
  return made;
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} calls
 * @param {number} oldCalls
 */
export function callsCell({ old }, calls, oldCalls) {
  const text = old ? formatChange(calls - oldCalls) : formatColumn(calls);
  const made = cell("number calls", text);
  made.title = `${old ? formatComparison(oldCalls, calls) : formatCount(calls)} calls`;
  return made;
}

/**
 * @param {number} id
 * @param {string} [remark] Shown in place of the function's file.
 */
export function nameCell(id, remark = functions[id].meaning ?? placeOf(id, { short: true })) {
  const { name, meaning } = functions[id];
  const made = cell("name", element("span", "function", name), " ");
  made.append(element("span", "muted", remark));
  made.title = `${name}\n${meaning ?? placeOf(id)}`;
  return made;
}
