/* One slow timer of CPU time for each nudge. */
#include "os/nudge.h"

#ifdef __linux__

#include <errno.h>
#include <stdatomic.h>

#include "os/system.h"
#include "os/thread_timer.h"

struct nudge {
    atomic_bool is_taken, is_on, is_calling;
    void (*handler)(void *data);
    void *data;
    uintptr_t thread;
    long process; /* that has the timer */
    timer_t timer;
};

/* A signal may still be on its way when its nudge stops, so they are never freed. */
static struct nudge nudges[256];

static void on_signal(int signal, siginfo_t *info, void *context) {
    struct nudge *nudge = info->si_value.sival_ptr;
    int saved_errno = errno;
    (void)signal;
    (void)context;
    if (info->si_code == SI_TIMER && (uintptr_t)nudge - (uintptr_t)nudges < sizeof nudges) {
        nudge->is_calling = true;
        if (nudge->is_on && nudge->thread == lcg_thread_id()) {
            nudge->handler(nudge->data);
        }
        nudge->is_calling = false;
    }
    errno = saved_errno;
}

static bool take_signal(void) {
    struct sigaction now,
        ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&ours.sa_mask);
    sigaction(SIGURG, NULL, &now);
    return now.sa_sigaction == on_signal ||
           (now.sa_handler == SIG_DFL && sigaction(SIGURG, &ours, NULL) == 0);
}

void lcg_nudge_revive(struct nudge *nudge) {
    static const struct timespec period = {.tv_nsec = 50000000};
    if (nudge && nudge->thread == lcg_thread_id() &&
        lcg_make_thread_timer(&nudge->timer, SIGURG, nudge)) {
        nudge->process = lcg_process_id();
        timer_settime(nudge->timer, 0, &(struct itimerspec){period, period}, NULL);
    }
}

struct nudge *lcg_nudge_start(void (*handler)(void *data), void *data) {
    for (struct nudge *each = nudges; each < nudges + COUNT_OF(nudges) && take_signal(); each++) {
        if (!atomic_exchange(&each->is_taken, true)) {
            each->handler = handler;
            each->data = data;
            each->thread = lcg_thread_id();
            each->process = 0;
            each->is_on = true;
            lcg_nudge_revive(each);
            return each;
        }
    }
    return NULL;
}

void lcg_nudge_stop(struct nudge *nudge) {
    if (!nudge) {
        return;
    }
    nudge->is_on = false;
    if (nudge->process == lcg_process_id()) {
        timer_delete(nudge->timer);
        while (nudge->is_calling) {
            lcg_sleep(0);
        }
    }
    nudge->is_taken = false;
}

#else

struct nudge *lcg_nudge_start(void (*handler)(void *data), void *data) {
    (void)handler;
    (void)data;
    return NULL;
}

void lcg_nudge_revive(struct nudge *nudge) {
    (void)nudge;
}

void lcg_nudge_stop(struct nudge *nudge) {
    (void)nudge;
}

#endif
