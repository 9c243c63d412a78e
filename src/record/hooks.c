/*
 * The VM's countdown serves the recorder, so we keep the program's. With a count of 100 and a
 * period of 31, count events come after 31, 31, 31 and 7 instructions, and the last is passed on.
 */
#include "record/hooks.h"

#include <limits.h>

#include "base/text.h"
#include "os/file.h"
#include "os/imports.h"
#include "vm/hook_yields.h"

/*
 * What the program's hook has of the thread while it runs. If it raises an error the loan stays,
 * until the next event.
 */
enum loan {
    LOAN_NONE,
    /* Lua 5.1 to 5.5 count the hook's own instructions. A return event follows any error. */
    LOAN_COUNTDOWN,
    /* C code that we cannot intercept reads the mask and the count from the thread itself. */
    LOAN_MASK,
};

/* The program's hook on one thread. It is void unless the thread has this relay. */
struct sharing {
    uint32_t relay;
    struct hook own;
    int64_t left; /* instructions until its count event, when the countdown was last set */
    int period;   /* what the countdown was set to; 0 in a new row */
    enum loan loan;
    struct hook_yields yields;
};

/* The period of a thread whose outermost function has returned, so that a call must come next. */
enum { IDLE_PERIOD = INT_MAX };

static const char registry_key;

static void set_in_registry(lua_State *L, struct hooks *hooks) {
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

/* NULL when memory runs out. It lasts until another thread's is made. */
static struct sharing *sharing_of(struct hooks *hooks, lua_State *thread) {
    uintptr_t key = lcg_vm_hooks_each_thread(hooks->vm) ? (uintptr_t)thread : 0;
    uint64_t *row = lcg_table_values(&hooks->sharings, lcg_key_of_words(key, 0));
    if (!row) {
        hooks->failed = true;
    }
    return (struct sharing *)row;
}

/* Brings `left` up to this moment, which is a count event or some other. */
static void catch_up(struct sharing *sharing, lua_State *thread, struct relay relay,
                     bool at_count) {
    if (relay.is_fresh || sharing->relay != relay.number || !sharing->period) {
        /* The hook has been set, or inherited. */
        struct hook own = lcg_programs_hook(thread);
        struct hook_yields yields = {0};
        if (relay.is_fresh && sharing->own.function == own.function) {
            yields = sharing->yields;
        }
        int refetched = lcg_hook_yields_note_setting(&yields, own.mask);
        *sharing = (struct sharing){relay.number, own, own.count - refetched - at_count,
                                    .period = 1, .yields = yields};
    } else if (sharing->loan == LOAN_COUNTDOWN && lua_gethookcount(thread) == sharing->own.count) {
        sharing->left = at_count ? 0 : lcg_hook_countdown(thread);
    } else if (sharing->loan != LOAN_NONE ||
               (sharing->period == IDLE_PERIOD &&
                lcg_hook_countdown(thread) <= lua_gethookcount(thread))) {
        sharing->left -= at_count;
    } else if (!sharing->yields.is_suspended || lua_status(thread) != LUA_YIELD) {
        sharing->left -= sharing->period - (at_count ? 0 : lcg_hook_countdown(thread));
    }
    sharing->loan = LOAN_NONE;
}

static int countdown_of(const struct sharing *sharing) {
    return (int)MIN(MAX(sharing->left, 1), INT_MAX);
}

static bool counts(struct hook hook) {
    return hook.mask & LUA_MASKCOUNT && hook.count > 0;
}

/* The relay with which the thread goes on. */
static struct hook arm(const struct hooks *hooks, struct sharing *sharing) {
    int period = lcg_hook_fields_proved() ? hooks->user.period : 1;
    sharing->period = counts(sharing->own) ? MIN(period, countdown_of(sharing)) : period;
    return (struct hook){lcg_relay_function(sharing->relay), sharing->own.mask | RELAY_EVENTS,
                         sharing->period};
}

static void rearm(const struct hooks *hooks, struct sharing *sharing, lua_State *thread) {
    struct hook relay = arm(hooks, sharing);
    lcg_write_hook(thread, relay, relay.count);
}

/* Puts a relay in the place of the hook that the program has set, or cleared. */
static struct sharing *adopt(struct hooks *hooks, lua_State *thread) {
    struct hook own = lcg_hook_of(thread);
    uint32_t relay = lcg_relay_for(own);
    struct sharing *sharing = relay == NONE ? NULL : sharing_of(hooks, thread);
    if (!sharing) {
        hooks->missed_work = hooks->missed_work || relay == NONE;
        return NULL;
    }
    *sharing = (struct sharing){relay, own, .left = lcg_hook_countdown(thread)};
    struct hook armed = arm(hooks, sharing);
    lcg_set_hook(thread, armed, armed.count);
    return sharing;
}

static void end_showing(struct hooks *hooks) {
    if (hooks->shown.thread) {
        lcg_write_hook(hooks->shown.thread, hooks->shown.ours, hooks->shown.countdown);
        hooks->shown.thread = NULL;
    }
}

static void set_alone(const struct hooks *hooks, lua_State *thread) {
    const struct hook *alone = &hooks->user.alone;
    lua_sethook(thread, alone->function, alone->mask, alone->count);
}

bool lcg_hooks_take(struct hooks *hooks, lua_State *thread) {
    end_showing(hooks);
    lua_Hook function = lua_gethook(thread);
    if (hooks->main_thread && (thread == hooks->main_thread || hooks->vm->luajit)) {
        hooks->lookout.main_thread = hooks->main_thread;
    }
    if (!hooks->in_use || function == hooks->user.alone.function) {
        return true;
    }
    struct relay relay = lcg_relay_of(function);
    if (relay.number == NONE && !lcg_programs_hook(thread).mask) {
        set_alone(hooks, thread);
        return true;
    }
    if (relay.number == NONE) {
        return adopt(hooks, thread) || !hooks->failed;
    }
    /* It may have the period of an earlier recorder. */
    struct sharing *sharing = sharing_of(hooks, thread);
    if (sharing && !relay.is_fresh && sharing->period != IDLE_PERIOD) {
        catch_up(sharing, thread, relay, false);
        rearm(hooks, sharing, thread);
    }
    return sharing;
}

bool lcg_hooks_check(struct hooks *hooks, lua_State *thread) {
    end_showing(hooks);
    lua_Hook function = lua_gethook(thread);
    bool is_hooked = function == hooks->user.alone.function || lcg_is_our_hook(function) ||
                     thread == hooks->being_set;
    if (!is_hooked) {
        hooks->missed_work = true;
    }
    return is_hooked;
}

static void restore(const struct hooks *hooks, const struct sharing *sharing, lua_State *thread) {
    /* LuaJIT must be told, or it would go on looking at every instruction. */
    (hooks && hooks->vm->luajit ? lcg_set_hook : lcg_write_hook)(
        thread, sharing->own, sharing->yields.is_suspended ? 1 : countdown_of(sharing));
}

void lcg_hooks_give_back(struct hooks *hooks, lua_State *thread) {
    end_showing(hooks);
    struct relay relay = lcg_relay_of(lua_gethook(thread));
    if (relay.number != NONE) {
        struct sharing *sharing = sharing_of(hooks, thread), spare = {0};
        sharing = sharing ? sharing : &spare;
        catch_up(sharing, thread, relay, false);
        restore(hooks, sharing, thread);
    } else if (lcg_is_our_hook(lua_gethook(thread))) {
        lua_sethook(thread, NULL, 0, 0);
    }
}

void lcg_hooks_pass_on(lua_State *L, lua_Debug *event) {
    struct hooks *hooks = lcg_hooks_find(L);
    lua_Hook function = lua_gethook(L);
    if (lcg_relay_of(function).number != NONE || !lcg_is_our_hook(function)) {
        return; /* We are being called by another tool's hook, which had found ours. */
    }
    if (!hooks || !hooks->in_use) {
        lua_sethook(L, NULL, 0, 0);
    } else if (function != hooks->user.alone.function) {
        set_alone(hooks, L);
        hooks->user.alone.function(L, event);
    }
}

static bool is_wanted(struct hook own, const lua_Debug *event) {
    return own.mask & 1 << (event->event <= LUA_HOOKCOUNT ? event->event : VM_TAIL_CALL_HOOK);
}

static void call_if_wanted(struct hook own, lua_State *L, lua_Debug *event) {
    if (is_wanted(own, event)) {
        own.function(L, event);
    }
}

static bool is_outermost(const struct hooks *hooks, lua_State *L, const lua_Debug *event) {
    lua_Debug caller;
    caller.i_ci = event->i_ci;
    if (lcg_vm_caller(hooks->vm, L, 1, &caller)) {
        return false;
    }
    bool is_main = lua_pushthread(L);
    lua_pop(L, 1);
    return !is_main;
}

static void mark_idle(struct sharing *sharing, lua_State *L) {
    sharing->period = IDLE_PERIOD;
    lcg_write_hook(L, lcg_hook_of(L), IDLE_PERIOD);
}

/*
 * A coroutine that has inherited a relay may lie at the address of a dead one, whose countdown it
 * must not get. So a thread that is used again is marked by its countdown, which none inherits.
 */
static void follow_lifetime(const struct hooks *hooks, struct sharing *sharing, lua_State *L,
                            const lua_Debug *event, bool was_idle) {
    if (!counts(sharing->own) || !lcg_hook_fields_proved() ||
        !lcg_vm_hooks_each_thread(hooks->vm)) {
        return;
    }
    if (event->event != LUA_HOOKCALL) {
        if (was_idle || (event->event == LUA_HOOKRET && is_outermost(hooks, L, event))) {
            mark_idle(sharing, L);
        }
    } else if (!was_idle && is_outermost(hooks, L, event)) {
        sharing->left = sharing->own.count;
        rearm(hooks, sharing, L);
    }
}

static bool is_intercepted(const struct hooks *hooks, lua_Hook function) {
    return function == hooks->vm->debug_hook ||
           (CAN_REDIRECT_IMPORTS && !lcg_object_holds(hooks->lua, (uintptr_t)function));
}

static void lend(const struct hooks *hooks, struct sharing *sharing, lua_State *L) {
    struct hook lent = {lcg_relay_function(sharing->relay), sharing->own.mask, sharing->own.count};
    if (!is_intercepted(hooks, sharing->own.function)) {
        /* A yield leaves LuaJIT's hook at once, and the call that may follow must be seen. */
        lent.mask |= LUA_MASKCOUNT | (hooks->vm->luajit ? LUA_MASKCALL : 0);
        lent.count = lcg_hook_fields_proved() ? lent.count : 1;
        sharing->loan = LOAN_MASK;
        lcg_write_hook(L, lent, 1);
    } else if (!hooks->vm->luajit && lcg_hook_fields_proved()) {
        lent.mask |= RELAY_EVENTS;
        sharing->loan = LOAN_COUNTDOWN;
        lcg_write_hook(L, lent, countdown_of(sharing));
    }
}

/* The program's hook has returned. It may have changed the hook, and stopped or started anything.
 */
static void reclaim(struct hooks *hooks, lua_State *L, const lua_Debug *event, bool was_idle) {
    hooks->in_hook_of = NULL;
    lua_Hook function = lua_gethook(L);
    struct relay relay = lcg_relay_of(function);
    struct sharing *sharing = NULL;
    if (relay.number != NONE && (sharing = sharing_of(hooks, L))) {
        catch_up(sharing, L, relay, false);
        rearm(hooks, sharing, L);
    } else if (!lcg_is_our_hook(function)) {
        sharing = adopt(hooks, L);
    }
    if (sharing && was_idle) {
        mark_idle(sharing, L);
    }
    if (sharing && lua_status(L) == LUA_YIELD) {
        lcg_hook_yields_note_yield(&sharing->yields, event);
    }
    if (hooks->user.after_programs_hook) {
        hooks->user.after_programs_hook(hooks->user.data, L);
    }
}

/* Gives the event to the recorder. False if the thread has left this relay meanwhile. */
static bool serve_recorder(struct hooks *hooks, struct sharing *sharing, lua_State *L,
                           lua_Debug *event, bool after_gap) {
    const struct hook_user *user = &hooks->user;
    lua_Hook function = lua_gethook(L);
    bool at_count = event->event == LUA_HOOKCOUNT;
    bool is_alone = !sharing->own.mask && at_count && !after_gap;
    /* A hook that learns its line from line events has to begin at the next instruction. */
    if (is_alone && !(user->alone.mask & LUA_MASKLINE)) {
        set_alone(hooks, L);
        user->alone.function(L, event);
        return false;
    }
    if (at_count) { /* as the recorder's own hook would find it */
        lcg_write_hook(L, lcg_hook_of(L), 1);
    }
    if (event->event != LUA_HOOKLINE || after_gap) {
        user->on_shared(user->data, L, event,
                        after_gap  ? SHARED_AFTER_GAP
                        : is_alone ? SHARED_LAST
                                   : SHARED_USUAL);
    }
    if (lua_gethook(L) != function) {
        return false;
    }
    if (is_alone && hooks->in_use) {
        set_alone(hooks, L);
    }
    return !(is_alone && hooks->in_use);
}

/* Whether LuaJIT would not have sent this event but for the ones that we ask for. */
static bool is_our_doing(struct hooks *hooks, const struct sharing *sharing, lua_State *L,
                         const lua_Debug *event) {
    int mask = sharing->own.mask;
    if (event->event == LUA_HOOKRET) { /* It looks for a return only when it counts or has lines. */
        return (mask & (LUA_MASKCOUNT | LUA_MASKLINE)) == LUA_MASKCOUNT &&
               sharing->left != sharing->own.count;
    }
    if ((mask & (LUA_MASKLINE | LUA_MASKCALL)) != LUA_MASKLINE) {
        hooks->line_repeats.count = 0;
        return false;
    }
    if (event->event == LUA_HOOKCOUNT) {
        lcg_line_repeats_follow(&hooks->line_repeats, &hooks->vm->layout, L, event);
    }
    return event->event == LUA_HOOKLINE && hooks->line_repeats.is_repeat;
}

static void on_relayed_event(lua_State *L, lua_Debug *event, struct relay relay) {
    struct relay set = lcg_relay_of(lua_gethook(L));
    if (set.number != relay.number) { /* Another tool's hook had found ours, and is calling it. */
        call_if_wanted(lcg_relayed_hook(relay.number), L, event);
        return;
    }
    struct hooks *hooks = lcg_hooks_find(L);
    struct sharing *sharing = hooks ? sharing_of(hooks, L) : NULL, spare = {0};
    sharing = sharing ? sharing : &spare;
    if (lcg_hook_yields_repeats_call(&sharing->yields, event)) {
        call_if_wanted(lcg_programs_hook(L), L, event);
        return;
    }
    bool at_count = event->event == LUA_HOOKCOUNT;
    int instructions = at_count && !set.is_fresh ? sharing->period : at_count;
    bool after_gap = sharing->loan == LOAN_MASK && hooks && !hooks->vm->luajit;
    bool was_idle = sharing->period == IDLE_PERIOD && !set.is_fresh &&
                    lcg_hook_countdown(L) > lua_gethookcount(L);
    catch_up(sharing, L, set, at_count);
    lcg_hook_yields_follow(&sharing->yields, L, event, instructions);
    lcg_relay_note_count(sharing->relay, sharing->own.count);

    bool is_due =
        at_count ? counts(sharing->own) && sharing->left <= 0 : is_wanted(sharing->own, event);
    if (hooks && hooks->vm->luajit && is_our_doing(hooks, sharing, L, event)) {
        is_due = false;
    }
    if (at_count && sharing->left <= 0) {
        is_due &= !lcg_hook_yields_skip_count(&sharing->yields, event);
        sharing->left = sharing->own.count;
    }
    struct hook own = sharing->own;
    bool is_shared = hooks && hooks->in_use && sharing != &spare;
    if (!is_shared) {
        restore(hooks, sharing, L);
    } else if ((is_shared = serve_recorder(hooks, sharing, L, event, after_gap))) {
        /* The recorder may have hooked other threads, which moves the rows, or have given up. */
        sharing = sharing_of(hooks, L);
        if ((is_shared = hooks->in_use)) {
            rearm(hooks, sharing, L);
            follow_lifetime(hooks, sharing, L, event, was_idle);
        } else {
            restore(hooks, sharing, L);
        }
    }
    if (!is_due) {
        return;
    }
    bool is_idle = is_shared && sharing->period == IDLE_PERIOD;
    if (is_shared) {
        lend(hooks, sharing, L);
        hooks->in_hook_of = L;
    }
    own.function(L, event); /* which may raise an error, or yield */
    if (is_shared && hooks->in_use) {
        reclaim(hooks, L, event, is_idle);
    }
}

/* The thread that a function of the debug library acts on. */
static lua_State *target_of(lua_State *L) {
    return lua_isthread(L, 1) ? lua_tothread(L, 1) : L;
}

int lcg_hooks_call_sethook(struct hooks *hooks, lua_State *L, lua_CFunction sethook) {
    end_showing(hooks);
    lua_State *thread = target_of(L);
    int countdown = lcg_hook_countdown(thread);
    struct relay relay = lcg_relay_of(lua_gethook(thread));
    struct sharing *sharing = relay.number == NONE ? NULL : sharing_of(hooks, thread);
    bool is_in_hook = sharing && sharing->loan == LOAN_COUNTDOWN && thread == L;
    hooks->being_set = thread;
    int results = sethook(L);
    hooks->being_set = NULL;
    if (!hooks->in_use || lcg_is_our_hook(lua_gethook(thread)) ||
        !(sharing = adopt(hooks, thread))) {
        return results;
    }
    if (is_in_hook) {
        lend(hooks, sharing, L);
    } else if (hooks->vm->luajit && relay.number == NONE) {
        /* In a finalizer, the tracer may be in the middle of a run. */
        lcg_write_hook(thread, lcg_hook_of(thread), countdown);
    }
    return results;
}

static void push_mask(lua_State *L, int mask) {
    lua_pushfstring(L, "%s%s%s", mask & LUA_MASKCALL ? "c" : "", mask & LUA_MASKRET ? "r" : "",
                    mask & LUA_MASKLINE ? "l" : "");
}

static struct hook own_hook_of(struct hooks *hooks, lua_State *thread) {
    struct relay relay = lcg_relay_of(lua_gethook(thread));
    const struct sharing *sharing = relay.number == NONE ? NULL : sharing_of(hooks, thread);
    return sharing && sharing->period && sharing->relay == relay.number && !relay.is_fresh
               ? sharing->own
               : lcg_programs_hook(thread);
}

/*
 * Only the library can find the Lua function behind its hook, so the thread shows it that hook,
 * with no events. False if a finalizer has used the hooks meanwhile, which ends the showing.
 */
static bool call_while_showing(struct hooks *hooks, lua_State *L, lua_State *thread,
                               struct hook own, int arguments) {
    hooks->shown.ours = lcg_hook_of(thread);
    hooks->shown.countdown = lcg_hook_countdown(thread);
    hooks->shown.thread = thread;
    lcg_write_hook(thread, (struct hook){own.function, own.mask ? LUA_MASKCOUNT : 0, INT_MAX},
                   INT_MAX);
    int status = lua_pcall(L, arguments, LUA_MULTRET, 0);
    bool was_shown = hooks->shown.thread;
    end_showing(hooks);
    if (status != 0) {
        lua_error(L);
    }
    return was_shown;
}

int lcg_hooks_call_gethook(struct hooks *hooks, lua_State *L, lua_CFunction gethook) {
    enum { MAX_TRIES = 100 };
    lua_State *thread = target_of(L);
    int arguments = lua_isthread(L, 1), results = 0;
    struct hook own = {0};
    for (int tries = 0; !results; tries++) {
        lua_settop(L, arguments);
        lua_pushcfunction(L, gethook);
        if (arguments) {
            lua_pushvalue(L, 1);
        }
        end_showing(hooks);
        own = own_hook_of(hooks, thread);
        if (!lcg_is_our_hook(lua_gethook(thread))) {
            results = gethook(L);
        } else if (call_while_showing(hooks, L, thread, own, arguments) || tries == MAX_TRIES) {
            results = lua_gettop(L) - arguments;
        }
    }
    if (results > 1) { /* From Lua 5.4 on, no hook is one result. */
        lua_pop(L, 2);
        push_mask(L, own.mask);
        lua_pushinteger(L, own.count);
    }
    return results;
}

/* The interpreters set no hooks on coroutines, and the callers of a library can be intercepted. */
static bool may_miss_changes(const struct hooks *hooks) {
    const char *name = lcg_base_name(hooks->lua.path);
    return !CAN_REDIRECT_IMPORTS ||
           !lcg_starts_with(name, hooks->lua.is_program ? "lua" : "liblua");
}

/* A host has set its hook out of our sight, unless the change is one that we are waiting on. */
static void on_unhooked(void *data, lua_State *thread, bool is_new, bool has_run) {
    struct hooks *hooks = data;
    const lua_State *changing = hooks->being_set ? hooks->being_set : hooks->in_hook_of;
    if (hooks->shown.thread || (changing && (hooks->vm->luajit || changing == thread))) {
        return;
    }
    hooks->missed_work = hooks->missed_work || has_run;
    if (is_new) {
        lcg_relay_hook(thread, lcg_hook_of(thread));
    }
}

void lcg_hooks_begin(struct hooks *hooks, lua_State *L, struct hook_user user) {
    lcg_hooks_end(hooks, L);
    lcg_relays_serve(on_relayed_event, user.alone.function);
    lcg_relays_intercept();
    hooks->user = user;
    hooks->in_use = true;
    hooks->missed_work = hooks->failed = false;
    hooks->being_set = hooks->in_hook_of = NULL;
    if (lcg_vm_hooks_each_thread(hooks->vm)) {
        lcg_relays_want_all_threads(1);
    }
    if (may_miss_changes(hooks)) {
        lcg_lookout_watch(&hooks->lookout, hooks->vm, L, on_unhooked, hooks);
    }
}

void lcg_hooks_end(struct hooks *hooks, lua_State *L) {
    if (L) {
        lcg_lookout_end(&hooks->lookout, L);
    }
    if (hooks->in_use && lcg_vm_hooks_each_thread(hooks->vm)) {
        lcg_relays_want_all_threads(-1);
    }
    hooks->in_use = false;
}

void lcg_hooks_init(struct hooks *hooks, const struct vm *vm, lua_State *L) {
    hooks->vm = vm;
    hooks->main_thread = lcg_vm_main_thread(vm, L);
    hooks->sharings.width = (sizeof(struct sharing) + 7) / 8;
    hooks->lua = lcg_object_at((uintptr_t)lua_sethook);
    set_in_registry(L, hooks);
}

void lcg_hooks_free(struct hooks *hooks, lua_State *L) {
    lcg_hooks_end(hooks, L);
    if (lcg_hooks_find(L) == hooks) { /* clearing an absent key may allocate */
        set_in_registry(L, NULL);
    }
    lcg_table_free(&hooks->sharings);
}
