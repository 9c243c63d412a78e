/*
 * The little that we keep on the Lua heap. It is all made in advance, because allocating in a
 * hook could raise an error in the program or run its finalizers.
 */
#ifndef LCG_VM_ANCHORS_H
#define LCG_VM_ANCHORS_H

#include "vm/vm.h"

enum { MAX_WEAK_REFS = 8192, MAX_HELD_THREADS = 256 };

/* The stack indices of the helper thread, which holds these values and runs no Lua. */
enum anchor {
    ANCHOR_WEAK_REFS = 1, /* to closures; while one lives, its prototype's address is not reused */
    ANCHOR_THREADS,       /* the running coroutine and those that wait for it */
    ANCHOR_JIT_HANDLER,   /* of the events of LuaJIT's compiler, once there is one */
    ANCHOR_ALLOCATING,    /* the function of the last sampled allocation, until its safe point */
    ANCHOR_LABELS,        /* by coroutine, which it holds weakly; or nil while there are none */
    KEY_CALL,
    KEY_INDEX,
    KEY_MODE,
    KEY_TOSTRING,
    KEY_LOADED,
    KEY_FFI,
    KEY_C,
    ANCHOR_LAST = KEY_C,
};

/* Pushes a new helper thread, for the caller to keep. May raise an error. */
lua_State *lcg_anchors_new(const struct vm *vm, lua_State *L);

/* Pops a value from L into a slot of one of the two tables. */
ALWAYS_INLINE void lcg_anchor_set(lua_State *helper, enum anchor table, uint32_t slot,
                                  lua_State *L) {
    lua_xmove(L, helper, 1);
    lua_rawseti(helper, table, (int)slot + 1);
}

ALWAYS_INLINE void lcg_anchor_release_thread(lua_State *helper, uint32_t slot) {
    lua_pushnil(helper);
    lua_rawseti(helper, ANCHOR_THREADS, (int)slot + 1);
}

ALWAYS_INLINE bool lcg_weak_ref_lives(lua_State *helper, uint32_t slot) {
    lua_rawgeti(helper, ANCHOR_WEAK_REFS, (int)slot + 1);
    bool lives = lua_type(helper, -1) == LUA_TFUNCTION;
    lua_pop(helper, 1);
    return lives;
}

/* Whether the value at `index` in L has that field in its metatable. */
bool lcg_has_metafield(lua_State *helper, lua_State *L, int index, enum anchor key);

#endif
