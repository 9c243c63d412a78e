/* Pairs files by path, then by folders that have moved, and last by their functions' names. */
#include "model/match_files.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "model/header.h"

enum spelling { ABSOLUTE, AS_RECORDED, FROM_ROOT, WITHOUT_ADDRESS, SPELLINGS };

struct file {
    uint32_t id;
    const char *paths[SPELLINGS];
    bool proposed; /* it has had its say on where folders went */
};

/* A folder of the old checkout, and where it may have gone. Each is empty or ends in a slash. */
struct move {
    uint32_t folders[SIDES]; /* in `paths` */
    uint32_t votes;
    bool accepted;
};

struct matcher {
    const struct profile *const *profiles;
    struct partner *const *partners;
    ARRAY(struct file) files[SIDES];
    ARRAY(struct move) moves;
    struct table move_index; /* by folders; its row n belongs to move n */
    struct strings paths;
    bool failed;
};

static struct key key_of_text(const char *text) {
    size_t length = strlen(text);
    return lcg_key_of_words(lcg_hash_bytes(0, text, length), lcg_hash_bytes(1, text, length));
}

/* "[C]", "???" and a chunk loaded from a string lie in no folder. */
static bool is_source(const char *path) {
    return *path && *path != '[' && !lcg_equal(path, FILE_UNKNOWN);
}

/* A direct path that lasts as long as the matcher. */
static const char *join(struct matcher *matcher, const char *folder, const char *path) {
    char *text = lcg_direct_path(folder, path);
    uint32_t id = text ? lcg_intern_text(&matcher->paths, text) : NONE;
    free(text);
    matcher->failed |= id == NONE;
    return id == NONE ? "" : lcg_string(&matcher->paths, id);
}

/* A chunk that is named after a table, as "table: 0x5581", has another name in every run. */
static const char *without_address(struct matcher *matcher, const char *name) {
    const char *address = strstr(name, ": 0x");
    uint32_t id = address ? lcg_intern(&matcher->paths, name, (size_t)(address - name)) : NONE;
    matcher->failed |= address && id == NONE;
    return id == NONE ? name : lcg_string(&matcher->paths, id);
}

static void add_file(struct matcher *matcher, enum side side, uint32_t id, const char *root) {
    const char *path = lcg_text(matcher->profiles[side], id);
    struct file file = {.id = id, .paths = {path, path, path, without_address(matcher, path)}};
    if (is_source(path)) {
        const char *whole = join(matcher, root, path), *below = lcg_path_below(root, whole);
        file.paths[ABSOLUTE] = whole;
        file.paths[FROM_ROOT] = below ? below : whole;
    }
    matcher->failed |= !ARRAY_PUSH(matcher->files[side], file);
}

static void list_files(struct matcher *matcher, enum side side) {
    const struct profile *profile = matcher->profiles[side];
    const char *note = lcg_profile_note(profile, NOTE_ROOT);
    const char *root = join(matcher, NULL, note ? note : "");
    bool *used = lcg_array_new(profile->strings.all.count, sizeof *used);
    if (!used) {
        matcher->failed = true;
        return;
    }
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        used[profile->functions.items[id].file] = true;
    }
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        used[lcg_line_at(profile, row).file] = true;
    }
    for (uint32_t id = 0; id < profile->strings.all.count; id++) {
        if (used[id]) {
            add_file(matcher, side, id, root);
        }
    }
    free(used);
}

static bool is_free(const struct matcher *matcher, enum side side, uint32_t id) {
    return matcher->partners[side][id].id == NONE;
}

static void pair(struct matcher *matcher, const uint32_t ids[SIDES], bool guessed) {
    matcher->partners[OLD][ids[OLD]] = (struct partner){ids[NEW], guessed};
    matcher->partners[NEW][ids[NEW]] = (struct partner){ids[OLD], guessed};
}

/* Pairs the files that have the same path below the two folders. */
static void pair_below(struct matcher *matcher, enum spelling spelling,
                       const char *const folders[SIDES]) {
    struct census census = {0};
    for (enum side side = OLD; side < SIDES; side++) {
        for (uint32_t at = 0; at < matcher->files[side].count; at++) {
            const struct file *file = &matcher->files[side].items[at];
            const char *path = file->paths[spelling];
            if (is_free(matcher, side, file->id) && lcg_starts_with(path, folders[side])) {
                lcg_census_add(&census, key_of_text(path + strlen(folders[side])), side, file->id);
            }
        }
    }
    for (uint32_t row = 0, ids[SIDES]; row < census.table.count; row++) {
        if (lcg_census_pair(&census, row, ids)) {
            pair(matcher, ids, false);
        }
    }
    matcher->failed |= !lcg_census_end(&census);
}

/* The last `depth` components of a path, or NULL if it has fewer. */
static const char *tail(const char *path, uint32_t depth) {
    for (const char *at = path + strlen(path); at > path; at--) {
        if (at[-1] == '/' && --depth == 0) {
            return at;
        }
    }
    return depth == 1 ? path : NULL;
}

static void vote(struct matcher *matcher, const uint32_t files[SIDES], uint32_t depth) {
    struct move move = {.votes = 1};
    for (enum side side = OLD; side < SIDES; side++) {
        struct file *file = &matcher->files[side].items[files[side]];
        const char *path = file->paths[FROM_ROOT];
        move.folders[side] = lcg_intern(&matcher->paths, path, (size_t)(tail(path, depth) - path));
        matcher->failed |= move.folders[side] == NONE;
        file->proposed = true;
    }
    struct key key = KEY(move.folders[OLD], move.folders[NEW]);
    uint32_t at = matcher->failed ? NONE : lcg_table_add(&matcher->move_index, key);
    if (at < matcher->moves.count) {
        matcher->moves.items[at].votes++;
    } else {
        matcher->failed |= at == NONE || !ARRAY_PUSH(matcher->moves, move);
    }
}

/*
 * Two files that alone share the end of their paths suggest that the rest is a folder that moved.
 */
static void propose_moves(struct matcher *matcher) {
    enum { DEEPEST = 32 };
    for (uint32_t depth = DEEPEST; depth > 0; depth--) {
        struct census census = {0};
        for (enum side side = OLD; side < SIDES; side++) {
            for (uint32_t at = 0; at < matcher->files[side].count; at++) {
                const struct file *file = &matcher->files[side].items[at];
                const char *end = tail(file->paths[FROM_ROOT], depth);
                if (end && !file->proposed && is_free(matcher, side, file->id) &&
                    is_source(file->paths[AS_RECORDED])) {
                    lcg_census_add(&census, key_of_text(end), side, at);
                }
            }
        }
        for (uint32_t row = 0, files[SIDES]; row < census.table.count; row++) {
            if (lcg_census_pair(&census, row, files)) {
                vote(matcher, files, depth);
            }
        }
        matcher->failed |= !lcg_census_end(&census);
    }
}

/* Within a tree that is accounted for, a/init.lua and b/init.lua are two files, not one moved. */
static bool is_inside_known_tree(const struct matcher *matcher, const char *const folders[SIDES]) {
    for (uint32_t at = 0; at < matcher->moves.count; at++) {
        const struct move *move = &matcher->moves.items[at];
        if (move->accepted &&
            lcg_starts_with(folders[OLD], lcg_string(&matcher->paths, move->folders[OLD]))) {
            return true;
        }
    }
    /* Relative paths are all one tree. Absolute ones are if they share their first folder. */
    bool absolute = lcg_is_rooted(folders[OLD]);
    size_t shared = absolute ? strcspn(folders[OLD] + 1, "/") + 2 : 0;
    if (strncmp(folders[OLD], folders[NEW], shared) != 0) {
        return false;
    }
    for (uint32_t at = 0; at < matcher->files[OLD].count; at++) {
        const struct file *file = &matcher->files[OLD].items[at];
        const char *path = file->paths[FROM_ROOT];
        if (!is_free(matcher, OLD, file->id) && is_source(path) &&
            lcg_is_rooted(path) == absolute && strncmp(path, folders[OLD], shared) == 0) {
            return true;
        }
    }
    return false;
}

/* Outer folders go first, since they settle what lies inside them. */
static int compare_moves(const void *context, uint32_t a, uint32_t b) {
    const struct matcher *matcher = context;
    const struct move *x = &matcher->moves.items[a], *y = &matcher->moves.items[b];
    const struct string *paths = matcher->paths.all.items;
    int order = COMPARE(paths[x->folders[OLD]].length, paths[y->folders[OLD]].length);
    return order ? order : COMPARE(y->votes, x->votes);
}

/* Each move takes a pass over all files. Those of any further moves are left to guess_renames. */
static void follow_moves(struct matcher *matcher) {
    enum { MOST_MOVES = 500 };
    uint32_t *order =
        matcher->failed ? NULL : lcg_sorted_ids(matcher->moves.count, compare_moves, matcher);
    matcher->failed |= !order;
    for (uint32_t at = 0; order && at < MIN(matcher->moves.count, MOST_MOVES); at++) {
        struct move *move = &matcher->moves.items[order[at]];
        const char *folders[SIDES] = {lcg_string(&matcher->paths, move->folders[OLD]),
                                      lcg_string(&matcher->paths, move->folders[NEW])};
        if (!is_inside_known_tree(matcher, folders)) {
            move->accepted = true;
            pair_below(matcher, FROM_ROOT, folders);
        }
    }
    free(order);
}

static void tally(struct matcher *matcher, struct table *counts, struct key key) {
    uint64_t *count = lcg_table_values(counts, key);
    matcher->failed |= !count;
    if (count) {
        ++*count;
    }
}

/* Two files that share most of their functions' names are probably one that was renamed. */
static void guess_renames(struct matcher *matcher) {
    struct census census = {0};
    struct table sizes = {.width = 1}, shared = {.width = 1};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *profile = matcher->profiles[side];
        for (uint32_t id = 0; id < profile->functions.count; id++) {
            const struct function *function = &profile->functions.items[id];
            const char *name = lcg_text(profile, function->name);
            if (function->plain == id && *name != '(' && is_free(matcher, side, function->file)) {
                lcg_census_add(&census, key_of_text(name), side, function->file);
                tally(matcher, &sizes, KEY(side, function->file));
            }
        }
    }
    for (uint32_t row = 0, ids[SIDES]; row < census.table.count; row++) {
        if (lcg_census_pair(&census, row, ids)) {
            tally(matcher, &shared, KEY(ids[OLD], ids[NEW]));
        }
    }
    for (uint32_t row = 0; row < shared.count && !matcher->failed; row++) {
        struct pair files = KEY_AT(struct pair, &shared, row);
        const uint32_t *ids = files.ids;
        bool most = true;
        for (enum side side = OLD; side < SIDES; side++) {
            uint32_t size = lcg_table_find(&sizes, KEY(side, ids[side]));
            most = most && *lcg_table_row(&shared, row) * 2 > *lcg_table_row(&sizes, size);
        }
        if (most) {
            pair(matcher, ids, true);
        }
    }
    lcg_table_free(&sizes);
    lcg_table_free(&shared);
    matcher->failed |= !lcg_census_end(&census);
}

bool lcg_match_files(struct partner *const partners[SIDES],
                     const struct profile *const profiles[SIDES]) {
    struct matcher matcher = {.profiles = profiles, .partners = partners, .move_index.width = 1};
    list_files(&matcher, OLD);
    list_files(&matcher, NEW);
    for (enum spelling spelling = ABSOLUTE; spelling < SPELLINGS; spelling++) {
        pair_below(&matcher, spelling, (const char *[]){"", ""});
    }
    propose_moves(&matcher);
    follow_moves(&matcher);
    guess_renames(&matcher);
    free(matcher.files[OLD].items);
    free(matcher.files[NEW].items);
    free(matcher.moves.items);
    lcg_table_free(&matcher.move_index);
    lcg_strings_free(&matcher.paths);
    return !matcher.failed;
}
