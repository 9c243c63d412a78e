// The flame chart: the stacks of each thread in the order of time. Each column of pixels shows the
// sample at its middle, so the work follows the screen and not the recording.

import { fitText, penFor, themeColour } from "./canvas.js";
import { byId } from "./dom.js";
import { FRAME_HEIGHT } from "./paint.js";
import { functionOfStack, parentOfStack } from "./part.js";
import { functions, placeOf, profile } from "./profile.js";
import { selectFunction, state, update } from "./state.js";
import { formatMicroseconds } from "./strip_paint.js";
import { TICK, firstPast, framesIn, marks, rangeOf, spanOf, tracks } from "./timeline.js";
import { hideTooltip, placeTooltip } from "./tooltip.js";

/** @typedef {{fn: number, row: number, x: number, width: number}} Slice */

const chartCanvas = /** @type {HTMLCanvasElement} */ (byId("chart"));

/** Browsers limit a canvas's height. */
const MOST_CHART_ROWS = 300;

/** @type {Slice[]} */
let chartSlices = [];
/** @type {() => void} */
let repaintChart = () => {};

/** @param {number} x */
function timeAtChart(x) {
  const { from, to } = spanOf(state.range);
  return from + ((to - from) * x) / chartCanvas.clientWidth;
}

/**
 * Samples come unevenly, so a gap of under one interval belongs to the one before it.
 * @param {import("./timeline.js").Track} track
 * @param {number} time
 * @returns {number[]} The functions on the stack, outermost first.
 */
function stackAt({ start, end, rows }, time) {
  const tick = firstPast(start.length, (at) => start[at] > time) - 1;
  const interval = (profile.sampling?.nanoseconds ?? 0) / 1000;
  const path = [];
  if (tick < 0 || !(time <= end[tick] || start[tick + 1] - end[tick] < interval)) return [];
  if (state.label && rows[tick * TICK.width + TICK.label] !== state.label) return [];
  for (let row = rows[tick * TICK.width + TICK.stack]; row >= 0; row = parentOfStack(row)) {
    path.push(functionOfStack(row));
  }
  return path.reverse();
}

/**
 * Adds to `chartSlices`, from that row down, and returns the number of rows taken.
 * @param {import("./timeline.js").Track} track
 * @param {number} top
 */
function sliceTrack(track, top) {
  /** @type {Slice[]} */
  const open = [];
  let rows = 0;
  for (let x = 0, { clientWidth } = chartCanvas; x < clientWidth; x++) {
    const path = stackAt(track, timeAtChart(x + 0.5)).slice(0, MOST_CHART_ROWS - top);
    const changed = open.findIndex(({ fn }, depth) => fn !== path[depth]);
    if (changed >= 0) open.length = changed;
    while (open.length < path.length) {
      const slice = { fn: path[open.length], row: top + open.length, x, width: 0 };
      open.push(slice);
      chartSlices.push(slice);
    }
    for (const slice of open) slice.width++;
    rows = Math.max(rows, path.length);
  }
  return rows;
}

/**
 * The first row has the frames, where they have room, and the marks.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {number} height
 */
function paintRuler(pen, width, height) {
  const span = spanOf(state.range);
  /** @param {number} time */
  const xOf = (time) => ((time - span.from) * width) / (span.to - span.from);
  for (const { from, to, number, busy } of framesIn(span)) {
    const left = Math.max(0, xOf(from));
    if (xOf(to) - left < 12) continue;
    pen.fillStyle = themeColour("border");
    pen.fillRect(xOf(to) - 1, 0, 1, height);
    pen.fillStyle = themeColour("muted");
    const text = `Frame ${number}: ${formatMicroseconds(busy)}`;
    if (xOf(to) - left > 60) pen.fillText(fitText(pen, text, xOf(to) - left - 9), left + 5, 10);
  }
  pen.fillStyle = themeColour("accent");
  let free = 0;
  for (const { time, text } of marks) {
    if (xOf(time) < free || xOf(time) > width) continue;
    const fitted = fitText(pen, text, 200);
    pen.fillRect(xOf(time), FRAME_HEIGHT, 2, FRAME_HEIGHT - 3);
    pen.fillText(fitted, xOf(time) + 5, 1.5 * FRAME_HEIGHT - 1);
    free = xOf(time) + pen.measureText(fitted).width + 10;
  }
}

/**
 * @param {import("./colours.js").Palette} palette
 * @param {Uint8Array | null} matches
 */
function paintChart(palette, matches) {
  const width = chartCanvas.clientWidth;
  /** @type {[string, number][]} */
  const headings = [];
  let rows = marks.length > 0 ? 2 : 1;
  chartSlices = [];
  for (const track of state.track < 0 ? tracks : [tracks[state.track]]) {
    const top = rows + Number(tracks.length > 1);
    const taken = top < MOST_CHART_ROWS ? sliceTrack(track, top) : 0;
    if (taken > 0 && top > rows) headings.push([`Thread ${track.name}`, rows]);
    if (taken > 0) rows = top + taken;
  }
  const pen = penFor(chartCanvas, width, rows * FRAME_HEIGHT);
  const ink = themeColour("text");
  for (const [text, row] of headings) {
    pen.fillText(fitText(pen, text, width), 5, (row + 0.5) * FRAME_HEIGHT);
  }
  paintRuler(pen, width, rows * FRAME_HEIGHT);
  for (const { fn, row, x, width: wide } of chartSlices) {
    const y = row * FRAME_HEIGHT;
    pen.globalAlpha = matches && !matches[fn] ? 0.3 : 1;
    pen.fillStyle = palette.fill({ fn, cost: 0, old: 0 });
    pen.fillRect(x, y, wide > 2 ? wide - 1 : wide, FRAME_HEIGHT - 1);
    pen.fillStyle = ink;
    if (fn === state.fn) pen.strokeRect(x + 0.5, y + 0.5, Math.max(0, wide - 2), FRAME_HEIGHT - 2);
    if (wide >= 26) pen.fillText(fitText(pen, functions[fn].name, wide - 9), x + 5, y + 10);
  }
  performance.mark("painted");
}

/** @param {MouseEvent} pointer */
function sliceUnder({ offsetX, offsetY }) {
  const under = Math.floor(offsetY / FRAME_HEIGHT);
  return chartSlices.find(({ row, x, width }) => row === under && offsetX >= x && offsetX < x + width);
}

/** @param {Slice} slice */
function spanOfSlice({ x, width }) {
  return { from: timeAtChart(x), to: timeAtChart(x + width) };
}

export function watchChart() {
  let clickWasStep = false;
  new ResizeObserver(() => requestAnimationFrame(() => repaintChart())).observe(byId("chart-scroll"));
  chartCanvas.addEventListener("mouseleave", hideTooltip);
  chartCanvas.addEventListener("mousemove", (pointer) => {
    const slice = sliceUnder(pointer);
    chartCanvas.style.cursor = slice ? "pointer" : "";
    if (!slice) return hideTooltip();
    const { from, to } = spanOfSlice(slice);
    placeTooltip(pointer, {
      title: functions[slice.fn].name,
      remark: functions[slice.fn].meaning ?? placeOf(slice.fn),
      facts: [["For about", formatMicroseconds(to - from)], ["From", formatMicroseconds(from)]],
      advice: "Click for the source, double-click to zoom",
    });
  });
  chartCanvas.addEventListener("click", (pointer) => {
    const slice = sliceUnder(pointer);
    if (slice && pointer.detail < 2) clickWasStep = selectFunction(slice.fn);
  });
  chartCanvas.addEventListener("dblclick", (pointer) => {
    const slice = sliceUnder(pointer);
    if (slice) update({ range: rangeOf(spanOfSlice(slice)) }, !clickWasStep);
  });
}

/**
 * @param {import("./colours.js").Palette} palette
 * @param {Uint8Array | null} matches
 */
export function showChart(palette, matches) {
  byId("chart-scroll").hidden = !state.chart;
  byId("flame-scroll").hidden = state.chart;
  repaintChart = state.chart ? () => paintChart(palette, matches) : () => {};
  repaintChart();
}
