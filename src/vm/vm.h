/* What we know about the VM that hosts us, and the ways in which VMs differ. */
#ifndef LCG_VM_VM_H
#define LCG_VM_VM_H

#include "vm/builtins.h"
#include "vm/hook_gap.h"
#include "vm/optional.h"
#include "vm/private/glimpse.h"
#include "vm/private/hook_fields.h"
#include "vm/private/luajit_profiler.h"
#include "vm/private/luajit_snapshots.h"
#include "vm/private/objects.h"
#include "vm/private/stepping.h"

/* The built-ins that get a stand-in. */
enum original {
    ORIGINAL_SETHOOK,
    ORIGINAL_GETHOOK,
    ORIGINAL_JIT_STATUS,
    ORIGINAL_JIT_ON,
    ORIGINAL_JIT_OFF,
    ORIGINAL_JIT_FLUSH,
    ORIGINAL_JIT_ATTACH,
    ORIGINAL_EXIT,
    ORIGINAL_CREATE,
    ORIGINAL_WRAP,
    ORIGINAL_COUNT
};

struct vm {
    bool luajit;
    char name[64];
    struct optional optional;
    struct layout layout;
    struct stepping stepping;
    bool knows_bytecode; /* so bytecode.h may be used */
    struct builtins builtins;
    lua_CFunction originals[ORIGINAL_COUNT]; /* NULL for one that the VM lacks */
    lua_Hook debug_hook; /* what debug.sethook sets, or NULL if there is no such library */
    uintptr_t key_mask;
};

/* Studies a scratch state. False, with nothing to free, when memory runs out. */
bool lcg_vm_study(struct vm *vm);
void lcg_vm_free(struct vm *vm);

/* Studies another scratch state. False when memory runs out; else see its `proved`. */
bool lcg_vm_make_glimpser(const struct vm *vm, lua_State *main_thread, struct glimpser *glimpser);

/* Studies another scratch state. False when memory runs out; else see its `reader`. */
bool lcg_vm_study_objects(const struct vm *vm, struct object_layout *objects);

/* NULL if it is unknown. */
lua_State *lcg_vm_main_thread(const struct vm *vm, lua_State *L);

/* Whether a thread has frames that are neither suspended nor dead. */
bool lcg_vm_is_active(const struct vm *vm, lua_State *thread);

/* LuaJIT has one hook for all threads; the others have one for each. */
static inline bool lcg_vm_hooks_each_thread(const struct vm *vm) {
    return !vm->luajit;
}

/* LuaJIT sends no return event for a C function, and reports a tail call as a plain call. */
static inline bool lcg_vm_leaves_frames_silently(const struct vm *vm) {
    return VM_API == 501 && vm->luajit;
}

/* Names a frame of a thread for as long as that frame lives. Never 0. */
ALWAYS_INLINE uintptr_t lcg_frame_key(const struct vm *vm, const lua_Debug *frame) {
    return VM_API == 501 ? (uintptr_t)frame->i_ci & vm->key_mask : (uintptr_t)frame->i_ci;
}

/*
 * Makes `copy` stand for the same frame, for lua_getinfo or lcg_vm_caller, with nothing filled in.
 */
ALWAYS_INLINE void lcg_copy_frame(lua_Debug *copy, const lua_Debug *frame) {
    copy->i_ci = frame->i_ci;
}

/* lua_getstack starts from the top each time, which is quick enough this far. */
enum { SHALLOW_LEVELS = 4 };

/* Moves `frame` from level - 1 to `level`. False when there is no such frame. */
ALWAYS_INLINE bool lcg_vm_caller(const struct vm *vm, lua_State *L, int level, lua_Debug *frame) {
#if LUA_VERSION_NUM == 501
    /* Lua 5.1 invents a level for each tail call ever made. Its frames are numbered by depth. */
    if (!vm->luajit) {
        return --frame->i_ci > 0;
    }
    if (vm->stepping.proved && level > SHALLOW_LEVELS) {
        return lcg_luajit_step_out(L, frame);
    }
#else
    /* The first record is no frame, and has no link. */
    if (vm->layout.previous_call) {
        frame->i_ci = (void *)lcg_read_pointer(frame->i_ci, vm->layout.previous_call);
        return lcg_read_pointer(frame->i_ci, vm->layout.previous_call) != NULL;
    }
#endif
    return lua_getstack(L, level, frame);
}

#endif
