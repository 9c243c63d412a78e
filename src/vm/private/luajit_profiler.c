/* Sets off LuaJIT's profiler once in the empty state, and learns from what that changes. */
#include "vm/private/luajit_profiler.h"

#include <stdatomic.h>

#include "os/lock.h"
#include "os/ticker.h"
#include "vm/private/hook_fields.h"

/* What LuaJIT allocates with its global state ends well after these. */
enum { GLOBAL_SIZE = 8192, FEWEST_OPCODES = 80 };

/* Offsets from the global state. Each is written once, before its first use. */
static struct {
    unsigned dispatch, opcodes; /* the interpreter's table, and its entries for instructions */
    uintptr_t to_callback;      /* the entry that calls back first */
    unsigned checks;            /* 0 without a compiler */
    unsigned code_limit;        /* the parameter maxmcode, or 0 */
    atomic_bool proved;
} fields;

static struct lock lock;
static unsigned holds;
static lua_State *empty; /* It is kept for the next hold. */

struct profiler_call {
    const struct optional *optional;
    profiler_callback *callback;
};

static void start(void *data) {
    const struct profiler_call *call = data;
    call->optional->start_profiler(empty, "li1000000", call->callback, NULL);
}

static void stop(void *data) {
    const struct profiler_call *call = data;
    call->optional->stop_profiler(empty);
}

static int open_libraries(lua_State *L) {
    const struct profiler_call *call = lua_touserdata(L, 1);
    call->optional->open_libraries(L);
    return 0;
}

/* The compiler's parameters get their defaults as its library opens. */
static unsigned find_code_limit(struct profiler_call *call) {
    static const int32_t unroll_limits[] = {4, 15, 3, 2}; /* then sizemcode, and maxmcode */
    const char *global = lcg_hook_owner(empty);
    if (!call->optional->open_libraries || lcg_protected_call(empty, open_libraries, call) != 0) {
        return 0;
    }
    for (unsigned at = 0; at < fields.dispatch; at += sizeof(int32_t)) {
        if (memcmp(global + at, unroll_limits, sizeof unroll_limits) == 0) {
            return at + sizeof unroll_limits + sizeof(int32_t);
        }
    }
    return 0;
}

static void learn(struct profiler_call *call, signal_handler *tick) {
    const uintptr_t *words = lcg_hook_owner(empty);
    unsigned first = 0, end = 0;
    tick(0);
    for (; end < GLOBAL_SIZE / sizeof *words &&
           (end - first < FEWEST_OPCODES || words[end] == words[first]);
         end++) {
        first = words[end] && words[end] == words[first] ? first : end;
    }
    if (end - first < FEWEST_OPCODES || !lcg_luajit_is_requested(empty)) {
        return;
    }
    fields.dispatch = first * sizeof *words;
    fields.opcodes = end - first;
    fields.to_callback = words[first];
    /* Between this field and the table lie 64 hot counts, and in OpenResty's fork a generator. */
    enum { NEAREST = 128, FARTHEST = 192 };
    for (unsigned at = fields.dispatch - NEAREST; at >= fields.dispatch - FARTHEST;
         at -= sizeof(int)) {
        if (*(const int *)((const char *)words + at) == CHECKS_ON_EACH_LINE) {
            fields.checks = at;
        }
    }
    lcg_luajit_withdraw_request(empty);
    fields.code_limit = find_code_limit(call);
    fields.proved = true;
}

/* A start does nothing while another state is being profiled, which tells us if one is. */
static const char *take(struct profiler_call *call, const struct layout *layout) {
    if (!empty && !(empty = luaL_newstate())) {
        return OUT_OF_MEMORY;
    }
    signal_handler *tick = lcg_ticker_shield(start, call);
    if (tick && !fields.proved && layout->vm_state && lcg_luajit_has_dispatch_mode()) {
        learn(call, tick);
    }
    return tick ? NULL : "LuaJIT's profiler is in use by another sampler";
}

const char *lcg_luajit_profiler_hold(const struct optional *optional, const struct layout *layout,
                                     profiler_callback *callback) {
    lcg_lock(&lock);
    const char *why_not = holds ? NULL : take(&(struct profiler_call){optional, callback}, layout);
    holds += !why_not;
    lcg_unlock(&lock);
    return why_not;
}

void lcg_luajit_profiler_release(const struct optional *optional) {
    lcg_lock(&lock);
    if (--holds == 0) {
        lcg_ticker_shield(stop, &(struct profiler_call){optional, NULL});
    }
    lcg_unlock(&lock);
}

/* The one field that this start changes from no checks to those on each line is the switch. */
bool lcg_luajit_profiler_start_timed(const struct optional *optional, lua_State *L,
                                     const char *mode, profiler_callback *callback) {
    enum { COMPILER_END = 4096 };
    const int *global = lcg_hook_owner(L);
    int before[COMPILER_END / sizeof *global];
    memcpy(before, global, sizeof before);
    optional->start_profiler(L, mode, callback, NULL);
    for (unsigned at = 0; !fields.checks && at < COUNT_OF(before); at++) {
        if (before[at] == CHECKS_NONE && global[at] == CHECKS_ON_EACH_LINE) {
            fields.checks = at * sizeof *global;
        }
    }
    return fields.checks != 0;
}

bool lcg_luajit_takes_requests(void) {
    return fields.proved;
}

/* Inside a handler of the VM's events no callback comes, and these entries would lead in a circle.
 */
void lcg_luajit_request(lua_State *L) {
    volatile uintptr_t *dispatch = (uintptr_t *)((char *)lcg_hook_owner(L) + fields.dispatch);
    if (!lcg_luajit_is_in_callback(L)) {
        lcg_luajit_flag_request(L);
        for (unsigned op = 0; op < fields.opcodes; op++) {
            __atomic_store_n(&dispatch[op], fields.to_callback, __ATOMIC_RELAXED);
        }
    }
    lcg_luajit_distrust_dispatch(L);
}

enum checks lcg_luajit_set_checks(lua_State *L, enum checks checks) {
    if (!fields.checks) {
        return checks;
    }
    int *field = (int *)((char *)lcg_hook_owner(L) + fields.checks), before = *field;
    *field = (int)checks;
    return (enum checks)before;
}

int32_t *lcg_luajit_code_limit(lua_State *L) {
    return fields.code_limit ? (int32_t *)((char *)lcg_hook_owner(L) + fields.code_limit) : NULL;
}
