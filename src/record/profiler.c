#include "record/profiler.h"

#include <stdlib.h>

#include "os/system.h"
#include "record/host.h"

/* A forked child leaves the recording to its parent. */
void lcg_profiler_finish(struct profiler *profiler, lua_State *L) {
    struct error error;
    char *path = NULL;
    if (profiler->current) {
        profiler->current->wanted &= profiler->current->process == lcg_process_id();
        lcg_profiler_stop(profiler, L, &path, &error);
        free(path);
    }
}

static void finish_at_exit(void *profiler) {
    lcg_profiler_finish(profiler, NULL);
}

void lcg_profiler_init(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    if (!lcg_vm_study(&workshop->vm)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_catalog_init(&workshop->catalog, &workshop->vm, lcg_anchors_new(&workshop->vm, L));
    luaL_ref(L, LUA_REGISTRYINDEX);
    workshop->catalog.chunks.root = lcg_host_root(L);
    workshop->command = lcg_host_command(L);
    lcg_tracer_init(&profiler->tracer, L, &workshop->catalog, &workshop->scan);
    profiler->exit_duty = (struct exit_duty){.perform = finish_at_exit, .data = profiler};
    lcg_at_exit_add(&profiler->exit_duty);
}

void lcg_profiler_close(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    lcg_at_exit_remove(&profiler->exit_duty);
    lcg_profiler_finish(profiler, L);
    lcg_tracer_free(&profiler->tracer, L);
    lcg_catalog_free(&workshop->catalog);
    lcg_scan_free(&workshop->scan);
    lcg_vm_free(&workshop->vm);
    free(workshop->command);
}

bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error) {
    struct recording *recording = lcg_recording_new(&profiler->workshop, options, error);
    if (!recording) {
        return false;
    }
    recording->graph.recordings++;
    if (!lcg_tracer_start(&profiler->tracer, L, &recording->graph,
                          options->portable || getenv("LUA_CALLGRIND_PORTABLE"), error)) {
        lcg_recording_free(recording);
        return false;
    }
    recording->jit_was_on = profiler->tracer.jit_wanted;
    recording->stepped = lcg_tracer_steps(&profiler->tracer);
    profiler->current = recording;
    return true;
}

bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, char **path, struct error *error) {
    struct recording *recording = profiler->current;
    if (profiler->onlooker) {
        profiler->onlooker->before_stop();
    }
    profiler->current = NULL;
    recording->doubts |= lcg_tracer_stop(&profiler->tracer, L);
    lcg_recording_name(recording, L != NULL);
    bool ok = !recording->wanted || (*path = lcg_recording_write(recording, error));
    if (ok && recording->doubts & DOUBT_OUT_OF_MEMORY) {
        ok = lcg_fail(error, "the recording ended early: " OUT_OF_MEMORY);
    }
    if (!ok && !profiler->warned_of_write) {
        profiler->warned_of_write = true;
        lcg_notice("%s", error->message);
    }
    if (profiler->onlooker) {
        profiler->onlooker->after_stop(recording, *path);
    }
    lcg_recording_free(recording);
    return ok;
}
