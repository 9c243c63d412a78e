/* What each kind of option takes, and how it is kept. */
#include "options/rules.h"

#include <stdlib.h>

#include "model/header.h"
#include "report/formats.h"

static const struct {
    size_t size;
    const char *expected;
} kinds[] = {
    [OPTION_SWITCH] = {sizeof(bool), "a boolean"},
    [OPTION_OPT_OUT] = {sizeof(bool), "a boolean"},
    [OPTION_COUNT] = {sizeof(uint32_t), "a whole number"},
    [OPTION_AMOUNT] = {sizeof(double), "a number from 0 up"},
    [OPTION_SPAN] = {sizeof(double), NULL},
    [OPTION_NAME] = {sizeof(char *), "a name"},
    [OPTION_PATH] = {sizeof(char *), "a path or false"},
    [OPTION_CHOICE] = {sizeof(unsigned), NULL},
    [OPTION_LIST] = {sizeof(unsigned), NULL},
    [OPTION_MODE] = {sizeof(enum mode), "trace, sample or memory"},
    [OPTION_FORMAT] = {sizeof(void *), FORMAT_NAMES},
    [OPTION_FORMATTERS] = {sizeof(bool), "a table from Lua functions to their formatters"},
};

const struct option_rule *lcg_find_rule(const struct option_rule *rules, const char *name,
                                        struct error *error) {
    for (; rules->name; rules++) {
        if (lcg_equal(name, rules->name)) {
            return rules;
        }
    }
    lcg_fail(error, "callgrind has no option '%s'", name);
    return NULL;
}

const char *lcg_option_choice(const struct option_rule *rule, unsigned index) {
    if (rule->kind == OPTION_MODE) {
        return MODE_TRACE + index < MODE_HEAP ? lcg_mode_name(MODE_TRACE + index) : NULL;
    }
    if (rule->kind == OPTION_FORMAT) {
        return lcg_format_at(index) ? lcg_format_at(index)->name : NULL;
    }
    return rule->choices ? rule->choices[index] : NULL;
}

/* NONE if the text is none of them. */
static unsigned find_choice(const struct option_rule *rule, const char *text) {
    for (unsigned index = 0; text && lcg_option_choice(rule, index); index++) {
        if (lcg_equal_ignoring_case(text, lcg_option_choice(rule, index))) {
            return index;
        }
    }
    return NONE;
}

static bool is_in_range(const struct option_rule *rule, struct option_value value) {
    return value.type == VALUE_NUMBER && value.number >= rule->least &&
           (rule->most == 0 || value.number <= rule->most);
}

bool lcg_set_option(const struct option_rule *rule, void *fields, struct option_value value) {
    void *field = (char *)fields + rule->offset;
    const char *text = value.type == VALUE_TEXT && *value.text ? value.text : NULL;
    unsigned choice = find_choice(rule, value.type == VALUE_ITEM ? value.text : text);
    switch (rule->kind) {
    case OPTION_SWITCH:
    case OPTION_OPT_OUT:
        *(bool *)field = (value.number != 0) == (rule->kind == OPTION_SWITCH);
        return value.type == VALUE_BOOLEAN;
    case OPTION_COUNT:
        return is_in_range(rule, value) && value.number < NONE &&
               (*(uint32_t *)field = (uint32_t)value.number) == value.number;
    case OPTION_AMOUNT:
        *(double *)field = value.number;
        return is_in_range(rule, value);
    case OPTION_SPAN:
        *(double *)field = value.number * (value.type == VALUE_BOOLEAN ? ENDLESS_SPAN : 1);
        return value.type == VALUE_BOOLEAN || is_in_range(rule, value);
    case OPTION_NAME:
    case OPTION_PATH:
        *(const char **)field = text;
        return text ||
               (rule->kind == OPTION_PATH && value.type == VALUE_BOOLEAN && value.number == 0);
    case OPTION_CHOICE:
        *(unsigned *)field = choice;
        return text && choice != NONE;
    case OPTION_LIST:
        *(unsigned *)field |= choice == NONE || choice == 0 ? 0 : 1U << choice;
        return value.type == VALUE_ITEM && choice != NONE;
    case OPTION_MODE:
        *(enum mode *)field = MODE_TRACE + choice;
        return text && choice != NONE;
    case OPTION_FORMAT:
        return text && (*(const struct format **)field = lcg_format_named(text));
    case OPTION_FORMATTERS:
        return *(bool *)field = value.type == VALUE_FORMATTERS;
    }
    return false;
}

static bool parse_list(const struct option_rule *rule, void *fields, const char *text,
                       struct error *error) {
    while (*text) {
        int length = (int)strcspn(text, ",");
        lcg_fail(error, "%.*s", length, text);
        if (!lcg_set_option(rule, fields, (struct option_value){VALUE_ITEM, 0, error->message})) {
            return false;
        }
        text += length + (text[length] == ',');
    }
    return true;
}

bool lcg_parse_option(const struct option_rule *rule, void *fields, const char *text,
                      struct error *error) {
    struct option_value value = {VALUE_TEXT, 0, text};
    if (rule->kind == OPTION_LIST) {
        return parse_list(rule, fields, text, error);
    }
    if (rule->kind == OPTION_SWITCH || rule->kind == OPTION_OPT_OUT ||
        (rule->kind == OPTION_SPAN && (lcg_equal(text, "true") || lcg_equal(text, "false")))) {
        value = (struct option_value){VALUE_BOOLEAN, lcg_equal(text, "true"), NULL};
    } else if (rule->kind == OPTION_COUNT || rule->kind == OPTION_AMOUNT ||
               rule->kind == OPTION_SPAN) {
        char *end;
        value.number = strtod(text, &end);
        bool is_plain =
            !text[strspn(text, rule->kind == OPTION_COUNT ? "0123456789" : "0123456789.")];
        value.type = end > text && !*end && is_plain ? VALUE_NUMBER : VALUE_OTHER;
    }
    return lcg_set_option(rule, fields, value) || lcg_fail(error, "%s", text);
}

const char *lcg_option_expects(const struct option_rule *rule) {
    return rule->expected ? rule->expected : kinds[rule->kind].expected;
}

bool lcg_refuse_option(const struct option_rule *rule, const char *text, const char *type,
                       struct error *error) {
    return lcg_fail(error, "callgrind option '%s' must be %s, not %s%s%s", rule->name,
                    lcg_option_expects(rule), text ? "'" : "a ", text ? text : type,
                    text ? "'" : "");
}

bool lcg_option_differs(const struct option_rule *rule, const void *fields, const void *others) {
    return memcmp((const char *)fields + rule->offset, (const char *)others + rule->offset,
                  kinds[rule->kind].size) != 0;
}
