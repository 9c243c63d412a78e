#include "record/lookout.h"

#include "record/relays.h"

/* A coroutine that has not begun after so many allocations is checked only at its end. */
enum { PATIENCE = 256 };

static void follow(struct lookout *lookout, lua_State *newest) {
    lookout->newest = newest;
    lookout->allocations_since = 0;
}

/* The block may be another state's, or before Lua 5.2 something else of the same size. */
static bool is_our_thread(const struct lookout *lookout, lua_State *block) {
    return lcg_read_reference(&lookout->vm->layout, block, lookout->vm->layout.global) ==
           lookout->global;
}

static bool has_begun(lua_State *thread) {
    lua_Debug frame;
    return lua_status(thread) != 0 || lua_getstack(thread, 0, &frame);
}

static void look_at_newest(struct lookout *lookout) {
    lua_State *thread = lookout->newest;
    unsigned age = ++lookout->allocations_since, whole = lookout->vm->layout.thread.allocations;
    if (!thread || age < whole) {
        return;
    }
    uint64_t *lives = NULL;
    if (age == whole &&
        (!is_our_thread(lookout, thread) ||
         !(lives = lcg_table_values(&lookout->living, lcg_key_of_pointer(thread))))) {
        follow(lookout, NULL);
        return;
    }
    if (lives) {
        *lives = true;
    }
    if (!lcg_is_our_hook(lua_gethook(thread))) {
        lookout->listener(lookout->data, thread, true, has_begun(thread));
    }
    if (age == PATIENCE || has_begun(thread)) {
        follow(lookout, NULL);
    }
}

static void check(const struct lookout *lookout, lua_State *thread) {
    if (!lcg_is_our_hook(lua_gethook(thread))) {
        lookout->listener(lookout->data, thread, false, true);
    }
}

/* A host may save our hook, run Lua under its own, and put ours back. */
static void look_at_main(const struct lookout *lookout) {
    lua_State *thread = lookout->main_thread;
    if (thread && !lcg_is_our_hook(lua_gethook(thread)) &&
        (lookout->vm->luajit || has_begun(thread))) {
        lookout->listener(lookout->data, thread, false, true);
    }
}

static void on_death(struct lookout *lookout, lua_State *thread) {
    uint32_t row = lcg_table_find(&lookout->living, lcg_key_of_pointer(thread));
    if (row != NONE && *lcg_table_row(&lookout->living, row)) {
        *lcg_table_row(&lookout->living, row) = false;
        check(lookout, thread);
    }
    if (thread == lookout->newest) {
        follow(lookout, NULL);
    }
}

static void on_allocation(struct allocation_watcher *watcher, const struct allocation *change) {
    struct lookout *lookout = (struct lookout *)watcher;
    size_t offset = lookout->vm->layout.thread.offset;
    if (!change->block) {
        follow(lookout, NULL); /* It may stay half made. */
    } else if (change->size == 0) {
        on_death(lookout, (lua_State *)((char *)change->block + offset));
    } else if (change->old_block) {
        if ((char *)change->old_block + offset == (char *)lookout->newest) {
            follow(lookout, NULL); /* It was no thread. */
        }
    } else {
        look_at_main(lookout);
        look_at_newest(lookout);
        if (change->size == watcher->size && (VM_API == 501 || change->old_size == LUA_TTHREAD)) {
            follow(lookout, (lua_State *)((char *)change->block + offset));
        }
    }
}

void lcg_lookout_watch(struct lookout *lookout, const struct vm *vm, lua_State *L,
                       lookout_listener *listener, void *data) {
    const struct layout *layout = &vm->layout;
    if (!layout->global) {
        return;
    }
    *lookout = (struct lookout){
        .watcher = {on_allocation, layout->thread.size},
        .vm = vm,
        .global = lcg_read_reference(layout, L, layout->global),
        .listener = listener,
        .data = data,
        .living.width = 1,
    };
    lookout->allocations = lcg_allocator_watch(L, &lookout->watcher);
}

void lcg_lookout_check(struct lookout *lookout) {
    if (lookout->newest &&
        lookout->allocations_since + 1 == lookout->vm->layout.thread.allocations) {
        look_at_newest(lookout);
    }
    for (uint32_t row = 0; row < lookout->living.count; row++) {
        struct key key = lookout->living.keys[row];
        if (*lcg_table_row(&lookout->living, row)) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            check(lookout, (lua_State *)(uintptr_t)lcg_first_word(key));
        }
    }
}

void lcg_lookout_end(struct lookout *lookout, lua_State *L) {
    if (lookout->allocations) {
        lcg_lookout_check(lookout);
        lcg_allocator_unwatch(L, lookout->allocations);
    }
    lcg_table_free(&lookout->living);
    *lookout = (struct lookout){0};
}
