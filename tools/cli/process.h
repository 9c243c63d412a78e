/* Other programs, and all else that the command needs from the operating system. */
#ifndef LCG_CLI_PROCESS_H
#define LCG_CLI_PROCESS_H

#include "base/output.h"

/* VERSION_BESIDE is the Lua whose module may lie in the very folder of this program. */
#ifdef _WIN32
#define MODULE_FILE "callgrind.dll"
#define VERSION_BESIDE "5.1"
#define OPEN_COMMAND "explorer"
#else
#define MODULE_FILE "callgrind.so"
#define VERSION_BESIDE "none"
#define OPEN_COMMAND "xdg-open"
#endif

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%"

/* Makes the standard streams carry bytes unchanged, and returns the arguments to use. */
char **process_begin(int *argc, char **argv);

/* Undoes that, for an ending that runs no exit handlers. */
void process_end(void);

/* Calls an async-signal-safe function when a signal is about to end this program. */
void process_on_fatal_signal(void (*clean_up)(void));

/* Whether the stream leads to a terminal. */
bool process_shows_escapes(FILE *stream);

struct ending {
    int status;
    int signal; /* that killed it, or 0 */
};

/* Whether a program of this name is on the PATH. */
bool process_can_find(const char *name);

/* The path of the program of this name on the PATH, for the caller to free; or NULL. */
char *process_find(const char *name);

/* The folder of this program, for the caller to free, or NULL. */
char *process_own_folder(void);

/*
 * Runs a program with our streams and environment, in `folder` unless that is NULL, and passes
 * signals on to it until it ends. Returns 0, or the errno of a failure to start it.
 */
int process_run(char *const *argv, const char *folder, struct ending *ending);

/* Whether a browser has been asked to show it. */
bool process_open_page(const char *path);

/* A path as one word for a shell, with no control character for the terminal. */
void process_put_shell_word(struct output *out, const char *word);

const char *process_signal_name(int signal);

/* Dies of the same signal, with no exit handler run, or else returns the status. */
int process_end_as(struct ending ending);

/* The absolute path of a new temporary folder, for the caller to free. Ends on failure. */
char *process_make_private_folder(void);
void process_remove_folder(const char *path);

/* Makes `name` another name for the existing file `target`. */
bool process_link(const char *target, const char *name);

/* Tells one regular file from another, and from itself after a change. Zeroes for all else. */
struct file_stamp {
    uint64_t device, number, changed, size;
};

struct file_stamp process_stamp(const char *path);
struct file_stamp process_stream_stamp(FILE *stream);

static inline bool process_is_same_file(struct file_stamp a, struct file_stamp b) {
    return a.number && a.number == b.number && a.device == b.device;
}

#endif
