#include "os/at_exit.h"

#ifndef _WIN32

#include <stdlib.h>
#include <time.h>

#include "os/system.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct exit_duty *duties;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void perform_all(void) {
    lock();
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        /* In a forked child, a gate may be shut by a thread that is not there. */
        if (duty->process == lcg_process_id()) {
            pthread_mutex_lock(&duty->gate);
            duty->perform(duty->data, !pthread_equal(duty->thread, pthread_self()));
            duty->wanted = false;
            pthread_mutex_unlock(&duty->gate);
        }
    }
    unlock();
}

static void install(void) {
    lcg_pin_module();
    /* Otherwise a child could inherit the mutex locked, and hang at its exit. */
    pthread_atfork(lock, unlock, unlock);
    atexit(perform_all);
}

void lcg_at_exit_add(struct exit_duty *duty) {
    pthread_mutexattr_t nesting;
    pthread_mutexattr_init(&nesting);
    pthread_mutexattr_settype(&nesting, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&duty->gate, &nesting);
    pthread_mutexattr_destroy(&nesting);
    duty->added = true;
    pthread_once(&once, install);
    lock();
    duty->next = duties;
    duties = duty;
    unlock();
}

void lcg_at_exit_remove(struct exit_duty *duty) {
    lock();
    struct exit_duty **link = &duties;
    for (; *link && *link != duty; link = &(*link)->next) {
    }
    if (*link) {
        *link = duty->next;
    }
    unlock();
}

void lcg_gate_enter(struct exit_duty *duty) {
    if (duty->added) {
        pthread_mutex_lock(&duty->gate);
        duty->thread = pthread_self();
        duty->process = lcg_process_id();
    }
}

void lcg_gate_leave(struct exit_duty *duty) {
    if (duty->added) {
        pthread_mutex_unlock(&duty->gate);
    }
}

void lcg_gate_pass(struct exit_duty *duty) {
    if (UNLIKELY(duty->wanted)) {
        duty->waiting = true;
        lcg_gate_enter(duty);
        lcg_gate_leave(duty);
    }
}

void lcg_gate_await(struct exit_duty *duty, void (*nudge)(void)) {
    enum { PATIENCE_MILLISECONDS = 250 };
    duty->wanted = true;
    for (int waited = 0; !duty->waiting && waited < PATIENCE_MILLISECONDS; waited++) {
        nudge();
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

#endif
