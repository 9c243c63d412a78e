/* The program and the libraries that are loaded. Only on Linux is anything known of them. */
#ifndef LCG_OS_OBJECTS_H
#define LCG_OS_OBJECTS_H

#include "base/common.h"

struct object {
    uintptr_t start, size;
    const char *path;
    bool is_program;
    const uint8_t *frame_index; /* its .eh_frame_hdr, or NULL */
};

/* The one that holds this address. Its size is 0 if that is unknown. */
struct object lcg_object_at(uintptr_t address);

static inline bool lcg_object_holds(struct object object, uintptr_t address) {
    return address - object.start < object.size;
}

/* The name of the exported symbol that begins at this address, or NULL. */
const char *lcg_symbol_at(uintptr_t address);

#ifdef __linux__
struct dl_phdr_info;
struct object lcg_object_of(const struct dl_phdr_info *file);
#endif

#endif
