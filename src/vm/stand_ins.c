/* Changes a built-in's code in place where it can, and else replaces each reference to it. */
#include "vm/stand_ins.h"

/* The search goes breadth first, so what modules have cached comes long before a program's data. */
enum { MAX_VALUES = 500000, MAX_VALUES_IN_ONE = 10000, MAX_FRAMES = 200 };

struct search {
    const struct stand_in *stand_ins;
    size_t count;
    /* Stack indices. The queue's array has the objects in order, and its keys those seen. */
    int queue, object;
    int queued;
    unsigned values;
};

static const struct stand_in *stand_in_for(const struct search *search, lua_State *L, int index) {
    lua_CFunction function = lua_tocfunction(L, index);
    for (size_t at = 0; function && at < search->count; at++) {
        if (search->stand_ins[at].original == function) {
            return &search->stand_ins[at];
        }
    }
    return NULL;
}

/* The replacements are made beforehand, so that the collector never runs during the search. */
static void push_replacement(const struct search *search, lua_State *L,
                             const struct stand_in *stand_in) {
    lua_rawgeti(L, search->queue, -1 - (int)(stand_in - search->stand_ins));
}

/* Pops a value. If it is to be replaced, pushes its replacement and returns true. */
static bool visit(struct search *search, lua_State *L) {
    const struct stand_in *stand_in = stand_in_for(search, L, -1);
    int type = lua_type(L, -1);
    search->values++;
    if (stand_in) {
        lua_pop(L, 1);
        push_replacement(search, L, stand_in);
        return true;
    }
    if (type == LUA_TTABLE || type == LUA_TFUNCTION || type == LUA_TTHREAD) {
        lua_pushvalue(L, -1);
        lua_rawget(L, search->queue);
        if (lua_isnil(L, -1)) {
            lua_pushvalue(L, -2);
            lua_rawseti(L, search->queue, ++search->queued);
            lua_pushvalue(L, -2);
            lua_pushboolean(L, true);
            lua_rawset(L, search->queue);
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return false;
}

/* A sandbox may keep a set of functions. */
static void move_key(const struct search *search, lua_State *L, int key) {
    push_replacement(search, L, stand_in_for(search, L, key));
    lua_pushvalue(L, key);
    lua_rawget(L, search->object);
    lua_rawset(L, search->object);
    lua_pushvalue(L, key);
    lua_pushnil(L);
    lua_rawset(L, search->object);
}

static void search_table(struct search *search, lua_State *L) {
    enum { MAX_KEYS = 8 };
    unsigned end = search->values + MAX_VALUES_IN_ONE;
    for (lua_pushnil(L); search->values < end && lua_next(L, search->object);) {
        if (visit(search, L)) {
            lua_pushvalue(L, -2);
            lua_insert(L, -2);
            lua_rawset(L, search->object);
        }
        if (stand_in_for(search, L, -1) && lua_gettop(L) <= search->object + MAX_KEYS) {
            lua_pushvalue(L, -1); /* No key may be added during the traversal. */
        }
    }
    for (int key = lua_gettop(L); search->values < end && key > search->object; key--) {
        move_key(search, L, key);
    }
    if (lua_getmetatable(L, search->object)) {
        visit(search, L);
    }
}

static void search_function(struct search *search, lua_State *L) {
    for (int index = 1; lua_getupvalue(L, search->object, index); index++) {
        if (visit(search, L)) {
            lua_setupvalue(L, search->object, index);
        }
    }
    lcg_push_environment(L, search->object);
    visit(search, L);
}

static void search_thread(struct search *search, lua_State *L) {
    lua_State *thread = lua_tothread(L, search->object);
    lua_Debug frame;
    /* Lua 5.1 would raise a memory error in that thread, and always has a slot to spare. */
    if (VM_API > 501 && !lua_checkstack(thread, 1)) {
        return;
    }
    for (int level = thread == L; level < MAX_FRAMES && lua_getstack(thread, level, &frame);
         level++) {
        /* A name in brackets is a temporary, which may hold anything that is long gone. */
        const char *name;
        for (int index = 1; (name = lua_getlocal(thread, &frame, index)); index++) {
            lua_xmove(thread, L, 1);
            if (*name == '(') {
                lua_pop(L, 1);
            } else if (visit(search, L)) {
                lua_xmove(L, thread, 1);
                lua_setlocal(thread, &frame, index);
            }
        }
        lua_getinfo(thread, "f", &frame);
        lua_xmove(thread, L, 1);
        visit(search, L);
        lua_settop(L, search->object);
    }
}

/* It makes no call, which a trace under way would show. */
static void replace_everywhere(struct search *search, lua_State *L) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    search->queue = lua_gettop(L);
    search->object = search->queue + 1;
    for (size_t at = 0; at < search->count; at++) {
        lua_pushcfunction(L, search->stand_ins[at].replacement);
        lua_rawseti(L, search->queue, -1 - (int)at);
    }
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    visit(search, L);
    lcg_push_globals(L);
    visit(search, L);
    lua_pushthread(L);
    visit(search, L);
    for (int next = 1; next <= search->queued && search->values < MAX_VALUES; next++) {
        lua_rawgeti(L, search->queue, next);
        (lua_istable(L, search->object)    ? search_table
         : lua_isthread(L, search->object) ? search_thread
                                           : search_function)(search, L);
        lua_settop(L, search->queue);
    }
    lua_pop(L, 1);
}

/* Where a built-in is a closure, changing that one object serves every copy of it. */
static bool replace_in_place(const struct vm *vm, lua_State *L, const struct stand_in *stand_in) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    lua_CFunction found = lcg_go_to_field(L, "_LOADED") && lcg_go_to_field(L, stand_in->library) &&
                                  lcg_go_to_field(L, stand_in->name)
                              ? lua_tocfunction(L, -1)
                              : NULL;
    bool is_done = found == stand_in->replacement ||
                   (found == stand_in->original &&
                    lcg_replace_native_code(&vm->layout, L, -1, stand_in->replacement));
    lua_settop(L, top);
    return is_done;
}

void lcg_install_stand_ins(const struct vm *vm, lua_State *L, const struct stand_in *stand_ins,
                           size_t count) {
    bool is_done = true;
    for (size_t at = 0; at < count; at++) {
        is_done &= !stand_ins[at].original || replace_in_place(vm, L, &stand_ins[at]);
    }
    if (!is_done) {
        replace_everywhere(&(struct search){.stand_ins = stand_ins, .count = count}, L);
    }
}
