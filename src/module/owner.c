/* Decides whose calls of the module count: the owner's, or the program's. */
#include "module/owner.h"

#include "module/steering.h"

void lcg_set_owner(lua_State *L, const char *owner) {
    struct holder *holder = lcg_holder(L);
    if (!holder->ignored_options.format) { /* for a stop with no start */
        lcg_settle_options(&holder->ignored_options);
    }
    holder->owner = owner;
    if (owner && lcg_if_running(L)) {
        lcg_profiler_own(holder->profiler, NULL, NULL);
    }
}

/* integrations.c gives its copies an upvalue. */
bool lcg_is_owners_copy(lua_State *L) {
    return lua_istable(L, lua_upvalueindex(1));
}

bool lcg_defers_to_owner(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    if (lcg_is_owners_copy(L)) {
        return false;
    }
    if (holder->owner && !holder->told_of_owner) {
        holder->told_of_owner = true;
        lcg_notice("%s is recording, so the program's own start and stop do nothing.",
                   holder->owner);
    }
    return holder->owner || holder->start_ignored;
}
