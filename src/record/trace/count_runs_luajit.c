/* The hook of run_hook.h, compiled for LuaJIT. */
#include "vm/compat.h"

#if VM_MAY_BE_LUAJIT

#define STEPS_LUAJIT true
#define RUN_COUNTERS lcg_luajit_run_counters
#include "record/trace/run_hook.h"

/* LuaJIT sends a return event only with a count event, so it would tell nothing. */
const struct counting lcg_luajit_run_counters[] = {
    {{on_plain_event, LUA_MASKCALL | LUA_MASKCOUNT, 1}, settle},
    {{on_metered_event, LUA_MASKCALL | LUA_MASKCOUNT, 1}, settle},
};

#endif
