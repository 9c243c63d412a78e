/* Which recorder serves which mode. No other part of the life cycle knows the recorders. */
#ifndef LCG_RECORD_RECORDERS_H
#define LCG_RECORD_RECORDERS_H

#include "record/recorder.h"

const struct recorder_ops *lcg_recorder_for(enum mode mode);

#endif
