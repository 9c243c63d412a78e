/* A flag has its option's name, with "no-" in front if the option is on by default. */
#include "start_flags.h"

#include "model/header.h"
#include "os/destination.h"

enum { MAX_RULES = 32, NAME_SIZE = 32 };

static const char *flag_name(const struct option_rule *rule) {
    static char names[MAX_RULES][NAME_SIZE];
    char *name = names[rule - lcg_start_rules];
    snprintf(name, NAME_SIZE, "%s%s", rule->kind == OPTION_OPT_OUT ? "no-" : "", rule->name);
    return name;
}

const struct flag *cli_start_flags(void) {
    static struct flag flags[MAX_RULES];
    struct flag *flag = flags;
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        if (rule->help) {
            *flag++ = (struct flag){flag_name(rule), 0, rule->placeholder, rule->help};
        }
    }
    return flags;
}

const char *cli_start_value(const struct arguments *arguments, const struct option_rule *rule) {
    if (!rule->help || !cli_has(arguments, flag_name(rule))) {
        return NULL;
    }
    const char *value = cli_value(arguments, flag_name(rule));
    return value ? value : rule->kind == OPTION_OPT_OUT ? "false" : "true";
}

struct options cli_start_options(const struct arguments *arguments, const char *output) {
    struct options options = {.file = output ? output : DEFAULT_FILE};
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        struct error wrong;
        const char *text = cli_start_value(arguments, rule);
        if (text && !lcg_parse_option(rule, &options, text, &wrong)) {
            cli_misuse(arguments, "--%s must be %s, not '%s'", rule->name, lcg_option_expects(rule),
                       wrong.message);
        }
    }
    struct stray_option stray = lcg_settle_options(&options);
    if (stray.rule) {
        bool is_format = stray.rule->kind == OPTION_FORMAT;
        cli_misuse(arguments, "--%s%s%s needs --mode=%s", stray.rule->name, is_format ? "=" : "",
                   is_format ? options.format->name : "", lcg_mode_name(stray.needed));
    }
    if (lcg_why_no_periods(&options)) {
        cli_misuse(arguments, "--every %s", lcg_why_no_periods(&options));
    }
    return options;
}
