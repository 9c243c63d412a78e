/* The POSIX form of process.h. */
#include "process.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/text.h"
#include "cli.h"

static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

static volatile sig_atomic_t child;

char **process_begin(int *argc, char **argv) { /* NOLINT(readability-non-const-parameter) */
    (void)argc;
    return argv;
}

static void (*last_clean_up)(void);
static pid_t own_process;

static void on_fatal_signal(int number) {
    if (getpid() == own_process) { /* and not a child on its way to exec */
        last_clean_up();
    }
    signal(number, SIG_DFL);
    raise(number);
}

void process_on_fatal_signal(void (*clean_up)(void)) {
    static const int fatal[] = {SIGINT,  SIGQUIT, SIGTERM, SIGHUP,  SIGUSR1,
                                SIGUSR2, SIGPIPE, SIGALRM, SIGXCPU, SIGXFSZ};
    struct sigaction ours = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK}, before;
    sigfillset(&ours.sa_mask);
    last_clean_up = clean_up;
    own_process = getpid();
    /* A container's first process outlives these signals, and still needs its files. */
    for (size_t at = 0; own_process != 1 && at < COUNT_OF(fatal); at++) {
        if (sigaction(fatal[at], NULL, &before) == 0 && before.sa_handler == SIG_DFL) {
            sigaction(fatal[at], &ours, NULL);
        }
    }
}

bool process_shows_escapes(FILE *stream) {
    return isatty(fileno(stream));
}

char *process_find(const char *name) {
    for (const char *rest = getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin"; rest;) {
        size_t length = strcspn(rest, ":");
        char *folder = lcg_copy(rest, length), *path = lcg_path_join(folder, name);
        free(folder);
        if (path && process_stamp(path).number && access(path, X_OK) == 0) {
            return path;
        }
        free(path);
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return NULL;
}

bool process_can_find(const char *name) {
    char *path = process_find(name);
    bool found = path != NULL;
    free(path);
    return found;
}

void process_end(void) {
}

char *process_own_folder(void) {
#ifdef __APPLE__
    char name[4096];
    uint32_t size = sizeof name;
    char *path = _NSGetExecutablePath(name, &size) == 0 ? realpath(name, NULL) : NULL;
#else
    char *path = realpath("/proc/self/exe", NULL);
#endif
    if (path) {
        strrchr(path, '/')[1] = '\0';
    }
    return path;
}

static void pass_on(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    bool from_process = info->si_code == SI_USER || info->si_code == SI_QUEUE;
    /* The terminal sends its keys to the child as well. */
    bool has_it = from_process ? info->si_pid == child : number == SIGINT || number == SIGQUIT;
    if (child && !has_it) {
        kill(child, number);
    }
    errno = saved_errno;
}

/* Reports a failure through `pipe_end`, which a successful exec closes. */
static _Noreturn void become(char *const *argv, const char *folder, int pipe_end) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
#endif
    if (!folder || chdir(folder) == 0) {
        execvp(argv[0], argv);
    }
    int error = errno;
    _exit(write(pipe_end, &error, sizeof error) < 0 ? 126 : 127);
}

static int wait_for(pid_t process, int pipe_end, struct ending *ending) {
    int error = 0, status = 0;
    if (read(pipe_end, &error, sizeof error) != sizeof error) {
        error = 0;
    }
    if (waitpid(process, &status, 0) < 0) {
        error = errno;
    }
    child = 0;
    *ending = WIFSIGNALED(status) ? (struct ending){128 + WTERMSIG(status), WTERMSIG(status)}
                                  : (struct ending){WEXITSTATUS(status), 0};
    return error;
}

int process_run(char *const *argv, const char *folder, struct ending *ending) {
    int ends[2];
    if (pipe(ends) != 0) {
        return errno;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);

    /* Our handlers come after the fork, so that the child inherits what we did. */
    struct sigaction passing = {.sa_sigaction = pass_on,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigset_t mask;
    sigemptyset(&passing.sa_mask);
    for (size_t at = 0; at < COUNT_OF(passed_on); at++) {
        sigaddset(&passing.sa_mask, passed_on[at]);
    }
    sigprocmask(SIG_BLOCK, &passing.sa_mask, &mask);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t process = fork();
    int error = process < 0 ? errno : 0;
    if (process == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        become(argv, folder, ends[1]);
    }
    child = MAX(process, 0);
    for (size_t at = 0; at < COUNT_OF(passed_on); at++) {
        sigaction(passed_on[at], &passing, NULL);
    }
    signal(SIGPIPE, SIG_IGN); /* A closed stderr must not change the status. */
    sigprocmask(SIG_SETMASK, &mask, NULL);

    close(ends[1]);
    error = error ? error : wait_for(process, ends[0], ending);
    close(ends[0]);
    return error;
}

bool process_open_page(const char *path) {
    static const char *const openers[] = {OPEN_COMMAND, "open"};
    bool opened = false;
    for (size_t at = 0; !opened && at < COUNT_OF(openers); at++) {
        struct ending ending = {0};
        opened =
            process_can_find(openers[at]) &&
            process_run((char *[]){(char *)openers[at], (char *)path, NULL}, NULL, &ending) == 0 &&
            ending.status == 0;
    }
    return opened;
}

void process_put_shell_word(struct output *out, const char *word) {
    struct output escaped = {0};
    lcg_put_escaped(&escaped, word);
    lcg_put(out, word[0] == '-' ? "./" : "");
    if (!word[strspn(word, PLAIN_IN_SHELL)]) {
        lcg_put(out, word);
    } else if (lcg_equal(lcg_output_text(&escaped), word) && !strchr(word, '\'')) {
        lcg_printf(out, "'%s'", word);
    } else {
        lcg_put_char(out, '\'');
        for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
            if (*at == '\'') {
                lcg_put(out, "'\\''");
            } else if (*at < ' ' || *at > '~') {
                lcg_printf(out, "'$'\\x%02x''", *at);
            } else {
                lcg_put_char(out, *at);
            }
        }
        lcg_put_char(out, '\'');
    }
    lcg_output_close(&escaped);
}

const char *process_signal_name(int signal) {
    return strsignal(signal);
}

int process_end_as(struct ending ending) {
    if (ending.signal) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* Ours would replace the child's. */
        signal(ending.signal, SIG_DFL);
        raise(ending.signal);
    }
    return ending.status;
}

char *process_make_private_folder(void) {
    char *folder = NULL;
    const char *places[] = {getenv("TMPDIR"), "/tmp", "."};
    for (size_t at = 0; at < COUNT_OF(places) && !folder; at++) {
        char *place = places[at] ? realpath(places[at], NULL) : NULL;
        folder = place ? lcg_path_join(place, "lua-callgrind.XXXXXX") : NULL;
        free(place);
        if (folder && !mkdtemp(folder)) {
            free(folder);
            folder = NULL;
        }
    }
    if (!folder) {
        cli_die("cannot make a temporary folder: set TMPDIR to a folder that can be written");
    }
    return folder;
}

void process_remove_folder(const char *path) {
    rmdir(path);
}

bool process_link(const char *target, const char *name) {
    char *absolute = realpath(target, NULL);
    bool ok = absolute && symlink(absolute, name) == 0;
    free(absolute);
    return ok;
}

static struct file_stamp stamp_of(const struct stat *status) {
    if (!S_ISREG(status->st_mode)) {
        return (struct file_stamp){0};
    }
#ifdef __APPLE__
    struct timespec changed = status->st_mtimespec;
#else
    struct timespec changed = status->st_mtim;
#endif
    return (struct file_stamp){status->st_dev, status->st_ino,
                               (uint64_t)changed.tv_sec * 1000000000 + (uint64_t)changed.tv_nsec,
                               (uint64_t)status->st_size};
}

struct file_stamp process_stamp(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : (struct file_stamp){0};
}

struct file_stamp process_stream_stamp(FILE *stream) {
    struct stat status;
    return fstat(fileno(stream), &status) == 0 ? stamp_of(&status) : (struct file_stamp){0};
}

#endif
