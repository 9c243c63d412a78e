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
static _Atomic(struct exit_duty *) duties;

/* The list is whole after each store, so it is read without the lock, whose holder may be dead. */
static void perform_all(void) {
    for (struct exit_duty *duty = duties; duty; duty = duty->next) {
        if (duty->thread == GetCurrentThreadId()) {
            duty->perform(duty->data, false);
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
    duty->thread = GetCurrentThreadId();
}

void lcg_gate_leave(struct exit_duty *duty) {
    (void)duty;
}

void lcg_gate_pass(struct exit_duty *duty) {
    (void)duty;
}

void lcg_gate_await(struct exit_duty *duty, void (*nudge)(void)) {
    (void)duty;
    (void)nudge;
}

#endif
