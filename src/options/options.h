/*
 * The options of a recording, and of writing a profile. Their one table serves the Lua API, the C
 * API, the flags of `run` and their help, LÖVE and Neovim.
 */
#ifndef LCG_OPTIONS_OPTIONS_H
#define LCG_OPTIONS_OPTIONS_H

#include "format/format.h"
#include "options/rules.h"

/* What the tracer can count, in the order of lcg_traced_events. */
enum counter { COUNTER_INSTRUCTIONS, COUNTER_ALLOCATED, COUNTER_NATIVE_TIME, COUNTER_COUNT };

enum clock_choice { CLOCK_OF_CPU, CLOCK_ON_WALL };

/* Begin with zeroes and the default file, set what is given, and then settle them. */
struct options {
    const char *file; /* NULL for none */
    const struct format *format;
    enum mode mode;
    bool overwrite, accumulate, stacks, omits_source;
    uint32_t depth; /* of the stacks */
    double every;   /* seconds for each file, or 0 */

    unsigned events; /* bits by enum counter, for those beside the instructions */
    bool portable;

    double interval; /* milliseconds */
    unsigned clock;  /* enum clock_choice */
    bool lines, capture;
    double timeline; /* the latest seconds to keep of it, or 0 for none */

    uint32_t rate; /* bytes */

    /* No user gives these. */
    uint64_t deadline;  /* by lcg_clock, or 0: a trace counts only until then */
    bool is_part;       /* its file is a callgrind one, which a command turns into `format` */
    bool alone;         /* leave out the frames that are open at the start */
    bool skips_waits;   /* a worker's, whose waiting is idleness; it keeps its leader's events */
    bool watches_names; /* for the sampler: the program may end where no name can be looked up */
};

extern const struct option_rule lcg_start_rules[];

/* What `events` may list. It ends in NULL. */
extern const char *const lcg_traced_events[];

/* An option that belongs to another mode than the one chosen. */
struct stray_option {
    const struct option_rule *rule; /* or NULL */
    enum mode needed;
};

/* Fills in the defaults, and finds an option that does not fit the others. */
struct stray_option lcg_settle_options(struct options *options);

/* What is wrong with `every`, as the rest of a sentence; or NULL. */
const char *lcg_why_no_periods(const struct options *options);

/* Both, with a message for Lua and the C API. */
bool lcg_check_options(struct options *options, struct error *error);

/* The name of an option that recordings must share to add up, and that differs; or NULL. */
const char *lcg_changed_option(const struct options *before, const struct options *after);

/* The options of `profile:write` and lua_callgrind_write. All zeroes are the defaults. */
struct export_options {
    const struct format *format; /* NULL for the one that the file's ending names */
    const char *event;           /* NULL for the first */
    bool overwrite, omits_source;
};

/* The second table is for `profile:format`, which has no file. */
extern const struct option_rule lcg_write_rules[], *const lcg_format_rules;

/* The options of `heap`. Begin with zeroes and the default file, and check them once they are set.
 */
struct heap_options {
    struct export_options export; /* first, so that it has the same offsets */
    const char *file;             /* NULL for none */
    bool skips_collection;        /* No user gives this. */
};

extern const struct option_rule lcg_heap_rules[];

bool lcg_check_heap_options(struct heap_options *options, struct error *error);

/* False if the profile lacks the event. */
bool lcg_choose_export(struct export *export, const struct profile *profile,
                       const struct export_options *options, struct error *error);

#endif
