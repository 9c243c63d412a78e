/* Carries Lua values to the rules of src/options, and those rules to LÖVE's and Neovim's Lua. */
#include "module/lua_options.h"

#include "model/header.h"
#include "os/destination.h"

/* Of the top of the stack. A text with a zero byte in it would be cut short, so it is none. */
static struct option_value value_of(lua_State *L) {
    size_t length;
    const char *text;
    switch (lua_type(L, -1)) {
    case LUA_TBOOLEAN:
        return (struct option_value){VALUE_BOOLEAN, lua_toboolean(L, -1), NULL};
    case LUA_TNUMBER:
        return (struct option_value){VALUE_NUMBER, (double)lua_tonumber(L, -1), NULL};
    case LUA_TSTRING:
        text = lua_tolstring(L, -1, &length);
        return (struct option_value){strlen(text) == length ? VALUE_TEXT : VALUE_OTHER, 0, text};
    default:
        return (struct option_value){.type = VALUE_OTHER};
    }
}

/* After a failure, these two leave what is wrong on top of the stack, for the message. */

static bool read_list(lua_State *L, const struct option_rule *rule, void *fields) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        struct option_value item = value_of(L);
        item.type = item.type == VALUE_TEXT ? VALUE_ITEM : VALUE_OTHER;
        if (lua_type(L, -2) != LUA_TNUMBER || !lcg_set_option(rule, fields, item)) {
            return false;
        }
    }
    return true;
}

static bool read_formatters(lua_State *L, const struct option_rule *rule, void *fields) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (!lua_isfunction(L, -1)) {
            return false;
        }
        if (!lua_isfunction(L, -2) || lua_iscfunction(L, -2)) {
            lua_pop(L, 1);
            return false;
        }
    }
    return lcg_set_option(rule, fields, (struct option_value){.type = VALUE_FORMATTERS});
}

static bool read_value(lua_State *L, const struct option_rule *rule, void *fields) {
    if (lua_istable(L, -1) && rule->kind == OPTION_LIST) {
        return read_list(L, rule, fields);
    }
    if (lua_istable(L, -1) && rule->kind == OPTION_FORMATTERS) {
        return read_formatters(L, rule, fields);
    }
    return lcg_set_option(rule, fields, value_of(L));
}

void lcg_read_option(lua_State *L, const char *name, const struct option_rule *rules,
                     void *fields) {
    struct error error;
    const struct option_rule *rule = lcg_find_rule(rules, name, &error);
    if (!rule || !(read_value(L, rule, fields) ||
                   lcg_refuse_option(rule, lua_tostring(L, -1), luaL_typename(L, -1), &error))) {
        luaL_error(L, "%s", error.message);
    }
}

void lcg_read_table(lua_State *L, int index, const struct option_rule *rules, void *fields) {
    if (lua_isnoneornil(L, index)) {
        return;
    }
    if (!lua_istable(L, index)) {
        luaL_error(L, "callgrind takes a table of options, not a %s", luaL_typename(L, index));
    }
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        lcg_read_option(L, lua_isstring(L, -2) ? lua_tostring(L, -2) : luaL_typename(L, -2), rules,
                        fields);
    }
}

static struct options settle(lua_State *L, struct options options) {
    struct error error;
    if (!lcg_check_options(&options, &error)) {
        luaL_error(L, "%s", error.message);
    }
    return options;
}

static void read_file_or_table(lua_State *L, int index, const struct option_rule *rules,
                               void *fields) {
    if (lua_type(L, index) == LUA_TSTRING) {
        lua_pushvalue(L, index);
        lcg_read_option(L, "file", rules, fields);
        lua_pop(L, 1);
    } else {
        lcg_read_table(L, index, rules, fields);
    }
}

struct options lcg_read_options(lua_State *L, int index) {
    struct options options = {.file = DEFAULT_FILE};
    read_file_or_table(L, index, lcg_start_rules, &options);
    return settle(L, options);
}

struct heap_options lcg_read_heap_options(lua_State *L, int index) {
    struct error error;
    struct heap_options options = {.file = DEFAULT_FILE};
    read_file_or_table(L, index, lcg_heap_rules, &options);
    if (!lcg_check_heap_options(&options, &error)) {
        luaL_error(L, "%s", error.message);
    }
    return options;
}

struct options lcg_read_measure_options(lua_State *L, int index) {
    struct options options = {.alone = true};
    lcg_read_table(L, index, lcg_start_rules, &options);
    if (options.file || options.overwrite || options.accumulate) {
        luaL_error(
            L, "callgrind.measure has no option '%s': it writes no file, and makes a new profile",
            options.file        ? "file"
            : options.overwrite ? "overwrite"
                                : "accumulate");
    }
    return settle(L, options);
}

static void push_rule(lua_State *L, const struct option_rule *rule) {
    static const char *const kinds[] = {
        [OPTION_SWITCH] = "boolean", [OPTION_OPT_OUT] = "boolean",
        [OPTION_COUNT] = "number",   [OPTION_AMOUNT] = "number",
        [OPTION_SPAN] = "number",    [OPTION_NAME] = "text",
        [OPTION_PATH] = "text",      [OPTION_CHOICE] = "text",
        [OPTION_LIST] = "list",      [OPTION_MODE] = "text",
        [OPTION_FORMAT] = "text",    [OPTION_FORMATTERS] = "formatters",
    };
    lua_newtable(L);
    lua_pushstring(L, kinds[rule->kind]);
    lua_setfield(L, -2, "kind");
    lua_pushstring(L, rule->mode ? lcg_mode_name(rule->mode) : NULL);
    lua_setfield(L, -2, "mode");
    lua_pushnumber(L, (lua_Number)rule->least);
    lua_setfield(L, -2, "least");
    lua_pushnumber(L, (lua_Number)rule->most);
    lua_setfield(L, -2, "most");
    lua_newtable(L);
    unsigned first = rule->kind == OPTION_LIST; /* A list always has its first choice. */
    for (unsigned index = first; lcg_option_choice(rule, index); index++) {
        lua_pushstring(L, lcg_option_choice(rule, index));
        lua_rawseti(L, -2, (int)(index - first) + 1);
    }
    lua_setfield(L, -2, "choices");
}

int lcg_describe_options(lua_State *L) {
    lua_newtable(L);
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        push_rule(L, rule);
        lua_setfield(L, -2, rule->name);
    }
    return 1;
}
