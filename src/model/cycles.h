/* Finds the groups of functions that call each other in a circle. */
#ifndef LCG_MODEL_CYCLES_H
#define LCG_MODEL_CYCLES_H

#include "model/profile.h"

/* By function id: one member that stands for its group. For the caller to free; NULL on failure. */
uint32_t *lcg_find_cycles(const struct profile *profile);

#endif
