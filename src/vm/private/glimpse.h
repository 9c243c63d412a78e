/*
 * A glimpse notes where a Lua state is at any moment, from a signal handler or another thread. The
 * stack may be moving then, so every read may fail or be stale. A glimpse therefore holds only
 * numbers, to be checked against the real stack at the next safe point and never followed.
 */
#ifndef LCG_VM_PRIVATE_GLIMPSE_H
#define LCG_VM_PRIVATE_GLIMPSE_H

#include "os/threads.h"
#include "os/unwind.h"
#include "vm/allocator.h"
#include "vm/builtins.h"
#include "vm/private/bytecode.h"

enum { MAX_NATIVE_CALLS = 5, MAX_PLACES = KEPT_COUNT + 1 };

struct native_call {
    uintptr_t code; /* as from lcg_native_code */
    const void *value;
};

struct glimpse {
    char activity;      /* a letter, as from lcg_luajit_activity */
    lua_State *thread;  /* the running one, or NULL if the host is at its own work */
    lua_State *resumer; /* or NULL. These two are alive for as long as a signal handler runs. */

    /* The C functions on top of its stack, innermost first, and the Lua function below them. */
    struct native_call natives[MAX_NATIVE_CALLS];
    uint8_t native_count;
    bool has_only_natives;
    uintptr_t frame; /* as from lcg_frame_key, or 0 if it is unknown */
    const void *closure;

    /* Words that may point just after the running instruction, the likeliest first. */
    uintptr_t places[MAX_PLACES];
    uint8_t place_count;
    bool is_in_helper;     /* that instruction has called out, and so is not a jump */
    bool is_last_call;     /* compiled code is in a call that ends its run, as an FFI call does */
    bool is_of_allocation; /* so the instruction is in its helper for certain */
    bool hooks_are_off;    /* Lua 5.1 to 5.5: a finalizer or a hook is running */
};

enum { MAX_LANDMARKS = 16 };

/* Native functions of the VM, by where they begin. */
struct landmarks {
    uintptr_t starts[MAX_LANDMARKS];
    unsigned count;
};

bool lcg_is_landmark(const struct landmarks *landmarks, uintptr_t function);

/* What it takes to glimpse one Lua state. */
struct glimpser {
    _Atomic(lua_State *) last_seen; /* running, by a hook; it may have been freed since */
    bool proved, luajit;
    const struct layout *layout;
    const struct builtins *builtins;
    lua_State *main_thread;
    struct stack_bounds stack; /* of the system's thread that is sampled; the user sets it */

    unsigned entry;        /* in a thread: an address on the C stack, while it runs or waits */
    unsigned allows_hooks; /* Lua 5.1 to 5.5: in a thread */
    unsigned traces;       /* LuaJIT: in the global state, once a trace has been met */
    unsigned compiler;     /* LuaJIT: in the global state, a byte that is 0 while that is idle */
    struct unwinder unwinder;
    struct landmarks interpreter, collector;
};

enum { THREAD_STATUS = VM_API == 503 ? 12 : VM_API >= 505 ? 11 : 10 };

/*
 * Proves the rest, given the fields from `luajit` to `main_thread`. The bytecode must be known, and
 * the libraries open in `scratch`, where it may raise an error.
 */
void lcg_glimpser_probe(struct glimpser *glimpser, lua_State *scratch);

/* `context` is a signal handler's on the sampled thread, or NULL on another. */
void lcg_glimpse(struct glimpser *glimpser, struct glimpse *glimpse, const void *context);

/*
 * The same from inside the allocator, on any thread of the system. `is_at_home` if that is the one
 * on which the state was last seen running.
 */
void lcg_glimpse_allocation(struct glimpser *glimpser, struct glimpse *glimpse,
                            const struct allocation *change, bool is_at_home);

/* The instruction of that function which was running, or NULL if none was. `now` is the one that
 * it is about to run, or NULL. */
const uint32_t *lcg_glimpsed_instruction(bool luajit, const struct glimpse *glimpse,
                                         const void *prototype, const uint32_t *now);

/* Lua 5.1 to 5.5: makes the rest of the running finalizer call hooks. */
static inline void lcg_allow_hooks(const struct glimpser *glimpser, lua_State *thread) {
    ((volatile uint8_t *)thread)[glimpser->allows_hooks] = 1;
}

#endif
