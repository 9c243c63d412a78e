/* The version of lua-callgrind. configure.ac reads it from here. */
#ifndef LCG_BASE_VERSION_H
#define LCG_BASE_VERSION_H

#define LCG_VERSION "1.0.0"

#endif
