/* Walks the heap, but for no more than a small share of the time, as a start may come each frame.
 */
#include "record/state/old_threads.h"

#include <stdlib.h>

#include "model/warnings.h"
#include "os/system.h"
#include "vm/heap.h"

struct search {
    struct object_visitor visitor;
    struct state *state;
    struct heap heap;
};

static void meet(struct object_visitor *visitor, const void *object) {
    struct search *search = (struct search *)visitor;
    lua_State *thread = (lua_State *)object;
    if (search->heap.reader->kind(object) == OBJECT_THREAD &&
        thread != search->state->catalog.helper && lua_status(thread) <= LUA_YIELD) {
        lcg_hooks_take(&search->state->hooks, thread);
    }
}

static bool walk(struct state *state, lua_State *L) {
    struct search *search = malloc(sizeof *search);
    struct address_set reached = EMPTY_ADDRESS_SET;
    if (!search) {
        return false;
    }
    search->visitor = (struct object_visitor){0};
    search->state = state;
    lcg_heap_open(&search->heap, &state->vm, &state->objects, L, state->catalog.helper);
    bool ok = lcg_heap_reach(&search->heap, &reached, &search->visitor, meet);
    lcg_address_set_free(&reached);
    free(search);
    return ok;
}

unsigned lcg_hook_old_threads(struct state *state, lua_State *L) {
    enum { REST_FACTOR = 50, UNFELT_NANOSECONDS = 500000 };
    if (!lcg_vm_hooks_each_thread(&state->vm) || !state->hooks.user.alone.mask ||
        !lcg_hooks_may_miss_changes(&state->hooks)) {
        return 0;
    }
    if (!lcg_state_study_objects(state)) {
        return 1 << WARNING_OUT_OF_MEMORY;
    }
    uint64_t began = lcg_clock();
    if (!state->objects.reader || began < state->next_thread_search) {
        return 0;
    }
    bool ok = walk(state, L);
    uint64_t time = lcg_clock() - began;
    state->next_thread_search = time < UNFELT_NANOSECONDS ? 0 : began + REST_FACTOR * time;
    return ok ? 0 : 1 << WARNING_OUT_OF_MEMORY;
}
