// Draws the strip: a bar for each frame, with marks, and below them counters and other threads.

import { fitText, penFor, themeColour } from "./canvas.js";
import { byId } from "./dom.js";
import { formatCost } from "./format.js";
import { TICK, WAITING_STATE, counters, firstPast, framesBySlowness } from "./timeline.js";
import { gameFrames, marks, spanOf, tracks } from "./timeline.js";

export const stripCanvas = /** @type {HTMLCanvasElement} */ (byId("strip"));

const BARS_HEIGHT = 46;
const LANE_HEIGHT = 15;
const MOST_COUNTERS = 8;
const MOST_THREADS = 6;
const wholeSpan = spanOf("");

/** A frame is marked if it is among the slowest five, and takes half as long again as most. */
export const slowFrames = framesBySlowness.slice(0, 5).filter(({ busy }) => {
  return busy > 1.5 * framesBySlowness[framesBySlowness.length >> 1].busy;
});

/** @param {number} microseconds */
export function formatMicroseconds(microseconds) {
  return formatCost(1000 * microseconds, true);
}

/** @param {number} x */
export function timeAtStrip(x) {
  const share = Math.max(0, Math.min(1, x / stripCanvas.clientWidth));
  return wholeSpan.from + share * (wholeSpan.to - wholeSpan.from);
}

/** @param {number} width */
function placerOf(width) {
  const scale = width / (wholeSpan.to - wholeSpan.from || 1);
  return (/** @type {number} */ time) => (time - wholeSpan.from) * scale;
}

/**
 * Heights follow the square root, or one long hitch would flatten every other frame.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 */
function paintFrames(pen, width) {
  const xOf = placerOf(width);
  const tallest = Math.sqrt(framesBySlowness[0].busy || 1);
  /** @type {(frame: import("./timeline.js").GameFrame, narrowest: number) => void} */
  const paint = ({ from, to, busy }, narrowest) => {
    const height = Math.max(1, ((BARS_HEIGHT - 8) * Math.sqrt(busy)) / tallest);
    const wide = xOf(to) - xOf(from);
    const inner = Math.max(narrowest, wide > 3 ? wide - 1 : wide);
    pen.fillRect(Math.min(xOf(from), width - inner), BARS_HEIGHT - height, inner, height);
  };
  pen.fillStyle = themeColour("frame");
  // Of the frames in one column of pixels, only the slowest shows.
  const taken = new Uint8Array(Math.ceil(width) + 1);
  for (const frame of framesBySlowness) {
    const column = Math.floor(xOf(frame.from));
    if (!taken[column] || xOf(frame.to) - xOf(frame.from) > 1) paint(frame, 1);
    taken[column] = 1;
  }
  pen.fillStyle = themeColour("slow");
  for (const frame of slowFrames) paint(frame, 3);
}

/**
 * The share of each column of pixels in which a thread was sampled at work.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {import("./timeline.js").Track} track
 * @param {number} bottom
 * @param {number} height
 */
function paintActivity(pen, width, { start, end, rows }, bottom, height) {
  const xOf = placerOf(width);
  const busy = new Float32Array(Math.ceil(width));
  start.forEach((time, tick) => {
    if (rows[tick * TICK.width + TICK.state] === WAITING_STATE) return;
    const [left, right] = [Math.max(0, xOf(time)), xOf(end[tick])];
    for (let x = Math.floor(left); x < right; x++) {
      busy[x] += Math.min(right, x + 1) - Math.max(left, x);
    }
  });
  pen.fillStyle = themeColour("frame");
  busy.forEach((share, x) => pen.fillRect(x, bottom, 1, -height * Math.min(1, share)));
}

/**
 * Each column of pixels has the greatest value in it, between the counter's own extremes.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {import("./timeline.js").Counter} counter
 * @param {number} bottom
 */
function paintCounter(pen, width, { times, values }, bottom) {
  const xOf = placerOf(width);
  const columns = new Float64Array(Math.ceil(width) + 1).fill(-Infinity);
  let [least, most] = [Infinity, -Infinity];
  values.forEach((value, at) => {
    const x = Math.max(0, Math.floor(xOf(times[at])));
    columns[x] = Math.max(columns[x], value);
    [least, most] = [Math.min(least, value), Math.max(most, value)];
  });
  pen.fillStyle = themeColour("curve");
  let held = -Infinity;
  columns.forEach((value, x) => {
    if (value > -Infinity) held = value;
    if (held === -Infinity) return;
    pen.fillRect(x, bottom, 1, -1 - (LANE_HEIGHT - 3) * ((held - least) / (most - least || 1)));
  });
  return least === most ? formatValue(most) : `${formatValue(least)} to ${formatValue(most)}`;
}

/** @param {number} value */
function formatValue(value) {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 10 });
}

/** @param {number} time Each counter's name and its value then. */
export function countersAt(time) {
  return counters.slice(0, MOST_COUNTERS).flatMap(({ name, times, values }) => {
    const at = firstPast(times.length, (index) => times[index] > time) - 1;
    return at < 0 ? [] : [[name, formatValue(values[at])]];
  });
}

/** All that stays as the selection changes. It is drawn again for a new width or theme. */
export function paintStrip() {
  const width = stripCanvas.clientWidth;
  const [curves, threads] = [counters.slice(0, MOST_COUNTERS), tracks.slice(1, 1 + MOST_THREADS)];
  const unshown = counters.length + tracks.length - 1 - curves.length - threads.length;
  const lanes = curves.length + threads.length + Math.sign(unshown);
  const pen = penFor(stripCanvas, width, BARS_HEIGHT + lanes * LANE_HEIGHT);
  pen.font = pen.font.replace("12px", "11px");
  if (gameFrames.length > 0) paintFrames(pen, width);
  else paintActivity(pen, width, tracks[0], BARS_HEIGHT, BARS_HEIGHT - 8);
  pen.fillStyle = themeColour("accent");
  for (const x of new Set(marks.map(({ time }) => Math.round(placerOf(width)(time))))) {
    pen.fillRect(x - 2, 0, 5, 5);
  }
  let bottom = BARS_HEIGHT + LANE_HEIGHT;
  /** @param {string} text */
  const finishLane = (text) => {
    pen.fillStyle = themeColour("text");
    pen.fillText(fitText(pen, text, width / 2), 4, bottom - LANE_HEIGHT / 2 + 1);
    bottom += LANE_HEIGHT;
  };
  for (const counter of curves) {
    finishLane(`${counter.name}: ${paintCounter(pen, width, counter, bottom)}`);
  }
  for (const track of threads) {
    paintActivity(pen, width, track, bottom, LANE_HEIGHT - 2);
    finishLane(`Thread ${track.name}`);
  }
  if (unshown > 0) finishLane(`${unshown} more counters or threads`);
}

/**
 * @param {HTMLElement} box
 * @param {import("./timeline.js").Span} span
 */
export function placeOverStrip(box, { from, to }) {
  const xOf = placerOf(100);
  box.style.left = `${xOf(from)}%`;
  box.style.width = `${xOf(to) - xOf(from)}%`;
}
