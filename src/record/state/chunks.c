/*
 * A name is a path after "@". Many hosts also give a path after "=", or with no mark at all, which
 * otherwise means that the name is the source itself. Lua does not keep the folder that a relative
 * path started from, so each that the process has been seen in is tried.
 */
#include "record/state/chunks.h"

#include <errno.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "model/profile.h"
#include "os/system.h"
#include "source/kind.h"
#include "source/syntax.h"

enum { COMPILED_MARK = 0x1b, MAX_FOLDERS = 16, LONGEST_PATH = 4096 };

static struct key key_of(const char *text, unsigned kind) {
    return lcg_key_of_words(lcg_hash_bytes(0, text, strnlen(text, MAX_CHUNK_NAME)), kind);
}

enum { KEY_OF_NAME, KEY_OF_PATH };

uint64_t lcg_chunk_hash(const char *name) {
    for (name += *name == '@' || *name == '='; lcg_starts_with(name, "./"); name += 2) {
    }
    return lcg_hash_bytes(0, name, strnlen(name, MAX_CHUNK_NAME));
}

/* Takes over a folder, which may be NULL. Past the limit, the oldest is forgotten. */
static const char *keep_folder(struct chunks *chunks, char *folder) {
    for (uint32_t at = 0; folder && at < chunks->folders.count; at++) {
        if (lcg_equal(chunks->folders.items[at], folder)) {
            free(folder);
            return chunks->folders.items[at];
        }
    }
    if (folder && chunks->folders.count == MAX_FOLDERS) {
        char **folders = chunks->folders.items;
        free(folders[0]);
        memmove(folders, folders + 1, --chunks->folders.count * sizeof *folders);
    }
    if (folder && !ARRAY_PUSH(chunks->folders, folder)) {
        free(folder);
        return NULL;
    }
    return folder;
}

void lcg_chunks_init(struct chunks *chunks, const struct vm *vm) {
    const char *first_folder = getenv("PWD"); /* as the shell left it, whatever chdir has done */
    chunks->vm = vm;
    chunks->by_key.width = chunks->by_name.width = 1;
    keep_folder(chunks, first_folder ? lcg_real_path(first_folder) : NULL);
}

bool lcg_chunks_set_root(struct chunks *chunks, const char *folder) {
    char *root = lcg_direct_path(NULL, folder);
    if (root) {
        const char *working = keep_folder(chunks, lcg_working_folder());
        free(chunks->root);
        chunks->root = root;
        chunks->root_comes_first = !working || !lcg_equal(working, root);
    }
    return root != NULL;
}

static void free_chunk(struct chunk *chunk) {
    lcg_edition_free(&chunk->edition);
    free(chunk->path);
    free(chunk->relative);
    free(chunk->folder);
    free(chunk);
}

static struct chunk *find(const struct chunks *chunks, const struct table *index, struct key key) {
    uint32_t row = lcg_table_find(index, key);
    return row == NONE ? NULL : chunks->all.items[*lcg_table_row(index, row)];
}

/* Takes over `path`, which is NULL if there was no memory for it. */
static struct chunk *find_or_add(struct chunks *chunks, struct key key, char *path) {
    struct chunk *chunk = find(chunks, &chunks->by_key, key);
    if (!chunk && path && ARRAY_RESERVE(chunks->all, chunks->all.count + 1) &&
        lcg_table_make_room(&chunks->by_key) && (chunk = calloc(1, sizeof *chunk))) {
        *chunk = (struct chunk){.path = path, .key = key, .edition.outlines.width = 1};
        *lcg_table_values(&chunks->by_key, key) = chunks->all.count;
        return chunks->all.items[chunks->all.count++] = chunk;
    }
    free(path);
    return chunk;
}

/* Where a backslash is an ordinary character, or the name is an address, it stays as it is. */
static char *tidy(const char *folder, const char *path) {
    bool is_literal = strstr(path, "://") || (!lcg_path_is_absolute("\\") && strchr(path, '\\'));
    char *joined = lcg_path_join(folder, path);
    if (!joined || is_literal) {
        return joined;
    }
    char *direct = lcg_direct_path(NULL, joined);
    free(joined);
    return direct;
}

/* A file that a name may mean. */
struct candidate {
    struct chunk *chunk;
    const char *folder; /* NULL for an absolute name */
    struct file_version version;
};

struct candidates {
    struct candidate items[MAX_FOLDERS + 1];
    uint32_t count;
    bool failed;
};

static void try_folder(struct chunks *chunks, struct candidates *found, const char *folder,
                       const char *name) {
    struct file_version version, other;
    char *joined = lcg_path_join(folder, name), *path = NULL;
    bool exists = joined && lcg_file_version(joined, &version);
    if (exists && (path = tidy(folder, name)) && strstr(name, "..") &&
        (!lcg_file_version(path, &other) || other.number != version.number)) {
        free(path); /* ".." has led out of a link. */
        path = lcg_real_path(joined);
    }
    struct chunk *chunk = path ? find_or_add(chunks, key_of(path, KEY_OF_PATH), path) : NULL;
    found->failed |= !joined || (exists && !chunk);
    free(joined);
    for (uint32_t at = 0; at < found->count; at++) {
        chunk = found->items[at].chunk == chunk ? NULL : chunk;
    }
    if (chunk && found->count < COUNT_OF(found->items)) {
        found->items[found->count++] = (struct candidate){chunk, folder, version};
    }
}

/* The likeliest first. */
static void find_candidates(struct chunks *chunks, struct candidates *found, const char *name) {
    if (lcg_path_is_absolute(name)) {
        try_folder(chunks, found, NULL, name);
        return;
    }
    const char *working = keep_folder(chunks, lcg_working_folder());
    found->failed = !working && errno == ENOMEM;
    if (chunks->root && chunks->root_comes_first) {
        try_folder(chunks, found, chunks->root, name);
    }
    if (working) {
        try_folder(chunks, found, working, name);
    }
    for (uint32_t at = chunks->folders.count; at-- > 0;) {
        if (chunks->folders.items[at] != working) {
            try_folder(chunks, found, chunks->folders.items[at], name);
        }
    }
}

static bool note_relative_name(struct candidate candidate, const char *name) {
    struct chunk *chunk = candidate.chunk;
    if (!candidate.folder || chunk->relative) {
        return true;
    }
    free(chunk->folder);
    chunk->folder = lcg_copy_text(candidate.folder);
    chunk->relative = chunk->folder ? tidy(NULL, name) : NULL;
    return chunk->relative != NULL;
}

static struct placement choose_file(struct chunks *chunks, const struct candidates *found,
                                    const struct sighting *sighting, const char *name) {
    struct candidate chosen = {0};
    enum fit best = FIT_LACKS_MEMORY;
    for (uint32_t at = 0; at < found->count && best != FIT_PROVED; at++) {
        struct candidate each = found->items[at];
        enum fit fit = lcg_edition_fit(&each.chunk->edition, chunks->vm, each.chunk->path,
                                       each.version, sighting);
        if (fit == FIT_LACKS_MEMORY) {
            return (struct placement){0};
        }
        if (fit > best) {
            best = fit;
            chosen = each;
        }
    }
    if (!chosen.chunk || !note_relative_name(chosen, name)) {
        return (struct placement){0};
    }
    const struct edition *edition = &chosen.chunk->edition;
    return best == FIT_DIFFERS ? (struct placement){chosen.chunk, SOURCE_OUTDATED, {.twins = 1}}
                               : (struct placement){chosen.chunk, edition->digest,
                                                    lcg_look_up_definition(&edition->definitions,
                                                                           sighting->signature)};
}

/* How Lua shows the name of a chunk that is no file. */
static char *spell_label(const char *name) {
    enum { SHOWN = 45 };
    struct output label = {0};
    int length = 0;
    if (*name == '@' || *name == '=') {
        length = (int)strnlen(name, MAX_CHUNK_NAME);
        lcg_printf(&label, "%.*s%s", length - 1, name + 1,
                   name[length]  ? NAME_DROPPED
                   : length == 1 ? FILE_UNKNOWN
                                 : "");
    } else if (*name ==
               COMPILED_MARK) { /* An old LuaJIT names stripped code after its own bytes. */
        lcg_put(&label, "?");
    } else {
        for (; length < SHOWN && name[length] && !strchr("\r\n", name[length]); length++) {
        }
        for (; length > 0 && (name[length] & 0xc0) == 0x80; length--) {
        }
        lcg_printf(&label, "[string \"%.*s%s\"]", length, name, name[length] ? "..." : "");
    }
    return lcg_output_take(&label);
}

static struct placement place_without_file(struct chunks *chunks, const struct sighting *sighting) {
    const char *name = sighting->chunk_name;
    struct key key = key_of(name, KEY_OF_NAME);
    struct chunk *chunk = find(chunks, &chunks->by_key, key);
    if (!chunk && !(chunk = find_or_add(chunks, key, spell_label(name)))) {
        return (struct placement){0};
    }
    struct edition *edition = &chunk->edition;
    chunk->rank = lcg_first_word(key);
    if (!sighting->is_main && !edition->has_definitions && !strchr("@=\033", *name)) {
        char *text = lcg_copy(name, strnlen(name, MAX_CHUNK_NAME));
        edition->has_definitions = text && lcg_find_definitions(&edition->definitions, text);
        free(text);
        if (!edition->has_definitions) {
            lcg_edition_free(edition);
            return (struct placement){0};
        }
    }
    return (struct placement){chunk, 0,
                              lcg_look_up_definition(&edition->definitions, sighting->signature)};
}

/* The path in a chunk's name, or NULL. `*is_sure` unless only a file of that name would prove it.
 */
static const char *path_in(const char *name, bool *is_sure) {
    const char *path = name + (*name == '@' || *name == '=');
    if (!*path || strnlen(path, LONGEST_PATH) == LONGEST_PATH) {
        return NULL;
    }
    *is_sure = *name == '@' || lcg_has_lua_ending(path);
    bool may_be_path =
        !strpbrk(path, "\r\n\033") && *path != '[' && (*is_sure || strpbrk(path, "./"));
    return *name == '@' || (may_be_path && (*name == '=' || !lcg_check_syntax(name).is_valid))
               ? path
               : NULL;
}

static struct placement place(struct chunks *chunks, const struct sighting *sighting) {
    bool is_sure = false;
    const char *name = path_in(sighting->chunk_name, &is_sure);
    struct candidates found = {0};
    if (name) {
        find_candidates(chunks, &found, name);
    }
    if (found.failed) {
        return (struct placement){0};
    }
    if (found.count > 0) {
        return choose_file(chunks, &found, sighting, name);
    }
    if (!name || !is_sure) {
        return place_without_file(chunks, sighting);
    }
    char *path = tidy(NULL, name);
    return (struct placement){path ? find_or_add(chunks, key_of(path, KEY_OF_PATH), path) : NULL,
                              .defined.twins = 1};
}

struct placement lcg_chunks_place(struct chunks *chunks, const struct sighting *sighting) {
    int programs_error = errno;
    struct placement placement = place(chunks, sighting);
    if (placement.chunk) { /* If there is no memory for this, the next time is only slower. */
        uint64_t *last =
            lcg_table_values(&chunks->by_name, key_of(sighting->chunk_name, KEY_OF_NAME));
        uint32_t row = lcg_table_find(&chunks->by_key, placement.chunk->key);
        if (last) {
            *last = *lcg_table_row(&chunks->by_key, row);
        }
    }
    errno = programs_error;
    return placement;
}

struct chunk *lcg_chunks_recall(const struct chunks *chunks, const char *name) {
    return find(chunks, &chunks->by_name, key_of(name, KEY_OF_NAME));
}

void lcg_chunks_sweep(struct chunks *chunks) {
    uint32_t count = chunks->all.count;
    lcg_table_clear(&chunks->by_key);
    lcg_table_clear(&chunks->by_name);
    chunks->all.count = 0;
    for (uint32_t at = 0; at < count; at++) {
        struct chunk *chunk = chunks->all.items[at];
        if (chunk->routines == 0) {
            free_chunk(chunk);
        } else {
            *lcg_table_values(&chunks->by_key, chunk->key) = chunks->all.count;
            chunks->all.items[chunks->all.count++] = chunk;
        }
    }
}

const char *lcg_chunk_file(const struct chunks *chunks, const struct chunk *chunk) {
    const char *below =
        chunk->relative && chunks->root ? lcg_path_below(chunks->root, chunk->path) : NULL;
    bool starts_at_root = chunk->relative && chunks->root && lcg_equal(chunk->folder, chunks->root);
    return below ? below : starts_at_root ? chunk->relative : chunk->path;
}

void lcg_chunks_free(struct chunks *chunks) {
    for (uint32_t at = 0; at < chunks->all.count; at++) {
        free_chunk(chunks->all.items[at]);
    }
    for (uint32_t at = 0; at < chunks->folders.count; at++) {
        free(chunks->folders.items[at]);
    }
    free(chunks->all.items);
    free(chunks->folders.items);
    lcg_table_free(&chunks->by_key);
    lcg_table_free(&chunks->by_name);
    free(chunks->root);
}
