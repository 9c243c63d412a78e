/* Finds string chunks and home folders inside texts, and makes a copy without them. */
#include "model/redaction.h"

#include <string.h>

#include "base/text.h"

#define CHUNK_START "[string \""
#define CHUNK_END "\"]"

static bool is_slash(char byte) {
    return byte == '/' || byte == '\\';
}

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/*
 * Whether the byte at `at` belongs to a file's name. A full stop at the end of a sentence does not.
 */
static bool is_in_name(const char *at) {
    char byte = at[*at == '.'];
    return is_letter(byte) || (byte >= '0' && byte <= '9') || byte & 0x80 ||
           (byte && strchr("_-.", byte));
}

/* The length of `folder` if the text begins with the whole of it, with either slash; else 0. */
static size_t match_folder(const char *text, const char *folder) {
    size_t length = 0;
    for (; folder[length + strspn(folder + length, "/\\")]; length++) {
        if (is_slash(folder[length]) ? !is_slash(text[length]) : text[length] != folder[length]) {
            return 0;
        }
    }
    return is_in_name(text + length) ? 0 : length;
}

/* A profile may have been recorded by another user, or on another system. */
static size_t match_usual_home(const char *text) {
    static const char *const parents[] = {"/home", "/Users", "/var/home", "/usr/home"};
    size_t drive = is_letter(text[0]) && text[1] == ':' ? 2 : 0;
    for (size_t at = 0; at < COUNT_OF(parents); at++) {
        size_t length = match_folder(text + drive, parents[at]);
        const char *name = text + drive + length;
        if (length > 0 && is_slash(*name++) && is_in_name(name)) {
            /* A user's name on Windows may have spaces. */
            return (size_t)(name - text) + strcspn(name, drive ? "/\\\"" : "/\\\"' :;,)>]");
        }
    }
    return match_folder(text, "/root");
}

/* The length of a home folder at `at`, or 0. */
static size_t match_home(const struct redaction *redaction, const char *text, const char *at) {
    bool begins_path = at == text || (at[-1] != '.' && at[-1] != '~' && !is_in_name(at - 1));
    size_t longest = begins_path ? match_usual_home(at) : 0;
    for (size_t which = 0; which < COUNT_OF(redaction->homes); which++) {
        const char *home = redaction->homes[which];
        size_t length = home ? match_folder(at, home) : 0;
        /* In mid-path, a short home such as /app is more likely a folder of the same name. */
        if (length > longest && (begins_path || strcspn(home + 1, "/\\") + 1 < length)) {
            longest = length;
        }
    }
    return longest;
}

static void put_without_homes(struct output *out, const struct redaction *redaction,
                              const char *text, const char *end) {
    for (const char *at = text; at < end;) {
        size_t length = is_slash(*at) || at[1] == ':' ? match_home(redaction, text, at) : 0;
        lcg_put_char(out, length > 0 ? '~' : *at);
        at += MAX(length, 1);
    }
}

/* A chunk may hold CHUNK_END itself, so it runs to the last one, or to the end if it was cut. */
static const char *after_chunk(const char *chunk) {
    const char *end = NULL;
    for (const char *at = chunk + strlen(CHUNK_START); *at; at++) {
        end = lcg_starts_with(at, CHUNK_END) ? at + strlen(CHUNK_END) : end;
    }
    return end ? end : chunk + strlen(chunk);
}

static void put_redacted(struct output *out, struct redaction *redaction, const char *text) {
    const char *chunk = strstr(text, CHUNK_START);
    if (chunk) {
        put_without_homes(out, redaction, text, chunk);
        text = after_chunk(chunk);
        uint32_t number = lcg_intern(&redaction->chunks, chunk, (size_t)(text - chunk));
        if (number == NONE) {
            lcg_output_fail(out);
        }
        lcg_printf(out, "[string #%u]", number + 1);
    }
    put_without_homes(out, redaction, text, text + strlen(text));
}

bool lcg_redact(struct redaction *redaction, struct profile *copy, const struct profile *profile) {
    struct output text = {0};
    *copy = *profile;
    copy->strings = (struct strings){0};
    for (uint32_t id = 0; id < profile->strings.all.count && !text.error; id++) {
        lcg_output_rewind(&text);
        put_redacted(&text, redaction, lcg_text(profile, id));
        /* Texts that differed must still differ, such as one path in two users' homes. */
        for (uint32_t got; !text.error &&
                           (got = lcg_intern_text(&copy->strings, lcg_output_text(&text))) != id;) {
            if (got == NONE) {
                lcg_output_fail(&text);
            }
            lcg_printf(&text, " #%u", id);
        }
    }
    return lcg_output_close(&text) == 0;
}
