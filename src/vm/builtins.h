/* The standard library's functions, learnt from a scratch state that no program has changed. */
#ifndef LCG_VM_BUILTINS_H
#define LCG_VM_BUILTINS_H

#include "base/strings.h"
#include "vm/private/layout.h"

/* What a recorder must know about a function. */
enum role {
    ROLE_PLAIN,
    ROLE_FOREIGN, /* C that is not Lua's own: it may catch errors and resume coroutines */
    ROLE_HIDDEN,  /* part of the profiler */
    ROLE_RESUME,  /* runs the coroutine that is its first argument */
    ROLE_WRAPPED, /* runs the coroutine that is its first upvalue */
    ROLE_DIVERTS, /* it yields or sets a hook, so the next instruction may bring no event */
    ROLE_PCALL,
    ROLE_XPCALL,
    ROLE_TOSTRING,
};

/* How the names of our own Lua chunks begin. Their functions have ROLE_HIDDEN. */
#define HIDDEN_CHUNK "=[callgrind] "

struct builtin {
    const char *name; /* NULL for a function that is not built in */
    enum role role;
    bool is_cheap; /* whatever it is given, its own work takes less time than reading the clock */
};

struct builtins {
    struct strings names;
    struct table by_code; /* name, role, is_cheap */
};

/* May raise an error in `scratch`. */
void lcg_builtins_learn(struct builtins *builtins, const struct layout *layout, lua_State *scratch);

struct builtin lcg_native_builtin(const struct builtins *builtins, uintptr_t code);

/* Makes `code` go by the name and role of a built-in. False when memory runs out. */
bool lcg_builtins_add_alias(struct builtins *builtins, const char *library, const char *name,
                            lua_CFunction code);

/* The code of a built-in in C, or 0. */
uintptr_t lcg_builtin_code(const struct builtins *builtins, const char *name);

/* LuaJIT has a few built-ins in bytecode, whose source is a bare name such as "remove". */
struct builtin lcg_bytecode_builtin(const struct builtins *builtins, const char *source);

void lcg_builtins_free(struct builtins *builtins);

#endif
