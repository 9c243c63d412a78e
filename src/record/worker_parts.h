/* The part of workers.c that is for this folder alone. */
#ifndef LCG_RECORD_WORKER_PARTS_H
#define LCG_RECORD_WORKER_PARTS_H

#include "record/life_cycle.h"

/* For a state that is closing: keeps its recording for the leader, if it has one. It may be NULL.
 */
void lcg_worker_leave_part(struct recording *recording);

#endif
