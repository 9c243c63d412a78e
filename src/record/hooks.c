#include "record/hooks.h"

struct exception {
    uint64_t holds;
    struct hook hook;
};

static struct key key_of(lua_State *thread) {
    return lcg_key_of_words((uintptr_t)thread, 0);
}

static bool is_same(struct hook a, struct hook b) {
    return a.function == b.function && a.mask == b.mask && a.count == b.count;
}

static struct exception *find_exception(const struct hooks *hooks, lua_State *thread) {
    uint32_t row = lcg_table_find(&hooks->exceptions, key_of(thread));
    return row == NONE ? NULL : (struct exception *)lcg_table_row(&hooks->exceptions, row);
}

static struct hook own_hook(const struct hooks *hooks, lua_State *thread) {
    const struct exception *exception = find_exception(hooks, thread);
    return exception && exception->holds ? exception->hook : hooks->usual;
}

/* Its place among the known, or the first free one. */
static size_t place_of(const struct hooks *hooks, lua_Hook function) {
    size_t at = 0;
    for (; at + 1 < COUNT_OF(hooks->known) && hooks->known[at] && hooks->known[at] != function;
         at++) {
    }
    return at;
}

bool lcg_hooks_are_ours(const struct hooks *hooks, lua_State *thread) {
    lua_Hook function = lua_gethook(thread);
    return function && hooks->known[place_of(hooks, function)] == function;
}

void lcg_hooks_recognise(struct hooks *hooks, lua_Hook function) {
    hooks->known[place_of(hooks, function)] = function;
}

struct hook lcg_hooks_joined(const struct hooks *hooks, struct hook own) {
    struct hook chaining = hooks->chaining;
    return !own.mask ? hooks->ours
                     : (struct hook){chaining.function, chaining.mask | own.mask,
                                     chaining.count ? chaining.count : own.count};
}

void lcg_hooks_begin(struct hooks *hooks, lua_State *L, struct hook ours, struct hook chaining) {
    lcg_hooks_give_back(hooks, L);
    hooks->exceptions.width = (sizeof(struct exception) + 7) / 8;
    hooks->usual = lcg_hook_of(L);
    lcg_hooks_recognise(hooks, ours.function);
    lcg_hooks_recognise(hooks, chaining.function);
    hooks->ours = hooks->usual.mask ? chaining : ours;
    hooks->chaining = chaining;
    hooks->instructions = 0;
}

static bool remember(struct hooks *hooks, lua_State *thread, struct hook hook) {
    if (!lcg_vm_hooks_each_thread(hooks->vm)) {
        hooks->usual = hook;
    }
    struct exception *exception = find_exception(hooks, thread);
    if (!exception && !is_same(hook, hooks->usual) &&
        !(exception = (struct exception *)lcg_table_values(&hooks->exceptions, key_of(thread)))) {
        return false;
    }
    if (exception) {
        *exception = (struct exception){true, hook};
    }
    return true;
}

bool lcg_hooks_take(struct hooks *hooks, lua_State *thread) {
    if (lua_gethook(thread) == hooks->ours.function) {
        return true;
    }
    if (!lcg_hooks_are_ours(hooks, thread) && !remember(hooks, thread, lcg_hook_of(thread))) {
        return false;
    }
    struct hook hook = lcg_hooks_joined(hooks, own_hook(hooks, thread));
    lua_sethook(thread, hook.function, hook.mask, hook.count);
    return true;
}

void lcg_hooks_select(struct hooks *hooks, lua_State *thread) {
    hooks->displaced = own_hook(hooks, thread);
}

void lcg_hooks_give_back(struct hooks *hooks, lua_State *thread) {
    if (lcg_hooks_are_ours(hooks, thread)) {
        struct hook own = own_hook(hooks, thread);
        struct exception *exception = find_exception(hooks, thread);
        if (exception) {
            exception->holds = false;
        }
        lua_sethook(thread, own.function, own.mask, own.count);
    }
}

void lcg_hooks_swap(const struct hooks *hooks, lua_State *thread, struct hook hook) {
    const struct stepping *stepping = &hooks->vm->stepping;
    int left = stepping->proved ? *lcg_countdown(stepping, thread) : 0;
    bool was_counting = lua_gethookmask(thread) & LUA_MASKCOUNT && lua_gethookcount(thread) == 1;
    lua_sethook(thread, hook.function, hook.mask, hook.count);
    if (left > 0 && was_counting && hook.count == 1) {
        *lcg_countdown(stepping, thread) = left;
    }
}

void lcg_hooks_forward(struct hooks *hooks, lua_State *L, lua_Debug *event) {
    struct hook hook = hooks->displaced;
    int kind = event->event <= LUA_HOOKCOUNT ? event->event : VM_TAIL_CALL_HOOK;
    if (!(hook.mask & 1 << kind) ||
        (kind == LUA_HOOKCOUNT &&
         (hooks->instructions += hooks->chaining.count ? hooks->chaining.count : hook.count) <
             hook.count)) {
        return;
    }
    if (kind == LUA_HOOKCOUNT) {
        hooks->instructions = 0;
    }
    hook.function(L, event);
}

void lcg_hooks_free(struct hooks *hooks) {
    lcg_table_free(&hooks->exceptions);
}
