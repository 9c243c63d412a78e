#include "unit.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/strings.h"
#include "base/text.h"

START_TEST(an_array_keeps_its_items_through_growth_and_refusal) {
    ARRAY(uint32_t) array = {0};
    for (uint32_t at = 0; at < 1000; at++) {
        ck_assert(ARRAY_PUSH(array, at * 3));
    }
    ck_assert(!ARRAY_RESERVE(array, SIZE_MAX / 2));
    ck_assert_uint_eq(array.count, 1000);
    for (uint32_t at = 0; at < array.capacity; at++) {
        ck_assert_uint_eq(array.items[at], at < 1000 ? at * 3 : 0);
    }
    free(array.items);
}
END_TEST

static int compare_values(const void *context, uint32_t a, uint32_t b) {
    const uint32_t *values = context;
    return COMPARE(values[a], values[b]);
}

START_TEST(sorting_agrees_with_a_bucket_sort) {
    uint32_t values[70];
    for (uint32_t count = 0; count < COUNT_OF(values); count++) {
        for (uint32_t id = 0; id < count; id++) {
            values[id] = random_below(5);
        }
        uint32_t *sorted = lcg_sorted_ids(count, compare_values, values), at = 0;
        for (uint32_t value = 0; value < 5; value++) {
            for (uint32_t id = 0; id < count; id++) {
                ck_assert(values[id] != value || sorted[at++] == id);
            }
        }
        free(sorted);
    }
}
END_TEST

START_TEST(a_table_agrees_with_a_plain_array) {
    static uint64_t sums[4096];
    static uint32_t rows[4096];
    struct table table = {.width = 2};
    uint32_t count = 0;
    for (int step = 0; step < 10000; step++) {
        uint32_t n = random_below(4096);
        struct key key = KEY(n & 7, n >> 3 & 7, n >> 6 & 7, NONE - (n >> 9));
        ck_assert_uint_eq(lcg_table_find(&table, key), sums[n] ? rows[n] : NONE);
        rows[n] = sums[n] ? rows[n] : count++;
        uint64_t *values = lcg_table_values(&table, key);
        ck_assert(values[0] == 0 && values[1] == sums[n]);
        values[1] = sums[n] += 1 + random_below(9);
    }
    ck_assert_uint_eq(table.count, count);
    lcg_table_free(&table);
    ck_assert(table.width == 2 && lcg_table_find(&table, (struct key){0}) == NONE);
}
END_TEST

START_TEST(strings_are_told_apart_by_all_their_bytes) {
    static const char zeroes[100];
    struct strings strings = {0};
    const char *first = lcg_string(&strings, lcg_intern_text(&strings, "first"));
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t length = 0; length < sizeof zeroes; length++) {
            ck_assert_uint_eq(lcg_intern(&strings, zeroes, length), length + 1);
        }
    }
    ck_assert_ptr_eq(lcg_string(&strings, lcg_strings_find(&strings, "firstly", 5)), first);
    ck_assert_uint_eq(lcg_strings_find(&strings, "firs", 4), NONE);
    lcg_strings_free(&strings);
}
END_TEST

START_TEST(output_collects_in_memory) {
    struct output out = {0};
    lcg_put(&out, "forgotten");
    lcg_output_rewind(&out);
    ck_assert_str_eq(lcg_output_text(&out), "");
    lcg_put_number(&out, 0);
    lcg_printf(&out, "%300s", "");
    lcg_put_number(&out, UINT64_MAX);
    char *text = lcg_output_take(&out);
    ck_assert(text[0] == '0' && strspn(text + 1, " ") == 300);
    ck_assert_str_eq(text + 301, "18446744073709551615");
    free(text);
}
END_TEST

START_TEST(output_streams_to_a_file_in_bounded_memory) {
    struct output out = {.file = fopen("file", "w")};
    FILE *file = out.file;
    for (int line = 0; line < 100000; line++) {
        lcg_put(&out, "123456789\n");
    }
    ck_assert_uint_lt(out.capacity, 300000);
    ck_assert_int_eq(lcg_output_close(&out), 0);
    ck_assert_int_eq(ftell(file), 1000000);
    fclose(file);
}
END_TEST

START_TEST(output_remembers_a_failure) {
    write_text("file", "");
    FILE *file = fopen("file", "r");
    struct output out = {.file = file};
    lcg_put(&out, "text");
    ck_assert_int_eq(lcg_output_close(&out), EBADF);
    fclose(file);

    out = (struct output){0};
    lcg_put(&out, "before");
    lcg_output_fail(&out);
    lcg_put(&out, "after");
    ck_assert_str_eq(lcg_output_text(&out), "");
    ck_assert_ptr_null(lcg_output_take(&out));
}
END_TEST

START_TEST(a_long_error_is_cut) {
    struct error error;
    ck_assert(!lcg_fail(&error, "why %2000d", 1));
    ck_assert(lcg_starts_with(error.message, "why "));
    ck_assert_uint_eq(strlen(error.message), sizeof error.message - 1);
}
END_TEST

START_TEST(text_is_compared) {
    ck_assert(lcg_equal_ignoring_case("NativeTime", "nativetime"));
    ck_assert(!lcg_equal_ignoring_case("a", "ab") && !lcg_equal_ignoring_case("ab", "a"));
    ck_assert(!lcg_equal_ignoring_case("[", "{"));
    ck_assert(lcg_ends_with("a.html", ".html") && !lcg_ends_with("ml", ".html"));
    ck_assert_str_eq(lcg_base_name("a/b\\c.lua"), "c.lua");
    ck_assert_str_eq(lcg_base_name("a/"), "");
}
END_TEST

/* The table "Well-Formed UTF-8 Byte Sequences" of the Unicode standard. */
static size_t well_formed_length(unsigned first, unsigned second) {
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (first < 0x80) {
        return 1;
    }
    if (first < 0xc2 || first > 0xf4 || second < low || second > high) {
        return 0;
    }
    return first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

START_TEST(utf8_is_decoded_as_unicode_defines_it) {
    uint32_t code, wrong = 0;
    for (unsigned pair = 0; pair <= 0xffff; pair++) {
        char text[] = {(char)(pair >> 8), (char)pair, '\x80', '\x80', 0};
        wrong += lcg_utf8_decode(text, &code) != well_formed_length(pair >> 8, pair & 0xff);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(lcg_utf8_decode("\u20ac", &code) == 3 && code == 0x20ac);
    ck_assert(lcg_utf8_decode("\U0010ffff", &code) == 4 && code == 0x10ffff);
    ck_assert_uint_eq(lcg_utf8_decode("\xe2\x82", &code), 0);
}
END_TEST

START_TEST(only_what_is_unsafe_is_escaped) {
    static const char *const cases[][2] = {
        {"L\u00d6VE (1) a\\b", "L\u00d6VE (1) a\\b"},
        {"a\nb\x7f", "a\\x0ab\\x7f"},
        {"  a  ", "\\x20 a \\x20"},
        {"\xff\xc3", "\\xff\\xc3"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},
        {"\\x41", "\\x5cx41"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct output out = {0};
        lcg_put_escaped(&out, cases[at][0]);
        ck_assert_str_eq(lcg_output_text(&out), cases[at][1]);
        lcg_output_close(&out);
    }
}
END_TEST

START_TEST(any_text_survives_escaping) {
    static const char alphabet[] = "\\\\xx00aF :\n\xc2\x85\xe2\x80\xff";
    for (int round = 0; round < 10000; round++) {
        char text[12] = {0};
        for (uint32_t at = random_below(sizeof text); at > 0; at--) {
            text[at - 1] = alphabet[random_below(sizeof alphabet - 1)];
        }
        struct output out = {0};
        lcg_put_escaped_also(&out, text, ":");
        char *escaped = lcg_output_take(&out);
        ck_assert(!strpbrk(escaped, "\n:\xff") && *escaped != ' ' && !lcg_ends_with(escaped, " "));
        lcg_unescape(escaped);
        ck_assert_str_eq(escaped, text);
        free(escaped);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, an_array_keeps_its_items_through_growth_and_refusal);
    tcase_add_test(tests, sorting_agrees_with_a_bucket_sort);
    tcase_add_test(tests, a_table_agrees_with_a_plain_array);
    tcase_add_test(tests, strings_are_told_apart_by_all_their_bytes);
    tcase_add_test(tests, output_collects_in_memory);
    tcase_add_test(tests, output_streams_to_a_file_in_bounded_memory);
    tcase_add_test(tests, output_remembers_a_failure);
    tcase_add_test(tests, a_long_error_is_cut);
    tcase_add_test(tests, text_is_compared);
    tcase_add_test(tests, utf8_is_decoded_as_unicode_defines_it);
    tcase_add_test(tests, only_what_is_unsafe_is_escaped);
    tcase_add_test(tests, any_text_survives_escaping);
}
