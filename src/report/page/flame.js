// The flame graph's panel: pointer, keys and status line.

import { showChart } from "./chart.js";
import { isDark, paletteOf, showLegend } from "./colours.js";
import { byId, isBrowserKey, setText } from "./dom.js";
import { formatPlural, formatShare } from "./format.js";
import { words } from "./heap.js";
import { memo } from "./memo.js";
import { FRAME_HEIGHT, flameCanvas, flameScroll, nameOf, paintFlame } from "./paint.js";
import { isListed } from "./profile.js";
import { matchedCost } from "./stacks.js";
import { state, update } from "./state.js";
import { describeFrame, hideTooltip, showTooltip } from "./tooltip.js";
import { FrameTree, keyOf, widthOf } from "./tree.js";

/** @typedef {import("./tree.js").Frame} Frame */

/** @type {import("./paint.js").Scene} */
let flameScene;
/** @type {import("./paint.js").Box[]} */
let paintedBoxes = [];
let paintedWindow = "";
/** @type {Frame | undefined} Scrolling to it would move it from under a double click. */
let clickedFrame;

const currentTree = memo(
  /** @type {(costs: import("./profile.js").Costs, inverted: boolean, scope: string) => FrameTree} */
  (costs, inverted, scope) => new FrameTree(costs, inverted, scope),
);
const currentPalette = memo(paletteOf);
const refreshLegend = memo(showLegend);
const refreshMatches = memo(showMatches);
const refreshZoom = memo(scrollToZoom);
const refreshScroll = memo(scrollToFrame);

function flameWindow() {
  const { clientWidth, clientHeight, scrollTop } = flameScroll;
  return [clientWidth, clientHeight, scrollTop, devicePixelRatio].join();
}

function repaintFlame() {
  paintedWindow = flameWindow();
  paintedBoxes = paintFlame(flameScene);
  hideTooltip();
}

/** @param {Frame} frame */
function scrollToFrame(frame) {
  const y = frame.depth * FRAME_HEIGHT;
  const { scrollTop, clientHeight } = flameScroll;
  if (frame === clickedFrame) return;
  if (y >= scrollTop && y + FRAME_HEIGHT <= scrollTop + clientHeight) return;
  byId("flame-space").style.height = `${y + clientHeight}px`;
  flameScroll.scrollTop = y - clientHeight / 2;
}

/** @param {Frame} zoom Goes to the top if there would be little room for what is below it. */
function scrollToZoom({ depth }) {
  const y = Math.max(0, depth - 1) * FRAME_HEIGHT;
  const { scrollTop, clientHeight } = flameScroll;
  if (y >= scrollTop && y < scrollTop + clientHeight / 2) return;
  byId("flame-space").style.height = `${y + clientHeight}px`;
  flameScroll.scrollTop = y;
}

/**
 * @param {FrameTree} tree
 * @param {Uint8Array | null} matches
 */
function showMatches({ stacks, costs }, matches) {
  if (!matches) {
    setText("matches", "");
    return;
  }
  const count = matches.filter((flag, id) => flag && isListed(costs, id)).length;
  // An estimate's widths are no measure, so it gives the table's figures.
  const isOwn = stacks.estimated && count > 1;
  const figures = isOwn ? costs.now.self : costs.now.inclusive;
  const cost = stacks.estimated
    ? figures.reduce((sum, figure, id) => sum + figure * matches[id], 0)
    : matchedCost(stacks, matches);
  const whole = (costs.old ? "the new total" : "the total") + (isOwn ? " in themselves" : "");
  const found = `${formatPlural(count, words.row)}, ${formatShare(cost, costs.now.total)} of ${whole}`;
  setText("matches", count > 0 ? found : "No match");
}

/** @param {MouseEvent} pointer */
function frameUnder({ offsetX, offsetY }) {
  const depth = Math.floor((offsetY + flameScroll.scrollTop) / FRAME_HEIGHT);
  return paintedBoxes.find(
    ({ frame, x, width }) => frame.depth === depth && offsetX >= x && offsetX < x + width,
  )?.frame;
}

/** @param {Frame} frame The changes of state that select it. */
function selecting(frame) {
  return { frame: keyOf(frame), fn: frame.fn, line: -1 };
}

/**
 * The changes of state that bring one of these functions' frames into view. They zoom only if it is
 * outside the zoomed frame, or too narrow to see.
 * @param {(id: number) => unknown} isWanted
 */
export function revealing(isWanted) {
  const VISIBLE_SHARE = 0.02;
  const frame = flameScene.tree.widest(isWanted);
  let zoom = frame;
  if (!frame.parent) return {};
  while (zoom !== flameScene.zoom && zoom.parent) {
    if (widthOf(frame) < VISIBLE_SHARE * widthOf(zoom.parent)) break;
    zoom = zoom.parent;
  }
  clickedFrame = undefined;
  return { frame: keyOf(frame), zoom: keyOf(zoom) };
}

/** An inverted graph has the stacks of the zoomed frame alone, and the way back is to that frame. */
export function toggleInverted() {
  const { tree, zoom } = flameScene;
  const fresh = { inverted: !state.inverted, chart: false, frame: "" };
  if (!state.inverted) {
    update({ ...fresh, scope: keyOf(zoom), zoom: "" });
  } else if (state.scope || !zoom.parent) {
    update({ ...fresh, scope: "", zoom: state.scope });
  } else {
    const upright = currentTree(tree.costs, false, "");
    update({ ...fresh, zoom: keyOf(upright.widest((id) => id === zoom.fn)) });
  }
}

/**
 * @param {Frame} frame
 * @param {number} direction
 * @returns {Frame | undefined} The next one drawn at its depth, else its next sibling.
 */
function frameBeside(frame, direction) {
  if (!frame.parent) return undefined;
  const drawn = paintedBoxes
    .filter((box) => box.frame.depth === frame.depth)
    .sort((a, b) => a.x - b.x)
    .map((box) => box.frame);
  const siblings = flameScene.tree.childrenOf(frame.parent);
  const sibling = siblings[siblings.indexOf(frame) + direction];
  return sibling ?? (drawn.includes(frame) ? drawn[drawn.indexOf(frame) + direction] : undefined);
}

/** @param {KeyboardEvent} press */
function onFlameKey(press) {
  const { tree, zoom } = flameScene;
  const selected = state.frame || !zoom.parent ? flameScene.selected : zoom;
  /** @type {Record<string, () => Frame | null | undefined>} */
  const moves = {
    ArrowUp: () => selected.parent,
    ArrowDown: () => tree.childrenOf(selected)[0],
    ArrowLeft: () => frameBeside(selected, -1),
    ArrowRight: () => frameBeside(selected, 1),
    Home: () => tree.root,
  };
  if (isBrowserKey(press)) return;
  clickedFrame = undefined;
  if (press.key === "Enter" || press.key === " ") {
    update({ zoom: keyOf(selected) });
  } else if (press.key in moves) {
    const target = moves[press.key]();
    // A step sideways out of the zoomed frame takes the zoom along.
    const leaves = target && target.depth <= zoom.depth && target.depth === selected.depth;
    if (target) update({ ...selecting(target), zoom: leaves ? keyOf(target) : state.zoom }, false);
  } else {
    return;
  }
  press.preventDefault();
}

export function watchFlame() {
  let clickWasStep = false;
  const follow = () => {
    if (flameWindow() !== paintedWindow) repaintFlame();
  };
  new ResizeObserver(() => requestAnimationFrame(follow)).observe(flameScroll);
  flameScroll.addEventListener("scroll", follow);
  flameCanvas.addEventListener("keydown", onFlameKey);
  flameCanvas.addEventListener("mouseleave", hideTooltip);
  flameCanvas.addEventListener("mousemove", (pointer) => {
    const frame = frameUnder(pointer);
    flameCanvas.style.cursor = frame ? "pointer" : "";
    if (frame) showTooltip(flameScene.tree, frame, pointer);
    else hideTooltip();
  });
  flameCanvas.addEventListener("click", (pointer) => {
    const frame = frameUnder(pointer);
    if (pointer.detail > 1) return;
    clickedFrame = frame;
    clickWasStep = Boolean(frame && update(selecting(frame)));
  });
  flameCanvas.addEventListener("dblclick", () => {
    if (!clickedFrame) return;
    update({ ...selecting(clickedFrame), zoom: keyOf(clickedFrame) }, !clickWasStep);
  });
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {Uint8Array | null} matches
 */
export function showFlame(costs, matches) {
  const tree = currentTree(costs, state.inverted, state.scope);
  const palette = currentPalette(costs, state.colour, isDark());
  const zoom = tree.find(state.zoom);
  const selected = tree.find(state.frame);
  flameScene = { tree, zoom, selected, marked: state.fn, matches, palette };
  const described = state.frame ? selected : zoom;
  byId("estimate").hidden = !tree.stacks.estimated;
  setText("selection", state.chart ? "In the order of time" : nameOf(described));
  setText("selection-cost", state.chart ? "" : describeFrame(tree, described));
  showChart(palette, matches);
  refreshLegend(palette);
  refreshMatches(tree, matches);
  refreshZoom(zoom);
  refreshScroll(described);
  repaintFlame();
}
