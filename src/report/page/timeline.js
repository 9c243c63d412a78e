// The timeline, unpacked. Times are microseconds from the start of the recording.

import { profile } from "./profile.js";

/**
 * One thread's ticks, in the order of time.
 * @typedef {object} Track
 * @property {string} name
 * @property {Float64Array} start
 * @property {Float64Array} end
 * @property {number[]} rows As in the profile; read them with TICK.
 */

/** @typedef {{from: number, to: number}} Span */
/** @typedef {Span & {number: number, busy: number}} GameFrame */
/** @typedef {{name: string, times: number[], values: number[]}} Counter */

export const TICK = { width: 6, stack: 2, weight: 3, state: 4, label: 5 };
export const WAITING_STATE = 5;

export const { timeline } = profile;

/** @type {Track[]} */
export const tracks = (timeline?.tracks ?? []).map(({ name, ticks: rows }) => {
  const [start, end] = [0, 1].map(() => new Float64Array(rows.length / TICK.width));
  for (let tick = 0, time = 0; tick < start.length; tick++) {
    start[tick] = time += rows[tick * TICK.width];
    end[tick] = time += rows[tick * TICK.width + 1];
  }
  return { name, start, end, rows };
});

/** @type {GameFrame[]} */
export const gameFrames = [];
/** @type {{time: number, text: string}[]} */
export const marks = [];
/** @type {Counter[]} */
export const counters = [];

if (timeline) {
  const { frames, firstFrame, notes, texts } = timeline;
  for (let at = 0; at < frames.length; at += 3) {
    const [to, busy] = [frames[at], frames[at + 2]];
    gameFrames.push({ number: firstFrame + at / 3, from: to - frames[at + 1], to, busy });
  }
  /** @type {Map<number, Counter>} */
  const found = new Map();
  for (let at = 0; at < notes.length; at += 4) {
    const [time, track, text, value] = [notes[at], notes[at + 1], notes[at + 2], notes[at + 3]];
    const name = texts[text] + (track > 0 ? ` (${tracks[track].name})` : "");
    const key = text * tracks.length + track;
    if (value === null) {
      marks.push({ time, text: name });
      continue;
    }
    const counter = found.get(key) ?? { name, times: [], values: [] };
    if (counter.times.push(time) === 1) found.set(key, counter);
    counter.values.push(value);
  }
  for (const counter of found.values()) counters.push(counter);
}

export const framesBySlowness = gameFrames.slice().sort((a, b) => b.busy - a.busy);

/**
 * The first index for which `isPast` holds, as it does for all later ones; or `count`.
 * @param {number} count
 * @param {(index: number) => boolean} isPast
 */
export function firstPast(count, isPast) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {Span} span Names it in the URL. */
export function rangeOf({ from, to }) {
  return `${Math.round(from)}-${Math.round(to)}`;
}

/**
 * @param {string} range
 * @returns {Span} All of the timeline, unless the text is a range within it.
 */
export function spanOf(range) {
  const [from, to] = range.split("-").map(Number);
  const whole = { from: timeline?.from ?? 0, to: timeline?.to ?? 0 };
  return from >= whole.from && to <= whole.to && from < to ? { from, to } : whole;
}

/** @param {Span} span The frames that it touches. */
export function framesIn({ from, to }) {
  const first = firstPast(gameFrames.length, (at) => gameFrames[at].to > from);
  return gameFrames.slice(first, firstPast(gameFrames.length, (at) => gameFrames[at].from >= to));
}

/**
 * Ticks that straddle an end are shared out as the command does it.
 * @param {Track} track
 * @param {Span} span
 * @param {(row: number, weight: number) => void} visit Gets the place in `rows`.
 */
export function forEachTickIn({ start, end, rows }, { from, to }, visit) {
  /** @type {(tick: number, time: number) => number} */
  const until = (tick, time) => {
    const weight = rows[tick * TICK.width + TICK.weight];
    if (time >= end[tick] || time <= start[tick]) return time >= end[tick] ? weight : 0;
    return Math.round((weight * (time - start[tick])) / (end[tick] - start[tick]));
  };
  const first = firstPast(end.length, (tick) => end[tick] > from);
  for (let tick = first; tick < end.length && start[tick] <= to; tick++) {
    visit(tick * TICK.width, until(tick, to) - until(tick, from));
  }
}
