/* Tells Lua source from other files. */
#ifndef LCG_SOURCE_KIND_H
#define LCG_SOURCE_KIND_H

#include "base/common.h"

/* Of Lua, or of a language that compiles to it, in any letter case. */
bool lcg_has_lua_ending(const char *path);

/*
 * By a `#!` line that names a Lua, or as valid Lua with code in it. Settings such as
 * `token=abc` are valid Lua too, and do not count.
 */
bool lcg_is_surely_lua(const char *text);

/* Also any valid Lua, and compiled chunks. `is_cut` if the text is only a file's beginning. */
bool lcg_is_lua(const char *text, bool is_cut);

/* Whether some line begins as Lua's do, which holds for most source with a syntax error too. */
bool lcg_resembles_lua(const char *text);

#endif
