/* A host's options. They are kept as given, and checked by the call that takes them. */
#include <stdlib.h>

#include "base/array.h"
#include "base/text.h"
#include "module/api.h"

struct setting {
    enum value_type type;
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

/* Fails if a setter has. */
static lua_callgrind_status check_setters(const lua_callgrind_options *options) {
    if (!options || options->status == LUA_CALLGRIND_OK) {
        return LUA_CALLGRIND_OK;
    }
    return lcg_api_fail(options->status, "%s",
                        options->status == LUA_CALLGRIND_NO_MEMORY
                            ? OUT_OF_MEMORY
                            : "an option's name or value is NULL");
}

/* A host may set the file's name anew in every frame. */
static void forget_replaced(lua_callgrind_options *options, const char *name,
                            enum value_type type) {
    uint32_t kept = 0;
    for (uint32_t at = 0; at < options->settings.count; at++) {
        struct setting old = options->settings.items[at];
        if (lcg_equal(old.name, name) && (type != VALUE_ITEM || old.type != VALUE_ITEM)) {
            free(old.name);
            free(old.text);
        } else {
            options->settings.items[kept++] = old;
        }
    }
    options->settings.count = kept;
}

static lua_callgrind_status set(lua_callgrind_options *options, const char *name,
                                enum value_type type, const char *text, double number) {
    if (!options) {
        return lcg_api_fail(LUA_CALLGRIND_BAD_ARGUMENT, "the options are NULL");
    }
    if (!name || !text) {
        options->status = LUA_CALLGRIND_BAD_ARGUMENT;
        return check_setters(options);
    }
    forget_replaced(options, name, type);
    struct setting setting = {type, number, lcg_copy_text(name), lcg_copy_text(text)};
    if (!setting.name || !setting.text || !ARRAY_PUSH(options->settings, setting)) {
        free(setting.name);
        free(setting.text);
        options->status = LUA_CALLGRIND_NO_MEMORY;
    }
    return check_setters(options);
}

lua_callgrind_status lua_callgrind_set_string(lua_callgrind_options *options, const char *name,
                                              const char *value) {
    return set(options, name, VALUE_TEXT, value, 0);
}

lua_callgrind_status lua_callgrind_set_boolean(lua_callgrind_options *options, const char *name,
                                               int value) {
    return set(options, name, VALUE_BOOLEAN, "", value != 0);
}

lua_callgrind_status lua_callgrind_set_number(lua_callgrind_options *options, const char *name,
                                              double value) {
    return set(options, name, VALUE_NUMBER, "", value);
}

lua_callgrind_status lua_callgrind_append(lua_callgrind_options *options, const char *name,
                                          const char *item) {
    return set(options, name, VALUE_ITEM, item, 0);
}

static bool read_setting(const struct setting *setting, const struct option_rule *rules,
                         void *fields, struct error *error) {
    const struct option_rule *rule = lcg_find_rule(rules, setting->name, error);
    struct option_value value = {setting->type, setting->number, setting->text};
    if (!rule || lcg_set_option(rule, fields, value)) {
        return rule != NULL;
    }
    char number[32];
    snprintf(number, sizeof number, "%.14g", setting->number);
    return setting->type == VALUE_BOOLEAN ? lcg_refuse_option(rule, NULL, "boolean", error)
           : setting->type == VALUE_ITEM && rule->kind != OPTION_LIST
               ? lcg_refuse_option(rule, NULL, "list", error)
               : lcg_refuse_option(rule, setting->type == VALUE_NUMBER ? number : setting->text,
                                   NULL, error);
}

lua_callgrind_status lcg_api_read_options(const lua_callgrind_options *options,
                                          const struct option_rule *rules, void *fields) {
    struct error error;
    lua_callgrind_status status = check_setters(options);
    for (uint32_t at = 0; !status && options && at < options->settings.count; at++) {
        if (!read_setting(&options->settings.items[at], rules, fields, &error)) {
            status = lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, error.message);
        }
    }
    return status;
}
