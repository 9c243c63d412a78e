/* A diff as a profile of its own, for the viewers of callgrind files. */
#include <stdlib.h>

#include "model/diff.h"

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
    /* Its lines go beside the new source, which a function that is gone has only on line 0. */
    function.origin = (struct origin){.source = side == NEW ? function.origin.source : 0};
    /* A function that is gone may share its name and line with one that is new. */
    for (uint32_t fresh = profile->functions.count;; function.twin++) {
        uint32_t id = lcg_profile_function(profile, function);
        if (id == fresh || profile->failure) {
            return id;
        }
    }
}

/* The average recording has too few samples to give in whole numbers. */
static uint64_t recordings_shown(const struct diff *diff) {
    const struct summary *new = &diff->summaries[NEW];
    return new->profile->events[new->event].unit == UNIT_SAMPLES ? diff->recordings[NEW] : 1;
}

static void copy_header(struct profile *profile, const struct diff *diff) {
    const struct profile *latest = diff->summaries[NEW].profile;
    const char *root = lcg_profile_note(latest, NOTE_ROOT);
    lcg_profile_add_event(profile, "Old", "Cost before");
    lcg_profile_add_event(profile, "New", "Cost after");
    lcg_profile_add_event(profile, "Worse", "Net growth of a function's own cost");
    lcg_profile_add_event(profile, "Better", "Net fall of a function's own cost");
    profile->command = lcg_profile_string(profile, lcg_text(latest, latest->command));
    lcg_profile_set_mode(profile, MODE_DIFF);
    lcg_profile_add_note(profile, "Compared",
                         lcg_text(latest, latest->events[diff->summaries[NEW].event].name));
    if (root) {
        lcg_profile_add_note(profile, NOTE_ROOT, root);
    }
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *compared = diff->summaries[side].profile;
        for (uint32_t at = 0; at < compared->warnings.count; at++) {
            lcg_profile_add_warning(profile, lcg_warning_text(compared, at));
        }
    }
    if (diff->per_recording) {
        profile->figures[FIGURE_RECORDINGS] = recordings_shown(diff);
        lcg_profile_add_note(profile, "Scale",
                             recordings_shown(diff) == 1
                                 ? "the average recording of each side"
                                 : "the old side is scaled to as many recordings as the new");
    }
}

/* Each figure is rounded with what those before it have lost, so that their sums stay true. */
static void scale_down(uint64_t *costs, uint64_t *remainders, uint32_t count, uint64_t divisor) {
    for (uint32_t at = 0; at < count; at++) {
        uint64_t rest = costs[at] % divisor;
        bool carries = rest >= divisor - remainders[at];
        remainders[at] = carries ? rest - (divisor - remainders[at]) : remainders[at] + rest;
        costs[at] = costs[at] / divisor + carries;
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
    uint64_t divisor = diff->per_recording ? diff->divisor / recordings_shown(diff) : 1;
    uint64_t remainders[EVENTS] = {divisor / 2, divisor / 2, divisor / 2, divisor / 2};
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
        scale_down(costs, remainders, EVENTS, divisor);
        lcg_profile_add_cost(profile, place, costs);
    }
    free(copies);
    free(copier.strings[OLD]);
    free(copier.strings[NEW]);
}
