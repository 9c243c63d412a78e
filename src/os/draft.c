/* Writes a draft, and then moves it into place, or writes in place where it cannot. */
#include "os/draft.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/draft_names.h"
#include "os/replacement.h"

static const char *model_of(const struct draft *draft) {
    return draft->replaces ? draft->target : NULL;
}

/* With the names locked. Names the unnamed draft, or else creates `*file`. */
static int take_name(struct draft *draft, FILE **file) {
    int error = EEXIST;
    while (error == EEXIST) {
        struct draft_name *name = lcg_add_draft_name(draft->target);
        error = !name  ? ENOMEM
                : file ? lcg_create_file(name->path, model_of(draft), file)
                       : lcg_name_file(draft->unnamed, name->path);
        if (!error) {
            draft->name = name;
        } else if (name) {
            lcg_forget_draft_name(name);
        }
    }
    return error;
}

/* With the names locked. Returns `error`, which is that of a move. */
static int forget_if_moved(struct draft *draft, int error) {
    if (!error) {
        lcg_forget_draft_name(draft->name);
        draft->name = NULL;
    }
    return error;
}

static int write_named(struct draft *draft) {
    FILE *file = NULL;
    lcg_drop_draft(draft);
    lcg_lock_draft_names();
    int error = take_name(draft, &file);
    lcg_unlock_draft_names();
    return error ? error : lcg_write_and_close(file, draft->writer, draft->context);
}

int lcg_write_draft(struct draft *draft) {
    FILE *file = NULL;
    draft->name = NULL;
    draft->unnamed = lcg_create_unnamed(draft->target, model_of(draft), &file);
    return draft->unnamed >= 0 ? lcg_write_and_close(file, draft->writer, draft->context)
                               : write_named(draft);
}

int lcg_move_draft_to_new(struct draft *draft, const char *path) {
    if (!draft->name) {
        int error = lcg_name_file(draft->unnamed, path);
        /* A sandbox may allow a file without a name, and then no link to it. */
        if (!error || error == EEXIST || (error = write_named(draft))) {
            return error;
        }
    }
    lcg_lock_draft_names();
    int error = forget_if_moved(draft, lcg_move_to_new(draft->name->path, path));
    lcg_unlock_draft_names();
    return error;
}

/* No call puts an unnamed file over another, so the draft has a name between two calls. */
static int name_and_move_over(struct draft *draft) {
    lcg_lock_draft_names();
    int error = draft->name ? 0 : take_name(draft, NULL);
    if (!error) {
        error = forget_if_moved(draft, lcg_move_over(draft->name->path, draft->target));
    }
    lcg_unlock_draft_names();
    return error;
}

static int move_over(struct draft *draft) {
    if (!draft->name && lcg_name_file(draft->unnamed, draft->target) == 0) {
        return 0;
    }
    int error = name_and_move_over(draft);
    bool cannot_be_named = error && !draft->name;
    return cannot_be_named && !(error = write_named(draft)) ? name_and_move_over(draft) : error;
}

void lcg_drop_draft(struct draft *draft) {
    if (draft->name) {
        lcg_lock_draft_names();
        lcg_remove_file(draft->name->path);
        lcg_forget_draft_name(draft->name);
        lcg_unlock_draft_names();
    }
    if (draft->unnamed >= 0) {
        lcg_close_unnamed(draft->unnamed);
    }
    draft->name = NULL;
    draft->unnamed = -1;
}

/* The whole content is ready before the old is touched, and the lock holds off a signal or exit. */
static int write_in_place(const char *path, file_writer *writer, const void *context) {
    struct output content = {0};
    writer(&content, context);
    int error = content.error;
    if (!error) {
        lcg_lock_draft_names();
        error = lcg_write_in_place(path, lcg_output_text(&content), content.length);
        lcg_unlock_draft_names();
    }
    lcg_output_close(&content);
    return error;
}

/*
 * Writes a draft for the file that `path` leads to, and moves it there if asked. A mount, a locked
 * or sticky folder and another's ownership forbid that, and yet may allow writing `*in_place`.
 */
static int try_draft(const char *path, struct draft draft, bool moves, bool *in_place) {
    char *target = draft.replaces ? lcg_follow_links(path) : lcg_copy_text(path);
    bool exists = draft.replaces && lcg_file_exists(path);
    /* A link such as /dev/fd/3 may lead to a file that has no name. */
    int error = !target ? ENOMEM : exists && !lcg_file_exists(target) ? EXDEV : 0;
    if (!error) {
        draft.target = target;
        error = lcg_write_draft(&draft);
        error = error || !moves ? error : move_over(&draft);
        lcg_drop_draft(&draft);
    }
    free(target);
    *in_place = exists && (error == EBUSY || error == EXDEV || error == EACCES || error == EPERM ||
                           error == EROFS);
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
    bool in_place;
    struct draft draft = {.replaces = true, .writer = writer, .context = context};
    error = try_draft(path, draft, true, &in_place);
    return in_place ? write_in_place(path, writer, context) : error;
}

static void write_nothing(struct output *out, const void *context) {
    (void)out;
    (void)context;
}

int lcg_check_draft(const char *path, bool replaces) {
    bool in_place;
    struct draft draft = {.replaces = replaces, .writer = write_nothing};
    int error = try_draft(path, draft, false, &in_place);
    return in_place ? lcg_check_writable(path) : error;
}
