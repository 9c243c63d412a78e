/*
 * A DLL's exit handler runs as the process detaches it, when every other thread has been killed
 * wherever it stood. So nothing here waits, and what such a thread was changing is not touched.
 */
#include "os/at_exit.h"

#ifdef _WIN32

#include <stdlib.h>

#include "os/system.h"
#include "os/wide_windows.h"

static SRWLOCK lock = SRWLOCK_INIT;
static bool is_installed;
static atomic_ulong closed_by; /* the thread that is ending the process, or 0 */
static _Atomic(struct exit_handler *) handlers;

/* The list is whole after each store, so it is read without the lock, whose holder may be dead. */
static void perform_all(void) {
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        if (handler->thread == GetCurrentThreadId()) {
            handler->prepare(handler->data, AT_EXIT);
            handler->perform(handler->data, true);
        }
    }
}

void lcg_at_exit_add(struct exit_handler *handler) {
    AcquireSRWLockExclusive(&lock);
    bool is_first = !is_installed;
    is_installed = handler->added = true;
    handler->next = handlers;
    handlers = handler;
    ReleaseSRWLockExclusive(&lock);
    if (is_first) {
        lcg_pin_module();
        atexit(perform_all);
    }
}

void lcg_at_exit_remove(struct exit_handler *handler) {
    AcquireSRWLockExclusive(&lock);
    if (handlers == handler) {
        handlers = handler->next;
    }
    for (struct exit_handler *before = handlers; before; before = before->next) {
        if (before->next == handler) {
            before->next = handler->next;
        }
    }
    ReleaseSRWLockExclusive(&lock);
}

void lcg_gate_enter(struct exit_handler *handler) {
    if (handler->depth++ == 0 && closed_by && closed_by != GetCurrentThreadId()) {
        handler->depth--;
        Sleep(INFINITE);
    }
    handler->thread = GetCurrentThreadId();
}

void lcg_gate_leave(struct exit_handler *handler) {
    handler->depth--;
}

void lcg_exit_handlers_alert(void) {
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        handler->events->wanted = true;
    }
}

bool lcg_exit_handlers_prepare(enum exit_point point, bool is_outside_hooks) {
    (void)is_outside_hooks;
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        if (handler->thread == GetCurrentThreadId() && handler->depth) {
            return false;
        }
        if (handler->thread == GetCurrentThreadId()) {
            handler->prepare(handler->data, point);
        }
    }
    return true;
}

void lcg_visit_other_threads(void (*visit)(void *data, void *context), void *context) {
    (void)visit;
    (void)context;
}

/* Other threads stop for good at their gates, since the process is about to end. */
void lcg_exit_handlers_perform(void) {
    enum { PATIENCE_MILLISECONDS = 2000 };
    closed_by = GetCurrentThreadId();
    lcg_exit_handlers_alert();
    for (struct exit_handler *handler = handlers; handler; handler = handler->next) {
        for (int waited = 0; waited < PATIENCE_MILLISECONDS; waited++) {
            Sleep(1);
            if (!handler->depth && !handler->events->busy) {
                handler->perform(handler->data, false);
                break;
            }
        }
    }
}

#endif
