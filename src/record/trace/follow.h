/*
 * Keeps the shadow stack in step with the running thread. No VM reports the frames that an error
 * removes, so every event is checked against the real stack by its frame's key.
 * Each function returns false when memory runs out.
 */
#ifndef LCG_RECORD_TRACE_FOLLOW_H
#define LCG_RECORD_TRACE_FOLLOW_H

#include "record/trace/tracer.h"

enum frame_mark {
    /* LuaJIT: C called it, and may catch its error and call again, which looks like a tail call. */
    MARK_EXPOSED = 1 << 0,
    MARK_NEW_LINE = 1 << 1,     /* the VM may not announce its next line */
    MARK_GIVES_WAY = 1 << 2,    /* a tostring that is about to tail-call __tostring */
    MARK_STRING_FIRST = 1 << 3, /* its first argument was a string */
    MARK_UNCOUNTED = 1 << 4,    /* it runs our own Lua code */
};

/* Makes the real frame at `level` the top, and opens any frames that have not been seen. */
bool lcg_follow_frame(struct tracer *tracer, lua_State *L, const lua_Debug *frame, int level);

bool lcg_follow_call(struct tracer *tracer, lua_State *L, lua_Debug *event);
/* What the C function on top needs before it runs, if its role is not plain. */
bool lcg_follow_native(struct tracer *tracer, lua_State *L, lua_Debug *event);

bool lcg_follow_return(struct tracer *tracer, lua_State *L, const lua_Debug *event);

/* For an instruction whose frame is not the top. */
bool lcg_follow_instruction(struct tracer *tracer, lua_State *L, const lua_Debug *event);

/* Before the first event since a hook raised an error, if calls gave no events meanwhile. */
bool lcg_follow_after_gap(struct tracer *tracer, lua_State *L, const lua_Debug *event);

/* For each instruction of an exposed frame. */
void lcg_follow_exposed(struct tracer *tracer, lua_State *L);

#endif
