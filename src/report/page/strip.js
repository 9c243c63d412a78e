// The strip's panel: choosing a frame or a range, by pointer, keys and buttons.

import { isDark } from "./colours.js";
import { byId, element, isBrowserKey, setText } from "./dom.js";
import { formatCount } from "./format.js";
import { memo } from "./memo.js";
import { state, update } from "./state.js";
import { countersAt, formatMicroseconds, paintStrip, placeOverStrip } from "./strip_paint.js";
import { slowFrames, stripCanvas, timeAtStrip } from "./strip_paint.js";
import { framesBySlowness, framesIn, gameFrames, marks, rangeOf } from "./timeline.js";
import { spanOf, timeline, tracks } from "./timeline.js";
import { hideTooltip, placeTooltip } from "./tooltip.js";

/** @typedef {import("./timeline.js").GameFrame} GameFrame */

/** Pixels within which a pointer means the slowest frame, and a press is no drag. */
const REACH = 3;

const refreshStrip = memo(/** @type {(...look: unknown[]) => void} */ (paintStrip));

/**
 * The changes of state that choose it. Frames are the first thread's, so the others stay out.
 * @param {GameFrame} frame
 */
function choosing(frame) {
  return { range: rangeOf(frame), track: tracks.length > 1 ? 0 : -1, fn: -1, line: -1 };
}

/** @param {number} x */
function spanNear(x) {
  return { from: timeAtStrip(x - REACH), to: timeAtStrip(x + REACH) };
}

/** @param {number} x */
function gameFrameNear(x) {
  const [under] = framesIn({ from: timeAtStrip(x), to: timeAtStrip(x) + 1 });
  const { from, to } = spanNear(x);
  if (under && under.to - under.from > to - from) return under;
  return framesIn({ from, to }).sort((a, b) => b.busy - a.busy).at(0);
}

/**
 * Where there are frames, a range has whole ones.
 * @param {number[]} ends In pixels.
 */
function draggedSpan(...ends) {
  const span = { from: timeAtStrip(Math.min(...ends)), to: timeAtStrip(Math.max(...ends)) };
  const frames = framesIn(span);
  return { from: frames.at(0)?.from ?? span.from, to: frames.at(-1)?.to ?? span.to };
}

/** @param {PointerEvent} pointer */
function describeMoment(pointer) {
  const frame = gameFrameNear(pointer.offsetX);
  const { from, to } = spanNear(pointer.offsetX);
  const time = frame?.to ?? timeAtStrip(pointer.offsetX);
  const facts = frame ? [["Busy", formatMicroseconds(frame.busy)]] : [];
  if (frame) facts.push(["In all", formatMicroseconds(frame.to - frame.from)]);
  const near = marks.filter((mark) => {
    return mark.time >= Math.min(from, frame?.from ?? from) && mark.time <= Math.max(to, time);
  });
  facts.push(...countersAt(time), ...near.slice(0, 8).map(({ text }) => ["Mark", text]));
  const title = frame ? `Frame ${formatCount(frame.number)}` : formatMicroseconds(time);
  placeTooltip(pointer, { title, facts, advice: "Click for a frame, or drag over a range" });
}

function watchStripPointer() {
  /** @type {number | null} */
  let pressedAt = null;
  stripCanvas.addEventListener("pointerdown", ({ button, offsetX, pointerId }) => {
    if (button !== 0) return;
    pressedAt = offsetX;
    stripCanvas.setPointerCapture(pointerId);
  });
  stripCanvas.addEventListener("pointermove", (pointer) => {
    describeMoment(pointer);
    if (pressedAt === null || Math.abs(pointer.offsetX - pressedAt) <= REACH) return;
    byId("strip-range").hidden = false;
    placeOverStrip(byId("strip-range"), draggedSpan(pressedAt, pointer.offsetX));
  });
  stripCanvas.addEventListener("pointerup", ({ offsetX }) => {
    if (pressedAt === null) return;
    const frame = gameFrameNear(offsetX);
    if (Math.abs(offsetX - pressedAt) > REACH) {
      update({ range: rangeOf(draggedSpan(pressedAt, offsetX)), fn: -1, line: -1 });
    } else {
      update(frame ? choosing(frame) : {});
    }
    pressedAt = null;
  });
  stripCanvas.addEventListener("pointerleave", hideTooltip);
}

/** @param {KeyboardEvent} press */
function onStripKey(press) {
  const step = new Map([["ArrowLeft", -1], ["ArrowRight", 1]]).get(press.key);
  if (!step || isBrowserKey(press) || gameFrames.length === 0) return;
  const chosen = state.range ? framesIn(spanOf(state.range)).at(step < 0 ? 0 : -1) : undefined;
  const next = chosen ? gameFrames[chosen.number - gameFrames[0].number + step] : gameFrames[0];
  if (next) update(choosing(next), false);
  press.preventDefault();
}

export function goToNextSlowFrame() {
  const rank = framesBySlowness.findIndex((frame) => rangeOf(frame) === state.range);
  const next = framesBySlowness[(rank + 1) % framesBySlowness.length];
  if (next) update(choosing(next));
}

export function showWholeRecording() {
  update({ range: "", track: -1, usual: false });
}

export function toggleUsual() {
  if (gameFrames.length < 2) return;
  const frame = state.range ? {} : choosing(framesBySlowness[0]);
  update({ ...frame, usual: !state.usual, chart: false, fn: -1, line: -1 });
}

export function toggleChart() {
  if (timeline) update({ chart: !state.chart, usual: false });
}

export function watchStrip() {
  if (!timeline) return;
  document.body.classList.add("has-timeline");
  byId("usual").hidden = gameFrames.length < 2;
  byId("slowest").hidden = slowFrames.length === 0;
  for (const frame of slowFrames) {
    const text = `${formatCount(frame.number)}: ${formatMicroseconds(frame.busy)}`;
    const button = element("button", "", text);
    button.addEventListener("click", () => update(choosing(frame)));
    byId("slowest").append(button);
  }
  byId("whole").addEventListener("click", showWholeRecording);
  byId("usual").addEventListener("click", toggleUsual);
  byId("in-time").addEventListener("click", toggleChart);
  stripCanvas.addEventListener("keydown", onStripKey);
  new ResizeObserver(() => requestAnimationFrame(showStrip)).observe(stripCanvas);
  watchStripPointer();
}

function describeRange() {
  const span = spanOf(state.range);
  const frames = framesIn(span);
  const times = `${formatMicroseconds(span.from)} to ${formatMicroseconds(span.to)}`;
  if (frames.length === 0) return times;
  const [first, last] = [frames[0], frames[frames.length - 1]].map(({ number }) => formatCount(number));
  if (frames.length === 1) return `Frame ${first}: ${formatMicroseconds(frames[0].busy)}`;
  const mean = frames.reduce((sum, { busy }) => sum + busy, 0) / frames.length;
  return `Frames ${first} to ${last}: ${formatMicroseconds(mean)} each`;
}

export function showStrip() {
  if (!timeline) return;
  refreshStrip(stripCanvas.clientWidth, devicePixelRatio, isDark());
  byId("strip-range").hidden = !state.range;
  placeOverStrip(byId("strip-range"), spanOf(state.range));
  setText("range", describeRange());
  byId("whole").setAttribute("aria-disabled", String(!state.range && state.track < 0));
  byId("usual").setAttribute("aria-pressed", String(state.usual));
  byId("in-time").setAttribute("aria-pressed", String(state.chart));
  byId("slowest").querySelectorAll("button").forEach((button, rank) => {
    button.setAttribute("aria-pressed", String(rangeOf(slowFrames[rank]) === state.range));
  });
}
