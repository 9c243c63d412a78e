// Colours one line of Lua. Each line stands alone, so the inside of a long comment reads as code.

import { element } from "./dom.js";

const LONGEST_LINE = 1000;
const LUA_KEYWORDS =
  "and|break|do|else|elseif|end|false|for|function|goto|if|in|local|nil|not|or|repeat|return|" +
  "then|true|until|while";
const LUA_TOKEN = new RegExp(
  String.raw`(--.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b(?:${LUA_KEYWORDS})\b)`,
);

/** @param {string} line */
export function highlight(line) {
  const shown = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  return shown.split(LUA_TOKEN).map((text, index) => {
    if (index % 2 === 0) return text;
    if (text.startsWith("-")) return element("span", "comment", text);
    return element("span", /^["']/.test(text) ? "string" : "keyword", text);
  });
}
