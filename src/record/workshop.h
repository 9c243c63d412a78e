/* What all recordings of one Lua state share: knowledge of the VM, its functions and their names.
 */
#ifndef LCG_RECORD_WORKSHOP_H
#define LCG_RECORD_WORKSHOP_H

#include "os/destination.h"
#include "record/catalog.h"
#include "record/scan.h"

struct workshop {
    struct vm vm;
    struct scan scan;
    struct naming_memory file_names;
    char *command;
    struct catalog catalog;
};

#endif
