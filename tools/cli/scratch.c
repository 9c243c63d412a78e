/* Makes a private folder for the temporary file, and removes both however the command ends. */
#include "scratch.h"

#include <stdlib.h>

#include "cli.h"
#include "process.h"

static char *volatile folder, *volatile file;

const char *scratch_make(const char *name) {
    folder = process_make_private_folder();
    atexit(scratch_drop);
    if (!(file = lcg_path_join(folder, name))) {
        cli_die(OUT_OF_MEMORY);
    }
    return file;
}

void scratch_remove(void) {
    if (file) {
        lcg_remove_file(file);
    }
    if (folder) {
        process_remove_folder(folder);
    }
}

void scratch_drop(void) {
    scratch_remove();
    scratch_keep();
}

void scratch_keep(void) {
    char *old_file = file, *old_folder = folder;
    file = NULL; /* first, as a signal handler may read them */
    folder = NULL;
    free(old_file);
    free(old_folder);
}
