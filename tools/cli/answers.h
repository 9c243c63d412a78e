/* Reads what the states of a program under `exec` have said in their seats. */
#ifndef LCG_CLI_ANSWERS_H
#define LCG_CLI_ANSWERS_H

#include "delivery.h"

/* Waits for the states to follow that version of the order, but not long for one that is idle. */
void cli_await_answers(const struct board *board, uint32_t version, bool only_of_recordings);

struct answers {
    uint32_t paths, failures;
};

/*
 * Goes through the answers from that version on. A failure is printed. A path goes to the listener,
 * with no profile, unless that is NULL.
 */
struct answers cli_read_answers(const struct board *board, uint32_t version,
                                delivery_listener *listener, void *data);

#endif
