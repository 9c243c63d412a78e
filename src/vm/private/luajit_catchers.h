/* What would catch an error in LuaJIT, read from its frames. Needs `knows_bytecode`. */
#ifndef LCG_VM_PRIVATE_LUAJIT_CATCHERS_H
#define LCG_VM_PRIVATE_LUAJIT_CATCHERS_H

#include "vm/private/layout.h"

enum error_route {
    ERROR_MEETS_LUA,   /* a function or instruction runs while a Lua frame is on the stack */
    ERROR_ENDS_THREAD, /* it goes on to whoever resumed the coroutine */
    ERROR_REACHES_HOST /* or it cannot be told */
};

/* Of an error that is raised in the thread now. */
enum error_route lcg_luajit_error_route(lua_State *thread);

#endif
