/* Keeps the table among the helper thread's anchors. */
#include "record/state/thread_labels.h"

void lcg_labels_open(struct state *state, lua_State *L) {
    if (state->has_labels) {
        return;
    }
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    if (state->has_labels) { /* A finalizer has set one meanwhile. */
        lua_pop(L, 1);
        return;
    }
    lua_xmove(L, state->catalog.helper, 1);
    lua_replace(state->catalog.helper, ANCHOR_LABELS);
    state->has_labels = true;
}

static void push_on_helper(const struct state *state, lua_State *thread) {
    lua_pushthread(thread);
    lua_xmove(thread, state->catalog.helper, 1);
    lua_rawget(state->catalog.helper, ANCHOR_LABELS);
}

void lcg_push_label(const struct state *state, lua_State *L) {
    push_on_helper(state, L);
    lua_xmove(state->catalog.helper, L, 1);
}

void lcg_set_label(const struct state *state, lua_State *L) {
    lua_pushvalue(state->catalog.helper, ANCHOR_LABELS);
    lua_xmove(state->catalog.helper, L, 1);
    lua_insert(L, -3);
    lua_insert(L, -2);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

const char *lcg_label_of(const struct state *state, lua_State *thread) {
    if (!state->has_labels) {
        return NULL;
    }
    push_on_helper(state, thread);
    const char *label = lua_tostring(state->catalog.helper, -1); /* The table still holds it. */
    lua_pop(state->catalog.helper, 1);
    return label;
}

void lcg_labels_forget(struct state *state) {
    lua_pushnil(state->catalog.helper);
    lua_replace(state->catalog.helper, ANCHOR_LABELS);
    state->has_labels = false;
}
