/*
 * Checks the value of an option by its rule, and stores it. Values come from Lua, from the C API
 * and from the command line, and each of those reads its own tables of rules through this.
 */
#ifndef LCG_OPTIONS_RULES_H
#define LCG_OPTIONS_RULES_H

#include "base/error.h"
#include "model/profile.h"

/* What an option takes, and the type of its field. */
enum option_kind {
    OPTION_SWITCH,     /* bool */
    OPTION_OPT_OUT,    /* bool, which is true if the option is false; its flag begins with "no-" */
    OPTION_COUNT,      /* uint32_t */
    OPTION_AMOUNT,     /* double */
    OPTION_SPAN,       /* double: seconds, or ENDLESS_SPAN for true and 0 for false */
    OPTION_NAME,       /* const char * */
    OPTION_PATH,       /* the same, or NULL for false */
    OPTION_CHOICE,     /* unsigned: an index in `choices`, matched in any letter case */
    OPTION_LIST,       /* unsigned: a bit for each of those but the first, which is always on */
    OPTION_MODE,       /* enum mode */
    OPTION_FORMAT,     /* const struct format * */
    OPTION_FORMATTERS, /* bool: whether a table of them was given, as only Lua can */
};

#define ENDLESS_SPAN 1e12

struct option_rule {
    const char *name; /* NULL ends a table */
    enum option_kind kind;
    size_t offset;              /* of its field */
    const char *expected;       /* for a message, as in "must be ...", or NULL for the kind's own */
    double least, most;         /* of a number; a `most` of 0 is no limit */
    const char *const *choices; /* they end in NULL */

    /* For the options of `start`. */
    enum mode mode;          /* the only one that takes it, or MODE_UNKNOWN */
    bool is_fixed;           /* it cannot change while recordings accumulate */
    const char *placeholder; /* what --help calls its value */
    const char *help;        /* NULL if it is not a flag */
};

enum value_type {
    VALUE_BOOLEAN,
    VALUE_NUMBER,
    VALUE_TEXT,
    VALUE_ITEM,
    VALUE_FORMATTERS,
    VALUE_OTHER
};

struct option_value {
    enum value_type type;
    double number;    /* also for a boolean */
    const char *text; /* also for one item of a list. A field points to it, and holds no copy. */
};

/* The rule of that name, or NULL and a message. */
const struct option_rule *lcg_find_rule(const struct option_rule *rules, const char *name,
                                        struct error *error);

/* False if the value breaks the rule. */
bool lcg_set_option(const struct option_rule *rule, void *fields, struct option_value value);

/*
 * The same for a value as a command line spells it, with commas between the items of a list. It
 * needs the C locale. After a failure, `error` holds just the part that is wrong.
 */
bool lcg_parse_option(const struct option_rule *rule, void *fields, const char *text,
                      struct error *error);

const char *lcg_option_expects(const struct option_rule *rule);

/* Says what the option takes. The value is shown by its text, or if that is NULL by its type. */
bool lcg_refuse_option(const struct option_rule *rule, const char *text, const char *type,
                       struct error *error);

/* The words that an option takes, from 0 on. NULL past the last. */
const char *lcg_option_choice(const struct option_rule *rule, unsigned index);

bool lcg_option_differs(const struct option_rule *rule, const void *fields, const void *others);

#endif
