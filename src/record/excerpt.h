/* A recording of a stretch of another one's samples, such as one frame of a game. */
#ifndef LCG_RECORD_EXCERPT_H
#define LCG_RECORD_EXCERPT_H

#include "record/recording.h"

/* Of the records from `first` up to `end`. It has no file. NULL when memory runs out. */
struct recording *lcg_excerpt(const struct recording *whole, uint32_t first, uint32_t end);

#endif
