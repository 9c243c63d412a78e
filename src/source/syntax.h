/* Holds text against the grammars of Lua 5.1 to 5.5 and LuaJIT, taken together. */
#ifndef LCG_SOURCE_SYNTAX_H
#define LCG_SOURCE_SYNTAX_H

#include "base/common.h"

struct syntax {
    bool is_valid;
    bool ran_out;  /* nothing was wrong before the end, so more text might make it valid */
    bool has_code; /* a function, a local, a branch or a loop, as a list of settings has not */
};

struct syntax lcg_check_syntax(const char *text);

#endif
