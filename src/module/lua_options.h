/* Reads options from Lua values. Each function raises an error that names what is wrong. */
#ifndef LCG_MODULE_LUA_OPTIONS_H
#define LCG_MODULE_LUA_OPTIONS_H

#include "options/options.h"
#include "vm/compat.h"

/* Reads the value on top of the stack as the option of that name. */
void lcg_read_option(lua_State *L, const char *name, const struct option_rule *rules, void *fields);

/* Reads a table, or nothing. Strings that are read last as long as the table. */
void lcg_read_table(lua_State *L, int index, const struct option_rule *rules, void *fields);

/* The options of `start`, from nothing, a file name or a table. */
struct options lcg_read_options(lua_State *L, int index);

/* The same for `heap`. */
struct heap_options lcg_read_heap_options(lua_State *L, int index);

/* Those of `measure`, from a table or nothing. */
struct options lcg_read_measure_options(lua_State *L, int index);

/* A function for Lua code. It gives the rules of the options of `start`, by name. */
int lcg_describe_options(lua_State *L);

#endif
