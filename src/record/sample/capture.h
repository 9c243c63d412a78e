/*
 * The option `capture`. A sample holds the arguments of a chosen function in a table that was made
 * in advance. Later, where Lua code may run, the program's formatter turns them into a text for
 * that sample's record in the log.
 */
#ifndef LCG_RECORD_SAMPLE_CAPTURE_H
#define LCG_RECORD_SAMPLE_CAPTURE_H

#include "record/store/store.h"

/* Values that wait for their formatter, which comes first among them. */
struct held_values {
    uint32_t record, first, count;
};

/* All zeroes captures nothing. */
struct capture {
    bool is_on;
    int formatters, values; /* references in the registry; the first is by function */
    ARRAY(struct held_values) held;
    uint32_t value_count;
};

/* Pushes what the next pops, given the table of options. May raise, and run finalizers. */
void lcg_capture_push_tables(lua_State *L, int options);

/* False when memory runs out. End the capture either way; L may then be NULL. */
bool lcg_capture_begin(struct capture *capture, lua_State *L);
void lcg_capture_end(struct capture *capture, lua_State *L);

/* Whether the frame's function has a formatter. If so, holds its arguments for the next record. */
bool lcg_capture_hold(struct capture *capture, struct store *store, lua_State *thread,
                      lua_Debug *frame, uint32_t parameters);

/* Once that record is in the log: gives it the text that stays if no formatter can run. */
void lcg_capture_mark_record(const struct capture *capture, struct store *store);

/* Runs the formatters, which are the program's own code. */
void lcg_capture_format(struct capture *capture, struct store *store, lua_State *L);

#endif
