/* Writes the format `samples`, which docs/internals/file-format.md lays out. */
#include "format/samples.h"

#include "base/text.h"
#include "format/notes.h"

static void put_figure(struct output *out, const char *name, uint64_t figure) {
    lcg_printf(out, "# %s: ", name);
    lcg_put_number(out, figure);
    lcg_put_char(out, '\n');
}

static void put_note(void *out, const char *key, const char *value) {
    lcg_put(out, "# ");
    lcg_put_escaped_also(out, key, ":");
    lcg_put(out, ": ");
    lcg_put_escaped(out, value);
    lcg_put_char(out, '\n');
}

static void put_header(struct output *out, const struct profile *profile) {
    lcg_put(out, "# lua-callgrind samples\n");
    lcg_list_notes(profile, put_note, out);
    put_figure(out, "Records", profile->samples.count);
    for (int figure = FIGURE_CPU_MICROSECONDS; figure < FIGURE_STATES; figure++) {
        if (figure != FIGURE_REAL_MICROSECONDS || profile->figures[figure] > 0) {
            put_figure(out, lcg_figure_names[figure], profile->figures[figure]);
        }
    }
    if (profile->samples.count > 0) {
        lcg_put(out, "# Frames, innermost first: depth, kind, name, source, line\n");
    } else if (profile->figures[FIGURE_DROPPED_RECORDS] > 0) {
        lcg_put(out, "# Empty: every record was dropped\n");
    } else {
        lcg_put(out, "# Empty: the recording ended before its first sample\n");
    }
}

static const char *kind_of(const char *name, const char *file) {
    if (!lcg_equal(file, FILE_NATIVE)) {
        return lcg_equal(name, NAME_MAIN) ? "main" : "Lua";
    }
    if (lcg_equal(name, NAME_COLLECTOR) || lcg_equal(name, NAME_COMPILER)) {
        return "VM";
    }
    return lcg_equal(name, NAME_DROPPED) ? "cut" : "C";
}

static void put_frame(struct output *out, const struct profile *profile, uint32_t depth,
                      struct stack_node frame) {
    const struct function *function = &profile->functions.items[frame.function];
    const char *name = lcg_text(profile, function->name), *file = lcg_text(profile, function->file);
    lcg_printf(out, "\t%u\t%s\t", depth, kind_of(name, file));
    lcg_put_escaped(out, *name ? name : NAME_ANONYMOUS);
    lcg_put_char(out, '\t');
    lcg_put_escaped(out, *file ? file : FILE_UNKNOWN);
    lcg_printf(out, "\t%u\n", frame.line);
}

void lcg_write_samples(struct output *out, const struct profile *profile) {
    put_header(out, profile);
    for (uint32_t at = 0; at < profile->samples.count && !out->error; at++) {
        const struct sample *sample = &profile->samples.items[at];
        lcg_printf(out, "\nsample %u weight %u state %s\n", at + 1, sample->weight,
                   lcg_state_names[sample->state]);
        if (sample->text) {
            lcg_put(out, "text ");
            lcg_put_escaped(out, lcg_text(profile, sample->text));
            lcg_put_char(out, '\n');
        }
        uint32_t depth = 0;
        for (uint32_t node = sample->stack; node != NONE;
             node = lcg_stack_at(profile, node).parent) {
            put_frame(out, profile, depth++, lcg_stack_at(profile, node));
        }
    }
}
