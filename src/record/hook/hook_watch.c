/* Follows each coroutine through the allocator, from its birth to its first call and its death. */
#include "record/hook/hook_watch.h"

#include "record/hook/relays.h"

/* A coroutine that has not begun after so many allocations is checked only at its end. */
enum { PATIENCE = 256 };

static void follow(struct hook_watch *watch, lua_State *newest) {
    watch->newest = newest;
    watch->allocations_since = 0;
}

/* The block may be another state's, or before Lua 5.2 something else of the same size. */
static bool is_our_thread(const struct hook_watch *watch, lua_State *block) {
    return lcg_global_of(&watch->vm->layout, block) == watch->global;
}

static bool has_begun(lua_State *thread) {
    lua_Debug frame;
    return lua_status(thread) != 0 || lua_getstack(thread, 0, &frame);
}

static void look_at_newest(struct hook_watch *watch) {
    lua_State *thread = watch->newest;
    unsigned age = ++watch->allocations_since, whole = watch->vm->layout.thread.allocations;
    if (!thread || age < whole) {
        return;
    }
    uint64_t *lives = NULL;
    if (age == whole && (!is_our_thread(watch, thread) ||
                         !(lives = lcg_table_values(&watch->living, lcg_key_of_pointer(thread))))) {
        follow(watch, NULL);
        return;
    }
    if (lives) {
        *lives = true;
    }
    if (!lcg_is_our_hook(lua_gethook(thread))) {
        watch->listener(watch->data, thread, true, has_begun(thread));
    }
    if (age == PATIENCE || has_begun(thread)) {
        follow(watch, NULL);
    }
}

static void check(const struct hook_watch *watch, lua_State *thread) {
    if (!lcg_is_our_hook(lua_gethook(thread))) {
        watch->listener(watch->data, thread, false, true);
    }
}

/* A host may save our hook, run Lua under its own, and put ours back. */
static void look_at_main(const struct hook_watch *watch) {
    lua_State *thread = watch->main_thread;
    if (thread && !lcg_is_our_hook(lua_gethook(thread)) &&
        (watch->vm->luajit || has_begun(thread))) {
        watch->listener(watch->data, thread, false, true);
    }
}

static void on_death(struct hook_watch *watch, lua_State *thread) {
    uint32_t row = lcg_table_find(&watch->living, lcg_key_of_pointer(thread));
    if (row != NONE && *lcg_table_row(&watch->living, row)) {
        *lcg_table_row(&watch->living, row) = false;
        check(watch, thread);
    }
    if (thread == watch->newest) {
        follow(watch, NULL);
    }
}

static void on_allocation(struct allocation_watcher *watcher, const struct allocation *change) {
    struct hook_watch *watch = (struct hook_watch *)watcher;
    size_t offset = watch->vm->layout.thread.offset;
    if (!change->block) {
        follow(watch, NULL); /* It may stay half made. */
    } else if (change->size == 0) {
        on_death(watch, (lua_State *)((char *)change->block + offset));
    } else if (change->old_block) {
        if ((char *)change->old_block + offset == (char *)watch->newest) {
            follow(watch, NULL); /* It was no thread. */
        }
    } else {
        look_at_main(watch);
        look_at_newest(watch);
        if (change->size == watcher->size && (VM_API == 501 || change->old_size == LUA_TTHREAD)) {
            follow(watch, (lua_State *)((char *)change->block + offset));
        }
    }
}

void lcg_hook_watch_begin(struct hook_watch *watch, const struct vm *vm, lua_State *L,
                          hook_watch_listener *listener, void *data) {
    const struct layout *layout = &vm->layout;
    if (!layout->global) {
        return;
    }
    *watch = (struct hook_watch){
        .watcher = {on_allocation, layout->thread.size},
        .vm = vm,
        .global = lcg_global_of(layout, L),
        .listener = listener,
        .data = data,
        .living.width = 1,
    };
    watch->allocations = lcg_allocator_watch(L, &watch->watcher);
}

void lcg_hook_watch_check(struct hook_watch *watch) {
    if (watch->newest && watch->allocations_since + 1 == watch->vm->layout.thread.allocations) {
        look_at_newest(watch);
    }
    for (uint32_t row = 0; row < watch->living.count; row++) {
        struct key key = watch->living.keys[row];
        if (*lcg_table_row(&watch->living, row)) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            check(watch, (lua_State *)(uintptr_t)lcg_first_word(key));
        }
    }
}

void lcg_hook_watch_end(struct hook_watch *watch, lua_State *L) {
    if (watch->allocations) {
        lcg_hook_watch_check(watch);
        lcg_allocator_unwatch(L, watch->allocations);
    }
    lcg_table_free(&watch->living);
    *watch = (struct hook_watch){0};
}
