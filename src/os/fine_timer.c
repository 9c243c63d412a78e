#include "os/fine_timer.h"

#ifdef __linux__

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t next_period;

int lcg_fine_timer_start(uint64_t first_period, uint64_t period, int signal) {
    /* A seccomp filter may answer an unusual system call by killing the process. */
    if (getenv("LUA_CALLGRIND_NO_PERF") || prctl(PR_GET_SECCOMP, 0, 0, 0, 0) != 0) {
        return -1;
    }
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = MAX(first_period, period / 32),
        .disabled = 1,
        .exclude_kernel = 1, /* where a signal could interrupt a call that is about to sleep */
        .exclude_hv = 1,
    };
    int timer = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    next_period = period;
    if (timer >= 0 &&
        (fcntl(timer, F_SETSIG, signal) != 0 || fcntl(timer, F_SETOWN_EX, &owner) != 0 ||
         fcntl(timer, F_SETFL, O_ASYNC) != 0 || ioctl(timer, PERF_EVENT_IOC_ENABLE, 0) != 0)) {
        close(timer);
        return -1;
    }
    return timer;
}

void lcg_fine_timer_fired(int timer) {
    if (next_period) {
        ioctl(timer, PERF_EVENT_IOC_PERIOD, &next_period);
        next_period = 0;
    }
}

void lcg_fine_timer_stop(int timer) {
    ioctl(timer, PERF_EVENT_IOC_DISABLE, 0);
    close(timer);
}

#endif
