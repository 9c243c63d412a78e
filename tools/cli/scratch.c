#include "scratch.h"

#include <stdlib.h>

#include "cli.h"
#include "process.h"

static char *folder, *file;

const char *scratch_make(const char *name) {
    folder = process_make_private_folder();
    atexit(scratch_drop);
    if (!(file = lcg_path_join(folder, name))) {
        cli_die(OUT_OF_MEMORY);
    }
    return file;
}

void scratch_drop(void) {
    if (file) {
        lcg_remove_file(file);
    }
    if (folder) {
        process_remove_folder(folder);
    }
    scratch_keep();
}

void scratch_keep(void) {
    free(file);
    free(folder);
    file = folder = NULL;
}
