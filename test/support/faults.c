/* The Lua module "support.faults": makes allocations and file operations fail.
 *
 * It points callgrind.so's imports at the functions here. So only the module's own calls fail, and
 * the real ones still go through a sanitizer or Valgrind. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum kind { NOTHING, OWN_MEMORY, LUA_MEMORY, DISK, KILL };

static struct {
    enum kind kind;
    double first, count;
    long seen, failed;
} plan;

static long live_blocks;
static bool lacks_links;

static bool fails(enum kind kind, int error) {
    if (plan.kind != kind || (double)++plan.seen < plan.first ||
        (double)plan.failed >= plan.count) {
        return false;
    }
    plan.failed++;
    errno = error;
    return true;
}

static struct {
    lua_Alloc function;
    void *data;
} lua_own;

static void *failing_lua_allocate(void *data, void *block, size_t old_size, size_t size) {
    bool grows = size > (block ? old_size : 0);
    return grows && fails(LUA_MEMORY, ENOMEM) ? NULL
                                              : lua_own.function(data, block, old_size, size);
}

#if defined __linux__ && defined __LP64__
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

static void *failing_realloc(void *block, size_t size) {
    if (fails(OWN_MEMORY, ENOMEM))
        return NULL;
    live_blocks += !block;
    return realloc(block, size);
}

static void *failing_malloc(size_t size) {
    return failing_realloc(NULL, size);
}

static void *failing_calloc(size_t count, size_t size) {
    if (fails(OWN_MEMORY, ENOMEM))
        return NULL;
    live_blocks++;
    return calloc(count, size);
}

static void counting_free(void *block) {
    live_blocks -= block != NULL;
    free(block);
}

static lua_State *failing_newstate(void) {
    return fails(OWN_MEMORY, ENOMEM) ? NULL : luaL_newstate();
}

static bool disk_fails(void) {
    if (fails(KILL, 0))
        raise(SIGKILL);
    return fails(DISK, ENOSPC);
}

static FILE *failing_fdopen(int descriptor, const char *mode) {
    return fails(OWN_MEMORY, ENOMEM) ? NULL : fdopen(descriptor, mode);
}

/* The first half always reaches the file. */
static size_t failing_fwrite(const void *items, size_t size, size_t count, FILE *file) {
    size_t half = fwrite(items, size, count / 2, file);
    if (file != stderr && (fflush(file) != 0 || disk_fails()))
        return half;
    return half + fwrite((const char *)items + half * size, size, count - half, file);
}

static int failing_fflush(FILE *file) {
    return file != stderr && disk_fails() ? EOF : fflush(file);
}

/* A network file system may report a full disk as late as this. */
static int failing_fclose(FILE *file) {
    int result = fclose(file);
    return disk_fails() ? EOF : result;
}

static int failing_link(const char *from, const char *to) {
    errno = EPERM;
    return lacks_links || disk_fails() ? -1 : link(from, to);
}

static int failing_linkat(int from_folder, const char *from, int to_folder, const char *to,
                          int flags) {
    errno = EPERM;
    return lacks_links || disk_fails() ? -1 : linkat(from_folder, from, to_folder, to, flags);
}

static int failing_rename(const char *from, const char *to) {
    return disk_fails() ? -1 : rename(from, to);
}

typedef void function(void);

static const struct {
    const char *name;
    function *replacement;
} imports[] = {
    {"malloc", (function *)failing_malloc},   {"calloc", (function *)failing_calloc},
    {"realloc", (function *)failing_realloc}, {"free", (function *)counting_free},
    {"fdopen", (function *)failing_fdopen},   {"luaL_newstate", (function *)failing_newstate},
    {"fwrite", (function *)failing_fwrite},   {"fflush", (function *)failing_fflush},
    {"fclose", (function *)failing_fclose},   {"link", (function *)failing_link},
    {"rename", (function *)failing_rename},   {"linkat", (function *)failing_linkat},
};

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers. */
static bool replace(uintptr_t slot, const char *name) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < sizeof imports / sizeof *imports; i++) {
        if (strcmp(name, imports[i].name) == 0 &&
            mprotect((void *)(slot & -page), page, PROT_READ | PROT_WRITE) == 0) {
            *(function **)slot = imports[i].replacement;
            return true;
        }
    }
    return false;
}

static int replace_imports(struct dl_phdr_info *object, size_t size, void *replaced) {
    uintptr_t base = object->dlpi_addr, tags[DT_NUM] = {0};
    const char *file = strrchr(object->dlpi_name, '/');
    (void)size;
    if (!file || strcmp(file, "/callgrind.so") != 0)
        return 0;
    for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++)
        if (at->p_type == PT_DYNAMIC)
            for (const Elf64_Dyn *tag = (void *)(base + at->p_vaddr); tag->d_tag != DT_NULL; tag++)
                if (tag->d_tag < DT_NUM)
                    tags[tag->d_tag] = tag->d_un.d_val;
    uintptr_t shift = tags[DT_SYMTAB] < base ? base : 0; /* glibc has added it, and musl has not */
    const Elf64_Sym *symbols = (void *)(shift + tags[DT_SYMTAB]);
    const char *names = (void *)(shift + tags[DT_STRTAB]);
    const int tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (int table = 0; table < 2; table++) {
        const Elf64_Rela *rows = (void *)(shift + tags[tables[table][0]]);
        for (size_t i = 0; i < tags[tables[table][1]] / sizeof *rows; i++)
            *(int *)replaced += replace(base + rows[i].r_offset,
                                        names + symbols[ELF64_R_SYM(rows[i].r_info)].st_name);
    }
    return 1;
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* attach(): takes over the imports of the loaded module. Returns false on other systems. */
static int attach(lua_State *L) {
    int replaced = 0;
    Dl_info self; /* must stay loaded for the module's last call of free */
    if (!dladdr(&plan, &self) || !dlopen(self.dli_fname, RTLD_NOW | RTLD_NODELETE))
        return luaL_error(L, "cannot keep support.so loaded");
    dl_iterate_phdr(replace_imports, &replaced);
    if (replaced < (int)(sizeof imports / sizeof *imports))
        return luaL_error(L, "only %d imports of callgrind.so were found", replaced);
    lua_pushboolean(L, true);
    return 1;
}
#else
static int attach(lua_State *L) {
    lua_pushboolean(L, false);
    return 1;
}
#endif

/* fail(kind, first, count): fails that many requests, from the one numbered `first`.
 *   "own"   the module's allocations       "disk"  its writes, closes and moves, with ENOSPC
 *   "lua"   those of this Lua state        "kill"  the same, with SIGKILL */
static int fail(lua_State *L) {
    static const char *const kinds[] = {"nothing", "own", "lua", "disk", "kill", NULL};
    plan.first = luaL_checknumber(L, 2);
    plan.count = luaL_checknumber(L, 3);
    plan.seen = plan.failed = 0;
    plan.kind = (enum kind)luaL_checkoption(L, 1, NULL, kinds);
    if (plan.kind == LUA_MEMORY) {
        lua_own.function = lua_getallocf(L, &lua_own.data);
        lua_setallocf(L, failing_lua_allocate, lua_own.data);
    }
    return 0;
}

/* heal(): ends the failures, and returns how many there were. */
static int heal(lua_State *L) {
    plan.kind = NOTHING;
    if (lua_getallocf(L, NULL) == failing_lua_allocate)
        lua_setallocf(L, lua_own.function, lua_own.data);
    lua_pushinteger(L, plan.failed);
    return 1;
}

/* pcall_failing(kind, first, count, fn): ends the failures itself, since even a call of `heal` may
 * need memory. Returns as pcall does, with one result. */
static int pcall_failing(lua_State *L) {
    lua_settop(L, 4);
    fail(L);
    int status = lua_pcall(L, 0, 1, 0);
    plan.kind = NOTHING;
    lua_pushboolean(L, status == 0);
    lua_insert(L, -2);
    return 2;
}

/* blocks(): how many the module has allocated and not freed. */
static int blocks(lua_State *L) {
    lua_pushinteger(L, live_blocks);
    return 1;
}

/* forbid_links(on): as on FAT. */
static int forbid_links(lua_State *L) {
    lacks_links = lua_toboolean(L, 1);
    return 0;
}

static int change_folder(lua_State *L) {
    return chdir(luaL_checkstring(L, 1)) == 0 ? 0 : luaL_error(L, "%s", strerror(errno));
}

/* drop_root(): so that permissions hold. Returns whether they do. */
static int drop_root(lua_State *L) {
    enum { NOBODY = 65534 };
    lua_pushboolean(L, getuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
    return 1;
}

__attribute__((visibility("default"))) int luaopen_support_faults(lua_State *L);

int luaopen_support_faults(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"attach", attach},
        {"blocks", blocks},
        {"chdir", change_folder},
        {"drop_root", drop_root},
        {"fail", fail},
        {"heal", heal},
        {"forbid_links", forbid_links},
        {"pcall_failing", pcall_failing},
    };
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    return 1;
}
