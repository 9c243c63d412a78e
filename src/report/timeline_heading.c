/* Ranks frames by their busy time, since a game pauses the recording while it waits for vsync. */
#include "report/timeline_heading.h"

#include <stdlib.h>

#include "report/figures.h"

enum { SLOWEST_SHOWN = 5 };

struct ranking {
    ARRAY(const struct entry *) frames;
    uint32_t *order; /* the slowest first; NULL if memory ran out */
};

static int compare_frames(const void *context, uint32_t a, uint32_t b) {
    const struct ranking *ranking = context;
    return COMPARE(ranking->frames.items[b]->busy, ranking->frames.items[a]->busy);
}

static struct ranking rank_frames(const struct timeline *timeline, struct output *out) {
    struct ranking ranking = {0};
    bool ok = true;
    for (uint32_t at = 0; ok && at < timeline->entries.count; at++) {
        ok = timeline->entries.items[at].kind != ENTRY_FRAME ||
             ARRAY_PUSH(ranking.frames, &timeline->entries.items[at]);
    }
    if (!ok || !(ranking.order = lcg_sorted_ids(ranking.frames.count, compare_frames, &ranking))) {
        lcg_output_fail(out);
        ranking.frames.count = 0;
    }
    return ranking;
}

static const struct entry *ranked(const struct ranking *ranking, uint32_t rank) {
    return ranking->frames.items[ranking->order[rank]];
}

static void free_ranking(struct ranking *ranking) {
    free((void *)ranking->frames.items);
    free(ranking->order);
}

static struct figure_text spell_time(uint64_t microseconds) {
    return lcg_format_cost(UNIT_NANOSECONDS, 1000 * microseconds);
}

void lcg_put_timeline_heading(struct output *out, struct style style,
                              const struct timeline *timeline) {
    struct ranking ranking = rank_frames(timeline, out);
    struct output text = {0};
    uint32_t count = ranking.frames.count;
    lcg_printf(&text, "%s to %s", spell_time(timeline->from - timeline->origin).text,
               spell_time(timeline->to - timeline->origin).text);
    if (timeline->tracks.count > 1) {
        lcg_printf(&text, "; %u threads", timeline->tracks.count);
    }
    if (count > 1) {
        lcg_printf(&text, "; frames %u to %u, with a median of %s",
                   ranking.frames.items[0]->subject, ARRAY_LAST(ranking.frames)->subject,
                   spell_time(ranked(&ranking, count / 2)->busy).text);
    }
    lcg_put_remark(out, style, TONE_PLAIN, "Timeline: %s", lcg_output_text(&text));
    lcg_output_rewind(&text);
    for (uint32_t rank = 0; rank < MIN(count, SLOWEST_SHOWN); rank++) {
        lcg_printf(&text, "%s%u (%s)", rank > 0 ? ", " : "", ranked(&ranking, rank)->subject,
                   spell_time(ranked(&ranking, rank)->busy).text);
    }
    if (count > 0) {
        lcg_put_remark(out, style, TONE_PLAIN, "%s: %s", count > 1 ? "Slowest frames" : "Frame",
                       lcg_output_text(&text));
    }
    lcg_output_close_scratch(&text, out);
    free_ranking(&ranking);
}

void lcg_json_timeline_heading(struct json *json, const struct timeline *timeline) {
    struct ranking ranking = rank_frames(timeline, json->out);
    uint32_t count = ranking.frames.count;
    lcg_json_open(json, "timeline", '{');
    lcg_json_count(json, "from_microseconds", timeline->from - timeline->origin);
    lcg_json_count(json, "to_microseconds", timeline->to - timeline->origin);
    lcg_json_count(json, "first_frame", count ? ranking.frames.items[0]->subject : 0);
    lcg_json_count(json, "frames", count);
    lcg_json_open(json, "slowest", '[');
    for (uint32_t rank = 0; rank < MIN(count, SLOWEST_SHOWN); rank++) {
        lcg_json_open(json, NULL, '{');
        lcg_json_count(json, "frame", ranked(&ranking, rank)->subject);
        lcg_json_count(json, "microseconds", ranked(&ranking, rank)->busy);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
    lcg_json_close(json, '}');
    free_ranking(&ranking);
}
