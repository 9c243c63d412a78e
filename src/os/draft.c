#include "os/draft.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/system.h"

int lcg_write_draft(const char *target, file_writer *writer, const void *context, char **draft) {
    static atomic_uint serial;
    FILE *file = NULL;
    char *path = NULL;
    int error = EEXIST;
    while (error == EEXIST) {
        /* The name shares no prefix with the target, or KCachegrind would add a leftover to it. */
        struct output name = {0};
        lcg_put_bytes(&name, target, (size_t)(lcg_base_name(target) - target));
        lcg_printf(&name, ".lua-callgrind-%ld-%u.tmp", lcg_process_id(), serial++);
        free(path);
        path = lcg_output_take(&name);
        error = path ? lcg_create_file(path, &file) : ENOMEM;
    }
    if (!error) {
        error = lcg_write_and_close(file, writer, context);
    }
    if (error && path) {
        lcg_remove_file(path);
        free(path);
        path = NULL;
    }
    *draft = path;
    return error;
}

int lcg_replace_file(const char *path, file_writer *writer, const void *context) {
    enum file_kind kind;
    int error = lcg_file_kind(path, &kind);
    if (error || kind == FILE_FOLDER) {
        return error ? error : EISDIR;
    }
    if (kind == FILE_STREAM) {
        FILE *stream;
        error = lcg_open_stream(path, &stream);
        return error ? error : lcg_write_and_close(stream, writer, context);
    }
    char *target = lcg_follow_links(path), *draft = NULL;
    error = target ? lcg_write_draft(target, writer, context, &draft) : ENOMEM;
    if (!error) {
        error = lcg_move_over(draft, target);
        if (error) {
            lcg_remove_file(draft);
        }
    }
    free(draft);
    free(target);
    return error;
}
