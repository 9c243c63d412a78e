/*
 * A block that grows by `rate` or more is always picked, for what it is. The other bytes are cut
 * into stretches of `rate`, and one random byte of each stands for them all. So totals are
 * unbiased, and no rhythm of the program can fall in step.
 */
#include "record/memory/picks.h"

#include "os/system.h"
#include "record/memory/live.h"
#include "record/state/recall.h"

static uint32_t draw_place(struct memory_recorder *memory) {
    memory->random++;
    uint64_t bits = lcg_hash_word(lcg_hash_word(0, memory->random), 0) >> 32;
    return memory->place = (uint32_t)(bits * memory->recorder.options->rate >> 32);
}

void lcg_picks_begin(struct memory_recorder *memory) {
    struct ledger *ledger = memory->recorder.store->ledger;
    memory->random = lcg_hash_word(memory->random, lcg_clock());
    ledger->recorder = &memory->recorder;
    ledger->is_walked = false;
    ledger->watch->sieve->countdown = draw_place(memory);
    ledger->watch->sieve->large = memory->recorder.options->rate;
}

void lcg_picks_end(struct memory_recorder *memory) {
    struct ledger *ledger = memory->recorder.store->ledger;
    ledger->recorder = NULL;
    ledger->watch->sieve->countdown = INT64_MAX;
    ledger->watch->sieve->large = SIZE_MAX;
}

/* The bytes that a block's growth stands for, or 0 if it is not picked. */
static uint64_t weigh(struct memory_recorder *memory, struct sieve *sieve, size_t growth) {
    uint32_t rate = memory->recorder.options->rate;
    if (growth >= rate) {
        return growth;
    }
    uint64_t bytes = 0;
    int64_t left = sieve->countdown;
    for (; left < 0; bytes += rate) {
        left += rate - memory->place;
        left += draw_place(memory);
    }
    sieve->countdown = left;
    return bytes;
}

static bool are_at_one_place(const struct moment *a, const struct moment *b) {
    const struct glimpse *x = &a->glimpse, *y = &b->glimpse;
    bool are_alike = a->activity == b->activity && x->thread == y->thread && x->frame == y->frame &&
                     x->closure == y->closure && x->place_count == y->place_count;
    return are_alike && memcmp(x->places, y->places, x->place_count * sizeof *x->places) == 0;
}

/* The compiler and the collector work for the whole program, so their blocks get no callers. */
static const char *stand_in_for(const struct moment *moment) {
    return moment->activity == STATE_COMPILER    ? NAME_COMPILER
           : moment->activity == STATE_COLLECTOR ? NAME_COLLECTOR
           : lcg_is_of_host(moment)              ? NAME_HOST
                                                 : NULL;
}

/* A long run of code that needs no safe point must not fill the memory, so the last site takes the
 * rest. */
static uint32_t open_site(struct memory_recorder *memory, const struct moment *moment) {
    enum { MAX_OPEN_SITES = 4096 };
    struct ledger *ledger = memory->recorder.store->ledger;
    uint32_t count = memory->open.count;
    if (count == MAX_OPEN_SITES ||
        (count > 0 && are_at_one_place(&ARRAY_LAST(memory->open).moment, moment))) {
        return OPEN_SITE + count - 1;
    }
    if (!ARRAY_RESERVE(memory->open, count + 1) || !ARRAY_RESERVE(memory->branches, count + 1) ||
        lcg_ledger_open_site(ledger) == NONE) {
        ledger->has_failed = true;
        return NONE;
    }
    memory->open.items[memory->open.count++] = (struct open_pick){*moment, 0};
    return OPEN_SITE + count;
}

/* The open site of a block that has been picked, or NONE if it is not the program's. */
static uint32_t pick(struct memory_recorder *memory, const struct allocation *change) {
    struct state *state = memory->recorder.state;
    struct moment moment;
    if (state->safe_points.is_serving ||
        !lcg_safe_points_look_at_allocation(state, &moment, change)) {
        return NONE;
    }
    if (stand_in_for(&moment)) {
        moment.glimpse = (struct glimpse){.thread = moment.glimpse.thread};
    } else if (!lcg_safe_points_ask_after(state, &moment, !change->old_block)) {
        return NONE;
    }
    return open_site(memory, &moment);
}

void lcg_on_block(struct block_listener *listener, const struct allocation *change) {
    struct ledger *ledger = (struct ledger *)listener;
    struct memory_recorder *memory = (struct memory_recorder *)ledger->recorder;
    uint64_t bytes = memory && change->size > change->old_size
                         ? weigh(memory, ledger->watch->sieve, change->size - change->old_size)
                         : 0;
    uint32_t site = bytes > 0 && !ledger->has_failed ? pick(memory, change) : NONE;
    if (site != NONE) {
        memory->open.items[site - OPEN_SITE].bytes += bytes;
        /* After an error the last look stands, though the traceback still allocates. */
        ledger->is_walked &= memory->recorder.state->has_died;
    }
    lcg_ledger_note(ledger, change, site, site == NONE ? 0 : bytes);
}

/*
 * What a C function allocates goes to the line that called it. That is the line to change, and
 * LuaJIT's compiled code has no frame for a built-in.
 */
static struct call_stack without_natives(struct call_stack stack) {
    uint32_t skipped = 0;
    for (; skipped < stack.frames.count; skipped++) {
        const struct routine *routine = stack.frames.items[skipped].routine;
        if (lcg_is_stand_in(routine) || !(routine->native || routine->builtin)) {
            break;
        }
    }
    if (skipped < stack.frames.count && !stack.frames.items[skipped].routine->native) {
        stack.frames.items += skipped;
        stack.frames.count -= skipped;
    }
    return stack;
}

/* Its branch, or NONE. */
static uint32_t place_pick(struct memory_recorder *memory, const struct open_pick *pick,
                           struct safe_point point) {
    struct state *state = memory->recorder.state;
    struct store *store = memory->recorder.store;
    struct stack_request request;
    point.moment = pick->moment;
    if (stand_in_for(&pick->moment)) {
        request.inner[0] = (struct call_frame){
            lcg_catalog_stand_in(&state->catalog, stand_in_for(&pick->moment)), 0};
        request.inner_count = 1;
        request.resumers.count = 0;
    } else {
        lcg_recall_stack(&request, state, &point);
    }
    request.depth = memory->recorder.options->depth;
    request.visit = NULL;
    enum stack_outcome outcome = lcg_read_call_stack(&memory->stack, state, &request);
    if (outcome == STACK_IS_IN_PROFILER) {
        return NONE;
    }
    struct call_stack stack = without_natives(memory->stack);
    uint32_t branch =
        outcome == STACK_READ
            ? lcg_store_observe(store, &stack, &(struct costs){{[COLUMN_ALLOCATED] = pick->bytes}})
            : NONE;
    if (branch == NONE || !lcg_ledger_add_site(store->ledger, branch)) {
        store->ledger->has_failed = true;
        return NONE;
    }
    return branch;
}

void lcg_place_picks(void *data, const struct safe_point *point) {
    struct memory_recorder *memory = data;
    struct state *state = memory->recorder.state;
    struct ledger *ledger = memory->recorder.store->ledger;
    for (uint32_t at = 0; at < memory->open.count; at++) {
        memory->branches.items[at] = place_pick(memory, &memory->open.items[at], *point);
    }
    lcg_ledger_close_sites(ledger, memory->branches.items);
    memory->open.count = 0;
    if (point->L) {
        lua_pushnil(state->catalog.helper);
        lua_replace(state->catalog.helper, ANCHOR_ALLOCATING);
        lcg_note_script_locals(ledger, state, point->L);
    }
}
