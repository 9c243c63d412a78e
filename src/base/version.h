/* The version of lua-callgrind. configure.ac reads it from here. */
#ifndef LCG_BASE_VERSION_H
#define LCG_BASE_VERSION_H

#define LCG_VERSION "0.1.0"

#endif
