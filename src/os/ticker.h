/*
 * Ticks that follow the CPU time of the thread that starts them. They reach that thread alone, as
 * SIGPROF, and only while it runs, so no sleep is cut short. Any thread may have several tickers.
 */
#ifndef LCG_OS_TICKER_H
#define LCG_OS_TICKER_H

#include "base/error.h"

/* Whether LuaJIT's own timer, which serves where there is no ticker, follows the wall clock. */
#ifdef _WIN32
#define TICKS_BY_WALL_CLOCK true
#else
#define TICKS_BY_WALL_CLOCK false
#endif

bool lcg_ticker_is_available(void);

/*
 * Runs in the signal handler, whose context it gets. The weight is the number of intervals that
 * have passed, which may be 0: it is called at least once in each tick of the kernel.
 */
typedef void tick_handler(void *data, unsigned weight, const void *context);

struct ticker;

/* NULL on failure. */
struct ticker *lcg_ticker_start(uint64_t interval_nanoseconds, tick_handler *tick, void *data,
                                struct error *error);

/* For a forked child, which has no timers. It ticks coarsely, and harms no program that it runs. */
void lcg_ticker_revive(struct ticker *ticker);

/* The CPU time of its thread, as any thread may read it. */
uint64_t lcg_ticker_cpu_time(const struct ticker *ticker);

/* The handler is not called after this. False if someone else had taken the signal. */
bool lcg_ticker_stop(struct ticker *ticker);

/* For when a timer has stopped: a tick that waits behind a block could end the process later. */
void lcg_ticker_discard_pending_tick(void);

/* Makes another timer's handler run on the alternate signal stack, as a Go host requires. */
void lcg_ticker_use_signal_stack(void);

typedef void signal_handler(int signal);

/*
 * Calls `action`, and undoes what it did to SIGPROF and its timer. Returns the handler that it
 * installed, or NULL.
 */
signal_handler *lcg_ticker_shield(void (*action)(void *data), void *data);

#endif
