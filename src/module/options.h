/* Reads the options that Lua code gives. Each function raises an error that names what is wrong. */
#ifndef LCG_MODULE_OPTIONS_H
#define LCG_MODULE_OPTIONS_H

#include "record/options.h"
#include "vm/compat.h"

/* Reads the value on top of the stack into `field`. Returns NULL, or what it should have been. */
typedef const char *option_reader(lua_State *L, void *field);

struct option {
    const char *name; /* NULL ends a list */
    option_reader *read;
    size_t offset;
};

option_reader lcg_read_flag, lcg_read_opposite, lcg_read_string, lcg_read_count, lcg_read_amount,
    lcg_read_format;

/* For a reader: the value's place in a list that ends in NULL, or -1. */
int lcg_find_choice(lua_State *L, const char *const *choices);

/* Reads the value on top of the stack as the option of that name. */
void lcg_read_option(lua_State *L, const char *name, const struct option *known, void *target);

/* Reads a table, or nothing. Strings that are read last as long as the table. */
void lcg_read_table(lua_State *L, int index, const struct option *known, void *target);

/* The options of `start`, from nothing, a file name or a table. */
struct options lcg_read_options(lua_State *L, int index);

/* Those of `measure`, from a table or nothing. */
struct options lcg_read_measure_options(lua_State *L, int index);

#endif
