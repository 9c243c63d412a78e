/*
 * The one profile model. Recorders and readers fill it; writers and reports take it as const.
 *
 * Adding never fails visibly: the first failure is kept in `failure`, the ids returned from then on
 * mean nothing, and whoever fills a profile checks once at the end.
 */
#ifndef LCG_MODEL_PROFILE_H
#define LCG_MODEL_PROFILE_H

#include "base/strings.h"
#include "model/events.h"
#include "model/timeline.h"

enum { MAX_EVENTS = 32 };

/* C may call C without end, as in pcall(pcall, pcall, ...). Deeper calls share a context. */
enum { MAX_CONTEXT_DEPTH = 4 };

/* A function that is entered again is a node of its own, f'2, and so on up to this one. */
enum { MAX_LEVELS = 4 };

#define NAME_ROOT "(root)" /* costs nothing, and calls whatever has no caller */
#define NAME_MAIN "(main)"
#define NAME_ANONYMOUS "(anonymous)"
#define NAME_NATIVE "(native)"
#define NAME_DROPPED "(dropped)" /* stands for frames that a stack had no room for */
#define NAME_SOME_C "[C]"        /* a C function of which a sample could tell no more */
#define NAME_HOST "(host)"       /* the program that embeds Lua, while no Lua is running */
#define NAME_COLLECTOR "(collector)"
#define NAME_COMPILER "(compiler)"
#define FILE_NATIVE "[C]"
#define FILE_UNKNOWN "???"

/* The keys of the notes that the code looks at. */
#define NOTE_VM "VM"
#define NOTE_JIT "JIT"                 /* "on" or "off", in a sampled profile of LuaJIT */
#define NOTE_EXIT_STATUS "Exit status" /* only where it is not 0 */
#define NOTE_RATE "Rate" /* the mean number of bytes between two sampled allocations */
#define NOTE_PART "Part" /* what was selected from a larger profile */
#define NOTE_ROOT "Root" /* the folder that paths are relative to */

/* How a profile was made. Those before MODE_HEAP are recordings. */
enum mode { MODE_UNKNOWN, MODE_TRACE, MODE_SAMPLE, MODE_MEMORY, MODE_HEAP, MODE_DIFF, MODE_COUNT };

/* The time that samples follow. They are bits, as a merge may mix the two. */
enum sample_clock { BY_NO_CLOCK, BY_CPU_CLOCK, BY_WALL_CLOCK, BY_BOTH_CLOCKS };

/* What the VM was doing when it was sampled. */
enum vm_state {
    STATE_COMPILED,
    STATE_INTERPRETER,
    STATE_C,
    STATE_COLLECTOR,
    STATE_COMPILER,
    STATE_WAITING,
    STATE_COUNT
};
extern const char *const lcg_state_names[STATE_COUNT];

/* Numbers in the header that add up when profiles are merged. */
enum figure {
    FIGURE_RECORDINGS,
    FIGURE_TRACES,           /* that LuaJIT compiled */
    FIGURE_CPU_MICROSECONDS, /* used by the sampled thread */
    FIGURE_REAL_MICROSECONDS,
    FIGURE_STACK_READS,     /* one may stand for several samples */
    FIGURE_DROPPED_RECORDS, /* stack reads that are in the totals, but not in `samples` */
    FIGURE_DROPPED_CAPTURES,
    FIGURE_STATES, /* the samples in each vm_state */
    FIGURE_COUNT = FIGURE_STATES + STATE_COUNT,
};
extern const char *const lcg_figure_names[FIGURE_COUNT];

/* Text is held as ids in the profile's `strings`, where 0 is "". */
struct event {
    uint32_t name, description;
    enum unit unit;
    enum combination combination;
};

/* Something for people to read, such as "JIT" and "off". */
struct note {
    uint32_t key, value;
};

struct warning {
    uint32_t text;
    bool work_is_missing;
};

/* In nanoseconds since 1970. Each is 0 if it is unknown. */
struct time_span {
    uint64_t began, ended;
};

/* In place of a digest: the code that ran was not the file's, as that had been edited since. */
enum { SOURCE_OUTDATED = 1 };

/* What the source said of a function when it ran. Each part is 0 where it is unknown. */
struct origin {
    uint64_t source; /* the digest of its file */
    uint32_t text;   /* the digest of its own tokens, wherever they stand */
    uint32_t name;   /* as its definition spells it, such as "M.update" */
};

/* A function, or one of several *nodes* that stand for it in the graph. */
struct function {
    uint32_t name, file, object;
    uint32_t line;    /* of the definition, or 0 */
    uint32_t twin;    /* tells apart functions that agree in all of the above */
    uint32_t context; /* for a node such as `pcall <update>`, the caller; else NONE */
    uint32_t level;   /* 1 for the node f'2, and so on */
    uint32_t plain;   /* the same function with no context or level; filled in when it is added */
    struct origin origin; /* of a plain one */
};

static inline bool lcg_has_origin(const struct function *function) {
    return function->origin.source || function->origin.text || function->origin.name;
}

/* A line of a function. `file` differs from the function's own for inlined code. */
struct place {
    uint32_t function, file, line;
};

/* The calls of one function from one line. */
struct call {
    uint32_t caller, file, line, callee;
};

/*
 * Under recursion, adding up edges can count an instruction twice, or not at all. This says by how
 * much, for the calls of one plain function: from a line, to a plain callee, or both.
 */
struct correction {
    uint32_t caller;
    uint32_t line, callee; /* either may be NONE, for any */
    uint32_t is_omitted;   /* from the edges; else it is repeated in them */
};

/* A node in the tree of whole call stacks: its parent's stack, with one more frame. */
struct stack_node {
    uint32_t parent; /* NONE for an outermost frame */
    uint32_t function;
    uint32_t line; /* the one that the frame was at, or 0 */
};

/* The part of a stack's own costs that was spent under a label of the program's. */
struct labelled {
    uint32_t label; /* a text */
    uint32_t stack;
};

/* One reading of the stack. */
struct sample {
    uint32_t stack; /* its innermost node */
    uint32_t weight;
    enum vm_state state;
    uint32_t text; /* what a formatter made of captured arguments, or 0 */
};

/* Something that kept LuaJIT from compiling, or kept it busy. All but the line are texts. */
struct jit_cause {
    uint32_t reason; /* a key of jit_reasons.h */
    uint32_t detail; /* such as the name of a built-in */
    uint32_t file, line;
};

/* How often it happened and ended in a blacklisting, and the samples that it cost in two states. */
enum { JIT_TIMES, JIT_BLACKLISTINGS, JIT_INTERPRETED, JIT_COMPILING, JIT_VALUES };

struct profile {
    struct strings strings;
    uint32_t event_count;
    struct event events[MAX_EVENTS];
    uint64_t totals[MAX_EVENTS];

    /* The header, which header.h fills. */
    uint32_t command;
    enum mode mode;
    bool counts_calls; /* true only for a whole trace, or another tool's file */
    enum sample_clock clock;
    ARRAY(uint64_t) periods; /* nanoseconds between samples; several only after a merge */
    struct time_span recorded;
    ARRAY(struct warning) warnings;
    ARRAY(struct note) notes;
    uint64_t figures[FIGURE_COUNT];

    ARRAY(struct function) functions;
    struct strings function_index;

    struct table lines; /* by struct place: own costs */
    struct table edges; /* by struct call: calls, then inclusive costs */

    /* By function: cost into that node while another node of the same function was active. */
    struct table nested;
    struct table corrections; /* by struct correction: costs */

    struct table stacks; /* by struct stack_node: own costs. A node comes after its parent. */
    bool has_stacks;     /* without it, `stacks` has no costs, and only what `labelled` needs */
    bool stacks_by_line; /* the names of frames should show their lines */

    struct table labelled; /* by struct labelled: costs */
    struct timeline timeline;

    ARRAY(struct sample) samples; /* in the order of time */
    bool has_samples;

    struct table states;     /* by plain function: its own samples in each vm_state */
    struct table jit_causes; /* by struct jit_cause */

    const char *failure;
};

enum { EDGE_CALLS, EDGE_COSTS };

static inline struct place lcg_line_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(struct place, &profile->lines, row);
}

static inline struct call lcg_edge_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(struct call, &profile->edges, row);
}

static inline struct place lcg_call_site(struct call call) {
    return (struct place){call.caller, call.file, call.line};
}

static inline uint32_t lcg_nested_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(uint32_t, &profile->nested, row);
}

static inline struct correction lcg_correction_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(struct correction, &profile->corrections, row);
}

static inline struct labelled lcg_labelled_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(struct labelled, &profile->labelled, row);
}

static inline struct track_clock lcg_track_clock(const struct profile *profile) {
    return (struct track_clock){.period = profile->periods.count ? profile->periods.items[0] : 0,
                                .from = profile->timeline.from};
}

static inline struct jit_cause lcg_jit_cause_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(struct jit_cause, &profile->jit_causes, row);
}

static inline uint32_t lcg_states_at(const struct profile *profile, uint32_t row) {
    return KEY_AT(uint32_t, &profile->states, row);
}

/* NULL if the plain function has none. */
static inline const uint64_t *lcg_states_of(const struct profile *profile, uint32_t function) {
    uint32_t row = lcg_table_find(&profile->states, KEY(function));
    return row == NONE ? NULL : lcg_table_row(&profile->states, row);
}

/* The function of which this is a node, or itself. */
static inline const struct function *lcg_plain(const struct profile *profile, uint32_t id) {
    return &profile->functions.items[profile->functions.items[id].plain];
}

static inline struct stack_node lcg_stack_at(const struct profile *profile, uint32_t node) {
    return KEY_AT(struct stack_node, &profile->stacks, node);
}

/* Add all events before any cost. */
void lcg_profile_init(struct profile *profile);
void lcg_profile_free(struct profile *profile);

void lcg_profile_fail(struct profile *profile, const char *failure);

static inline const char *lcg_text(const struct profile *profile, uint32_t id) {
    return lcg_string(&profile->strings, id);
}

uint32_t lcg_profile_string(struct profile *profile, const char *text);

/* Takes the unit and the combination from events.h, and the description too if it is NULL. */
void lcg_profile_add_event(struct profile *profile, const char *name, const char *description);

/* The event's index, in any letter case, or NONE. */
uint32_t lcg_profile_find_event(const struct profile *profile, const char *name);

/* The id of the function, added if it is new. What its origins disagree on is dropped. */
uint32_t lcg_profile_function(struct profile *profile, struct function function);
uint32_t lcg_profile_named_function(struct profile *profile, const char *name, const char *file,
                                    uint32_t line);

/* The same if the function is there already, and else NONE. */
uint32_t lcg_profile_find_function(const struct profile *profile, struct function function);

bool lcg_profile_is_root(const struct profile *profile, uint32_t function);

/* False for a file of format version 1, whose names also follow other rules. */
bool lcg_profile_has_origins(const struct profile *profile);

/* Whether it is one of ours, in which recursion counts once. */
bool lcg_profile_has_root(const struct profile *profile);

void lcg_profile_add_cost(struct profile *profile, struct place place, const uint64_t *costs);

/* `calls` is 0 for an edge that only a coroutine's resume has opened. */
void lcg_profile_add_call(struct profile *profile, struct place site, uint32_t callee,
                          uint64_t calls, const uint64_t *costs);
void lcg_profile_add_nested(struct profile *profile, uint32_t function, const uint64_t *costs);
void lcg_profile_add_correction(struct profile *profile, struct correction correction,
                                const uint64_t *costs);

/* Returns the node. This adds nothing to the lines or the totals. */
uint32_t lcg_profile_add_stack(struct profile *profile, uint32_t parent, uint32_t function,
                               uint32_t line, const uint64_t *costs);

void lcg_profile_add_labelled(struct profile *profile, struct labelled labelled,
                              const uint64_t *costs);
void lcg_profile_add_track(struct profile *profile, uint32_t name);
void lcg_profile_add_entry(struct profile *profile, struct entry entry);

/* What ticks cost in each event. */
void lcg_costs_of_ticks(const struct profile *profile, const struct entry *ticks, uint64_t *costs);

void lcg_profile_add_sample(struct profile *profile, struct sample sample);

/* The function may be any node of its plain one. */
void lcg_profile_add_states(struct profile *profile, uint32_t function,
                            const uint64_t samples[STATE_COUNT]);
void lcg_profile_add_jit_cause(struct profile *profile, struct jit_cause cause,
                               const uint64_t values[JIT_VALUES]);

/* Adds `count` values to `sums`, failing the profile on overflow. */
void lcg_profile_sum(struct profile *profile, uint64_t *sums, const uint64_t *values,
                     uint32_t count);

#endif
