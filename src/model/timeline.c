/* Places entries in time, and looks frames up. */
#include "model/timeline.h"

#include <stdlib.h>

uint64_t lcg_entry_start(struct track_clock *clock, const struct entry *entry) {
    uint64_t *reached = &clock->reached[entry->track], start = entry->time;
    if (entry->kind == ENTRY_FRAME) {
        start -= MIN(start, entry->length);
    } else if (entry->kind == ENTRY_TICKS) {
        start -= (uint64_t)MIN((double)start, (double)entry->weight * (double)clock->period / 1000);
        start = MAX(start, MAX(*reached, MIN(clock->from, entry->time)));
    } else {
        return start;
    }
    *reached = entry->time;
    return start;
}

uint32_t lcg_ticks_until(const struct entry *ticks, uint64_t start, uint64_t time) {
    if (time >= ticks->time || time <= start) {
        return time >= ticks->time ? ticks->weight : 0;
    }
    double share = (double)(time - start) / (double)(ticks->time - start);
    return (uint32_t)(share * ticks->weight + 0.5);
}

const struct entry *lcg_find_frame(const struct timeline *timeline, uint32_t number) {
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        const struct entry *entry = &timeline->entries.items[at];
        if (entry->kind == ENTRY_FRAME && entry->subject == number) {
            return entry;
        }
    }
    return NULL;
}

struct frame_range lcg_frames_of(const struct timeline *timeline) {
    struct frame_range range = {0};
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        if (timeline->entries.items[at].kind == ENTRY_FRAME) {
            range.last = timeline->entries.items[at].subject;
            range.first = range.first ? range.first : range.last;
        }
    }
    return range;
}

void lcg_timeline_free(struct timeline *timeline) {
    free(timeline->entries.items);
    free(timeline->tracks.items);
    *timeline = (struct timeline){0};
}
