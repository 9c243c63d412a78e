/* Our stand-ins for those functions. They leave no frame unless the return is awaited. */
#include "record/hook/entries.h"

#include <stdatomic.h>

#include "os/imports.h"
#include "vm/entry_points.h"

static atomic_int wanted;
static const struct entry_watcher *_Atomic watcher;
static void (*_Atomic first_listener)(lua_State *L, lua_State *resumer, int callee);

/* Returns what waits for the return, or NULL. `callee` is 0 for a resume. */
ALWAYS_INLINE void *enter(lua_State *L, lua_State *resumer, int callee) {
    if (first_listener) {
        first_listener(L, resumer, callee);
    }
    return wanted > 0 ? watcher->on_entry(L) : NULL;
}

static int leave(void *waiter, int status) {
    watcher->on_return(waiter);
    return status;
}

static int intercept_resume(VM_RESUME_PARAMETERS) {
    void *waiter = enter(L, VM_RESUMER, 0);
    return waiter ? leave(waiter, lua_resume(VM_RESUME_ARGUMENTS))
                  : lua_resume(VM_RESUME_ARGUMENTS);
}

static int intercept_pcall(lua_State *L, int arguments, int results,
                           int handler VM_CONTINUATION_PARAMETERS) {
    void *waiter = enter(L, NULL, -arguments - 1);
    return waiter
               ? leave(waiter, VM_PCALL(L, arguments, results, handler VM_CONTINUATION_ARGUMENTS))
               : VM_PCALL(L, arguments, results, handler VM_CONTINUATION_ARGUMENTS);
}

static void intercept_call(lua_State *L, int arguments, int results VM_CONTINUATION_PARAMETERS) {
    void *waiter = enter(L, NULL, -arguments - 1);
    if (waiter) {
        VM_CALL(L, arguments, results VM_CONTINUATION_ARGUMENTS);
        leave(waiter, 0);
    } else {
        VM_CALL(L, arguments, results VM_CONTINUATION_ARGUMENTS);
    }
}

void lcg_entries_intercept(void) {
    static load_count loads_seen;
    const struct import imports[] = {
        {"lua_resume", (uintptr_t)lua_resume, (uintptr_t)intercept_resume},
        {VM_PCALL_NAME, (uintptr_t)VM_PCALL, (uintptr_t)intercept_pcall},
        {VM_CALL_NAME, (uintptr_t)VM_CALL, (uintptr_t)intercept_call},
    };
    lcg_redirect_imports(imports, COUNT_OF(imports), &loads_seen);
}

void lcg_entries_want(const struct entry_watcher *wanting, int change) {
    watcher = wanting;
    wanted += change;
}

void lcg_entries_listen(void (*listener)(lua_State *L, lua_State *resumer, int callee)) {
    first_listener = listener;
}
