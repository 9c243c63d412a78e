// The embedded profile. On a diff page the functions of both runs share one numbering.

import { byId } from "./dom.js";

/** @typedef {Record<string, number>} States The samples in each state of the VM. */

/**
 * @typedef {object} Profile
 * @property {string | null} creator
 * @property {string | null} command
 * @property {string} mode Such as "trace" or "sample".
 * @property {string | null} vm
 * @property {number} recordings
 * @property {boolean} countsCalls
 * @property {string[][]} notes Keys and values.
 * @property {Record<string, number>} figures
 * @property {{name: string, unit: string | null, total: number, isPeak?: boolean}[]} events
 * @property {{name: string, source: string[] | null, withheld?: boolean, changed?: boolean,
 *   noRoom?: boolean}[]} files
 * @property {boolean} sourceEmbedded
 * @property {{name: string, file: number, line: number, calls: number, self: number[],
 *   inclusive: number[], outdated?: boolean, meaning?: string, states?: States}[]} functions An
 *   outdated one ran as another version of its file had it. One with a meaning is no function.
 * @property {{nanoseconds: number, enough: number, states: States, hints: string[]}} [sampling]
 *   The time of a sample or 0, and how many it takes to be trusted.
 * @property {number[]} lines Rows of function, file, line and a cost per event.
 * @property {number[]} calls Rows of caller, callee, calls and a cost per event.
 * @property {number[]} callLines Rows of function, line, the cost of its calls per event, and its
 *   costliest callee per event.
 * @property {number[]} nodes Rows of function or -1, and own cost per event. A function that is
 *   entered again, or a C function with several callers, has several.
 * @property {number[]} edges Rows of calling node or -1, called node and a cost per event.
 * @property {number[] | null} stacks Rows of parent row or -1, function and own cost per event.
 * @property {number[]} [stackLines] With labels or a timeline: the line of each stack's frame.
 * @property {string[]} [labels] They are numbered from 1.
 * @property {number[]} [labelled] Rows of label, stack and own cost per event.
 * @property {Timeline} [timeline]
 * @property {Profile} [old] The run that this one is compared with.
 * @property {number[]} [match] For each old function, its new index or -1.
 * @property {string[]} [warnings] Of the comparison, with those of both runs.
 * @property {string} [event] The event to show first.
 * @property {boolean} [perRecording] Whether the runs are compared by their average recording.
 * @property {number[]} [lineChanges] For `event`: rows of function, file, line, old line, and then
 *   for the old run and the new the own cost and that of calls. The old line is 0 unless that line
 *   is gone, and then `line` is the one that it stood after.
 */

/**
 * @typedef {object} Timeline Times are microseconds.
 * @property {number} from
 * @property {number} to
 * @property {{name: string, ticks: number[]}[]} tracks Ticks are rows of the gap since the row
 *   before, length, stack, weight, state and label.
 * @property {number} firstFrame
 * @property {number[]} frames Rows of end, length and busy time.
 * @property {number[]} notes Rows of time, track, text, and a counter's value or for a mark null.
 * @property {string[]} texts
 */

/**
 * One run, seen through one event.
 * @typedef {object} Run
 * @property {Profile} profile
 * @property {number} column The event's place among the costs.
 * @property {number} divisor What every cost and count of its profile is to be divided by.
 * @property {number} total
 * @property {number[]} ids For each of its functions, the index in `functions`.
 * @property {Float64Array} self By index in `functions`, as are the next two.
 * @property {Float64Array} inclusive
 * @property {Float64Array} calls
 */

/**
 * `suffix` follows a cost in prose, as " bytes" does. A time is spelt with its own unit.
 * `lineChanges` is as in the profile, if the lines of the two runs are compared.
 * @typedef {{name: string, isTime: boolean, suffix: string, now: Run, old: Run | null,
 *   lineChanges?: number[], isPart?: boolean}} Costs
 */

/** @type {Profile} */
export const profile = JSON.parse(byId("data").textContent ?? "");

/**
 * `file` is -1 for a function that only the old run has.
 * @type {{name: string, path: string, file: number, line: number, outdated?: boolean,
 *   meaning?: string, states?: States}[]}
 */
export const functions = profile.functions.map((entry) => {
  const { name, file, line, outdated, meaning, states } = entry;
  return { name, path: profile.files[file].name, file, line, outdated, meaning, states };
});

export const isHeap = profile.mode === "heap";

// A path has no file, so its commonest type stands for one, and gives it its colour.
if (isHeap) {
  const most = new Float64Array(functions.length);
  for (let at = 0; at < profile.lines.length; at += 3 + profile.events.length) {
    const [id, file, , bytes] = profile.lines.slice(at, at + 4);
    if (bytes > most[id]) [most[id], functions[id].path] = [bytes, profile.files[file].name];
  }
}

const newIds = functions.map((_, id) => id);
const oldIds = profile.old ? adoptFunctions(profile.old, profile.match ?? []) : [];

/** The events that can be shown: on a diff page, those of both runs. */
export const eventNames = profile.events
  .map(({ name }) => name)
  .filter((name) => !profile.old || profile.old.events.some((event) => event.name === name));

export const countsCalls = profile.countsCalls && (profile.old?.countsCalls ?? true);

/**
 * @param {Profile} old
 * @param {number[]} match
 */
function adoptFunctions(old, match) {
  return old.functions.map(({ name, file, line }, index) =>
    match[index] >= 0
      ? match[index]
      : functions.push({ name, path: old.files[file].name, file: -1, line }) - 1,
  );
}

/**
 * @param {Profile} source
 * @param {number[]} ids
 * @param {string} name
 * @returns {Run}
 */
function runOf(source, ids, name) {
  const column = source.events.findIndex((event) => event.name === name);
  const divisor = profile.perRecording && !source.events[column].isPeak ? source.recordings : 1;
  const [self, inclusive, calls] = [0, 1, 2].map(() => new Float64Array(functions.length));
  source.functions.forEach((entry, index) => {
    self[ids[index]] += entry.self[column] / divisor;
    inclusive[ids[index]] += entry.inclusive[column] / divisor;
    calls[ids[index]] += entry.calls / divisor;
  });
  const total = source.events[column].total / divisor;
  return { profile: source, column, divisor, total, ids, self, inclusive, calls };
}

/** @param {Profile["events"][number]} event */
export function isTimeEvent({ name, unit }) {
  // Another tool's event has its name for a unit.
  return unit === "nanoseconds" && unit !== name;
}

/**
 * @param {string} name One of `eventNames`.
 * @returns {Costs}
 */
export function costsOf(name) {
  const now = runOf(profile, newIds, name);
  const old = profile.old ? runOf(profile.old, oldIds, name) : null;
  const unit = profile.events[now.column].unit || name;
  const isTime = isTimeEvent(profile.events[now.column]);
  const isAverage = profile.perRecording && !profile.events[now.column].isPeak;
  const suffix = (isTime ? "" : ` ${unit}`) + (isAverage ? " per recording" : "");
  const lineChanges = name === profile.event ? profile.lineChanges : undefined;
  return { name, isTime, suffix, now, old, lineChanges };
}

/**
 * @param {Run} run
 * @param {(caller: number, callee: number, cost: number, calls: number) => void} visit
 */
export function forEachCall({ profile: { calls, events }, ids, column, divisor }, visit) {
  for (let at = 0; at < calls.length; at += 3 + events.length) {
    const cost = calls[at + 3 + column] / divisor;
    visit(ids[calls[at]], ids[calls[at + 1]], cost, calls[at + 2] / divisor);
  }
}

/**
 * @param {Run} run
 * @param {(id: number, line: number, cost: number, costliestCallee: number) => void} visit
 */
export function forEachCallLine({ profile: { callLines, events }, ids, column, divisor }, visit) {
  for (let at = 0; at < callLines.length; at += 2 + 2 * events.length) {
    const callee = ids[callLines[at + 2 + events.length + column]] ?? -1;
    visit(ids[callLines[at]], callLines[at + 1], callLines[at + 2 + column] / divisor, callee);
  }
}

/**
 * @param {Run} run
 * @param {(id: number, file: number, line: number, cost: number) => void} visit
 */
export function forEachLine(run, visit) {
  const { lines, events } = run.profile;
  for (let at = 0; at < lines.length; at += 3 + events.length) {
    const cost = lines[at + 3 + run.column] / run.divisor;
    visit(run.ids[lines[at]], lines[at + 1], lines[at + 2], cost);
  }
}

/** @param {number} id */
export function placeOf(id, { short = false } = {}) {
  const { path, line } = functions[id];
  const shown = short ? path.slice(path.lastIndexOf("/") + 1) : path;
  return line > 0 ? `${shown}:${line}` : shown;
}

/**
 * A part of a profile lists only the functions that ran in it.
 * @param {Costs} costs
 * @param {number} id
 */
export function isListed({ now, old, isPart }, id) {
  return Boolean(!isPart || now.inclusive[id] || old?.inclusive[id]);
}
