/* What the layouts of a diff share: which rows are listed, and how they are named. */
#include "report/changes.h"

#include "report/changes_layout.h"

static const struct profile *profile_of(const struct diff *diff, enum side side) {
    return diff->summaries[side].profile;
}

const char *lcg_diff_unit(const struct diff *diff) {
    return lcg_event_unit(profile_of(diff, NEW), diff->summaries[NEW].event);
}

struct identity lcg_identify(const struct diff *diff, const struct function_change *function,
                             enum side side) {
    const struct profile *profile = profile_of(diff, side);
    const struct function *held = &profile->functions.items[function->ids[side]];
    return (struct identity){lcg_text(profile, held->name),
                             diff->summaries[side].labels.text[function->ids[side]],
                             lcg_text(profile, held->file), held->line};
}

struct identity lcg_identify_latest(const struct diff *diff,
                                    const struct function_change *function) {
    return lcg_identify(diff, function, lcg_latest(function->ids));
}

struct identity lcg_identify_line(const struct diff *diff, const struct line_change *line,
                                  enum side side) {
    struct identity identity = lcg_identify_latest(diff, &diff->functions.items[line->function]);
    identity.file = lcg_text(profile_of(diff, side), line->files[side]);
    identity.line = line->lines[side];
    return identity;
}

const char *lcg_match_status(const uint32_t ids[SIDES], bool guessed, const char *otherwise) {
    return ids[OLD] == NONE ? "new" : ids[NEW] == NONE ? "gone" : guessed ? "guess" : otherwise;
}

/* A guess is listed even if it shows no change, since it may be hiding one. */
bool lcg_is_function_listed(const struct function_change *function) {
    return lcg_change_size(function->self) || lcg_change_size(function->inclusive) ||
           lcg_change_size(function->calls) || function->guessed;
}

/* Line 0 stands for no line in particular. */
bool lcg_is_line_listed(const struct line_change *line) {
    return lcg_change_size(line->cost) && line->lines[lcg_latest(line->files)] > 0;
}

bool lcg_has_room(const struct changes *changes, uint32_t rows) {
    return changes->limit == 0 || rows < changes->limit;
}

const uint64_t *lcg_judged_costs(const struct diff *diff, const struct verdict *verdict) {
    return verdict->function ? verdict->function->inclusive : diff->total;
}

struct figure_text lcg_format_limit(const struct verdict *verdict) {
    return lcg_format_decimal(false, verdict->parts, verdict->whole / 100);
}

void lcg_report_changes(struct output *out, struct style style, const struct changes *changes) {
    if (style.notation == NOTATION_JSON) {
        lcg_changes_as_json(out, changes);
    } else {
        lcg_changes_as_tables(out, style, changes);
    }
}
