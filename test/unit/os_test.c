#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/destination.h"
#include "os/draft.h"
#include "os/system.h"

static struct naming_memory memory;
static struct error error;

static void put_text(struct output *out, const void *text) {
    lcg_put(out, text);
}

static void put_then_fail(struct output *out, const void *text) {
    lcg_put(out, text);
    lcg_output_fail(out);
}

static void assert_holds(const char *path, const char *expected) {
    char text[64] = {0};
    int descriptor = open(path, O_RDONLY);
    ck_assert_msg(read(descriptor, text, sizeof text - 1) >= 0, "cannot read %s", path);
    close(descriptor);
    ck_assert_str_eq(text, expected);
}

/* Hidden ones included. */
static size_t count_files(void) {
    glob_t found;
    glob("*", 0, NULL, &found);
    glob(".[!.]*", GLOB_APPEND, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static struct destination opened(const char *pattern, size_t ending_length, bool overwrite) {
    struct destination destination;
    bool is_open = lcg_destination_open(&destination, pattern, ending_length, overwrite, &error);
    ck_assert_msg(is_open, "%s", error.message);
    return destination;
}

static void assert_writes(struct destination destination, const char *expected) {
    char *path = lcg_destination_write(&destination, &memory, put_text, "new", &error);
    ck_assert_pstr_eq(path, expected);
    assert_holds(expected, "new");
    free(path);
    lcg_destination_free(&destination);
}

static void assert_child_succeeds(void) {
    int status;
    ck_assert(wait(&status) > 0 && status == 0);
}

START_TEST(patterns_are_expanded) {
    char with_id[32];
    snprintf(with_id, sizeof with_id, "p%d", (int)getpid());
    assert_writes(opened("p%p", 0, false), with_id);
    assert_writes(opened("out.%n", 0, false), "out.000001");
    assert_writes(opened("out.%n", 0, true), "out.000002");
    assert_writes(opened("%%n %x %", 0, false), "%n %x %");
    ck_assert_uint_eq(count_files(), 4);
}
END_TEST

START_TEST(a_taken_name_gets_an_index_and_one_notice) {
    ck_assert_ptr_nonnull(freopen("notices", "w", stderr));
    write_text("draw.html", "old");
    assert_writes(opened("draw.html", 5, false), "draw1.html");
    long noticed = ftell(stderr);
    assert_writes(opened("draw.html", 5, false), "draw2.html");
    ck_assert(noticed > 0 && ftell(stderr) == noticed);
    assert_holds("draw.html", "old");
}
END_TEST

START_TEST(the_next_number_is_found_after_many_files) {
    for (int number = 1; number <= 300; number++) {
        char name[16];
        snprintf(name, sizeof name, "%06d", number);
        write_text(name, "old");
    }
    assert_writes(opened("%n", 0, false), "000301");
}
END_TEST

START_TEST(racing_processes_never_share_a_file) {
    for (int child = 0; child < 4; child++) {
        if (fork() == 0) {
            for (int file = 0; file < 25; file++) {
                struct destination destination = opened("%n", 0, false);
                free(lcg_destination_write(&destination, &memory, put_text, "new", &error));
                lcg_destination_free(&destination);
            }
            _exit(0);
        }
    }
    for (int child = 0; child < 4; child++) {
        assert_child_succeeds();
    }
    ck_assert_uint_eq(count_files(), 100);
    assert_holds("000100", "new");
}
END_TEST

static pid_t write_in_child(struct destination *destination) {
    pid_t child = fork();
    if (child == 0) {
        memory.warned_of_index = true;
        _exit(!lcg_destination_write(destination, &memory, put_text, "child", &error));
    }
    assert_child_succeeds();
    lcg_destination_free(destination);
    return child;
}

START_TEST(a_forked_child_leaves_its_parents_file) {
    write_text("out", "parent");
    struct destination destination = opened("out", 0, true);
    char name[32];
    snprintf(name, sizeof name, "out.%ld", (long)write_in_child(&destination));
    assert_holds("out", "parent");
    assert_holds(name, "child");
}
END_TEST

START_TEST(a_forked_child_shares_its_parents_pipe) {
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    struct destination destination = opened("pipe", 0, true);
    write_in_child(&destination);
    char text[8] = {0};
    ck_assert_int_eq(read(reader, text, sizeof text - 1), 5);
    ck_assert_uint_eq(count_files(), 1);
    close(reader);
}
END_TEST

START_TEST(a_path_stays_relative_to_the_folder_at_the_start) {
    char *folder = lcg_working_folder(), *expected = lcg_path_join(folder, "out");
    struct destination destination = opened("out", 0, false);
    ck_assert(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    assert_writes(destination, expected);
    assert_holds("../out", "new");
    free(folder);
    free(expected);
}
END_TEST

START_TEST(overwriting_keeps_links_and_permissions) {
    struct stat status;
    write_text("target", "old");
    ck_assert(chmod("target", 0640) == 0 && mkdir("sub", 0700) == 0);
    ck_assert_int_eq(symlink("../target", "sub/link"), 0);
    assert_writes(opened("sub/link", 0, true), "sub/link");
    assert_holds("target", "new");
    ck_assert(stat("target", &status) == 0 && (status.st_mode & 0777) == 0640);
}
END_TEST

START_TEST(a_bad_path_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {"no/%n", "cannot write 'no/000001': No such file or directory"},
        {"file/out", "cannot write 'file/out': Not a directory"},
        {".", "cannot write '.': Is a directory"},
        {"", "cannot write '': the file name is empty"},
        {"pipe", "cannot write 'pipe': it is a device or a pipe; ask for overwrite to write to it"},
    };
    write_text("file", "");
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct destination destination;
        ck_assert(!lcg_destination_open(&destination, cases[at][0], 0, false, &error));
        ck_assert_str_eq(error.message, cases[at][1]);
    }
    ck_assert_uint_eq(count_files(), 2);
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file_and_no_draft) {
    static char large[1 << 21];
    memset(large, 'x', sizeof large - 1);
    write_text("out", "old");
    ck_assert_int_eq(lcg_replace_file("out", put_then_fail, "new"), ENOMEM);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    ck_assert_int_eq(lcg_replace_file("out", put_text, large), EFBIG);
    assert_holds("out", "old");
    ck_assert_uint_eq(count_files(), 1);
}
END_TEST

START_TEST(a_pipe_without_a_reader_neither_kills_nor_hangs) {
    int ends[2];
    ck_assert(pipe(ends) == 0 && close(ends[0]) == 0 && mkfifo("pipe", 0600) == 0);
    ck_assert_int_eq(lcg_write_and_close(fdopen(ends[1], "w"), put_text, "new"), EPIPE);
    ck_assert_int_eq(lcg_replace_file("pipe", put_text, "new"), ENXIO);
}
END_TEST

START_TEST(only_regular_files_within_the_limit_are_read) {
    struct output content = {0};
    write_text("file", "12345");
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    ck_assert_int_eq(lcg_read_file("pipe", 5, &content), EINVAL);
    ck_assert_int_eq(lcg_read_file(".", 5, &content), EISDIR);
    ck_assert_int_eq(lcg_read_file("file", 4, &content), EFBIG);
    ck_assert_int_eq(lcg_read_file("file", 5, &content), 0);
    ck_assert_str_eq(lcg_output_text(&content), "12345");
    lcg_output_close(&content);
}
END_TEST

START_TEST(the_clock_counts_nanoseconds) {
    uint64_t before = lcg_clock();
    usleep(2000);
    ck_assert_uint_ge(lcg_clock() - before, 2000000);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, patterns_are_expanded);
    tcase_add_test(tests, a_taken_name_gets_an_index_and_one_notice);
    tcase_add_test(tests, the_next_number_is_found_after_many_files);
    tcase_add_test(tests, racing_processes_never_share_a_file);
    tcase_add_test(tests, a_forked_child_leaves_its_parents_file);
    tcase_add_test(tests, a_forked_child_shares_its_parents_pipe);
    tcase_add_test(tests, a_path_stays_relative_to_the_folder_at_the_start);
    tcase_add_test(tests, overwriting_keeps_links_and_permissions);
    tcase_add_test(tests, a_bad_path_is_refused_with_its_cause);
    tcase_add_test(tests, a_failed_write_leaves_the_old_file_and_no_draft);
    tcase_add_test(tests, a_pipe_without_a_reader_neither_kills_nor_hangs);
    tcase_add_test(tests, only_regular_files_within_the_limit_are_read);
    tcase_add_test(tests, the_clock_counts_nanoseconds);
}
