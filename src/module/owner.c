/* Decides whose calls of the module count: the owner's, or the program's. */
#include "module/owner.h"

#include "base/text.h"
#include "module/steering.h"

void lcg_set_owner(lua_State *L, const char *owner) {
    struct holder *holder = lcg_holder(L);
    if (!holder->ignored_options.format) { /* for a stop with no start */
        lcg_settle_options(&holder->ignored_options);
    }
    if (!owner && holder->displaced_owner) {
        lcg_profiler_continue(holder->profiler, L);
        if (lcg_profiler_is_paused(
                holder->profiler)) { /* for the work on the key that came first */
            lcg_profiler_resume(holder->profiler, L, &(struct error){0});
        }
        owner = holder->displaced_owner;
        holder->displaced_owner = NULL;
    }
    holder->owner = owner;
    if (owner && lcg_if_running(L)) {
        lcg_profiler_own(holder->profiler, NULL, NULL);
    }
}

bool lcg_make_way(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    struct profiler *profiler = lcg_if_running(L);
    if (!profiler || !holder->owner || holder->displaced_owner ||
        lcg_equal(holder->owner, OWNER_IN_LOVE) || lcg_profiler_why_busy(profiler)) {
        return false;
    }
    lcg_profiler_suspend(profiler, L);
    holder->displaced_owner = holder->owner;
    holder->owner = NULL;
    return true;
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
