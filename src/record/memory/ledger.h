/*
 * Which sampled blocks are in use, and which *site* allocated each: a stack with its lines, by its
 * branch in the store. A stack is read only at the next safe point, so a site is first *open*.
 */
#ifndef LCG_RECORD_MEMORY_LEDGER_H
#define LCG_RECORD_MEMORY_LEDGER_H

#include "record/memory/blocks.h"
#include "record/state/block_watch.h"
#include "record/store/store.h"

/* The columns of struct costs. */
enum { COLUMN_LIVE, COLUMN_ALLOCATED, COLUMN_PEAK };

/* Open site n has the number OPEN_SITE + n. */
#define OPEN_SITE ((uint32_t)1 << 31)

struct site {
    uint64_t in_use;
    uint64_t at_peak;      /* valid only if `peak` is the ledger's; and else `in_use` is */
    uint64_t peak;         /* the ledger's, when `in_use` last changed */
    uint64_t reachable;    /* in the last walk */
    struct costs in_store; /* Live and Peak, as the store has them */
};

struct ledger {
    struct block_listener listener;
    struct block_watch *watch;
    struct recorder *recorder; /* the one that is sampling, or NULL */
    struct blocks blocks;
    ARRAY(struct site) sites, open_sites;
    bool has_failed; /* memory ran out */

    /* The blocks of open sites. It is given up if a search of all blocks would be as quick. */
    ARRAY(const void *) fresh;
    bool has_many_fresh;

    uint64_t peak;                /* how many there have been */
    int64_t lowest_size, highest; /* the heap's size, and its greatest rise above that */

    uint32_t walk;                   /* how many there have been */
    bool is_walked;                  /* and nothing has been recorded since */
    bool has_script;                 /* `script_locals` has been looked for */
    struct slot_range script_locals; /* of the interpreter's main chunk */
    struct call_stack scratch;
};

/* Follows a block that has moved, shrunk or been freed, and gives `bytes` of its growth to an open
 * site. */
void lcg_ledger_note(struct ledger *ledger, const struct allocation *change, uint32_t site,
                     uint64_t bytes);

/* Its number, or NONE when memory runs out. */
uint32_t lcg_ledger_open_site(struct ledger *ledger);

/* Makes sure that a branch has a site. False when memory runs out. */
bool lcg_ledger_add_site(struct ledger *ledger, uint32_t branch);

/* Gives each open site's blocks to the site in `branches`, or for NONE forgets them. */
void lcg_ledger_close_sites(struct ledger *ledger, const uint32_t *branches);

/* A struct block_listener's. */
size_t lcg_ledger_mark_all(struct block_listener *listener);

static inline uint64_t lcg_bytes_at_peak(const struct ledger *ledger, const struct site *site) {
    return site->peak == ledger->peak ? site->at_peak : site->in_use;
}

/* Forgets every block and site. It may be NULL. */
void lcg_ledger_clear(struct ledger *ledger);

/* It may be NULL, and so may L. */
void lcg_ledger_free(struct ledger *ledger, lua_State *L);

#endif
