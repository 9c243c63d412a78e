/* Other programs, and all else that run and view need from the operating system. */
#ifndef LCG_CLI_PROCESS_H
#define LCG_CLI_PROCESS_H

#include "base/common.h"

struct ending {
    int status;
    int signal; /* that killed it, or 0 */
};

/* Whether a program of this name is on the PATH. */
bool process_can_find(const char *name);

/* The folder of this program, for the caller to free, or NULL. */
char *process_own_folder(void);

/*
 * Runs a program with our streams and environment, in `folder` unless that is NULL, and passes
 * signals on to it until it ends. Returns 0, or the errno of a failure to start it.
 */
int process_run(char *const *argv, const char *folder, struct ending *ending);

/* Dies of the same signal, or else returns the status. */
int process_end_as(struct ending ending);

/* The absolute path of `name` in a new private folder. Both go at process_drop_scratch or exit. */
const char *process_scratch(const char *name);
void process_drop_scratch(void);
void process_keep_scratch(void);

/* Makes `name` another name for the existing file `target`. */
bool process_link(const char *target, const char *name);

/* Tells one regular file from another, and from itself after a change. Zeroes for all else. */
struct file_stamp {
    uint64_t device, number, changed;
};

struct file_stamp process_stamp(const char *path);

#endif
