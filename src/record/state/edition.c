/* Reads a source file as seldom as it can, and keeps what it has learnt but not the text. */
#include "record/state/edition.h"

#include <errno.h>

#include "base/text.h"
#include "os/system.h"
#include "source/source.h"
#include "source/tokens.h"

/* A file's time moves in steps. Within one, a second edit leaves the same time. */
enum { STEP_NANOSECONDS = 50000000 };

void lcg_edition_free(struct edition *edition) {
    lcg_definitions_free(&edition->definitions);
    lcg_table_free(&edition->outlines);
    *edition = (struct edition){.outlines.width = 1};
}

static bool study(struct edition *edition, const struct vm *vm, const struct output *content,
                  bool needs_definitions) {
    const char *text = content->length ? content->data : "", *code = lcg_code_of_file(text);
    if (needs_definitions && !edition->has_definitions &&
        !(edition->has_definitions = lcg_find_definitions(&edition->definitions, code))) {
        return false;
    }
    if (!edition->has_outlines) {
        enum compilation outcome = lcg_outline_source(
            vm, code, content->length - (size_t)(code - text), &edition->outlines);
        edition->is_lua = outcome == COMPILED;
        return edition->has_outlines = outcome != COMPILER_LACKS_MEMORY;
    }
    return true;
}

static bool read_again(struct edition *edition, const struct vm *vm, const char *path,
                       struct file_version version, const struct sighting *sighting) {
    struct output content = {0};
    int error = lcg_read_file(path, MAX_SOURCE_SIZE, &content);
    const char *text = lcg_output_text(&content);
    uint64_t digest = error || *text == '\033' ? 0 : lcg_source_digest(text, content.length);
    if (digest != edition->digest) {
        lcg_edition_free(edition);
    }
    edition->version = version;
    edition->read_at = lcg_time_of_day();
    edition->digest = digest;
    bool ok = error != ENOMEM && (!digest || study(edition, vm, &content, !sighting->is_main));
    if (!ok) {
        lcg_edition_free(edition);
    }
    lcg_output_close(&content);
    return ok;
}

static enum fit fit_of(const struct edition *edition, const char *path,
                       const struct sighting *sighting) {
    /* Another language's file cannot be compiled here, and a Lua file can unless it was edited. */
    if (!edition->digest || (!edition->is_lua && !lcg_ends_with(path, ".lua"))) {
        return FIT_ASSUMED;
    }
    return lcg_table_find(&edition->outlines, lcg_key_of_words(sighting->outline, 0)) != NONE
               ? FIT_PROVED
               : FIT_DIFFERS;
}

enum fit lcg_edition_fit(struct edition *edition, const struct vm *vm, const char *path,
                         struct file_version version, const struct sighting *sighting) {
    bool lacks_part = edition->digest && !sighting->is_main && !edition->has_definitions;
    bool may_be_old =
        edition->read_at - version.changed_at + STEP_NANOSECONDS < 2 * (uint64_t)STEP_NANOSECONDS &&
        (sighting->is_main || fit_of(edition, path, sighting) == FIT_DIFFERS);
    if ((lacks_part || may_be_old || memcmp(&version, &edition->version, sizeof version) != 0) &&
        !read_again(edition, vm, path, version, sighting)) {
        return FIT_LACKS_MEMORY;
    }
    return fit_of(edition, path, sighting);
}
