/* Ctrl+C, Ctrl+Break and the closing of the console. Windows tells of each on a new thread. */
#include "os/signals.h"

#ifdef _WIN32

#include <stdatomic.h>

#include "os/wide_windows.h"

/* A script that is stuck in a C function gets this long before the process ends. */
enum { GRACE_MILLISECONDS = 2000 };

static void (*_Atomic alert_function)(enum request request);
static atomic_bool may_interrupt, interrupted, must_end;
static HANDLE script_thread;

static void die(void) {
    TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

/* As in a signal handler, the script stands still meanwhile. */
static void alert_script(enum request request) {
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL};
    if (SuspendThread(script_thread) == (DWORD)-1) {
        return;
    }
    GetThreadContext(script_thread, &context); /* returns only when it really has stopped */
    void (*alert)(enum request request) = alert_function;
    if (alert) {
        alert(request);
    }
    ResumeThread(script_thread);
}

static BOOL WINAPI on_event(DWORD event) {
    if (event == CTRL_C_EVENT && atomic_exchange(&may_interrupt, false)) {
        interrupted = true;
        alert_script(REQUEST_INTERRUPT);
        return TRUE;
    }
    if (!atomic_exchange(&must_end, true)) {
        alert_script(REQUEST_END);
    }
    do {
        Sleep(GRACE_MILLISECONDS);
    } while (!alert_function);
    die();
    return TRUE;
}

void lcg_signals_catch(void (*alert)(enum request request)) {
    alert_function = alert;
    may_interrupt = true;
    script_thread =
        OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, GetCurrentThreadId());
    SetConsoleCtrlHandler(on_event, TRUE);
}

enum request lcg_signals_take(void) {
    bool was_interrupted = atomic_exchange(&interrupted, false);
    return must_end ? REQUEST_END : was_interrupted ? REQUEST_INTERRUPT : REQUEST_NONE;
}

void lcg_signals_hold(void) {
    alert_function = NULL;
}

void lcg_signals_release(void) {
    if (must_end) {
        die();
    }
    SetConsoleCtrlHandler(on_event, FALSE);
}

#endif
