/* Decides whether a source file may go in a page, and embeds its lines. */
#include "report/page_source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/header.h"
#include "os/file.h"
#include "source/kind.h"

/* A page should stay small enough to attach. The dearest functions' files go in first. */
enum { MAX_EMBEDDED_SOURCE = 16 << 20 };

/* A profile could have one large file read without end, under ever new spellings. */
enum { MAX_WITHHELD_SOURCE = 256 << 20 };

#ifdef _WIN32
#define SLASH "\\"
#else
#define SLASH "/"
#endif

static char *real_path(struct embedder *embedder, const char *path) {
    char *real = path ? lcg_real_path(path) : NULL;
    if (path && !real && errno == ENOMEM) {
        lcg_output_fail(embedder->json->out);
    }
    return real;
}

/* The rest of a real path that is in `folder` or is that folder; else NULL. */
static const char *path_below(const char *folder, const char *path) {
    size_t length = strlen(folder) - lcg_ends_with(folder, SLASH);
    return strncmp(path, folder, length) == 0 && strchr(SLASH, path[length]) ? path + length : NULL;
}

/* To work in such a folder is not to choose it: it holds far more than one project. */
static bool holds_home(struct embedder *embedder, const char *folder) {
    char *home = lcg_home_folder(), *real_home = real_path(embedder, home);
    if (!home) {
        lcg_output_fail(embedder->json->out);
    }
    bool holds = lcg_ends_with(folder, SLASH) || (real_home && path_below(folder, real_home));
    free(real_home);
    free(home);
    return holds;
}

struct embedder lcg_embedder(struct json *json, const struct export *export) {
    const char *roots[] = {
        [ROOT_RECORDED] = lcg_profile_note(export->profile, NOTE_ROOT),
        [ROOT_WORKING] = ".",
        [ROOT_GIVEN] = export->root,
    };
    struct embedder embedder = {.json = json, .export = export};
    embedder.root = export->omits_source ? NULL : real_path(&embedder, roots[export->chosen_root]);
    if (embedder.root && export->chosen_root != ROOT_GIVEN &&
        holds_home(&embedder, embedder.root)) {
        free(embedder.root);
        embedder.root = NULL;
    }
    if (!lcg_source_finder_init(&embedder.finder, export->profile, &export->root,
                                export->root != NULL)) {
        lcg_output_fail(json->out);
    }
    return embedder;
}

void lcg_embedder_free(struct embedder *embedder) {
    lcg_source_finder_free(&embedder->finder);
    free(embedder->root);
}

static bool holds_lua(struct embedder *embedder, const struct source *source) {
    struct output text = {0};
    for (uint32_t line = 1; line <= source->lines.count; line++) {
        lcg_put(&text, lcg_source_line(source, line));
        lcg_put_char(&text, '\n');
    }
    bool is_lua = lcg_is_surely_lua(lcg_output_text(&text));
    lcg_output_close_scratch(&text, embedder->json->out);
    return is_lua;
}

/* The real path decides, so a link or `..` gains nothing. Hidden files, such as .env, stay out. */
static bool may_embed(struct embedder *embedder, const struct source_search *search) {
    char *real = real_path(embedder, search->path);
    const char *below = real && embedder->root ? path_below(embedder->root, real) : NULL;
    bool by_path = (below && !strstr(below, SLASH ".")) || (real && lcg_has_lua_ending(real));
    free(real);
    return by_path || holds_lua(embedder, &search->source);
}

static void put_lines(struct embedder *embedder, const struct source *source) {
    lcg_json_open(embedder->json, "source", '[');
    for (uint32_t line = 1; line <= source->lines.count; line++) {
        lcg_json_text(embedder->json, NULL, lcg_source_line(source, line));
    }
    lcg_json_close(embedder->json, ']');
}

uint64_t lcg_embed_source(struct embedder *embedder, uint32_t file) {
    const struct export *export = embedder->export;
    if (export->omits_source || embedder->embedded_size > MAX_EMBEDDED_SOURCE ||
        embedder->withheld_size > MAX_WITHHELD_SOURCE) {
        lcg_json_text(embedder->json, "source", NULL);
        if (!export->omits_source) {
            lcg_json_literal(embedder->json, "noRoom", "true");
        }
        return 0;
    }
    struct source_search search = lcg_find_source(&embedder->finder, file);
    uint64_t digest = 0;
    if (search.error == ENOMEM) {
        lcg_output_fail(embedder->json->out);
    } else if (search.error) {
        lcg_json_text(embedder->json, "source", NULL);
    } else if (search.has_changed) {
        lcg_json_text(embedder->json, "source", NULL);
        lcg_json_literal(embedder->json, "changed", "true");
        embedder->withheld_size += search.source.size;
        embedder->count.changed++;
    } else if (may_embed(embedder, &search)) {
        digest = search.source.digest;
        put_lines(embedder, &search.source);
        embedder->embedded_size += search.source.size;
        embedder->count.embedded++;
    } else {
        lcg_json_text(embedder->json, "source", NULL);
        lcg_json_literal(embedder->json, "withheld", "true");
        embedder->withheld_size += search.source.size;
        embedder->count.withheld++;
    }
    lcg_source_search_free(&search);
    return digest;
}
