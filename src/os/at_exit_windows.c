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
static _Atomic(struct exit_duty *) duties;

/* The list is whole after each store, so it is read without the lock, whose holder may be dead. */
static void perform_all(void) {
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        if (duty->thread == GetCurrentThreadId()) {
            duty->prepare(duty->data, AT_EXIT);
            duty->perform(duty->data, true);
        }
    }
}

void lcg_at_exit_add(struct exit_duty *duty) {
    AcquireSRWLockExclusive(&lock);
    bool is_first = !is_installed;
    is_installed = duty->added = true;
    duty->next = duties;
    duties = duty;
    ReleaseSRWLockExclusive(&lock);
    if (is_first) {
        lcg_pin_module();
        atexit(perform_all);
    }
}

void lcg_at_exit_remove(struct exit_duty *duty) {
    AcquireSRWLockExclusive(&lock);
    if (duties == duty) {
        duties = duty->next;
    }
    for (struct exit_duty *before = duties; before; before = before->next) {
        if (before->next == duty) {
            before->next = duty->next;
        }
    }
    ReleaseSRWLockExclusive(&lock);
}

void lcg_gate_enter(struct exit_duty *duty) {
    if (duty->depth++ == 0 && closed_by && closed_by != GetCurrentThreadId()) {
        duty->depth--;
        Sleep(INFINITE);
    }
    duty->thread = GetCurrentThreadId();
}

void lcg_gate_leave(struct exit_duty *duty) {
    duty->depth--;
}

void lcg_duties_alert(void) {
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        duty->events->wanted = true;
    }
}

bool lcg_duties_prepare(enum standpoint standpoint, bool is_outside_hooks) {
    (void)is_outside_hooks;
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        if (duty->thread == GetCurrentThreadId() && duty->depth) {
            return false;
        }
        if (duty->thread == GetCurrentThreadId()) {
            duty->prepare(duty->data, standpoint);
        }
    }
    return true;
}

/* Other threads stop for good at their gates, since the process is about to end. */
void lcg_duties_perform(void) {
    enum { PATIENCE_MILLISECONDS = 2000 };
    closed_by = GetCurrentThreadId();
    lcg_duties_alert();
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        for (int waited = 0; waited < PATIENCE_MILLISECONDS; waited++) {
            Sleep(1);
            if (!duty->depth && !duty->events->busy) {
                duty->perform(duty->data, false);
                break;
            }
        }
    }
}

#endif
