/* Sets the flag by which the compiler asks itself for a snapshot, as it does after a store. */
#include "vm/private/luajit_snapshots.h"

#include "base/text.h"
#include "vm/private/stepping.h"

/* The compiler's fields, counted from the function that it is in. */
enum { INSTRUCTION = -8, PROTOTYPE = 8, FRAME = 16, FRAME_SLOT = 32, NEEDS_SNAPSHOT = 37 };

enum { COMPILER_END = 4096 };

static bool are_compilers_fields(const char *fields, const void *function, const uint32_t *header,
                                 const uint32_t *instruction) {
    uintptr_t slots = (uintptr_t)lcg_read_pointer(fields, FRAME) -
                      lcg_read_int(fields, FRAME_SLOT) * sizeof(uint32_t);
    return lcg_read_pointer(fields, 0) == function &&
           lcg_read_pointer(fields + INSTRUCTION, 0) == (const char *)instruction &&
           lcg_read_pointer(fields, PROTOTYPE) == (const char *)header - LJ_PROTOTYPE_SIZE &&
           slots - (uintptr_t)fields < COMPILER_END && (uint8_t)fields[NEEDS_SNAPSHOT] <= 1;
}

/* A string is no matter: made again, it is the same object. */
static bool makes_object(const struct builtins *builtins, uintptr_t code) {
    const char *name = lcg_native_builtin(builtins, code).name;
    return name && (lcg_equal(name, "table.new") ||
                    (lcg_starts_with(name, "ffi.") && !lcg_ends_with(name, "index")));
}

void lcg_snapshot_after_allocation(struct snapshot_taker *taker, const struct layout *layout,
                                   const struct builtins *builtins, lua_State *L) {
    enum { FUNCTION = 2, POSITION };
    bool is_due = taker->has_allocated;
    if (lua_iscfunction(L, FUNCTION) || !lua_isfunction(L, FUNCTION)) {
        taker->has_allocated = lua_iscfunction(L, FUNCTION) &&
                               makes_object(builtins, lcg_native_code(layout, L, FUNCTION));
        return;
    }
    const void *function = lua_topointer(L, FUNCTION);
    const uint32_t *header = lcg_prototype(layout, function);
    const uint32_t *instruction = header + lua_tointeger(L, POSITION);
    char *global = (char *)lcg_global_state(true, L);
    for (unsigned at = LJ_SLOT; !taker->function && at < COMPILER_END; at += LJ_SLOT) {
        taker->function = are_compilers_fields(global + at, function, header, instruction) ? at : 0;
    }
    if (!taker->function ||
        !are_compilers_fields(global + taker->function, function, header, instruction)) {
        return;
    }
    if (is_due && instruction != header) {
        global[taker->function + NEEDS_SNAPSHOT] = 1;
    }
    taker->has_allocated = (*instruction & 0xff) == LJ_TNEW || (*instruction & 0xff) == LJ_TDUP;
}
