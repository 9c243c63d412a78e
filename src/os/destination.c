/* Expands %n and %p, finds a free name, and claims it by writing the file. */
#include "os/destination.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "os/draft.h"
#include "os/system.h"

/* So many names are tried one by one, which fills gaps, before the search takes leaps. */
enum { NAMES_IN_TURN = 64, LAST_NUMBER = 1 << 30 };

bool lcg_pattern_has(const char *pattern, char code) {
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == code) {
            return true;
        }
        pattern += pattern[0] == '%' && pattern[1] == '%';
    }
    return false;
}

static bool is_numbered(const char *pattern) {
    return lcg_pattern_has(pattern, 'n');
}

char *lcg_pattern_of_name(const char *name) {
    struct output pattern = {0};
    for (; *name; name++) {
        lcg_put_bytes(&pattern, *name == '%' ? "%%" : name, *name == '%' ? 2 : 1);
    }
    return lcg_output_take(&pattern);
}

/* The name that is tried after `number` others. */
static char *name_at(const struct destination *destination, unsigned number) {
    struct output name = {0};
    const char *at = destination->pattern;
    const char *ending = at + strlen(at) - destination->ending_length;
    for (; at < ending; at++) {
        int code = at[0] == '%' ? at[1] : 0;
        if (code == 'n') {
            lcg_printf(&name, "%06u", number + 1);
        } else if (code == 'p') {
            lcg_printf(&name, "%ld", destination->process);
        } else {
            lcg_put_char(&name, *at);
        }
        at += code == 'n' || code == 'p' || code == '%';
    }
    if (destination->is_childs) {
        lcg_printf(&name, number > 0 ? ".%ld." : ".%ld", destination->process);
    }
    if (number > 0 && !is_numbered(destination->pattern)) {
        /* An index must not pass for more digits of a process. */
        bool may_end_in_id = lcg_pattern_has(destination->pattern, 'p');
        lcg_printf(&name, may_end_in_id ? ".%u" : "%u", number);
    }
    lcg_put(&name, ending);
    return lcg_output_take(&name);
}

static char *path_at(const struct destination *destination, unsigned number) {
    char *name = name_at(destination, number);
    char *path = name ? lcg_path_join(destination->folder, name) : NULL;
    free(name);
    return path;
}

static enum file_kind kind_at(const struct destination *destination, unsigned number) {
    char *path = path_at(destination, number);
    enum file_kind kind = FILE_ABSENT;
    if (path) {
        lcg_file_kind(path, &kind);
    }
    free(path);
    return kind;
}

static bool is_taken(const struct destination *destination, unsigned number) {
    return kind_at(destination, number) != FILE_ABSENT;
}

static unsigned next_free(const struct destination *destination, unsigned from) {
    for (unsigned tries = 0; tries < NAMES_IN_TURN; tries++, from++) {
        if (!is_taken(destination, from)) {
            return from;
        }
    }
    unsigned taken = from - 1, vacant = from;
    for (unsigned leap = 1; vacant < LAST_NUMBER && is_taken(destination, vacant); leap *= 2) {
        taken = vacant;
        vacant += leap;
    }
    while (vacant - taken > 1) {
        unsigned middle = taken + (vacant - taken) / 2;
        *(is_taken(destination, middle) ? &taken : &vacant) = middle;
    }
    return vacant;
}

/* Gives the draft the next free name, racing fairly with other processes. */
static int claim(struct destination *destination, struct naming_memory *memory, struct draft *draft,
                 unsigned *number) {
    uint64_t hash = lcg_hash_bytes(0, destination->pattern, strlen(destination->pattern));
    size_t slot = hash % COUNT_OF(memory->recent);
    unsigned last = memory->recent[slot].number;
    bool follows = memory->recent[slot].pattern_hash == hash && is_taken(destination, last);
    for (*number = follows ? last + 1 : 0; *number < LAST_NUMBER; ++*number) {
        *number = next_free(destination, *number);
        char *name = name_at(destination, *number);
        char *path = name ? lcg_path_join(destination->folder, name) : NULL;
        int error = path ? lcg_move_draft_to_new(draft, path) : ENOMEM;
        free(path);
        if (error) {
            free(name);
        } else {
            destination->settled = name;
        }
        if (error != EEXIST) {
            memory->recent[slot].pattern_hash = hash;
            memory->recent[slot].number = *number;
            return error;
        }
    }
    return EEXIST;
}

static int write_new(struct destination *destination, struct naming_memory *memory,
                     file_writer *writer, const void *context) {
    char *first = path_at(destination, 0);
    if (!first) {
        return ENOMEM;
    }
    struct draft draft = {.target = first, .writer = writer, .context = context};
    unsigned number = 0;
    int error = lcg_write_draft(&draft);
    error = error ? error : claim(destination, memory, &draft, &number);
    lcg_drop_draft(&draft);
    free(first);
    if (error) {
        return error;
    }
    if (number > 0 && !is_numbered(destination->pattern) && !memory->warned_of_index) {
        memory->warned_of_index = true;
        lcg_notice(
            "'%s' is taken, so this profile is '%s'.%s", destination->pattern, destination->settled,
            destination->ending_length > 0 ? ""
                                           : " KCachegrind sums all files that begin with the name "
                                             "it opens: put %n in the name to keep them apart.");
    }
    return 0;
}

static bool fail_to_write(const struct destination *destination, const char *cause,
                          struct error *error) {
    char *name = destination->settled ? NULL : name_at(destination, 0);
    const char *shown = destination->settled ? destination->settled : name;
    shown = shown ? shown : destination->pattern;
    if (destination->user == lcg_user_id()) {
        lcg_fail(error, "cannot write '%.800s': %s", shown, cause);
    } else {
        lcg_fail(error,
                 "cannot write '%.800s': %s. Process %ld has become user %ld since the recording "
                 "began: name a folder that this user may write",
                 shown, cause, lcg_process_id(), lcg_user_id());
    }
    free(name);
    return false;
}

/* Why a file cannot be written at `path`, or NULL. */
static const char *obstacle(const char *path, bool overwrite) {
    enum file_kind kind;
    int error = lcg_file_kind(path, &kind);
    if (!error && (kind == FILE_FOLDER || !*lcg_base_name(path))) {
        error = EISDIR;
    }
    if (!error && kind == FILE_STREAM && !overwrite) {
        return "it is a device or a pipe; ask for overwrite to write to it";
    }
    if (!error && overwrite) {
        error = lcg_check_writable(path);
    }
    if (!error && kind != FILE_STREAM) {
        error = lcg_check_draft(path, overwrite);
    }
    return error ? strerror(error) : NULL;
}

bool lcg_destination_open(struct destination *destination, const char *pattern,
                          size_t ending_length, bool overwrite, struct error *error) {
    *destination = (struct destination){
        .pattern = lcg_copy_text(pattern),
        .ending_length = ending_length,
        .overwrite = overwrite && !is_numbered(pattern),
        .process = lcg_process_id(),
        .user = lcg_user_id(),
    };
    if (!destination->pattern) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    destination->folder = lcg_working_folder();
    char *path =
        destination->folder || lcg_path_is_absolute(pattern) ? path_at(destination, 0) : NULL;
    const char *cause = path ? obstacle(path, destination->overwrite) : strerror(errno);
    free(path);
    if (cause) {
        fail_to_write(destination, *pattern ? cause : "the file name is empty", error);
        lcg_destination_free(destination);
    }
    return !cause;
}

void lcg_destination_advance(struct destination *destination) {
    free(destination->settled);
    destination->settled = NULL;
}

/* A pipe or a device is still shared: there is nothing in it to write over. */
static void leave_parents_file(struct destination *destination) {
    const char *pattern = destination->pattern;
    bool is_stream = kind_at(destination, 0) == FILE_STREAM;
    destination->process = lcg_process_id();
    destination->overwrite = destination->overwrite && is_stream;
    destination->is_childs = !is_stream && !is_numbered(pattern) && !lcg_pattern_has(pattern, 'p');
    lcg_destination_advance(destination);
}

char *lcg_destination_write(struct destination *destination, struct naming_memory *memory,
                            file_writer *writer, const void *context, struct error *error) {
    if (destination->process != lcg_process_id() && !destination->is_by_proxy) {
        leave_parents_file(destination);
    }
    bool replaces = destination->settled || destination->overwrite;
    if (replaces && !destination->settled) {
        destination->settled = name_at(destination, 0);
    }
    int cause = replaces ? 0 : write_new(destination, memory, writer, context);
    char *path =
        destination->settled ? lcg_path_join(destination->folder, destination->settled) : NULL;
    if (!cause && !path) {
        cause = ENOMEM;
    }
    if (!cause && replaces) {
        cause = lcg_replace_file(path, writer, context);
    }
    if (cause) {
        free(path);
        fail_to_write(destination, strerror(cause), error);
        return NULL;
    }
    /* The name as it was given, unless the host has moved to where that would not find it. */
    char *folder = lcg_working_folder();
    if (folder && destination->folder && lcg_equal(folder, destination->folder)) {
        memmove(path, destination->settled, strlen(destination->settled) + 1);
    }
    free(folder);
    return path;
}

void lcg_destination_free(struct destination *destination) {
    free(destination->pattern);
    free(destination->folder);
    free(destination->settled);
    *destination = (struct destination){0};
}
