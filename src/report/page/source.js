// The source of the selected function, with heat per line.

import { byId, cell, element, setText } from "./dom.js";
import { changeClass, formatChange, formatColumn, formatComparison } from "./format.js";
import { formatCost, formatShare } from "./format.js";
import { typesOf } from "./heap.js";
import { changeOf, comparesLines, fileCostsOf, hotLinesOf } from "./lines.js";
import { RowList } from "./list.js";
import { memo } from "./memo.js";
import { functions, isHeap, placeOf, profile } from "./profile.js";
import { remarkOn, splitOf } from "./samples.js";
import { lineInSearch } from "./search.js";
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

export function focusDetails() {
  byId(byId("source").hidden ? "callers" : "source").focus();
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
function sourceNote(costs, id) {
  const { file, path, meaning } = functions[id];
  if (meaning) return meaning;
  if (isHeap) return typesOf(costs, id);
  if (file < 0) return "Only the old run has this function.";
  if (path === "[C]") return "This is a C function, so it has no Lua source.";
  if (!profile.sourceEmbedded) return "This page was written without source.";
  if (profile.files[file].withheld) {
    return "This file was left out: it is not Lua source, and is hidden or outside the root.";
  }
  if (profile.files[file].changed || functions[id].outdated) {
    return "The file has changed since this code was loaded, so its source is not shown.";
  }
  if (profile.files[file].noRoom) return "The page had no room for this source.";
  if (!profile.files[file].source) return "The source was not found when this page was written.";
  if (costs.old && !comparesLines(costs)) {
    return `Lines are compared for ${profile.event} only. These are the new run's costs.`;
  }
  return "";
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {ReturnType<typeof fileCostsOf>} file
 * @param {import("./lines.js").SourceRow} row
 */
function lineCells(costs, { source, hottest }, row) {
  const { line, oldLine, own, called, callee, oldOwn, oldCalled } = row;
  const { isTime, suffix } = costs;
  const compares = comparesLines(costs);
  const weight = compares ? changeOf(row) : own;
  const tone = compares ? changeClass(weight) : "";
  /** @param {number} figure */
  const text = (figure) => (compares ? formatChange(figure, isTime) : formatColumn(figure, isTime));
  const code = oldLine
    ? [element("i", "muted", `line ${oldLine} of the old source was deleted, or no longer runs`)]
    : highlight(source[line - 1] ?? "");
  const cells = [
    cell(`cost heat ${tone}`, own === oldOwn ? "" : text(own - oldOwn)),
    cell("cost muted", called === oldCalled ? "" : text(called - oldCalled)),
    cell("line", line > 0 && !oldLine ? String(line) : "–"),
    cell(`code heat ${tone}`, ...code),
  ];
  if (weight) {
    const heat = 0.1 + 0.9 * Math.sqrt(Math.abs(weight) / hottest);
    cells[0].style.setProperty("--heat", String(heat * 0.6));
    cells[3].style.setProperty("--heat", String(heat * 0.2));
  }
  if (own || oldOwn) {
    cells[0].title = compares
      ? formatComparison(oldOwn, own, isTime)
      : `${formatCost(own, isTime)}${suffix} (${formatShare(own, costs.now.total)}${remarkOn(own)})`;
  }
  cells[1].title = [
    compares && (called || oldCalled) ? formatComparison(oldCalled, called, isTime) : "",
    callee >= 0 ? `Double-click to go to ${functions[callee].name}` : "",
  ].join("\n").trim();
  return cells;
}

/**
 * @param {import("./profile.js").Costs} costs
 * @param {number} id
 */
export function showSource(costs, id) {
  const file = currentFile(costs, functions[id].file, functions[id].outdated ? id : -1);
  const hotLines = currentHotLines(costs, id);
  const asked = state.line >= 0 ? state.line : lineInSearch(state.search);
  const line = asked >= 0 ? asked : (hotLines[0] ?? functions[id].line);
  const hadFocus = document.activeElement === byId("source");
  const note = sourceNote(costs, id);
  // Without a source, line 0 alone would only repeat the function table.
  const rows = file.rows.some((row) => row.line > 0) ? file.rows : [];
  nextHotLine = { fn: id, line: hotLines[(hotLines.indexOf(line) + 1) % hotLines.length] ?? -1 };
  setText("function-name", functions[id].name);
  const { meaning, states } = functions[id];
  setText("function-place", meaning || isHeap ? "" : placeOf(id));
  setText("function-states", meaning || costs.isPart ? "" : splitOf(states).join(", "));
  setText("source-note", note);
  setText("source-own", comparesLines(costs) ? "Δ Self" : "Self");
  setText("source-called", comparesLines(costs) ? "Δ In calls" : "In calls");
  setText("source-file", functions[id].path);
  byId("source-note").hidden = !note;
  byId("source").hidden = rows.length === 0;
  if (hadFocus) focusDetails();
  byId("hottest").toggleAttribute("disabled", rows.length === 0 || hotLines.length === 0);
  sourceList.show({
    count: rows.length,
    selected: rows.findIndex((row) => row.line === line),
    cells: (index) => lineCells(costs, file, rows[index]),
    select: (index) => update({ fn: id, line: rows[index].line }, false),
    follow(index) {
      const { callee } = rows[index];
      if (callee >= 0) selectFunction(callee);
    },
  });
}
