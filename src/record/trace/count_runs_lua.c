/* The hook of run_hook.h, compiled for Lua 5.1 to 5.5. */
#define STEPS_LUAJIT false
#define RUN_COUNTERS lcg_lua_run_counters
#include "record/trace/run_hook.h"

/* Return events tell when C goes on, after Lua or after other C. */
const struct counting lcg_lua_run_counters[] = {
    {{on_plain_event, LUA_MASKCALL | LUA_MASKCOUNT, 1}, settle},
    {{on_metered_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1}, settle},
};
