/* Walks the frames on Lua's stack, and those that LuaJIT keeps on the C stack for each entry. */
#include "vm/private/luajit_catchers.h"

#include "vm/private/stepping_luajit.h"

/* In a C frame, on x86-64. The count of results comes just before the message handler. */
#ifdef _WIN32
enum { C_FRAME_HANDLER = 84, C_FRAME_PREVIOUS = 104 };
#else
enum { C_FRAME_HANDLER = 12, C_FRAME_PREVIOUS = 32 };
#endif
#ifdef __x86_64__
enum { KNOWS_C_FRAMES = true };
#else
enum { KNOWS_C_FRAMES = false };
#endif

enum { RESUME_FLAG = 1, FLAGS = 3, LJ_FRAME_PCALL = 6 };

static unsigned kind_of(const char *frame) {
    uintptr_t link = (uintptr_t)lcg_read_pointer(frame, 0);
    return link & 3 ? link & LJ_FRAME_BITS : 0;
}

static int32_t field_of(const char *c_frame, unsigned offset) {
    int32_t value;
    memcpy(&value, c_frame - ((uintptr_t)c_frame & FLAGS) + offset, sizeof value);
    return value;
}

static const char *previous(const char *c_frame) {
    return lcg_read_pointer(c_frame - ((uintptr_t)c_frame & FLAGS), C_FRAME_PREVIOUS);
}

/* With a negative count of results, it serves LuaJIT's own work and has no frame on Lua's stack. */
static bool is_of_entry(const char *c_frame) {
    return field_of(c_frame, C_FRAME_HANDLER - sizeof(int32_t)) >= 0;
}

/* The outermost entry is the first. NULL if there are too few. */
static const char *c_frame_of_entry(lua_State *thread, int entry) {
    const char *first = lcg_read_pointer(thread, LJ_THREAD_C_FRAME), *at;
    for (at = first; at; at = previous(at)) {
        entry -= is_of_entry(at);
    }
    for (at = first; at && !(is_of_entry(at) && entry++ == 0); at = previous(at)) {
    }
    return at;
}

enum error_route lcg_luajit_error_route(lua_State *thread) {
    const char *bottom = lcg_read_pointer(thread, LJ_THREAD_STACK) + LJ_SLOT;
    bool is_in_pcall = false, is_in_lua = false;
    unsigned catcher = 0; /* the kind of the first below the outermost Lua frame so far */
    int entries = 0;      /* that one's, and those below it */
    for (const char *frame = lcg_read_pointer(thread, LJ_THREAD_BASE) - LJ_SLOT; frame > bottom;
         frame = lcg_luajit_frame_below(frame)) {
        if (lcg_luajit_object(frame - LJ_SLOT)[LJ_FUNCTION_NUMBER] == 0) {
            if (is_in_pcall) {
                return ERROR_MEETS_LUA;
            }
            is_in_lua = true;
            catcher = entries = 0;
        }
        unsigned kind = kind_of(frame);
        is_in_pcall |= kind >= LJ_FRAME_PCALL;
        catcher = catcher || kind < LJ_FRAME_PCALL_C ? catcher : kind;
        entries += catcher && (kind == LJ_FRAME_C || kind == LJ_FRAME_PCALL_C);
    }
    const char *c_frame = KNOWS_C_FRAMES && is_in_lua && catcher == LJ_FRAME_PCALL_C
                              ? c_frame_of_entry(thread, entries)
                              : NULL;
    return !c_frame                                 ? ERROR_REACHES_HOST
           : (uintptr_t)c_frame & RESUME_FLAG       ? ERROR_ENDS_THREAD
           : field_of(c_frame, C_FRAME_HANDLER) > 0 ? ERROR_MEETS_LUA
                                                    : ERROR_REACHES_HOST;
}
