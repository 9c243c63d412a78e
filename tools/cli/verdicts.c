/* Reads the limits, finds the functions that they name, and refuses to vouch for too little. */
#include "verdicts.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"

enum { MAX_DIGITS = 17 };

/* Reads a percentage as an exact fraction: a double would misjudge growth of just 0.1%. */
static struct verdict parse_limit(const struct arguments *arguments, const char *flag,
                                  const char *text) {
    struct verdict verdict = {.whole = 100};
    const char *at = text;
    int digits = 0;
    for (bool after_point = false; digits <= MAX_DIGITS; at++) {
        if (*at == '.' && !after_point) {
            after_point = true;
        } else if (*at >= '0' && *at <= '9') {
            verdict.parts = verdict.parts * 10 + (uint64_t)(*at - '0');
            verdict.whole *= after_point ? 10 : 1;
            digits++;
        } else {
            break;
        }
    }
    if (digits == 0 || digits > MAX_DIGITS || (*at && !lcg_equal(at, "%"))) {
        cli_misuse(arguments, "--%s needs a percentage such as 5 or 0.25, not '%s'", flag, text);
    }
    return verdict;
}

static bool lacks_work(const struct profile *profile) {
    for (uint32_t at = 0; at < profile->warnings.count; at++) {
        if (profile->warnings.items[at].work_is_missing) {
            return true;
        }
    }
    return false;
}

static bool is_native(const struct diff *diff, const struct function_change *change) {
    enum side side = lcg_latest(change->ids);
    const struct profile *profile = diff->summaries[side].profile;
    return lcg_equal(lcg_text(profile, profile->functions.items[change->ids[side]].file),
                     FILE_NATIVE);
}

static const struct function *function_of(const struct diff *diff,
                                          const struct function_change *change, enum side side) {
    return &diff->summaries[side].profile->functions.items[change->ids[side]];
}

/* Whether the new profile has no function that is surely this one. */
static bool is_lost(const struct diff *diff, const struct function_change *change) {
    return change->ids[NEW] == NONE ||
           (change->ids[OLD] != NONE && diff->match.functions[OLD][change->ids[OLD]].guessed);
}

/* Whether it is new, or has been edited and has grown. */
static bool may_be_heir(const struct diff *diff, const struct function_change *change) {
    return change->ids[OLD] == NONE ||
           (change->ids[NEW] != NONE && change->self[NEW] > change->self[OLD] &&
            function_of(diff, change, OLD)->origin.text !=
                function_of(diff, change, NEW)->origin.text);
}

/* A function may have been edited, renamed and moved all at once. */
static bool may_be_renamed(const struct diff *diff, const struct function_change *change) {
    for (uint32_t at = 0; is_lost(diff, change) && at < diff->functions.count; at++) {
        const struct function_change *other = &diff->functions.items[at];
        if (other != change && may_be_heir(diff, other) &&
            is_native(diff, other) == is_native(diff, change)) {
            return true;
        }
    }
    return false;
}

/* Many programs catch their own errors. A file of version 1 does not tell the status. */
static bool has_newly_failed(const struct diff *diff) {
    const struct profile *old = diff->summaries[OLD].profile;
    const char *was = lcg_profile_note(old, NOTE_EXIT_STATUS);
    const char *now = lcg_profile_note(diff->summaries[NEW].profile, NOTE_EXIT_STATUS);
    return now && (was ? !lcg_equal(was, now) : lcg_profile_has_origins(old));
}

static const char *why_refuse(const struct diff *diff, const struct function_change *function) {
    return lacks_work(diff->summaries[NEW].profile)
               ? "the new profile lacks work, as its warning says"
           : lacks_work(diff->summaries[OLD].profile)
               ? "the old profile lacks work, as its warning says"
           : has_newly_failed(diff)
               ? "the new run ended with an exit status that the old one did not have"
           : function && may_be_renamed(diff, function)
               ? "it may have been renamed to a function that is new or was edited"
               : NULL;
}

static void judge(struct changes *changes, struct verdict verdict) {
    const uint64_t *pair = verdict.function ? verdict.function->inclusive : changes->diff->total;
    verdict.refusal = why_refuse(changes->diff, verdict.function);
    verdict.exceeded = !verdict.refusal && lcg_grew_beyond(pair, verdict.parts, verdict.whole);
    if (!ARRAY_PUSH(changes->verdicts, verdict)) {
        cli_die(OUT_OF_MEMORY);
    }
}

/* Whether `name` is one that the function has on that side, perhaps after its path's end and a
 * colon. */
static bool answers_to(const struct diff *diff, const struct function_change *change,
                       enum side side, const char *name) {
    if (change->ids[side] == NONE) {
        return false;
    }
    const struct summary *summary = &diff->summaries[side];
    const struct function *function = &summary->profile->functions.items[change->ids[side]];
    const char *file = lcg_text(summary->profile, function->file);
    const char *spellings[] = {lcg_text(summary->profile, function->name),
                               summary->labels.text[change->ids[side]],
                               lcg_text(summary->profile, function->origin.name)};
    for (size_t at = 0; at < COUNT_OF(spellings); at++) {
        if (!*spellings[at] || !lcg_ends_with(name, spellings[at])) {
            continue;
        }
        size_t lead = strlen(name) - strlen(spellings[at]);
        if (lead == 0) {
            return true;
        }
        if (name[--lead] == ':' && lead <= strlen(file)) {
            const char *end = file + strlen(file) - lead;
            if (memcmp(end, name, lead) == 0 && (end == file || end[-1] == '/')) {
                return true;
            }
        }
    }
    return false;
}

static void judge_function(const struct arguments *arguments, struct changes *changes,
                           const struct given_flag *flag) {
    const char *equals = strrchr(flag->value, '=');
    if (!equals || equals == flag->value) {
        cli_misuse(arguments, "--%s needs NAME=PERCENT, not '%s'", flag->name, flag->value);
    }
    struct verdict verdict = parse_limit(arguments, flag->name, equals + 1);
    char *name = lcg_copy(flag->value, (size_t)(equals - flag->value));
    if (!name) {
        cli_die(OUT_OF_MEMORY);
    }
    for (uint32_t at = 0; at < changes->diff->functions.count; at++) {
        const struct function_change *change = &changes->diff->functions.items[at];
        if (answers_to(changes->diff, change, OLD, name) ||
            answers_to(changes->diff, change, NEW, name)) {
            verdict.function = change;
            judge(changes, verdict);
        }
    }
    free(name);
    if (!verdict.function) {
        cli_die("--%s: neither profile has a function '%.*s'", flag->name,
                (int)(equals - flag->value), flag->value);
    }
}

int cli_apply_limits(const struct arguments *arguments, struct changes *changes) {
    for (uint32_t at = 0; at < arguments->flags.count; at++) {
        const struct given_flag *flag = &arguments->flags.items[at];
        if (lcg_equal(flag->name, "fail-above")) {
            judge(changes, parse_limit(arguments, flag->name, flag->value));
        } else if (lcg_equal(flag->name, "fail-function")) {
            judge_function(arguments, changes, flag);
        }
    }
    int status = STATUS_DONE;
    for (uint32_t at = 0; at < changes->verdicts.count; at++) {
        if (changes->verdicts.items[at].exceeded) {
            return STATUS_LIMIT_EXCEEDED;
        }
        status = changes->verdicts.items[at].refusal ? STATUS_BAD_INPUT : status;
    }
    return status;
}
