/* The fixed pool of relay functions, and our stand-ins for Lua's four hook functions in C. */
#include "record/hook/relays.h"

#include <stdatomic.h>

#include "os/imports.h"

/* Past EXACT_RELAYS, hooks that differ only in their count share a relay. */
enum { RELAY_COUNT = 64, EXACT_RELAYS = 32, RECORDERS_HOOKS = 8 };

/* A hook that other threads and signals read. Its function is stored last and read first. */
struct atomic_hook {
    _Atomic(lua_Hook) function;
    atomic_int mask, count;
};

/*
 * The hook that each relay stands for. Its function and mask never change, as any thread may still
 * have that relay. Relay 0 stands for no hook.
 */
static struct atomic_hook relayed[RELAY_COUNT];

static atomic_uint relays_used = 1;
static _Atomic(relay_handler *) handler;
static _Atomic(lua_Hook) recorders_hooks[RECORDERS_HOOKS];
static atomic_int wanting_all_threads;

/* The latest calls of lcg_relay_hook. */
static struct {
    _Atomic(const void *) owner;
    struct atomic_hook hook;
} latest[16];

/* How many have taken their place in that, filled it in, and changed their thread. */
static atomic_uint settings_claimed, settings_begun, settings_done;

/* The latest hook that has been set as it is, with no relay. */
static struct atomic_hook unrelayed;

static void store_hook(struct atomic_hook *place, struct hook hook) {
    atomic_store_explicit(&place->mask, hook.mask, memory_order_relaxed);
    atomic_store_explicit(&place->count, hook.count, memory_order_relaxed);
    atomic_store_explicit(&place->function, hook.function, memory_order_release);
}

static struct hook load_hook(const struct atomic_hook *place) {
    lua_Hook function = place->function;
    return (struct hook){function, place->mask, place->count};
}

static NO_INLINE void relay_event(lua_State *L, lua_Debug *event, uint32_t index) {
    handler(L, event, (struct relay){index / 2, index % 2});
}

/* clang-format off */
#define EIGHT(X, a) X(a, 0) X(a, 1) X(a, 2) X(a, 3) X(a, 4) X(a, 5) X(a, 6) X(a, 7)
#define ALL(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) \
               EIGHT(X, 6) EIGHT(X, 7) EIGHT(X, 8) EIGHT(X, 9) EIGHT(X, 10) EIGHT(X, 11) \
               EIGHT(X, 12) EIGHT(X, 13) EIGHT(X, 14) EIGHT(X, 15)
#define DEFINE(a, b) \
    static void relay_##a##_##b(lua_State *L, lua_Debug *event) { \
        relay_event(L, event, 8 * (a) + (b)); \
    }
#define NAME(a, b) relay_##a##_##b,

ALL(DEFINE)
/* Each relay, and then its fresh form. */
static const lua_Hook functions[2 * RELAY_COUNT] = {ALL(NAME)};
/* clang-format on */

void lcg_relays_serve(relay_handler *new_handler, lua_Hook recorders_hook) {
    handler = new_handler;
    for (size_t at = 0; at < RECORDERS_HOOKS; at++) {
        lua_Hook held = recorders_hooks[at];
        if ((!held &&
             atomic_compare_exchange_strong(&recorders_hooks[at], &held, recorders_hook)) ||
            held == recorders_hook) {
            return;
        }
    }
}

static uint32_t count_relays(void) {
    uint32_t used = relays_used;
    return MIN(used, RELAY_COUNT);
}

uint32_t lcg_relay_for(struct hook own) {
    if (!own.mask) {
        return 0;
    }
    uint32_t used = count_relays();
    for (uint32_t number = 1; number < used; number++) {
        if (relayed[number].function == own.function && relayed[number].mask == own.mask &&
            (number >= EXACT_RELAYS || relayed[number].count == own.count)) {
            lcg_relay_note_count(number, own.count);
            return number;
        }
    }
    uint32_t number = used < RELAY_COUNT ? relays_used++ : RELAY_COUNT;
    if (number >= RELAY_COUNT) {
        return NONE;
    }
    store_hook(&relayed[number], own);
    return number;
}

struct relay lcg_relay_of(lua_Hook function) {
    for (uint32_t index = 0, end = 2 * count_relays(); index < end; index++) {
        if (functions[index] == function) {
            return (struct relay){index / 2, index % 2};
        }
    }
    return (struct relay){NONE, false};
}

lua_Hook lcg_relay_function(uint32_t number) {
    return functions[2 * number];
}

struct hook lcg_relayed_hook(uint32_t number) {
    return load_hook(&relayed[number]);
}

void lcg_relay_note_count(uint32_t number, int count) {
    if (number >= EXACT_RELAYS) {
        atomic_store_explicit(&relayed[number].count, count, memory_order_relaxed);
    }
}

static bool is_recorders_hook(lua_Hook function) {
    for (size_t at = 0; at < RECORDERS_HOOKS && recorders_hooks[at]; at++) {
        if (recorders_hooks[at] == function) {
            return true;
        }
    }
    return false;
}

bool lcg_is_our_hook(lua_Hook function) {
    return is_recorders_hook(function) || lcg_relay_of(function).number != NONE;
}

struct hook lcg_programs_hook(lua_State *thread) {
    struct hook set = lcg_hook_of(thread);
    struct relay relay = lcg_relay_of(set.function);
    if (relay.number == NONE) {
        return is_recorders_hook(set.function) ? (struct hook){0} : set;
    }
    struct hook own = lcg_relayed_hook(relay.number);
    own.count = relay.is_fresh && own.mask ? set.count : own.count;
    return own;
}

/* A fresh relay carries the program's count in the thread, and fires at the next instruction. */
static void set_fresh(lua_State *thread, struct hook own) {
    own.mask = own.function ? own.mask & (RELAY_EVENTS | LUA_MASKLINE) : 0;
    int count = own.mask ? own.count : 1, countdown = 1;
    uint32_t number = count == 1 || lcg_hook_fields_proved() ? lcg_relay_for(own) : NONE;
    if (number == NONE) {
        lua_sethook(thread, own.function, own.mask, own.count);
        return;
    }
    struct hook set = lcg_hook_of(thread),
                fresh = {functions[2 * number + 1], own.mask | RELAY_EVENTS, count};
    if (set.mask & LUA_MASKCOUNT && lcg_is_our_hook(set.function) &&
        lcg_luajit_swap_hook(thread, fresh.function, count)) {
        return;
    }
    if (VM_SKIPS_EVENT_AFTER_HOOK_YIELDS && lua_status(thread) == LUA_YIELD) {
        /* With line events on, it is the first instruction whose event is skipped. */
        fresh.mask |= LUA_MASKLINE;
        countdown = 2;
    } else if (set.mask & LUA_MASKCOUNT &&
               (is_recorders_hook(set.function) || lcg_relay_of(set.function).is_fresh)) {
        countdown = lcg_hook_countdown(thread); /* The tracer may be in the middle of a run. */
    }
    lcg_set_hook(thread, fresh, MAX(countdown, 1));
}

void lcg_relay_hook(lua_State *thread, struct hook own) {
    size_t at = settings_claimed++ % COUNT_OF(latest);
    latest[at].owner = lcg_hook_owner(thread);
    store_hook(&latest[at].hook, own);
    settings_begun++;
    set_fresh(thread, own);
    settings_done++;
}

uint32_t lcg_relays_settings(void) {
    return settings_done;
}

bool lcg_relays_are_being_set(void) {
    return settings_begun != settings_done;
}

/* Repeats the thread's newest setting since `seen`, if it has one, and brings `seen` up to date. */
static bool repeat_newest(lua_State *thread, uint32_t *seen) {
    /* Our writes to the hook must land first, or they could undo a setting that we miss. */
    atomic_thread_fence(memory_order_seq_cst);
    uint32_t now = settings_begun, count = MIN(now - *seen, COUNT_OF(latest));
    *seen = now;
    for (; count > 0; count--) {
        size_t at = --now % COUNT_OF(latest);
        if (latest[at].owner == lcg_hook_owner(thread)) {
            set_fresh(thread, load_hook(&latest[at].hook));
            return true;
        }
    }
    return false;
}

bool lcg_relays_repeat_setting(lua_State *thread, uint32_t settings_before) {
    bool was_set = false;
    while (repeat_newest(thread, &settings_before)) { /* A repetition can undo a setting too. */
        was_set = true;
    }
    return was_set;
}

void lcg_set_unrelayed_hook(lua_State *thread, struct hook own) {
    if (own.function && own.mask) {
        store_hook(&unrelayed, own);
    }
    lua_sethook(thread, own.function, own.mask, own.count);
}

struct hook lcg_latest_unrelayed_hook(void) {
    return load_hook(&unrelayed);
}

/* Lua 5.3 and later return nothing, which the same code serves. */
static int intercept_sethook(lua_State *thread, lua_Hook function, int mask, int count) {
    bool is_wanted = lcg_is_our_hook(lua_gethook(thread)) || (function && wanting_all_threads > 0);
    /* The host may have read a hook of ours before it was intercepted. */
    if (is_wanted && !lcg_is_our_hook(function)) {
        lcg_relay_hook(thread, (struct hook){function, mask, count});
    } else {
        lcg_set_unrelayed_hook(thread, (struct hook){function, mask, count});
    }
    return 1;
}

static lua_Hook intercept_gethook(lua_State *thread) {
    return lcg_programs_hook(thread).function;
}

static int intercept_gethookmask(lua_State *thread) {
    return lcg_programs_hook(thread).mask;
}

static int intercept_gethookcount(lua_State *thread) {
    return lcg_is_our_hook(lua_gethook(thread)) ? lcg_programs_hook(thread).count
                                                : lua_gethookcount(thread);
}

void lcg_relays_intercept(void) {
    const struct import imports[] = {
        {"lua_sethook", (uintptr_t)lua_sethook, (uintptr_t)intercept_sethook},
        {"lua_gethook", (uintptr_t)lua_gethook, (uintptr_t)intercept_gethook},
        {"lua_gethookmask", (uintptr_t)lua_gethookmask, (uintptr_t)intercept_gethookmask},
        {"lua_gethookcount", (uintptr_t)lua_gethookcount, (uintptr_t)intercept_gethookcount},
    };
    static load_count loads_seen;
    lcg_redirect_imports(imports, COUNT_OF(imports), &loads_seen);
}

void lcg_relays_want_all_threads(int change) {
    wanting_all_threads += change;
}
