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

START_TEST(functions_are_named_from_their_source) {
    static const char *const cases[][2] = {
        {"function game.Player:update(dt)", "<game.Player:update>"},
        {"local function leaf() end", "<leaf>"},
        {"local f <const> = function()", "<f>"},
        {"handlers[\"key\"].down = function()", "<handlers.key.down>"},
        {"local a, b = function() end, function() end", "<a><>"},
        {"x = a, b\nc.d, e = function() end", "<c.d>"},
        {"t[i + 1], b = function() end t[i + 1] = function() end", "<><>"},
        {"t = { x = y, b = function() end, c = function() end }", "<t.b><t.c>"},
        {"M = {\n on = {\n ['hit'] =\n function() end, [k] = function() end } }",
         "<M.on.hit><M.on[k]>"},
        {"t = { { run = function() end }, function() end } f { g = function() end }", "<run><><g>"},
        {"f().x = function() end f()[k] = function() end _G.y = function() end", "<x><><y>"},
        {"a = a or function() end return b or function() end", "<a><>"},
        {"a = wrap(function() end) b = (function() c = function() end end)()", "<><><c>"},
        {"table.sort(t, function(a, b)", "<>"},
        {"x = 1 if f == function() end or function() end then", "<><>"},
        {"s = 'it\\'s function a()' .. [=[ ]] function b() ]=] -- function c()", ""},
        {"--[[\nfunction a()\n]] function b() end my_function = 1", "<b>"},
        {"sq = |x| -> x * x\nmap(t, v -> v, || -> do end) one = x -> 1 bits = a | b | c",
         "<sq><><><one>"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct definitions found = {0};
        struct output names = {0};
        ck_assert(lcg_find_definitions(&found, cases[at][0]));
        for (uint32_t item = 0; item < found.all.count; item++) {
            lcg_printf(&names, "<%s>", lcg_string(&found.names, found.all.items[item].name));
        }
        ck_assert_str_eq(lcg_output_text(&names), cases[at][1]);
        lcg_output_close(&names);
        lcg_definitions_free(&found);
    }
}
END_TEST

/* The name, or "?" for none that is sure, and then the number of twins. */
static void expect_defined(const char *text, struct signature signature, const char *expected) {
    struct definitions found = {0};
    char actual[MAX_DEFINED_NAME + 16];
    ck_assert(lcg_find_definitions(&found, text));
    struct defined defined = lcg_look_up_definition(&found, signature);
    snprintf(actual, sizeof actual, "%s %u", defined.name ? defined.name : "?", defined.twins);
    ck_assert_msg(strcmp(actual, expected) == 0, "%s: %s", text, actual);
    lcg_definitions_free(&found);
}

START_TEST(a_function_is_found_by_its_lines_and_parameters) {
    const char *pair = "function a(x, ...rest) end function T:b(x) end";
    expect_defined(pair, (struct signature){1, 1, 1}, "a 1");
    expect_defined(pair, (struct signature){1, 1, 2}, "T:b 1");
    expect_defined(pair, (struct signature){1, 1, NONE}, "? 1");
    expect_defined(pair, (struct signature){1, 2, 1}, "? 1");
    expect_defined("s = [[\r\n]]\nlocal function\nf()\nend", (struct signature){4, 5, 0}, "f 1");
    expect_defined("f(function(x) return x end, function (x)  return x  end)",
                   (struct signature){1, 1, 1}, " 2");
    expect_defined("f(function() do end return 1 end, function() do end return 2 end)",
                   (struct signature){1, 1, 0}, " 1");
    expect_defined("f(|x, y| -> x, |x, y| -> x, x -> x)", (struct signature){1, 1, 2}, " 2");
    expect_defined("g = x -> x + 1", (struct signature){1, 1, 1}, "g 1");
}
END_TEST

START_TEST(any_text_stays_within_the_limits) {
    static const char *const pieces[] = {
        " function ", " function ",
        " end ",      "=",
        "[",          "]",
        "'",          "\\",
        ".",          ",",
        "(",          ")",
        "<",          ">",
        "{",          "={",
        "}",          "|",
        "->",         "\n",
        " const ",    "a_rather_long_name_that_fills_the_buffer_quickly",
    };
    for (int round = 0; round < 20000; round++) {
        struct output text = {0};
        struct definitions found = {0};
        for (uint32_t left = random_below(round % 100 ? 12 : 6000); left > 0; left--) {
            lcg_put(&text, pieces[random_below(COUNT_OF(pieces))]);
        }
        ck_assert(lcg_find_definitions(&found, lcg_output_text(&text)));
        for (uint32_t id = 0; id < found.names.all.count; id++) {
            ck_assert_uint_lt(found.names.all.items[id].length, MAX_DEFINED_NAME);
        }
        lcg_definitions_free(&found);
        lcg_output_close(&text);
    }
}
END_TEST

START_TEST(a_digest_is_of_the_text_however_it_was_saved) {
    static const char windows[] = "\xef\xbb\xbf"
                                  "a\r\nb\r\n";
    ck_assert_uint_eq(lcg_source_digest("foobar", 6), UINT64_C(0x85944171f73967e8)); /* FNV's own */
    ck_assert_uint_eq(lcg_source_digest(windows, sizeof windows - 1), lcg_source_digest("a\nb", 3));
    ck_assert_uint_ne(lcg_source_digest("a\n\nb", 4), lcg_source_digest("a\nb", 3));
}
END_TEST

START_TEST(the_grammars_of_all_versions_are_taken) {
    static const char *const valid[] = {
        "local a <const>, b = 0x1p-2 // .5e+3, ~1 << 2ULL .. 'it\\'s' --[==[ ]] ]==] return;",
        "::top:: goto top goto = 1 global x global function f(a, ...) end global.y = 2",
        "function a.b:c() repeat break until #t ~= -1 end a.b:c 'x' { [1] = 2; k = 3, 4, } [[s]]",
        "for i = 1, 2 do end for k, v in pairs(t) do while not k do end end (f)(...).x, y = 1, 2",
        "local f, g = |x, ...| -> x + 1, x -> do return || -> x end function h(...rest) end",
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
    tcase_add_test(tests, functions_are_named_from_their_source);
    tcase_add_test(tests, a_function_is_found_by_its_lines_and_parameters);
    tcase_add_test(tests, any_text_stays_within_the_limits);
    tcase_add_test(tests, a_digest_is_of_the_text_however_it_was_saved);
}
