/* A Linux timer of the calling thread's CPU time, whose signal goes to that thread alone. */
#ifndef LCG_OS_THREAD_TIMER_H
#define LCG_OS_THREAD_TIMER_H

#ifdef __linux__

#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The handler finds `value` in si_value. */
static inline bool lcg_make_thread_timer(timer_t *timer, int signal, void *value) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal, .sigev_value.sival_ptr = value};
#ifdef sigev_notify_thread_id
    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
#else
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
#endif
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) == 0;
}

#endif

#endif
