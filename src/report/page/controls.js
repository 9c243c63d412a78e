// The toolbar, and the keys that work everywhere.

import { byId, isBrowserKey } from "./dom.js";
import { revealing, toggleInverted } from "./flame.js";
import { countsCalls, eventNames, isHeap, profile } from "./profile.js";
import { matchFunctions } from "./search.js";
import { focusDetails, goToNextHotLine } from "./source.js";
import { state, update } from "./state.js";
import { goToNextSlowFrame, showWholeRecording, toggleChart, toggleUsual } from "./strip.js";
import { stepThroughTable } from "./table.js";
import { tracks } from "./timeline.js";

const eventChoice = /** @type {HTMLSelectElement} */ (byId("event"));
const colourChoice = /** @type {HTMLSelectElement} */ (byId("colour"));
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const aboutBox = /** @type {HTMLDialogElement} */ (byId("about"));
const trackChoice = /** @type {HTMLSelectElement} */ (byId("track"));
const labelChoice = /** @type {HTMLSelectElement} */ (byId("label"));

let shownFunction = -1;

function chooseEvent() {
  // An estimate's rows differ from event to event, so its frames' keys do not carry over.
  const keepsFrames = profile.stacks && profile.old?.stacks !== null;
  const frames = keepsFrames ? {} : { zoom: "", frame: "", scope: "" };
  update({ event: eventChoice.value, line: -1, ...frames });
}

function search() {
  const matches = matchFunctions(searchBox.value);
  const frame = matches ? revealing((id) => matches[id]) : {};
  update({ search: searchBox.value, ...frame }, !state.search);
}

/** @param {boolean} [isStep] */
function showInGraph(isStep) {
  update({ ...revealing((id) => id === shownFunction), fn: shownFunction, chart: false }, isStep);
}

function toggleLines() {
  if (!isHeap) update({ lines: !state.lines });
}

function resetZoom() {
  update({ zoom: "", scope: "", frame: state.scope ? "" : state.frame });
}

function goBackOneLevel() {
  if (state.zoom || state.scope) resetZoom();
  else if (state.search || (!state.range && state.track < 0)) update({ search: "" });
  else showWholeRecording();
}

/** @type {Record<string, () => void>} */
const PAGE_KEYS = {
  0: () => byId("strip").focus(),
  1: () => byId("flame").focus(),
  2: () => byId(byId("lines").hidden ? "functions" : "lines").focus(),
  3: focusDetails,
  "/": () => {
    searchBox.focus();
    searchBox.select();
  },
  "?": () => aboutBox.showModal(),
  i: toggleInverted,
  h: goToNextHotLine,
  g: showInGraph,
  l: toggleLines,
  s: goToNextSlowFrame,
  t: toggleChart,
  u: toggleUsual,
  Escape: goBackOneLevel,
};

/** @param {KeyboardEvent} press */
function onPageKey(press) {
  if (isBrowserKey(press) || aboutBox.open) return;
  if (press.target !== searchBox) {
    if (!(press.key in PAGE_KEYS)) return;
    PAGE_KEYS[press.key]();
  } else if (press.key === "Enter") {
    stepThroughTable(press.shiftKey ? -1 : 1);
    if (state.fn >= 0) showInGraph(false);
  } else if (press.key === "Escape") {
    update({ search: "" });
    byId("flame").focus();
  } else {
    return;
  }
  press.preventDefault();
}

export function watchAbout() {
  byId("about-open").addEventListener("click", () => aboutBox.showModal());
}

export function watchControls() {
  for (const name of eventNames) eventChoice.add(new Option(name, name));
  tracks.forEach(({ name }, track) => trackChoice.add(new Option(name, String(track))));
  profile.labels?.forEach((name, at) => labelChoice.add(new Option(name, String(at + 1))));
  byId("track-label").hidden = tracks.length < 2;
  byId("label-label").hidden = !profile.labels?.length;
  trackChoice.addEventListener("change", () => update({ track: Number(trackChoice.value), usual: false }));
  labelChoice.addEventListener("change", () => update({ label: Number(labelChoice.value), fn: -1, line: -1 }));
  eventChoice.addEventListener("change", chooseEvent);
  colourChoice.addEventListener("change", () => update({ colour: colourChoice.value }));
  searchBox.addEventListener("input", search);
  byId("invert").addEventListener("click", toggleInverted);
  byId("reset").addEventListener("click", resetZoom);
  byId("by-line").addEventListener("click", toggleLines);
  byId("in-graph").addEventListener("click", () => showInGraph());
  byId("hottest").addEventListener("click", goToNextHotLine);
  document.addEventListener("keydown", onPageKey);
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} selected
 */
export function showControls({ old, isPart }, selected) {
  shownFunction = selected;
  byId("colour-label").hidden = Boolean(old) || isHeap;
  document.body.classList.toggle("diff", Boolean(old));
  document.body.classList.toggle("no-calls", !countsCalls || Boolean(isPart));
  trackChoice.value = String(state.track);
  labelChoice.value = String(state.label);
  eventChoice.value = state.event;
  colourChoice.value = state.colour;
  if (searchBox.value !== state.search) searchBox.value = state.search;
  byId("invert").setAttribute("aria-pressed", String(state.inverted));
  byId("reset").setAttribute("aria-disabled", String(!state.zoom && !state.scope));
}
