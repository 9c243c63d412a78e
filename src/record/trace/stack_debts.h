/*
 * A hook needs room on the stack, so under one a stack grows early, or where it never would have.
 * Growth just before an event is therefore a *debt* of its thread, which is charged when the
 * program's own frames would no longer have fitted.
 */
#ifndef LCG_RECORD_TRACE_STACK_DEBTS_H
#define LCG_RECORD_TRACE_STACK_DEBTS_H

#include "base/table.h"
#include "vm/allocator.h"
#include "vm/vm.h"

/* Starts as zeroes. */
struct stack_debts {
    struct table by_thread;
    const lua_State *thread; /* the last that was looked at */
    size_t safe_use;         /* of its stack, up to which nothing is due */
};

/* Takes out of the allocator's last request what has only been the growth of L's stack. Returns
 * that, less any older debt that it proves. */
int64_t lcg_defer_stack_growth(struct stack_debts *debts, const struct allocations *allocations,
                               const struct vm *vm, lua_State *L);

/* For any event. */
ALWAYS_INLINE bool lcg_may_owe_stack(const struct stack_debts *debts, bool luajit, lua_State *L) {
    return debts->by_thread.count > 0 &&
           (L != debts->thread || lcg_stack_in_use(luajit, L) > debts->safe_use);
}

/* Returns the bytes that have become due. */
uint64_t lcg_collect_stack_debt(struct stack_debts *debts, const struct vm *vm, lua_State *L,
                                lua_Debug *event);

#endif
