/*
 * The private fields behind lua_sethook. Sharing a hook needs the VM's countdown to the next count
 * event, which the API only resets, and a way to change a hook with no side effect.
 *
 * Their places are the same in every Lua state, and are kept for the whole process, since these
 * functions also serve signal handlers. Without a proof they fall back on the API.
 */
#ifndef LCG_VM_PRIVATE_HOOK_FIELDS_H
#define LCG_VM_PRIVATE_HOOK_FIELDS_H

#include "vm/private/layout.h"

struct hook {
    lua_Hook function;
    int mask, count;
};

/* May raise an error in `scratch`. */
void lcg_hook_fields_probe(const struct layout *layout, lua_State *scratch, bool luajit);

bool lcg_hook_fields_proved(void);

/* What the API reports. All zeroes if no hook is set. */
struct hook lcg_hook_of(lua_State *thread);

/* What holds the hook: the thread, or on LuaJIT its state. */
const void *lcg_hook_owner(lua_State *thread);

/* The instructions until the next count event. Without a proof, the whole count. */
int lcg_hook_countdown(lua_State *thread);

/* Where its owner keeps that. Needs the proof. */
unsigned lcg_hook_countdown_offset(void);

/* lua_sethook, with the first count event after `countdown` instructions. */
void lcg_set_hook(lua_State *thread, struct hook hook, int countdown);

/*
 * The same in constant time, and without the extra line event that lua_sethook can cause on Lua 5.2
 * and 5.3. The VM is not told, so the hook that lcg_set_hook last set must have counted.
 */
void lcg_write_hook(lua_State *thread, struct hook hook, int countdown);

/*
 * lua_sethook for a hook that is due at once, so that Lua 5.4 and 5.5 need tell only the innermost
 * frames. It must be called on the system's thread that runs this one, and not by a signal handler.
 */
void lcg_set_hook_near_top(lua_State *thread, struct hook hook);

/* For Lua 5.1 to 5.5, whose thread must be counting. Without a proof it does nothing. */
void lcg_add_return_events(lua_State *thread);

/*
 * Changes LuaJIT's hook but not its mask, which also says whether a hook is running: a change from
 * another thread could leave that set for good. False on the other VMs, or without a proof.
 */
bool lcg_luajit_swap_hook(lua_State *L, lua_Hook function, int count);

/* These two need the proof. The second is for Lua 5.1 to 5.3, and is false in a finalizer or hook.
 */
bool lcg_luajit_is_in_finalizer(lua_State *L);
bool lcg_hooks_are_allowed(lua_State *L);

/* Where 64-bit LuaJIT keeps the running thread, and after it the base of the running trace; or 0.
 */
unsigned lcg_luajit_running_thread_offset(void);

/*
 * LuaJIT's profiler asks for its callback by a flag, and by rewriting the interpreter's dispatch
 * table. The VM keeps a note of that table, and rewrites it only when the note is out of date.
 */

/* Whether that note has been found. The next four need it. */
bool lcg_luajit_has_dispatch_mode(void);

bool lcg_luajit_is_requested(lua_State *L);
void lcg_luajit_flag_request(lua_State *L);

/* Clears the flag, and has the whole table written now. */
void lcg_luajit_withdraw_request(lua_State *L);

/* Makes LuaJIT look for the handlers of its events again, as jit.attach does. */
void lcg_luajit_forget_handlers(lua_State *L);

/* Between true and false, a flush does nothing, as in a finalizer. False if nothing was changed. */
bool lcg_luajit_spare_traces(lua_State *L, bool spares);

/* Makes LuaJIT rewrite the whole table at its next update, such as a change of hooks. */
void lcg_luajit_distrust_dispatch(lua_State *L);

/* Whether LuaJIT is calling its profiler's callback, or a handler of the compiler's events. */
bool lcg_luajit_is_in_callback(lua_State *L);

#endif
