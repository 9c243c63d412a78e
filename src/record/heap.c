/* Takes one heap profile, from the check of its file to the writing. */
#include "record/heap.h"

#include <stdlib.h>

#include "model/header.h"
#include "os/system.h"
#include "record/heap/heap_profile.h"
#include "record/recording.h"
#include "record/state/host.h"
#include "vm/collector.h"

struct snapshot {
    struct vm vm;
    struct object_layout objects;
    struct heap heap;
    char *command;
    uint64_t size;
    bool skips_collection;
};

static int read_command(lua_State *L) {
    struct snapshot *snapshot = lua_touserdata(L, 1);
    snapshot->command = lcg_host_command(L);
    (void)lcg_state_find(L); /* On LuaJIT the first use of its key may allocate. */
    return 0;
}

const lua_CFunction lcg_heap_helpers[] = {read_command, lcg_collect_fully, NULL};

/* All that may allocate or run a finalizer comes here, before the walk. */
static bool prepare(struct snapshot *snapshot, lua_State *L, struct error *error) {
    if (!lcg_vm_study(&snapshot->vm) || !lcg_vm_study_objects(&snapshot->vm, &snapshot->objects)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    if (!snapshot->objects.reader) {
        return lcg_fail(error, "the heap of this VM cannot be read, as its layout is unknown");
    }
    bool collects = !snapshot->skips_collection && lcg_may_collect(&snapshot->vm, L);
    int status = lcg_protected_call(L, read_command, snapshot);
    status = status == 0 && collects ? lcg_collect(&snapshot->vm, L) : status;
    if (status == LUA_ERRMEM) {
        lcg_fail(error, OUT_OF_MEMORY);
    } else if (status != 0) {
        lcg_fail(error, "a finalizer raised an error in the collection: %s",
                 lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : luaL_typename(L, -1));
    }
    lua_pop(L, status != 0);
    snapshot->size = collects ? lcg_heap_size(L) : 0;
    return status == 0;
}

static const struct profile *walk(struct snapshot *snapshot, lua_State *L, const void *methods,
                                  struct error *error) {
    struct profile *profile = lcg_shared_profile_new();
    if (!profile) {
        lcg_fail(error, OUT_OF_MEMORY);
        return NULL;
    }
    const struct state *state = lcg_state_find(L);
    profile->command = lcg_profile_string(profile, snapshot->command ? snapshot->command : "");
    profile->figures[FIGURE_RECORDINGS] = 1;
    profile->recorded.began = profile->recorded.ended = lcg_time_of_day();
    lcg_profile_add_note(profile, NOTE_VM, snapshot->vm.name);
    lcg_heap_open(&snapshot->heap, &snapshot->vm, &snapshot->objects, L, L);
    lcg_fill_heap_profile(profile, &snapshot->heap,
                          (struct own_objects){state ? state->catalog.helper : NULL, methods},
                          snapshot->size);
    if (profile->failure) {
        lcg_fail(error, "%s", profile->failure);
        lcg_shared_profile_release(profile);
        return NULL;
    }
    return profile;
}

static const struct profile *take_snapshot(lua_State *L, const struct heap_options *options,
                                           const void *methods, bool *has_collected,
                                           struct error *error) {
    struct snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot) {
        lcg_fail(error, OUT_OF_MEMORY);
        return NULL;
    }
    snapshot->skips_collection = options->skips_collection;
    const struct profile *profile =
        prepare(snapshot, L, error) ? walk(snapshot, L, methods, error) : NULL;
    *has_collected = snapshot->size > 0;
    lcg_vm_free(&snapshot->vm);
    free(snapshot->command);
    free(snapshot);
    return profile;
}

const struct profile *lcg_profile_heap(lua_State *L, const struct heap_options *options,
                                       const void *methods, struct heap_outcome *outcome,
                                       struct error *error) {
    const struct format *format = options->export.format;
    struct destination destination = {0};
    *outcome = (struct heap_outcome){0};
    if (options->file &&
        !lcg_destination_open(&destination, options->file, lcg_ending_length(format, options->file),
                              options->export.overwrite, error)) {
        return NULL;
    }
    const struct profile *profile =
        take_snapshot(L, options, methods, &outcome->has_collected, error);
    struct export export;
    if (profile && options->file &&
        !(lcg_choose_export(&export, profile, &options->export, error) &&
          (outcome->path = lcg_destination_write(&destination, &(struct naming_memory){0},
                                                 format->write, &export, error)))) {
        lcg_shared_profile_release(profile);
        profile = NULL;
    }
    lcg_destination_free(&destination);
    return profile;
}
