/* Finds the loaded object that holds an address, from the dynamic linker's list. */
#include "os/objects.h"

#ifdef __linux__

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

struct object lcg_object_of(const struct dl_phdr_info *file) {
    uintptr_t start = UINTPTR_MAX, end = 0, frame_index = 0;
    for (int at = 0; at < file->dlpi_phnum; at++) {
        const ElfW(Phdr) *part = &file->dlpi_phdr[at];
        if (part->p_type == PT_LOAD) {
            start = MIN(start, part->p_vaddr);
            end = MAX(end, part->p_vaddr + part->p_memsz);
        } else if (part->p_type == PT_GNU_EH_FRAME) {
            frame_index = file->dlpi_addr + part->p_vaddr;
        }
    }
    bool is_program = (uintptr_t)file->dlpi_phdr == getauxval(AT_PHDR);
    const char *path = is_program ? program_invocation_name : file->dlpi_name;
    const uint8_t *index = (const uint8_t *)frame_index; /* NOLINT(performance-no-int-to-ptr) */
    return (struct object){file->dlpi_addr + start, end > start ? end - start : 0, path ? path : "",
                           is_program, index};
}

struct search {
    uintptr_t address;
    struct object found;
};

static int examine(struct dl_phdr_info *file, size_t size, void *data) {
    struct search *search = data;
    struct object object = lcg_object_of(file);
    (void)size;
    if (lcg_object_holds(object, search->address)) {
        search->found = object;
    }
    return search->found.size > 0;
}

struct object lcg_object_at(uintptr_t address) {
    struct search search = {address, {.path = ""}};
    dl_iterate_phdr(examine, &search);
    return search.found;
}

const char *lcg_symbol_at(uintptr_t address) {
    const void *code = (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
    Dl_info found;
    return dladdr(code, &found) && found.dli_saddr == code ? found.dli_sname : NULL;
}

#else

const char *lcg_symbol_at(uintptr_t address) {
    (void)address;
    return NULL;
}

struct object lcg_object_at(uintptr_t address) {
    (void)address;
    return (struct object){.path = ""};
}

#endif
