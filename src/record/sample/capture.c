/* Holds arguments at a safe point, where nothing may be allocated, and formats them later. */
#include "record/sample/capture.h"

#include <stdlib.h>

enum { MAX_TEXT = 4096, MAX_CAPTURED_VALUES = 65536, MAX_CAPTURED_ARGUMENTS = 16 };

/* luaL_ref may raise an error, so this runs in a protected call. */
static int keep_tables(lua_State *L) {
    struct capture *capture = lua_touserdata(L, 3);
    lua_settop(L, 2);
    capture->formatters = luaL_ref(L, LUA_REGISTRYINDEX);
    capture->values = luaL_ref(L, LUA_REGISTRYINDEX);
    return 0;
}

void lcg_capture_push_tables(lua_State *L, int options) {
    lua_pushliteral(L, "capture");
    lua_rawget(L, options);
    int given = lua_gettop(L);
    luaL_checktype(L, given, LUA_TTABLE); /* A finalizer may have changed it. */
    lua_pushcfunction(L, keep_tables);
    lua_createtable(L, MAX_CAPTURED_VALUES, 0);
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, given); lua_pop(L, 1)) {
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, -5);
    }
    lua_remove(L, given);
}

bool lcg_capture_begin(struct capture *capture, lua_State *L) {
    *capture = (struct capture){.is_on = true, .formatters = LUA_NOREF, .values = LUA_NOREF};
    lua_pushlightuserdata(L, capture);
    int status = lua_pcall(L, 3, 0, 0);
    lua_pop(L, status != 0);
    return status == 0;
}

void lcg_capture_end(struct capture *capture, lua_State *L) {
    if (capture->is_on && L) {
        luaL_unref(L, LUA_REGISTRYINDEX, capture->formatters);
        luaL_unref(L, LUA_REGISTRYINDEX, capture->values);
    }
    free(capture->held.items);
}

/* Moves the value on top of the stack into the table below it. */
static void hold(struct capture *capture, lua_State *thread) {
    lua_rawseti(thread, -2, (int)++capture->value_count);
    ARRAY_LAST(capture->held).count++;
}

static void hold_arguments(struct capture *capture, lua_State *thread, lua_Debug *frame,
                           uint32_t parameters) {
    const struct held_values *held = &ARRAY_LAST(capture->held);
    int named = (int)MIN(parameters, MAX_CAPTURED_ARGUMENTS);
    for (int index = 1; index <= named && lua_getlocal(thread, frame, index); index++) {
        hold(capture, thread);
    }
    for (int index = -1;
         held->count <= MAX_CAPTURED_ARGUMENTS && lua_getlocal(thread, frame, index); index--) {
        hold(capture, thread);
    }
}

/* On Lua 5.1 a failed allocation can hide the registry's references until it next grows. */
static bool has_tables(const struct capture *capture, lua_State *L) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, capture->formatters);
    lua_rawgeti(L, LUA_REGISTRYINDEX, capture->values);
    bool has = lua_istable(L, -1) && lua_istable(L, -2);
    lua_pop(L, 2);
    return has;
}

bool lcg_capture_hold(struct capture *capture, struct store *store, lua_State *thread,
                      lua_Debug *frame, uint32_t parameters) {
    if (!has_tables(capture, thread)) {
        store->figures[FIGURE_DROPPED_CAPTURES]++;
        return true;
    }
    int top = lua_gettop(thread);
    lua_rawgeti(thread, LUA_REGISTRYINDEX, capture->formatters);
    lua_getinfo(thread, "f", frame);
    lua_rawget(thread, -2);
    bool is_listed = !lua_isnil(thread, -1);
    if (is_listed && store->log.records.count < MAX_RECORDS &&
        capture->value_count + MAX_CAPTURED_ARGUMENTS < MAX_CAPTURED_VALUES &&
        ARRAY_PUSH(capture->held,
                   (struct held_values){store->log.records.count, capture->value_count + 1, 0})) {
        lua_rawgeti(thread, LUA_REGISTRYINDEX, capture->values);
        lua_replace(thread, -3);
        hold(capture, thread);
        hold_arguments(capture, thread, frame, parameters);
    } else if (is_listed) {
        store->figures[FIGURE_DROPPED_CAPTURES]++;
    }
    lua_settop(thread, top);
    return is_listed;
}

static void set_text(struct store *store, uint32_t record, const char *text) {
    store->figures[FIGURE_DROPPED_CAPTURES] += !lcg_store_set_text(store, record, text);
}

void lcg_capture_mark_record(const struct capture *capture, struct store *store) {
    uint32_t record = store->log.records.count - 1;
    if (capture->held.count > 0 && ARRAY_LAST(capture->held).record == record) {
        set_text(store, record, "(not formatted)");
    }
}

struct formatting {
    struct capture *capture;
    struct store *store;
    struct held_values held;
};

static void keep_text(const struct formatting *formatting, const char *prefix, const char *text,
                      const char *suffix) {
    char joined[MAX_TEXT + 32];
    snprintf(joined, sizeof joined, "%s%.*s%s%s", prefix, MAX_TEXT, text,
             strnlen(text, MAX_TEXT + 1) > MAX_TEXT ? "..." : "", suffix);
    set_text(formatting->store, formatting->held.record, joined);
}

static int format_one(lua_State *L) {
    const struct formatting *formatting = lua_touserdata(L, 1);
    if (!has_tables(formatting->capture, L)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, formatting->capture->values);
    for (uint32_t at = 0; at < formatting->held.count; at++) {
        lua_rawgeti(L, 2, (int)(formatting->held.first + at));
        lua_pushnil(L);
        lua_rawseti(L, 2, (int)(formatting->held.first + at));
    }
    lua_call(L, (int)formatting->held.count - 1, 1);
    if (!lua_isstring(L, -1) && !lua_isnil(L, -1)) {
        lua_pushfstring(L, "it returned a %s", luaL_typename(L, -1));
        lua_error(L);
    }
    keep_text(formatting, "", lua_isnil(L, -1) ? "" : lua_tostring(L, -1), "");
    return 0;
}

void lcg_capture_format(struct capture *capture, struct store *store, lua_State *L) {
    for (uint32_t at = 0; at < capture->held.count; at++) {
        struct formatting formatting = {capture, store, capture->held.items[at]};
        if (lcg_protected_call(L, format_one, &formatting) != 0) {
            keep_text(&formatting, "(formatter failed: ",
                      lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : luaL_typename(L, -1),
                      ")");
            lua_pop(L, 1);
        }
    }
    capture->held.count = capture->value_count = 0;
}
