/* Finds the hook's fields by setting hooks in a scratch state, and reads and writes them. */
#include "vm/private/hook_fields.h"

#include <stdatomic.h>

#include "vm/private/stepping.h"

enum { EVENT_BITS = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT };

/* In LuaJIT's hook mask, and in the dispatch mode, which is the byte after it. */
enum { LJ_IN_VM_EVENT = 0x20, LJ_IN_FINALIZER = 0x40, LJ_REQUEST_BIT = 0x80 };
enum { LJ_DISPATCHES_INSTRUCTIONS = 0x04, LJ_DISPATCHES_TO_PROFILER = 0x40 };

/* Offsets in a thread, or on LuaJIT in what the threads share. Every probe stores the same. */
static struct {
    atomic_uint function, mask, count, countdown;
    atomic_uint allows_hooks; /* from the mask, which became an int in Lua 5.3.3 */
    atomic_uint global;       /* LuaJIT: where a thread refers to that */
    atomic_uint running_thread;
    atomic_bool narrow, has_dispatch_mode, proved;
} fields;

#define FIELD(name) atomic_load_explicit(&fields.name, memory_order_relaxed)

static char *owner_of(lua_State *thread) {
    const struct layout layout = {.narrow = FIELD(narrow)};
    return FIELD(global) ? (char *)lcg_read_reference(&layout, thread, FIELD(global))
                         : (char *)thread;
}

static volatile int *int_at(char *owner, unsigned offset) {
    return (int *)(owner + offset);
}

static volatile uint8_t *mask_of(lua_State *thread) {
    return (uint8_t *)owner_of(thread) + FIELD(mask);
}

/* The thread that watches for waits sets bits in LuaJIT's mask. */
static uint8_t read_mask(lua_State *thread) {
    return __atomic_load_n(mask_of(thread), __ATOMIC_RELAXED);
}

bool lcg_hook_fields_proved(void) {
    return atomic_load_explicit(&fields.proved, memory_order_acquire);
}

struct hook lcg_hook_of(lua_State *thread) {
    int mask = lua_gethookmask(thread);
    return mask ? (struct hook){lua_gethook(thread), mask, lua_gethookcount(thread)}
                : (struct hook){0};
}

const void *lcg_hook_owner(lua_State *thread) {
    return owner_of(thread);
}

int lcg_hook_countdown(lua_State *thread) {
    return lcg_hook_fields_proved() ? *int_at(owner_of(thread), FIELD(countdown))
                                    : lua_gethookcount(thread);
}

unsigned lcg_hook_countdown_offset(void) {
    return FIELD(countdown);
}

void lcg_set_hook(lua_State *thread, struct hook hook, int countdown) {
    lua_sethook(thread, hook.function, hook.mask, hook.count);
    if (lcg_hook_fields_proved()) {
        *int_at(owner_of(thread), FIELD(countdown)) = countdown;
    }
}

void lcg_write_hook(lua_State *thread, struct hook hook, int countdown) {
    if (!lcg_hook_fields_proved()) {
        struct hook now = lcg_hook_of(thread);
        if (now.function != hook.function || now.mask != hook.mask || now.count != hook.count) {
            lua_sethook(thread, hook.function, hook.mask, hook.count);
        }
        return;
    }
    char *owner = owner_of(thread);
    volatile uint8_t *mask = (uint8_t *)owner + FIELD(mask);
    *(volatile lua_Hook *)(owner + FIELD(function)) = hook.function;
    *int_at(owner, FIELD(count)) = hook.count;
    *int_at(owner, FIELD(countdown)) = countdown;
    __atomic_store_n(mask, (uint8_t)((read_mask(thread) & ~EVENT_BITS) | hook.mask),
                     __ATOMIC_RELAXED);
}

/* They walk the list of frames to its end, so it is cut short for that moment. */
void lcg_set_hook_near_top(lua_State *thread, struct hook hook) {
    enum { FRAMES = 16 };
    lua_Debug frame;
    void *volatile unused = NULL, *volatile *link = &unused;
    if (VM_API >= 504 && lcg_hook_fields_proved() && lua_getstack(thread, FRAMES, &frame)) {
        link = (void **)((char *)lcg_lua_call_record(thread, lcg_event_key(false, &frame)) +
                         CALL_PREVIOUS);
    }
    void *rest = *link;
    *link = NULL;
    lua_sethook(thread, hook.function, hook.mask, hook.count);
    *link = rest;
}

void lcg_add_return_events(lua_State *thread) {
    if (lcg_hook_fields_proved()) {
        *mask_of(thread) |= LUA_MASKRET;
    }
}

bool lcg_luajit_swap_hook(lua_State *L, lua_Hook function, int count) {
    if (!lcg_hook_fields_proved() || !FIELD(global)) {
        return false;
    }
    *int_at(owner_of(L), FIELD(count)) = count;
    *(volatile lua_Hook *)(owner_of(L) + FIELD(function)) = function;
    return true;
}

bool lcg_luajit_has_dispatch_mode(void) {
    return FIELD(has_dispatch_mode);
}

bool lcg_luajit_is_requested(lua_State *L) {
    return read_mask(L) & LJ_REQUEST_BIT;
}

/* The VM's own write may undo ours, but ours must not undo one of the VM's. */
static void change_bits(volatile uint8_t *byte, uint8_t set, uint8_t cleared) {
    uint8_t old = __atomic_load_n(byte, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(byte, &old, (uint8_t)((old | set) & ~cleared), false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
}

void lcg_luajit_flag_request(lua_State *L) {
    change_bits(mask_of(L), LJ_REQUEST_BIT, 0);
}

bool lcg_luajit_is_in_callback(lua_State *L) {
    return FIELD(has_dispatch_mode) && read_mask(L) & LJ_IN_VM_EVENT;
}

bool lcg_luajit_is_in_finalizer(lua_State *L) {
    return read_mask(L) & LJ_IN_FINALIZER;
}

bool lcg_hooks_are_allowed(lua_State *L) {
    return mask_of(L)[FIELD(allows_hooks)] != 0;
}

/* The VM never has the profiler's bit without that of instructions, so every mode differs. */
void lcg_luajit_distrust_dispatch(lua_State *L) {
    if (FIELD(has_dispatch_mode)) {
        change_bits(mask_of(L) + 1, LJ_DISPATCHES_TO_PROFILER, LJ_DISPATCHES_INSTRUCTIONS);
    }
}

void lcg_luajit_withdraw_request(lua_State *L) {
    change_bits(mask_of(L), 0, LJ_REQUEST_BIT);
    lcg_luajit_distrust_dispatch(L);
    lcg_set_hook(L, (struct hook){lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L)},
                 lcg_hook_countdown(L));
}

bool lcg_luajit_spare_traces(lua_State *L, bool spares) {
    if (!FIELD(has_dispatch_mode) || lcg_luajit_is_in_finalizer(L) == spares) {
        return false;
    }
    __atomic_fetch_xor(mask_of(L), LJ_IN_FINALIZER, __ATOMIC_SEQ_CST);
    return true;
}

void lcg_luajit_forget_handlers(lua_State *L) {
    mask_of(L)[2] = UINT8_MAX;
}

unsigned lcg_luajit_running_thread_offset(void) {
    return FIELD(running_thread);
}

static void probe_hook(lua_State *L, lua_Debug *event) {
    (void)L;
    (void)event;
}

/* The first offset that holds these bytes, or 0. */
static unsigned find_bytes(const char *owner, unsigned size, const void *bytes, unsigned length) {
    for (unsigned at = sizeof(int); at + length <= size; at += sizeof(int)) {
        if (memcmp(owner + at, bytes, length) == 0) {
            return at;
        }
    }
    return 0;
}

/* The byte that follows every mask that is set, or 0. */
static unsigned find_mask(const char *owner, unsigned size, lua_State *thread) {
    for (unsigned at = 1; at < size; at++) {
        int mask = LUA_MASKCOUNT;
        for (; mask <= EVENT_BITS; mask++) {
            lua_sethook(thread, probe_hook, mask, 1);
            if (owner[at] != mask) {
                break;
            }
        }
        if (mask > EVENT_BITS) {
            return at;
        }
    }
    return 0;
}

/* The dispatch mode changes with the kinds of event, but not from lines to counts. */
static bool follows_hooks(const char *mode, lua_State *thread) {
    static const int masks[] = {LUA_MASKCALL, LUA_MASKLINE, LUA_MASKCOUNT};
    char seen[COUNT_OF(masks)];
    for (size_t at = 0; at < COUNT_OF(masks); at++) {
        lua_sethook(thread, probe_hook, masks[at], 1);
        seen[at] = *mode;
    }
    return (seen[1] & ~seen[0]) == LJ_DISPATCHES_INSTRUCTIONS && seen[1] == seen[2] &&
           !((seen[0] | seen[1]) & LJ_DISPATCHES_TO_PROFILER);
}

/* On 64-bit LuaJIT the running thread, and then the base of its trace, lie soon after the hook. */
static unsigned find_running_thread(const char *owner, unsigned function, lua_State *scratch) {
    unsigned at = function + 4 * sizeof(void *);
    return lcg_read_pointer(owner, at) == (char *)scratch &&
                   !lcg_read_pointer(owner, at + sizeof(void *))
               ? at
               : 0;
}

void lcg_hook_fields_probe(const struct layout *layout, lua_State *scratch, bool luajit) {
    enum { RARE_COUNT = 0x5eed, LUAJIT_GLOBAL_SIZE = 600 };
    if (lcg_hook_fields_proved() || !(luajit ? layout->global : layout->thread.size)) {
        return;
    }
    lua_State *thread =
        luajit ? scratch : lcg_layout_new_thread(scratch, &(struct thread_block){0});
    char *owner =
        luajit ? (char *)lcg_read_reference(layout, scratch, layout->global) : (char *)thread;
    unsigned size = luajit ? LUAJIT_GLOBAL_SIZE : layout->thread.size - layout->thread.offset;

    lua_sethook(thread, probe_hook, LUA_MASKCOUNT, RARE_COUNT);
    unsigned function =
        find_bytes(owner, size, (const void *)&(lua_Hook){probe_hook}, sizeof(lua_Hook));
    unsigned pair = find_bytes(owner, size, (int[]){RARE_COUNT, RARE_COUNT}, 2 * sizeof(int));
    unsigned count = luajit ? pair + sizeof(int) : pair;
    if (pair) {
        *int_at(owner, count) = RARE_COUNT + 1;
    }
    bool has_count = lua_gethookcount(thread) == RARE_COUNT + 1;
    unsigned mask = find_mask(owner, size, thread);
    if (function && has_count && mask) {
        fields.function = function;
        fields.mask = mask;
        fields.allows_hooks = owner[mask + 1] == true ? 1 : sizeof(int);
        fields.count = count;
        fields.countdown = luajit ? pair : pair + sizeof(int);
        fields.global = luajit ? layout->global : 0;
        fields.narrow = layout->narrow;
        fields.has_dispatch_mode = luajit && follows_hooks(owner + mask + 1, thread);
        if (luajit && sizeof(void *) == 8 && !layout->narrow) {
            fields.running_thread = find_running_thread(owner, function, scratch);
        }
        fields.proved = true;
    }
    lua_sethook(thread, NULL, 0, 0);
}
