/*
 * Within a file, a function is known by its definition, and failing that by its name. Anonymous
 * functions and namesakes are matched on clues. Any of these counts only if it fits exactly one
 * function on each side.
 */
#include "model/match.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/heap_paths.h"

enum clue {
    CLUE_BEHAVIOUR,  /* the same neighbours, and the same cost per call on each line */
    CLUE_LAYOUT,     /* the same lines ran, counting from the definition */
    CLUE_NEIGHBOURS, /* its callers and callees have the same names */
    CLUE_ABOVE,      /* as far below the matched function above it */
    CLUE_BELOW,      /* as far above the matched function below it */
    CLUE_ORDER,      /* the nth of equally many between the same matched functions */
    CLUE_BLOCK,      /* and those have kept their distances */
    CLUES
};

/* All clues of position together do not outweigh behaviour by enough to be sure. */
static const uint32_t weights[CLUES] = {
    [CLUE_BEHAVIOUR] = 5, [CLUE_LAYOUT] = 1, [CLUE_NEIGHBOURS] = 1, [CLUE_ABOVE] = 2,
    [CLUE_BELOW] = 2,     [CLUE_ORDER] = 1,  [CLUE_BLOCK] = 2,
};

enum { LEAST_SCORE = 2, SURE_LEAD = 3 };

struct traits {
    uint64_t home;         /* hashes its file and object */
    uint64_t layout;       /* as the clue, however few its lines */
    uint64_t family;       /* hashes its name, file and object */
    uint64_t clues[CLUES]; /* hashes; 0 where there is no clue */
    uint32_t line_count;
    uint64_t gap;          /* hashes its family and the matched functions around it */
    uint32_t rank;         /* in that gap */
    uint32_t score, rival; /* of its best and second best candidates */
};

struct matcher {
    struct match *match;
    const struct summary *summaries;
    struct traits *traits[SIDES];
    struct table
        drift; /* by home: its functions that have kept their lines, less those that moved */
    bool failed;
};

uint32_t lcg_match_file_key(const struct match *match, enum side side, uint32_t file) {
    uint32_t partner = match->files[side][file].id;
    return side == OLD ? file : partner != NONE ? partner : NONE - 1 - file;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return lcg_hash_bytes(hash, text, strlen(text));
}

static uint64_t hash_pair(uint64_t a, uint64_t b) {
    return lcg_hash_word(lcg_hash_word(lcg_hash_word(1, a), b), 1);
}

/* What a name keeps when its path changes. */
static const char *last_part(const char *name) {
    const char *part = name + strlen(name);
    for (; part > name && !strchr(".:", part[-1]); part--) {
    }
    return part;
}

/* `pcall` says little of who is calling, so a node brings in its context's name. */
static uint64_t hash_node(const struct profile *profile, uint32_t id) {
    uint64_t hash = 0;
    for (; id != NONE; id = profile->functions.items[id].context) {
        hash = hash_text(hash, last_part(lcg_text(profile, profile->functions.items[id].name)));
    }
    return hash;
}

/* Hashes are added up, so that the order of rows does not matter. */
static void describe_lines(struct traits *traits, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        struct place place = lcg_line_at(profile, row);
        const struct function *function = &profile->functions.items[place.function];
        uint32_t id = function->plain, offset = place.line - function->line;
        double each = (double)lcg_table_row(&profile->lines, row)[summary->event] /
                      (double)MAX(summary->totals[id].calls, 1);
        traits[id].clues[CLUE_BEHAVIOUR] += lcg_hash_bytes(offset, &each, sizeof each);
        traits[id].clues[CLUE_LAYOUT] += hash_pair(offset, 0);
        traits[id].line_count++;
    }
}

static void add_neighbour(struct matcher *matcher, struct table *seen, enum side side, uint32_t id,
                          uint64_t hash) {
    uint32_t known = seen->count, row = lcg_table_add(seen, lcg_key_of_words(id, hash));
    matcher->failed |= row == NONE;
    matcher->traits[side][id].clues[CLUE_NEIGHBOURS] += row == known ? hash : 0;
}

static void describe(struct matcher *matcher, enum side side) {
    const struct profile *profile = matcher->summaries[side].profile;
    const struct function *functions = profile->functions.items;
    struct table seen = {.width = 1};
    describe_lines(matcher->traits[side], &matcher->summaries[side]);
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        uint32_t caller = lcg_edge_at(profile, row).caller,
                 callee = lcg_edge_at(profile, row).callee;
        add_neighbour(matcher, &seen, side, functions[callee].plain,
                      hash_pair(hash_node(profile, caller), 1));
        add_neighbour(matcher, &seen, side, functions[caller].plain,
                      hash_pair(hash_node(profile, functions[callee].plain), 2));
    }
    lcg_table_free(&seen);
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        struct traits *traits = &matcher->traits[side][id];
        uint64_t hash = hash_pair(lcg_match_file_key(matcher->match, side, functions[id].file), 0);
        hash = hash_text(hash, lcg_base_name(lcg_text(profile, functions[id].object)));
        traits->home = hash;
        traits->layout = traits->clues[CLUE_LAYOUT];
        traits->family = hash_text(hash, lcg_text(profile, functions[id].name));
        traits->clues[CLUE_BEHAVIOUR] += traits->clues[CLUE_NEIGHBOURS];
        if (traits->line_count < 2) {
            traits->clues[CLUE_LAYOUT] = 0; /* Too many functions are one line long. */
        }
    }
}

static bool is_free(const struct matcher *matcher, enum side side, uint32_t id) {
    return matcher->summaries[side].profile->functions.items[id].plain == id &&
           matcher->match->functions[side][id].id == NONE;
}

static void pair(struct matcher *matcher, const uint32_t ids[SIDES], bool guessed) {
    uint32_t file = matcher->summaries[OLD].profile->functions.items[ids[OLD]].file;
    guessed |= matcher->match->files[OLD][file].guessed;
    matcher->match->functions[OLD][ids[OLD]] = (struct partner){ids[NEW], guessed};
    matcher->match->functions[NEW][ids[NEW]] = (struct partner){ids[OLD], guessed};
}

/* What can settle a match within a file. */
enum mark {
    MARK_PLACE,      /* the same place in the same text */
    MARK_DEFINITION, /* the same tokens, under the same name in the source */
    MARK_DEFINED_NAME,
    MARK_OLD_COST,  /* the same calls and cost at the same place */
    MARK_OLD_PLACE, /* the same lines ran at the same place, in a file where nothing has moved */
    MARK_NAME,
    MARK_LAST_PART,
    MARK_RENAMED, /* the same tokens */
};

static bool has_stayed(const struct matcher *matcher, uint64_t home) {
    uint32_t row = lcg_table_find(&matcher->drift, lcg_key_of_words(home, 0));
    return row == NONE || (int64_t)*lcg_table_row(&matcher->drift, row) >= 0;
}

/* 0 if the function lacks it. */
static uint64_t hash_mark(const struct matcher *matcher, enum side side, uint32_t id,
                          enum mark mark) {
    const struct profile *profile = matcher->summaries[side].profile;
    const struct function *function = &profile->functions.items[id];
    const struct traits *traits = &matcher->traits[side][id];
    const struct function_total *total = &matcher->summaries[side].totals[id];
    struct origin origin = function->origin;
    const char *name = lcg_text(profile, function->name), *defined = lcg_text(profile, origin.name);
    bool has_name = !lcg_equal(name, NAME_ANONYMOUS) && !lcg_equal(name, NAME_NATIVE);
    switch (mark) {
    case MARK_PLACE:
        return origin.source > SOURCE_OUTDATED
                   ? hash_text(hash_pair(origin.source,
                                         hash_pair(function->line, function->twin) + origin.text),
                               defined)
                   : 0;
    case MARK_DEFINITION:
        return origin.text ? hash_text(origin.text, defined) : 0;
    case MARK_DEFINED_NAME:
        return *defined ? hash_text(1, defined) : 0;
    case MARK_OLD_COST:
        return function->line > 0 && has_stayed(matcher, traits->home)
                   ? hash_pair(function->line, hash_pair(total->self, total->calls))
                   : 0;
    case MARK_OLD_PLACE:
        return function->line > 0 && has_stayed(matcher, traits->home)
                   ? hash_pair(function->line, traits->layout)
                   : 0;
    case MARK_NAME:
        return has_name ? hash_text(1, name) : 0;
    case MARK_LAST_PART:
        return has_name ? hash_text(1, last_part(name)) : 0;
    default:
        return origin.text;
    }
}

static struct census take_census(const struct matcher *matcher, enum mark mark) {
    struct census census = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        for (uint32_t id = 0; id < matcher->summaries[side].profile->functions.count; id++) {
            uint64_t hash = is_free(matcher, side, id) ? hash_mark(matcher, side, id, mark) : 0;
            if (hash) {
                lcg_census_add(&census, lcg_key_of_words(matcher->traits[side][id].home, hash),
                               side, id);
            }
        }
    }
    return census;
}

static void pair_by(struct matcher *matcher, enum mark mark) {
    struct census census = take_census(matcher, mark);
    for (uint32_t row = 0, ids[SIDES]; row < census.table.count; row++) {
        if (lcg_census_pair(&census, row, ids)) {
            pair(matcher, ids, mark == MARK_RENAMED);
        }
    }
    matcher->failed |= !lcg_census_end(&census);
}

static void measure_drift(struct matcher *matcher) {
    struct census census = take_census(matcher, MARK_LAST_PART);
    for (uint32_t row = 0, ids[SIDES]; row < census.table.count; row++) {
        if (!lcg_census_pair(&census, row, ids)) {
            continue;
        }
        uint32_t old_line = matcher->summaries[OLD].profile->functions.items[ids[OLD]].line;
        uint32_t new_line = matcher->summaries[NEW].profile->functions.items[ids[NEW]].line;
        uint64_t *drift = lcg_table_values(
            &matcher->drift, lcg_key_of_words(matcher->traits[OLD][ids[OLD]].home, 0));
        matcher->failed |= !drift;
        if (drift && old_line > 0) {
            *drift += old_line == new_line ? 1 : (uint64_t)-1;
        }
    }
    matcher->failed |= !lcg_census_end(&census);
}

/* Files of format version 1 have no origins, and their names follow other rules. */
static void pair_by_identity(struct matcher *matcher) {
    bool is_mixed = lcg_profile_has_origins(matcher->summaries[OLD].profile) !=
                    lcg_profile_has_origins(matcher->summaries[NEW].profile);
    if (is_mixed) {
        measure_drift(matcher);
    }
    for (enum mark mark = MARK_PLACE; mark < MARK_RENAMED; mark++) {
        if (is_mixed || mark < MARK_OLD_COST || mark == MARK_NAME) {
            pair_by(matcher, mark);
        }
    }
    if (is_mixed) { /* Names may have settled all but one of the functions on a line. */
        pair_by(matcher, MARK_OLD_PLACE);
    }
}

/* Walks down or up each file, and measures from the matched function last passed. */
static void measure_from_anchors(struct matcher *matcher, enum side side, enum clue clue) {
    const struct summary *summary = &matcher->summaries[side];
    uint32_t count = summary->labels.count, file = NONE, anchor = NONE, anchor_line = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t id = summary->labels.order[clue == CLUE_ABOVE ? at : count - 1 - at];
        const struct function *function = &summary->profile->functions.items[id];
        struct traits *traits = &matcher->traits[side][id];
        uint32_t partner = matcher->match->functions[side][id].id;
        if (function->file != file) {
            file = function->file;
            anchor = NONE;
            anchor_line = 0;
        }
        if (partner != NONE && function->line > 0) {
            anchor = side == OLD ? id : partner;
            anchor_line = function->line;
        }
        uint64_t place = (uint64_t)(function->line - anchor_line) << 32 | function->twin;
        traits->clues[clue] = clue == CLUE_ABOVE || anchor != NONE ? hash_pair(anchor, place) : 0;
        traits->gap = hash_pair(clue == CLUE_ABOVE ? traits->family : traits->gap, anchor);
    }
}

static void rank_in_gaps(struct matcher *matcher, enum side side) {
    enum { MEMBERS, FIRST_LINE, DISTANCES, WIDTH };
    const struct summary *summary = &matcher->summaries[side];
    struct table gaps = {.width = WIDTH};
    for (int counted = 0; counted < 2; counted++) {
        for (uint32_t at = 0; at < summary->labels.count; at++) {
            uint32_t id = summary->labels.order[at];
            uint32_t line = summary->profile->functions.items[id].line;
            struct traits *traits = &matcher->traits[side][id];
            if (!is_free(matcher, side, id)) {
                continue;
            }
            uint64_t *gap = lcg_table_values(&gaps, lcg_key_of_words(traits->gap, 0));
            if (!gap) {
                matcher->failed = true;
            } else if (!counted) {
                gap[FIRST_LINE] = gap[MEMBERS] ? gap[FIRST_LINE] : line;
                gap[DISTANCES] = hash_pair(gap[DISTANCES], line - gap[FIRST_LINE]);
                traits->rank = (uint32_t)gap[MEMBERS]++;
            } else {
                uint64_t order = hash_pair(traits->gap, gap[MEMBERS] << 32 | traits->rank);
                traits->clues[CLUE_ORDER] = order;
                traits->clues[CLUE_BLOCK] = gap[MEMBERS] > 1 ? hash_pair(order, gap[DISTANCES]) : 0;
            }
        }
    }
    lcg_table_free(&gaps);
}

static void score_clue(struct matcher *matcher, enum clue clue, struct table *scores) {
    struct census census = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        for (uint32_t id = 0; id < matcher->summaries[side].labels.count; id++) {
            const struct traits *traits = &matcher->traits[side][id];
            if (is_free(matcher, side, id) && traits->clues[clue]) {
                lcg_census_add(&census, lcg_key_of_words(traits->family, traits->clues[clue]), side,
                               id);
            }
        }
    }
    for (uint32_t row = 0, ids[SIDES]; row < census.table.count; row++) {
        if (lcg_census_pair(&census, row, ids)) {
            uint64_t *score = lcg_table_values(scores, KEY(ids[OLD], ids[NEW]));
            matcher->failed |= !score;
            if (score) {
                *score += weights[clue];
            }
        }
    }
    matcher->failed |= !lcg_census_end(&census);
}

static void note_candidate(struct traits *traits, uint32_t score) {
    traits->rival = MAX(traits->rival, MIN(traits->score, score));
    traits->score = MAX(traits->score, score);
}

/* Pairs those that are each other's best candidate by at least `least_lead`. */
static void pair_by_clues(struct matcher *matcher, uint32_t least_lead, bool may_be_sure) {
    struct table scores = {.width = 1};
    for (enum side side = OLD; side < SIDES; side++) {
        measure_from_anchors(matcher, side, CLUE_ABOVE);
        measure_from_anchors(matcher, side, CLUE_BELOW);
        rank_in_gaps(matcher, side);
        for (uint32_t id = 0; id < matcher->summaries[side].labels.count; id++) {
            matcher->traits[side][id].score = matcher->traits[side][id].rival = 0;
        }
    }
    for (enum clue clue = CLUE_BEHAVIOUR; clue < CLUES; clue++) {
        score_clue(matcher, clue, &scores);
    }
    for (uint32_t row = 0; row < scores.count; row++) {
        uint32_t score = (uint32_t)*lcg_table_row(&scores, row);
        struct pair candidates = KEY_AT(struct pair, &scores, row);
        note_candidate(&matcher->traits[OLD][candidates.ids[OLD]], score);
        note_candidate(&matcher->traits[NEW][candidates.ids[NEW]], score);
    }
    for (uint32_t row = 0; row < scores.count; row++) {
        struct pair candidates = KEY_AT(struct pair, &scores, row);
        const uint32_t *ids = candidates.ids;
        uint32_t score = (uint32_t)*lcg_table_row(&scores, row);
        uint32_t rival =
            MAX(matcher->traits[OLD][ids[OLD]].rival, matcher->traits[NEW][ids[NEW]].rival);
        if (score >= LEAST_SCORE && score >= rival + least_lead) {
            pair(matcher, ids, !may_be_sure || score < rival + SURE_LEAD);
        }
    }
    lcg_table_free(&scores);
}

static struct partner *no_partners(uint32_t count) {
    struct partner *partners = lcg_array_new(count, sizeof *partners);
    for (uint32_t at = 0; partners && at < count; at++) {
        partners[at].id = NONE;
    }
    return partners;
}

bool lcg_match(struct match *match, const struct summary summaries[SIDES]) {
    struct matcher matcher = {.match = match, .summaries = summaries, .drift.width = 1};
    const struct profile *profiles[SIDES] = {summaries[OLD].profile, summaries[NEW].profile};
    for (enum side side = OLD; side < SIDES; side++) {
        match->files[side] = no_partners(profiles[side]->strings.all.count);
        match->functions[side] = no_partners(profiles[side]->functions.count);
        matcher.traits[side] =
            lcg_array_new(profiles[side]->functions.count, sizeof(struct traits));
        matcher.failed |= !match->files[side] || !match->functions[side] || !matcher.traits[side];
    }
    matcher.failed = matcher.failed || !lcg_match_files(match->files, profiles);
    if (!matcher.failed) {
        describe(&matcher, OLD);
        describe(&matcher, NEW);
        pair_by_identity(&matcher);
    }
    if (!matcher.failed && !lcg_is_heap(profiles[NEW])) { /* A path is its name and no more. */
        /* Sure matches come first: they are anchors for the rest, and no longer their rivals. */
        pair_by_clues(&matcher, SURE_LEAD, true);
        pair_by_clues(&matcher, 1, true);
        /* What follows from a guess is a guess. */
        pair_by_clues(&matcher, 1, false);
        pair_by(&matcher, MARK_RENAMED);
    }
    lcg_table_free(&matcher.drift);
    free(matcher.traits[OLD]);
    free(matcher.traits[NEW]);
    return !matcher.failed;
}

void lcg_match_free(struct match *match) {
    for (enum side side = OLD; side < SIDES; side++) {
        free(match->files[side]);
        free(match->functions[side]);
    }
    *match = (struct match){0};
}
