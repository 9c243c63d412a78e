#include "module/options.h"

#include "base/text.h"

/* Each reads the value on top of the stack, and returns NULL or what it should have been. */
typedef const char *option_reader(lua_State *L, struct options *options);

static const char *read_flag(lua_State *L, bool *flag) {
    *flag = lua_toboolean(L, -1);
    return lua_isboolean(L, -1) ? NULL : "a boolean";
}

static const char *read_file(lua_State *L, struct options *options) {
    size_t length = 0;
    options->file = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &length) : NULL;
    bool valid = options->file ? length > 0 && strlen(options->file) == length
                               : lua_isboolean(L, -1) && !lua_toboolean(L, -1);
    return valid ? NULL : "a path or false";
}

static const char *read_overwrite(lua_State *L, struct options *options) {
    return read_flag(L, &options->overwrite);
}

static const char *read_portable(lua_State *L, struct options *options) {
    return read_flag(L, &options->portable);
}

static const struct {
    const char *name;
    option_reader *read;
} readers[] = {
    {"file", read_file},
    {"overwrite", read_overwrite},
    {"portable", read_portable},
};

static void read_option(lua_State *L, const char *name, struct options *options) {
    for (size_t at = 0; at < COUNT_OF(readers); at++) {
        if (lcg_equal(name, readers[at].name)) {
            const char *expected = readers[at].read(L, options);
            if (expected) {
                bool is_text = lua_isstring(L, -1);
                luaL_error(L, "callgrind option '%s' must be %s, not %s%s%s", name, expected,
                           is_text ? "'" : "a ",
                           is_text ? lua_tostring(L, -1) : luaL_typename(L, -1),
                           is_text ? "'" : "");
            }
            return;
        }
    }
    luaL_error(L, "callgrind has no option '%s'", name);
}

struct options lcg_read_options(lua_State *L, int index) {
    struct options options = {.file = DEFAULT_FILE};
    if (lua_istable(L, index)) {
        for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
            const char *name = lua_isstring(L, -2) ? lua_tostring(L, -2) : luaL_typename(L, -2);
            read_option(L, name, &options);
        }
    } else if (lua_type(L, index) == LUA_TSTRING) {
        lua_pushvalue(L, index);
        read_option(L, "file", &options);
        lua_pop(L, 1);
    } else if (!lua_isnoneornil(L, index)) {
        luaL_error(L, "callgrind takes a file name or a table of options, not a %s",
                   luaL_typename(L, index));
    }
    return options;
}
