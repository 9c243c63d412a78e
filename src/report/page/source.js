// The source of the selected function, with heat per line.

import { byId, cell, setText } from "./dom.js";
import { changeClass, formatChange, formatColumn, formatComparison } from "./format.js";
import { formatCount, formatShare } from "./format.js";
import { comparesLines, fileCostsOf, hotLinesOf } from "./lines.js";
import { RowList } from "./list.js";
import { memo } from "./memo.js";
import { functions, placeOf, profile } from "./profile.js";
import { selectFunction, state, update } from "./state.js";
import { highlight } from "./syntax.js";

const sourceList = new RowList("source", "source-rows");
const currentFile = memo(fileCostsOf);
const currentHotLines = memo(hotLinesOf);

/** The state that "Next hot line" leads to. */
let nextHotLine = { fn: -1, line: -1 };

export function goToNextHotLine() {
  update(nextHotLine);
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
function sourceNote(costs, id) {
  const { file, path } = functions[id];
  if (file < 0) return "Only the old run has this function.";
  if (path === "[C]") return "This is a C function, so it has no Lua source.";
  if (!profile.sourceEmbedded) return "This page was written without source.";
  if (profile.files[file].withheld) {
    return "This file was left out: it is not Lua source, and is hidden or outside the root.";
  }
  if (!profile.files[file].source) return "The source was not found when this page was written.";
  if (costs.old && !comparesLines(costs)) {
    return `Lines are compared for ${profile.event} only. These are the new run's costs.`;
  }
  return "";
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {ReturnType<typeof fileCostsOf>} file
 * @param {number} line
 */
function lineCells(costs, { byLine, source, hottest }, line) {
  const { own = 0, change = 0, called = 0, callee = -1 } = byLine.get(line) ?? {};
  const compares = comparesLines(costs);
  const [first, second] = compares ? [change, own] : [own, called];
  const firstText = compares ? formatChange(first, formatColumn) : formatColumn(first);
  const cells = [
    cell(`cost heat ${compares ? changeClass(change) : ""}`, first ? firstText : ""),
    cell("cost muted", second ? formatColumn(second) : ""),
    cell("line", line > 0 ? String(line) : "–"),
    cell(`code heat ${compares ? changeClass(change) : ""}`, ...highlight(source[line - 1] ?? "")),
  ];
  if (first) {
    const heat = 0.1 + 0.9 * Math.sqrt(Math.abs(first) / hottest);
    cells[0].style.setProperty("--heat", String(heat * 0.6));
    cells[3].style.setProperty("--heat", String(heat * 0.2));
    cells[0].title = compares
      ? formatComparison(own - change, own)
      : `${formatCount(own)} ${costs.unit} (${formatShare(own, costs.now.total)})`;
  }
  if (callee >= 0) cells[1].title = `Double-click to go to ${functions[callee].name}`;
  return cells;
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
export function showSource(costs, id) {
  const file = currentFile(costs, functions[id].file);
  const hotLines = currentHotLines(costs, id, file.byLine);
  const line = state.line >= 0 ? state.line : (hotLines[0] ?? functions[id].line);
  const note = sourceNote(costs, id);
  // Without a source, line 0 alone would only repeat the function table.
  const numbers = file.numbers.some((number) => number > 0) ? file.numbers : [];
  nextHotLine = { fn: id, line: hotLines[(hotLines.indexOf(line) + 1) % hotLines.length] ?? -1 };
  setText("function-name", functions[id].name);
  setText("function-place", placeOf(id));
  setText("source-note", note);
  setText("source-own", comparesLines(costs) ? "Change" : "Self");
  setText("source-called", comparesLines(costs) ? "New self" : "In calls");
  setText("source-file", functions[id].path);
  byId("source-note").hidden = !note;
  byId("source").hidden = numbers.length === 0;
  byId("hottest").toggleAttribute("disabled", numbers.length === 0 || hotLines.length === 0);
  sourceList.show({
    count: numbers.length,
    selected: numbers.indexOf(line),
    cells: (index) => lineCells(costs, file, numbers[index]),
    select: (index) => update({ fn: id, line: numbers[index] }, false),
    follow(index) {
      const callee = file.byLine.get(numbers[index])?.callee ?? -1;
      if (callee >= 0) selectFunction(callee);
    },
  });
}
