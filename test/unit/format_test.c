#include "unit.h"

#include <stdlib.h>

#include "base/version.h"
#include "format/callgrind.h"
#include "format/notes.h"

static struct profile profile;

static void begin(void) {
    lcg_profile_init(&profile);
    lcg_profile_add_event(&profile, EVENT_INSTRUCTIONS, NULL);
}

static uint32_t add(const char *name, const char *file, uint32_t line) {
    return lcg_profile_named_function(&profile, name, file, line);
}

static struct place line_of(uint32_t function, uint32_t line) {
    return (struct place){function, profile.functions.items[function].file, line};
}

static void cost(uint32_t function, uint32_t line, uint64_t amount) {
    lcg_profile_add_cost(&profile, line_of(function, line), (uint64_t[]){amount, 0});
}

static void call(uint32_t caller, uint32_t line, uint32_t callee, uint64_t calls, uint64_t amount) {
    lcg_profile_add_call(&profile, line_of(caller, line), callee, calls, (uint64_t[]){amount, 0});
}

/* Frees the profile and returns its text. */
static char *finish(void) {
    struct output out = {0};
    lcg_write_callgrind(&out, &profile);
    lcg_profile_free(&profile);
    return lcg_output_take(&out);
}

static void assert_contains(const char *text, const char *part) {
    ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%s", part, text);
}

/* The example in docs/internals/file-format.md. */
START_TEST(a_small_profile_is_written_as_documented) {
    begin();
    lcg_profile_add_note(&profile, NOTE_VM, "Lua 5.4");
    uint32_t update = add("update", "game.lua", 5), leaf = add("leaf", "game.lua", 1);
    uint32_t plain = add("pcall", FILE_NATIVE, 0);
    struct function node = profile.functions.items[plain];
    node.context = update;
    uint32_t pcall = lcg_profile_function(&profile, node);
    cost(update, 6, 12);
    cost(leaf, 2, 30);
    call(update, 6, pcall, 3, 30);
    call(pcall, 0, leaf, 3, 30);
    char *text = finish();
    ck_assert_str_eq(text, "# callgrind format\nversion: 1\n"
                           "creator: lua-callgrind " LCG_VERSION "\n#lcg version 1\n"
                           "desc: VM: Lua 5.4\npositions: line\n"
                           "event: Instructions : Lua VM instructions\nevents: Instructions\n\n"
                           "#lcg function 1 1 0 0 4\n"
                           "#lcg function 2 5 0 0 6\n"
                           "#lcg function 3 0 0 2 5\n\n"
                           "fl=(1) game.lua\nfn=(1) leaf\n2 30\n\n"
                           "fl=(1)\nfn=(2) update\n6 12\n"
                           "cfi=(2) [C]\ncfn=(3) pcall <update>\ncalls=3 0\n6 30\n\n"
                           "fl=(2)\nfn=(3)\n0 0\ncfi=(1)\ncfn=(1)\ncalls=3 1\n0 30\n\n"
                           "totals: 42\n");
    free(text);
}
END_TEST

START_TEST(what_would_mislead_a_viewer_is_never_written) {
    begin();
    lcg_profile_add_event(&profile, "a b", NULL);
    lcg_profile_add_note(&profile, "a:b", "two\nlines");
    lcg_profile_add_note(&profile, "Empty", "");
    uint32_t odd = add("(1st)\nname ", "", 1), unnamed = add("", "a.lua", 1);
    cost(odd, 1, UINT64_MAX);
    call(odd, 2, unnamed, 0, 7);
    lcg_profile_add_nested(&profile, unnamed, (uint64_t[]){3, 0});
    char *text = finish();
    assert_contains(text, "\ndesc: a\\x3ab: two\\x0alines\n");
    assert_contains(text, "\nevents: Instructions a\\x20b\n");
    assert_contains(text, "\nfl=(1) ???\nfn=(1) (1st)\\x0aname\\x20\n1 18446744073709551615 0\n");
    assert_contains(text, "\ncalls=1 1\n2 7 0\n");
    assert_contains(text, "\n#lcg nested 2 3 0\n");
    ck_assert_ptr_null(strstr(text, " \n"));
    free(text);
}
END_TEST

START_TEST(other_files_and_objects_are_named) {
    begin();
    uint32_t f = add("f", "a.c", 1);
    struct function in_library = profile.functions.items[f];
    in_library.object = lcg_profile_string(&profile, "lib.so");
    struct place inlined = {f, lcg_profile_string(&profile, "a.h"), 4};
    lcg_profile_add_cost(&profile, inlined, (uint64_t[]){2});
    cost(f, 9, 1);
    call(f, 9, lcg_profile_function(&profile, in_library), 1, 5);
    char *text = finish();
    assert_contains(text, "\n9 1\nfi=(2) a.h\n4 2\nfi=(1)\ncob=(1) lib.so\ncfn=(2) f\n");
    assert_contains(text, "\nob=(1)\nfl=(1)\nfn=(2)\n");
    free(text);
}
END_TEST

enum { FACTS = 60 };

static uint32_t function_from(uint32_t bits) {
    static const char *const names[] = {"f", "g"}, *const files[] = {"a", "x/a"};
    return add(names[bits & 1], files[bits >> 1 & 1], 1 + (bits >> 2 & 1));
}

static char *text_of(const uint32_t *facts) {
    begin();
    for (int at = 0; at < FACTS; at++) {
        uint32_t caller = function_from(facts[at]), callee = function_from(facts[at] >> 3);
        cost(caller, facts[at] >> 6 & 3, facts[at] >> 8);
        call(caller, facts[at] >> 6 & 3, callee, 1, facts[at] >> 8);
    }
    return finish();
}

START_TEST(the_order_of_recording_does_not_change_a_byte) {
    for (int round = 0; round < 50; round++) {
        uint32_t facts[FACTS], shuffled[FACTS] = {0};
        for (uint32_t at = 0; at < FACTS; at++) {
            uint32_t other = random_below(at + 1);
            shuffled[at] = shuffled[other];
            shuffled[other] = facts[at] = random_below(1 << 12);
        }
        char *first = text_of(facts), *second = text_of(shuffled);
        ck_assert(strcmp(first, second) == 0);
        free(first);
        free(second);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_small_profile_is_written_as_documented);
    tcase_add_test(tests, what_would_mislead_a_viewer_is_never_written);
    tcase_add_test(tests, other_files_and_objects_are_named);
    tcase_add_test(tests, the_order_of_recording_does_not_change_a_byte);
}
