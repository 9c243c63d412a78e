#include "os/at_exit.h"

#ifndef _WIN32

#include <stdlib.h>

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

/* In a forked child, a gate may be shut by a thread that is not there. */
static bool is_of_this_process(const struct exit_duty *duty) {
    return duty->process == lcg_process_id();
}

/*
 * A hook sets `busy` and then reads `wanted`, with no fence between. The first pause lets a `busy`
 * that went with an earlier reading arrive. False if the hook's thread seems to be stopped for
 * good.
 */
static bool await_hook(struct event_gate *events) {
    enum { PATIENCE_MILLISECONDS = 5000 };
    events->wanted = true;
    for (int waited = 0; waited < PATIENCE_MILLISECONDS; waited++) {
        lcg_sleep(1);
        if (!events->busy) {
            return true;
        }
    }
    return false;
}

static void perform_all(bool is_exit) {
    lock();
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        if (!is_of_this_process(duty)) {
            continue;
        }
        pthread_mutex_lock(&duty->gate);
        duty->depth++;
        if (is_exit && duty->thread == lcg_thread_id()) {
            duty->prepare(duty->data, AT_EXIT);
            duty->perform(duty->data, true);
        } else if (await_hook(duty->events)) {
            duty->perform(duty->data, false);
        }
        duty->events->wanted = false;
        lcg_gate_leave(duty);
    }
    unlock();
}

static void on_exit_of_process(void) {
    perform_all(true);
}

void lcg_duties_perform(void) {
    perform_all(false);
}

void lcg_duties_alert(void) {
    if (pthread_mutex_trylock(&mutex) == 0) {
        for (struct exit_duty *duty = duties; duty; duty = duty->next) {
            duty->events->wanted = true;
        }
        unlock();
    }
}

bool lcg_duties_prepare(enum standpoint standpoint, bool is_outside_hooks) {
    if (pthread_mutex_trylock(&mutex) != 0) {
        return false;
    }
    bool is_free = true;
    for (const struct exit_duty *duty = duties; duty; duty = duty->next) {
        /* A thread that has just locked a gate has yet to note itself, so anyone's counts. */
        is_free &= !is_of_this_process(duty) ||
                   (is_outside_hooks ? !duty->depth || duty->thread != lcg_thread_id()
                                     : !duty->depth && !duty->events->busy);
    }
    for (struct exit_duty *duty = duties; is_free && duty; duty = duty->next) {
        if (is_of_this_process(duty) && duty->thread == lcg_thread_id()) {
            lcg_gate_enter(duty);
            duty->prepare(duty->data, standpoint);
            lcg_gate_leave(duty);
        }
    }
    unlock();
    return is_free;
}

bool lcg_duties_are_elsewhere(void) {
    bool found = false;
    lock();
    for (const struct exit_duty *duty = duties; duty; duty = duty->next) {
        found |= is_of_this_process(duty) && duty->thread != lcg_thread_id();
    }
    unlock();
    return found;
}

static void install(void) {
    lcg_pin_module();
    /* Otherwise a child could inherit the mutex locked, and hang at its exit. */
    pthread_atfork(lock, unlock, unlock);
    atexit(on_exit_of_process);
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
        duty->depth++;
        pthread_mutex_lock(&duty->gate);
        duty->thread = lcg_thread_id();
        duty->process = lcg_process_id();
    }
}

void lcg_gate_leave(struct exit_duty *duty) {
    if (duty->added) {
        pthread_mutex_unlock(&duty->gate);
        duty->depth--;
    }
}

#endif
