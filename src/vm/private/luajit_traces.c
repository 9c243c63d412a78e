/* Has a loop around a C function compiled in a scratch state, and looks at that function's frame.
 */
#include "vm/private/luajit_traces.h"

#include "vm/private/probe.h"

enum { TRACE_TAG = 0xfb };

/* Below the link of a stitched frame lie its function, an address, and then these. */
enum { CONTINUATION = -3 * LJ_SLOT, EARLIER_TRACE = -4 * LJ_SLOT };

static uint16_t *numbers_of(const char *frame) {
    return (uint16_t *)(lcg_luajit_object(frame + EARLIER_TRACE) + LJ_TRACE_NUMBERS);
}

static bool has_continuation(const char *frame) {
    return ((uintptr_t)lcg_read_pointer(frame, 0) & LJ_FRAME_BITS) == LJ_FRAME_CONTINUES;
}

/* A trace that is linked to itself is one that LuaJIT has given up stitching. */
void lcg_traces_unstitch(const struct traces *traces, lua_State *thread) {
    const char *bottom = lcg_read_pointer(thread, LJ_THREAD_STACK) + LJ_SLOT;
    for (const char *frame = lcg_read_pointer(thread, LJ_THREAD_BASE) - LJ_SLOT; frame > bottom;
         frame = lcg_luajit_frame_below(frame)) {
        if (has_continuation(frame) &&
            lcg_read_pointer(frame + CONTINUATION, 0) == traces->stitch) {
            numbers_of(frame)[1] = numbers_of(frame)[0];
        }
    }
}

struct trial {
    struct traces traces;
    unsigned unlinked, linked, cut; /* calls from the first trace, by the state of its link */
};

static int look_at_frame(lua_State *L) {
    struct trial *trial = lua_touserdata(L, lua_upvalueindex(1));
    const char *frame = lcg_read_pointer(L, LJ_THREAD_BASE) - LJ_SLOT;
    if (!has_continuation(frame) || (uint8_t)frame[EARLIER_TRACE + LJ_TAG_IN_SLOT] != TRACE_TAG ||
        lcg_luajit_object(frame + EARLIER_TRACE)[LJ_TYPE_IN_OBJECT] != LJ_TRACE_OBJECT ||
        numbers_of(frame)[0] != 1) {
        return 0;
    }
    uint16_t link = numbers_of(frame)[1];
    trial->unlinked += link == 0;
    trial->cut += link == 1;
    trial->traces.stitch = lcg_read_pointer(frame + CONTINUATION, 0);
    if (link == 2 && trial->unlinked > 0 && trial->linked++ == 0) {
        lcg_traces_unstitch(&trial->traces, L);
    }
    return 0;
}

/* They are all alike when the compiler has just been turned on. */
static unsigned find_hot_counts(lua_State *scratch) {
    enum { GLOBAL_SIZE = 6144, FRESH = 2 * 56 };
    lcg_probe_run(scratch, "jit.off() jit.on()", 0);
    const uint16_t *words = (const uint16_t *)lcg_read_pointer(scratch, LJ_THREAD_GLOBAL);
    unsigned alike = 0;
    for (unsigned at = 0; at < GLOBAL_SIZE / sizeof *words; at++) {
        alike = words[at] == FRESH || words[at] == FRESH - 1 ? alike + 1 : 0;
        if (alike * sizeof *words == sizeof(struct hot_counts)) {
            return (at + 1 - alike) * sizeof *words;
        }
    }
    return 0;
}

void lcg_traces_probe(struct traces *traces, lua_State *scratch) {
    struct trial trial = {.traces.hot_counts = find_hot_counts(scratch)};
    if (!trial.traces.hot_counts ||
        lcg_read_pointer(scratch, LJ_THREAD_BASE) <= lcg_read_pointer(scratch, LJ_THREAD_STACK)) {
        return;
    }
    lcg_probe_load(scratch, "local look = ... for _ = 1, 100 do look() end");
    lua_pushlightuserdata(scratch, &trial);
    lua_pushcclosure(scratch, look_at_frame, 1);
    lua_call(scratch, 1, 0);
    *traces = trial.traces;
    traces->proved = trial.linked == 1 && trial.cut > 0;
}
