/* Keeps the list of named drafts, under a lock that a signal handler may try. */
#include "os/draft_names.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/draft.h"
#include "os/system.h"
#include "os/wide_windows.h"

enum { SECOND = 1000000000 };

/* The process that has the lock, so that one inherited through a fork counts as open. */
static _Atomic(long) holder;

/* The lock guards these. */
static struct draft_name *names;
static uint64_t ending_until;

#ifdef _WIN32

static void pause_briefly(void) {
    Sleep(1);
}

static bool try_lock(void) {
    return atomic_exchange(&holder, lcg_process_id()) != lcg_process_id();
}

void lcg_unlock_draft_names(void) {
    holder = 0;
}

#else

static sigset_t holders_mask;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = SECOND / 5000}, NULL);
}

/* Signals are blocked, or a handler could wait for the very thread that it has interrupted. */
static bool try_lock(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    long process = lcg_process_id();
    if (atomic_exchange(&holder, process) == process) {
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        return false;
    }
    holders_mask = before;
    return true;
}

void lcg_unlock_draft_names(void) {
    sigset_t before = holders_mask;
    holder = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

#endif

/* The wait at the end has a limit, since a process may outlive what was meant to end it. */
void lcg_lock_draft_names(void) {
    for (;; pause_briefly()) {
        if (try_lock()) {
            if (lcg_clock() >= ending_until) {
                return;
            }
            lcg_unlock_draft_names();
        }
    }
}

struct draft_name *lcg_add_draft_name(const char *target) {
    static unsigned serial;
    struct draft_name *name = malloc(sizeof *name);
    if (!name) {
        return NULL;
    }
    /* The name shares no prefix with the target, or KCachegrind would add a leftover to it. */
    struct output path = {0};
    lcg_put_bytes(&path, target, (size_t)(lcg_base_name(target) - target));
    lcg_printf(&path, ".lua-callgrind-%ld-%u.tmp", lcg_process_id(), serial++);
    *name = (struct draft_name){lcg_output_take(&path), lcg_process_id(), names};
    if (!name->path) {
        free(name);
        return NULL;
    }
    atomic_signal_fence(memory_order_release); /* another thread may fork at any time */
    return names = name;
}

void lcg_forget_draft_name(struct draft_name *name) {
    struct draft_name **link = &names;
    for (; *link != name; link = &(*link)->next) {
    }
    *link = name->next;
    free(name->path);
    free(name);
}

/* As a destructor it runs after the exit handlers, which may still finish a profile. */
__attribute__((destructor)) void lcg_remove_drafts(void) {
    int saved_errno = errno;
    bool locked;
    /* A thread that is stuck on a dead file server must not keep the process alive. */
    for (uint64_t deadline = lcg_clock() + SECOND;
         !(locked = try_lock()) && lcg_clock() < deadline;) {
        pause_briefly();
    }
    if (locked) {
        for (const struct draft_name *name = names; name; name = name->next) {
            if (name->process == lcg_process_id()) {
                lcg_remove_file(name->path);
            }
        }
        ending_until = lcg_clock() + SECOND;
        lcg_unlock_draft_names();
    }
    errno = saved_errno;
}
