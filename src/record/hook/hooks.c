/* Begins and ends a recorder's use of the hook, and hooks and unhooks single threads. */
#include "record/hook/hooks.h"

#include "base/text.h"
#include "model/warnings.h"
#include "os/file.h"
#include "os/imports.h"
#include "record/hook/entries.h"
#include "record/hook/relay_events.h"
#include "record/hook/shared_hook.h"

static bool take(struct hooks *hooks, lua_State *thread) {
    lua_Hook function = lua_gethook(thread);
    if (hooks->main_thread && (thread == hooks->main_thread || hooks->vm->luajit)) {
        hooks->watch.main_thread = hooks->main_thread;
    }
    if (!hooks->in_use || function == hooks->user.alone.function) {
        return true;
    }
    struct relay relay = lcg_relay_of(function);
    if (relay.number == NONE && !lcg_programs_hook(thread).mask) {
        lcg_hooks_set_alone(hooks, thread);
        return true;
    }
    if (relay.number == NONE) {
        return lcg_shared_hook_adopt(hooks, thread) || !hooks->failed;
    }
    /* It may have the period of an earlier recorder. */
    struct shared_hook *shared = lcg_shared_hook_of(hooks, thread);
    if (shared && !relay.is_fresh && shared->period != IDLE_PERIOD) {
        lcg_shared_hook_catch_up(shared, thread, relay, false);
        lcg_shared_hook_rearm(hooks, shared, thread);
    }
    return shared;
}

bool lcg_hooks_take(struct hooks *hooks, lua_State *thread) {
    lcg_hooks_end_showing(hooks);
    uint32_t settings = lcg_relays_settings();
    bool ok = take(hooks, thread);
    lcg_relays_repeat_setting(thread, settings);
    return ok;
}

/* A recorder with no events of its own finds each thread as it needs it. */
static bool hooks_each_entry(const struct hooks *hooks) {
    return lcg_vm_hooks_each_thread(hooks->vm) && hooks->user.alone.mask;
}

static bool wants_entries(const struct hooks *hooks) {
    return hooks->in_use && (hooks_each_entry(hooks) || hooks->user.on_entry);
}

static void *on_entry(lua_State *thread) {
    struct hooks *hooks = lcg_hooks_find(thread);
    if (!hooks || !hooks->in_use) {
        return NULL;
    }
    if (hooks_each_entry(hooks) && !lcg_is_our_hook(lua_gethook(thread)) &&
        thread != hooks->in_hook_of) {
        lcg_hooks_take(hooks, thread);
    }
    return hooks->user.on_entry && hooks->user.on_entry(hooks->user.data) ? hooks : NULL;
}

static void on_return_to_host(void *waiter) {
    struct hooks *hooks = waiter;
    if (hooks->in_use && hooks->user.on_return_to_host) {
        hooks->user.on_return_to_host(hooks->user.data);
    }
}

static const struct entry_watcher entry_watcher = {on_entry, on_return_to_host};

void lcg_hooks_intercept(void) {
    lcg_relays_intercept();
    lcg_entries_intercept();
}

void lcg_hooks_ask_for_returns(const struct hooks *hooks, lua_State *thread) {
    if (thread != hooks->in_hook_of && lcg_relay_of(lua_gethook(thread)).number != NONE) {
        lcg_add_return_events(thread);
    }
}

bool lcg_hooks_check(struct hooks *hooks, lua_State *thread) {
    lcg_hooks_end_showing(hooks);
    lua_Hook function = lua_gethook(thread);
    bool is_hooked = function == hooks->user.alone.function || lcg_is_our_hook(function) ||
                     thread == hooks->being_set;
    if (!is_hooked) {
        hooks->missed_work = true;
    }
    return is_hooked;
}

unsigned lcg_hooks_warnings(const struct hooks *hooks) {
    return hooks->failed        ? 1 << WARNING_OUT_OF_MEMORY
           : hooks->missed_work ? 1 << WARNING_HOOK_TAKEN
                                : 0;
}

void lcg_hooks_give_back(struct hooks *hooks, lua_State *thread) {
    lcg_hooks_end_showing(hooks);
    uint32_t settings = lcg_relays_settings();
    struct relay relay = lcg_relay_of(lua_gethook(thread));
    if (relay.number != NONE) {
        struct shared_hook *shared = lcg_shared_hook_of(hooks, thread), spare = {0};
        shared = shared ? shared : &spare;
        lcg_shared_hook_catch_up(shared, thread, relay, false);
        lcg_shared_hook_restore(hooks, shared, thread);
    } else if (lcg_is_our_hook(lua_gethook(thread))) {
        lua_sethook(thread, NULL, 0, 0);
    }
    lcg_relays_repeat_setting(thread, settings);
}

void lcg_hooks_pass_on(lua_State *L, lua_Debug *event) {
    struct hooks *hooks = lcg_hooks_find(L);
    uint32_t settings = lcg_relays_settings();
    lua_Hook function = lua_gethook(L);
    if (lcg_relay_of(function).number != NONE || !lcg_is_our_hook(function)) {
        return; /* We are being called by another tool's hook, which had found ours. */
    }
    if (!hooks || !hooks->in_use) {
        lua_sethook(L, NULL, 0, 0);
        lcg_relays_repeat_setting(L, settings);
    } else if (function != hooks->user.alone.function) {
        lcg_hooks_set_alone(hooks, L);
        lcg_relays_repeat_setting(L, settings);
        hooks->user.alone.function(L, event);
    }
}

bool lcg_hooks_in_interpreter(const struct hooks *hooks) {
    return hooks->lua.is_program && lcg_starts_with(lcg_base_name(hooks->lua.path), "lua");
}

/* The interpreters set no hooks on coroutines, and the callers of a library can be intercepted. */
bool lcg_hooks_may_miss_changes(const struct hooks *hooks) {
    bool is_library = lcg_starts_with(lcg_base_name(hooks->lua.path), "liblua");
    return !CAN_REDIRECT_IMPORTS || !(is_library || lcg_hooks_in_interpreter(hooks));
}

/* A host has set its hook out of our sight, unless the change is one that we are waiting on. */
static void on_unhooked(void *data, lua_State *thread, bool is_new, bool has_run) {
    struct hooks *hooks = data;
    const lua_State *changing = hooks->being_set ? hooks->being_set : hooks->in_hook_of;
    if (hooks->is_showing || (changing && (hooks->vm->luajit || changing == thread))) {
        return;
    }
    hooks->missed_work = hooks->missed_work || has_run;
    if (is_new) {
        lcg_shared_hook_adopt(hooks, thread);
    }
}

void lcg_hooks_begin(struct hooks *hooks, lua_State *L, struct hook_user user) {
    lcg_hooks_end(hooks, L);
    lcg_relays_serve(lcg_on_relay_event, user.alone.function);
    lcg_hooks_intercept();
    hooks->user = user;
    hooks->in_use = true;
    lcg_entries_want(&entry_watcher, wants_entries(hooks));
    hooks->missed_work = hooks->failed = false;
    hooks->being_set = hooks->in_hook_of = NULL;
    if (lcg_vm_hooks_each_thread(hooks->vm)) {
        lcg_relays_want_all_threads(1);
    }
    if (lcg_hooks_may_miss_changes(hooks)) {
        lcg_hook_watch_begin(&hooks->watch, hooks->vm, L, on_unhooked, hooks);
    }
}

void lcg_hooks_end(struct hooks *hooks, lua_State *L) {
    if (L) {
        lcg_hook_watch_end(&hooks->watch, L);
    }
    if (hooks->in_use && lcg_vm_hooks_each_thread(hooks->vm)) {
        lcg_relays_want_all_threads(-1);
    }
    lcg_entries_want(&entry_watcher, -wants_entries(hooks));
    lcg_shortcut_drop(&hooks->shortcut);
    hooks->in_use = false;
}

void lcg_hooks_init(struct hooks *hooks, const struct vm *vm, lua_State *L) {
    hooks->vm = vm;
    hooks->main_thread = lcg_vm_main_thread(vm, L);
    hooks->shared_hooks.width = (sizeof(struct shared_hook) + 7) / 8;
    hooks->lua = lcg_object_at((uintptr_t)lua_sethook);
    lcg_hooks_register(L, hooks);
}

void lcg_hooks_free(struct hooks *hooks, lua_State *L) {
    lcg_hooks_end(hooks, L);
    if (lcg_hooks_find(L) == hooks) { /* clearing an absent key may allocate */
        lcg_hooks_register(L, NULL);
    }
    lcg_table_free(&hooks->shared_hooks);
}
