/*
 * What one recording has added up, whichever recorder fills it.
 *
 * The graph has the costs of lines and calls, and is always whole. The tree has whole stacks, as
 * far as they fit. The log, if it is kept, has single samples with their texts, and the
 * timeline has them with their times.
 *
 * The tracer writes to the graph and the tree as the program runs. Every other recorder gives
 * *observations*: a stack that it has read, and what that cost.
 */
#ifndef LCG_RECORD_STORE_STORE_H
#define LCG_RECORD_STORE_STORE_H

#include "model/warnings.h"
#include "record/state/call_stack.h"
#include "record/store/charges.h"
#include "record/store/timeline_log.h"
#include "record/store/tree.h"

enum { MAX_RECORDS = 100000, MAX_NAMES = 10000, MAX_NOTE_BYTES = 1024 };

struct sample_log {
    ARRAY(struct sample) records; /* `stack` is a branch, and `text` an id in `texts` or NONE */
    struct strings texts;
    bool goes_in_profile;
};

struct open_call {
    struct edge *edge;
    unsigned charges;
};

struct store {
    struct graph graph;
    struct tree tree;
    struct sample_log log;
    struct timeline_log timeline;
    struct strings names;    /* of labels and counters */
    unsigned columns;        /* a bit for each column of struct costs that is in use */
    bool keeps_lines;        /* the names of frames will show their lines */
    bool has_lines_in_tree;  /* whatever those names show */
    struct table states;     /* by node: its own samples in each vm_state */
    struct table jit_causes; /* by the id of a cause in the state's log */

    struct ledger *ledger; /* a memory recorder's, for as long as more may be recorded */

    /* For the profile's header. */
    atomic_uint warnings; /* bits by enum warning_kind; a signal handler may add one */
    uint64_t figures[FIGURE_COUNT];
    struct time_span recorded;
    uint64_t own_nanoseconds; /* the sampler's part of the CPU time, which has no samples */
    bool was_zeroed;          /* so its graph and tree may have places with no cost */
    bool jit_was_on, was_stepped;

    ARRAY(struct open_call) path; /* of the observation being added, outermost first */
};

/* `stack_depth` is 0 for no tree. False when memory runs out. Free the store either way. */
bool lcg_store_init(struct store *store, unsigned columns, uint32_t stack_depth);
void lcg_store_free(struct store *store);

static inline bool lcg_store_has_warning(const struct store *store, enum warning_kind kind) {
    return store->warnings & 1 << kind;
}

/* These return NONE or false when memory runs out. */

/* Adds an observation to the graph and the tree, and returns its branch or leaf. */
uint32_t lcg_store_observe(struct store *store, const struct call_stack *stack,
                           const struct costs *costs);

/* Adds more to the stack of a branch, which needs lines in the tree. A cost may wrap round, to
 * fall. */
bool lcg_store_amend(struct store *store, uint32_t branch, const struct costs *costs,
                     struct call_stack *scratch, struct catalog *catalog);

/* The same as the first for a sample, which is also counted and logged. A wait goes in the second
 * column too. */
bool lcg_store_add_sample(struct store *store, const struct call_stack *stack, uint32_t weight,
                          enum vm_state activity);

/* The id of a label's or a counter's name. NONE also for NULL or "", and past the limit. */
uint32_t lcg_store_name(struct store *store, const char *text);

/* Gives a record of the log its text. */
bool lcg_store_set_text(struct store *store, uint32_t record, const char *text);

#endif
