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
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/ending.h"
#include "os/fine_timer.h"
#include "os/system.h"

/* Linux's clocks of the calling thread that go by whole ticks: all its time, and its user time. */
enum { THREAD_TICKS = -4, THREAD_USER_TICKS = -3 };

struct times {
    uint64_t exact, ticks, user_ticks;
};

/*
 * A CPU timer fires at most once in a tick of the kernel, often 4 ms. A fine timer keeps the asked
 * rate but sees user mode alone, so beside it the CPU timer accounts for time in the kernel.
 */
static struct {
    void (*volatile tick)(unsigned weight);
    uint64_t interval, owed;
    int64_t lag, greatest_lag; /* the CPU time that neither timer has accounted for */
    uint64_t surplus;          /* fine ticks to leave out, since they are that far ahead */
    struct times seen;
    /* The least time that the first tick counts, which makes up for the time after the last one. */
    uint64_t first_tick;
    timer_t timer;
    struct fine_timer fine_timer;
    long process;
    pthread_t thread;
    bool was_blocked;
    struct sigaction earlier;
    struct itimerval earlier_timer;
} ticker = {.fine_timer.descriptor = -1};

bool lcg_ticker_is_available(void) {
    return true;
}

static bool has_fine_timer(void) {
    return ticker.fine_timer.descriptor >= 0;
}

static struct times read_times(void) {
    bool by_mode = has_fine_timer();
    return (struct times){lcg_thread_cpu_time(), by_mode ? lcg_read_clock(THREAD_TICKS) : 0,
                          by_mode ? lcg_read_clock(THREAD_USER_TICKS) : 0};
}

/*
 * The share of the time that was spent in the kernel. This also keeps the total near the CPU clock:
 * in a virtual machine the fine timer counts stolen time, and misses ticks in a standstill.
 */
static uint64_t time_beside_fine_timer(struct times then, struct times now, uint64_t time) {
    uint64_t all = (now.ticks - then.ticks) >> 16, user = (now.user_ticks - then.user_ticks) >> 16;
    uint64_t in_kernel = all > user ? time / all * (all - user) : 0;
    ticker.lag += (int64_t)(now.exact - then.exact) - (int64_t)in_kernel;
    int64_t excess = MAX(ticker.lag - ticker.greatest_lag, 0);
    ticker.lag -= excess;
    ticker.surplus = (uint64_t)MAX(-ticker.lag - ticker.greatest_lag, 0) / ticker.interval;
    return in_kernel + (uint64_t)excess;
}

/* A thread on a shared core can miss ticks, so they only say where the exact time belongs. */
static unsigned intervals_passed(void) {
    struct times now = read_times(), then = ticker.seen;
    uint64_t time = MAX(now.exact - then.exact, ticker.first_tick);
    ticker.owed += has_fine_timer() ? time_beside_fine_timer(then, now, time) : time;
    ticker.seen = now;
    ticker.first_tick = 0;
    uint64_t intervals = ticker.owed / ticker.interval;
    ticker.owed %= ticker.interval;
    return (unsigned)intervals;
}

static void pass_on(int signal, siginfo_t *info, void *context) {
    if (ticker.earlier.sa_flags & SA_SIGINFO) {
        ticker.earlier.sa_sigaction(signal, info, context);
    } else if (ticker.earlier.sa_handler != SIG_DFL && ticker.earlier.sa_handler != SIG_IGN) {
        ticker.earlier.sa_handler(signal);
    }
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    int saved_errno = errno;
    unsigned weight = 0;
    bool is_tick = true;
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &ticker) {
        weight = intervals_passed();
    } else if (info->si_code == POLL_IN && info->si_fd == ticker.fine_timer.descriptor) {
        weight = ticker.surplus == 0;
        ticker.surplus -= !weight;
        ticker.lag -= (int64_t)(weight * ticker.interval);
        lcg_fine_timer_fired(&ticker.fine_timer);
    } else {
        pass_on(signal, info, context);
        is_tick = false;
    }
    if (is_tick && ticker.tick) {
        ticker.tick(weight);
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

/* A child's copy would keep the parent's fine timer alive. */
static void after_fork_in_child(void) {
    lcg_fine_timer_close(&ticker.fine_timer);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

bool lcg_ticker_start(uint64_t interval, void (*tick)(unsigned weight), struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = &ticker};
#ifdef sigev_notify_thread_id
    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
#else
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
#endif
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &ticker.timer) != 0) {
        return lcg_fail(error, "no timer of CPU time can be made: %s", strerror(errno));
    }
    ticker.interval = interval;
    ticker.process = lcg_process_id();
    ticker.thread = pthread_self();
    ticker.tick = tick;
    getitimer(ITIMER_PROF, &ticker.earlier_timer);
    /* A Go host runs its own code on stacks that are too small for a signal. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK},
                     earlier;
    sigfillset(&action.sa_mask); /* Another handler might set a hook while a tick arms one. */
    sigaction(SIGPROF, NULL, &earlier);
    if (earlier.sa_sigaction != on_signal) { /* Another tool may have put ours back. */
        ticker.earlier = earlier;
    }
    sigaction(SIGPROF, &action, NULL);
    ticker.was_blocked = change_mask(SIG_BLOCK);

    /* A random phase gives a recording that is shorter than the interval its fair chance. */
    ticker.owed = lcg_hash_word(0, lcg_clock()) % interval;
    struct timespec kernel_tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
    if (clock_getres(THREAD_USER_TICKS, NULL) == 0 && interval < (uint64_t)kernel_tick.tv_nsec) {
        lcg_fine_timer_start(&ticker.fine_timer, interval - ticker.owed, interval, SIGPROF);
    }
    ticker.seen = read_times();
    ticker.first_tick = (uint64_t)kernel_tick.tv_nsec;
    ticker.lag = 0;
    ticker.surplus = 0;
    ticker.greatest_lag = 2 * (int64_t)kernel_tick.tv_nsec;
    /* A period below the kernel's tick makes the timer fire at each of those. */
    struct timespec period = {.tv_nsec = 100000};
    timer_settime(ticker.timer, 0, &(struct itimerspec){period, period}, NULL);
    change_mask(SIG_UNBLOCK);
    return true;
}

bool lcg_ticker_stop(void) {
    ticker.tick = NULL;
    if (ticker.process == lcg_process_id()) {
        timer_delete(ticker.timer);
    }
    lcg_fine_timer_disable(&ticker.fine_timer);
    struct sigaction now;
    sigaction(SIGPROF, NULL, &now);
    bool is_ours = now.sa_sigaction == on_signal;
    if (is_ours) {
        lcg_ticker_discard_pending_tick();
        sigaction(SIGPROF, &ticker.earlier, NULL);
    }
    lcg_fine_timer_close(&ticker.fine_timer);
    if (ticker.was_blocked && pthread_equal(ticker.thread, pthread_self())) {
        change_mask(SIG_BLOCK);
    }
    return is_ours;
}

void lcg_ticker_revive_earlier_timer(void) {
    struct itimerval now;
    if (getitimer(ITIMER_PROF, &now) == 0 && !timerisset(&now.it_value) &&
        timerisset(&ticker.earlier_timer.it_interval) && ticker.process == lcg_process_id()) {
        setitimer(ITIMER_PROF, &ticker.earlier_timer, NULL);
    }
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

bool lcg_ticker_start(uint64_t interval, void (*tick)(unsigned weight), struct error *error) {
    (void)interval;
    (void)tick;
    return lcg_fail(error, "this system has no timer for one thread's CPU time");
}

bool lcg_ticker_stop(void) {
    return true;
}

void lcg_ticker_revive_earlier_timer(void) {
}

signal_handler *lcg_ticker_shield(void (*action)(void *data), void *data) {
    action(data);
    return NULL;
}

#endif
