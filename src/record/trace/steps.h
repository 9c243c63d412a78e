/*
 * What is known about each instruction of a function, and how often each run of them has begun.
 * An instruction is learnt when it is first reached, by a single step. A run goes from any
 * instruction to the next that may go elsewhere.
 */
#ifndef LCG_RECORD_TRACE_STEPS_H
#define LCG_RECORD_TRACE_STEPS_H

#include "record/store/graph.h"

/*
 * An error with no message handler leaves a run without any event. Where that can happen, runs
 * are guarded: they also end at each instruction that may raise one.
 */
enum { UNGUARDED, GUARDED };

struct run {
    uint8_t length; /* in instructions; 0 until all of them are known */
    uint8_t last;   /* the distance to the last one */
    bool returns;
};

struct step {
    uint64_t begun[2];  /* by guard: whole runs from here */
    struct edge *edge;  /* the last one taken from here */
    int64_t adjustment; /* for single steps, and for runs that were cut short */
    uint32_t index, line;
    struct run runs[2];
    uint8_t kind, width;
};

/* Learns the instruction at that index, and the run from it if it can. NULL on failure. */
struct step *lcg_steps_learn(struct code *code, uint32_t index, const uint32_t *instruction,
                             uint32_t line, bool guard, bool luajit);

/* Moves the counts to the node's lines. False when memory runs out. */
bool lcg_steps_fold(struct node *node);

#endif
