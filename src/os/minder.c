/* One detached thread for the process, which sleeps until the next chore. */
#include "os/minder.h"

#ifndef _WIN32

#include "os/at_exit.h"
#include "os/system.h"
#include "os/threads.h"

static _Atomic(long) running_in; /* the process, since a forked child has no such thread */
static atomic_bool has_news;

static bool claim(void) {
    return atomic_exchange(&running_in, lcg_process_id()) != lcg_process_id();
}

static void *run(void *unused) {
    enum { LONGEST_SLEEP_MILLISECONDS = 50 };
    for (bool goes_on = true; goes_on;) {
        has_news = false;
        uint64_t due = lcg_do_due_chores(), now = lcg_clock();
        if (due) {
            lcg_sleep(
                (unsigned)MIN((due - MIN(due, now)) / 1000000 + 1, LONGEST_SLEEP_MILLISECONDS));
        } else {
            running_in = 0;
            goes_on = has_news && claim();
        }
    }
    return unused;
}

bool lcg_minder_start(void) {
    pthread_t thread;
    has_news = true;
    if (!claim()) {
        return true;
    }
    if (lcg_start_own_thread(&thread, run, NULL) != 0) {
        running_in = 0;
        return false;
    }
    pthread_detach(thread);
    return true;
}

#else

bool lcg_minder_start(void) {
    return false;
}

#endif
