/* Adds up the sampled blocks that belong to reachable objects, and amends the store by the change.
 */
#include "record/memory/live.h"

#include <stdlib.h>

#include "vm/heap.h"

struct walk {
    struct object_visitor visitor;
    struct ledger *ledger;
    struct heap heap;
};

static void reach_block(struct object_visitor *visitor, const void *address, size_t size,
                        enum block_use use) {
    struct ledger *ledger = ((struct walk *)visitor)->ledger;
    size_t bit = lcg_sieve_bit(address);
    (void)size;
    (void)use;
    struct block *block = ledger->watch->sieve->marks[bit / 8] >> bit % 8 & 1
                              ? lcg_blocks_find(&ledger->blocks, address)
                              : NULL;
    if (block && block->walk != ledger->walk && block->site < OPEN_SITE) {
        block->walk = ledger->walk;
        ledger->sites.items[block->site].reachable += block->bytes;
    }
}

static bool walk_heap(struct ledger *ledger, struct state *state, lua_State *L) {
    struct walk *walk = malloc(sizeof *walk);
    struct address_set reached = EMPTY_ADDRESS_SET;
    if (!walk) {
        return false;
    }
    walk->visitor = (struct object_visitor){.block = reach_block};
    walk->ledger = ledger;
    lcg_heap_open(&walk->heap, &state->vm, &state->objects, L, state->catalog.helper);
    walk->heap.old_slots = state->is_closing ? ledger->script_locals : (struct slot_range){0};
    ledger->walk++;
    for (uint32_t at = 0; at < ledger->sites.count; at++) {
        ledger->sites.items[at].reachable = 0;
    }
    lcg_heap_visit_buffers(&walk->heap, &walk->visitor);
    bool ok = lcg_heap_reach(&walk->heap, &reached, &walk->visitor, NULL);
    lcg_address_set_free(&reached);
    free(walk);
    return ok;
}

void lcg_settle_live(struct store *store, struct state *state, lua_State *L) {
    struct ledger *ledger = store->ledger;
    if (!ledger) {
        return;
    }
    if (L && !ledger->is_walked && state->objects.reader) {
        ledger->is_walked = walk_heap(ledger, state, L);
        ledger->has_failed |= !ledger->is_walked;
    }
    for (uint32_t at = 0; at < ledger->sites.count; at++) {
        struct site *site = &ledger->sites.items[at];
        struct costs now = {{[COLUMN_LIVE] = ledger->is_walked ? site->reachable : site->in_use,
                             [COLUMN_PEAK] = lcg_bytes_at_peak(ledger, site)}};
        struct costs change = {{0}};
        lcg_add_difference(&change, &now, &site->in_store);
        if (lcg_costs_equal(&now, &site->in_store) ||
            lcg_store_amend(store, at, &change, &ledger->scratch, &state->catalog)) {
            site->in_store = now;
        } else {
            ledger->has_failed = true;
        }
    }
    store->warnings &= ~(1U << WARNING_LIVE_HAS_GARBAGE);
    store->warnings |= (unsigned)!ledger->is_walked << WARNING_LIVE_HAS_GARBAGE |
                       (unsigned)ledger->has_failed << WARNING_OUT_OF_MEMORY;
}

void lcg_note_script_locals(struct ledger *ledger, struct state *state, lua_State *L) {
    lua_State *main = state->hooks.main_thread;
    lua_Debug frame, outermost;
    if (ledger->has_script || !state->objects.reader || !lcg_hooks_in_interpreter(&state->hooks)) {
        return;
    }
    const void *closure = NULL;
    bool more =
        (L == main || state->objects.reader->has_room(main)) && lua_getstack(main, 0, &frame);
    for (int level = 1; more; more = lcg_vm_caller(&state->vm, main, level++, &frame)) {
        lua_getinfo(main, "f", &frame);
        if (!lua_iscfunction(main, -1)) {
            closure = lua_topointer(main, -1);
            lcg_copy_frame(&outermost, &frame);
        }
        lua_pop(main, 1);
    }
    if ((ledger->has_script = closure != NULL)) {
        ledger->script_locals = state->objects.reader->last_locals(
            main, &outermost, lcg_prototype(&state->vm.layout, closure));
    }
}
