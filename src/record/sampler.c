#include "record/sampler.h"

#include "os/system.h"
#include "os/ticker.h"

#define BUSY "another Lua state of this process is being sampled"

static _Atomic(const struct sampler *) holder;

static const struct trigger *trigger_of(const struct sampler *sampler) {
    return sampler->tracer->vm->luajit ? &lcg_luajit_trigger : &lcg_hook_trigger;
}

/* Returns NULL if the sampler now holds the process. */
static const char *claim(const struct sampler *sampler) {
    const struct sampler *nobody = NULL;
    if (!atomic_compare_exchange_strong(&holder, &nobody, sampler)) {
        return BUSY;
    }
    const char *obstacle = trigger_of(sampler)->obstacle(sampler->tracer->vm);
    holder = obstacle ? NULL : sampler;
    return obstacle;
}

const char *lcg_sampler_obstacle(const struct sampler *sampler) {
    if (holder == sampler) {
        return NULL;
    }
    const char *obstacle = claim(sampler);
    if (!obstacle) {
        holder = NULL;
    }
    return obstacle;
}

bool lcg_sampler_start(struct sampler *sampler, lua_State *L, struct graph *graph,
                       struct samples *samples, const struct options *options,
                       struct error *error) {
    const char *obstacle = claim(sampler);
    if (obstacle) {
        return lcg_fail(error, "%s", obstacle);
    }
    lcg_ticks_ignored = 1;
    sampler->graph = graph;
    sampler->samples = samples;
    sampler->depth = options->depth;
    sampler->lines = options->lines;
    sampler->watches_names = options->watches_names;
    sampler->doubts = 0;
    sampler->process = lcg_process_id();
    if (!trigger_of(sampler)->start(sampler, L, options->interval_microseconds * UINT64_C(1000),
                                    error)) {
        sampler->graph = NULL;
        holder = NULL;
        return false;
    }
    lcg_sampler_resume(sampler);
    return true;
}

void lcg_sampler_pause(struct sampler *sampler) {
    uint64_t now = lcg_thread_cpu_time();
    lcg_ticks_ignored++;
    sampler->clock_paused = lcg_sampled_clock();
    struct samples *samples = sampler->samples;
    uint64_t *figure = &samples->figures[FIGURE_CPU_MICROSECONDS];
    samples->lacks_cpu_time |= sampler->process != lcg_process_id();
    *figure = samples->lacks_cpu_time ? 0 : *figure + (now - MIN(now, sampler->cpu_began)) / 1000;
}

void lcg_sampler_resume(struct sampler *sampler) {
    sampler->cpu_began = lcg_thread_cpu_time();
    sampler->clock_skipped += lcg_sampled_clock() - sampler->clock_paused;
    lcg_ticks_ignored--;
}

void lcg_sampler_catch_up(struct sampler *sampler, bool may_abandon) {
    if (sampler->graph) {
        trigger_of(sampler)->catch_up(sampler, may_abandon);
    }
}

unsigned lcg_sampler_stop(struct sampler *sampler, lua_State *L) {
    if (!sampler->graph) {
        return 0;
    }
    trigger_of(sampler)->stop(sampler, L);
    sampler->graph = NULL;
    holder = NULL;
    return sampler->doubts;
}
