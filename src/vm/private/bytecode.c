/* Reads the prototypes of 64-bit LuaJIT and Lua 5.1 to 5.5. */
#include "vm/private/bytecode.h"

#include "vm/private/probe.h"

enum { LJ_FLAGS = 61, LJ_FIRST_LINE = 72, LJ_LINE_COUNT = 76, LJ_LINES = 80 };
enum { LJ_EXCLUDED_FLAG = 0x08, LJ_BLACKLISTED_FLAG = 0x10 };

enum { CODE_SIZE = VM_API == 501 ? 80 : VM_API == 502 ? 88 : 24 };

static const char *luajit_fields(const void *prototype) {
    return (const char *)prototype - LJ_PROTOTYPE_SIZE;
}

struct code_range lcg_code_of(bool luajit, const void *prototype) {
    const uint32_t *start = lcg_bytecode(luajit, prototype, false);
    return (struct code_range){
        start, luajit ? start + lcg_read_int(luajit_fields(prototype), LJ_CODE_SIZE) - 1
                      : start + lcg_read_int(prototype, CODE_SIZE)};
}

const uint32_t *lcg_jump_target(bool luajit, const uint32_t *instruction) {
    const uint32_t *next = instruction + 1;
    if (luajit) {
        return lcg_luajit_jump_target(instruction);
    }
    if (VM_API >= 504) {
        enum {
            JMP = 56,
            FORLOOP = 73,
            FORPREP = 74,
            TFORPREP = 75,
            TFORLOOP = 77,
            BIAS = 0xffffff
        };
        uint32_t op = *instruction & 0x7f, distance = *instruction >> 15;
        return op == JMP                         ? next + ((int32_t)(*instruction >> 7) - BIAS)
               : op == FORLOOP || op == TFORLOOP ? next - distance
               : op == FORPREP || op == TFORPREP ? next + distance + (op == FORPREP)
                                                 : NULL;
    }
    enum { JMP = VM_API == 501 ? 22 : VM_API == 502 ? 23 : 30, BIAS = 0x1ffff };
    enum { FORLOOP = JMP + 9, FORPREP, TFORLOOP = VM_API == 501 ? JMP : JMP + 12 };
    uint32_t op = *instruction & 0x3f;
    return op == JMP || op == FORLOOP || op == FORPREP || op == TFORLOOP
               ? next + ((int32_t)(*instruction >> 14) - BIAS)
               : NULL;
}

bool lcg_is_jump_target(bool luajit, struct code_range code, const uint32_t *instruction) {
    for (const uint32_t *at = code.start; at < code.end; at++) {
        if (lcg_jump_target(luajit, at) == instruction) {
            return true;
        }
    }
    return false;
}

/* lua_getinfo gives the line of the saved address, so we change that for a moment. */
int lcg_lua_line(lua_State *thread, lua_Debug *frame, const uint32_t *instruction) {
    const char *call = lcg_lua_call_record(thread, (uintptr_t)frame->i_ci);
    bool is_in_thread = VM_API == 501 && call == lcg_read_pointer(thread, CURRENT_CALL);
    const uint32_t *volatile *saved =
        (void *)(is_in_thread ? (const char *)thread + L51_SAVED_PC : call + CALL_SAVED_PC);
    const uint32_t *before = *saved;
    *saved = instruction + 1;
    lua_getinfo(thread, "l", frame);
    *saved = before;
    return frame->currentline;
}

/* Each instruction has the change of line, or a mark that sends to a list of pairs. */
int lcg_lua_line_in(const void *prototype, const uint32_t *instruction) {
    enum { FIRST_LINE = 44, CHANGES = 88, PAIRS = 96, IS_IN_PAIRS = -128 };
    const int8_t *changes = (const int8_t *)lcg_read_pointer(prototype, CHANGES);
    ptrdiff_t last = instruction - lcg_code_of(false, prototype).start;
    int line = (int)lcg_read_int(prototype, FIRST_LINE);
    for (ptrdiff_t at = 0, pair = 0; changes && at <= last; at++) {
        line = changes[at] == IS_IN_PAIRS
                   ? (int)lcg_read_int(lcg_read_pointer(prototype, PAIRS),
                                       (size_t)(2 * pair++ + 1) * sizeof(int))
                   : line + changes[at];
    }
    return line;
}

void lcg_push_lua_function(lua_State *L, const void *closure) {
    lua_pushnil(L);
    char *slot = (char *)lcg_read_pointer(L, THREAD_TOP) - VALUE_SIZE;
    memcpy(slot, (const void *)&closure, sizeof closure);
    slot[TAG_IN_VALUE] = LUA_FUNCTION_TAG;
}

int lcg_luajit_line(const void *prototype, const uint32_t *instruction) {
    const char *fields = luajit_fields(prototype), *lines = lcg_read_pointer(fields, LJ_LINES);
    uint32_t count = lcg_read_int(fields, LJ_LINE_COUNT), offset = 0;
    size_t size = count < 0x100 ? 1 : count < 0x10000 ? 2 : 4;
    ptrdiff_t index = instruction - lcg_code_of(true, prototype).start;
    if (lines && index >= 0) {
        memcpy(&offset, lines + (size_t)index * size, size);
    }
    return lines ? (int)(lcg_read_int(fields, LJ_FIRST_LINE) + offset) : 0;
}

void lcg_luajit_push_constant(lua_State *L, const void *prototype, unsigned index) {
    const uint64_t string_tag = ~(uint64_t)4 << 47;
    const char *constants = lcg_read_pointer(luajit_fields(prototype), LJ_CONSTANTS);
    uint64_t value =
        (uintptr_t)lcg_read_pointer(constants - ((size_t)index + 1) * LJ_SLOT, 0) | string_tag;
    lua_pushnil(L);
    memcpy((char *)lcg_read_pointer(L, LJ_THREAD_TOP) - LJ_SLOT, &value, sizeof value);
}

static struct code_range loop_of(const void *prototype, const uint32_t *instruction) {
    struct code_range whole = lcg_code_of(true, prototype);
    uint8_t op = *instruction & 0xff;
    bool closes =
             op == LJ_FORL || op == LJ_IFORL || op == LJ_ITERL || op == LJ_IITERL || op == LJ_ITERN,
         opens = op == LJ_LOOP || op == LJ_ILOOP;
    const uint32_t *target = closes || opens ? lcg_luajit_jump_target(instruction) : NULL;
    if (!target || target < whole.start || target > whole.end) {
        return whole;
    }
    if (closes) {
        return (struct code_range){target, instruction + 1};
    }
    /* The condition of a `while` comes before its `loop` instruction. */
    const uint32_t *again =
        (target[-1] & 0xff) == LJ_JMP ? lcg_luajit_jump_target(target - 1) : NULL;
    return (struct code_range){again && again < instruction ? again : instruction, target};
}

struct line_range lcg_luajit_loop_lines(const void *prototype, const uint32_t *instruction) {
    struct code_range loop = loop_of(prototype, instruction);
    uint32_t first = (uint32_t)lcg_luajit_line(prototype, instruction);
    struct line_range lines = {first, first};
    for (const uint32_t *at = loop.start; at < loop.end; at++) {
        uint32_t line = (uint32_t)lcg_luajit_line(prototype, at);
        lines = (struct line_range){MIN(lines.first, line), MAX(lines.last, line)};
    }
    return lines;
}

bool lcg_luajit_is_excluded(const void *prototype) {
    return luajit_fields(prototype)[LJ_FLAGS] & LJ_EXCLUDED_FLAG;
}

uint32_t lcg_luajit_blacklisted_at(const void *prototype, uint32_t line) {
    if (!(luajit_fields(prototype)[LJ_FLAGS] & LJ_BLACKLISTED_FLAG)) {
        return 0;
    }
    struct code_range code = lcg_code_of(true, prototype);
    bool has_loop = false;
    for (const uint32_t *at = code.start; at < code.end; at++) {
        uint8_t op = *at & 0xff;
        if (op == LJ_IFORL || op == LJ_IITERL || op == LJ_ILOOP) {
            struct line_range lines = lcg_luajit_loop_lines(prototype, at);
            if (line >= lines.first && line <= lines.last) {
                return lines.first;
            }
            has_loop = true;
        }
    }
    return has_loop ? 0 : (uint32_t)lcg_luajit_line(prototype, prototype);
}

bool lcg_bytecode_probe(const struct layout *layout, lua_State *scratch, bool luajit) {
    lcg_probe_run(scratch, "\nreturn function(a)\nif a then\na = 'text' end\nend", 1);
    const void *prototype = lcg_prototype(layout, lua_topointer(scratch, 1));
    struct code_range code = lcg_code_of(luajit, prototype);
    if (code.end - code.start != 4 || !lcg_is_jump_target(luajit, code, code.start + 3) ||
        lcg_is_jump_target(luajit, code, code.start + 2)) {
        return false;
    }
    if (!luajit) {
        return true;
    }
    const char *fields = luajit_fields(prototype);
    if (lcg_read_int(fields, LJ_FIRST_LINE) != 2 || lcg_read_int(fields, LJ_LINE_COUNT) != 3 ||
        (uintptr_t)lcg_read_pointer(fields, LJ_CONSTANTS) - (uintptr_t)code.end > 16) {
        return false;
    }
    lcg_luajit_push_constant(scratch, prototype, 0);
    lua_pushliteral(scratch, "text");
    return lua_rawequal(scratch, -1, -2) && lcg_luajit_line(prototype, code.start + 2) == 4;
}
