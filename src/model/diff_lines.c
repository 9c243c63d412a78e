/*
 * Lines up the lines of matched functions. A profile holds no source, so what a line calls and
 * costs stands in for its text.
 */
#include <stdlib.h>

#include "model/calls.h"
#include "model/diff.h"

/* Bounds the time and memory spent on one function. */
enum { MAX_ALIGNMENT_CELLS = 1 << 22 };

struct line_sum {
    uint64_t cost, called;
    uint64_t callees; /* a hash of the functions that it calls, the same on both sides; or 0 */
};

struct line {
    uint32_t function, file_key, file, number;
    struct line_sum sum;
};

/* Lines of one function in one file, in order. */
struct span {
    const struct line *first;
    uint32_t count;
};

struct aligner {
    struct diff *diff;
    ARRAY(struct line) lines[SIDES];
    bool failed;
};

static int compare_owners(const struct line *x, const struct line *y) {
    return x->function != y->function ? COMPARE(x->function, y->function)
                                      : COMPARE(x->file_key, y->file_key);
}

static int compare_lines(const void *a, const void *b) {
    const struct line *x = a, *y = b;
    int order = compare_owners(x, y);
    return order ? order : COMPARE(x->number, y->number);
}

struct gathering {
    struct aligner *aligner;
    const struct summary *summary;
    uint32_t *owners;  /* by plain function: one of the diff's, plus one */
    struct table sums; /* by struct place, whose function is one of the diff's: a struct line_sum */
};

static void add_to_line(struct gathering *gathering, struct place place, struct line_sum part) {
    uint32_t owner =
        gathering->owners[gathering->summary->profile->functions.items[place.function].plain];
    if (owner == 0 || !(part.cost || part.called || part.callees)) {
        return;
    }
    place.function = owner - 1;
    struct line_sum *sum = (struct line_sum *)lcg_table_values(&gathering->sums, NAMED_KEY(place));
    gathering->aligner->failed |= !sum;
    if (sum) {
        *sum = (struct line_sum){sum->cost + part.cost, sum->called + part.called,
                                 sum->callees + part.callees};
    }
}

static void gather_calls(struct gathering *gathering, enum call_grouping grouping, uint64_t scale) {
    struct table totals = {0};
    gathering->aligner->failed |= !lcg_total_calls(&totals, gathering->summary, grouping);
    for (uint32_t row = 0; row < totals.count && !gathering->aligner->failed; row++) {
        struct call call = KEY_AT(struct call, &totals, row);
        add_to_line(gathering, lcg_call_site(call),
                    call.callee == NONE
                        ? (struct line_sum){.called = lcg_call_total(&totals, row)->cost * scale}
                        : (struct line_sum){
                              .callees = lcg_hash_word(NONE, gathering->owners[call.callee])});
    }
    lcg_table_free(&totals);
}

/* Adds up the nodes of each function. */
static void gather(struct aligner *aligner, enum side side) {
    const struct diff *diff = aligner->diff;
    const struct profile *profile = diff->summaries[side].profile;
    uint32_t *owners = lcg_array_new(profile->functions.count, sizeof *owners);
    if (!owners) {
        aligner->failed = true;
        return;
    }
    struct gathering gathering = {aligner,
                                  &diff->summaries[side],
                                  owners,
                                  {.width = sizeof(struct line_sum) / sizeof(uint64_t)}};
    for (uint32_t at = 0; at < diff->functions.count; at++) {
        if (diff->functions.items[at].ids[side] != NONE) {
            owners[diff->functions.items[at].ids[side]] = at + 1;
        }
    }
    for (uint32_t row = 0; row < profile->lines.count && !aligner->failed; row++) {
        uint64_t cost = lcg_table_row(&profile->lines, row)[diff->summaries[side].event];
        add_to_line(&gathering, lcg_line_at(profile, row),
                    (struct line_sum){.cost = cost * diff->scales[side]});
    }
    gather_calls(&gathering, CALLS_BY_LINE, diff->scales[side]);
    gather_calls(&gathering, CALLS_BY_BOTH, diff->scales[side]);
    for (uint32_t row = 0; row < gathering.sums.count && !aligner->failed; row++) {
        struct place place = KEY_AT(struct place, &gathering.sums, row);
        struct line line = {place.function, lcg_match_file_key(&diff->match, side, place.file),
                            place.file, place.line,
                            *(struct line_sum *)lcg_table_row(&gathering.sums, row)};
        aligner->failed = !ARRAY_PUSH(aligner->lines[side], line);
    }
    if (aligner->lines[side].count > 0) {
        qsort(aligner->lines[side].items, aligner->lines[side].count, sizeof(struct line),
              compare_lines);
    }
    lcg_table_free(&gathering.sums);
    free(owners);
}

static const struct line *take(struct span *span) {
    span->count--;
    return span->first++;
}

static void emit(struct aligner *aligner, const struct line *before, const struct line *after) {
    const struct line *lines[SIDES] = {before, after};
    struct line_change change = {.files = {NONE, NONE}};
    for (enum side side = OLD; side < SIDES; side++) {
        if (lines[side]) {
            change.function = lines[side]->function;
            change.files[side] = lines[side]->file;
            change.lines[side] = lines[side]->number;
            change.cost[side] = lines[side]->sum.cost;
            change.called[side] = lines[side]->sum.called;
        }
    }
    aligner->failed |= !ARRAY_PUSH(aligner->diff->lines, change);
}

static int64_t shift(struct span a, uint32_t in_a, struct span b, uint32_t in_b) {
    return (int64_t)b.first[in_b].number - a.first[in_a].number;
}

/* Whether the lines moved as a block, if at all, and at most one side ran some more of them. */
static bool is_rigid(struct span a, struct span b) {
    if (!a.count || !b.count || shift(a, 0, b, 0) != shift(a, a.count - 1, b, b.count - 1)) {
        return false;
    }
    uint32_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a.count && j < b.count;) {
        int order = COMPARE(shift(a, 0, b, 0), shift(a, i, b, j));
        shared += order == 0 && a.first[i].sum.callees == b.first[j].sum.callees;
        i += order <= 0;
        j += order >= 0;
    }
    return shared == MIN(a.count, b.count);
}

/* Pairs lines by position where that is plain, and leaves them as gone and new where it is not. */
static void emit_by_position(struct aligner *aligner, struct span a, struct span b) {
    bool rigid = is_rigid(a, b), in_order = a.count == b.count;
    int64_t moved = rigid ? shift(a, 0, b, 0) : 0;
    while (a.count > 0 && b.count > 0 && (rigid || in_order)) {
        int order = in_order ? 0 : COMPARE(moved, shift(a, 0, b, 0));
        emit(aligner, order <= 0 ? take(&a) : NULL, order >= 0 ? take(&b) : NULL);
    }
    while (a.count > 0) {
        emit(aligner, take(&a), NULL);
    }
    while (b.count > 0) {
        emit(aligner, NULL, take(&b));
    }
}

/* With the same callees, or with none and equal in cost or in cost per call. */
static bool alike(const struct aligner *aligner, const struct line *a, const struct line *b) {
    const uint64_t *calls = aligner->diff->functions.items[a->function].calls;
    return a->sum.callees == b->sum.callees &&
           (a->sum.callees || a->sum.cost == b->sum.cost ||
            (calls[OLD] && calls[NEW] && a->sum.cost * calls[NEW] == b->sum.cost * calls[OLD]));
}

/* Pairs the longest common subsequence of like lines, and what lies between them by position. */
static void emit_by_cost(struct aligner *aligner, struct span a, struct span b) {
    size_t width = (size_t)b.count + 1;
    uint16_t *longest = lcg_array_new(((size_t)a.count + 1) * width, sizeof *longest);
    if (!longest) {
        aligner->failed = true;
        return;
    }
    for (uint32_t i = a.count; i-- > 0;) {
        for (uint32_t j = b.count; j-- > 0;) {
            uint16_t *cell = &longest[i * width + j];
            *cell =
                (uint16_t)(alike(aligner, &a.first[i], &b.first[j]) ? cell[width + 1] + 1
                                                                    : MAX(cell[width], cell[1]));
        }
    }
    uint32_t done_a = 0, done_b = 0;
    for (uint32_t i = 0, j = 0; i < a.count && j < b.count;) {
        const uint16_t *cell = &longest[i * width + j];
        if (alike(aligner, &a.first[i], &b.first[j])) {
            emit_by_position(aligner, (struct span){a.first + done_a, i - done_a},
                             (struct span){b.first + done_b, j - done_b});
            emit(aligner, &a.first[i], &b.first[j]);
            done_a = ++i;
            done_b = ++j;
        } else if (cell[width + 1] == *cell) {
            i++;
            j++;
        } else if (cell[width] >= cell[1]) {
            i++;
        } else {
            j++;
        }
    }
    emit_by_position(aligner, (struct span){a.first + done_a, a.count - done_a},
                     (struct span){b.first + done_b, b.count - done_b});
    free(longest);
}

static void align(struct aligner *aligner, struct span a, struct span b) {
    if (!is_rigid(a, b)) {
        while (a.count && b.count && alike(aligner, a.first, b.first)) {
            emit(aligner, take(&a), take(&b));
        }
        while (a.count && b.count && alike(aligner, &a.first[a.count - 1], &b.first[b.count - 1])) {
            emit(aligner, &a.first[--a.count], &b.first[--b.count]);
        }
        if (a.count && b.count && (uint64_t)a.count * b.count <= MAX_ALIGNMENT_CELLS) {
            emit_by_cost(aligner, a, b);
            return;
        }
    }
    emit_by_position(aligner, a, b);
}

/* The function as each side has it, or NULL. */
static const struct function *function_of(const struct diff *diff, uint32_t at, enum side side) {
    uint32_t id = diff->functions.items[at].ids[side];
    return id == NONE ? NULL : &diff->summaries[side].profile->functions.items[id];
}

/* In a file that has not changed, a line that ran on one side is there on the other too. */
static void emit_by_number(struct aligner *aligner, struct span a, struct span b,
                           uint32_t function) {
    while (a.count > 0 || b.count > 0) {
        int order = !a.count ? 1 : !b.count ? -1 : COMPARE(a.first->number, b.first->number);
        struct line idle = *(order <= 0 ? a.first : b.first);
        idle.file = function_of(aligner->diff, function, order <= 0 ? NEW : OLD)->file;
        idle.sum = (struct line_sum){0};
        emit(aligner, order <= 0 ? take(&a) : &idle, order >= 0 ? take(&b) : &idle);
    }
}

static int compare_old_lines(const void *a, const void *b) {
    return COMPARE(((const struct line_change *)a)->lines[OLD],
                   ((const struct line_change *)b)->lines[OLD]);
}

/* Gives each gone line among a function's, from `first` on, its place in the new source. */
static void place_gone_lines(struct diff *diff, uint32_t first, uint32_t follows) {
    qsort(diff->lines.items + first, diff->lines.count - first, sizeof(struct line_change),
          compare_old_lines);
    for (uint32_t at = first; at < diff->lines.count; at++) {
        struct line_change *line = &diff->lines.items[at];
        follows = line->files[OLD] != NONE && line->files[NEW] != NONE ? line->lines[NEW] : follows;
        line->follows = follows;
    }
}

static void align_function(struct aligner *aligner, struct span a, struct span b,
                           uint32_t function) {
    const struct function *old = function_of(aligner->diff, function, OLD);
    const struct function *new = function_of(aligner->diff, function, NEW);
    uint32_t first = aligner->diff->lines.count;
    if (old && new && old->origin.source > SOURCE_OUTDATED &&
        old->origin.source == new->origin.source) {
        emit_by_number(aligner, a, b, function);
    } else {
        align(aligner, a, b);
    }
    if (new && !aligner->failed) {
        place_gone_lines(aligner->diff, first, new->line);
    }
}

static struct span take_owned(struct span *rest, const struct line *owner) {
    struct span span = {rest->first, 0};
    for (; rest->count > 0 && compare_owners(rest->first, owner) == 0; span.count++) {
        take(rest);
    }
    return span;
}

bool lcg_diff_lines(struct diff *diff) {
    struct aligner aligner = {.diff = diff};
    gather(&aligner, OLD);
    gather(&aligner, NEW);
    struct span a = {aligner.lines[OLD].items, aligner.lines[OLD].count};
    struct span b = {aligner.lines[NEW].items, aligner.lines[NEW].count};
    while ((a.count || b.count) && !aligner.failed) {
        const struct line *owner =
            !b.count || (a.count && compare_owners(a.first, b.first) < 0) ? a.first : b.first;
        align_function(&aligner, take_owned(&a, owner), take_owned(&b, owner), owner->function);
    }
    free(aligner.lines[OLD].items);
    free(aligner.lines[NEW].items);
    return !aligner.failed;
}
