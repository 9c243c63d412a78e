/* Times calls of an empty function under a hook in a scratch state, and takes the median. */
#include "vm/hook_gap.h"

#include <stdlib.h>

#include "vm/private/probe.h"

enum { CALLS = 1000 };

struct trial {
    uint64_t (*clock)(void);
    uint64_t began;
    uint32_t gaps[CALLS], readings[CALLS];
    unsigned count;
};

/* A look in the registry would be timed with the rest. */
static _Thread_local struct trial *current;

static void on_event(lua_State *L, lua_Debug *event) {
    struct trial *trial = current;
    (void)L;
    if (trial->began && trial->count < CALLS) {
        uint64_t now = trial->clock();
        trial->readings[trial->count] = (uint32_t)(trial->clock() - now);
        trial->gaps[trial->count++] = (uint32_t)(now - trial->began);
    }
    trial->began = event->event == LUA_HOOKCALL ? trial->clock() : 0;
}

static int do_nothing(lua_State *L) {
    (void)L;
    return 0;
}

static int run(lua_State *scratch) {
    lcg_probe_load(scratch, "local f, calls = ... for _ = 1, calls do f() end");
    lua_pushcfunction(scratch, do_nothing);
    lua_pushinteger(scratch, CALLS);
    lcg_probe_call(scratch, 2, 0, NULL, on_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT);
    return 0;
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static uint32_t median(uint32_t *times, unsigned count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

struct hook_gap lcg_measure_hook_gap(uint64_t (*clock)(void)) {
    struct trial trial = {.clock = clock};
    lua_State *scratch = luaL_newstate();
    if (!scratch) {
        return (struct hook_gap){0};
    }
    current = &trial;
    lcg_protected_call(scratch, run, NULL);
    current = NULL;
    lua_close(scratch);
    return (struct hook_gap){median(trial.gaps, trial.count), median(trial.readings, trial.count)};
}
