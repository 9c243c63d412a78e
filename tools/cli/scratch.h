/* The command's one temporary file. */
#ifndef LCG_CLI_SCRATCH_H
#define LCG_CLI_SCRATCH_H

/* The absolute path of `name` in a new private folder. Both go at scratch_drop or exit. */
const char *scratch_make(const char *name);
void scratch_drop(void);

/* The part of scratch_drop that a signal handler may call. */
void scratch_remove(void);

/* Lets the file outlast the command. */
void scratch_keep(void);

#endif
