/* Judges a file by its ending, its #! line and its syntax. */
#include "source/kind.h"

#include <string.h>

#include "base/text.h"
#include "source/syntax.h"
#include "source/tokens.h"

bool lcg_has_lua_ending(const char *path) {
    static const char *const endings[] = {".lua", ".wlua", ".rockspec", ".luau",
                                          ".tl",  ".fnl",  ".moon"};
    const char *ending = strrchr(path, '.');
    for (size_t at = 0; ending && at < COUNT_OF(endings); at++) {
        if (lcg_equal_ignoring_case(ending, endings[at])) {
            return true;
        }
    }
    return false;
}

/* The program is lua, luajit, texlua or the like, and not merely in a folder of such a name. */
static bool has_lua_shebang(const char *text) {
    text = lcg_after_byte_order_mark(text);
    bool names_lua = false;
    for (const char *at = lcg_starts_with(text, "#!") ? text : ""; !strchr("\r\n", *at); at++) {
        names_lua = *at != '/' && (names_lua || lcg_starts_with(at, "lua"));
        if (names_lua && strchr(" \t\r\n", at[1])) {
            return true;
        }
    }
    return false;
}

bool lcg_is_surely_lua(const char *text) {
    struct syntax syntax = lcg_check_syntax(lcg_code_of_file(text));
    return (syntax.is_valid && syntax.has_code) || has_lua_shebang(text);
}

bool lcg_is_lua(const char *text, bool is_cut) {
    const char *code = lcg_code_of_file(text);
    struct syntax syntax = lcg_check_syntax(code);
    bool is_blank = !code[strspn(code, " \t\r\n")];
    return (!is_blank && (syntax.is_valid || (is_cut && syntax.ran_out))) ||
           has_lua_shebang(text) || lcg_starts_with(text, "\033Lua") ||
           lcg_starts_with(text, "\033LJ");
}

bool lcg_resembles_lua(const char *text) {
    static const char *const starts[] = {"local ",    "function ", "require(", "require \"",
                                         "require '", "print(",    "return {", "--[["};
    for (text = lcg_after_byte_order_mark(text); *text; text += strcspn(text, "\r\n")) {
        text += strspn(text, " \t\r\n");
        for (size_t at = 0; at < COUNT_OF(starts); at++) {
            if (lcg_starts_with(text, starts[at])) {
                return true;
            }
        }
    }
    return false;
}
