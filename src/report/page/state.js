// What the page shows. It lives in the URL's hash, so Back, reload and links all work.

import { eventNames, functions, profile } from "./profile.js";

const defaultState = {
  event: eventNames.find((name) => name === profile.event) ?? eventNames[0],
  inverted: false,
  colour: "file",
  /** "light" or "dark", or else the system's. */
  theme: "",
  /** Whether the table lists lines in place of functions. */
  lines: false,
  /** The part: a range of the timeline, a track or -1, and a label from 1 or 0. */
  range: "",
  track: -1,
  label: 0,
  /** Whether the range is compared with a usual frame, or drawn in the order of time. */
  usual: false,
  chart: false,
  /** When inverted: the key of the frame that was zoomed to before, whose stacks alone count. */
  scope: "",
  search: "",
  sort: "self",
  reversed: false,
  /** The keys of the frame that fills the width, and of the selected one. */
  zoom: "",
  frame: "",
  /** The selected function, or -1 for the costliest. */
  fn: -1,
  /** The selected line, or -1 for the function's hottest. */
  line: -1,
};

/** @typedef {typeof defaultState} State */

export const state = { ...defaultState };

/** @type {() => void} */
let stateListener;

function readHash() {
  const query = new URLSearchParams(location.hash.slice(1));
  /** @type {(key: string, allowed: string[], fallback: string) => string} */
  const choice = (key, allowed, fallback) =>
    allowed.find((value) => value === query.get(key)) ?? fallback;
  /** @type {(key: string, limit: number) => number} */
  const index = (key, limit) => {
    const value = Number.parseInt(query.get(key) ?? "", 10);
    return value >= 0 && value < limit ? value : -1;
  };
  Object.assign(state, {
    event: choice("event", eventNames, defaultState.event),
    inverted: query.get("inverted") === "true",
    colour: choice("colour", ["folder"], defaultState.colour),
    theme: choice("theme", ["light", "dark"], ""),
    lines: query.get("lines") === "true",
    range: (profile.timeline && query.get("range")) || "",
    track: index("track", profile.timeline?.tracks.length ?? 0),
    label: Math.max(0, index("label", 1 + (profile.labels?.length ?? 0))),
    usual: query.get("usual") === "true",
    chart: query.get("chart") === "true" && Boolean(profile.timeline),
    scope: query.get("scope") ?? "",
    search: query.get("search") ?? "",
    sort: choice("sort", ["inclusive", "calls", "name"], defaultState.sort),
    reversed: query.get("reversed") === "true",
    zoom: query.get("zoom") ?? "",
    frame: query.get("frame") ?? "",
    fn: index("fn", functions.length),
    line: index("line", Infinity),
  });
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} [isStep] Whether Back undoes it alone. Typing and arrow keys are no steps.
 * @returns {boolean} Whether it has added a step.
 */
export function update(changes, isStep = true) {
  Object.assign(state, changes);
  const query = new URLSearchParams();
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(state))) {
    if (state[key] !== defaultState[key]) query.set(key, String(state[key]));
  }
  const isNew = query.toString() !== location.hash.slice(1);
  if (isNew) {
    try {
      history[isStep ? "pushState" : "replaceState"](null, "", `#${query}`);
    } catch {
      // Sandboxed previews and rate limits refuse this. The page works without history.
    }
  }
  stateListener();
  return isNew && isStep;
}

/**
 * @param {number} fn
 * @param {boolean} [isStep]
 */
export function selectFunction(fn, isStep) {
  return update({ fn, frame: "", line: -1 }, isStep);
}

/** @param {() => void} listener Called now, and after every change. */
export function watchState(listener) {
  stateListener = listener;
  window.addEventListener("popstate", () => {
    const { theme } = state; // Back should not undo it.
    readHash();
    update({ theme }, false);
  });
  readHash();
  listener();
}
