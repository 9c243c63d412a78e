/* Exit handlers and their gates on POSIX systems, where a gate is a recursive mutex. */
#include "os/at_exit.h"

#ifndef _WIN32

#include <stdlib.h>

#include "os/system.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct exit_handler *handlers;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

/* In a forked child, a gate may be shut by a thread that is not there. */
static bool is_of_this_process(const struct exit_handler *handler) {
    return handler->process == lcg_process_id();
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
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        if (!is_of_this_process(handler)) {
            continue;
        }
        pthread_mutex_lock(&handler->gate);
        handler->depth++;
        if (is_exit && handler->thread == lcg_thread_id()) {
            handler->prepare(handler->data, AT_EXIT);
            handler->perform(handler->data, true);
        } else if (await_hook(handler->events)) {
            handler->perform(handler->data, false);
        }
        handler->events->wanted = false;
        lcg_gate_leave(handler);
    }
    unlock();
}

static void visit_inside_gate(struct exit_handler *handler, void (*visit)(void *, void *),
                              void *context) {
    pthread_mutex_lock(&handler->gate);
    handler->depth++;
    if (await_hook(handler->events)) {
        visit(handler->data, context);
    }
    handler->events->wanted = false;
    lcg_gate_leave(handler);
}

void lcg_visit_other_threads(void (*visit)(void *data, void *context), void *context) {
    lock();
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        if (is_of_this_process(handler) && handler->thread != lcg_thread_id()) {
            visit_inside_gate(handler, visit, context);
        }
    }
    unlock();
}

static void do_chores(void *data, void *handler) {
    ((struct exit_handler *)handler)->do_chores(data);
}

uint64_t lcg_do_due_chores(void) {
    uint64_t next = 0;
    lock();
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        uint64_t due = is_of_this_process(handler) ? handler->next_chore(handler->data) : 0;
        if (due && due <= lcg_clock()) {
            visit_inside_gate(handler, do_chores, handler);
        }
        next = due && (!next || due < next) ? due : next;
    }
    unlock();
    return next;
}

/* A fork from a signal handler may have caught the state in the middle of a change. */
static void after_fork_in_child(void) {
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        if (handler->thread == lcg_thread_id() && !handler->depth && !handler->events->busy) {
            lcg_gate_enter(handler);
            handler->after_fork(handler->data);
            lcg_gate_leave(handler);
        }
    }
    unlock();
}

static void on_exit_of_process(void) {
    perform_all(true);
}

void lcg_exit_handlers_perform(void) {
    perform_all(false);
}

void lcg_exit_handlers_alert(void) {
    if (pthread_mutex_trylock(&mutex) == 0) {
        for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
            handler->events->wanted = true;
        }
        unlock();
    }
}

bool lcg_exit_handlers_prepare(enum exit_point point, bool is_outside_hooks) {
    if (pthread_mutex_trylock(&mutex) != 0) {
        return false;
    }
    bool is_free = true;
    for (const struct exit_handler *handler = handlers; handler; handler = handler->next) {
        /* A thread that has just locked a gate has yet to note itself, so anyone's counts. */
        is_free &= !is_of_this_process(handler) ||
                   (is_outside_hooks ? !handler->depth || handler->thread != lcg_thread_id()
                                     : !handler->depth && !handler->events->busy);
    }
    for (struct exit_handler *handler = handlers; is_free && handler; handler = handler->next) {
        if (is_of_this_process(handler) && handler->thread == lcg_thread_id()) {
            lcg_gate_enter(handler);
            handler->prepare(handler->data, point);
            lcg_gate_leave(handler);
        }
    }
    unlock();
    return is_free;
}

bool lcg_exit_handlers_are_elsewhere(void) {
    bool found = false;
    lock();
    for (const struct exit_handler *handler = handlers; handler; handler = handler->next) {
        found |= is_of_this_process(handler) && handler->thread != lcg_thread_id();
    }
    unlock();
    return found;
}

static void install(void) {
    lcg_pin_module();
    /* Otherwise a child could inherit the mutex locked, and hang at its exit. */
    pthread_atfork(lock, unlock, after_fork_in_child);
    atexit(on_exit_of_process);
}

void lcg_at_exit_add(struct exit_handler *handler) {
    pthread_mutexattr_t nesting;
    pthread_mutexattr_init(&nesting);
    pthread_mutexattr_settype(&nesting, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&handler->gate, &nesting);
    pthread_mutexattr_destroy(&nesting);
    handler->added = true;
    pthread_once(&once, install);
    lock();
    handler->next = handlers;
    handlers = handler;
    unlock();
}

void lcg_at_exit_remove(struct exit_handler *handler) {
    lock();
    struct exit_handler **link = &handlers;
    for (; *link && *link != handler; link = &(*link)->next) {
    }
    if (*link) {
        *link = handler->next;
    }
    unlock();
}

void lcg_gate_enter(struct exit_handler *handler) {
    if (handler->added) {
        handler->depth++;
        pthread_mutex_lock(&handler->gate);
        handler->thread = lcg_thread_id();
        handler->process = lcg_process_id();
    }
}

void lcg_gate_leave(struct exit_handler *handler) {
    if (handler->added) {
        pthread_mutex_unlock(&handler->gate);
        handler->depth--;
    }
}

#endif
