/* The table of recorders. A new kind of recording adds its row here. */
#include "record/recorders.h"

#include "record/memory/memory_recorder.h"
#include "record/sample/sampler.h"
#include "record/trace/tracer.h"

static const struct recorder_ops *const recorders[MODE_COUNT] = {
    [MODE_TRACE] = &lcg_tracer_ops,
    [MODE_SAMPLE] = &lcg_sampler_ops,
    [MODE_MEMORY] = &lcg_memory_recorder_ops,
};

const struct recorder_ops *lcg_recorder_for(enum mode mode) {
    return recorders[mode];
}
