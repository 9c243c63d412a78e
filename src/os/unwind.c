/* Reads .eh_frame as compilers write it for plain C, and gives up on anything else. */
#include "os/unwind.h"

#include <string.h>
#ifdef __linux__
#include <dlfcn.h>
#include <ucontext.h>
#endif

struct native_frame lcg_interrupted_frame(const void *context) {
    struct native_frame frame = {0};
#if defined(__linux__) && defined(__x86_64__)
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int at = 0; context && at < REGISTER_COUNT; at++) {
        frame.registers[at] =
            (uintptr_t)((const ucontext_t *)context)->uc_mcontext.gregs[order[at]];
    }
    frame.address = frame.registers[REGISTER_COUNT - 1];
#elif defined(__linux__) && defined(__aarch64__)
    if (context) {
        const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
        memcpy(frame.registers, machine->regs, sizeof machine->regs);
        frame.registers[STACK_REGISTER] = machine->sp;
        frame.address = machine->pc;
    }
#else
    (void)context;
#endif
    return frame;
}

static void add(struct unwinder *unwinder, uintptr_t address) {
    /* Version 1, and a sorted table of 32-bit offsets. */
    static const uint8_t usual_header[] = {1, 0x1b, 0x03, 0x3b};
    struct object object = lcg_object_at(address);
    if (object.frame_index && memcmp(object.frame_index, usual_header, sizeof usual_header) == 0) {
        unwinder->objects[unwinder->count++] = object;
    }
}

void lcg_unwinder_init(struct unwinder *unwinder, uintptr_t code, uintptr_t allocator) {
    unwinder->count = 0;
    add(unwinder, code);
    add(unwinder, allocator);
    add(unwinder, (uintptr_t)add);
#ifdef __linux__
    static const char *const landmarks[] = {"nice", "malloc", "fmod"};
    for (size_t at = 0; at < COUNT_OF(landmarks); at++) {
        add(unwinder, (uintptr_t)dlsym(RTLD_DEFAULT, landmarks[at]));
    }
    dlerror(); /* Leave no error for the host to find. */
#endif
}

static uint32_t take_fixed(const uint8_t **cursor, size_t size) {
    uint32_t value = 0;
    memcpy(&value, *cursor, size);
    *cursor += size;
    return value;
}

static int32_t int_at(const uint8_t *place) {
    return (int32_t)take_fixed(&place, sizeof(int32_t));
}

/* LEB128 */
static intptr_t take_number(const uint8_t **cursor, bool is_signed) {
    uintptr_t value = 0, scale = 1;
    uint8_t byte;
    do {
        byte = *(*cursor)++;
        value += (byte & 0x7f) * scale;
        scale <<= 7;
    } while (byte & 0x80);
    return (intptr_t)(is_signed && byte & 0x40 ? value - scale : value);
}

/* A function's entry has its length, the way back to its common part, its start and its size. */
enum { ENTRY_COMMON = 4, ENTRY_START = 8, ENTRY_SIZE = 12, ENTRY_REST = 16 };

static uintptr_t start_of(const uint8_t *entry) {
    return (uintptr_t)entry + ENTRY_START + (uintptr_t)int_at(entry + ENTRY_START);
}

/* A call may be the last instruction of its function. */
static uintptr_t place_of(const struct native_frame *frame) {
    return frame->address - frame->is_caller;
}

static const uint8_t *find_entry(const struct unwinder *unwinder, uintptr_t address) {
    enum { INDEX_COUNT = 8, INDEX_ROWS = 12, ROW_SIZE = 8 };
    const struct object *object = unwinder->objects, *end = object + unwinder->count;
    for (; object < end && !lcg_object_holds(*object, address); object++) {
    }
    if (object == end) {
        return NULL;
    }
    const uint8_t *index = object->frame_index, *rows = index + INDEX_ROWS;
    size_t low = 0, high = (size_t)int_at(index + INDEX_COUNT);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)index + (uintptr_t)int_at(rows + middle * ROW_SIZE) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const uint8_t *entry = low ? index + int_at(rows + low * ROW_SIZE - sizeof(int32_t)) : NULL;
    return entry && address - start_of(entry) < (uintptr_t)int_at(entry + ENTRY_SIZE) ? entry
                                                                                      : NULL;
}

uintptr_t lcg_function_of(const struct unwinder *unwinder, const struct native_frame *frame) {
    const uint8_t *entry = find_entry(unwinder, place_of(frame));
    return entry ? start_of(entry) : 0;
}

/* The frame's *base* is the caller's stack pointer. */
struct rules {
    intptr_t base_register, base_offset;
    int32_t saved_at[REGISTER_COUNT]; /* from the base, or 0 for a register that is unchanged */
};

struct program {
    uintptr_t place, wanted;
    intptr_t code_unit, data_unit;
    struct rules rules, initial, remembered;
};

/* The first three have an operand in their low bits. */
enum {
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_NOP = 0,
    CFA_ADVANCE_1 = 2,
    CFA_ADVANCE_2 = 3,
    CFA_ADVANCE_4 = 4,
    CFA_OFFSET_EXTENDED = 5,
    CFA_RESTORE_EXTENDED = 6,
    CFA_REMEMBER = 10,
    CFA_RECALL = 11,
    CFA_BASE = 12,
    CFA_BASE_REGISTER = 13,
    CFA_BASE_OFFSET = 14,
    CFA_SIGNS_RETURN = 0x2d,
};

static void save(struct program *program, intptr_t number, intptr_t offset) {
    if (number < REGISTER_COUNT) {
        program->rules.saved_at[number] = (int32_t)(offset * program->data_unit);
    }
}

static void restore(struct program *program, intptr_t number) {
    if (number < REGISTER_COUNT) {
        program->rules.saved_at[number] = program->initial.saved_at[number];
    }
}

static bool run(struct program *program, const uint8_t *at, const uint8_t *end) {
    while (at < end && program->place <= program->wanted) {
        uint8_t op = *at++, operand = op & 0x3f;
        switch (op & 0xc0 ? op & 0xc0 : op) {
        case CFA_ADVANCE:
            program->place += (uintptr_t)(operand * program->code_unit);
            break;
        case CFA_ADVANCE_1:
        case CFA_ADVANCE_2:
        case CFA_ADVANCE_4:
            program->place +=
                take_fixed(&at, (size_t)1 << (op - CFA_ADVANCE_1)) * (uintptr_t)program->code_unit;
            break;
        case CFA_OFFSET_EXTENDED:
            operand = (uint8_t)take_number(&at, false);
            /* fall through */
        case CFA_OFFSET:
            save(program, operand, take_number(&at, false));
            break;
        case CFA_RESTORE_EXTENDED:
            operand = (uint8_t)take_number(&at, false);
            /* fall through */
        case CFA_RESTORE:
            restore(program, operand);
            break;
        case CFA_REMEMBER:
            program->remembered = program->rules;
            break;
        case CFA_RECALL:
            program->rules = program->remembered;
            break;
        case CFA_BASE:
            program->rules.base_register = take_number(&at, false);
            /* fall through */
        case CFA_BASE_OFFSET:
            program->rules.base_offset = take_number(&at, false);
            break;
        case CFA_BASE_REGISTER:
            program->rules.base_register = take_number(&at, false);
            break;
        case CFA_NOP:
        case CFA_SIGNS_RETURN:
            break;
        default:
            return false;
        }
    }
    return true;
}

static const uint8_t *skip_augmentation(const uint8_t *at) {
    intptr_t length = take_number(&at, false);
    return at + length;
}

static const uint8_t *end_of(const uint8_t *record) {
    return record + sizeof(int32_t) + int_at(record);
}

/* Returns the number of the register that stands for the return address, or -1. */
static int find_rules(struct program *program, const uint8_t *entry) {
    enum { COMMON_AUGMENTATION = 9 };
    const uint8_t *common = entry + ENTRY_COMMON - int_at(entry + ENTRY_COMMON);
    const uint8_t *at = common + COMMON_AUGMENTATION;
    if (*at != 'z') {
        return -1;
    }
    at += strlen((const char *)at) + 1;
    program->code_unit = take_number(&at, false);
    program->data_unit = take_number(&at, true);
    int returns_by = *at++;
    bool ok = run(program, skip_augmentation(at), end_of(common));
    program->initial = program->rules;
    ok = ok && run(program, skip_augmentation(entry + ENTRY_REST), end_of(entry));
    return ok && returns_by < REGISTER_COUNT && program->rules.base_register < REGISTER_COUNT
               ? returns_by
               : -1;
}

bool lcg_unwind(const struct unwinder *unwinder, struct native_frame *frame, struct peek *peek) {
    const uint64_t unsigned_part = ((uint64_t)1 << 48) - 1; /* arm64 may sign a return address */
    const uint8_t *entry = find_entry(unwinder, place_of(frame));
    struct program program = {.place = entry ? start_of(entry) : 0, .wanted = place_of(frame)};
    int returns_by = entry ? find_rules(&program, entry) : -1;
    if (returns_by < 0) {
        return false;
    }
    const struct rules *rules = &program.rules;
    uintptr_t base = frame->registers[rules->base_register] + (uintptr_t)rules->base_offset;
    for (int at = 0; at < REGISTER_COUNT; at++) {
        if (rules->saved_at[at]) {
            frame->registers[at] = lcg_peek_word(peek, base + (uintptr_t)rules->saved_at[at]);
        }
    }
    frame->registers[STACK_REGISTER] = base;
    frame->address = frame->registers[returns_by] & unsigned_part;
    frame->is_caller = true;
    return frame->address != 0;
}
