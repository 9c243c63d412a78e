#include "os/signals.h"

#ifndef _WIN32

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "os/system.h"

/* A script that is stuck in a C function gets this long before the signal has its way. */
enum { GRACE_SECONDS = 2 };

/* A signal to a process group arrives twice: directly, and passed on by `lua-callgrind run`. */
enum { ECHO_NANOSECONDS = 50000000 };

static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

static void (*volatile alert_function)(enum request request);
static volatile sig_atomic_t may_interrupt, interrupted, fatal_signal;
static volatile uint64_t interrupted_at;

static void die(int unused) {
    (void)unused;
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, fatal_signal);
    signal(fatal_signal, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
    raise(fatal_signal);
}

static void on_signal(int number) {
    int saved_errno = errno;
    enum request request = REQUEST_NONE;
    bool is_echo =
        number == SIGINT && interrupted && lcg_clock() - interrupted_at < ECHO_NANOSECONDS;
    if (number == SIGINT && may_interrupt) {
        may_interrupt = false;
        interrupted = true;
        interrupted_at = lcg_clock();
        request = REQUEST_INTERRUPT;
    } else if (!is_echo && !fatal_signal) {
        fatal_signal = number;
        request = REQUEST_END;
    }
    if (alert_function && request == REQUEST_END) {
        signal(SIGALRM, die);
        alarm(GRACE_SECONDS);
    }
    if (alert_function && request != REQUEST_NONE) {
        alert_function(request);
    }
    errno = saved_errno;
}

void lcg_signals_catch(void (*alert)(enum request request)) {
    struct sigaction ours = {.sa_handler = on_signal}, before;
    sigemptyset(&ours.sa_mask);
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        sigaddset(&ours.sa_mask, numbers[at]);
    }
    alert_function = alert;
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        sigaction(numbers[at], NULL, &before);
        bool is_default = before.sa_handler == SIG_DFL;
        bool is_interpreters = numbers[at] == SIGINT && !is_default && before.sa_handler != SIG_IGN;
        if (is_default || is_interpreters) {
            may_interrupt |= is_interpreters;
            ours.sa_flags = is_interpreters ? before.sa_flags & SA_RESTART : 0;
            sigaction(numbers[at], &ours, NULL);
        }
    }
}

enum request lcg_signals_take(void) {
    bool was_interrupted = interrupted;
    /* The interpreter is about to drop our handler, and then an echo would be fatal. */
    while (interrupted && !fatal_signal && lcg_clock() - interrupted_at < ECHO_NANOSECONDS) {
        nanosleep(&(struct timespec){.tv_nsec = ECHO_NANOSECONDS / 10}, NULL);
    }
    interrupted = false;
    return fatal_signal ? REQUEST_END : was_interrupted ? REQUEST_INTERRUPT : REQUEST_NONE;
}

void lcg_signals_hold(void) {
    alert_function = NULL;
    if (fatal_signal) {
        alarm(0);
    }
}

void lcg_signals_release(void) {
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        struct sigaction current;
        if (sigaction(numbers[at], NULL, &current) == 0 && current.sa_handler == on_signal) {
            signal(numbers[at], SIG_DFL);
        }
    }
    if (fatal_signal) {
        die(0);
    }
}

#endif
