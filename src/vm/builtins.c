/* Lists the standard library in a scratch state, and notes each function's name and role. */
#include "vm/builtins.h"

#include "base/text.h"

static const struct {
    const char *name;
    enum role role;
} roles[] = {
    {"coroutine.resume", ROLE_RESUME},
    {"coroutine.close", ROLE_RESUME},
    {"coroutine.wrap.resume", ROLE_WRAPPED},
    {"coroutine.yield", ROLE_DIVERTS},
    {"debug.sethook", ROLE_DIVERTS},
    {"pcall", ROLE_PCALL},
    {"xpcall", ROLE_XPCALL},
    {"tostring", ROLE_TOSTRING},
};

/* Each name stands between spaces. */
static const char cheap[] =
    " getmetatable ipairs ipairs.iterator pairs pcall rawequal rawget rawlen select type xpcall"
    " bit.arshift bit.band bit.bnot bit.bor bit.bxor bit.lshift bit.rol bit.ror bit.rshift"
    " bit.tobit coroutine.resume coroutine.running coroutine.status coroutine.wrap.resume"
    " coroutine.yield math.abs math.ceil math.floor math.max math.min math.sqrt math.type"
    " string.len ";

/* Each source gives a function, or a table of functions whose keys follow the name. */
static const struct {
    const char *name, *source;
} places[] = {
    {"bit.", "return bit"},
    {"bit32.", "return bit32"},
    {"coroutine.", "return coroutine"},
    {"debug.", "return debug"},
    {"ffi.", "return require 'ffi'"},
    {"ffi.", "return debug.getmetatable(require 'ffi'.new 'int')"},
    {"ffi.C.", "return debug.getmetatable(require 'ffi'.C)"},
    {"io.", "return io"},
    {"file:", "return getmetatable(io.stdin).__index"},
    {"jit.", "return jit"},
    {"math.", "return math"},
    {"os.", "return os"},
    {"package.", "return package"},
    {"string.", "return string"},
    {"string.", "return getmetatable ''"},
    {"table.", "return table"},
    {"utf8.", "return utf8"},
    {"", "return _G"},
    {"coroutine.wrap.resume", "return coroutine.wrap(function() end)"},
    {"io.lines.iterator", "return io.stdin:lines()"},
    {"ipairs.iterator", "return ipairs {}"},
    {"string.gmatch.iterator", "return string.gmatch('', '')"},
    {"utf8.codes.iterator", "return utf8.codes ''"},
    {"table.new", "return require 'table.new'"},
    {"table.clear", "return require 'table.clear'"},
    {"package.searchers.", "local s = package.searchers or package.loaders"
                           " return { preload = s[1], lua = s[2], c = s[3], croot = s[4] }"},
};

/* Second names of functions, which must not win over the first. */
static const char *const aliases[] = {"loadstring", "math.atan2", "math.mod", "string.gfind"};

static struct key key_of_source(const char *source) {
    return lcg_key_of_words(lcg_hash_bytes(0, source, strlen(source)), 1);
}

static bool is_alias(const char *name) {
    for (size_t at = 0; at < COUNT_OF(aliases); at++) {
        if (lcg_equal(name, aliases[at])) {
            return true;
        }
    }
    return false;
}

static struct builtin find(const struct builtins *builtins, struct key key) {
    uint32_t row = lcg_table_find(&builtins->by_code, key);
    if (row == NONE) {
        return (struct builtin){.role = ROLE_FOREIGN};
    }
    const uint64_t *values = lcg_table_row(&builtins->by_code, row);
    return (struct builtin){lcg_string(&builtins->names, (uint32_t)values[0]), values[1],
                            values[2]};
}

static bool add(struct builtins *builtins, struct key key, const char *name) {
    uint32_t id = lcg_intern_text(&builtins->names, name);
    uint64_t *values = id == NONE ? NULL : lcg_table_values(&builtins->by_code, key);
    if (!values) {
        return false;
    }
    const char *listed = strstr(cheap, name);
    for (; listed && (listed[-1] != ' ' || listed[strlen(name)] != ' ');
         listed = strstr(listed + 1, name)) {
    }
    values[0] = id;
    values[2] = listed != NULL;
    for (size_t at = 0; at < COUNT_OF(roles); at++) {
        if (lcg_equal(name, roles[at].name)) {
            values[1] = roles[at].role;
        }
    }
    return true;
}

/* Learns the function on top of the stack. */
static void learn(struct builtins *builtins, const struct layout *layout, lua_State *L,
                  const char *name) {
    struct key key = {0};
    if (lua_iscfunction(L, -1)) {
        key = lcg_key_of_words(lcg_native_code(layout, L, -1), 0);
    } else if (lua_isfunction(L, -1)) {
        lua_Debug info;
        lua_pushvalue(L, -1);
        lua_getinfo(L, ">S", &info);
        key = key_of_source(info.source);
    }
    const char *known = find(builtins, key).name;
    if (lcg_first_word(key) == 0 || (known && !is_alias(known))) {
        return;
    }
    if (!add(builtins, key, name)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
}

void lcg_builtins_learn(struct builtins *builtins, const struct layout *layout,
                        lua_State *scratch) {
    builtins->by_code.width = 3;
    /* Nothing here may load a file. */
    (void)luaL_dostring(scratch, "package.path, package.cpath = '', ''");
    for (size_t at = 0; at < COUNT_OF(places); at++) {
        lua_settop(scratch, 0);
        if (luaL_loadstring(scratch, places[at].source) != 0 || lua_pcall(scratch, 0, 1, 0) != 0) {
            continue; /* this VM does not have it */
        }
        if (!lua_istable(scratch, 1)) {
            learn(builtins, layout, scratch, places[at].name);
            continue;
        }
        for (lua_pushnil(scratch); lua_next(scratch, 1); lua_pop(scratch, 1)) {
            if (lua_type(scratch, -2) == LUA_TSTRING) {
                char name[64];
                snprintf(name, sizeof name, "%s%s", places[at].name, lua_tostring(scratch, -2));
                learn(builtins, layout, scratch, name);
            }
        }
    }
}

struct builtin lcg_native_builtin(const struct builtins *builtins, uintptr_t code) {
    return find(builtins, lcg_key_of_words(code, 0));
}

bool lcg_builtins_add_alias(struct builtins *builtins, const char *library, const char *name,
                            lua_CFunction code) {
    char whole[64];
    snprintf(whole, sizeof whole, "%s.%s", library, name);
    return add(builtins, lcg_key_of_words((uintptr_t)code, 0), whole);
}

uintptr_t lcg_builtin_code(const struct builtins *builtins, const char *name) {
    uint32_t id = lcg_strings_find(&builtins->names, name, strlen(name));
    for (uint32_t row = 0; row < builtins->by_code.count; row++) {
        if (*lcg_table_row(&builtins->by_code, row) == id) {
            return (uintptr_t)lcg_first_word(builtins->by_code.keys[row]);
        }
    }
    return 0;
}

struct builtin lcg_bytecode_builtin(const struct builtins *builtins, const char *source) {
    return find(builtins, key_of_source(source));
}

void lcg_builtins_free(struct builtins *builtins) {
    lcg_strings_free(&builtins->names);
    lcg_table_free(&builtins->by_code);
}
