// The toolbar, and the keys that work everywhere.

import { byId, isBrowserKey } from "./dom.js";
import { countsCalls, eventNames, isHeap, profile } from "./profile.js";
import { goToNextHotLine } from "./source.js";
import { state, update } from "./state.js";
import { stepThroughTable } from "./table.js";

const eventChoice = /** @type {HTMLSelectElement} */ (byId("event"));
const colourChoice = /** @type {HTMLSelectElement} */ (byId("colour"));
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const aboutBox = /** @type {HTMLDialogElement} */ (byId("about"));

function toggleInverted() {
  update({ inverted: !state.inverted, zoom: "", frame: "" });
}

function chooseEvent() {
  // An estimate's rows differ from event to event, so its frames' keys do not carry over.
  const keepsFrames = profile.stacks && profile.old?.stacks !== null;
  update({ event: eventChoice.value, ...(keepsFrames ? {} : { zoom: "", frame: "" }) });
}

/** @type {Record<string, () => void>} */
const PAGE_KEYS = {
  1: () => byId("flame").focus(),
  2: () => byId("functions").focus(),
  3: () => byId("source").focus(),
  "/": () => {
    searchBox.focus();
    searchBox.select();
  },
  "?": () => aboutBox.showModal(),
  i: toggleInverted,
  h: goToNextHotLine,
  Escape: () => update(state.zoom ? { zoom: "" } : { search: "" }),
};

/** @param {KeyboardEvent} press */
function onPageKey(press) {
  if (isBrowserKey(press) || aboutBox.open || press.target instanceof HTMLSelectElement) return;
  if (press.target !== searchBox) {
    if (!(press.key in PAGE_KEYS)) return;
    PAGE_KEYS[press.key]();
  } else if (press.key === "Enter") {
    stepThroughTable(press.shiftKey ? -1 : 1);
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
  byId("colour-label").hidden = Boolean(profile.old) || isHeap;
  document.body.classList.toggle("diff", Boolean(profile.old));
  document.body.classList.toggle("no-calls", !countsCalls);
  eventChoice.addEventListener("change", chooseEvent);
  colourChoice.addEventListener("change", () => update({ colour: colourChoice.value }));
  searchBox.addEventListener("input", () => update({ search: searchBox.value }, !state.search));
  byId("invert").addEventListener("click", toggleInverted);
  byId("reset").addEventListener("click", () => update({ zoom: "" }));
  byId("hottest").addEventListener("click", goToNextHotLine);
  document.addEventListener("keydown", onPageKey);
}

export function showControls() {
  eventChoice.value = state.event;
  colourChoice.value = state.colour;
  if (searchBox.value !== state.search) searchBox.value = state.search;
  byId("invert").setAttribute("aria-pressed", String(state.inverted));
  byId("reset").setAttribute("aria-disabled", String(!state.zoom));
}
