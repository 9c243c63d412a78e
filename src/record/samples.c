#include "record/samples.h"

#include <stdlib.h>

#include "base/text.h"

enum { MAX_TEXT = 4096 };

static int keep_tables(lua_State *L) {
    struct samples *samples = lua_touserdata(L, 3);
    lua_settop(L, 2);
    int earlier = samples->formatters;
    samples->formatters = luaL_ref(L, LUA_REGISTRYINDEX);
    luaL_unref(L, LUA_REGISTRYINDEX, earlier);
    if (samples->values == LUA_NOREF) {
        samples->values = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    return 0;
}

void lcg_samples_push_tables(lua_State *L, int index) {
    lua_pushcfunction(L, keep_tables);
    lua_createtable(L, MAX_CAPTURED_VALUES, 0); /* A sample may not allocate on the Lua heap. */
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, -5);
    }
}

bool lcg_samples_keep_tables(struct samples *samples, lua_State *L) {
    lua_pushlightuserdata(L, samples);
    int status = lua_pcall(L, CAPTURE_SLOTS, 0, 0);
    lua_pop(L, status != 0);
    samples->keeps_records |= status == 0;
    return status == 0;
}

/* Moves the value on top of the stack into the table below it. */
static void hold(struct samples *samples, lua_State *thread) {
    lua_rawseti(thread, -2, (int)++samples->value_count);
    ARRAY_LAST(samples->captures).count++;
}

static void hold_arguments(struct samples *samples, lua_State *thread, lua_Debug *frame,
                           uint32_t parameters) {
    const struct capture *capture = &ARRAY_LAST(samples->captures);
    int named = (int)MIN(parameters, MAX_CAPTURED_ARGUMENTS);
    for (int index = 1; index <= named && lua_getlocal(thread, frame, index); index++) {
        hold(samples, thread);
    }
    for (int index = -1;
         capture->count <= MAX_CAPTURED_ARGUMENTS && lua_getlocal(thread, frame, index); index--) {
        hold(samples, thread);
    }
}

/* On Lua 5.1 a failed allocation can hide the registry's references until it next grows. */
static bool has_tables(const struct samples *samples, lua_State *L) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, samples->formatters);
    lua_rawgeti(L, LUA_REGISTRYINDEX, samples->values);
    bool has = lua_istable(L, -1) && lua_istable(L, -2);
    lua_pop(L, 2);
    return has;
}

bool lcg_samples_capture(struct samples *samples, lua_State *thread, lua_Debug *frame,
                         uint32_t parameters) {
    if (!has_tables(samples, thread)) {
        samples->figures[FIGURE_DROPPED_CAPTURES]++;
        return true;
    }
    int top = lua_gettop(thread);
    lua_rawgeti(thread, LUA_REGISTRYINDEX, samples->formatters);
    lua_getinfo(thread, "f", frame);
    lua_rawget(thread, -2);
    bool is_listed = !lua_isnil(thread, -1);
    if (is_listed && samples->records.count < MAX_RECORDS &&
        samples->value_count + MAX_CAPTURED_ARGUMENTS < MAX_CAPTURED_VALUES &&
        ARRAY_PUSH(samples->captures,
                   (struct capture){samples->records.count, samples->value_count + 1, 0})) {
        lua_rawgeti(thread, LUA_REGISTRYINDEX, samples->values);
        lua_replace(thread, -3);
        hold(samples, thread);
        hold_arguments(samples, thread, frame, parameters);
    } else if (is_listed) {
        samples->figures[FIGURE_DROPPED_CAPTURES]++;
    }
    lua_settop(thread, top);
    return is_listed;
}

struct formatting {
    struct samples *samples;
    struct capture capture;
};

static void keep_text(const struct formatting *formatting, const char *prefix, const char *text,
                      const char *suffix) {
    struct samples *samples = formatting->samples;
    char joined[MAX_TEXT + 32];
    snprintf(joined, sizeof joined, "%s%.*s%s%s", prefix, MAX_TEXT, text,
             strnlen(text, MAX_TEXT + 1) > MAX_TEXT ? "..." : "", suffix);
    if (formatting->capture.record < samples->records.count) {
        uint32_t id = lcg_intern_text(&samples->texts, joined);
        samples->records.items[formatting->capture.record].text = id;
        samples->figures[FIGURE_DROPPED_CAPTURES] += id == NONE;
    }
}

static int format_one(lua_State *L) {
    const struct formatting *formatting = lua_touserdata(L, 1);
    if (!has_tables(formatting->samples, L)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, formatting->samples->values);
    for (uint32_t at = 0; at < formatting->capture.count; at++) {
        lua_rawgeti(L, 2, (int)(formatting->capture.first + at));
        lua_pushnil(L);
        lua_rawseti(L, 2, (int)(formatting->capture.first + at));
    }
    lua_call(L, (int)formatting->capture.count - 1, 1);
    if (!lua_isstring(L, -1) && !lua_isnil(L, -1)) {
        lua_pushfstring(L, "it returned a %s", luaL_typename(L, -1));
        lua_error(L);
    }
    keep_text(formatting, "", lua_isnil(L, -1) ? "" : lua_tostring(L, -1), "");
    return 0;
}

void lcg_samples_format(struct samples *samples, lua_State *L) {
    for (uint32_t at = 0; at < samples->captures.count; at++) {
        struct formatting formatting = {samples, samples->captures.items[at]};
        if (lcg_protected_call(L, format_one, &formatting) != 0) {
            keep_text(&formatting, "(formatter failed: ",
                      lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : luaL_typename(L, -1),
                      ")");
            lua_pop(L, 1);
        }
    }
    samples->captures.count = samples->value_count = 0;
}

void lcg_samples_release(struct samples *samples, lua_State *L) {
    luaL_unref(L, LUA_REGISTRYINDEX, samples->formatters);
    luaL_unref(L, LUA_REGISTRYINDEX, samples->values);
    samples->formatters = samples->values = LUA_NOREF;
}

void lcg_samples_free(struct samples *samples) {
    free(samples->records.items);
    free(samples->captures.items);
    lcg_strings_free(&samples->texts);
}
