/* How each version spells the functions by which C enters Lua, for code that passes calls on. */
#ifndef LCG_VM_ENTRY_POINTS_H
#define LCG_VM_ENTRY_POINTS_H

#include "vm/compat.h"

#if LUA_VERSION_NUM == 501
#define VM_RESUME_PARAMETERS lua_State *L, int arguments
#define VM_RESUME_ARGUMENTS L, arguments
#define VM_RESUMER NULL
#elif LUA_VERSION_NUM < 504
#define VM_RESUME_PARAMETERS lua_State *L, lua_State *from, int arguments
#define VM_RESUME_ARGUMENTS L, from, arguments
#define VM_RESUMER from
#else
#define VM_RESUME_PARAMETERS lua_State *L, lua_State *from, int arguments, int *results
#define VM_RESUME_ARGUMENTS L, from, arguments, results
#define VM_RESUMER from
#endif

#if LUA_VERSION_NUM == 501
#define VM_PCALL lua_pcall
#define VM_PCALL_NAME "lua_pcall"
#define VM_CALL lua_call
#define VM_CALL_NAME "lua_call"
#define VM_CONTINUATION_PARAMETERS
#define VM_CONTINUATION_ARGUMENTS
#else
#define VM_PCALL lua_pcallk
#define VM_PCALL_NAME "lua_pcallk"
#define VM_CALL lua_callk
#define VM_CALL_NAME "lua_callk"
#if LUA_VERSION_NUM == 502
#define VM_CONTINUATION_PARAMETERS , int context, lua_CFunction continuation
#else
#define VM_CONTINUATION_PARAMETERS , lua_KContext context, lua_KFunction continuation
#endif
#define VM_CONTINUATION_ARGUMENTS , context, continuation
#endif

#endif
