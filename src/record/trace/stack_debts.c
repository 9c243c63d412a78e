/* Keeps, for each thread, the size that its stack would have had without the hook. */
#include "record/trace/stack_debts.h"

struct debt {
    uint64_t bytes;
    uint64_t old_size; /* usable bytes before the growth */
    uint64_t stack;    /* the new block, since a collection may shrink it or free the thread */
};

static struct debt *debt_of(const struct stack_debts *debts, lua_State *L) {
    uint32_t row = lcg_table_find(&debts->by_thread, lcg_key_of_pointer(L));
    return row == NONE ? NULL : (struct debt *)lcg_table_row(&debts->by_thread, row);
}

static size_t slot_size(const struct vm *vm) {
    return vm->luajit ? LJ_SLOT : VALUE_SIZE;
}

int64_t lcg_defer_stack_growth(struct stack_debts *debts, const struct allocations *allocations,
                               const struct vm *vm, lua_State *L) {
    size_t growth = lcg_last_stack_growth(allocations, &vm->layout, L);
    debts->by_thread.width = sizeof(struct debt) / sizeof(uint64_t);
    struct debt *debt =
        growth && vm->stepping.proved
            ? (struct debt *)lcg_table_values(&debts->by_thread, lcg_key_of_pointer(L))
            : NULL;
    if (!debt) {
        return (int64_t)growth;
    }
    /* A stack has a few slots to spare. It doubles, except on Lua 5.5. */
    size_t old_size = allocations->last_size - lcg_spare_slots(vm->luajit) * slot_size(vm);
    old_size = VM_API >= 505 && growth < old_size ? old_size - growth : old_size / 2;
    /* A call asks for a little more than a hook sees in use: its arguments, and on LuaJIT a link.
     */
    old_size -= (vm->luajit ? 3 : VM_API <= 503) * slot_size(vm);
    uint64_t proved = old_size > debt->old_size ? debt->bytes : 0;
    *debt = (struct debt){growth, old_size, allocations->last_block};
    debts->thread = NULL;
    return (int64_t)growth - (int64_t)proved;
}

static bool calls_c(lua_State *L, lua_Debug *event) {
    bool is_c = lcg_is_call_event(event) && lua_getinfo(L, "f", event) && lua_tocfunction(L, -1);
    lua_pop(L, lcg_is_call_event(event));
    return is_c;
}

uint64_t lcg_collect_stack_debt(struct stack_debts *debts, const struct vm *vm, lua_State *L,
                                lua_Debug *event) {
    struct debt *debt = debt_of(debts, L);
    size_t room_for_c = LUA_MINSTACK * slot_size(vm);
    uint64_t due = 0;
    if (debt && debt->stack != (uintptr_t)lcg_stack_of(vm->luajit, L)) {
        debt->bytes = 0;
    } else if (debt && debt->bytes > 0 &&
               lcg_stack_in_use(vm->luajit, L) + (calls_c(L, event) ? room_for_c : 0) >=
                   debt->old_size) {
        due = debt->bytes;
        debt->bytes = 0;
    }
    debts->thread = L;
    debts->safe_use =
        debt && debt->bytes > 0 ? debt->old_size - MIN(debt->old_size, room_for_c + 1) : SIZE_MAX;
    return due;
}
