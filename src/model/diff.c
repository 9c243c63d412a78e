/* Pairs the functions of two profiles, scales their costs, and sorts them by their change. */
#include "model/diff.h"

#include <stdlib.h>

#define TOO_LARGE "the costs are too large to compare per recording"

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b > 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool choose_scales(struct diff *diff) {
    diff->scales[OLD] = diff->scales[NEW] = diff->divisor = 1;
    if (!diff->per_recording) {
        return true;
    }
    uint64_t common = common_divisor(diff->recordings[OLD], diff->recordings[NEW]);
    diff->scales[OLD] = diff->recordings[NEW] / common;
    diff->scales[NEW] = diff->recordings[OLD] / common;
    return !__builtin_mul_overflow(diff->recordings[OLD], diff->scales[OLD], &diff->divisor);
}

static const char *add_function(struct diff *diff, struct function_change change) {
    for (enum side side = OLD; side < SIDES; side++) {
        if (change.ids[side] == NONE) {
            continue;
        }
        const struct function_total *total = &diff->summaries[side].totals[change.ids[side]];
        uint64_t scale = diff->scales[side], calls = diff->counts_calls ? total->calls : 0;
        if (__builtin_mul_overflow(total->self, scale, &change.self[side]) ||
            __builtin_mul_overflow(total->inclusive, scale, &change.inclusive[side]) ||
            __builtin_mul_overflow(calls, scale, &change.calls[side])) {
            return TOO_LARGE;
        }
    }
    return ARRAY_PUSH(diff->functions, change) ? NULL : OUT_OF_MEMORY;
}

static const char *add_functions(struct diff *diff, enum side side) {
    const struct summary *summary = &diff->summaries[side];
    const char *failure = NULL;
    for (uint32_t at = 0; at < summary->count && !failure; at++) {
        uint32_t id = summary->order[at];
        struct partner partner = diff->match.functions[side][id];
        struct function_change change = {.ids = {partner.id, partner.id},
                                         .guessed = partner.guessed};
        change.ids[side] = id;
        if (side == NEW || partner.id == NONE) {
            failure = add_function(diff, change);
        }
    }
    return failure;
}

static int compare_sizes(const uint64_t *a, const uint64_t *b) {
    return COMPARE(lcg_change_size(b), lcg_change_size(a));
}

static int compare_functions(const void *a, const void *b) {
    const struct function_change *x = a, *y = b;
    int order = compare_sizes(x->self, y->self);
    order = order ? order : compare_sizes(x->inclusive, y->inclusive);
    order = order ? order : compare_sizes(x->calls, y->calls);
    order = order ? order : COMPARE(x->ids[NEW], y->ids[NEW]);
    return order ? order : COMPARE(x->ids[OLD], y->ids[OLD]);
}

static int compare_lines(const void *a, const void *b) {
    const struct line_change *x = a, *y = b;
    int order = compare_sizes(x->cost, y->cost);
    order = order ? order : COMPARE(x->function, y->function);
    for (int side = NEW; side >= OLD && !order; side--) {
        order = COMPARE(x->files[side], y->files[side]);
        order = order ? order : COMPARE(x->lines[side], y->lines[side]);
    }
    return order;
}

/* A stretch of time may hold any number of those that were added up. */
static bool knows_recordings(const struct profile *profile) {
    return profile->figures[FIGURE_RECORDINGS] > 0 || !lcg_profile_note(profile, NOTE_PART);
}

const char *lcg_diff(struct diff *diff, const struct profile profiles[SIDES],
                     const uint32_t events[SIDES], bool per_recording) {
    bool is_known = knows_recordings(&profiles[OLD]) && knows_recordings(&profiles[NEW]);
    *diff = (struct diff){.per_recording = per_recording && is_known};
    for (enum side side = OLD; side < SIDES; side++) {
        diff->recordings[side] = is_known ? lcg_event_recordings(&profiles[side], events[side]) : 1;
        if (!lcg_summarise(&diff->summaries[side], &profiles[side], events[side])) {
            return OUT_OF_MEMORY;
        }
    }
    diff->counts_calls = profiles[OLD].counts_calls && profiles[NEW].counts_calls;
    if (!choose_scales(diff) ||
        __builtin_mul_overflow(diff->summaries[OLD].total, diff->scales[OLD], &diff->total[OLD]) ||
        __builtin_mul_overflow(diff->summaries[NEW].total, diff->scales[NEW], &diff->total[NEW])) {
        return TOO_LARGE;
    }
    if (!lcg_match(&diff->match, diff->summaries)) {
        return OUT_OF_MEMORY;
    }
    const char *failure = add_functions(diff, NEW);
    failure = failure ? failure : add_functions(diff, OLD);
    if (failure || diff->functions.count == 0) {
        return failure;
    }
    qsort(diff->functions.items, diff->functions.count, sizeof(struct function_change),
          compare_functions);
    if (!lcg_diff_lines(diff)) {
        return OUT_OF_MEMORY;
    }
    if (diff->lines.count > 0) {
        qsort(diff->lines.items, diff->lines.count, sizeof(struct line_change), compare_lines);
    }
    return NULL;
}

void lcg_diff_free(struct diff *diff) {
    lcg_summary_free(&diff->summaries[OLD]);
    lcg_summary_free(&diff->summaries[NEW]);
    lcg_match_free(&diff->match);
    free(diff->functions.items);
    free(diff->lines.items);
    *diff = (struct diff){0};
}

/* Whether a/b > c/d. Euclid's algorithm needs no product, which could overflow. */
static bool fraction_exceeds(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    while (a / b == c / d) {
        uint64_t left = a % b, right = c % d;
        if (left == 0 || right == 0) {
            return left > 0;
        }
        a = d;
        c = b;
        b = right;
        d = left;
    }
    return a / b > c / d;
}

bool lcg_grew_beyond(const uint64_t pair[SIDES], uint64_t parts, uint64_t whole) {
    return pair[NEW] > pair[OLD] &&
           (pair[OLD] == 0 || fraction_exceeds(pair[NEW] - pair[OLD], pair[OLD], parts, whole));
}
