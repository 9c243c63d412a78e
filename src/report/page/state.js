// What the page shows. It lives in the URL's hash, so Back, reload and links all work.

import { eventNames, functions, profile } from "./profile.js";

const defaultState = {
  event: eventNames.find((name) => name === profile.event) ?? eventNames[0],
  inverted: false,
  colour: "file",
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
 */
export function update(changes, isStep = true) {
  Object.assign(state, changes);
  const query = new URLSearchParams();
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(state))) {
    if (state[key] !== defaultState[key]) query.set(key, String(state[key]));
  }
  if (query.toString() !== location.hash.slice(1)) {
    try {
      history[isStep ? "pushState" : "replaceState"](null, "", `#${query}`);
    } catch {
      // Sandboxed previews and rate limits refuse this. The page works without history.
    }
  }
  stateListener();
}

/**
 * @param {number} fn
 * @param {boolean} [isStep]
 */
export function selectFunction(fn, isStep) {
  update({ fn, frame: "", line: -1 }, isStep);
}

/** @param {() => void} listener Called now, and after every change. */
export function watchState(listener) {
  const follow = () => {
    readHash();
    listener();
  };
  stateListener = listener;
  window.addEventListener("popstate", follow);
  follow();
}
