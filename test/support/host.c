/* The Lua module "support.host": what a C host does with threads, signals, timers and Lua states.
 * Times are in seconds. */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void compute(void) {
    for (volatile int i = 0; i < 100000; i++) {
    }
}

/* cpu(): the CPU time of this thread. */
static int cpu(lua_State *L) {
    lua_pushnumber(L, thread_seconds());
    return 1;
}

/* Reads the clock seldom, for the reason given at sample.spin. */
static void repeat_for(double seconds, void (*step)(void)) {
    double began = thread_seconds(), done = 0, used;
    /* A round is a small part of what is left, since the machine's speed may change within it. */
    for (long round = 1;; round = 1 + (long)(done * (seconds - used) / used / 5)) {
        for (; round > 0; round--, done++)
            step();
        if ((used = thread_seconds() - began) >= seconds)
            return;
    }
}

/* burn(time): uses that much CPU time, nearly all of it in user mode. */
static int burn(lua_State *L) {
    repeat_for(luaL_checknumber(L, 1), compute);
    return 0;
}

/* burn_and_fail(time): the same, and then an error. */
static int burn_and_fail(lua_State *L) {
    burn(L);
    return luaL_error(L, "burnt");
}

/* resume(coroutine): as a scheduler in C does it, with the coroutine on no Lua stack. */
static int resume(lua_State *L) {
    lua_State *thread = lua_tothread(L, 1);
    lua_settop(L, 0);
#if LUA_VERSION_NUM == 501
    lua_resume(thread, 0);
#elif LUA_VERSION_NUM < 504
    lua_resume(thread, L, 0);
#else
    lua_resume(thread, L, 0, &(int){0});
#endif
    return 0;
}

/* sleep(time): returns whether it was cut short. */
static int sleep_for(lua_State *L) {
    lua_pushboolean(L, poll(NULL, 0, (int)(luaL_checknumber(L, 1) * 1000)) != 0);
    return 1;
}

/* now(): real time. */
static int real_time(lua_State *L) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    return 1;
}

static void read_zeros(void) {
    static char buffer[1 << 22];
    FILE *zeros = fopen("/dev/zero", "rb");
    if (!zeros || fread(buffer, 1, sizeof buffer, zeros) != sizeof buffer)
        abort();
    fclose(zeros);
}

/* burn_in_kernel(time): likewise, nearly all of it in system calls. */
static int burn_in_kernel(lua_State *L) {
    repeat_for(luaL_checknumber(L, 1), read_zeros);
    return 0;
}

/* wait_briefly(): sleeps and polls, and returns how many of the two were interrupted. */
static int wait_briefly(lua_State *L) {
    int interrupted = nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL) != 0;
    lua_pushinteger(L, interrupted + (poll(NULL, 0, 1) != 0));
    return 1;
}

static sigset_t only_sigprof(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPROF);
    return set;
}

/* block(on): blocks or unblocks SIGPROF on this thread, and returns whether it was blocked. */
static int block(lua_State *L) {
    sigset_t only = only_sigprof(), before;
    pthread_sigmask(lua_toboolean(L, 1) ? SIG_BLOCK : SIG_UNBLOCK, &only, &before);
    lua_pushboolean(L, sigismember(&before, SIGPROF));
    return 1;
}

static atomic_int keeps_busy;

static void *keep_busy(void *blocks) {
    sigset_t only = only_sigprof();
    pthread_sigmask(*(int *)blocks ? SIG_BLOCK : SIG_UNBLOCK, &only, NULL);
    while (keeps_busy)
        compute();
    return NULL;
}

/* beside_busy_thread(blocks, fn): calls fn while a thread computes, which may block SIGPROF. */
static int beside_busy_thread(lua_State *L) {
    int blocks = lua_toboolean(L, 1);
    pthread_t thread;
    keeps_busy = 1;
    if (pthread_create(&thread, NULL, keep_busy, &blocks) != 0)
        return luaL_error(L, "cannot make a thread");
    int status = lua_pcall(L, 0, 0, 0);
    keeps_busy = 0;
    pthread_join(thread, NULL);
    return status == 0 ? 0 : lua_error(L);
}

static atomic_int signal_count;

static void count_signal(int signal) {
    (void)signal;
    signal_count++;
}

/* handle(period): counts each SIGPROF, and sets ITIMER_PROF, or stops it with a period of 0. */
static int handle(lua_State *L) {
    struct timeval period = {.tv_usec = (suseconds_t)(luaL_checknumber(L, 1) * 1e6)};
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
    return 0;
}

/* signals(): the count since the last call. */
static int signals(lua_State *L) {
    lua_pushinteger(L, atomic_exchange(&signal_count, 0));
    return 1;
}

/* handler(): "default", "host" or "other", and the period of ITIMER_PROF in microseconds. */
static int handler(lua_State *L) {
    struct sigaction action;
    struct itimerval timer;
    sigaction(SIGPROF, NULL, &action);
    getitimer(ITIMER_PROF, &timer);
    lua_pushstring(L, action.sa_handler == SIG_DFL        ? "default"
                      : action.sa_handler == count_signal ? "host"
                                                          : "other");
    lua_pushinteger(L, timer.it_interval.tv_sec * 1000000 + timer.it_interval.tv_usec);
    return 2;
}

static int raise_sigprof(lua_State *L) {
    (void)L;
    raise(SIGPROF);
    return 0;
}

/* fork([time]): burns that time first. In the child it returns nothing. The parent waits, and
 * returns the child's wait status. */
static int fork_and_wait(lua_State *L) {
    int status;
    if (lua_isnumber(L, 1))
        burn(L);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        return 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return luaL_error(L, "fork or waitpid failed");
    lua_pushinteger(L, status);
    return 1;
}

/* in_new_state(source): runs it in a Lua state that is then closed. Returns its result or error. */
static int in_new_state(lua_State *L) {
    const char *source = luaL_checkstring(L, 1);
    lua_State *other = luaL_newstate();
    luaL_openlibs(other);
    if (luaL_loadstring(other, source) == 0)
        (void)lua_pcall(other, 0, 1, 0);
    lua_pushstring(L, lua_tostring(other, -1));
    lua_close(other);
    return 1;
}

struct job {
    pthread_t thread;
    const char *source;
    int number;
    lua_State *L;
};

static void *run_job(void *data) {
    struct job *job = data;
    luaL_openlibs(job->L);
    if (luaL_loadstring(job->L, job->source) == 0) {
        lua_pushinteger(job->L, job->number);
        (void)lua_pcall(job->L, 1, 1, 0);
    }
    return NULL;
}

/* in_threads(source): runs it in four Lua states at once, each on its own thread and with its
 * number as the argument. Returns their results or errors. */
static int in_threads(lua_State *L) {
    enum { COUNT = 4 };
    struct job jobs[COUNT];
    for (int at = 0; at < COUNT; at++) {
        jobs[at] = (struct job){.source = luaL_checkstring(L, 1), at + 1, luaL_newstate()};
        if (pthread_create(&jobs[at].thread, NULL, run_job, &jobs[at]) != 0)
            abort();
    }
    for (int at = 0; at < COUNT; at++) {
        pthread_join(jobs[at].thread, NULL);
        lua_pushstring(L, lua_tostring(jobs[at].L, -1));
        lua_close(jobs[at].L);
    }
    return COUNT;
}

/* forbid_unusual_calls(): from now on, process_vm_readv and perf_event_open kill the process. */
static int forbid_unusual_calls(lua_State *L) {
    bool ok = false;
#ifdef __linux__
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_perf_event_open, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    ok = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) == 0;
#endif
    lua_pushboolean(L, ok);
    return 1;
}

/* hook_mask(): the thread's real one, past the profiler's interception. */
static int hook_mask(lua_State *L) {
    int (*read_mask)(lua_State *);
    *(void **)&read_mask = dlsym(dlopen(NULL, RTLD_NOW), "lua_gethookmask");
    lua_pushinteger(L, read_mask(L));
    return 1;
}

/* silence_perf_events(): disables those of this process, and returns how many there are. */
static int silence_perf_events(lua_State *L) {
    int count = 0;
#ifdef __linux__
    for (int descriptor = 3; descriptor < 64; descriptor++)
        count += ioctl(descriptor, PERF_EVENT_IOC_DISABLE, 0) == 0;
#endif
    lua_pushinteger(L, count);
    return 1;
}

static int named_signal(lua_State *L, int index) {
    static const char *const names[] = {"INT", "TERM", "HUP", "PIPE", "PROF", NULL};
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGPROF};
    return numbers[luaL_checkoption(L, index, NULL, names)];
}

/* action(name): "default", "ignored", "host" or "other", and whether it uses the signal stack. */
static int action_of(lua_State *L) {
    struct sigaction action;
    sigaction(named_signal(L, 1), NULL, &action);
    lua_pushstring(L, action.sa_handler == SIG_DFL        ? "default"
                      : action.sa_handler == SIG_IGN      ? "ignored"
                      : action.sa_handler == count_signal ? "host"
                                                          : "other");
    lua_pushboolean(L, action.sa_flags & SA_ONSTACK);
    return 2;
}

/* set_action(name, "default" or "ignored" or "host"). The last counts, for signals(). */
static int set_action(lua_State *L) {
    static const char *const names[] = {"default", "ignored", "host", NULL};
    void (*const handlers[])(int) = {SIG_DFL, SIG_IGN, count_signal};
    sigaction(named_signal(L, 1),
              &(struct sigaction){.sa_handler = handlers[luaL_checkoption(L, 2, NULL, names)]},
              NULL);
    return 0;
}

/* kill(name): sends it to this process. */
static int kill_self(lua_State *L) {
    kill(getpid(), named_signal(L, 1));
    return 0;
}

/* idle(): waits for ever, as an event loop does. */
static int idle(lua_State *L) {
    while (poll(NULL, 0, -1) <= 0) {
    }
    return luaL_error(L, "woke up");
}

/* churn(): stays in the C library's allocator for ever. */
static int churn(lua_State *L) {
    for (void *volatile block; (block = malloc(5000));)
        free(block);
    return luaL_error(L, "out of memory");
}

/* in_thread(source): runs it in a new Lua state on another thread, and waits for ever. */
static void *run_in_new_state(void *source) {
    lua_State *other = luaL_newstate();
    luaL_openlibs(other);
    if (luaL_dostring(other, source))
        fprintf(stderr, "%s\n", lua_tostring(other, -1));
    exit(EXIT_FAILURE);
}

static int in_thread(lua_State *L) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_in_new_state, (void *)luaL_checkstring(L, 1));
    return idle(L);
}

static lua_State *volatile guarded;

static void time_out(lua_State *L, lua_Debug *event) {
    (void)event;
    lua_sethook(L, NULL, 0, 0);
    luaL_error(L, "timed out");
}

static void set_time_out(int signal) {
    (void)signal;
    lua_sethook(guarded, time_out, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static atomic_uint time_outs_wanted, time_outs_set;

static void nap(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
}

/* One thread serves every call and keeps its core awake, or it would seldom race with the VM. */
static void *watch_over(void *unused) {
    for (unsigned done = 0;; time_outs_set = ++done) {
        while (time_outs_wanted == done)
            nap(1);
        nap(done * 37 % 100);
        set_time_out(0);
    }
    return unused;
}

/* guard(how, fn): calls fn, until an "alarm" or a "thread" sets a hook that raises an error. That
 * thread never ends, so the state must not be closed. */
static int guard(lua_State *L) {
    static const char *const ways[] = {"alarm", "thread", NULL};
    int by_thread = luaL_checkoption(L, 1, NULL, ways);
    pthread_t thread;
    guarded = L;
    if (!by_thread) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = set_time_out}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 300}, NULL);
    } else if (time_outs_wanted++ == 0) {
        pthread_create(&thread, NULL, watch_over, NULL);
    }
    lua_pcall(L, 0, 1, 0);
    while (time_outs_set != time_outs_wanted)
        nap(1);
    return 1;
}

/* use_small_signal_stack() */
static int use_small_signal_stack(lua_State *L) {
    static char stack[40000];
    (void)L;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    return 0;
}

/* close_descriptors(): all but the standard three, as a daemon does. */
static int close_descriptors(lua_State *L) {
    (void)L;
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    return 0;
}

/* count_instructions(fn): calls it under a hook in C, puts the earlier hook back, and returns the
 * count. */
static long instructions;

static void count_instruction(lua_State *L, lua_Debug *event) {
    (void)L, (void)event;
    instructions++;
}

static int count_instructions(lua_State *L) {
    lua_Hook earlier = lua_gethook(L);
    int mask = lua_gethookmask(L), count = lua_gethookcount(L);
    instructions = 0;
    lua_sethook(L, count_instruction, LUA_MASKCOUNT, 1);
    lua_call(L, 0, 0);
    lua_sethook(L, earlier, mask, count);
    lua_pushinteger(L, instructions);
    return 1;
}

/* setenv(name [, value]) */
static int change_folder(lua_State *L) {
    return chdir(luaL_checkstring(L, 1)) == 0 ? 0 : luaL_error(L, "cannot change the folder");
}

static int set_variable(lua_State *L) {
    if (lua_isnoneornil(L, 2))
        unsetenv(luaL_checkstring(L, 1));
    else
        setenv(luaL_checkstring(L, 1), luaL_checkstring(L, 2), 1);
    return 0;
}

__attribute__((visibility("default"))) int luaopen_support_host(lua_State *L);

int luaopen_support_host(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"action", action_of},
        {"chdir", change_folder},
        {"churn", churn},
        {"close_descriptors", close_descriptors},
        {"count_instructions", count_instructions},
        {"guard", guard},
        {"idle", idle},
        {"in_thread", in_thread},
        {"kill", kill_self},
        {"set_action", set_action},
        {"use_small_signal_stack", use_small_signal_stack},
        {"beside_busy_thread", beside_busy_thread},
        {"block", block},
        {"burn", burn},
        {"in_threads", in_threads},
        {"forbid_unusual_calls", forbid_unusual_calls},
        {"hook_mask", hook_mask},
        {"burn_and_fail", burn_and_fail},
        {"resume", resume},
        {"sleep", sleep_for},
        {"now", real_time},
        {"burn_in_kernel", burn_in_kernel},
        {"cpu", cpu},
        {"fork", fork_and_wait},
        {"handle", handle},
        {"handler", handler},
        {"in_new_state", in_new_state},
        {"raise", raise_sigprof},
        {"setenv", set_variable},
        {"signals", signals},
        {"silence_perf_events", silence_perf_events},
        {"wait_briefly", wait_briefly},
    };
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    return 1;
}
