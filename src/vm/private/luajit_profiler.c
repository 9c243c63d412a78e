/* Finds LuaJIT's static record of its profiler by the values that we have just given it. */
#include "vm/private/luajit_profiler.h"

#include <stdatomic.h>

#include "os/static_data.h"

/* The first fields of that record. LuaJIT clears the first when the profiler stops. */
struct profiler_record {
    uintptr_t global, callback, data;
};

static _Atomic(const volatile struct profiler_record *) located;

void lcg_luajit_profiler_locate(const struct layout *layout, lua_State *scratch, uintptr_t handler,
                                profiler_callback *callback, const void *data) {
    const volatile uintptr_t *pair =
        layout->global ? lcg_find_static_pair(handler, (uintptr_t)callback, (uintptr_t)data) : NULL;
    if (pair && pair[-1] == (uintptr_t)lcg_global_of(layout, scratch)) {
        located = (const volatile struct profiler_record *)(pair - 1);
    }
}

bool lcg_luajit_profiler_is_located(void) {
    return located != NULL;
}

uintptr_t lcg_luajit_profiler_callback(void) {
    const volatile struct profiler_record *record = located;
    return record && record->global ? record->callback : 0;
}
