/* The events that our recorders count, and what their values mean. */
#ifndef LCG_MODEL_EVENTS_H
#define LCG_MODEL_EVENTS_H

#include "base/common.h"

#define EVENT_INSTRUCTIONS "Instructions"
#define EVENT_ALLOCATED "Allocated"
#define EVENT_NATIVE_TIME "NativeTime"
#define EVENT_SAMPLES "Samples"
#define EVENT_WAITING "Waiting"
#define EVENT_LIVE "Live"
#define EVENT_PEAK "Peak"
#define EVENT_BYTES "Bytes"
#define EVENT_OBJECTS "Objects"

enum unit {
    UNIT_UNKNOWN,
    UNIT_INSTRUCTIONS,
    UNIT_BYTES,
    UNIT_NANOSECONDS,
    UNIT_SAMPLES,
    UNIT_OBJECTS
};

/* What becomes of an event when two profiles are merged. */
enum combination {
    COMBINE_BY_SUM,
    /* The profile with the greater total keeps its costs, as peaks of two runs do not add up. */
    COMBINE_BY_GREATEST,
};

struct event_type {
    const char *name, *description; /* the description may be NULL */
    enum unit unit;
    enum combination combination;
};

/* The definition of one of our events. Another tool's event is a sum, of an unknown unit. */
struct event_type lcg_event_type(const char *name);

/* In the plural, such as "bytes". NULL for UNIT_UNKNOWN. */
const char *lcg_unit_name(enum unit unit);

#endif
