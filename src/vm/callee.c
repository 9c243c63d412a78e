/* Follows a callee back through the instructions that loaded it, and looks each step up again. */
#include "vm/callee.h"

#include "base/text.h"
#include "os/objects.h"

enum { MAX_DEPTH = 6, MAX_INHERITANCE = 8, MAX_DISTANCE = 500, TYPE_CDATA = 10 };

struct evaluation {
    const struct call_site *site;
    lua_State *helper;
    int function; /* its index */
    const void *prototype;
    struct code_range code;
    const char *name;   /* of the variable or field that was read last, or NULL */
    bool is_in_library; /* that was a field of a C library */
};

static uint8_t op_of(const uint32_t *instruction) {
    return *instruction & 0xff;
}

static unsigned target_of(const uint32_t *instruction) {
    return *instruction >> 8 & 0xff;
}

bool lcg_is_call(const uint32_t *instruction) {
    return op_of(instruction) == LJ_CALL || op_of(instruction) == LJ_CALLM;
}

/* Pushes the __index of the value at `index`, or nil. */
static void push_fallback(lua_State *L, int index) {
    if (lua_getmetatable(L, index)) {
        lua_pushvalue(L, KEY_INDEX);
        lua_rawget(L, -2);
        lua_remove(L, -2);
    } else {
        lua_pushnil(L);
    }
}

/* NULL for any other value. */
static const char *builtin_name(const struct vm *vm, lua_State *L, int index) {
    return lua_iscfunction(L, index)
               ? lcg_native_builtin(&vm->builtins, lcg_native_code(&vm->layout, L, index)).name
               : NULL;
}

static bool is_library_index(const struct vm *vm, lua_State *L, int index) {
    const char *name = builtin_name(vm, L, index);
    return name && lcg_equal(name, "ffi.C.__index");
}

/* Replaces a holder and a key with the value. A C library keeps its symbols in its environment. */
static void look_up(struct evaluation *evaluation) {
    lua_State *L = evaluation->helper;
    int key = lua_gettop(L), holder = key - 1;
    evaluation->name = lua_type(L, key) == LUA_TSTRING ? lua_tostring(L, key) : NULL;
    evaluation->is_in_library = false;
    for (int step = 0; step < MAX_INHERITANCE && !lua_isnil(L, holder); step++) {
        if (lua_istable(L, holder)) {
            lua_pushvalue(L, key);
            lua_rawget(L, holder);
            if (!lua_isnil(L, -1)) {
                break;
            }
            lua_pop(L, 1);
        }
        push_fallback(L, holder);
        if (is_library_index(evaluation->site->vm, L, -1)) {
            lua_pop(L, 1);
            lcg_push_environment(L, holder);
            evaluation->is_in_library = true;
        }
        lua_replace(L, holder);
    }
    lua_settop(L, key + 1);
    lua_replace(L, holder);
    lua_settop(L, holder);
}

static void push_local(struct evaluation *evaluation, unsigned slot) {
    const struct call_site *site = evaluation->site;
    evaluation->name = site->frame ? lua_getlocal(site->thread, site->frame, (int)slot + 1) : NULL;
    if (evaluation->name) {
        lua_xmove(site->thread, site->helper, 1);
    } else {
        lua_pushnil(site->helper);
    }
}

/* The instruction that filled a temporary slot, unless it was one of several, as in (f or g)(). */
static const uint32_t *find_writer(const struct evaluation *evaluation, const uint32_t *reader,
                                   unsigned slot) {
    for (const uint32_t *at = reader; at > evaluation->code.start && reader - at < MAX_DISTANCE;) {
        at--;
        if (target_of(at) == slot && op_of(at) != LJ_JMP) {
            return lcg_is_jump_target(true, evaluation->code, at + 1) ? NULL : at;
        }
    }
    return NULL;
}

/* Pushes what the slot held at `reader`, or nil. Slots below the call's own are locals. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void push_slot(struct evaluation *evaluation, const uint32_t *reader, unsigned slot,
                      int depth) {
    lua_State *L = evaluation->helper;
    evaluation->name = NULL;
    evaluation->is_in_library = false;
    if (slot < target_of(evaluation->site->instruction)) {
        push_local(evaluation, slot);
        return;
    }
    const uint32_t *writer = depth < MAX_DEPTH ? find_writer(evaluation, reader, slot) : NULL;
    unsigned wide = writer ? *writer >> 16 : 0, holder = wide >> 8, key = wide & 0xff;
    uint8_t op = writer ? op_of(writer) : LJ_JMP;
    if (op == LJ_MOV) {
        push_slot(evaluation, writer, wide, depth + 1);
    } else if (op == LJ_KSTR) {
        lcg_luajit_push_constant(L, evaluation->prototype, wide);
    } else if (op == LJ_KSHORT) {
        lua_pushinteger(L, (int16_t)wide);
    } else if (op == LJ_GGET) {
        lcg_push_environment(L, evaluation->function);
        lcg_luajit_push_constant(L, evaluation->prototype, wide);
        look_up(evaluation);
    } else if (op == LJ_TGETV || op == LJ_TGETS || op == LJ_TGETB) {
        push_slot(evaluation, writer, holder, depth + 1);
        if (op == LJ_TGETV) {
            push_slot(evaluation, writer, key, depth + 1);
        } else if (op == LJ_TGETS) {
            lcg_luajit_push_constant(L, evaluation->prototype, key);
        } else {
            lua_pushinteger(L, key);
        }
        look_up(evaluation);
    } else if (op != LJ_UGET ||
               !(evaluation->name = lua_getupvalue(L, evaluation->function, (int)wide + 1))) {
        lua_pushnil(L);
    }
}

static bool go_to(lua_State *L, enum anchor key) {
    if (!lua_istable(L, -1)) {
        return false;
    }
    lua_pushvalue(L, key);
    lua_rawget(L, -2);
    return true;
}

/* The key under which ffi.C has the value on top of the stack. The linker may not know that name.
 */
static const char *name_in_default_library(lua_State *L) {
    int value = lua_gettop(L);
    const char *name = NULL;
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    if (go_to(L, KEY_LOADED) && go_to(L, KEY_FFI) && go_to(L, KEY_C) &&
        lua_type(L, -1) == LUA_TUSERDATA) {
        lcg_push_environment(L, -1);
        for (lua_pushnil(L); !name && lua_next(L, -2); lua_pop(L, 1)) {
            name = lua_rawequal(L, -1, value) && lua_type(L, -2) == LUA_TSTRING
                       ? lua_tostring(L, -2)
                       : NULL;
        }
    }
    lua_settop(L, value);
    return name;
}

/* The value may be smaller than a pointer. */
static const char *name_from_linker(const void *cdata) {
    struct peek peek;
    lcg_peek_begin(&peek);
    uintptr_t code = lcg_peek_word(&peek, (uintptr_t)cdata);
    lcg_peek_end(&peek);
    return lcg_symbol_at(code);
}

static struct evaluation begin(const struct call_site *site) {
    const void *prototype = lcg_prototype(&site->vm->layout, lua_topointer(site->helper, -1));
    return (struct evaluation){site, site->helper, lua_gettop(site->helper), prototype,
                               .code = lcg_code_of(true, prototype)};
}

/* Whether the Lua function on top of the stack assigns to a variable or field of that name. */
static bool assigns(const struct call_site *site, const char *name) {
    lua_State *L = site->helper;
    struct evaluation callee = begin(site);
    bool is_assigned = false;
    for (const uint32_t *at = callee.code.start; !is_assigned && at < callee.code.end; at++) {
        const char *target = NULL;
        if (op_of(at) == LJ_USETV) {
            target = lua_getupvalue(L, callee.function, (int)target_of(at) + 1);
        } else if (op_of(at) == LJ_GSET || op_of(at) == LJ_TSETS) {
            lcg_luajit_push_constant(L, callee.prototype,
                                     *at >> 16 & (op_of(at) == LJ_GSET ? 0xffff : 0xff));
            target = lua_tostring(L, -1);
        }
        is_assigned = target && lcg_equal(target, name);
        lua_settop(L, callee.function);
    }
    return is_assigned;
}

static struct evaluation evaluate(const struct call_site *site) {
    struct evaluation evaluation = begin(site);
    push_slot(&evaluation, site->instruction, target_of(site->instruction), 0);
    return evaluation;
}

static bool is_lua_function(lua_State *L) {
    return lua_isfunction(L, -1) && !lua_iscfunction(L, -1);
}

void lcg_push_likely_callee(const struct call_site *site) {
    evaluate(site);
}

const char *lcg_push_callee(const struct call_site *site) {
    lua_State *L = site->helper;
    struct evaluation evaluation = evaluate(site);
    /* The states of a machine put each other in one variable, which then names the next. */
    if (is_lua_function(L) && evaluation.name && assigns(site, evaluation.name)) {
        lua_pop(L, 1);
        lua_pushnil(L);
    }
    if (lua_type(L, -1) != TYPE_CDATA) {
        return NULL;
    }
    const char *name = evaluation.is_in_library ? evaluation.name : name_in_default_library(L);
    return name ? name : name_from_linker(lua_topointer(L, -1));
}

/* Whether compiled code may call out for the callee on top of the stack. */
static bool may_call_out(const struct vm *vm, lua_State *L) {
    static const char *const inlined[] = {"assert",   "tonumber",   "type",     "ffi.cast",
                                          "math.abs", "math.floor", "math.max", "math.min"};
    const char *name = builtin_name(vm, L, -1);
    for (size_t at = 0; name && at < COUNT_OF(inlined); at++) {
        if (lcg_equal(name, inlined[at])) {
            return false;
        }
    }
    return !is_lua_function(L);
}

const char *lcg_only_foreign_call(struct call_site site) {
    struct evaluation whole = begin(&site);
    int line = lcg_luajit_line(whole.prototype, site.instruction);
    const char *name = NULL;
    unsigned native_calls = 0;
    for (; site.instruction < whole.code.end &&
           lcg_luajit_line(whole.prototype, site.instruction) == line;
         site.instruction++) {
        if (lcg_is_call(site.instruction) || lcg_luajit_is_tail_call(site.instruction)) {
            const char *symbol = lcg_push_callee(&site);
            name = symbol ? symbol : name;
            native_calls += may_call_out(site.vm, site.helper);
            lua_pop(site.helper, 1);
        }
        native_calls += op_of(site.instruction) == LJ_CAT || op_of(site.instruction) == LJ_POW;
    }
    return native_calls == 1 ? name : NULL;
}

bool lcg_find_tail_call(struct call_site *site, const void *value) {
    struct code_range code = begin(site).code;
    const uint32_t *chosen = NULL;
    unsigned count = 0;
    for (site->instruction = code.start; site->instruction < code.end; site->instruction++) {
        if (!lcg_luajit_is_tail_call(site->instruction)) {
            continue;
        }
        lcg_push_callee(site);
        bool is_native = value && lua_iscfunction(site->helper, -1);
        bool is_wanted = is_native && lua_topointer(site->helper, -1) == value;
        lua_pop(site->helper, 1);
        if (is_wanted) {
            return true;
        }
        if (!is_native) {
            chosen = site->instruction;
            count++;
        }
    }
    site->instruction = count == 1 ? chosen : NULL;
    return count > 0;
}
