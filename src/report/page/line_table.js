// The list of the costliest lines, which can take the place of the function table.

import { costCell, nameCell } from "./cells.js";
import { byId } from "./dom.js";
import { comparesLines, costliestLines } from "./lines.js";
import { RowList } from "./list.js";
import { memo } from "./memo.js";
import { functions, profile } from "./profile.js";
import { focusDetails } from "./source.js";
import { state, update } from "./state.js";

const lineList = new RowList("lines", "line-rows");
const currentLines = memo(costliestLines);

/**
 * @param {import("./profile.js").Costs} costs
 * @param {Uint8Array | null} matches
 */
export function showLineTable(costs, matches) {
  const isShown = state.lines && (!costs.old || comparesLines(costs));
  byId("lines").hidden = !isShown;
  byId("functions").hidden = isShown;
  byId("by-line").setAttribute("aria-pressed", String(isShown));
  if (!isShown) return;
  const rows = currentLines(costs, matches);
  lineList.show({
    count: rows.length,
    selected: rows.findIndex(({ id, line }) => id === state.fn && line === state.line),
    cells(index) {
      const { id, file, line, own, oldOwn } = rows[index];
      const { name, source } = profile.files[file];
      const code = (!functions[id].outdated && source?.[line - 1]?.trim()) || "";
      const place = name.slice(name.lastIndexOf("/") + 1) + (line > 0 ? `:${line}` : "");
      return [costCell(costs, own, oldOwn), nameCell(id, `${place}  ${code}`.trim())];
    },
    select: (index, clicked) => update({ fn: rows[index].id, line: rows[index].line, frame: "" }, clicked),
    follow: focusDetails,
  });
}
