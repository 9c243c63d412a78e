#include "module/options.h"

#include "base/text.h"
#include "model/bounds.h"
#include "os/destination.h"
#include "record/tree.h"
#include "report/formats.h"

static const char *as_string(lua_State *L, int index) {
    size_t length = 0;
    const char *text = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &length) : NULL;
    return text && length > 0 && strlen(text) == length ? text : NULL;
}

const char *lcg_read_flag(lua_State *L, void *field) {
    *(bool *)field = lua_toboolean(L, -1);
    return lua_isboolean(L, -1) ? NULL : "a boolean";
}

const char *lcg_read_opposite(lua_State *L, void *field) {
    const char *expected = lcg_read_flag(L, field);
    *(bool *)field = !*(bool *)field;
    return expected;
}

const char *lcg_read_string(lua_State *L, void *field) {
    return (*(const char **)field = as_string(L, -1)) ? NULL : "a name";
}

const char *lcg_read_amount(lua_State *L, void *field) {
    *(double *)field = lua_tonumber(L, -1);
    return lua_type(L, -1) == LUA_TNUMBER && *(double *)field >= 0 ? NULL : "a number from 0 up";
}

const char *lcg_read_count(lua_State *L, void *field) {
    double amount;
    if (lcg_read_amount(L, &amount) || amount >= NONE || amount != (uint32_t)amount) {
        return "a whole number";
    }
    *(uint32_t *)field = (uint32_t)amount;
    return NULL;
}

static const char *read_path(lua_State *L, void *field) {
    bool is_false = lua_isboolean(L, -1) && !lua_toboolean(L, -1);
    return !lcg_read_string(L, field) || is_false ? NULL : "a path or false";
}

const char *lcg_read_format(lua_State *L, void *field) {
    const struct format **format = field;
    *format = as_string(L, -1) ? lcg_format_named(as_string(L, -1)) : NULL;
    return *format ? NULL : FORMAT_NAMES;
}

int lcg_find_choice(lua_State *L, const char *const *choices) {
    for (int at = 0; as_string(L, -1) && choices[at]; at++) {
        if (lcg_equal_ignoring_case(as_string(L, -1), choices[at])) {
            return at;
        }
    }
    return -1;
}

/* After a bad item, that item is on top of the stack, for the message. */
static const char *read_events(lua_State *L, void *field) {
    static const char *const names[] = {EVENT_INSTRUCTIONS, EVENT_ALLOCATED, EVENT_NATIVE_TIME,
                                        NULL};
    const char *expected = "a list of " EVENT_ALLOCATED " and " EVENT_NATIVE_TIME;
    if (!lua_istable(L, -1)) {
        return expected;
    }
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        int counter = lcg_find_choice(L, names);
        if (counter < 0 || lua_type(L, -2) != LUA_TNUMBER) {
            return expected;
        }
        *(unsigned *)field |= counter == COUNTER_INSTRUCTIONS ? 0 : 1 << counter;
    }
    return NULL;
}

static const char *read_mode(lua_State *L, void *field) {
    int choice = lcg_find_choice(L, (const char *[]){"trace", "sample", NULL});
    *(bool *)field = choice == 1;
    return choice < 0 ? "trace or sample" : NULL;
}

static const char *read_interval(lua_State *L, void *field) {
    double milliseconds;
    if (lcg_read_amount(L, &milliseconds) || milliseconds < LEAST_INTERVAL_MS ||
        milliseconds > MOST_INTERVAL_MS) {
        return "milliseconds from " SPELT(LEAST_INTERVAL_MS) " to " SPELT(MOST_INTERVAL_MS);
    }
    *(uint32_t *)field = (uint32_t)(milliseconds * 1000 + 0.001);
    return NULL;
}

static const char *read_depth(lua_State *L, void *field) {
    const uint32_t *depth = field;
    return lcg_read_count(L, field) || *depth < 1 || *depth > MOST_DEPTH
               ? "a whole number from 1 to " SPELT(MOST_DEPTH)
               : NULL;
}

static const char *read_capture(lua_State *L, void *field) {
    const char *expected = "a table from Lua functions to their formatters";
    if (!lua_istable(L, -1)) {
        return expected;
    }
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (!lua_isfunction(L, -1)) {
            return expected;
        }
        if (!lua_isfunction(L, -2) || lua_iscfunction(L, -2)) {
            lua_pop(L, 1);
            return expected;
        }
    }
    *(int *)field = true;
    return NULL;
}

static const struct option start_options[] = {
    {"file", read_path, offsetof(struct options, file)},
    {"overwrite", lcg_read_flag, offsetof(struct options, overwrite)},
    {"format", lcg_read_format, offsetof(struct options, format)},
    {"mode", read_mode, offsetof(struct options, sample)},
    {"interval", read_interval, offsetof(struct options, interval_microseconds)},
    {"depth", read_depth, offsetof(struct options, depth)},
    {"lines", lcg_read_flag, offsetof(struct options, lines)},
    {"capture", read_capture, offsetof(struct options, capture)},
    {"events", read_events, offsetof(struct options, counters)},
    {"stacks", lcg_read_flag, offsetof(struct options, stacks)},
    {"source", lcg_read_opposite, offsetof(struct options, omits_source)},
    {"accumulate", lcg_read_flag, offsetof(struct options, accumulate)},
    {"portable", lcg_read_flag, offsetof(struct options, portable)},
    {0},
};

void lcg_read_option(lua_State *L, const char *name, const struct option *known, void *target) {
    for (; known->name && !lcg_equal(name, known->name); known++) {
    }
    const char *expected = known->name ? known->read(L, (char *)target + known->offset) : NULL;
    if (!known->name) {
        luaL_error(L, "callgrind has no option '%s'", name);
    } else if (expected && lua_isstring(L, -1)) {
        luaL_error(L, "callgrind option '%s' must be %s, not '%s'", name, expected,
                   lua_tostring(L, -1));
    } else if (expected) {
        luaL_error(L, "callgrind option '%s' must be %s, not a %s", name, expected,
                   luaL_typename(L, -1));
    }
}

void lcg_read_table(lua_State *L, int index, const struct option *known, void *target) {
    if (lua_isnoneornil(L, index)) {
        return;
    }
    if (!lua_istable(L, index)) {
        luaL_error(L, "callgrind takes a table of options, not a %s", luaL_typename(L, index));
    }
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        lcg_read_option(L, lua_isstring(L, -2) ? lua_tostring(L, -2) : luaL_typename(L, -2), known,
                        target);
    }
}

/* An option that is given but belongs to the other mode, or NULL. */
static const char *stray_option(const struct options *options) {
    if (options->sample) {
        return options->counters ? "events" : options->portable ? "portable" : NULL;
    }
    return options->interval_microseconds   ? "interval"
           : options->lines                 ? "lines"
           : options->capture               ? "capture"
           : options->format->needs_samples ? "format"
                                            : NULL;
}

static struct options complete(lua_State *L, int index, struct options options) {
    enum { DEFAULT_INTERVAL_MICROSECONDS = 2000 };
    options.format = options.format ? options.format : lcg_format_of_path(options.file);
    if (stray_option(&options)) {
        luaL_error(L, "callgrind option '%s' needs mode = \"%s\"", stray_option(&options),
                   options.sample ? "trace" : "sample");
    }
    options.stacks |= options.format->needs_stacks || options.sample;
    options.depth = options.depth ? options.depth : DEFAULT_DEPTH;
    options.capture = options.capture ? index : 0;
    if (options.sample && !options.interval_microseconds) {
        options.interval_microseconds = DEFAULT_INTERVAL_MICROSECONDS;
    }
    return options;
}

struct options lcg_read_options(lua_State *L, int index) {
    struct options options = {.file = DEFAULT_FILE};
    if (lua_type(L, index) == LUA_TSTRING) {
        lua_pushvalue(L, index);
        lcg_read_option(L, "file", start_options, &options);
        lua_pop(L, 1);
    } else {
        lcg_read_table(L, index, start_options, &options);
    }
    return complete(L, index, options);
}

struct options lcg_read_measure_options(lua_State *L, int index) {
    struct options options = {.alone = true};
    lcg_read_table(L, index, start_options, &options);
    if (options.file || options.overwrite || options.accumulate) {
        luaL_error(
            L, "callgrind.measure has no option '%s': it writes no file, and makes a new profile",
            options.file        ? "file"
            : options.overwrite ? "overwrite"
                                : "accumulate");
    }
    return complete(L, index, options);
}
