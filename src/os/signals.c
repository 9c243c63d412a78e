/* Which handler each signal has. What happens once one has asked for the end is in ending.c. */
#include "os/signals.h"

#ifndef _WIN32

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "os/ending.h"
#include "os/imports.h"
#include "os/objects.h"
#include "os/system.h"

/* A signal to a process group arrives twice: directly, and passed on by `lua-callgrind run`. */
enum { ECHO_MILLISECONDS = 50 };

static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int with_unwritten;
static int with_wrapper;
static struct sigaction interpreters; /* for SIGINT; the first that we meet is the only one */
static _Atomic(interrupt_wrapper *) wrapper;
static atomic_bool is_run;

static struct sigaction action_of(int number) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    return action;
}

static void on_end(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    /* A later handler of the host's may call the one that it found, but would skip the default. */
    if (action_of(number).sa_sigaction == on_end) {
        lcg_ending_begin(number, info, context);
    }
    errno = saved_errno;
}

static void catch_if_default(int number) {
    /* Without SA_RESTART, a wait shows as one. */
    struct sigaction ours = {.sa_sigaction = on_end, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&ours.sa_mask);
    if (action_of(number).sa_handler == SIG_DFL) {
        sigaction(number, &ours, NULL);
    }
}

/* SIGINT is blocked meanwhile, and ignoring a signal discards it where it is pending. */
static void discard_echo(void) {
    struct sigaction action;
    lcg_sleep(ECHO_MILLISECONDS);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &action);
    sigaction(SIGINT, &action, NULL);
}

/* An interpreter leaves the second SIGINT to end the process. */
static void on_interrupt(int number) {
    int saved_errno = errno;
    interrupt_wrapper *wrap = wrapper;
    if (is_run) {
        discard_echo();
    }
    if (wrap) {
        wrap(interpreters.sa_handler, number);
    } else {
        interpreters.sa_handler(number);
    }
    if (with_unwritten > 0) {
        catch_if_default(number);
    }
    errno = saved_errno;
}

static void wrap_interpreters_handler(void) {
    struct sigaction action = action_of(SIGINT);
    if (action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN || action.sa_handler == on_interrupt) {
        return;
    }
    if (!interpreters.sa_handler) {
        struct object object = lcg_object_at((uintptr_t)action.sa_handler);
        interpreters = object.is_program || !object.size ? action : interpreters;
    }
    if (action.sa_handler == interpreters.sa_handler) {
        action.sa_handler = on_interrupt;
        action.sa_flags |= SA_ONSTACK;
        sigfillset(&action.sa_mask);
        sigaction(SIGINT, &action, NULL);
    }
}

static void give_back_ends(void) {
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        if (action_of(numbers[at]).sa_sigaction == on_end) {
            sigaction(numbers[at], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        }
    }
}

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void install(void) {
    pthread_atfork(lock, unlock, unlock);
    lcg_ending_install();
}

void lcg_signals_claim(struct signal_claim *claim, struct signal_claim wanted) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!claim->has_unwritten && !claim->wrapper && !wanted.has_unwritten && !wanted.wrapper) {
        return;
    }
    pthread_once(&once, install);
    lock();
    with_unwritten += wanted.has_unwritten - claim->has_unwritten;
    with_wrapper += (wanted.wrapper != NULL) - (claim->wrapper != NULL);
    for (size_t at = 0; wanted.has_unwritten && at < COUNT_OF(numbers); at++) {
        catch_if_default(numbers[at]);
    }
    bool is_all_written = claim->has_unwritten && with_unwritten == 0;
    if (is_all_written) {
        give_back_ends();
    }
    if (wanted.wrapper) {
        wrapper = wanted.wrapper;
        wrap_interpreters_handler();
    } else if (claim->wrapper && with_wrapper == 0) {
        wrapper = NULL;
        if (action_of(SIGINT).sa_handler == on_interrupt) {
            sigaction(SIGINT, &interpreters, NULL);
        }
    }
    *claim = wanted;
    unlock();
    if (is_all_written) {
        lcg_ending_without_handlers();
    }
}

void lcg_signals_renew(bool urgent) {
    enum { PERIOD_NANOSECONDS = 10000000 };
    static _Atomic(uint64_t) renewed_at;
    uint64_t now = with_unwritten > 0 || wrapper ? lcg_clock() : 0;
    if (now && (urgent || now - renewed_at > PERIOD_NANOSECONDS) &&
        pthread_mutex_trylock(&mutex) == 0) {
        renewed_at = now;
        for (size_t at = 0; with_unwritten > 0 && at < COUNT_OF(numbers); at++) {
            catch_if_default(numbers[at]);
        }
        if (wrapper) {
            wrap_interpreters_handler();
        }
        unlock();
    }
}

void lcg_signals_at_safe_point(void) {
    lcg_ending_at(AT_SAFE_POINT);
}

bool lcg_signals_are_ending(void) {
    return lcg_ending_is_asked_for();
}

static int intercept_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    int result = sigaction(number, action, old);
    if (result == 0 && old && old->sa_sigaction == on_end) {
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    }
    return result;
}

void lcg_signals_hide(void) {
    static load_count loads_seen;
    lcg_redirect_imports(
        &(struct import){"sigaction", (uintptr_t)sigaction, (uintptr_t)intercept_sigaction}, 1,
        &loads_seen);
}

void lcg_signals_note_run(void) {
    is_run = true;
}

#endif
