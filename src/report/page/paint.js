// Draws the visible part of the flame graph. The canvas is only as large as its window.

import { fitText, penFor } from "./canvas.js";
import { byId } from "./dom.js";
import { formatGrowth, formatShare } from "./format.js";
import { functions, isHeap, placeOf } from "./profile.js";
import { widthOf } from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */
/** @typedef {{frame: Frame, x: number, width: number}} Box */

/**
 * @typedef {object} Scene
 * @property {import("./tree.js").FrameTree} tree
 * @property {Frame} zoom
 * @property {Frame} selected
 * @property {number} marked The function whose frames are all outlined, or -1.
 * @property {Uint8Array | null} matches
 * @property {import("./colours.js").Palette} palette
 */

export const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.75;
const NARROWEST_LABEL = 26;
/** Rows laid out below the window, so that there is somewhere to scroll to. */
const ROWS_AHEAD = 16;

export const flameCanvas = /** @type {HTMLCanvasElement} */ (byId("flame"));
export const flameScroll = byId("flame-scroll");

/** @param {Frame} frame */
export function nameOf(frame) {
  if (frame.under !== undefined) return `all under ${functions[frame.under].name}`;
  const name = frame.fn < 0 ? "all" : functions[frame.fn].name;
  return isHeap ? name.slice(name.lastIndexOf(";") + 1) : name;
}

/**
 * @param {Scene} scene
 * @param {number} width
 * @param {number} top The first depth in the window.
 * @param {number} bottom The last.
 */
function layOut({ tree, zoom }, width, top, bottom) {
  /** @type {Box[]} */
  const boxes = [];
  for (let frame = zoom.parent; frame; frame = frame.parent) {
    if (frame.depth >= top && frame.depth <= bottom) boxes.push({ frame, x: 0, width });
  }
  const scale = width / widthOf(zoom);
  const pending = [{ frame: zoom, x: 0, width }];
  let depth = 0;
  for (let box = pending.pop(); box; box = pending.pop()) {
    depth = Math.max(depth, box.frame.depth);
    if (box.frame.depth >= top && box.frame.depth <= bottom) boxes.push(box);
    if (box.frame.depth >= bottom + ROWS_AHEAD) continue;
    let { x } = box;
    for (const frame of tree.childrenOf(box.frame)) {
      const childWidth = widthOf(frame) * scale;
      if (childWidth < NARROWEST_FRAME) break;
      pending.push({ frame, x, width: childWidth });
      x += childWidth;
    }
  }
  return { boxes, depth };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @param {Box} box
 * @param {number} y
 */
function drawLabel(pen, { tree }, { frame, x, width }, y) {
  const { now, old, isTime } = tree.costs;
  const figure = old
    ? formatGrowth(frame.old, frame.cost, isTime)
    : formatShare(frame.cost, now.total);
  // A diff's sign comes first, since it must outlast the name in a narrow frame.
  const sign = figure === "same" ? "" : `${figure[0]} `;
  const figureWidth = pen.measureText(figure).width;
  // Every file has a "(main)", and only the place tells such names apart.
  const isVague = frame.fn >= 0 && /^\((main|anonymous)\)$/.test(nameOf(frame));
  const name = nameOf(frame) + (isVague ? ` ${placeOf(frame.fn, { short: true })}` : "");
  const hasRoom = pen.measureText(name.slice(0, 400)).width + figureWidth + 20 < width;
  const middle = y + FRAME_HEIGHT / 2;
  pen.fillText(fitText(pen, old && !hasRoom ? sign + name : name, width - 9), x + 5, middle);
  if (!hasRoom) return;
  pen.globalAlpha *= 0.75;
  pen.fillText(figure, x + width - figureWidth - 6, middle);
}

/**
 * @param {Scene} scene
 * @returns {Box[]} What was drawn.
 */
export function paintFlame(scene) {
  const { clientWidth: width, clientHeight: height, scrollTop } = flameScroll;
  const top = Math.floor(scrollTop / FRAME_HEIGHT);
  const { boxes, depth } = layOut(scene, width, top, top + Math.ceil(height / FRAME_HEIGHT));
  const spaceHeight = Math.max(scrollTop + height, (depth + 1) * FRAME_HEIGHT);
  byId("flame-space").style.height = `${spaceHeight}px`;
  const pen = penFor(flameCanvas, width, height);
  const color = pen.fillStyle;
  for (const box of boxes) {
    const { frame, x } = box;
    const y = frame.depth * FRAME_HEIGHT - scrollTop;
    const faded = scene.matches ? !scene.matches[frame.fn] : frame.depth < scene.zoom.depth;
    const inner = box.width > 2 ? box.width - 1 : box.width * 0.7;
    pen.globalAlpha = faded ? 0.3 : 1;
    pen.fillStyle = scene.palette.fill(frame);
    pen.fillRect(x, y, inner, FRAME_HEIGHT - 1);
    pen.globalAlpha = faded ? 0.65 : 1;
    pen.fillStyle = color;
    if (frame.parent && (frame === scene.selected || frame.fn === scene.marked)) {
      const edge = frame === scene.selected ? 2 : 1;
      pen.lineWidth = edge;
      pen.strokeRect(x + edge / 2, y + edge / 2, inner - edge, FRAME_HEIGHT - 1 - edge);
    }
    if (box.width >= NARROWEST_LABEL) drawLabel(pen, scene, box, y);
  }
  performance.mark("painted");
  return boxes;
}
