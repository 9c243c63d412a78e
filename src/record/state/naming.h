/* Gives a routine a name that is true of every call of it, and that depends only on the code. */
#ifndef LCG_RECORD_STATE_NAMING_H
#define LCG_RECORD_STATE_NAMING_H

#include "record/state/catalog.h"
#include "record/state/scan.h"

/* What a scan can do for a routine's name. */
enum scan_use {
    SCAN_ADDS_NOTHING,
    SCAN_ADDS_MODULE, /* before the name in its definition */
    SCAN_HAS_NAMED,   /* it has no definition, and the last scan has found it */
    SCAN_MAY_NAME,    /* the same, but that has not found it */
};

enum scan_use lcg_scan_use(const struct routine *routine, const struct scan *scan);

/* Does nothing if it was named since the last scan. False when memory runs out. */
bool lcg_settle_name(struct routine *routine, const struct catalog *catalog, struct scan *scan);

#endif
