/* The calls of the C API that give results: files and totals. */
#include <stdlib.h>

#include "base/text.h"
#include "module/api_state.h"
#include "module/profile_object.h"
#include "os/destination.h"
#include "record/heap.h"
#include "record/results.h"
#include "report/formats.h"

static void clear_path(char **path) {
    if (path) {
        *path = NULL;
    }
}

static lua_callgrind_status give_path(const char *written, char **path) {
    return path && written && !(*path = lcg_copy_text(written))
               ? lcg_api_fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY)
               : LUA_CALLGRIND_OK;
}

lua_callgrind_status lua_callgrind_stop(lua_State *L, char **path) {
    struct error error;
    clear_path(path);
    lua_callgrind_status status = lcg_api_check_running(L, "stop");
    if (status) {
        return status;
    }
    struct profiler *profiler = lcg_profiler_find(L);
    return lcg_profiler_stop(profiler, L, &error)
               ? give_path(lcg_recording_path(lcg_profiler_last(profiler)), path)
               : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
}

lua_callgrind_status lua_callgrind_dump(lua_State *L, char **path) {
    struct error error;
    clear_path(path);
    lua_callgrind_status status = lcg_api_check_running(L, "dump");
    if (status) {
        return status;
    }
    struct profiler *profiler = lcg_profiler_find(L);
    status = lcg_profiler_dump(profiler, L, &error)
                 ? give_path(lcg_recording_path(lcg_profiler_current(profiler)), path)
                 : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
    lcg_profiler_skip_own_work(profiler, NULL);
    return status;
}

lua_callgrind_status lua_callgrind_heap(lua_State *L, const lua_callgrind_options *options,
                                        char **path) {
    struct error error;
    struct heap_options chosen = {.file = DEFAULT_FILE};
    clear_path(path);
    lua_callgrind_status status = lcg_api_check_thread(L);
    status = status ? status : lcg_api_read_options(options, lcg_heap_rules, &chosen);
    if (status || !lcg_check_heap_options(&chosen, &error)) {
        return status ? status : lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, error.message);
    }
    struct heap_outcome outcome;
    const void *methods = lcg_holder_find(L) ? lcg_profile_class(L) : NULL;
    const struct profile *profile = lcg_profile_heap(L, &chosen, methods, &outcome, &error);
    status = profile ? give_path(outcome.path, path)
                     : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
    free(outcome.path);
    lcg_shared_profile_release(profile);
    lcg_profiler_skip_own_work(lcg_profiler_find(L), L);
    return status;
}

/* The recording under way, or else the last; or NULL. */
static struct recording *latest_recording(lua_State *L) {
    const struct profiler *profiler = lcg_profiler_find(L);
    struct recording *current = lcg_profiler_current(profiler);
    return current ? current : lcg_profiler_last(profiler);
}

static lua_callgrind_status check_recorded(lua_State *L) {
    lua_callgrind_status status = lcg_api_check_thread(L);
    return status || latest_recording(L) ? status
                                         : lcg_api_fail_with(LUA_CALLGRIND_NOT_STARTED,
                                                             "callgrind has recorded nothing yet.");
}

/* Whatever it returns, end_export must follow. */
static lua_callgrind_status begin_export(lua_State *L, const struct export_options *options,
                                         struct export *export) {
    struct error error;
    const struct profile *profile = lcg_hold_profile(lcg_profiler_find(L), L, latest_recording(L));
    *export = (struct export){.profile = profile};
    if (profile->failure) {
        return lcg_api_fail_with(LUA_CALLGRIND_FAILED, profile->failure);
    }
    return lcg_choose_export(export, profile, options, &error)
               ? LUA_CALLGRIND_OK
               : lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, error.message);
}

static void end_export(lua_State *L, const struct export *export) {
    lcg_shared_profile_release(export->profile);
    lcg_profiler_skip_own_work(lcg_profiler_find(L), NULL);
}

lua_callgrind_status lua_callgrind_total(lua_State *L, const char *event, uint64_t *total) {
    if (!total) {
        return lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the place for the total is NULL");
    }
    *total = 0;
    lua_callgrind_status status = check_recorded(L);
    if (status) {
        return status;
    }
    struct export export;
    status = begin_export(L, &(struct export_options){.event = event}, &export);
    *total = status ? 0 : export.profile->totals[export.event];
    end_export(L, &export);
    return status;
}

static lua_callgrind_status write_export(lua_State *L, const struct export *export,
                                         const char *file, const struct export_options *options,
                                         char **path) {
    struct error error;
    char *written = lcg_format_accepts(options->format, export->profile, &error)
                        ? lcg_write_profile(lcg_profiler_find(L), export, file, options, &error)
                        : NULL;
    lua_callgrind_status status =
        written ? give_path(written, path) : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
    free(written);
    return status;
}

lua_callgrind_status lua_callgrind_write(lua_State *L, const char *file,
                                         const lua_callgrind_options *options, char **path) {
    clear_path(path);
    if (!file || !*file) {
        return lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the file has no name");
    }
    struct export_options chosen = {.format = lcg_format_of_path(file)};
    lua_callgrind_status status = check_recorded(L);
    status = status ? status : lcg_api_read_options(options, lcg_write_rules, &chosen);
    if (status) {
        return status;
    }
    struct export export;
    status = begin_export(L, &chosen, &export);
    status = status ? status : write_export(L, &export, file, &chosen, path);
    end_export(L, &export);
    return status;
}
