/* A timer made of a perf event, which is finer than the kernel's tick. */
#include "os/fine_timer.h"

#ifdef __linux__

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void lcg_fine_timer_start(struct fine_timer *timer, uint64_t first_period, uint64_t period,
                          int signal) {
    *timer = (struct fine_timer){.descriptor = -1, .signal = signal, .next_period = period};
    /* A seccomp filter may answer an unusual system call by killing the process. */
    if (getenv("LUA_CALLGRIND_NO_PERF") || prctl(PR_GET_SECCOMP, 0, 0, 0, 0) != 0) {
        return;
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
    int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    if (descriptor < 0) {
        return;
    }
    if (ioctl(descriptor, PERF_EVENT_IOC_ID, &timer->id) == 0 &&
        fcntl(descriptor, F_SETSIG, signal) == 0 && fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
        fcntl(descriptor, F_SETFL, O_ASYNC) == 0 &&
        ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0) == 0) {
        timer->descriptor = descriptor;
    } else {
        close(descriptor);
    }
}

/* A daemon closes every descriptor and opens its own. The signal spares those a strange ioctl. */
static bool is_still_ours(const struct fine_timer *timer) {
    uint64_t id = 0;
    return timer->descriptor >= 0 && fcntl(timer->descriptor, F_GETSIG) == timer->signal &&
           ioctl(timer->descriptor, PERF_EVENT_IOC_ID, &id) == 0 && id == timer->id;
}

void lcg_fine_timer_fired(struct fine_timer *timer) {
    if (timer->next_period && is_still_ours(timer)) {
        ioctl(timer->descriptor, PERF_EVENT_IOC_PERIOD, &timer->next_period);
    }
    timer->next_period = 0;
}

void lcg_fine_timer_disable(const struct fine_timer *timer) {
    if (is_still_ours(timer)) {
        ioctl(timer->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    }
}

void lcg_fine_timer_close(struct fine_timer *timer) {
    if (is_still_ours(timer)) {
        close(timer->descriptor);
    }
    timer->descriptor = -1;
}

#endif
