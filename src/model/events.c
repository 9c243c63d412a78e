/* The table of our own events. Files name their events, and take the rest from here. */
#include "model/events.h"

#include "base/text.h"

static const struct event_type own_events[] = {
    {EVENT_INSTRUCTIONS, "Lua VM instructions", UNIT_INSTRUCTIONS, COMBINE_BY_SUM},
    {EVENT_ALLOCATED, "Bytes requested from the allocator", UNIT_BYTES, COMBINE_BY_SUM},
    {EVENT_NATIVE_TIME, "Nanoseconds inside C functions", UNIT_NANOSECONDS, COMBINE_BY_SUM},
    {EVENT_SAMPLES, "Samples of CPU time", UNIT_SAMPLES, COMBINE_BY_SUM},
    {EVENT_WAITING, "Those of the samples in which the thread waited", UNIT_SAMPLES,
     COMBINE_BY_SUM},
    {EVENT_LIVE, "Bytes allocated in the recording and still reachable", UNIT_BYTES,
     COMBINE_BY_SUM},
    {EVENT_PEAK, "Bytes in use when the heap was largest", UNIT_BYTES, COMBINE_BY_GREATEST},
    {EVENT_BYTES, "Bytes held", UNIT_BYTES, COMBINE_BY_SUM},
    {EVENT_OBJECTS, "Objects held", UNIT_OBJECTS, COMBINE_BY_SUM},
};

struct event_type lcg_event_type(const char *name) {
    for (size_t at = 0; at < COUNT_OF(own_events); at++) {
        if (lcg_equal(name, own_events[at].name)) {
            return own_events[at];
        }
    }
    return (struct event_type){name, NULL, UNIT_UNKNOWN, COMBINE_BY_SUM};
}

const char *lcg_unit_name(enum unit unit) {
    static const char *const names[] = {
        [UNIT_INSTRUCTIONS] = "instructions", [UNIT_BYTES] = "bytes",
        [UNIT_NANOSECONDS] = "nanoseconds",   [UNIT_SAMPLES] = "samples",
        [UNIT_OBJECTS] = "objects",
    };
    return names[unit];
}
