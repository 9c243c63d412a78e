/*
 * A request makes a trace leave at its next check, and go on in the interpreter from its last
 * *snapshot*. What it has allocated since is dropped and allocated again, so a sampled block would
 * never be the one that lives. This has the compiler take a snapshot after each such allocation.
 */
#ifndef LCG_VM_PRIVATE_LUAJIT_SNAPSHOTS_H
#define LCG_VM_PRIVATE_LUAJIT_SNAPSHOTS_H

#include "vm/builtins.h"

/* Starts as zeroes. */
struct snapshot_taker {
    unsigned function; /* in the global state: the one being compiled, once that has been found */
    bool has_allocated;
};

/* For a handler of the compiler's "record" events, which has their arguments on its stack. */
void lcg_snapshot_after_allocation(struct snapshot_taker *taker, const struct layout *layout,
                                   const struct builtins *builtins, lua_State *L);

#endif
