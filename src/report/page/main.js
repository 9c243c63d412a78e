// The entry. Every action changes the state, and every view is drawn from the state alone.

import { watchChart } from "./chart.js";
import { showTheme, watchTheme } from "./colours.js";
import { showControls, watchAbout, watchControls } from "./controls.js";
import { byId } from "./dom.js";
import { showFlame, watchFlame } from "./flame.js";
import { showEmpty, showHeader, showTotal } from "./header.js";
import { wordForHeap } from "./heap.js";
import { showLineTable } from "./line_table.js";
import { memo } from "./memo.js";
import { showNeighbours } from "./neighbours.js";
import { costsOfPart } from "./part.js";
import { costsOf, eventNames, functions, profile } from "./profile.js";
import { followCosts, timeOf } from "./samples.js";
import { matchFunctions } from "./search.js";
import { showSource } from "./source.js";
import { state, watchState } from "./state.js";
import { showStrip, watchStrip } from "./strip.js";
import { currentOrder, showTable, watchTable } from "./table.js";

const wholeCosts = memo(costsOf);
const currentCosts = memo(costsOfPart);
const currentMatches = memo(matchFunctions);
const refreshTable = memo(showTable);
const refreshNeighbours = memo(showNeighbours);
const costliestFunction = memo(
  /** @type {(costs: import("./profile.js").Costs, matches: Uint8Array | null) => number} */
  (costs, matches) =>
    currentOrder(costs, matches, "self", false)[0] ?? currentOrder(costs, null, "self", false)[0] ?? 0,
);

const hasCost =
  functions.length > 0 &&
  eventNames.length > 0 &&
  [profile, profile.old].some((run) => run?.events.some(({ total }) => total > 0));

function showPage() {
  showTheme();
  if (!hasCost) return;
  const { event, range, track, label, usual } = state;
  const costs = currentCosts(wholeCosts(event), range, track, label, usual);
  const isEmpty = !costs.now.total && !costs.old?.total;
  const matches = currentMatches(state.search);
  const selected = state.fn >= 0 ? state.fn : costliestFunction(costs, matches);
  followCosts(costs);
  document.body.classList.toggle("timed", timeOf(1) !== "");
  showControls(costs, selected);
  showTotal(costs);
  byId("empty").hidden = true;
  byId("viewer").classList.toggle("bare", isEmpty);
  if (isEmpty) showEmpty(costs);
  showStrip();
  showFlame(costs, matches);
  showLineTable(costs, matches);
  refreshTable(costs, matches, selected, state.sort, state.reversed);
  refreshNeighbours(costs, selected);
  showSource(costs, selected);
}

watchTheme();
watchAbout();
wordForHeap();
showHeader();
if (hasCost) {
  byId("viewer").hidden = false;
  watchControls();
  watchTable();
  watchStrip();
  watchFlame();
  watchChart();
} else {
  showEmpty(null);
}
watchState(showPage);
