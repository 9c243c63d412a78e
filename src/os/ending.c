/* Waits, after a fatal signal, for a moment at which profiles can be written, and then dies. */
#include "os/ending.h"

#ifndef _WIN32

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/ucontext.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <stdio_ext.h>
#endif

#include "os/draft.h"
#include "os/objects.h"
#include "os/system.h"

/* In milliseconds since the signal: how long each kind of moment is waited for. */
enum { AWAIT_SAFE_POINT = 20, AWAIT_OUTSIDE_LIBC = 1000, AWAIT_ANY = 10000 };

/* A write that takes longer than this is stuck, as on a pipe that nobody reads. */
enum { AWAIT_WRITE = 10000 };

/* The timer's signal, and those by which a write could fail. */
static const int borrowed[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT};

static struct {
    atomic_int signal; /* or 0 */
    _Atomic(long) process;
    _Atomic(uint64_t) began;
    atomic_bool is_writing, is_gathering, is_written;
    struct sigaction actions[COUNT_OF(borrowed)]; /* the host's */
    struct itimerval timer;
} ending;

/* The C library, and the allocator that may replace its own. */
static struct object libraries[2];

bool lcg_ending_is_asked_for(void) {
    return ending.signal && ending.process == lcg_process_id();
}

/* Returns only in the first process of a container, which the default action does not kill. */
static void die(void) {
    int number = ending.signal;
    struct sigaction ours;
    sigset_t only, mask;
    sigemptyset(&only);
    sigaddset(&only, number);
    lcg_remove_drafts();
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    pthread_sigmask(SIG_UNBLOCK, &only, &mask);
    raise(number);

    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    sigaction(number, &ours, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL); /* drops a pending one */
    for (size_t at = 0; at < COUNT_OF(borrowed); at++) {
        sigaction(borrowed[at], &ending.actions[at], NULL);
    }
    setitimer(ITIMER_REAL, &ending.timer, NULL);
    ending.signal = 0;
    ending.is_writing = false;
}

static void *write_all(void *unused) {
    lcg_exit_handlers_perform();
    ending.is_written = true;
    return unused;
}

/* The thread that the signal stopped may hold these locks, which a notice or a profile needs. */
static void lock_streams(bool as_usual) {
#ifdef __GLIBC__
    __fsetlocking(stdout, as_usual ? FSETLOCKING_INTERNAL : FSETLOCKING_BYCALLER);
    __fsetlocking(stderr, as_usual ? FSETLOCKING_INTERNAL : FSETLOCKING_BYCALLER);
#else
    (void)as_usual;
#endif
}

/* The writing has a thread of its own, since a handler's stack may be tiny. */
static void write_and_die(void) {
    pthread_t writer;
    ending.is_written = false;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL); /* It would wake other threads. */
    if (lcg_exit_handlers_are_elsewhere()) { /* Their threads get a moment to prepare. */
        ending.is_gathering = true;
        lcg_exit_handlers_alert();
        lcg_sleep(AWAIT_SAFE_POINT);
        ending.is_gathering = false;
    }
    lock_streams(false);
    if (pthread_create(&writer, NULL, write_all, NULL) == 0) {
        pthread_detach(writer);
    } else {
        write_all(NULL);
    }
    for (int waited = 0; !ending.is_written && waited < AWAIT_WRITE; waited++) {
        lcg_sleep(1);
    }
    lock_streams(true);
    die();
}

static void await_end(void) {
    while (lcg_ending_is_asked_for() && ending.is_writing) {
        lcg_sleep(1);
    }
}

static void try_to_end(enum exit_point point, bool is_outside_hooks) {
    if (atomic_exchange(&ending.is_writing, true)) {
        if (ending.is_gathering && lcg_exit_handlers_prepare(point, is_outside_hooks)) {
            await_end();
        }
        return;
    }
    sigset_t all_but_faults, mask;
    sigfillset(&all_but_faults);
    for (size_t at = 1; at < COUNT_OF(borrowed); at++) {
        sigdelset(&all_but_faults, borrowed[at]);
    }
    pthread_sigmask(SIG_SETMASK, &all_but_faults, &mask);
    if (lcg_exit_handlers_prepare(point, is_outside_hooks)) {
        write_and_die();
    }
    ending.is_writing = false;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* What the thread was doing. All zeroes where that is unknown. */
struct interruption {
    uintptr_t address;
    intptr_t result; /* of the system call, if it was in one */
};

static struct interruption interruption_of(const ucontext_t *context) {
#if defined(__linux__) && defined(__x86_64__)
    return (struct interruption){(uintptr_t)context->uc_mcontext.gregs[REG_RIP],
                                 context->uc_mcontext.gregs[REG_RAX]};
#elif defined(__linux__) && defined(__aarch64__)
    return (struct interruption){context->uc_mcontext.pc, (intptr_t)context->uc_mcontext.regs[0]};
#else
    (void)context;
    return (struct interruption){0};
#endif
}

static bool is_in_library(struct interruption at) {
    return lcg_object_holds(libraries[0], at.address) || lcg_object_holds(libraries[1], at.address);
}

void lcg_ending_on_tick(void *context) {
    if (ending.is_gathering && lcg_ending_is_asked_for() &&
        !is_in_library(interruption_of(context)) && lcg_exit_handlers_prepare(ANYWHERE, false)) {
        await_end();
    }
}

/* `is_from_itself` if the signal may be one that this very thread has just sent. */
static void look_for_moment(void *context, bool is_from_itself) {
    struct interruption at = interruption_of(context);
    bool in_library = is_in_library(at);
    uint64_t waited = (lcg_clock() - ending.began) / 1000000;
    /* malloc makes no call that ends in these ways while it holds a lock. */
    if (in_library &&
        (at.result == -EINTR || at.result == -EPIPE || (is_from_itself && !at.result))) {
        try_to_end(AT_SAFE_POINT, true);
    } else if (waited >= (in_library ? AWAIT_OUTSIDE_LIBC : AWAIT_SAFE_POINT)) {
        try_to_end(ANYWHERE, false);
    }
    if (lcg_ending_is_asked_for() && waited >= AWAIT_ANY && !ending.is_writing) {
        die();
    }
    if (lcg_ending_is_asked_for()) {
        lcg_exit_handlers_alert();
        sigdelset(&((ucontext_t *)context)->uc_sigmask, SIGALRM);
    }
}

static void on_borrowed(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    (void)info;
    if (number != SIGALRM) {
        die();
    } else if (lcg_ending_is_asked_for()) {
        look_for_moment(context, false);
    }
    errno = saved_errno;
}

void lcg_ending_begin(int number, const siginfo_t *info, void *context) {
    static const struct itimerval each_millisecond = {{.tv_usec = 1000}, {.tv_usec = 1000}};
    int earlier = lcg_ending_is_asked_for() ? 0 : ending.signal; /* a parent's, in a forked child */
    if (!atomic_compare_exchange_strong(&ending.signal, &earlier, number)) {
        return;
    }
    ending.began = lcg_clock();
    ending.is_writing = false;
    ending.process = lcg_process_id();
    struct sigaction ours = {.sa_sigaction = on_borrowed, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&ours.sa_mask);
    for (size_t at = 0; at < COUNT_OF(borrowed); at++) {
        sigaction(borrowed[at], &ours, &ending.actions[at]);
    }
    setitimer(ITIMER_REAL, &each_millisecond, &ending.timer);
    look_for_moment(context, info->si_pid == getpid());
}

void lcg_ending_at(enum exit_point point) {
    if (lcg_ending_is_asked_for()) {
        try_to_end(point, true);
    }
}

void lcg_ending_without_handlers(void) {
    if (lcg_ending_is_asked_for() && !atomic_exchange(&ending.is_writing, true)) {
        die();
    }
}

/* The program may reach its exit first, and must still end by the signal. */
static void on_exit_of_process(void) {
    lcg_ending_at(AT_EXIT);
    await_end();
}

void lcg_ending_install(void) {
    libraries[0] = lcg_object_at((uintptr_t)nice); /* which no sanitizer replaces */
    libraries[1] = lcg_object_at((uintptr_t)malloc);
    atexit(on_exit_of_process);
}

#endif
