/* Writes each label with its stacks, and then the timeline's entries. */
#include <stdlib.h>

#include "format/callgrind_timeline.h"

struct order {
    const struct profile *profile;
    const uint32_t *stack_numbers;
};

static int compare_labelled(const void *context, uint32_t a, uint32_t b) {
    const struct order *order = context;
    struct labelled x = lcg_labelled_at(order->profile, a), y = lcg_labelled_at(order->profile, b);
    return x.label == y.label
               ? COMPARE(order->stack_numbers[x.stack], order->stack_numbers[y.stack])
               : strcmp(lcg_text(order->profile, x.label), lcg_text(order->profile, y.label));
}

static void put_fields(struct output *out, const char *start, const uint64_t *fields,
                       uint32_t count) {
    lcg_put(out, start);
    for (uint32_t at = 0; at < count; at++) {
        lcg_put_char(out, ' ');
        lcg_put_number(out, fields[at]);
    }
}

static void end_with_text(struct output *out, const struct profile *profile, uint32_t text) {
    lcg_put(out, text ? " " : "");
    lcg_put_escaped(out, lcg_text(profile, text));
    lcg_put_char(out, '\n');
}

/* Fills in `label_numbers`, by text. */
static void put_labels(struct output *out, struct order order, uint32_t *label_numbers) {
    const struct profile *profile = order.profile;
    uint32_t *rows = lcg_sorted_ids(profile->labelled.count, compare_labelled, &order), last = 0;
    if (!rows) {
        lcg_output_fail(out);
    }
    for (uint32_t at = 0; rows && at < profile->labelled.count; at++) {
        struct labelled place = lcg_labelled_at(profile, rows[at]);
        if (!label_numbers[place.label]) {
            label_numbers[place.label] = ++last;
            lcg_put(out, "\n#lcg label");
            end_with_text(out, profile, place.label);
        }
        lcg_printf(out, "#lcg labelled %u", order.stack_numbers[place.stack]);
        put_fields(out, "", lcg_table_row(&profile->labelled, rows[at]), profile->event_count);
        lcg_put_char(out, '\n');
    }
    free(rows);
}

static void put_entry(struct output *out, struct order order, const uint32_t *label_numbers,
                      const struct entry *entry) {
    uint64_t time = entry->time - order.profile->timeline.origin;
    if (entry->kind == ENTRY_TICKS) {
        put_fields(out, "#lcg ticks",
                   (uint64_t[]){time, entry->track, order.stack_numbers[entry->subject],
                                entry->weight, entry->state, label_numbers[entry->label]},
                   6);
    } else if (entry->kind == ENTRY_FRAME) {
        put_fields(out, "#lcg frame",
                   (uint64_t[]){time, entry->subject, entry->length, entry->busy}, 4);
    } else if (entry->kind == ENTRY_MARK) {
        put_fields(out, "#lcg mark", (uint64_t[]){time, entry->track}, 2);
    } else {
        put_fields(out, "#lcg counter", (uint64_t[]){time, entry->track}, 2);
        lcg_put_char(out, ' ');
        lcg_put_real(out, entry->value);
    }
    end_with_text(out, order.profile, entry->kind >= ENTRY_MARK ? entry->subject : 0);
}

void lcg_put_labels_and_timeline(struct output *out, const struct profile *profile,
                                 const uint32_t *stack_numbers) {
    const struct timeline *timeline = &profile->timeline;
    struct order order = {profile, stack_numbers};
    uint32_t *label_numbers = lcg_array_new(profile->strings.all.count, sizeof *label_numbers);
    if (!label_numbers) {
        lcg_output_fail(out);
        return;
    }
    put_labels(out, order, label_numbers);
    if (lcg_has_timeline(timeline)) {
        put_fields(out, "\n#lcg timeline",
                   (uint64_t[]){timeline->origin, timeline->from - timeline->origin,
                                timeline->to - timeline->origin},
                   3);
        lcg_put_char(out, '\n');
    }
    for (uint32_t at = 0; at < timeline->tracks.count; at++) {
        lcg_put(out, "#lcg track");
        end_with_text(out, profile, timeline->tracks.items[at]);
    }
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        put_entry(out, order, label_numbers, &timeline->entries.items[at]);
    }
    free(label_numbers);
}
