// The theme, and the colours of frames. Growth is orange and shrinkage blue, a pair that stays
// apart under every common colour blindness; the labels carry signs too.

import { byId, element } from "./dom.js";
import { functions, profile } from "./profile.js";
import { state, update } from "./state.js";

const FRAME_HUES = [32, 205, 140, 352, 265, 52, 178, 315, 88, 230, 14, 290];
const LEGEND_ENTRIES = 5;
const GREW_HUE = 28;
const SHRANK_HUE = 210;

export function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

const systemTheme = matchMedia("(prefers-color-scheme: dark)");

/** Follows the system's theme, until the button overrides it. */
export function showTheme() {
  document.documentElement.dataset.theme = state.theme || (systemTheme.matches ? "dark" : "light");
}

export function watchTheme() {
  systemTheme.addEventListener("change", () => update({ theme: "" }, false));
  byId("theme").addEventListener("click", () => update({ theme: isDark() ? "light" : "dark" }, false));
}

/**
 * @typedef {object} Palette
 * @property {(frame: {fn: number, cost: number, old: number}) => string} fill
 * @property {string[][]} legend Names and colours.
 */

/**
 * @param {number} growth From -1 for gone to 1 for new.
 * @param {boolean} dark
 */
function growthColour(growth, dark) {
  if (Math.abs(growth) < 1e-9) return dark ? "#363c46" : "#e2e5ea";
  const strength = Math.sqrt(Math.abs(growth));
  const lightness = dark ? 25 + 13 * strength : 89 - 26 * strength;
  return `hsl(${growth > 0 ? GREW_HUE : SHRANK_HUE} ${25 + 65 * strength}% ${lightness}%)`;
}

/**
 * @param {boolean} dark
 * @returns {Palette}
 */
function diffPalette(dark) {
  return {
    fill: ({ cost, old }) => growthColour((cost - old) / (Math.max(cost, old) || 1), dark),
    legend: [
      ["+ grew", growthColour(0.8, dark)],
      ["− shrank", growthColour(-0.8, dark)],
      ["same", growthColour(0, dark)],
      ["width: old plus new cost", ""],
    ],
  };
}

/** @param {string} path */
function folderOf(path) {
  if (/^\[.*\]$/s.test(path)) return path;
  return path.slice(0, path.lastIndexOf("/") + 1) || "./";
}

/**
 * The groups with their costs, the costliest first.
 * @param {string[]} groups By function.
 * @param {(id: number) => number} costOf
 */
function rankGroups(groups, costOf) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  groups.forEach((group, id) => weights.set(group, (weights.get(group) ?? 0) + costOf(id)));
  return [...weights].sort((a, b) => b[1] - a[1]);
}

/**
 * Hues go to the costliest groups first, and by the first event so that they stay put. The legend
 * follows what is shown.
 * @param {import("./profile.js").Costs} costs
 * @param {string} grouping "file" or "folder".
 * @param {boolean} dark
 * @returns {Palette}
 */
export function paletteOf({ now, old }, grouping, dark) {
  if (old) return diffPalette(dark);
  const groups = functions.map(({ path }) => (grouping === "folder" ? folderOf(path) : path));
  const ranked = rankGroups(groups, (id) => profile.functions[id].self[0]);
  const ranks = new Map(ranked.map(([group], rank) => [group, rank]));
  /** @type {(rank: number, shade: number) => string} */
  const colour = (rank, shade) =>
    `hsl(${FRAME_HUES[rank % FRAME_HUES.length]} ` +
    (dark ? `42% ${31 + shade}%)` : `68% ${79 + 1.5 * shade}%)`);
  return {
    fill: ({ fn }) =>
      fn < 0 ? growthColour(0, dark) : colour(ranks.get(groups[fn]) ?? 0, ((fn * 3) % 7) - 3),
    legend: rankGroups(groups, (id) => now.self[id])
      .slice(0, LEGEND_ENTRIES)
      .filter(([, cost]) => cost > 0)
      .map(([group]) => [group.replace(/^.*\/(?=.)/s, ""), colour(ranks.get(group) ?? 0, 0)]),
  };
}

/** @param {Palette} palette */
export function showLegend({ legend }) {
  byId("legend").replaceChildren(
    ...legend.map(([name, colour]) => {
      const entry = element("li", colour ? "swatch" : "", name);
      entry.style.setProperty("--swatch", colour);
      return entry;
    }),
  );
}
