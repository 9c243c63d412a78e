/* Takes a glimpse: the thread, the top of its stack, and from the native stack the rest. */
#include "vm/private/glimpse_parts.h"
#include "vm/private/hook_fields.h"

/* Lua 5.2 and 5.3 store their place at each instruction. The others keep it in a register. */
enum { STORES_EACH_PLACE = VM_API == 502 || VM_API == 503 };

bool lcg_is_landmark(const struct landmarks *landmarks, uintptr_t function) {
    for (unsigned at = 0; at < landmarks->count; at++) {
        if (landmarks->starts[at] == function) {
            return true;
        }
    }
    return false;
}

/*
 * Goes outwards to the interpreter, and leaves its registers in `machine` if it gets there. Returns
 * whether the collector was on the way.
 */
static bool unwind_to_interpreter(struct look *look) {
    enum { MAX_FRAMES = 20 };
    const struct glimpser *glimpser = look->glimpser;
    struct native_frame frame = look->machine;
    bool is_collecting = false;
    look->glimpse->is_in_helper = true;
    for (int depth = 0; frame.address && depth < MAX_FRAMES; depth++) {
        uintptr_t function = lcg_function_of(&glimpser->unwinder, &frame);
        if (lcg_is_landmark(&glimpser->interpreter, function)) {
            look->machine = frame;
            look->glimpse->is_in_helper = depth > 0;
            break;
        }
        is_collecting |= lcg_is_landmark(&glimpser->collector, function);
        if (!lcg_unwind(&glimpser->unwinder, &frame, &look->peek)) {
            break;
        }
    }
    return is_collecting;
}

static void add_place(struct glimpse *glimpse, uintptr_t place) {
    glimpse->places[glimpse->place_count++] = place;
}

static void add_registers(struct look *look) {
    for (int at = 0; !STORES_EACH_PLACE && at < KEPT_COUNT; at++) {
        add_place(look->glimpse, look->machine.registers[lcg_kept_register(at)]);
    }
}

static void read_frames(struct look *look) {
    struct glimpse *glimpse = look->glimpse;
    uintptr_t thread = (uintptr_t)glimpse->thread;
    struct glimpsed_frame frame = lcg_top_frame(look, thread);
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    for (; frame.kind == FRAME_NATIVE && glimpse->native_count < MAX_NATIVE_CALLS;
         frame = lcg_frame_below(look, thread, &frame)) {
        glimpse->natives[glimpse->native_count++] =
            (struct native_call){frame.code, (const void *)frame.function};
    }
    glimpse->has_only_natives = frame.kind == FRAME_NONE;
    if (frame.kind == FRAME_LUA) {
        glimpse->frame = frame.key;
        glimpse->closure = (const void *)frame.function;
        glimpse->is_in_helper |= glimpse->native_count > 0;
        if (glimpse->native_count == 0) {
            add_registers(look);
        }
        add_place(glimpse, frame.saved_pc);
    }
    /* NOLINTEND(performance-no-int-to-ptr) */
}

static void glimpse_lua(struct look *look) {
    struct glimpse *glimpse = look->glimpse;
    bool trusts = look->peek.trusts;
    look->peek.trusts = false; /* A host's tables of frames may be wrong. */
    bool is_collecting = unwind_to_interpreter(look);
    look->peek.trusts = trusts;
    read_frames(look);
    glimpse->activity = (char)(is_collecting ? 'G' : glimpse->native_count > 0 ? 'C' : 'I');
    glimpse->hooks_are_off =
        lcg_byte_at(look, (uintptr_t)glimpse->thread + look->glimpser->allows_hooks) == 0;
}

/* A built-in in assembler has one instruction of its own, and stores its frame to call a helper. */
static bool is_in_fast_function(struct look *look) {
    struct glimpsed_frame top = lcg_top_frame(look, (uintptr_t)look->glimpse->thread);
    if (top.kind != FRAME_NATIVE) {
        return false;
    }
    uintptr_t next = lcg_word_at(look, top.function + LJ_FUNCTION_BYTECODE) + sizeof(uint32_t);
    int at = 0;
    for (; at < KEPT_COUNT && look->machine.registers[lcg_kept_register(at)] != next; at++) {
    }
    return at < KEPT_COUNT;
}

/*
 * LuaJIT stores the frame only as it calls C. It goes on saying "C" after a finalizer or a hook has
 * returned to the interpreter.
 */
static void glimpse_luajit(struct look *look) {
    enum { TRACE_BASE = sizeof(void *) };
    struct glimpse *glimpse = look->glimpse;
    if (glimpse->activity == 'N') {
        lcg_place_in_trace(look);
        return;
    }
    if (lcg_word_at(look, look->global + lcg_luajit_running_thread_offset() + TRACE_BASE)) {
        return; /* a trace is collecting, or being left */
    }
    bool is_collecting = unwind_to_interpreter(look);
    if (glimpse->activity == 'I' && glimpse->is_in_helper && is_in_fast_function(look)) {
        glimpse->activity = 'C';
    }
    if (glimpse->activity == 'G' || (glimpse->activity == 'C' && glimpse->is_in_helper)) {
        read_frames(look);
    } else {
        add_registers(look);
    }
    if (glimpse->activity == 'C' && (is_collecting || glimpse->native_count == 0)) {
        glimpse->activity = is_collecting ? 'G' : 'I';
    }
}

/*
 * An allocation may fail, so LuaJIT's interpreter has stored its frame and its place by then. A
 * trace that is being left allocates the objects that it had optimised away. While a trace is
 * recorded, compiler and interpreter take turns and the VM does not say whose turn it is. But the
 * compiler runs in a C frame of its own, which has the thread in place of an instruction.
 */
static void glimpse_luajit_allocation(struct look *look) {
    struct glimpse *glimpse = look->glimpse;
    const struct glimpser *glimpser = look->glimpser;
    if (glimpse->activity == 'N') {
        lcg_place_in_trace(look);
        return;
    }
    uintptr_t c_frame = lcg_word_at(look, (uintptr_t)glimpse->thread + LJ_THREAD_C_FRAME);
    uintptr_t place = lcg_word_at(look, c_frame - (c_frame & 3) + glimpser->layout->saved_pc);
    if (glimpse->activity != 'G' && glimpser->compiler &&
        lcg_byte_at(look, look->global + glimpser->compiler)) {
        glimpse->activity = place == (uintptr_t)glimpse->thread ? 'J' : 'I';
    }
    if (glimpse->activity == 'G' || glimpse->activity == 'J') {
        return;
    }
    read_frames(look);
    if (glimpse->frame && glimpse->native_count == 0) {
        glimpse->place_count = 0;
        add_place(glimpse, place);
    }
}

static void begin_look(struct look *look, struct glimpser *glimpser, struct glimpse *glimpse,
                       struct native_frame machine, struct stack_bounds stack) {
    lua_State *main = glimpser->main_thread;
    uintptr_t top = machine.registers[STACK_REGISTER];
    *glimpse = (struct glimpse){
        .activity = (char)(glimpser->luajit ? lcg_luajit_activity(glimpser->layout, main) : 'I')};
    look->glimpser = glimpser;
    look->glimpse = glimpse;
    look->global = (uintptr_t)lcg_global_of(glimpser->layout, main);
    look->machine = machine;
    look->stack = stack;
    lcg_peek_begin(&look->peek);
    if (top >= stack.start && top < stack.end) {
        look->peek.sure_start = top;
        look->peek.sure_end = stack.end;
    }
}

void lcg_glimpse(struct glimpser *glimpser, struct glimpse *glimpse, const void *context) {
    struct look look;
    begin_look(&look, glimpser, glimpse, lcg_interrupted_frame(context), glimpser->stack);
    lcg_find_running_thread(&look);
    if (glimpse->thread) {
        (glimpser->luajit ? glimpse_luajit : glimpse_lua)(&look);
    }
    lcg_peek_end(&look.peek);
}

/*
 * The VM is at rest in a call of the allocator, so what it points to can be read directly. The
 * exception is a stack that has just moved, and from Lua 5.4.5 on has offsets for addresses.
 */
void lcg_glimpse_allocation(struct glimpser *glimpser, struct glimpse *glimpse,
                            const struct allocation *change, bool is_at_home) {
    struct look look;
    begin_look(&look, glimpser, glimpse, *change->frame, lcg_own_stack());
    look.peek.trusts = is_at_home && !(VM_API >= 504 && change->old_block);
    look.peek.freed_start = (uintptr_t)change->old_block;
    look.peek.freed_end = look.peek.freed_start + change->old_size;
    glimpse->is_of_allocation = true;
    if (!glimpser->luajit) {
        lcg_unwind(&glimpser->unwinder, &look.machine, &look.peek);
    }
    lcg_find_running_thread(&look);
    if (glimpse->thread) {
        (glimpser->luajit ? glimpse_luajit_allocation : glimpse_lua)(&look);
    }
    lcg_peek_end(&look.peek);
}

/* At the target of a jump, the instruction before may never run, and `now` is the nearest that
 * does. */
static const uint32_t *instruction_at(bool luajit, struct code_range code, const uint32_t *next,
                                      const uint32_t *now) {
    bool may_have_landed = now >= code.start && now < code.end &&
                           lcg_jump_target(luajit, next - 1) != now &&
                           lcg_is_jump_target(luajit, code, next);
    return may_have_landed ? now : next - 1;
}

static uintptr_t saved_place(const struct glimpse *glimpse) {
    return glimpse->places[glimpse->place_count - 1];
}

/* Lua 5.4 and 5.5 go to a hook before they advance their register, and save a place one ahead. */
static bool is_before_hook(const struct glimpse *glimpse, const uint32_t *next) {
    return VM_API >= 504 && glimpse->is_in_helper && saved_place(glimpse) == (uintptr_t)(next + 1);
}

static bool is_table_access(uint32_t instruction) {
    enum { OP_MASK = 0x7f, FIRST_TABLE_OP = 11, LAST_TABLE_OP = 20 };
    return (instruction & OP_MASK) >= FIRST_TABLE_OP && (instruction & OP_MASK) <= LAST_TABLE_OP;
}

/* Of their instructions that can end a line, only table accesses call out with no place saved. */
static bool is_in_its_helper(const struct glimpse *glimpse, const uint32_t *next) {
    return glimpse->is_in_helper &&
           (VM_API < 504 || saved_place(glimpse) == (uintptr_t)next || is_table_access(next[-1]));
}

const uint32_t *lcg_glimpsed_instruction(bool luajit, const struct glimpse *glimpse,
                                         const void *prototype, const uint32_t *now) {
    struct code_range code = lcg_code_of(luajit, prototype);
    uintptr_t size = (uintptr_t)code.end - (uintptr_t)code.start;
    for (unsigned at = 0; at < glimpse->place_count; at++) {
        uintptr_t offset = glimpse->places[at] - (uintptr_t)code.start;
        /* A register may point to the constants, which follow LuaJIT's code. */
        bool may_be_end = at == 0 || !luajit;
        if (offset % sizeof *code.start == 0 && offset < size + may_be_end) {
            const uint32_t *next = code.start + offset / sizeof *code.start;
            if (glimpse->is_of_allocation) {
                return offset > 0 ? next - 1 : next;
            }
            bool has_called_out = offset > 0 && is_in_its_helper(glimpse, next);
            return offset == 0 || (offset < size && is_before_hook(glimpse, next))
                       ? next
                       : instruction_at(luajit, code, next, has_called_out ? NULL : now);
        }
    }
    return NULL;
}
