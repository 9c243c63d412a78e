/* Reads labels and the timeline, and checks all that their users rely on. */
#include <math.h>
#include <stdlib.h>

#include "format/callgrind_costs.h"
#include "format/callgrind_timeline.h"

/* Microseconds, so that the page's numbers hold every time exactly. */
#define LATEST_TIME ((uint64_t)1 << 52)

static bool read_field(struct body *body, char **text, uint64_t most, uint64_t *value) {
    return lcg_read_number(body->reader.lines, text, value) &&
           (*value <= most ||
            lcg_reject_line(body->reader.lines, "%llu is too large", (unsigned long long)*value));
}

static bool read_label(struct body *body, char *text) {
    if (!*text) {
        return lcg_reject_line(body->reader.lines, "the label has no text");
    }
    return ARRAY_PUSH(body->labels, lcg_read_text(&body->reader, text)) ||
           lcg_reject_line(body->reader.lines, OUT_OF_MEMORY);
}

static bool read_labelled(struct body *body, char *text) {
    struct labelled place = {body->labels.count ? ARRAY_LAST(body->labels) : 0, 0};
    uint64_t costs[MAX_EVENTS];
    if (!place.label) {
        return lcg_reject_line(body->reader.lines, "a labelled cost comes before any label");
    }
    if (!lcg_read_stack_number(body, &text, &place.stack) ||
        !lcg_read_costs(&body->reader, text, costs)) {
        return false;
    }
    lcg_profile_sum(body->reader.profile, body->labelled_totals, costs,
                    body->reader.profile->event_count);
    lcg_profile_add_labelled(body->reader.profile, place, costs);
    return true;
}

static bool read_timeline(struct body *body, char *text) {
    struct timeline *timeline = &body->reader.profile->timeline;
    lcg_timeline_free(timeline);
    body->timelines++;
    body->last_frame = 0;
    if (!read_field(body, &text, LATEST_TIME, &timeline->origin) ||
        !read_field(body, &text, LATEST_TIME, &timeline->from) ||
        !read_field(body, &text, LATEST_TIME, &timeline->to)) {
        return false;
    }
    timeline->from += timeline->origin;
    timeline->to += timeline->origin;
    return timeline->from <= timeline->to ||
           lcg_reject_line(body->reader.lines, "the timeline ends before it begins");
}

static bool read_track(struct body *body, char *text) {
    if (!body->timelines || body->reader.profile->timeline.tracks.count == MAX_TRACKS) {
        return lcg_reject_line(body->reader.lines, body->timelines
                                                       ? "there are too many tracks"
                                                       : "a track comes before its timeline");
    }
    lcg_profile_add_track(body->reader.profile, lcg_read_text(&body->reader, text));
    return true;
}

/* Reads the time, and for all but a frame the track. */
static bool begin_entry(struct body *body, char **text, struct entry *entry) {
    const struct timeline *timeline = &body->reader.profile->timeline;
    uint64_t track = 0;
    if (!lcg_has_timeline(timeline)) {
        return lcg_reject_line(body->reader.lines, "an entry comes before any track");
    }
    if (!read_field(body, text, timeline->to - timeline->origin, &entry->time) ||
        (entry->kind != ENTRY_FRAME &&
         !read_field(body, text, timeline->tracks.count - 1, &track))) {
        return false;
    }
    entry->time += timeline->origin;
    entry->track = (uint16_t)track;
    return timeline->entries.count == 0 || ARRAY_LAST(timeline->entries).time <= entry->time ||
           lcg_reject_line(body->reader.lines, "the timeline goes back in time");
}

static bool read_ticks(struct body *body, char *text) {
    struct entry entry = {.kind = ENTRY_TICKS};
    uint64_t weight, state, label;
    if (!begin_entry(body, &text, &entry) || !lcg_read_stack_number(body, &text, &entry.subject) ||
        !read_field(body, &text, UINT32_MAX, &weight) ||
        !read_field(body, &text, STATE_COUNT - 1, &state) ||
        !read_field(body, &text, body->labels.count, &label)) {
        return false;
    }
    entry.weight = (uint32_t)weight;
    entry.state = (uint8_t)state;
    entry.label = label ? body->labels.items[label - 1] : 0;
    lcg_profile_add_entry(body->reader.profile, entry);
    return true;
}

static bool read_frame(struct body *body, char *text) {
    struct entry entry = {.kind = ENTRY_FRAME};
    uint64_t number, length, busy;
    if (!begin_entry(body, &text, &entry) || !read_field(body, &text, UINT32_MAX, &number) ||
        !read_field(body, &text,
                    MIN(UINT32_MAX, entry.time - body->reader.profile->timeline.origin), &length) ||
        !read_field(body, &text, length, &busy)) {
        return false;
    }
    if (number == 0 || (body->last_frame && number != body->last_frame + 1)) {
        return lcg_reject_line(body->reader.lines, "frame %llu is out of order",
                               (unsigned long long)number);
    }
    body->last_frame = entry.subject = (uint32_t)number;
    entry.length = (uint32_t)length;
    entry.busy = (uint32_t)busy;
    lcg_profile_add_entry(body->reader.profile, entry);
    return true;
}

static bool read_mark(struct body *body, char *text) {
    struct entry entry = {.kind = ENTRY_MARK};
    if (!begin_entry(body, &text, &entry)) {
        return false;
    }
    entry.subject = lcg_read_text(&body->reader, text);
    lcg_profile_add_entry(body->reader.profile, entry);
    return true;
}

/* Only the command reads files, and it keeps the C locale. */
static bool read_counter(struct body *body, char *text) {
    struct entry entry = {.kind = ENTRY_COUNTER};
    char *end;
    if (!begin_entry(body, &text, &entry)) {
        return false;
    }
    entry.value = strtod(text, &end);
    if (end == text || (*end && *end != ' ') || !isfinite(entry.value)) {
        return lcg_reject_line(body->reader.lines, "the counter's value is not a number");
    }
    entry.subject = lcg_read_text(&body->reader, lcg_skip_spaces(end));
    lcg_profile_add_entry(body->reader.profile, entry);
    return true;
}

bool lcg_read_timeline_comment(struct body *body, char *line) {
    static const struct {
        const char *start;
        bool (*read)(struct body *body, char *text);
    } kinds[] = {
        {"#lcg ticks ", read_ticks},       {"#lcg counter ", read_counter},
        {"#lcg frame ", read_frame},       {"#lcg mark ", read_mark},
        {"#lcg labelled ", read_labelled}, {"#lcg label ", read_label},
        {"#lcg timeline ", read_timeline}, {"#lcg track", read_track},
    };
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        if (lcg_starts_with(line, kinds[at].start)) {
            return kinds[at].read(body, lcg_skip_spaces(line + strlen(kinds[at].start)));
        }
    }
    return true;
}
