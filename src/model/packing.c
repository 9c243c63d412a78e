/* One walk over a profile's arrays serves both to measure them and to copy them. */
#include "model/packing.h"

struct packer {
    char *block; /* NULL while measuring */
    size_t used;
};

/* Returns the copy, or NULL while measuring. */
static void *put(struct packer *packer, const void *bytes, size_t size) {
    char *copy = packer->block ? packer->block + packer->used : NULL;
    packer->used += (size + 7) / 8 * 8;
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

#define PUT_ARRAY(packer, array)                                                                   \
    ((array).items = put(packer, (array).items, (array).count * sizeof *(array).items))

static void put_table(struct packer *packer, struct table *table) {
    table->slots = put(packer, table->slots, table->slot_count * sizeof *table->slots);
    table->keys = put(packer, table->keys, table->count * sizeof *table->keys);
    table->values =
        put(packer, table->values, (size_t)table->count * table->width * sizeof *table->values);
}

static void put_strings(struct packer *packer, struct strings *strings) {
    const struct string *originals = strings->all.items;
    PUT_ARRAY(packer, strings->all);
    for (uint32_t id = 0; id < strings->all.count; id++) {
        char *text = put(packer, originals[id].text, originals[id].length + 1);
        if (packer->block) {
            strings->all.items[id].text = text;
        }
    }
    put_table(packer, &strings->index);
}

/* Takes the profile by value, and points that at the copies of its arrays. */
static const struct profile *put_profile(struct packer *packer, struct profile profile) {
    put_strings(packer, &profile.strings);
    put_strings(packer, &profile.function_index);
    PUT_ARRAY(packer, profile.periods);
    PUT_ARRAY(packer, profile.notes);
    PUT_ARRAY(packer, profile.warnings);
    PUT_ARRAY(packer, profile.functions);
    PUT_ARRAY(packer, profile.samples);
    PUT_ARRAY(packer, profile.timeline.entries);
    PUT_ARRAY(packer, profile.timeline.tracks);
    put_table(packer, &profile.labelled);
    put_table(packer, &profile.lines);
    put_table(packer, &profile.edges);
    put_table(packer, &profile.nested);
    put_table(packer, &profile.corrections);
    put_table(packer, &profile.stacks);
    put_table(packer, &profile.states);
    put_table(packer, &profile.jit_causes);
    return put(packer, &profile, sizeof profile);
}

size_t lcg_packed_size(const struct profile *profile) {
    struct packer packer = {0};
    put_profile(&packer, *profile);
    return packer.used;
}

const struct profile *lcg_pack(void *block, const struct profile *profile) {
    return put_profile(&(struct packer){.block = block}, *profile);
}
