/* Reads the frames of a thread that may be changing them. */
#include "vm/private/glimpse_parts.h"

enum { WORD = 8 };

static uintptr_t luajit_object(struct look *look, uintptr_t slot) {
    return (uintptr_t)((uint64_t)lcg_word_at(look, slot) << 17 >> 17);
}

static struct glimpsed_frame luajit_frame(struct look *look, uintptr_t thread, uintptr_t link) {
    uintptr_t stack = lcg_word_at(look, thread + LJ_THREAD_STACK);
    struct glimpsed_frame frame = {link, (link - stack) / LJ_SLOT, .kind = FRAME_UNREADABLE};
    if (link == stack + LJ_SLOT) {
        frame.kind = FRAME_NONE;
    } else if (lcg_peek(&look->peek, link - LJ_SLOT, LJ_SLOT) >> 47 == LJ_FUNCTION_TYPE) {
        frame.function = luajit_object(look, link - LJ_SLOT);
        uint8_t number = lcg_byte_at(look, frame.function + LJ_FUNCTION_NUMBER);
        frame.kind = number ? FRAME_NATIVE : FRAME_LUA;
        frame.code = number > 1 ? number : lcg_word_at(look, frame.function + LJ_FUNCTION_ADDRESS);
    }
    return frame;
}

static struct glimpsed_frame luajit_frame_below(struct look *look, uintptr_t thread,
                                                uintptr_t record) {
    uintptr_t link = lcg_word_at(look, record), pc = link, size = link & ~(uintptr_t)LJ_FRAME_BITS;
    if (link & 3) {
        bool continues = (link & LJ_FRAME_BITS) == LJ_FRAME_CONTINUES;
        pc = continues ? lcg_word_at(look, record - 2 * LJ_SLOT) : 0;
    } else {
        size = (2 + (uintptr_t)lcg_byte_at(look, link - 3)) * LJ_SLOT;
    }
    struct glimpsed_frame frame = luajit_frame(look, thread, record - size);
    frame.saved_pc = pc;
    return frame;
}

static struct glimpsed_frame lua_frame(struct look *look, uintptr_t thread, uintptr_t record) {
    struct glimpsed_frame frame = {record, record, .kind = FRAME_UNREADABLE};
    if (VM_API == 501) {
        frame.key = (record - lcg_word_at(look, thread + L51_CALLS)) / L51_CALL_SIZE;
    }
    if (VM_API == 501 ? frame.key == 0 : !lcg_word_at(look, record + CALL_PREVIOUS)) {
        frame.kind = FRAME_NONE;
        return frame;
    }
    uintptr_t slot = lcg_word_at(look, record + CALL_FUNCTION);
    uint8_t tag = lcg_byte_at(look, slot + TAG_IN_VALUE);
    frame.function = frame.code = lcg_word_at(look, slot);
    if (VM_API > 501 && tag == LIGHT_FUNCTION_TAG) {
        frame.kind = FRAME_NATIVE;
    } else if (VM_API == 501
                   ? tag == LUA_TFUNCTION && lcg_byte_at(look, frame.function + L51_CLOSURE_IS_C)
                   : tag == C_CLOSURE_TAG) {
        frame.kind = FRAME_NATIVE;
        frame.code = lcg_word_at(look, frame.function + CLOSURE_BODY);
    } else if (tag == LUA_FUNCTION_TAG) {
        frame.kind = FRAME_LUA;
        frame.saved_pc = lcg_word_at(look, record + CALL_SAVED_PC);
    }
    return frame;
}

struct glimpsed_frame lcg_top_frame(struct look *look, uintptr_t thread) {
    if (look->glimpser->luajit) {
        return luajit_frame(look, thread, lcg_word_at(look, thread + LJ_THREAD_BASE) - LJ_SLOT);
    }
    struct glimpsed_frame frame = lua_frame(look, thread, lcg_word_at(look, thread + CURRENT_CALL));
    if (VM_API == 501) {
        frame.saved_pc = lcg_word_at(look, thread + L51_SAVED_PC);
    }
    return frame;
}

struct glimpsed_frame lcg_frame_below(struct look *look, uintptr_t thread,
                                      const struct glimpsed_frame *frame) {
    return look->glimpser->luajit ? luajit_frame_below(look, thread, frame->record)
           : VM_API == 501
               ? lua_frame(look, thread, frame->record - L51_CALL_SIZE)
               : lua_frame(look, thread, lcg_word_at(look, frame->record + CALL_PREVIOUS));
}

uintptr_t lcg_first_thread(struct look *look, const struct glimpsed_frame *frame,
                           bool of_upvalues) {
    enum { LJ_THREAD_TYPE = 0x1fff9, TYPE_BITS = 0x0f };
    bool luajit = look->glimpser->luajit;
    uintptr_t slot = of_upvalues
                         ? frame->function + (luajit ? LJ_FUNCTION_ADDRESS : CLOSURE_BODY) + WORD
                     : luajit ? frame->record + LJ_SLOT
                              : lcg_word_at(look, frame->record + CALL_FUNCTION) + VALUE_SIZE;
    if (luajit) {
        return lcg_peek(&look->peek, slot, LJ_SLOT) >> 47 == LJ_THREAD_TYPE
                   ? luajit_object(look, slot)
                   : 0;
    }
    return (lcg_byte_at(look, slot + TAG_IN_VALUE) & TYPE_BITS) == LUA_TTHREAD
               ? lcg_word_at(look, slot)
               : 0;
}
