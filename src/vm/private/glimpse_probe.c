/* Finds what glimpse.h needs in a scratch state, and tries a glimpse there. */
#include "vm/private/glimpse.h"
#include "vm/private/hook_fields.h"
#include "vm/private/probe.h"

struct trial {
    struct glimpser *glimpser;
    uintptr_t outermost; /* the probe's own place on the C stack */
    lua_Alloc allocate;
    void *data;
    struct landmarks *freeing; /* gets the callers of each block that is freed */
    struct landmarks resizing; /* those that free blocks for others than the collector */
    uint8_t in_hook[512];      /* a thread's bytes */
    bool saw_itself;
};

static void note_callers(struct trial *trial, struct landmarks *landmarks,
                         struct native_frame frame) {
    const struct glimpser *glimpser = trial->glimpser;
    struct peek peek;
    lcg_peek_begin(&peek);
    peek.sure_start = frame.registers[STACK_REGISTER];
    peek.sure_end = trial->outermost;
    for (uintptr_t function = 0; landmarks->count < MAX_LANDMARKS &&
                                 frame.registers[STACK_REGISTER] < trial->outermost &&
                                 (function = lcg_function_of(&glimpser->unwinder, &frame));) {
        if (!lcg_is_landmark(landmarks, function) && !lcg_is_landmark(&trial->resizing, function)) {
            landmarks->starts[landmarks->count++] = function;
        }
        if (!lcg_unwind(&glimpser->unwinder, &frame, &peek)) {
            break;
        }
    }
    lcg_peek_end(&peek);
}

static NO_INLINE void *note_freeing(void *data, void *block, size_t old_size, size_t size) {
    struct trial *trial = data;
    if (block && size == 0 && trial->freeing) {
        note_callers(trial, trial->freeing, CALLERS_FRAME());
    }
    return trial->allocate(trial->data, block, old_size, size);
}

static NO_INLINE int note_interpreter(lua_State *L) {
    struct trial *trial = lcg_probe_data(L);
    note_callers(trial, &trial->glimpser->interpreter, CALLERS_FRAME());
    return 0;
}

static void collect(struct trial *trial, lua_State *scratch, int how) {
    enum { STEP_KILOBYTES = 1000 };
    lua_newtable(scratch);
    lua_pop(scratch, 1);
    trial->freeing = &trial->glimpser->collector;
    lua_gc(scratch, how, STEP_KILOBYTES);
    trial->freeing = NULL;
}

/* The collector is whatever frees a block in a collection, but not when a table grows. */
static NO_INLINE int learn_collector(lua_State *scratch) {
    struct trial *trial = lua_touserdata(scratch, 1);
    trial->outermost = (uintptr_t)__builtin_frame_address(0);
    lua_gc(scratch, LUA_GCSTOP, 0);
    lua_newtable(scratch);
    trial->freeing = &trial->resizing;
    for (int key = -1; key > -4; key--) {
        lua_pushboolean(scratch, true);
        lua_rawseti(scratch, -2, key);
    }
    trial->freeing = NULL;
    collect(trial, scratch, LUA_GCCOLLECT);
    collect(trial, scratch, LUA_GCSTEP);
#if LUA_VERSION_NUM >= 504
    lua_gc(scratch, LUA_GCGEN, 0, 0);
    collect(trial, scratch, LUA_GCSTEP);
    collect(trial, scratch, LUA_GCCOLLECT);
#endif
    return 0;
}

static void copy_thread(lua_State *L, lua_Debug *event) {
    struct trial *trial = lcg_probe_data(L);
    const struct thread_block *block = &trial->glimpser->layout->thread;
    (void)event;
    memcpy(trial->in_hook, L, MIN(block->size - block->offset, sizeof trial->in_hook));
}

/* Only one byte of a thread goes from 0 to 1 between the hook of a call and its function. */
static int find_fields(lua_State *L) {
    struct trial *trial = lcg_probe_data(L);
    struct glimpser *glimpser = trial->glimpser;
    const struct thread_block *block = &glimpser->layout->thread;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    unsigned flags = 0;
    for (unsigned at = 0; at < MIN(block->size - block->offset, sizeof trial->in_hook); at++) {
        if (trial->in_hook[at] == 0 && ((const uint8_t *)L)[at] == 1) {
            glimpser->allows_hooks = flags++ ? 0 : at;
        }
        uintptr_t word = at % sizeof word ? 0 : (uintptr_t)lcg_read_pointer(L, at);
        if (!glimpser->entry && word > here && word < trial->outermost) {
            glimpser->entry = at;
        }
    }
    return 0;
}

static int glimpse_itself(lua_State *L) {
    struct trial *trial = lcg_probe_data(L);
    struct glimpse glimpse;
    lua_Debug caller;
    lcg_glimpse(trial->glimpser, &glimpse, NULL);
    lua_getstack(L, 1, &caller);
    lua_getinfo(L, "f", &caller);
    trial->saw_itself = glimpse.thread == L && glimpse.native_count == 1 &&
                        glimpse.natives[0].code == (uintptr_t)glimpse_itself &&
                        glimpse.frame == lcg_event_key(trial->glimpser->luajit, &caller) &&
                        glimpse.closure == lua_topointer(L, -1) && !glimpse.hooks_are_off;
    return 0;
}

static void call(struct trial *trial, lua_State *thread, const char *source, lua_CFunction function,
                 lua_Hook hook) {
    lcg_probe_load(thread, source);
    lua_pushcfunction(thread, function);
    lcg_probe_call(thread, 1, 0, trial, hook, LUA_MASKCALL);
}

static bool sees_status(lua_State *scratch) {
    lcg_probe_run(scratch,
                  "local c = coroutine.create(function() coroutine.yield() end)"
                  " coroutine.resume(c) return c",
                  1);
    return ((const uint8_t *)lua_tothread(scratch, 1))[THREAD_STATUS] == LUA_YIELD &&
           ((const uint8_t *)scratch)[THREAD_STATUS] == 0;
}

/* As a trace begins, the compiler's fields have its thread and function, and say "recording". */
static int on_trace_start(lua_State *L) {
    enum { FUNCTION_ARGUMENT = 3, FUNCTION = 16, STATE = 108, RECORDING = 0x11, LAST = 4096 };
    struct glimpser *glimpser = lua_touserdata(L, lua_upvalueindex(1));
    const char *global = lcg_read_pointer(L, LJ_THREAD_GLOBAL);
    for (unsigned at = 0; !glimpser->compiler && at < LAST; at += LJ_SLOT) {
        if (lcg_read_pointer(global, at) == lua_touserdata(L, lua_upvalueindex(2)) &&
            lcg_read_pointer(global, at + FUNCTION) == lua_topointer(L, FUNCTION_ARGUMENT) &&
            global[at + STATE] == RECORDING) {
            glimpser->compiler = at + STATE;
        }
    }
    return 0;
}

/* The loop ends while it is being recorded, so no machine code is made. */
static void find_compiler(struct glimpser *glimpser, lua_State *scratch) {
    lcg_probe_load(scratch, "if not jit.status() then return end jit.opt.start 'hotloop=1'"
                            " jit.attach(..., 'trace') for _ = 1, 2 do end"
                            " jit.attach((...)) jit.off()");
    lua_pushlightuserdata(scratch, glimpser);
    lua_pushlightuserdata(scratch, scratch);
    lua_pushcclosure(scratch, on_trace_start, 2);
    lua_call(scratch, 1, 0);
}

NO_INLINE void lcg_glimpser_probe(struct glimpser *glimpser, lua_State *scratch) {
    enum { STACK_IN_USE = 1 << 20 };
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    struct trial trial = {glimpser, .outermost = here};
    lcg_unwinder_init(&glimpser->unwinder, (uintptr_t)lua_sethook,
                      (uintptr_t)lua_getallocf(glimpser->main_thread, NULL));
    call(&trial, scratch, "local f = ... f()", note_interpreter, NULL);
    if (glimpser->luajit) {
        glimpser->entry = lcg_luajit_running_thread_offset() ? LJ_THREAD_C_FRAME : 0;
        find_compiler(glimpser, scratch);
    } else {
        lua_State *thread = lcg_layout_new_thread(scratch, &(struct thread_block){0});
        call(&trial, thread, "local f = ... f()", find_fields, copy_thread);
    }
    if (!glimpser->entry ||
        !(glimpser->luajit || (glimpser->allows_hooks && sees_status(scratch)))) {
        return;
    }
    struct glimpser tried = *glimpser;
    tried.main_thread = scratch;
    tried.stack = (struct stack_bounds){here - STACK_IN_USE, UINTPTR_MAX};
    trial.glimpser = &tried;
    call(&trial, scratch, "local f = ... coroutine.wrap(function() f() end)()", glimpse_itself,
         NULL);

    trial.glimpser = glimpser;
    trial.allocate = lua_getallocf(scratch, &trial.data);
    lua_setallocf(scratch, note_freeing, &trial);
    int status = lcg_protected_call(scratch, learn_collector, &trial);
    lua_setallocf(scratch, trial.allocate, trial.data);
    glimpser->proved = trial.saw_itself && status == 0;
}
