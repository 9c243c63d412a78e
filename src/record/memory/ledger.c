/* Keeps each site's bytes in use. Its share of the peak is saved only when those next change. */
#include "record/memory/ledger.h"

#include <stdlib.h>

static struct site *site_to_change(struct ledger *ledger, uint32_t number) {
    struct site *site = number >= OPEN_SITE ? &ledger->open_sites.items[number - OPEN_SITE]
                                            : &ledger->sites.items[number];
    site->at_peak = lcg_bytes_at_peak(ledger, site);
    site->peak = ledger->peak;
    return site;
}

static void note_fresh(struct ledger *ledger, const void *address) {
    ledger->has_many_fresh = ledger->has_many_fresh ||
                             ledger->fresh.count >= ledger->blocks.slot_count ||
                             !ARRAY_PUSH(ledger->fresh, address);
}

/* The record of the block, which leaves the ledger; or zeroes. */
static struct block take_out(struct ledger *ledger, const void *address) {
    struct block *found = address ? lcg_blocks_find(&ledger->blocks, address) : NULL;
    struct block block = found ? *found : (struct block){0};
    if (found) {
        site_to_change(ledger, block.site)->in_use -= block.bytes;
        lcg_blocks_remove(&ledger->blocks, found);
    }
    return block;
}

static void put_in(struct ledger *ledger, struct block block) {
    take_out(ledger, block.address); /* A host may have freed it through another allocator. */
    if (!lcg_blocks_add(&ledger->blocks, block)) {
        ledger->has_failed = true;
        return;
    }
    site_to_change(ledger, block.site)->in_use += block.bytes;
    lcg_block_watch_mark(ledger->watch, block.address);
    if (block.site >= OPEN_SITE) {
        note_fresh(ledger, block.address);
    }
}

/*
 * The heap's true size says when the peak is, since the greatest of many estimates would be too
 * high. Older data that is freed lowers the floor, and so hides no later peak.
 */
static void follow_peak(struct ledger *ledger, int64_t growth) {
    int64_t size = atomic_load_explicit(&ledger->watch->sieve->heap_size, memory_order_relaxed);
    ledger->lowest_size = MIN(ledger->lowest_size, size - growth);
    if (size - ledger->lowest_size > ledger->highest) {
        ledger->highest = size - ledger->lowest_size;
        ledger->peak++;
    }
}

void lcg_ledger_note(struct ledger *ledger, const struct allocation *change, uint32_t site,
                     uint64_t bytes) {
    struct block block = take_out(ledger, change->old_block);
    if (change->size < change->old_size) {
        block.bytes =
            (uint64_t)((double)block.bytes * (double)change->size / (double)change->old_size + 0.5);
    }
    block =
        (struct block){change->block, block.bytes + bytes, bytes ? site : block.site, block.walk};
    if (change->size > 0 && block.bytes > 0) {
        put_in(ledger, block);
    }
    if (bytes > 0) {
        follow_peak(ledger, (int64_t)(change->size - change->old_size));
    }
}

uint32_t lcg_ledger_open_site(struct ledger *ledger) {
    return ARRAY_PUSH(ledger->open_sites, (struct site){0})
               ? OPEN_SITE + ledger->open_sites.count - 1
               : NONE;
}

bool lcg_ledger_add_site(struct ledger *ledger, uint32_t branch) {
    if (!ARRAY_RESERVE(ledger->sites, branch + 1)) {
        return false;
    }
    ledger->sites.count = MAX(ledger->sites.count, branch + 1);
    return true;
}

/* False if it is forgotten, so that another block may have taken its slot. */
static bool close_block(struct ledger *ledger, struct block *block, const uint32_t *branches) {
    if (block && block->address && block->site >= OPEN_SITE &&
        (block->site = branches[block->site - OPEN_SITE]) == NONE) {
        lcg_blocks_remove(&ledger->blocks, block);
        return false;
    }
    return true;
}

void lcg_ledger_close_sites(struct ledger *ledger, const uint32_t *branches) {
    for (uint32_t at = 0; at < ledger->open_sites.count; at++) {
        const struct site *open = site_to_change(ledger, OPEN_SITE + at);
        if (branches[at] != NONE) {
            struct site *site = site_to_change(ledger, branches[at]);
            site->in_use += open->in_use;
            site->at_peak += open->at_peak;
        }
    }
    for (size_t at = 0; ledger->has_many_fresh && at < ledger->blocks.slot_count;) {
        at += close_block(ledger, &ledger->blocks.slots[at], branches);
    }
    for (uint32_t at = 0; !ledger->has_many_fresh && at < ledger->fresh.count; at++) {
        close_block(ledger, lcg_blocks_find(&ledger->blocks, ledger->fresh.items[at]), branches);
    }
    ledger->open_sites.count = ledger->fresh.count = 0;
    ledger->has_many_fresh = false;
}

size_t lcg_ledger_mark_all(struct block_listener *listener) {
    const struct ledger *ledger = (struct ledger *)listener;
    for (size_t at = 0; at < ledger->blocks.slot_count; at++) {
        if (ledger->blocks.slots[at].address) {
            lcg_block_watch_mark(ledger->watch, ledger->blocks.slots[at].address);
        }
    }
    return ledger->blocks.slot_count;
}

void lcg_ledger_clear(struct ledger *ledger) {
    if (ledger) {
        free(ledger->blocks.slots);
        free(ledger->sites.items);
        ledger->blocks = (struct blocks){0};
        memset(&ledger->sites, 0, sizeof ledger->sites);
        ledger->open_sites.count = ledger->fresh.count = 0;
        ledger->lowest_size = INT64_MAX;
        ledger->highest = 0;
    }
}

void lcg_ledger_free(struct ledger *ledger, lua_State *L) {
    if (ledger) {
        lcg_block_watch_remove(ledger->watch, &ledger->listener, L);
        free(ledger->blocks.slots);
        free(ledger->sites.items);
        free(ledger->open_sites.items);
        free((void *)ledger->fresh.items);
        free(ledger->scratch.frames.items);
        free(ledger);
    }
}
