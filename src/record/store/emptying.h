/* Empties a store, so that a recording can go on into another file. */
#ifndef LCG_RECORD_STORE_EMPTYING_H
#define LCG_RECORD_STORE_EMPTYING_H

#include "record/store/store.h"

/* With `keeps_places`, or without memory, its nodes, edges and branches stay, at no cost. */
void lcg_store_empty(struct store *store, bool keeps_places);

bool lcg_store_is_empty(const struct store *store);

/* False only for what a zeroed store has kept and not used since. */
bool lcg_edge_is_used(const struct store *store, const struct edge *edge);

/* Flags by id that say the same, for the caller to free. NULL when memory runs out. */
bool *lcg_used_branches(const struct store *store);
bool *lcg_used_nodes(const struct store *store, const bool *used_branches);

#endif
