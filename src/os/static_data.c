/* Searches a loaded object's writable segments for two adjacent words. */
#include "os/static_data.h"

#ifdef __linux__

#include <link.h>

struct search {
    uintptr_t code, first, second;
    const volatile uintptr_t *found;
};

__attribute__((no_sanitize("address", "thread"))) static int search_file(struct dl_phdr_info *file,
                                                                         size_t size, void *data) {
    struct search *search = data;
    bool holds_code = false;
    (void)size;
    for (int at = 0; at < file->dlpi_phnum; at++) {
        const ElfW(Phdr) *part = &file->dlpi_phdr[at];
        holds_code |= part->p_type == PT_LOAD &&
                      search->code - (file->dlpi_addr + part->p_vaddr) < part->p_memsz;
    }
    for (int at = 0; holds_code && at < file->dlpi_phnum; at++) {
        const ElfW(Phdr) *part = &file->dlpi_phdr[at];
        uintptr_t start = file->dlpi_addr + part->p_vaddr;
        size_t count =
            part->p_type == PT_LOAD && part->p_flags & PF_W ? part->p_memsz / sizeof start : 0;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const volatile uintptr_t *words = (const uintptr_t *)(start - start % sizeof start);
        for (size_t word = 1; !search->found && word + 1 < count; word++) {
            if (words[word] == search->first && words[word + 1] == search->second) {
                search->found = &words[word];
            }
        }
    }
    return holds_code;
}

const volatile uintptr_t *lcg_find_static_pair(uintptr_t code, uintptr_t first, uintptr_t second) {
    struct search search = {code, first, second, NULL};
    dl_iterate_phdr(search_file, &search);
    return search.found;
}

#else

const volatile uintptr_t *lcg_find_static_pair(uintptr_t code, uintptr_t first, uintptr_t second) {
    (void)code;
    (void)first;
    (void)second;
    return NULL;
}

#endif
