/*
 * Ctrl+C, Ctrl+Break and the closing of the console. Windows tells of each on a new thread, and not
 * whether the host has a handler, so they are caught only under `lua-callgrind run`.
 */
#include "os/signals.h"

#ifdef _WIN32

#include "os/at_exit.h"
#include "os/draft.h"
#include "os/wide_windows.h"

/* How long the script has to reach a hook, where the names of its functions can be looked up. */
enum { AWAIT_SAFE_POINT_MILLISECONDS = 100 };

static _Atomic(interrupt_wrapper *) wrapper;
static atomic_bool was_interrupted, must_end, is_ending;
static HANDLE script_thread;

static void write_and_die(void) {
    if (atomic_exchange(&is_ending, true)) {
        Sleep(INFINITE);
    }
    lcg_exit_handlers_perform();
    lcg_remove_drafts();
    TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

/* As in a signal handler, the script stands still meanwhile. */
static void interrupt_script(interrupt_wrapper *wrap) {
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
    if (SuspendThread(script_thread) != (DWORD)-1) {
        GetThreadContext(script_thread, &context); /* returns only when it really has stopped */
        wrap(NULL, 0);
        ResumeThread(script_thread);
    }
}

static BOOL WINAPI on_event(DWORD event) {
    interrupt_wrapper *wrap = wrapper;
    if (event == CTRL_C_EVENT && wrap && !atomic_exchange(&was_interrupted, true)) {
        interrupt_script(wrap);
        return TRUE;
    }
    must_end = true;
    lcg_exit_handlers_alert();
    Sleep(AWAIT_SAFE_POINT_MILLISECONDS);
    write_and_die();
    return TRUE;
}

void lcg_signals_claim(struct signal_claim *claim, struct signal_claim wanted) {
    if (wanted.wrapper || claim->wrapper) {
        wrapper = wanted.wrapper;
    }
    *claim = wanted;
}

void lcg_signals_renew(bool urgent) {
    (void)urgent;
}

void lcg_signals_at_safe_point(void) {
    if (must_end && !is_ending && lcg_exit_handlers_prepare(AT_SAFE_POINT, true)) {
        write_and_die();
    }
}

bool lcg_signals_are_ending(void) {
    return must_end;
}

void lcg_signals_hide(void) {
}

void lcg_signals_note_run(void) {
    script_thread =
        OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, GetCurrentThreadId());
    SetConsoleCtrlHandler(on_event, TRUE);
}

#endif
