// The entry. Every action changes the state, and every view is drawn from the state alone.

import { watchTheme } from "./colours.js";
import { showControls, watchAbout, watchControls } from "./controls.js";
import { byId } from "./dom.js";
import { showFlame, watchFlame } from "./flame.js";
import { showEmpty, showHeader, showTotal } from "./header.js";
import { wordForHeap } from "./heap.js";
import { memo } from "./memo.js";
import { showNeighbours } from "./neighbours.js";
import { costsOf, eventNames, functions, matchFunctions, profile } from "./profile.js";
import { timeOf } from "./samples.js";
import { showSource } from "./source.js";
import { state, watchState } from "./state.js";
import { showTable, sortFunctions, watchTable } from "./table.js";

const currentCosts = memo(costsOf);
const currentMatches = memo(matchFunctions);
const refreshTable = memo(showTable);
const refreshNeighbours = memo(showNeighbours);
const costliestFunction = memo(
  /** @param {import("./profile.js").Costs} costs */
  (costs) => sortFunctions(costs, null, "self", false)[0],
);

const hasCost =
  functions.length > 0 &&
  eventNames.length > 0 &&
  [profile, profile.old].some((run) => run?.events.some(({ total }) => total > 0));

function showPage() {
  if (!hasCost) return;
  const costs = currentCosts(state.event);
  const isEmpty = !costs.now.total && !costs.old?.total;
  showControls();
  showTotal(costs);
  byId("empty").hidden = true;
  byId("viewer").classList.toggle("bare", isEmpty);
  if (isEmpty) showEmpty(costs.name);
  const matches = currentMatches(state.search);
  const selected = state.fn >= 0 ? state.fn : costliestFunction(costs);
  showFlame(costs, matches);
  refreshTable(costs, matches, selected, state.sort, state.reversed);
  refreshNeighbours(costs, selected);
  showSource(costs, selected);
}

watchTheme(showPage);
watchAbout();
wordForHeap();
showHeader();
document.body.classList.toggle("timed", timeOf(1) !== "");
if (hasCost) {
  byId("viewer").hidden = false;
  watchControls();
  watchTable();
  watchFlame();
  watchState(showPage);
} else {
  showEmpty(null);
}
