// What was measured, on which VM, and what was dropped.

import { byId, definitions, element, setText } from "./dom.js";
import { changeClass, formatCost, formatCount, formatGrowth, formatPlural } from "./format.js";
import { words } from "./heap.js";
import { isTimeEvent, profile } from "./profile.js";
import { hints, splitOf } from "./samples.js";

/** @typedef {import("./profile.js").Profile} Profile */

const MODE_WORDS = new Map([
  ["trace", "Traced"],
  ["sample", "Sampled"],
  ["memory", "Allocations followed"],
  ["heap", "Heap walked"],
]);

const EMPTY_ADVICE = new Map([
  [
    "sample",
    "The recording ended before the first sample. Record for longer, or use the tracer, " +
      "which counts even the shortest run.",
  ],
  ["memory", "No allocation was sampled. Record for longer, or with a lower rate."],
]);

/** @param {Profile} run */
function summaryOf({ mode, vm, recordings, figures, notes, functions: listed }) {
  const parts = [`${MODE_WORDS.get(mode) ?? "Recorded"} on ${vm ?? "an unknown VM"}`];
  parts.push(formatPlural(listed.length, words.row));
  parts.push(...notes.filter(([key]) => key === "Part").map(([, text]) => `only ${text}`));
  if (recordings > 1) parts.push(formatPlural(recordings, "recording"));
  const cpu = figures["CPU microseconds"];
  if (cpu > 0) parts.push(`${(cpu / 1000).toFixed(1)} ms of CPU`);
  return parts.join(" · ");
}

/** @param {Profile["events"][number]} event */
function totalOf(event) {
  const { total, unit } = event;
  return isTimeEvent(event) ? formatCost(total, true) : `${formatCount(total)} ${unit ?? ""}`;
}

/** @param {Profile} run */
function factsOf(run) {
  return [
    ["Command", run.command ?? ""],
    ["Recording", summaryOf(run)],
    ...run.events.map((event) => [event.name, totalOf(event)]),
    ...Object.entries(run.figures).map(([name, value]) => [name, formatCount(value)]),
    ...run.notes,
    ["Written by", run.creator ?? ""],
  ].filter(([, value]) => value);
}

/** @param {Profile} run */
function warningsOf({ notes }) {
  return notes.filter(([key]) => key === "Warning").map(([, text]) => text);
}

export function showHeader() {
  const { old } = profile;
  const title = profile.command || "Lua profile";
  const facts = factsOf(profile);
  const warnings = profile.warnings ?? warningsOf(profile);
  if (old) {
    for (const [term, value] of factsOf(old)) facts.push([`Old run: ${term}`, value]);
  }
  const heading = old ? `Changes in ${title}` : title;
  document.title = `${heading} – lua-callgrind`;
  setText("title", heading);
  setText("summary", summaryOf(profile));
  setText("states", splitOf(profile.sampling?.states).join(" · "));
  byId("hints").hidden = hints.length === 0;
  byId("hints").append(...hints.map((hint) => element("li", "", element("b", "", "Hint: "), hint)));
  byId("title").title = heading;
  byId("facts").replaceChildren(...definitions(facts));
  byId("warnings").hidden = warnings.length === 0;
  for (const text of warnings) {
    byId("warnings").append(element("li", "", element("b", "", "Warning: "), text));
  }
}

/** @param {import("./profile.js").Costs} costs */
export function showTotal({ now, old, isTime, suffix }) {
  const total = element("b", "", formatCost(now.total, isTime));
  if (!old) {
    byId("total").replaceChildren(total, suffix);
    return;
  }
  const tone = `badge ${changeClass(now.total - old.total)}`;
  const growth = element("b", tone, formatGrowth(old.total, now.total, isTime));
  byId("total").replaceChildren(`${formatCost(old.total, isTime)} → `, total, `${suffix} `, growth);
}

/** @param {import("./profile.js").Costs | null} costs Those that are zero, or null if all are. */
export function showEmpty(costs) {
  const advice =
    EMPTY_ADVICE.get(profile.mode) ??
    "No Lua code ran during the recording. Check that the code to measure runs between " +
      "callgrind.start() and callgrind.stop(), or profile a whole script with " +
      "lua-callgrind run -o app.html app.lua.";
  const title = `No cost in ${costs?.isPart ? "this part" : costs?.name}`;
  const other = `Choose another ${costs?.isPart ? "part" : "event"} to see the rest of the profile.`;
  setText("empty-title", costs ? title : "Nothing was recorded");
  setText("empty-advice", costs ? other : advice);
  byId("empty").hidden = false;
}
