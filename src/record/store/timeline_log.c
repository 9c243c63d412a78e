/* Adds entries in the order of time, and drops those that are too old or too many. */
#include "record/store/timeline_log.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "os/system.h"

void lcg_timeline_begin(struct timeline_log *log, double seconds, uint64_t period) {
    *log = (struct timeline_log){(uint64_t)(seconds * 1e6), period, .began = lcg_clock()};
    log->origin = log->from = log->to = log->frame_start = lcg_time_of_day() / 1000;
}

static void drop_oldest(struct timeline_log *log) {
    struct entry *oldest = lcg_logged_entry(log, 0);
    if (oldest->kind == ENTRY_MARK) {
        log->mark_bytes -= strlen(oldest->own_text);
        free(oldest->own_text);
    }
    log->from = oldest->time;
    log->first++;
    log->count--;
    log->before_frame -= log->before_frame > 0;
}

void lcg_timeline_empty(struct timeline_log *log) {
    while (log->count > 0) {
        drop_oldest(log);
    }
    log->was_full = false;
}

void lcg_timeline_end(struct timeline_log *log) {
    lcg_timeline_empty(log);
    free(log->ring);
}

/* What follows the end of a frame must be later than that, or it would count as the frame's. */
static uint64_t advance(struct timeline_log *log) {
    uint64_t now = log->origin + (lcg_clock() - log->began) / 1000;
    return log->to = MAX(now, MAX(log->to, log->frame_start + 1));
}

void lcg_timeline_pause(struct timeline_log *log) {
    if (log->busy_since) {
        log->busy += advance(log) - log->busy_since;
        log->busy_since = 0;
    }
}

void lcg_timeline_resume(struct timeline_log *log) {
    log->busy_since = log->window ? advance(log) : 0;
}

static bool grow(struct timeline_log *log) {
    uint32_t capacity = MAX(2 * log->capacity, 256);
    struct entry *ring = realloc(log->ring, capacity * sizeof *ring);
    if (!ring) {
        return false;
    }
    log->first &= log->capacity - 1;
    memcpy(ring + log->capacity, ring, log->first * sizeof *ring);
    log->ring = ring;
    log->capacity = capacity;
    return true;
}

/* The end of the oldest frame that is still there, or NULL. */
static const struct entry *oldest_frame(struct timeline_log *log) {
    for (; log->before_frame < log->count; log->before_frame++) {
        if (lcg_logged_entry(log, log->before_frame)->kind == ENTRY_FRAME) {
            return lcg_logged_entry(log, log->before_frame);
        }
    }
    return NULL;
}

/* A frame goes only once its end is too old, or a long hitch would lose its start. */
static bool has_too_old(struct timeline_log *log) {
    enum { LONGEST_FRAME_MICROSECONDS = 60000000 };
    const struct entry *frame = oldest_frame(log);
    uint64_t age = log->count > 0 ? log->to - lcg_logged_entry(log, 0)->time : 0;
    return (frame && log->to - frame->time > log->window) ||
           age > log->window + (log->frames > 0 ? LONGEST_FRAME_MICROSECONDS : 0);
}

static bool make_room(struct timeline_log *log) {
    while (has_too_old(log)) {
        drop_oldest(log);
    }
    while (log->count == MAX_ENTRIES || (log->count > 0 && log->mark_bytes > MAX_MARK_BYTES)) {
        log->was_full = true;
        drop_oldest(log);
    }
    return log->count < log->capacity || grow(log);
}

/* Ticks that one safe point serves have about the same time, so the earlier ones move back. */
static void spread_ticks(struct timeline_log *log, const struct entry *ticks) {
    enum { MOST_MOVED = 24 };
    bool is_same_point =
        log->count > 0 && lcg_logged_entry(log, log->count - 1)->kind == ENTRY_TICKS &&
        (ticks->time - lcg_logged_entry(log, log->count - 1)->time) * 4000 <= log->period;
    log->served_together =
        is_same_point ? MIN(log->served_together + 1, MIN(log->count, MOST_MOVED)) : 0;
    uint32_t first = log->count - log->served_together;
    uint64_t earliest = (first > 0 ? lcg_logged_entry(log, first - 1)->time : log->from) + 1;
    uint64_t shift = ticks->weight * log->period / 1000;
    for (uint32_t at = first; at < log->count; at++) {
        struct entry *entry = lcg_logged_entry(log, at);
        entry->time = MIN(entry->time, MAX(entry->time - MIN(entry->time, shift), earliest));
    }
}

bool lcg_log_entry(struct timeline_log *log, struct entry entry) {
    if (!log->window) {
        return true;
    }
    entry.time = entry.kind == ENTRY_FRAME ? log->to : advance(log);
    if (!make_room(log)) {
        return false;
    }
    if (entry.kind == ENTRY_TICKS) {
        spread_ticks(log, &entry);
    }
    *lcg_logged_entry(log, log->count++) = entry;
    return true;
}

bool lcg_log_frame(struct timeline_log *log) {
    if (!log->window) {
        return true;
    }
    uint64_t now = advance(log), length = MIN(now - log->frame_start, UINT32_MAX);
    uint64_t busy = log->busy + (log->busy_since ? now - log->busy_since : 0);
    if (!lcg_log_entry(log, (struct entry){.kind = ENTRY_FRAME,
                                           .subject = log->frames + 1,
                                           .length = (uint32_t)length,
                                           .busy = (uint32_t)MIN(busy, length)})) {
        return false;
    }
    log->frames++;
    log->frame_start = now;
    log->busy = 0;
    log->busy_since = log->busy_since ? now : 0;
    return true;
}

bool lcg_log_mark(struct timeline_log *log, const char *text, size_t length) {
    if (!log->window) {
        return true;
    }
    char *copy = lcg_copy(text, length);
    if (!copy || !lcg_log_entry(log, (struct entry){.kind = ENTRY_MARK, .own_text = copy})) {
        free(copy);
        return false;
    }
    log->mark_bytes += length;
    return true;
}

struct entry_span lcg_span_of_frames(const struct timeline_log *log, struct frame_range frames) {
    struct entry_span span = {log->count, log->count};
    for (; span.first > 0; span.first--) {
        const struct entry *entry = lcg_logged_entry(log, span.first - 1);
        if (entry->kind == ENTRY_FRAME && entry->subject < frames.first) {
            span.first--;
            break;
        }
        span.end =
            entry->kind == ENTRY_FRAME && entry->subject == frames.last ? span.first : span.end;
    }
    return span;
}
