/*
 * The one profile model. Recorders and readers fill it; writers and reports take it as const.
 *
 * Adding never fails visibly: the first failure is kept in `failure`, the ids returned from then on
 * mean nothing, and whoever fills a profile checks once at the end.
 */
#ifndef LCG_MODEL_PROFILE_H
#define LCG_MODEL_PROFILE_H

#include "base/strings.h"

enum { MAX_EVENTS = 32 };

/* C may call C without end, as in pcall(pcall, pcall, ...). Deeper calls share a context. */
enum { MAX_CONTEXT_DEPTH = 4 };

#define EVENT_INSTRUCTIONS "Instructions"
#define EVENT_ALLOCATED "Allocated"
#define EVENT_NATIVE_TIME "NativeTime"
#define EVENT_SAMPLES "Samples"

#define NAME_ROOT "(root)" /* costs nothing, and calls whatever has no caller */
#define NAME_MAIN "(main)"
#define NAME_ANONYMOUS "(anonymous)"
#define NAME_NATIVE "(native)"
#define NAME_DROPPED "(dropped)" /* stands for frames that a stack had no room for */
#define NAME_SOME_C "[C]"        /* a C function that had returned when its samples arrived */
#define NAME_COLLECTOR "(collector)"
#define NAME_COMPILER "(compiler)"
#define FILE_NATIVE "[C]"
#define FILE_UNKNOWN "???"

#define NOTE_VM "VM"
#define NOTE_MODE "Mode"
#define NOTE_ROOT "Root" /* the folder that paths are relative to */
#define NOTE_WARNING "Warning"

#define NOTE_INTERVAL "Interval"
#define NOTE_CLOCK "Clock" /* what the samples measure, unless it is CPU time */

/* What the VM was doing when it was sampled. */
enum vm_state {
    STATE_COMPILED,
    STATE_INTERPRETER,
    STATE_C,
    STATE_COLLECTOR,
    STATE_COMPILER,
    STATE_COUNT
};
extern const char *const lcg_state_names[STATE_COUNT];

/* Numbers in the header that add up when profiles are merged. */
enum figure {
    FIGURE_RECORDINGS,
    FIGURE_CPU_MICROSECONDS, /* used by the sampled thread */
    FIGURE_STACK_READS,      /* one may stand for several samples */
    FIGURE_DROPPED_RECORDS,  /* stack reads that are in the totals, but not in `samples` */
    FIGURE_DROPPED_CAPTURES,
    FIGURE_STATES, /* the samples in each vm_state */
    FIGURE_COUNT = FIGURE_STATES + STATE_COUNT,
};
extern const char *const lcg_figure_names[FIGURE_COUNT];

/* Text is held as ids in the profile's `strings`, where 0 is "". */
struct event {
    uint32_t name, description;
};

struct note {
    uint32_t key, value;
};

struct function {
    uint32_t name, file, object;
    uint32_t line;    /* of the definition, or 0 */
    uint32_t twin;    /* tells apart functions that agree in all of the above */
    uint32_t context; /* for a node such as `pcall <update>`, the caller; else NONE */
    uint32_t plain;   /* the same function without a context; filled in when it is added */
};

/* A line of a function. `file` differs from the function's own for inlined code. */
struct place {
    uint32_t function, file, line;
};

/* One reading of the stack. */
struct sample {
    uint32_t stack; /* its innermost node */
    uint32_t weight;
    enum vm_state state;
    uint32_t text; /* what a formatter made of captured arguments, or 0 */
};

struct profile {
    struct strings strings;
    uint32_t event_count;
    struct event events[MAX_EVENTS];
    uint64_t totals[MAX_EVENTS];
    uint32_t command;
    ARRAY(struct note) notes;
    uint64_t figures[FIGURE_COUNT];

    ARRAY(struct function) functions;
    struct strings function_index;

    struct table lines; /* function, file, line: own costs */
    struct table edges; /* caller, file, line, callee: calls, then inclusive costs */

    /* Function: cost into that node while another node of the same function was active. */
    struct table nested;

    /*
     * Parent or NONE, function, line: own costs. Each row is a node in the tree of whole call
     * stacks, and comes after its parent. The line is the one that the frame was at, or 0.
     */
    struct table stacks;
    bool has_stacks;
    bool stacks_by_line; /* the names of frames should show their lines */

    ARRAY(struct sample) samples; /* in the order of time */
    bool has_samples;

    const char *failure;
};

enum { EDGE_CALLS, EDGE_COSTS };

/* Add all events before any cost. */
void lcg_profile_init(struct profile *profile);
void lcg_profile_free(struct profile *profile);

void lcg_profile_fail(struct profile *profile, const char *failure);

static inline const char *lcg_text(const struct profile *profile, uint32_t id) {
    return lcg_string(&profile->strings, id);
}

uint32_t lcg_profile_string(struct profile *profile, const char *text);

/* Our own events need no description. */
void lcg_profile_add_event(struct profile *profile, const char *name, const char *description);

/* The event's index, in any letter case, or NONE. */
uint32_t lcg_profile_find_event(const struct profile *profile, const char *name);

/* Does nothing if the same note is there. */
void lcg_profile_add_note(struct profile *profile, const char *key, const char *value);

/* The first value under this key, or NULL. */
const char *lcg_profile_note(const struct profile *profile, const char *key);

/* The text of that note if it is a warning, or NULL. */
const char *lcg_warning_at(const struct profile *profile, uint32_t at);

/* The id of the function, added if it is new. */
uint32_t lcg_profile_function(struct profile *profile, struct function function);
uint32_t lcg_profile_named_function(struct profile *profile, const char *name, const char *file,
                                    uint32_t line);

bool lcg_profile_is_root(const struct profile *profile, uint32_t function);

/* Whether it is one of ours, in which recursion counts once. */
bool lcg_profile_has_root(const struct profile *profile);

void lcg_profile_add_cost(struct profile *profile, struct place place, const uint64_t *costs);
void lcg_profile_add_call(struct profile *profile, struct place site, uint32_t callee,
                          uint64_t calls, const uint64_t *costs);
void lcg_profile_add_nested(struct profile *profile, uint32_t function, const uint64_t *costs);

/* Returns the node. This adds nothing to the lines or the totals. */
uint32_t lcg_profile_add_stack(struct profile *profile, uint32_t parent, uint32_t function,
                               uint32_t line, const uint64_t *costs);

void lcg_profile_add_sample(struct profile *profile, struct sample sample);

/* Adds `count` values to `sums`, failing the profile on overflow. */
void lcg_profile_sum(struct profile *profile, uint64_t *sums, const uint64_t *values,
                     uint32_t count);

#endif
