/* Finds a function's slots through each loaded object's ELF relocations, and rewrites them. */
#include "os/imports.h"

#if CAN_REDIRECT_IMPORTS

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "os/objects.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): the linker's tables hold addresses as numbers */

#ifdef __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#endif

/* Where an object keeps the address of a function that it imports. */
struct slot {
    uintptr_t address;
    const struct import *import;
    struct object object; /* with a copy of its path */
    bool is_read_only;
};

struct search {
    const struct import *imports;
    size_t count;
    uintptr_t page_size;
    unsigned long long loads_seen, loads; /* how many objects the process has ever loaded */
    bool failed;
    ARRAY(struct slot) slots;
};

static const ElfW(Phdr) * find_part(const struct dl_phdr_info *file, unsigned type) {
    for (int at = 0; at < file->dlpi_phnum; at++) {
        if (file->dlpi_phdr[at].p_type == type) {
            return &file->dlpi_phdr[at];
        }
    }
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *file, ElfW(Sxword) tag) {
    const ElfW(Phdr) *part = find_part(file, PT_DYNAMIC);
    const ElfW(Dyn) *entry = part ? (const void *)(file->dlpi_addr + part->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

/* glibc makes these addresses absolute, and musl does not. */
static const void *dynamic_table(const struct dl_phdr_info *file, ElfW(Sxword) tag) {
    uintptr_t value = dynamic_value(file, tag);
    return (const void *)(value && value < file->dlpi_addr ? file->dlpi_addr + value : value);
}

/* The linker protects the whole pages of this part once it has filled them in. */
static bool is_read_only(const struct dl_phdr_info *file, uintptr_t offset, uintptr_t page_size) {
    const ElfW(Phdr) *part = find_part(file, PT_GNU_RELRO);
    return part && offset >= part->p_vaddr &&
           offset < ((part->p_vaddr + part->p_memsz) & -page_size);
}

static void search_relocations(struct search *search, const struct dl_phdr_info *file,
                               const ElfW(Rela) * table, size_t first, size_t size) {
    const ElfW(Sym) *symbols = dynamic_table(file, DT_SYMTAB);
    const char *names = dynamic_table(file, DT_STRTAB);
    for (size_t at = first; table && symbols && names && at < size / sizeof *table; at++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[at].r_info)];
        unsigned type = ELF64_R_TYPE(table[at].r_info);
        bool is_import = (type == CALL_SLOT || type == ADDRESS_SLOT) && !symbol->st_shndx;
        for (size_t which = 0; is_import && which < search->count; which++) {
            if (!lcg_equal(names + symbol->st_name, search->imports[which].name)) {
                continue;
            }
            struct slot slot = {file->dlpi_addr + table[at].r_offset, &search->imports[which],
                                lcg_object_of(file),
                                is_read_only(file, table[at].r_offset, search->page_size)};
            char *path = lcg_copy_text(slot.object.path);
            slot.object.path = path;
            if (!path || !ARRAY_PUSH(search->slots, slot)) {
                free(path);
                search->failed = true;
            }
        }
    }
}

static int search_object(struct dl_phdr_info *file, size_t size, void *data) {
    struct search *search = data;
    (void)size;
    if ((search->loads = file->dlpi_adds) == search->loads_seen) {
        return 1;
    }
    if (!lcg_object_holds(lcg_object_of(file), (uintptr_t)search_object)) {
        search_relocations(search, file, dynamic_table(file, DT_JMPREL), 0,
                           dynamic_value(file, DT_PLTRELSZ));
        search_relocations(search, file, dynamic_table(file, DT_RELA),
                           dynamic_value(file, DT_RELACOUNT), dynamic_value(file, DT_RELASZ));
    }
    return 0;
}

/*
 * A process may have two copies of a library. A slot that is not bound yet leads into its object.
 */
static bool leads_to_original(const struct slot *slot, void *handle) {
    uintptr_t target = *(const uintptr_t *)slot->address, original = slot->import->original;
    if (!lcg_object_holds(slot->object, target)) {
        return target == original && !lcg_object_holds(slot->object, original);
    }
    uintptr_t own = (uintptr_t)dlsym(handle, slot->import->name);
    return (!own || own == original) && !lcg_object_holds(slot->object, original);
}

static void redirect(const struct slot *slot, uintptr_t page_size) {
    /* The handle keeps another thread from unloading the object meanwhile. */
    void *handle =
        dlopen(slot->object.is_program ? NULL : slot->object.path, RTLD_LAZY | RTLD_NOLOAD);
    void *page = (void *)(slot->address & -page_size);
    if (handle && leads_to_original(slot, handle) &&
        (!slot->is_read_only || mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0)) {
        atomic_store((_Atomic(uintptr_t) *)slot->address, slot->import->replacement);
        if (slot->is_read_only) {
            mprotect(page, page_size, PROT_READ);
        }
    }
    if (handle) {
        dlclose(handle);
    }
    dlerror(); /* Leave no error for the host to find. */
}

void lcg_redirect_imports(const struct import *imports, size_t count, load_count *loads_seen) {
    /* One thread must not protect a page that another is about to write to. */
    static atomic_flag is_busy = ATOMIC_FLAG_INIT;
    struct search search = {imports, count, (uintptr_t)sysconf(_SC_PAGESIZE),
                            .loads_seen = *loads_seen};
    if (atomic_flag_test_and_set(&is_busy)) {
        return;
    }
    dl_iterate_phdr(search_object, &search);
    for (uint32_t at = 0; at < search.slots.count; at++) {
        redirect(&search.slots.items[at], search.page_size);
        free((char *)search.slots.items[at].object.path);
    }
    free(search.slots.items);
    if (!search.failed) {
        *loads_seen = search.loads;
    }
    atomic_flag_clear(&is_busy);
}

/* NOLINTEND(performance-no-int-to-ptr) */

#else

void lcg_redirect_imports(const struct import *imports, size_t count, load_count *loads_seen) {
    (void)loads_seen;
    (void)imports;
    (void)count;
}

#endif
