/* Proves, by running a small program in a scratch state, everything that stepping.h assumes. */
#include "vm/private/hook_fields.h"
#include "vm/private/probe.h"
#include "vm/private/stepping.h"

static const char program[] = "local t, u, native, closure = { 1 }, 2, ...\n"
                              "local function leaf(a) a = -a * u + #t t.x = not a return t[1] end\n"
                              "local function pass(...) return leaf(...) end\n"
                              "for i = 1, 2 do if i == 2 then u = pass(i) .. '' end u = 3 end\n"
                              "while u > 0 and native do u = u - 1 end\n"
                              "native() closure()";

enum { FEWEST_CHECKS = 20 };

struct trial {
    const struct layout *layout;
    struct stepping stepping;
    bool has_handler, failed;
    const uint32_t *expected; /* the next instruction, where it can be told */
    const uint32_t *last;
    enum step_kind last_kind;
    uintptr_t first_key, last_key;
    unsigned predictions, calls_placed, calls, tail_calls, returns, instructions;
};

static void check_call(struct trial *trial, lua_State *L, lua_Debug *event) {
    lua_getinfo(L, "fS", event);
    bool luajit = trial->stepping.luajit;
    struct callee callee = lcg_callee(luajit, L, event);
    trial->failed |= callee.value != lua_topointer(L, -1);
    trial->expected = NULL;
    if (lua_iscfunction(L, -1)) {
        trial->failed |=
            callee.prototype || callee.native_code != lcg_native_code(trial->layout, L, -1);
    } else if (callee.prototype && callee.prototype == lcg_prototype(trial->layout, callee.value)) {
        bool vararg = event->linedefined != 2;
        trial->expected = lcg_bytecode(luajit, callee.prototype, vararg);
    } else {
        trial->failed = true;
    }
    lua_pop(L, 1);
    trial->calls_placed +=
        trial->last && (luajit ? lcg_luajit_is_called_by(L, trial->last)
                               : lcg_lua_caller_key(event) == trial->last_key &&
                                     lcg_lua_instruction_of(L, trial->last_key) == trial->last);
    if (VM_MOVES_TAIL_CALLS_LATE && !luajit && trial->last && trial->last_kind == STEP_TAIL_CALL) {
        trial->failed = trial->failed || !lcg_lua_is_tail_callee(L, event, trial->last);
    }
}

static int do_nothing(lua_State *L) {
    (void)L;
    return 0;
}

static bool sees_handler(const struct stepping *stepping, lua_State *L) {
    enum { FIRST_SLOTS = 16 * VALUE_SIZE };
    uintptr_t place = lcg_lua_handler_place(L, stepping->countdown);
    if (place == 0 || place > FIRST_SLOTS) {
        return false;
    }
    const void *handler = lcg_lua_handler(L, stepping->countdown);
    return (uintptr_t)(VM_API == 501 ? lcg_read_pointer(handler, CLOSURE_BODY) : handler) ==
           (uintptr_t)do_nothing;
}

static void check_instruction(struct trial *trial, lua_State *L, const lua_Debug *event) {
    const struct stepping *stepping = &trial->stepping;
    const uint32_t *instruction = lcg_instruction(stepping->luajit, stepping, L, event);
    trial->predictions += trial->expected != NULL;
    /* The first is expected, so a wrong address is never read. */
    if ((trial->failed |= trial->expected ? instruction != trial->expected : !trial->last)) {
        return;
    }
    uint8_t width;
    enum step_kind kind = lcg_step_kind(stepping->luajit, instruction, &width);
    trial->expected = kind < STEP_CALL ? instruction + width : NULL;
    trial->calls += kind == STEP_CALL;
    trial->tail_calls += kind == STEP_TAIL_CALL;
    trial->returns += kind == STEP_RETURN;
    trial->last = instruction;
    trial->last_kind = kind;
    trial->last_key = (uintptr_t)event->i_ci;
    trial->first_key = trial->instructions++ ? trial->first_key : trial->last_key;
    uintptr_t slots = trial->last_key - trial->first_key;
    bool has_handler = stepping->luajit
                           ? lcg_luajit_handler(L, stepping->handler, slots) == HANDLER_SET
                           : sees_handler(stepping, L);
    trial->failed |= has_handler != trial->has_handler;
}

static void check_event(lua_State *L, lua_Debug *event) {
    struct trial *trial = lcg_probe_data(L);
    if (!trial->failed && event->event == LUA_HOOKCOUNT) {
        check_instruction(trial, L, event);
    } else if (!trial->failed) {
        check_call(trial, L, event);
    }
}

static void count_in_threes(lua_State *L, lua_Debug *event) {
    struct trial *trial = lcg_probe_data(L);
    if (event->event == LUA_HOOKCOUNT) {
        *lcg_countdown(trial->stepping.luajit, &trial->stepping, L) = 3;
        trial->instructions++;
    }
}

static struct trial run(lua_State *scratch, struct trial trial, lua_Hook hook) {
    lua_settop(scratch, 0);
    lua_pushcfunction(scratch, do_nothing);
    lcg_probe_load(scratch, program);
    lua_pushvalue(scratch, 1);
    lua_pushnil(scratch);
    lua_pushcclosure(scratch, do_nothing, 1);
    if (!lcg_probe_call(scratch, 2, trial.has_handler, &trial, hook,
                        LUA_MASKCALL | LUA_MASKCOUNT)) {
        trial.failed = true;
    }
    return trial;
}

/* Up to Lua 5.2.3 a table's metatable comes before its array. */
static bool sees_array(struct stepping *stepping, lua_State *scratch) {
    enum { FIRST_FIELD = 16 };
    lua_createtable(scratch, 64, 0);
    stepping->array =
        FIRST_FIELD +
        (lcg_read_pointer(lua_topointer(scratch, -1), FIRST_FIELD) ? 0 : sizeof(void *));
    lcg_probe_load(scratch, "");
    lua_rawseti(scratch, -2, 2);
    struct array_tags tags = lcg_array_tags(stepping, scratch, -1);
    return !lcg_holds_lua_function(&tags, 0) && lcg_holds_lua_function(&tags, 1) &&
           !lcg_holds_lua_function(&tags, 2);
}

static bool has_known_shape(const struct layout *layout, bool luajit) {
    if (sizeof(void *) != 8 || layout->narrow || !layout->prototype || !lcg_hook_fields_proved()) {
        return false;
    }
    return luajit ? layout->builtin_number && layout->global == LJ_THREAD_GLOBAL &&
                        layout->c_frame == LJ_THREAD_C_FRAME && layout->saved_pc
                  : VM_API <= 505 && sizeof(lua_Number) <= 8 && lcg_has_usual_global(layout) &&
                        layout->called_function;
}

/* In LuaJIT's C frame it lies before the saved address on x64, and after it on arm64. */
static unsigned guess_handler(unsigned saved_pc) {
    enum { BEFORE_ON_X64 = 12, AFTER_ON_ARM64 = 28 };
    return saved_pc >= BEFORE_ON_X64 ? saved_pc - BEFORE_ON_X64 : saved_pc + AFTER_ON_ARM64;
}

void lcg_stepping_probe(struct stepping *stepping, const struct layout *layout, lua_State *scratch,
                        bool luajit) {
    if (!has_known_shape(layout, luajit)) {
        return;
    }
    *stepping = (struct stepping){.luajit = luajit,
                                  .countdown = lcg_hook_countdown_offset(),
                                  .saved_pc = layout->saved_pc,
                                  .handler = guess_handler(layout->saved_pc)};
    struct trial trial = {.layout = layout, .stepping = *stepping};
    struct trial bare = run(scratch, trial, check_event);
    /* Up to Lua 5.3, a tail call begins as any other. */
    unsigned placed = 3 + (VM_MOVES_TAIL_CALLS_LATE && !luajit);
    if (bare.failed || bare.predictions < FEWEST_CHECKS || bare.calls_placed != placed ||
        bare.calls != 3 || bare.tail_calls != 1 || bare.returns != 2) {
        return;
    }
    trial.has_handler = true;
    stepping->proved =
        !run(scratch, trial, check_event).failed &&
        run(scratch, trial, count_in_threes).instructions == (bare.instructions + 2) / 3 &&
        sees_array(stepping, scratch);
}
