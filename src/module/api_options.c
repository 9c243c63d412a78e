/* A host's options. They are only kept here: Lua's reader checks them. */
#include <stdlib.h>

#include "base/array.h"
#include "base/text.h"
#include "module/api.h"

struct setting {
    int type; /* LUA_TTABLE for an item of a list */
    double number;
    char *name, *text;
};

struct lua_callgrind_options {
    ARRAY(struct setting) settings;
    lua_callgrind_status status;
};

lua_callgrind_options *lua_callgrind_options_new(void) {
    return calloc(1, sizeof(lua_callgrind_options));
}

void lua_callgrind_options_free(lua_callgrind_options *options) {
    if (options) {
        for (uint32_t at = 0; at < options->settings.count; at++) {
            free(options->settings.items[at].name);
            free(options->settings.items[at].text);
        }
        free(options->settings.items);
        free(options);
    }
}

lua_callgrind_status lcg_api_check_options(const lua_callgrind_options *options) {
    if (!options || options->status == LUA_CALLGRIND_OK) {
        return LUA_CALLGRIND_OK;
    }
    return lcg_api_fail(options->status, "%s",
                        options->status == LUA_CALLGRIND_NO_MEMORY
                            ? OUT_OF_MEMORY
                            : "an option's name or value is NULL");
}

/* A host may set the file's name anew in every frame. */
static void forget_replaced(lua_callgrind_options *options, const char *name, int type) {
    uint32_t kept = 0;
    for (uint32_t at = 0; at < options->settings.count; at++) {
        struct setting old = options->settings.items[at];
        if (lcg_equal(old.name, name) && (type != LUA_TTABLE || old.type != LUA_TTABLE)) {
            free(old.name);
            free(old.text);
        } else {
            options->settings.items[kept++] = old;
        }
    }
    options->settings.count = kept;
}

static lua_callgrind_status set(lua_callgrind_options *options, const char *name, int type,
                                const char *text, double number) {
    if (!options) {
        return lcg_api_fail(LUA_CALLGRIND_BAD_ARGUMENT, "the options are NULL");
    }
    if (!name || !text) {
        options->status = LUA_CALLGRIND_BAD_ARGUMENT;
        return lcg_api_check_options(options);
    }
    forget_replaced(options, name, type);
    struct setting setting = {type, number, lcg_copy_text(name), lcg_copy_text(text)};
    if (!setting.name || !setting.text || !ARRAY_PUSH(options->settings, setting)) {
        free(setting.name);
        free(setting.text);
        options->status = LUA_CALLGRIND_NO_MEMORY;
    }
    return lcg_api_check_options(options);
}

lua_callgrind_status lua_callgrind_set_string(lua_callgrind_options *options, const char *name,
                                              const char *value) {
    return set(options, name, LUA_TSTRING, value, 0);
}

lua_callgrind_status lua_callgrind_set_boolean(lua_callgrind_options *options, const char *name,
                                               int value) {
    return set(options, name, LUA_TBOOLEAN, "", value);
}

lua_callgrind_status lua_callgrind_set_number(lua_callgrind_options *options, const char *name,
                                              double value) {
    return set(options, name, LUA_TNUMBER, "", value);
}

lua_callgrind_status lua_callgrind_append(lua_callgrind_options *options, const char *name,
                                          const char *item) {
    return set(options, name, LUA_TTABLE, item, 0);
}

void lcg_api_push_options(lua_State *L, const lua_callgrind_options *options) {
    lua_newtable(L);
    for (uint32_t at = 0; options && at < options->settings.count; at++) {
        const struct setting *setting = &options->settings.items[at];
        if (setting->type == LUA_TSTRING) {
            lua_pushstring(L, setting->text);
        } else if (setting->type == LUA_TBOOLEAN) {
            lua_pushboolean(L, setting->number != 0);
        } else if (setting->type == LUA_TNUMBER) {
            lua_pushnumber(L, setting->number);
        } else {
            lua_getfield(L, -1, setting->name);
            if (lua_isnil(L, -1)) {
                lua_pop(L, 1);
                lua_newtable(L);
            }
            lua_pushstring(L, setting->text);
            lua_rawseti(L, -2, (int)at + 1); /* the reader does not mind gaps */
        }
        lua_setfield(L, -2, setting->name);
    }
}
