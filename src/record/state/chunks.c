/* Numbers chunks, spells their files, and reads the source of one at a time. */
#include "record/state/chunks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/profile.h"

enum { COMPILED_MARK = 0x1b };

uint32_t lcg_chunk_id(struct chunks *chunks, const char *name) {
    size_t length = strnlen(name, MAX_CHUNK_NAME);
    if (!name[length]) {
        return lcg_intern(&chunks->names, name, length);
    }
    size_t marked_length = length + strlen(NAME_DROPPED);
    char *marked = malloc(marked_length + 1);
    if (!marked) {
        return NONE;
    }
    snprintf(marked, marked_length + 1, "%.*s" NAME_DROPPED, (int)length, name);
    uint32_t id = lcg_intern(&chunks->names, marked, marked_length);
    free(marked);
    return id;
}

uint64_t lcg_chunk_hash(const char *name) {
    return lcg_hash_bytes(0, name, strnlen(name, MAX_CHUNK_NAME));
}

const char *lcg_chunk_file(const struct chunks *chunks, uint32_t chunk, char buffer[static 80]) {
    enum { SHOWN = 45 };
    const char *name = lcg_string(&chunks->names, chunk);
    if (*name == '@' || *name == '=') {
        return name[1] ? name + 1 : FILE_UNKNOWN;
    }
    if (*name == COMPILED_MARK) { /* An old LuaJIT names stripped code after its own bytes. */
        return "?";
    }
    int length = 0;
    for (; length < SHOWN && name[length] && !strchr("\r\n", name[length]); length++) {
    }
    for (; length > 0 && (name[length] & 0xc0) == 0x80; length--) {
    }
    snprintf(buffer, 80, "[string \"%.*s%s\"]", length, name, name[length] ? "..." : "");
    return buffer;
}

bool lcg_chunk_definitions(struct chunks *chunks, uint32_t chunk, uint32_t line,
                           struct definitions *found) {
    if (!chunks->has_source || chunks->source_chunk != chunk) {
        const struct string *name = &chunks->names.all.items[chunk];
        lcg_chunks_forget_source(chunks);
        int error = 0;
        if (name->text[0] == '@') {
            error = lcg_source_from_file(&chunks->source, chunks->root, name->text + 1);
        } else if (name->text[0] != '=') {
            error = lcg_source_from_text(&chunks->source, name->text, name->length);
        }
        chunks->has_source = error != ENOMEM;
        chunks->source_chunk = chunk;
    }
    lcg_find_definitions(found, lcg_source_line(&chunks->source, line));
    return chunks->has_source;
}

void lcg_chunks_forget_source(struct chunks *chunks) {
    lcg_source_free(&chunks->source);
    chunks->has_source = false;
}

void lcg_chunks_free(struct chunks *chunks) {
    lcg_chunks_forget_source(chunks);
    lcg_strings_free(&chunks->names);
    free(chunks->root);
}
