/* Proves, by running a small program in a scratch state, everything that stepping.h assumes. */
#include "vm/private/probe.h"
#include "vm/private/stepping.h"

static const char program[] = "local t, u, native, closure = { 1 }, 2, ...\n"
                              "local function leaf(a) a = -a * u + #t t.x = not a return t[1] end\n"
                              "local function pass(...) return leaf(...) end\n"
                              "for i = 1, 2 do if i == 2 then u = pass(i) .. '' end u = 3 end\n"
                              "while u > 0 and native do u = u - 1 end\n"
                              "native() closure()";

enum { RARE_COUNT = 0x5eed, FEWEST_CHECKS = 20 };

struct trial {
    const struct layout *layout;
    struct stepping stepping;
    bool has_handler, failed;
    const uint32_t *expected; /* the next instruction, where it can be told */
    const uint32_t *last;
    uintptr_t first_key, last_key;
    unsigned predictions, calls_placed, tail_calls, returns, instructions;
};

static void check_call(struct trial *trial, lua_State *L, lua_Debug *event) {
    lua_getinfo(L, "fS", event);
    struct callee callee = lcg_callee(L, event);
    trial->failed |= callee.value != lua_topointer(L, -1);
    trial->expected = NULL;
    if (lua_iscfunction(L, -1)) {
        trial->failed |=
            callee.prototype || callee.native_code != lcg_native_code(trial->layout, L, -1);
    } else if (callee.prototype && callee.prototype == lcg_prototype(trial->layout, callee.value)) {
        bool vararg = event->linedefined != 2;
        trial->expected = lcg_bytecode(callee.prototype, vararg);
    } else {
        trial->failed = true;
    }
    lua_pop(L, 1);
    trial->calls_placed +=
        trial->last && lcg_is_called_from(L, event, trial->last_key, trial->last);
}

static void check_instruction(struct trial *trial, lua_State *L, const lua_Debug *event) {
    const uint32_t *instruction = lcg_instruction(&trial->stepping, L, event);
    trial->predictions += trial->expected != NULL;
    /* The first is expected, so a wrong address is never read. */
    if ((trial->failed |= trial->expected ? instruction != trial->expected : !trial->last)) {
        return;
    }
    uint8_t width;
    enum step_kind kind = lcg_step_kind(instruction, &width);
    trial->expected = kind < STEP_LAST ? instruction + width : NULL;
    trial->tail_calls += kind == STEP_TAIL_CALL;
    trial->returns += kind == STEP_RETURN;
    trial->last = instruction;
    trial->last_key = (uintptr_t)event->i_ci;
    trial->first_key = trial->instructions++ ? trial->first_key : trial->last_key;
    bool has_handler = STEPS_LUAJIT ? lcg_handler(&trial->stepping, L,
                                                  trial->last_key - trial->first_key) == HANDLER_SET
                                    : lcg_thread_has_handler(&trial->stepping, L);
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
        *lcg_countdown_field(&trial->stepping, L) = 3;
        trial->instructions++;
    }
}

static int do_nothing(lua_State *L) {
    (void)L;
    return 0;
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

/*
 * It lies beside the count that was set, which is first on Lua 5.4 and second on LuaJIT. The search
 * goes backwards, since earlier fields of a thread are not all initialised.
 */
static unsigned find_countdown(lua_State *scratch) {
    enum { LUAJIT_GLOBAL_SIZE = 600, THREAD_SIZE = 200, FIELD = sizeof(int) };
    unsigned found = 0;
    lua_sethook(scratch, check_event, LUA_MASKCOUNT, RARE_COUNT);
    for (unsigned at = (STEPS_LUAJIT ? LUAJIT_GLOBAL_SIZE : THREAD_SIZE) - 2 * FIELD;
         !found && at >= 32; at -= FIELD) {
        const int *pair = lcg_countdown_field(&(struct stepping){.countdown = at}, scratch);
        if (pair[0] == RARE_COUNT && pair[1] == RARE_COUNT) {
            found = STEPS_LUAJIT ? at : at + FIELD;
        }
    }
    lua_sethook(scratch, NULL, 0, 0);
    return found;
}

static bool sees_array(lua_State *scratch) {
    lua_createtable(scratch, 64, 0);
    lcg_probe_load(scratch, "");
    lua_rawseti(scratch, -2, 2);
    const uint8_t *array = lcg_array_part(scratch, -1);
    return !lcg_holds_lua_function(array, 0) && lcg_holds_lua_function(array, 1) &&
           !lcg_holds_lua_function(array, 2);
}

static bool has_known_shape(const struct layout *layout) {
    enum { LUAJIT_GLOBAL = 16, LUAJIT_C_FRAME = 80 };
    if (sizeof(void *) != 8 || layout->narrow || !layout->prototype) {
        return false;
    }
    return STEPS_LUAJIT ? layout->builtin_number && layout->global == LUAJIT_GLOBAL &&
                              layout->c_frame == LUAJIT_C_FRAME && layout->saved_pc
                        : VM_API == 504 && sizeof(lua_Number) <= 8;
}

/* In LuaJIT's C frame it lies before the saved address on x64, and after it on arm64. */
static unsigned guess_handler(unsigned saved_pc) {
    enum { BEFORE_ON_X64 = 12, AFTER_ON_ARM64 = 28 };
    return saved_pc >= BEFORE_ON_X64 ? saved_pc - BEFORE_ON_X64 : saved_pc + AFTER_ON_ARM64;
}

void lcg_stepping_probe(struct stepping *stepping, const struct layout *layout,
                        lua_State *scratch) {
    if (!has_known_shape(layout) || !(stepping->countdown = find_countdown(scratch))) {
        return;
    }
    stepping->saved_pc = layout->saved_pc;
    stepping->handler = guess_handler(layout->saved_pc);
    struct trial trial = {.layout = layout, .stepping = *stepping};
    struct trial bare = run(scratch, trial, check_event);
    if (bare.failed || bare.predictions < FEWEST_CHECKS || bare.calls_placed != 3 ||
        (STEPS_LUAJIT && (bare.tail_calls != 1 || bare.returns != 2))) {
        return;
    }
    trial.has_handler = true;
    stepping->proved =
        !run(scratch, trial, check_event).failed &&
        run(scratch, trial, count_in_threes).instructions == (bare.instructions + 2) / 3 &&
        sees_array(scratch) &&
        lcg_global_state(lua_newthread(scratch)) == lcg_global_state(scratch) &&
        (uintptr_t)lcg_global_state(scratch) - (uintptr_t)scratch < 512;
}
