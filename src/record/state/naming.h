/* Settles a function's name: by a path to it, else its definition, else its call site. */
#ifndef LCG_RECORD_STATE_NAMING_H
#define LCG_RECORD_STATE_NAMING_H

#include "record/state/catalog.h"
#include "record/state/scan.h"

/* Uses no Lua state. False when memory runs out. */
bool lcg_settle_name(struct routine *routine, struct catalog *catalog, struct scan *scan);

#endif
