/* Keeps the program's countdown for each thread, and sets the VM's from it. */
#include "record/hook/shared_hook.h"

#include "os/imports.h"

static const char registry_key;

void lcg_hooks_register(lua_State *L, struct hooks *hooks) {
    lua_pushlightuserdata(L, (void *)&registry_key);
    if (hooks) {
        lua_pushlightuserdata(L, hooks);
    } else {
        lua_pushnil(L);
    }
    lua_rawset(L, LUA_REGISTRYINDEX);
}

struct hooks *lcg_hooks_find(lua_State *L) {
    lua_pushlightuserdata(L, (void *)&registry_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct hooks *hooks = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return hooks;
}

struct shared_hook *lcg_shared_hook_of(struct hooks *hooks, lua_State *thread) {
    hooks->fast = NULL; /* The rows may move. */
    uintptr_t key = lcg_vm_hooks_each_thread(hooks->vm) ? (uintptr_t)thread : 0;
    uint64_t *row = lcg_table_values(&hooks->shared_hooks, lcg_key_of_words(key, 0));
    if (!row) {
        hooks->failed = true;
    }
    return (struct shared_hook *)row;
}

void lcg_shared_hook_catch_up(struct shared_hook *shared, lua_State *thread, struct relay relay,
                              bool at_count) {
    if (relay.is_fresh || shared->relay != relay.number || !shared->period) {
        /* The hook has been set, or inherited. */
        struct hook own = lcg_programs_hook(thread);
        struct hook_yields yields = {0};
        if (relay.is_fresh && shared->own.function == own.function) {
            yields = shared->yields;
        }
        int refetched = lcg_hook_yields_note_setting(&yields, own.mask);
        *shared = (struct shared_hook){relay.number, own, own.count - refetched - at_count,
                                       .period = 1, .yields = yields};
    } else if (shared->loan == LOAN_COUNTDOWN && lua_gethookcount(thread) == shared->own.count) {
        shared->left = at_count ? 0 : lcg_hook_countdown(thread);
    } else if (shared->loan != LOAN_NONE ||
               (shared->period == IDLE_PERIOD &&
                lcg_hook_countdown(thread) <= lua_gethookcount(thread))) {
        shared->left -= at_count;
    } else if (!shared->yields.is_suspended || lua_status(thread) != LUA_YIELD) {
        int countdown = at_count ? 0 : lcg_hook_countdown(thread);
        shared->left -= shared->period - countdown;
        shared->period = at_count ? shared->period : countdown;
    }
    shared->loan = LOAN_NONE;
}

static int countdown_of(const struct shared_hook *shared) {
    return (int)MIN(MAX(shared->left, 1), INT_MAX);
}

/* A host that cannot be intercepted may set its hook from a signal handler, and that must stay. */
static void rewrite(lua_State *thread, struct hook hook, int countdown) {
    struct hook now = lcg_hook_of(thread);
    if ((now.function != hook.function || now.mask != hook.mask || now.count != hook.count ||
         lcg_hook_countdown(thread) != countdown) &&
        lcg_is_our_hook(lua_gethook(thread))) {
        lcg_write_hook(thread, hook, countdown);
    }
}

/* The relay with which the thread goes on. */
static struct hook arm(const struct hooks *hooks, struct shared_hook *shared) {
    int period = lcg_hook_fields_proved() ? hooks->user.period : 1;
    shared->period = lcg_hook_counts(shared->own) ? MIN(period, countdown_of(shared)) : period;
    int events = period == 1 ? RELAY_EVENTS : RELAY_EVENTS & ~LUA_MASKRET;
    return (struct hook){lcg_relay_function(shared->relay), shared->own.mask | events,
                         shared->period};
}

void lcg_shared_hook_rearm(const struct hooks *hooks, struct shared_hook *shared,
                           lua_State *thread) {
    struct hook relay = arm(hooks, shared);
    rewrite(thread, relay, relay.count);
}

struct shared_hook *lcg_shared_hook_adopt(struct hooks *hooks, lua_State *thread) {
    struct hook own = lcg_programs_hook(thread); /* A tick may just have armed it. */
    uint32_t relay = lcg_relay_for(own);
    struct shared_hook *shared = relay == NONE ? NULL : lcg_shared_hook_of(hooks, thread);
    if (!shared) {
        hooks->missed_work = hooks->missed_work || relay == NONE;
        return NULL;
    }
    *shared = (struct shared_hook){relay, own, .left = lcg_hook_countdown(thread)};
    struct hook armed = arm(hooks, shared);
    lcg_set_hook(thread, armed, armed.count);
    return shared;
}

void lcg_shared_hook_mark_idle(struct shared_hook *shared, lua_State *thread) {
    shared->period = IDLE_PERIOD;
    rewrite(thread, lcg_hook_of(thread), IDLE_PERIOD);
}

static bool is_intercepted(const struct hooks *hooks, lua_Hook function) {
    return function == hooks->vm->debug_hook ||
           (CAN_REDIRECT_IMPORTS && !lcg_object_holds(hooks->lua, (uintptr_t)function));
}

void lcg_shared_hook_lend(const struct hooks *hooks, struct shared_hook *shared, lua_State *L) {
    struct hook lent = {lcg_relay_function(shared->relay), shared->own.mask, shared->own.count};
    if (!is_intercepted(hooks, shared->own.function)) {
        /* A yield leaves LuaJIT's hook at once, and the call that may follow must be seen. */
        lent.mask |= LUA_MASKCOUNT | (hooks->vm->luajit ? LUA_MASKCALL : 0);
        lent.count = lcg_hook_fields_proved() ? lent.count : 1;
        shared->loan = LOAN_MASK;
        rewrite(L, lent, 1);
    } else if (!hooks->vm->luajit && lcg_hook_fields_proved()) {
        lent.mask |= RELAY_EVENTS;
        shared->loan = LOAN_COUNTDOWN;
        rewrite(L, lent, countdown_of(shared));
    }
}

void lcg_shared_hook_restore(const struct hooks *hooks, const struct shared_hook *shared,
                             lua_State *thread) {
    /* LuaJIT must be told, or it would go on looking at every instruction. */
    (hooks && hooks->vm->luajit ? lcg_set_hook : lcg_write_hook)(
        thread, shared->own, shared->yields.is_suspended ? 1 : countdown_of(shared));
}

void lcg_hooks_set_alone(const struct hooks *hooks, lua_State *thread) {
    const struct hook *alone = &hooks->user.alone;
    lua_sethook(thread, alone->function, alone->mask, alone->count);
}

void lcg_hooks_end_showing(struct hooks *hooks) {
    for (size_t at = COUNT_OF(hooks->shown); hooks->is_showing && at-- > 0;) {
        lcg_write_hook(hooks->shown[at].thread, hooks->shown[at].hook, hooks->shown[at].countdown);
        lcg_relays_repeat_setting(hooks->shown[at].thread, hooks->settings_before_showing);
    }
    hooks->is_showing = false;
}
