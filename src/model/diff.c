#include "model/diff.h"

#include <stdlib.h>

#include "base/output.h"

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

const char *lcg_diff(struct diff *diff, const struct profile profiles[SIDES],
                     const uint32_t events[SIDES], bool per_recording) {
    *diff = (struct diff){.per_recording = per_recording};
    for (enum side side = OLD; side < SIDES; side++) {
        diff->recordings[side] = MAX(profiles[side].figures[FIGURE_RECORDINGS], 1);
        if (!lcg_summarise(&diff->summaries[side], &profiles[side], events[side])) {
            return OUT_OF_MEMORY;
        }
    }
    diff->counts_calls = diff->summaries[OLD].counts_calls && diff->summaries[NEW].counts_calls;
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

struct copier {
    struct profile *profile;
    const struct diff *diff;
    uint32_t *strings[SIDES]; /* 0 until copied; many functions may share one very long path */
};

static uint32_t copy_string(const struct copier *copier, enum side side, uint32_t id) {
    uint32_t *copy = &copier->strings[side][id];
    if (!*copy) {
        *copy = lcg_profile_string(copier->profile,
                                   lcg_text(copier->diff->summaries[side].profile, id));
    }
    return *copy;
}

/* The file's path in the new checkout, if it is there. */
static uint32_t copy_file(const struct copier *copier, enum side side, uint32_t file) {
    uint32_t partner = side == OLD ? copier->diff->match.files[OLD][file].id : NONE;
    return partner != NONE ? copy_string(copier, NEW, partner) : copy_string(copier, side, file);
}

static uint32_t copy_function(const struct copier *copier, const struct function_change *change) {
    struct profile *profile = copier->profile;
    enum side side = lcg_latest(change->ids);
    struct function function =
        copier->diff->summaries[side].profile->functions.items[change->ids[side]];
    function.name = copy_string(copier, side, function.name);
    function.object = copy_string(copier, side, function.object);
    function.file = copy_file(copier, side, function.file);
    /* A function that is gone may share its name and line with one that is new. */
    for (uint32_t fresh = profile->functions.count;; function.twin++) {
        uint32_t id = lcg_profile_function(profile, function);
        if (id == fresh || profile->failure) {
            return id;
        }
    }
}

static void copy_header(struct profile *profile, const struct diff *diff) {
    const struct profile *latest = diff->summaries[NEW].profile;
    const char *root = lcg_profile_note(latest, NOTE_ROOT);
    lcg_profile_add_event(profile, "Old", "Cost before");
    lcg_profile_add_event(profile, "New", "Cost after");
    lcg_profile_add_event(profile, "Worse", "Net growth of a function's own cost");
    lcg_profile_add_event(profile, "Better", "Net fall of a function's own cost");
    profile->command = lcg_profile_string(profile, lcg_text(latest, latest->command));
    lcg_profile_add_note(profile, NOTE_MODE, "diff");
    lcg_profile_add_note(profile, "Compared",
                         lcg_text(latest, latest->events[diff->summaries[NEW].event].name));
    if (root) {
        lcg_profile_add_note(profile, NOTE_ROOT, root);
    }
    if (diff->per_recording) {
        profile->figures[FIGURE_RECORDINGS] = diff->divisor;
    }
}

/* It has no calls: Worse and Better do not add up along them, so inclusive costs would mislead. */
void lcg_diff_profile(struct profile *profile, const struct diff *diff) {
    enum { WORSE = SIDES, BETTER, EVENTS };
    struct copy {
        uint32_t id;
        uint64_t unplaced; /* of its net change, which goes to the lines that changed most */
    } *copies = lcg_array_new(diff->functions.count, sizeof *copies);
    struct copier copier = {.profile = profile, .diff = diff};
    for (enum side side = OLD; side < SIDES; side++) {
        copier.strings[side] =
            lcg_array_new(diff->summaries[side].profile->strings.all.count, sizeof(uint32_t));
    }
    bool ok = copies && copier.strings[OLD] && copier.strings[NEW];
    if (!ok) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
    copy_header(profile, diff);
    for (uint32_t at = 0; ok && at < diff->functions.count; at++) {
        const struct function_change *change = &diff->functions.items[at];
        copies[at] = (struct copy){copy_function(&copier, change), lcg_change_size(change->self)};
    }
    for (uint32_t at = 0; ok && at < diff->lines.count && !profile->failure; at++) {
        const struct line_change *line = &diff->lines.items[at];
        const uint64_t *self = diff->functions.items[line->function].self;
        struct copy *copy = &copies[line->function];
        uint64_t costs[EVENTS] = {line->cost[OLD], line->cost[NEW]};
        bool worse = self[NEW] > self[OLD];
        if (worse == (line->cost[NEW] > line->cost[OLD])) {
            uint64_t share = MIN(copy->unplaced, lcg_change_size(line->cost));
            costs[worse ? WORSE : BETTER] = share;
            copy->unplaced -= share;
        }
        /* A line that is gone has no place in the new source, so it goes to line 0. */
        enum side side = lcg_latest(line->files);
        struct place place = {copy->id, copy_file(&copier, side, line->files[side]),
                              side == NEW ? line->lines[NEW] : 0};
        lcg_profile_add_cost(profile, place, costs);
    }
    free(copies);
    free(copier.strings[OLD]);
    free(copier.strings[NEW]);
}
