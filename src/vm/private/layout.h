/*
 * The few facts that Lua's API does not give. Each comes from a private field, whose place is
 * first proved in a scratch state. An offset of 0 means that the proof failed.
 */
#ifndef LCG_VM_PRIVATE_LAYOUT_H
#define LCG_VM_PRIVATE_LAYOUT_H

#include <string.h>

#include "vm/compat.h"

/* How Lua 5.1 to 5.5 allocates a thread. */
struct thread_block {
    unsigned size, offset; /* of the block, and of the thread in it */
    unsigned allocations;  /* that make it whole, this first one included */
};

struct layout {
    bool narrow;             /* references take 32 bits */
    unsigned prototype;      /* in a closure; on LuaJIT it points at the bytecode */
    unsigned builtin_number; /* in a LuaJIT function */
    unsigned global;         /* in a thread */
    unsigned main_to_global; /* the two are allocated together */
    unsigned vm_state;       /* in what the threads of a LuaJIT state share */
    unsigned c_frame;        /* in a LuaJIT thread */
    unsigned saved_pc;       /* in that C frame */
    bool has_old_opcodes;    /* those of LuaJIT 2.0 */
    bool called_function;    /* Lua 5.1 to 5.5: lcg_called_code works */
    unsigned previous_call;  /* Lua 5.2 and later: in the record of a call */
    unsigned native_code;    /* Lua 5.1 and LuaJIT: in a C closure */
    bool stack_pointers;     /* lcg_thread_points_into works */
    struct thread_block thread;
};

/* A function as it is read from its frame. */
struct callee {
    const void *value;
    const void *prototype; /* NULL for a C function */
    uintptr_t native_code; /* as from lcg_native_code */
};

/* May raise an error in `scratch`. */
void lcg_layout_probe(struct layout *layout, lua_State *scratch, bool luajit);

/*
 * Pushes a new thread whose padding is zeroes, so that a probe may search it. May raise an error.
 */
lua_State *lcg_layout_new_thread(lua_State *scratch, struct thread_block *block);

ALWAYS_INLINE const char *lcg_read_pointer(const void *object, size_t offset) {
    const char *pointer;
    memcpy(&pointer, (const char *)object + offset, sizeof pointer);
    return pointer;
}

ALWAYS_INLINE uint32_t lcg_read_int(const void *object, size_t offset) {
    uint32_t value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

ALWAYS_INLINE const char *lcg_read_reference(const struct layout *layout, const void *object,
                                             size_t offset) {
    if (UNLIKELY(layout->narrow)) {
        uint32_t address;
        memcpy(&address, (const char *)object + offset, sizeof address);
        return (const char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    }
    return lcg_read_pointer(object, offset);
}

/* What all threads of a Lua state share, which tells that state from others. Needs `global`. */
ALWAYS_INLINE const void *lcg_global_of(const struct layout *layout, lua_State *thread) {
    return lcg_read_reference(layout, thread, layout->global);
}

/* Where Lua 5.1 to 5.5 usually keep it. A hook that has no layout at hand can read it there. */
enum { USUAL_GLOBAL = (VM_API == 501 ? 4 : 3) * sizeof(void *) };

/* The record of the running call comes next. */
enum { CURRENT_CALL = USUAL_GLOBAL + sizeof(void *) };

static inline bool lcg_has_usual_global(const struct layout *layout) {
    return layout->global == USUAL_GLOBAL && !layout->narrow;
}

/* Only for a hook that is set where lcg_has_usual_global holds. */
ALWAYS_INLINE const void *lcg_usual_global_of(lua_State *thread) {
    return lcg_read_pointer(thread, USUAL_GLOBAL);
}

/* What all closures of one Lua function share, or else the closure itself. */
ALWAYS_INLINE const void *lcg_prototype(const struct layout *layout, const void *closure) {
    return layout->prototype ? lcg_read_reference(layout, closure, layout->prototype) : closure;
}

/* What identifies the code of the C function at `index`. LuaJIT's built-ins have no address. */
ALWAYS_INLINE uintptr_t lcg_native_code(const struct layout *layout, lua_State *L, int index) {
    if (layout->builtin_number) {
        uint8_t number = ((const uint8_t *)lua_topointer(L, index))[layout->builtin_number];
        if (number > 1) {
            return number;
        }
    }
    return (uintptr_t)lua_tocfunction(L, index);
}

/* Makes the C closure at `index` run other code from now on. False if that cannot be done. */
bool lcg_replace_native_code(const struct layout *layout, lua_State *L, int index,
                             lua_CFunction code);

/*
 * To be called by a hook on a thread that may have been suspended. Up to Lua 5.4.2, coroutine.close
 * runs __close handlers with the status still "yielded". The VM then takes any count event for a
 * hook that has yielded, and abandons the handler. This clears the status, as later versions do.
 */
static inline void lcg_mend_closing_thread(const struct layout *layout, lua_State *L) {
    enum { STATUS = sizeof(void *) + 2 };
    if (VM_API == 504 && layout->thread.size && lua_status(L) == LUA_YIELD &&
        ((uint8_t *)L)[STATUS] == LUA_YIELD) {
        ((uint8_t *)L)[STATUS] = 0;
    }
}

/* Whether the block is the thread's stack. Needs `stack_pointers`. */
bool lcg_thread_points_into(lua_State *L, uintptr_t block, size_t size);

/* In a call event: the address of a C function, and for a Lua function some other address. */
ALWAYS_INLINE uintptr_t lcg_called_code(const struct layout *layout, lua_State *L,
                                        const lua_Debug *event) {
    enum { WORD = sizeof(void *), LIGHT_FUNCTION = 0x16 };
#if LUA_VERSION_NUM == 501
    const char *slot = lcg_read_pointer(lcg_read_pointer(L, CURRENT_CALL), WORD);
    (void)event;
#else
    const char *slot = lcg_read_pointer(event->i_ci, 0);
    (void)L;
#endif
    const char *value = lcg_read_pointer(slot, 0);
    return (uintptr_t)(slot[WORD] == LIGHT_FUNCTION ? value
                                                    : lcg_read_pointer(value, layout->prototype));
}

/* What came just before the instruction that LuaJIT's profiler has stopped at. */
enum whence { WHENCE_UNKNOWN, WHENCE_CALL, WHENCE_C_CALLER };

/* For a call, sets its line. */
enum whence lcg_luajit_whence(const struct layout *layout, lua_State *L, int *line);

/*
 * What LuaJIT is doing, as the letter which its profiler would give: N for compiled code, I, C, G
 * for the collector or J for the compiler. Needs `vm_state`. A signal handler may call it.
 */
int lcg_luajit_activity(const struct layout *layout, lua_State *L);

/* For Lua 5.1 and LuaJIT. NULL if it is unknown. */
lua_State *lcg_layout_main_thread(const struct layout *layout, lua_State *L);

/* In LuaJIT's count hook: the instruction that is about to run. Needs `saved_pc`. */
ALWAYS_INLINE const uint32_t *lcg_luajit_instruction(const struct layout *layout, lua_State *L) {
    const char *frame = lcg_read_pointer(L, layout->c_frame);
    frame -= (uintptr_t)frame & 3; /* flags */
    return (const uint32_t *)lcg_read_reference(layout, frame, layout->saved_pc) - 1;
}

/* In LuaJIT's count hook: the stack index of the value about to be tail-called, or 0. */
int lcg_luajit_tail_callee(const struct layout *layout, lua_State *L);

#endif
