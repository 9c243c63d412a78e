/* The table holds its routines, so that they are not swept. */
#include "record/state/inlined.h"

static struct inlined_function *function_at(const struct inlined_functions *inlined, uint32_t row) {
    return (struct inlined_function *)lcg_table_row(&inlined->by_prototype, row);
}

void lcg_inlined_note(struct inlined_functions *inlined, struct catalog *catalog, lua_State *L) {
    const void *prototype = lcg_prototype(&catalog->vm->layout, lua_topointer(L, -1));
    struct routine *routine = lcg_catalog_function(catalog, L);
    inlined->by_prototype.width = sizeof(struct inlined_function) / sizeof(uint64_t);
    uint32_t row =
        routine ? lcg_table_add(&inlined->by_prototype, lcg_key_of_pointer(prototype)) : NONE;
    if (row == NONE) {
        return;
    }
    struct inlined_function *function = function_at(inlined, row);
    if (function->routine) {
        function->routine->holders--;
    }
    routine->holders++;
    *function = (struct inlined_function){routine, lcg_code_of(true, prototype), ++inlined->notes};
}

const struct inlined_function *lcg_inlined_find(const struct inlined_functions *inlined,
                                                uintptr_t instruction) {
    const struct inlined_function *latest = NULL;
    for (uint32_t row = 0; row < inlined->by_prototype.count; row++) {
        const struct inlined_function *function = function_at(inlined, row);
        if (instruction >= (uintptr_t)(function->code.start - 1) &&
            instruction < (uintptr_t)function->code.end &&
            (!latest || function->serial > latest->serial)) {
            latest = function;
        }
    }
    return latest;
}

void lcg_inlined_clear(struct inlined_functions *inlined) {
    for (uint32_t row = 0; row < inlined->by_prototype.count; row++) {
        function_at(inlined, row)->routine->holders--;
    }
    lcg_table_free(&inlined->by_prototype);
}
