/* Sets up and frees the parts of a state. */
#include "record/state/state.h"

#include <errno.h>
#include <stdlib.h>

#include "os/system.h"
#include "record/state/host.h"
#include "record/state/library.h"

void lcg_state_prepare(struct state *state, lua_State *L) {
    if (!lcg_vm_study(&state->vm)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_pin_module(); /* The stand-ins stay, whatever fails. */
    lcg_library_install(&state->vm, L);
    lcg_catalog_init(&state->catalog, &state->vm, lcg_anchors_new(&state->vm, L));
    luaL_ref(L, LUA_REGISTRYINDEX);
    lcg_jit_watch_prepare(state, L);
    char *root = lcg_host_root(L);
    bool lacks_memory = root ? !lcg_chunks_set_root(&state->catalog.chunks, root) : errno == ENOMEM;
    free(root);
    if (lacks_memory) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    state->command = lcg_host_command(L);
}

void lcg_state_register(struct state *state, lua_State *L) {
    lcg_hooks_init(&state->hooks, &state->vm, L);
}

bool lcg_state_study_objects(struct state *state) {
    state->has_studied_objects =
        state->has_studied_objects || lcg_vm_study_objects(&state->vm, &state->objects);
    return state->has_studied_objects;
}

void lcg_state_free(struct state *state, lua_State *L) {
    lcg_hooks_free(&state->hooks, L);
    lcg_state_unwrap_allocator(&state->frame_allocations, L);
    lcg_block_watch_free(&state->block_watch, L);
    lcg_inlined_clear(&state->jit_watch.inlined);
    lcg_jit_log_free(&state->jit_watch.log);
    lcg_catalog_free(&state->catalog);
    lcg_scan_free(&state->scan);
    lcg_vm_free(&state->vm);
    free(state->command);
    free(state->track);
}

void lcg_state_scan_if_due(struct state *state) {
    if (lcg_scan_is_cheap(&state->scan) ||
        lcg_scan_is_outdated(&state->scan, state->catalog.helper)) {
        lcg_state_scan(state);
    }
}

bool lcg_state_wrap_allocator(struct allocations **allocations, lua_State *L) {
    return *allocations || (*allocations = lcg_allocator_wrap(L));
}

void lcg_state_unwrap_allocator(struct allocations **allocations, lua_State *L) {
    if (*allocations && lcg_allocator_unwrap(L, *allocations)) {
        *allocations = NULL;
    }
}
