/* Puts off the signals that end a script until it reaches a place where a profile can be saved. */
#ifndef LCG_OS_SIGNALS_H
#define LCG_OS_SIGNALS_H

#include "base/common.h"

enum request {
    REQUEST_NONE,
    REQUEST_INTERRUPT, /* the first SIGINT, which a Lua interpreter turns into an error */
    REQUEST_END,       /* a signal that would have killed the process */
};

/* `alert` runs inside the signal handler. Signals that are ignored stay so. */
void lcg_signals_catch(void (*alert)(enum request request));

/* What has been asked for. An interrupt is given out once. */
enum request lcg_signals_take(void);

/* From now on there are no alerts, and no signal that we catch cuts the work short. */
void lcg_signals_hold(void);

/* Gives the signals back, and dies of the one that asked for the end, if one did. */
void lcg_signals_release(void);

#endif
