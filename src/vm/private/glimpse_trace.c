/*
 * Finds the instruction for an address in LuaJIT's machine code. A trace has a *snapshot* wherever
 * it can be left, which knows the bytecode there and, since March 2021, where its own code begins.
 */
#include "vm/private/glimpse_parts.h"

enum {
    TRACE_SNAPSHOT_COUNT = 10,
    TRACE_IR = 32,
    TRACE_SNAPSHOTS = 48,
    TRACE_MAP = 56,
    TRACE_CODE_SIZE = 84,
    TRACE_CODE = 88,
    TRACE_STACK_SIZE = 102,
};
enum { SNAPSHOT_SIZE = 12, SNAPSHOT_IR = 4, SNAPSHOT_CODE = 6, SNAPSHOT_ENTRIES = 10 };
enum { IR_SIZE = 8, IR_OP = 5, IR_LAST_COMPARISON = 9, IR_CHECK = 21 };

struct trace {
    struct look *look;
    uintptr_t address, snapshots;
    unsigned count;
};

static unsigned short_at(struct look *look, uintptr_t address) {
    return (unsigned)lcg_peek(&look->peek, address, sizeof(uint16_t));
}

static uint32_t int_at(struct look *look, uintptr_t address) {
    return (uint32_t)lcg_peek(&look->peek, address, sizeof(uint32_t));
}

/* The array of traces is followed by a free number and its size. 0 unless `field` is that array. */
static uintptr_t trace_in(struct look *look, uintptr_t field, uint32_t number) {
    enum { SIZE = 12, MOST_TRACES = 65536 };
    uint32_t size = int_at(look, field + SIZE);
    uintptr_t trace = size > number && size <= MOST_TRACES
                          ? lcg_word_at(look, lcg_word_at(look, field) + number * sizeof field)
                          : 0;
    return lcg_byte_at(look, trace + LJ_TYPE_IN_OBJECT) == LJ_TRACE_OBJECT &&
                   short_at(look, trace + LJ_TRACE_NUMBERS) == number
               ? trace
               : 0;
}

static uintptr_t find_trace(struct look *look) {
    enum { GLOBAL_SIZE = 2048 };
    struct glimpser *glimpser = look->glimpser;
    uint32_t number = int_at(look, look->global + glimpser->layout->vm_state);
    look->peek.trusts &= glimpser->traces != 0;
    for (unsigned at = 0; !glimpser->traces && at < GLOBAL_SIZE; at += sizeof(void *)) {
        glimpser->traces = trace_in(look, look->global + at, number) ? at : 0;
    }
    return glimpser->traces ? trace_in(look, look->global + glimpser->traces, number) : 0;
}

static unsigned snapshot_field(const struct trace *trace, unsigned index, unsigned field) {
    return short_at(trace->look, trace->snapshots + (uintptr_t)index * SNAPSHOT_SIZE + field);
}

static uint8_t op_at(const struct trace *trace, uintptr_t reference) {
    uintptr_t ir = lcg_word_at(trace->look, trace->address + TRACE_IR);
    return lcg_byte_at(trace->look, ir + reference * IR_SIZE + IR_OP);
}

/* The snapshot of a branch names the way that was not taken. */
static bool is_of_branch(const struct trace *trace, unsigned index) {
    unsigned first = snapshot_field(trace, index, SNAPSHOT_IR);
    return (index + 1 == trace->count ||
            snapshot_field(trace, index + 1, SNAPSHOT_IR) == first + 1) &&
           op_at(trace, first) <= IR_LAST_COMPARISON;
}

static bool begins_line(const struct trace *trace, unsigned index) {
    return op_at(trace, snapshot_field(trace, index, SNAPSHOT_IR) - 1) == IR_CHECK;
}

/* Its address follows the snapshot's entries, above a byte of other data. */
static uintptr_t instruction_of(const struct trace *trace, unsigned index) {
    struct look *look = trace->look;
    uintptr_t snapshot = trace->snapshots + (uintptr_t)index * SNAPSHOT_SIZE;
    uintptr_t entry = int_at(look, snapshot) + lcg_byte_at(look, snapshot + SNAPSHOT_ENTRIES);
    uintptr_t place = lcg_word_at(look, trace->address + TRACE_MAP) + entry * sizeof(uint32_t);
    return (
        uintptr_t)(((uint64_t)int_at(look, place + sizeof(uint32_t)) << 32 | int_at(look, place)) >>
                   8);
}

/* On x86-64, a check for requests is `test byte [r14 + offset], 0x80` and a long `jnz`. */
static bool has_check(struct look *look, uintptr_t start, uintptr_t end) {
    enum { CHECK_SIZE = 13, FARTHEST = 2048 };
    for (uintptr_t at = MAX(start, end - FARTHEST); at + CHECK_SIZE <= end; at++) {
        if (lcg_byte_at(look, at) == 0xf6 && lcg_byte_at(look, at + 6) == 0x80 &&
            lcg_byte_at(look, at + 7) == 0x0f && lcg_byte_at(look, at + 8) == 0x85) {
            return true;
        }
    }
    return false;
}

/*
 * A loop is compiled twice, and the second copy drops a snapshot that no guard needs. Given the one
 * after the gap, this finds the start of its line in the first copy.
 */
static unsigned find_dropped(const struct trace *trace, unsigned after) {
    uintptr_t instruction = instruction_of(trace, after);
    unsigned twin = 1;
    for (; twin < after && (instruction_of(trace, twin) != instruction || begins_line(trace, twin));
         twin++) {
    }
    for (; twin > 0 && !begins_line(trace, twin); twin--) {
    }
    return twin;
}

/* On x86-64, where a call from the trace returns to. The interpreter saves two registers first. */
static uintptr_t return_address(struct look *look, uintptr_t trace) {
    enum { BELOW_C_FRAME = 3 * sizeof(void *) };
    uintptr_t c_frame = lcg_word_at(look, (uintptr_t)look->glimpse->thread + LJ_THREAD_C_FRAME);
    return lcg_word_at(look, c_frame - (c_frame & 3) - short_at(look, trace + TRACE_STACK_SIZE) -
                                 BELOW_C_FRAME);
}

void lcg_place_in_trace(struct look *look) {
    enum { RESULT_MOVES_SIZE = 16 };
    struct glimpse *glimpse = look->glimpse;
    struct trace trace = {look, .address = find_trace(look)};
    trace.snapshots = lcg_word_at(look, trace.address + TRACE_SNAPSHOTS);
    trace.count = short_at(look, trace.address + TRACE_SNAPSHOT_COUNT);
    uintptr_t code = lcg_word_at(look, trace.address + TRACE_CODE);
    uintptr_t size = int_at(look, trace.address + TRACE_CODE_SIZE);
    bool is_in_call = look->machine.address - code >= size;
    uintptr_t offset =
        (is_in_call ? return_address(look, trace.address) - 1 : look->machine.address) - code;
    if (trace.count == 0 || offset >= size || snapshot_field(&trace, 0, SNAPSHOT_CODE) != 0) {
        return;
    }
    unsigned index = 0;
    for (unsigned after = trace.count; after - index > 1;) {
        unsigned middle = (index + after) / 2;
        *(snapshot_field(&trace, middle, SNAPSHOT_CODE) <= offset ? &index : &after) = middle;
    }
    glimpse->is_last_call =
        is_in_call && index + 1 < trace.count &&
        snapshot_field(&trace, index + 1, SNAPSHOT_CODE) - offset < RESULT_MOVES_SIZE;
    if (index + 1 < trace.count &&
        has_check(look, code + snapshot_field(&trace, index, SNAPSHOT_CODE), code + offset)) {
        index = find_dropped(&trace, index + 1);
    }
    for (; index > 0 && is_of_branch(&trace, index); index--) {
    }
    glimpse->places[glimpse->place_count++] = instruction_of(&trace, index) + sizeof(uint32_t);
    glimpse->is_in_helper = true;
}
