/* The memory recorder's operations: it takes the allocator and the safe points, and describes its
 * profile. */
#include "record/memory/memory_recorder.h"

#include <stdlib.h>

#include "model/header.h"
#include "record/memory/live.h"
#include "record/memory/picks.h"

static bool open_ledger(struct recorder *recorder, lua_State *L, struct error *error) {
    struct state *state = recorder->state;
    if (!lcg_state_study_objects(state)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    struct ledger *ledger = malloc(sizeof *ledger);
    if (!ledger) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    *ledger = (struct ledger){
        {lcg_on_block, lcg_ledger_mark_all, NULL}, &state->block_watch, .lowest_size = INT64_MAX};
    if (!lcg_block_watch_add(ledger->watch, &ledger->listener, &state->exit_handler, L)) {
        free(ledger);
        return lcg_fail(error, "too many Lua states are following their allocations at once");
    }
    recorder->store->ledger = ledger;
    recorder->store->has_lines_in_tree = true;
    return true;
}

static void forget(struct store *store, lua_State *L) {
    lcg_ledger_free(store->ledger, L);
    store->ledger = NULL;
}

static bool take_safe_points(struct memory_recorder *memory, lua_State *L, struct error *error) {
    struct recorder *recorder = &memory->recorder;
    const char *why_not = lcg_safe_points_claim(recorder->state);
    if (why_not) {
        return lcg_fail(error, "%s", why_not);
    }
    if (!lcg_safe_points_accept_requests(recorder->state)) {
        lcg_safe_points_unclaim(recorder->state);
        return lcg_fail(error, "on this system LuaJIT's allocations cannot be followed; "
                               "callgrind.heap and the event Allocated of a trace still work");
    }
    lcg_safe_points_begin(recorder->state, L,
                          (struct safe_point_user){.serve = lcg_place_picks,
                                                   .data = memory,
                                                   .warnings = &recorder->store->warnings,
                                                   .follows_allocator = true,
                                                   .will_return = recorder->options->accumulate});
    return memory->has_safe_points = true;
}

static bool resume(struct recorder *recorder, lua_State *L, struct error *error) {
    struct memory_recorder *memory = (struct memory_recorder *)recorder;
    if (!memory->has_safe_points && !take_safe_points(memory, L, error)) {
        return false;
    }
    lcg_picks_begin(memory);
    return true;
}

static bool start(struct recorder *recorder, lua_State *L, struct error *error) {
    bool is_first = !recorder->store->ledger;
    if (is_first && !open_ledger(recorder, L, error)) {
        return false;
    }
    bool ok = resume(recorder, L, error);
    if (!ok && is_first) {
        forget(recorder->store, L);
    }
    return ok;
}

static void pause_picks(struct recorder *recorder, lua_State *L) {
    (void)L;
    lcg_picks_end((struct memory_recorder *)recorder);
}

static void release(struct recorder *recorder, lua_State *L) {
    struct memory_recorder *memory = (struct memory_recorder *)recorder;
    if (memory->has_safe_points) {
        lcg_safe_points_end(recorder->state, L);
        lcg_safe_points_unclaim(recorder->state);
        memory->has_safe_points = false;
    }
}

static void catch_up(struct recorder *recorder, lua_State *L) {
    if (((struct memory_recorder *)recorder)->has_safe_points) {
        lcg_safe_points_catch_up(recorder->state, L);
    }
}

/* The sites that need no stack have asked for no safe point. */
static void flush(struct recorder *recorder, lua_State *L) {
    struct memory_recorder *memory = (struct memory_recorder *)recorder;
    catch_up(recorder, L);
    lcg_place_picks(memory, &(struct safe_point){0});
    /* What was reachable may have been let go since. At the script's end the last look stands. */
    if (L && !(recorder->state->is_closing && recorder->state->has_had_last_look)) {
        recorder->store->ledger->is_walked = false;
    }
}

static void clear(struct store *store, struct recorder *recorder) {
    lcg_ledger_clear(store->ledger);
    if (recorder) {
        ((struct memory_recorder *)recorder)->open.count = 0;
    }
}

static void free_recorder(struct recorder *recorder, lua_State *L) {
    struct memory_recorder *memory = (struct memory_recorder *)recorder;
    (void)L;
    free(memory->open.items);
    free(memory->branches.items);
    free(memory->stack.frames.items);
}

static void describe(struct profile *profile, const struct state *state, const struct store *store,
                     const struct options *options) {
    char rate[32];
    (void)state;
    (void)store;
    snprintf(rate, sizeof rate, "%u", options->rate);
    lcg_profile_add_event(profile, EVENT_LIVE, NULL);
    lcg_profile_add_event(profile, EVENT_ALLOCATED, NULL);
    lcg_profile_add_event(profile, EVENT_PEAK, NULL);
    lcg_profile_add_note(profile, NOTE_RATE, rate);
}

static unsigned columns(const struct options *options) {
    (void)options;
    return 1 << COLUMN_LIVE | 1 << COLUMN_ALLOCATED | 1 << COLUMN_PEAK;
}

const struct recorder_ops lcg_memory_recorder_ops = {
    .size = sizeof(struct memory_recorder),
    .columns = columns,
    .start = start,
    .pause = pause_picks,
    .release = release,
    .resume = resume,
    .flush = flush,
    .catch_up = catch_up,
    .free = free_recorder,
    .describe = describe,
    .settle = lcg_settle_live,
    .forget = forget,
    .clear = clear,
};
