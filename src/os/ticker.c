/* Turns two timers of a thread's CPU time into ticks, and shares SIGPROF with the host. */
#include "os/ticker.h"

#include <signal.h>

/* Ignoring a signal discards it where it is pending. */
void lcg_ticker_discard_pending_tick(void) {
#ifdef SIGPROF
    struct sigaction action;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = SIG_IGN}, &action);
    sigaction(SIGPROF, &action, NULL);
#endif
}

void lcg_ticker_use_signal_stack(void) {
#ifdef SIGPROF
    struct sigaction action;
    sigaction(SIGPROF, NULL, &action);
    action.sa_flags |= SA_ONSTACK;
    sigaction(SIGPROF, &action, NULL);
#endif
}

#ifdef __linux__

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/ending.h"
#include "os/fine_timer.h"
#include "os/lock.h"
#include "os/system.h"
#include "os/thread_timer.h"
#include "os/timer_lag.h"

/* Linux's clocks of the calling thread that go by whole ticks: all its time, and its user time. */
enum { THREAD_TICKS = -4, THREAD_USER_TICKS = -3 };

/*
 * A CPU timer fires at most once in a tick of the kernel, often 4 ms. A fine timer keeps the asked
 * rate but sees user mode alone, so beside it the CPU timer accounts for time in the kernel.
 */
struct ticker {
    _Atomic(uintptr_t) thread; /* that it ticks on, or 0 for one that is free */
    atomic_bool is_ticking;    /* its handler is running */
    tick_handler *tick;
    void *data;
    uint64_t interval, owed;
    struct timer_lag lag;
    struct cpu_times seen;
    /* The least time that the first tick counts, which makes up for the time after the last one. */
    uint64_t first_tick;
    timer_t timer;
    clockid_t cpu_clock;
    struct fine_timer fine_timer;
    long process;
    bool was_blocked;
};

/* A signal may still be on its way when its ticker stops, so tickers are never freed. */
enum { MAX_TICKERS = 256 };
static struct ticker tickers[MAX_TICKERS];

/* These change under the lock. */
static struct lock lock;
static unsigned running;
static struct sigaction earlier;

bool lcg_ticker_is_available(void) {
    return true;
}

static bool has_fine_timer(const struct ticker *ticker) {
    return ticker->fine_timer.descriptor >= 0;
}

static struct cpu_times read_times(const struct ticker *ticker) {
    bool by_mode = has_fine_timer(ticker);
    return (struct cpu_times){lcg_thread_cpu_time(), by_mode ? lcg_read_clock(THREAD_TICKS) : 0,
                              by_mode ? lcg_read_clock(THREAD_USER_TICKS) : 0};
}

/* A thread on a shared core can miss ticks, so they only say where the exact time belongs. */
static unsigned intervals_passed(struct ticker *ticker) {
    struct cpu_times now = read_times(ticker), then = ticker->seen;
    struct cpu_times passed = {now.exact - then.exact, now.ticks - then.ticks,
                               now.user_ticks - then.user_ticks};
    uint64_t span = MAX(passed.exact, ticker->first_tick);
    ticker->owed += has_fine_timer(ticker) ? lcg_lag_cpu_tick(&ticker->lag, passed, span) : span;
    ticker->seen = now;
    ticker->first_tick = 0;
    uint64_t intervals = ticker->owed / ticker->interval;
    ticker->owed %= ticker->interval;
    return (unsigned)intervals;
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(signal, info, context);
    } else if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
        earlier.sa_handler(signal);
    }
}

static unsigned weigh_fine_tick(struct ticker *ticker) {
    uint64_t passed = lcg_thread_cpu_time() - ticker->seen.exact;
    unsigned weight = lcg_lag_fine_tick(&ticker->lag, passed, ticker->interval);
    lcg_fine_timer_fired(&ticker->fine_timer);
    return weight;
}

/* NULL for a signal that is not a tick. */
static struct ticker *sender_of(const siginfo_t *info) {
    if (info->si_code == SI_TIMER) {
        uintptr_t offset = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)tickers;
        return offset < sizeof tickers ? info->si_value.sival_ptr : NULL;
    }
    for (struct ticker *each = tickers; info->si_code == POLL_IN && each < tickers + MAX_TICKERS;
         each++) {
        if (each->thread == lcg_thread_id() && each->fine_timer.descriptor == info->si_fd) {
            return each;
        }
    }
    return NULL;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    int saved_errno = errno;
    struct ticker *ticker = sender_of(info);
    if (!ticker) {
        pass_on(signal, info, context);
    } else if (ticker->thread == lcg_thread_id()) {
        ticker->is_ticking = true;
        if (ticker->thread) {
            unsigned weight =
                info->si_code == SI_TIMER ? intervals_passed(ticker) : weigh_fine_tick(ticker);
            ticker->tick(ticker->data, weight, context);
        }
        ticker->is_ticking = false;
        lcg_ending_on_tick(context);
    }
    errno = saved_errno;
}

/* Returns whether it was blocked before. */
static bool change_mask(int how) {
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGPROF);
    pthread_sigmask(how, &only, &before);
    return sigismember(&before, SIGPROF);
}

/* A child's copies would keep the parent's fine timers alive. */
static void after_fork_in_child(void) {
    for (struct ticker *each = tickers; each < tickers + MAX_TICKERS; each++) {
        if (each->thread) {
            lcg_fine_timer_close(&each->fine_timer);
        }
        each->is_ticking = false;
    }
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* With a thread of 0, a free one. NULL if there is none. */
static struct ticker *ticker_of(uintptr_t thread) {
    for (struct ticker *each = tickers; each < tickers + MAX_TICKERS; each++) {
        if (each->thread == thread) {
            return each;
        }
    }
    return NULL;
}

static void take_signal(void) {
    /* A Go host runs its own code on stacks that are too small for a signal. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK},
                     now;
    sigfillset(&action.sa_mask); /* Another handler might set a hook while a tick arms one. */
    sigaction(SIGPROF, NULL, &now);
    if (now.sa_sigaction != on_signal) { /* Another tool may have put ours back. */
        earlier = now;
    }
    sigaction(SIGPROF, &action, NULL);
}

static bool make_timer(struct ticker *ticker) {
    pthread_getcpuclockid(pthread_self(), &ticker->cpu_clock);
    return lcg_make_thread_timer(&ticker->timer, SIGPROF, ticker);
}

static void set_timers(struct ticker *ticker, uint64_t interval, bool may_be_fine) {
    ticker->interval = interval;
    /* A random phase gives a recording that is shorter than the interval its fair chance. */
    ticker->owed = lcg_hash_word(0, lcg_clock()) % interval;
    struct timespec kernel_tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
    ticker->fine_timer.descriptor = -1;
    if (may_be_fine && clock_getres(THREAD_USER_TICKS, NULL) == 0 &&
        interval < (uint64_t)kernel_tick.tv_nsec) {
        lcg_fine_timer_start(&ticker->fine_timer, interval - ticker->owed, interval, SIGPROF);
    }
    ticker->seen = read_times(ticker);
    ticker->first_tick = (uint64_t)kernel_tick.tv_nsec;
    ticker->lag = (struct timer_lag){.greatest = 2 * (int64_t)kernel_tick.tv_nsec};
    /* A period below the kernel's tick makes the timer fire at each of those. */
    struct timespec period = {.tv_nsec = 100000};
    timer_settime(ticker->timer, 0, &(struct itimerspec){period, period}, NULL);
}

struct ticker *lcg_ticker_start(uint64_t interval, tick_handler *tick, void *data,
                                struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    lcg_lock(&lock);
    struct ticker *ticker = ticker_of(0);
    if (!ticker) {
        lcg_fail(error, "%d Lua states are being sampled already", MAX_TICKERS);
    } else if (!make_timer(ticker)) {
        lcg_fail(error, "no timer of CPU time can be made: %s", strerror(errno));
        ticker = NULL;
    } else {
        running++;
        take_signal();
        ticker->was_blocked = change_mask(SIG_BLOCK);
        ticker->tick = tick;
        ticker->data = data;
        ticker->process = lcg_process_id();
        set_timers(ticker, interval, true);
        ticker->thread = lcg_thread_id();
        change_mask(SIG_UNBLOCK);
    }
    lcg_unlock(&lock);
    return ticker;
}

/* An exec drops a waiting tick of the CPU timer, but one of the fine timer would end the child. */
void lcg_ticker_revive(struct ticker *ticker) {
    lcg_fine_timer_close(&ticker->fine_timer);
    if (make_timer(ticker)) {
        ticker->process = lcg_process_id();
        set_timers(ticker, ticker->interval, false);
    }
}

uint64_t lcg_ticker_cpu_time(const struct ticker *ticker) {
    return lcg_read_clock(ticker->cpu_clock);
}

bool lcg_ticker_stop(struct ticker *ticker) {
    lcg_lock(&lock);
    if (ticker->process == lcg_process_id()) {
        timer_delete(ticker->timer);
    }
    lcg_fine_timer_disable(&ticker->fine_timer);
    uintptr_t thread = atomic_exchange(&ticker->thread, 0);
    while (ticker->is_ticking && thread != lcg_thread_id()) {
        lcg_sleep(0);
    }
    struct sigaction now;
    sigaction(SIGPROF, NULL, &now);
    bool is_ours = now.sa_sigaction == on_signal;
    if (--running == 0 && is_ours) {
        lcg_ticker_discard_pending_tick();
        sigaction(SIGPROF, &earlier, NULL);
    }
    lcg_fine_timer_close(&ticker->fine_timer);
    struct ticker *neighbour = ticker_of(thread);
    if (neighbour) {
        neighbour->was_blocked |= ticker->was_blocked;
    } else if (ticker->was_blocked && thread == lcg_thread_id()) {
        change_mask(SIG_BLOCK);
    }
    lcg_unlock(&lock);
    return is_ours;
}

signal_handler *lcg_ticker_shield(void (*action)(void *data), void *data) {
    struct sigaction before, after;
    struct itimerval timer;
    bool was_blocked = change_mask(SIG_BLOCK);
    sigaction(SIGPROF, NULL, &before);
    getitimer(ITIMER_PROF, &timer);
    action(data);
    setitimer(ITIMER_PROF, &timer, NULL);
    sigaction(SIGPROF, &before, &after);
    change_mask(was_blocked ? SIG_BLOCK : SIG_UNBLOCK);
    return after.sa_handler == before.sa_handler ? NULL : after.sa_handler;
}

#else

bool lcg_ticker_is_available(void) {
    return false;
}

struct ticker *lcg_ticker_start(uint64_t interval, tick_handler *tick, void *data,
                                struct error *error) {
    (void)interval;
    (void)tick;
    (void)data;
    lcg_fail(error, "this system has no timer for one thread's CPU time");
    return NULL;
}

void lcg_ticker_revive(struct ticker *ticker) {
    (void)ticker;
}

uint64_t lcg_ticker_cpu_time(const struct ticker *ticker) {
    (void)ticker;
    return 0;
}

bool lcg_ticker_stop(struct ticker *ticker) {
    (void)ticker;
    return true;
}

signal_handler *lcg_ticker_shield(void (*action)(void *data), void *data) {
    action(data);
    return NULL;
}

#endif
