#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "os/destination.h"
#include "os/draft.h"

/* These stand in for the C library's, so that a test can choose what the system allows. */
static int link_error, rename_error;
static off_t room = -1;

#ifdef __linux__
int linkat(int fromfd, const char *from, int tofd, const char *to, int flags) {
    errno = link_error;
    return link_error ? -1 : (int)syscall(SYS_linkat, fromfd, from, tofd, to, flags);
}
#endif

int rename(const char *old, const char *new) {
    errno = rename_error;
    return rename_error ? -1 : renameat(AT_FDCWD, old, AT_FDCWD, new);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    if (room >= 0 && offset + (off_t)n > room) {
        errno = ENOSPC;
        n = offset < room ? (size_t)(room - offset) : 0;
    }
    return n > 0 && lseek(fd, offset, SEEK_SET) == offset ? write(fd, buf, n) : -1;
}

static size_t count_drafts(void) {
    glob_t found;
    size_t count = glob(".lua-callgrind-*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void assert_holds(const char *path, const char *expected) {
    struct output content = {0};
    ck_assert_int_eq(lcg_read_file(path, SIZE_MAX, &content), 0);
    ck_assert_str_eq(lcg_output_text(&content), expected);
    lcg_output_close(&content);
}

static void put_text(struct output *out, const void *text) {
    lcg_put(out, text);
}

static void assert_same_access(const struct stat *a, const struct stat *b) {
    ck_assert_uint_eq(a->st_mode, b->st_mode);
    ck_assert(a->st_uid == b->st_uid && a->st_gid == b->st_gid);
}

static void put_if_as_private(struct output *out, const void *old) {
    struct stat draft;
    ck_assert_int_eq(fstat(fileno(out->file), &draft), 0);
    assert_same_access(&draft, old);
    lcg_put(out, "new");
}

START_TEST(a_draft_has_the_old_owner_and_mode_before_its_first_byte) {
    static const mode_t modes[] = {0600, 0640, 0666, 0755};
    link_error = _i ? EPERM : 0;
    umask(022);
    for (size_t at = 0; at < COUNT_OF(modes); at++) {
        struct stat old, new;
        write_text("out", "old");
        /* Only root can give a file away. For others it stays their own. */
        ck_assert(chown("out", 1, 2) == 0 || errno == EPERM || errno == EINVAL);
        ck_assert(chmod("out", modes[at]) == 0 && stat("out", &old) == 0);
        ck_assert_int_eq(lcg_replace_file("out", put_if_as_private, &old), 0);
        ck_assert(stat("out", &new) == 0 && new.st_ino != old.st_ino);
        assert_same_access(&new, &old);
        assert_holds("out", "new");
    }
    ck_assert_uint_eq(count_drafts(), 0);
}
END_TEST

START_TEST(a_new_file_is_written_where_an_unnamed_draft_cannot_be_linked) {
    struct destination destination;
    struct error error;
    struct stat status;
    link_error = EPERM;
    umask(027);
    write_text("000001", "old");
    ck_assert(lcg_destination_open(&destination, "%n", 0, false, &error));
    free(lcg_destination_write(&destination, &(struct naming_memory){0}, put_text, "new", &error));
    lcg_destination_free(&destination);
    assert_holds("000001", "old");
    assert_holds("000002", "new");
    ck_assert(stat("000002", &status) == 0 && (status.st_mode & 0777) == 0640);
    ck_assert_uint_eq(count_drafts(), 0);
}
END_TEST

static int ready[2];

static void stall_when_named(struct output *out, const void *context) {
    lcg_put(out, context);
    if (count_drafts() > 0 && write(ready[1], "", 1) == 1) {
        for (;;) {
            pause();
        }
    }
}

static void *write_and_stall(void *path) {
    lcg_replace_file(path, stall_when_named, "new");
    return NULL;
}

static void *write_for_ever(void *path) {
    while (lcg_replace_file(path, put_text, "new") == 0 || count_drafts() == 0) {
    }
    return NULL;
}

static void remove_and_die(int number) {
    lcg_remove_drafts(); /* NOLINT(bugprone-signal-handler): that it is safe is the point */
    signal(number, SIG_DFL);
    raise(number);
}

static void end(bool by_signal, pthread_t thread) {
    if (!by_signal) {
        exit(0);
    }
    signal(SIGUSR1, remove_and_die);
    pthread_kill(thread, SIGUSR1);
    pthread_join(thread, NULL);
    _exit(1);
}

static void assert_child_ends(bool by_signal) {
    int status;
    ck_assert(wait(&status) > 0);
    ck_assert(by_signal ? WIFSIGNALED(status) && WTERMSIG(status) == SIGUSR1 : status == 0);
}

START_TEST(an_ending_removes_the_draft_of_a_thread_in_mid_write) {
    link_error = EPERM;
    write_text("out", "old");
    if (fork() == 0) {
        pthread_t thread;
        if (pipe(ready) != 0 || pthread_create(&thread, NULL, write_and_stall, "out") != 0 ||
            read(ready[0], &(char){0}, 1) != 1) {
            _exit(1);
        }
        end(_i, thread);
    }
    assert_child_ends(_i);
    assert_holds("out", "old");
    ck_assert_uint_eq(count_drafts(), 0);
}
END_TEST

START_TEST(an_ending_at_any_moment_leaves_no_draft) {
    write_text("out", "new");
    for (int round = 0; round < 40; round++) {
        useconds_t delay = random_below(3000);
        link_error = round % 2 ? EPERM : 0;
        if (fork() == 0) {
            pthread_t threads[3];
            for (size_t at = 0; at < COUNT_OF(threads); at++) {
                pthread_create(&threads[at], NULL, write_for_ever, "out");
            }
            usleep(delay);
            end(_i, threads[0]);
        }
        assert_child_ends(_i);
        assert_holds("out", "new");
        ck_assert_uint_eq(count_drafts(), 0);
    }
}
END_TEST

static void put_after_a_child_ends(struct output *out, const void *text) {
    if (fork() == 0) {
        lcg_remove_drafts();
        _exit(0);
    }
    assert_child_ends(false);
    lcg_put(out, text);
}

START_TEST(a_forked_child_leaves_its_parents_draft) {
    link_error = EPERM;
    ck_assert_int_eq(lcg_replace_file("out", put_after_a_child_ends, "new"), 0);
    assert_holds("out", "new");
}
END_TEST

START_TEST(a_process_that_lives_on_can_still_write) {
    write_text("out", "old");
    lcg_remove_drafts();
    ck_assert_int_eq(lcg_replace_file("out", put_text, "new"), 0);
    assert_holds("out", "new");
}
END_TEST

static void fail_in_place(struct output *out, const void *text) {
    lcg_put(out, text);
    if (!out->file) {
        lcg_output_fail(out);
    }
}

static void put_after_limiting(struct output *out, const void *text) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = out->file ? limit.rlim_cur : 2;
    setrlimit(RLIMIT_FSIZE, &limit);
    lcg_put(out, text);
}

START_TEST(writing_in_place_keeps_the_old_content_unless_the_new_fits) {
    struct rlimit limit;
    write_text("out", "old");
    rename_error = EBUSY;
    ck_assert_int_eq(lcg_replace_file("out", fail_in_place, "new"), ENOMEM);
    getrlimit(RLIMIT_FSIZE, &limit);
    int error = lcg_replace_file("out", put_after_limiting, "new");
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(error, EFBIG);
    room = 5;
    ck_assert_int_eq(lcg_replace_file("out", put_text, "too long"), ENOSPC);
    assert_holds("out", "old");
    ck_assert_int_eq(lcg_replace_file("out", put_text, "fits!"), 0);
    assert_holds("out", "fits!");
    ck_assert_int_eq(lcg_replace_file("out", put_text, "a"), 0);
    assert_holds("out", "a");
    ck_assert_uint_eq(count_drafts(), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_draft_has_the_old_owner_and_mode_before_its_first_byte, 0, 2);
    tcase_add_test(tests, a_new_file_is_written_where_an_unnamed_draft_cannot_be_linked);
    tcase_add_loop_test(tests, an_ending_removes_the_draft_of_a_thread_in_mid_write, 0, 2);
    tcase_add_loop_test(tests, an_ending_at_any_moment_leaves_no_draft, 0, 2);
    tcase_add_test(tests, a_forked_child_leaves_its_parents_draft);
    tcase_add_test(tests, a_process_that_lives_on_can_still_write);
    tcase_add_test(tests, writing_in_place_keeps_the_old_content_unless_the_new_fits);
}
