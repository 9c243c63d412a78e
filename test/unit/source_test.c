#include "unit.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output.h"
#include "source/definitions.h"
#include "source/kind.h"
#include "source/source.h"
#include "source/syntax.h"

/* Lua's lexer takes \n, \r, \n\r and \r\n each for one line break. */
START_TEST(lines_are_split_as_lua_splits_them) {
    static const char text[] = "\xef\xbb\xbfone\ntwo\r\nthree\n\rfour\r\r\n\nlast";
    static const char *const lines[] = {NULL, "one", "two", "three", "four", "", "", "last", NULL};
    struct source source;
    ck_assert_int_eq(lcg_source_from_text(&source, text, sizeof text - 1), 0);
    for (uint32_t line = 0; line < COUNT_OF(lines); line++) {
        ck_assert_pstr_eq(lcg_source_line(&source, line), lines[line]);
    }
    lcg_source_free(&source);
}
END_TEST

START_TEST(files_are_read_unless_compiled_or_missing) {
    struct source source;
    ck_assert_int_eq(mkdir("game", 0700), 0);
    write_text("game/main.lua", "return 1\n");
    write_text("compiled", "\033Lua");
    ck_assert_int_eq(lcg_source_from_file(&source, NULL, "compiled"), ENOEXEC);
    ck_assert_int_eq(lcg_source_from_file(&source, NULL, "main.lua"), ENOENT);
    ck_assert_ptr_null(lcg_source_line(&source, 1));
    ck_assert_int_eq(lcg_source_from_file(&source, "game", "main.lua"), 0);
    ck_assert_pstr_eq(lcg_source_line(&source, 1), "return 1");
    ck_assert_ptr_null(lcg_source_line(&source, 2));
    lcg_source_free(&source);
}
END_TEST

START_TEST(functions_are_named_from_their_line) {
    static const char *const cases[][2] = {
        {"function game.Player:update(dt)", "<game.Player:update>"},
        {"local function leaf() end", "<leaf>"},
        {"local f <const> = function()", "<f>"},
        {"handlers[\"key\"].down = function()", "<handlers.key.down>"},
        {"local a, b = function() end, 1", "<a>"},
        {"t = { x = y, b = function() end, c = function() end }", "<b><c>"},
        {"table.sort(t, function(a, b)", "<>"},
        {"if f == function() end then", "<>"},
        {"s = 'it\\'s function a()' .. [=[ ]] function b() ]=] -- function c()", ""},
        {"--[[ function a() ]] function b() end my_function = 1", "<b>"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct definitions found;
        struct output names = {0};
        lcg_find_definitions(&found, cases[at][0]);
        for (uint32_t item = 0; item < found.count; item++) {
            lcg_printf(&names, "<%s>", found.items[item].name);
        }
        ck_assert_str_eq(lcg_output_text(&names), cases[at][1]);
        lcg_output_close(&names);
    }
}
END_TEST

START_TEST(identical_functions_are_counted) {
    struct definitions found;
    lcg_find_definitions(&found, "f(function(x) return x end, function (x)  return x  end)");
    ck_assert_uint_eq(lcg_count_identical(&found), 2);
    lcg_find_definitions(&found,
                         "f(function() do end return 1 end, function() do end return 2 end)");
    ck_assert_uint_eq(lcg_count_identical(&found), 1);
}
END_TEST

START_TEST(any_line_stays_within_the_limits) {
    static const char *const pieces[] = {
        " function ", " function ", " end ",
        "=",          "[",          "]",
        "'",          "\\",         ".",
        ",",          "(",          ")",
        "<",          ">",          "a_rather_long_name_that_fills_the_buffer_quickly",
    };
    for (int round = 0; round < 2000; round++) {
        struct output line = {0};
        struct definitions found;
        for (uint32_t left = random_below(round % 10 ? 12 : 600); left > 0; left--) {
            lcg_put(&line, pieces[random_below(COUNT_OF(pieces))]);
        }
        lcg_find_definitions(&found, lcg_output_text(&line));
        ck_assert_uint_le(found.count, MAX_DEFINITIONS);
        for (uint32_t item = 0; item < found.count; item++) {
            ck_assert(memchr(found.items[item].name, 0, MAX_DEFINED_NAME));
        }
        lcg_output_close(&line);
    }
}
END_TEST

START_TEST(the_grammars_of_all_versions_are_taken) {
    static const char *const valid[] = {
        "local a <const>, b = 0x1p-2 // .5e+3, ~1 << 2ULL .. 'it\\'s' --[==[ ]] ]==] return;",
        "::top:: goto top goto = 1 global x global function f(a, ...) end global.y = 2",
        "function a.b:c() repeat break until #t ~= -1 end a.b:c 'x' { [1] = 2; k = 3, 4, } [[s]]",
        "for i = 1, 2 do end for k, v in pairs(t) do while not k do end end (f)(...).x, y = 1, 2",
        "if a then elseif b then do end else return function() end, nil end",
    };
    static const char *const invalid[] = {
        "old",       "main;draw 12",   "events: A", "{\"a\": 1}", "it's open",         "x = = 1",
        "x = 1 end", "return 1 x = 2", "a.b",       "local end",  "function f() {\n}",
    };
    for (size_t at = 0; at < COUNT_OF(valid); at++) {
        ck_assert_msg(lcg_check_syntax(valid[at]).is_valid, "%s", valid[at]);
    }
    for (size_t at = 0; at < COUNT_OF(invalid); at++) {
        ck_assert_msg(!lcg_check_syntax(invalid[at]).is_valid, "%s", invalid[at]);
    }
}
END_TEST

START_TEST(deep_nesting_is_no_lua_and_no_crash) {
    static const char *const pieces[] = {"(", "{", "do ", "f(", "t[", "function()", "f{", "if "};
    for (size_t at = 0; at < COUNT_OF(pieces); at++) {
        struct output text = {0};
        lcg_put(&text, at % 5 == 2 ? "" : "x = ");
        for (int depth = 0; depth < 500000; depth++) {
            lcg_put(&text, pieces[at]);
        }
        ck_assert(!lcg_is_lua(lcg_output_text(&text), true));
        lcg_output_close(&text);
    }
}
END_TEST

START_TEST(settings_are_valid_lua_but_not_surely_source) {
    ck_assert(lcg_is_lua("token=abc\n", false) && !lcg_is_surely_lua("token=abc\n"));
    ck_assert(!lcg_is_surely_lua("hint = 'local function'") && lcg_is_surely_lua("local a"));
    ck_assert(lcg_is_surely_lua("#!/usr/bin/luajit -O3") && !lcg_is_surely_lua("#!/lua/bin/sh"));
    ck_assert(lcg_is_lua("t = { 1,", true) && !lcg_is_lua("t = { 1,", false));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_grammars_of_all_versions_are_taken);
    tcase_add_test(tests, deep_nesting_is_no_lua_and_no_crash);
    tcase_add_test(tests, settings_are_valid_lua_but_not_surely_source);
    tcase_add_test(tests, lines_are_split_as_lua_splits_them);
    tcase_add_test(tests, files_are_read_unless_compiled_or_missing);
    tcase_add_test(tests, functions_are_named_from_their_line);
    tcase_add_test(tests, identical_functions_are_counted);
    tcase_add_test(tests, any_line_stays_within_the_limits);
}
