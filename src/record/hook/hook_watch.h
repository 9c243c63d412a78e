/*
 * A host that is linked into one file with Lua sets hooks out of our sight, and what then runs
 * gives no event at all. It still allocates, so this watches the allocator: for new coroutines, and
 * for a main thread that runs without our hook. On Lua 5.2 and later a coroutine's first call
 * allocates, which is in time to hook it again.
 */
#ifndef LCG_RECORD_HOOK_HOOK_WATCH_H
#define LCG_RECORD_HOOK_HOOK_WATCH_H

#include "base/table.h"
#include "vm/allocator.h"
#include "vm/vm.h"

/*
 * Told of a thread that lacks our hook, from inside the allocator: it may use no Lua stack. Only a
 * new coroutine can be hooked from there.
 */
typedef void hook_watch_listener(void *data, lua_State *thread, bool is_new, bool has_run);

/* All zeroes watches nothing. */
struct hook_watch {
    struct allocation_watcher watcher; /* first, so that it leads to the rest */
    const struct allocations *allocations;
    const struct vm *vm;
    lua_State *main_thread; /* once it has been hooked */
    const void *global;     /* what the state's threads share */
    hook_watch_listener *listener;
    void *data;
    struct table living; /* thread: whether it lives */
    lua_State *newest;
    unsigned allocations_since; /* the newest one's first */
};

void lcg_hook_watch_begin(struct hook_watch *watch, const struct vm *vm, lua_State *L,
                          hook_watch_listener *listener, void *data);

/* Looks at the coroutines that are still alive. The second also ends the watch. */
void lcg_hook_watch_check(struct hook_watch *watch);
void lcg_hook_watch_end(struct hook_watch *watch, lua_State *L);

#endif
