/* The Lua face of record/frames.h, for LÖVE. */
#include "module/frame_functions.h"

#include "module/profile_object.h"
#include "module/steering.h"
#include "record/frames.h"
#include "vm/builtins.h"

/* set_deadline(time): from its next resume, the trace counts only until then, by `clock`. */
static int set_deadline(lua_State *L) {
    lcg_frames_set_deadline(lcg_profiler_find(L), (uint64_t)(luaL_checknumber(L, 1) * 1e9));
    return 0;
}

/* has_met_deadline(): whether that has cut short the trace under way, which must be paused. */
static int has_met_deadline(lua_State *L) {
    lua_pushboolean(L, lcg_frames_met_deadline(lcg_profiler_find(L)));
    return 1;
}

/* Of the recording under way, or else of the last. */
static int push_excerpt(lua_State *L, struct excerpt excerpt) {
    struct profiler *profiler = lcg_profiler_find(L);
    if (lcg_if_running(L)) {
        lcg_profiler_flush(profiler, L);
    }
    struct recording *current = lcg_profiler_current(profiler);
    struct recording *whole = current ? current : lcg_profiler_last(profiler);
    if (!whole) {
        return luaL_error(L, "nothing has been recorded");
    }
    lcg_push_excerpt(L, whole, excerpt);
    return 1;
}

/* peek(): the profile so far, without its timeline. */
static int peek(lua_State *L) {
    return push_excerpt(L, (struct excerpt){.kind = EXCERPT_TOTALS});
}

/* frame_profile(number): that of one frame. */
static int frame_profile(lua_State *L) {
    uint32_t number = (uint32_t)luaL_checkinteger(L, 1);
    return push_excerpt(L, (struct excerpt){EXCERPT_FRAMES, {number, number}});
}

/* recent_profile(): that of the part which the timeline still has. */
static int recent_profile(lua_State *L) {
    return push_excerpt(L, (struct excerpt){.kind = EXCERPT_TIMELINE});
}

/* take_frames(takes): whether the integration ends the frames, so that the program's do not count.
 */
static int take_frames(lua_State *L) {
    lcg_holder(L)->host_ends_frames = lua_toboolean(L, 1);
    return 0;
}

/* count_recording(): what follows counts as one more recording, so reports give the cost of one. */
static int count_recording(lua_State *L) {
    lcg_frames_count_one(lcg_profiler_find(L));
    return 0;
}

/* allocated(counts): a count of bytes that runs from the first call with true until one with false.
 */
static int allocated(lua_State *L) {
    uint64_t bytes = 0;
    struct profiler *profiler = lua_toboolean(L, 1) ? lcg_holder_profiler(L) : lcg_profiler_find(L);
    bool is_known = profiler && lcg_frames_read_allocated(profiler, L, lua_toboolean(L, 1), &bytes);
    lcg_push_count(L, bytes);
    return is_known;
}

const luaL_Reg lcg_frame_functions[] = {
    {"set_deadline", set_deadline},
    {"has_met_deadline", has_met_deadline},
    {"peek", peek},
    {"frame_profile", frame_profile},
    {"recent_profile", recent_profile},
    {"take_frames", take_frames},
    {"count_recording", count_recording},
    {"allocated", allocated},
    {NULL, NULL},
};
