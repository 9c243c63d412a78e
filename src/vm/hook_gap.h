/* How long the VM takes from one hook event to the next, when the program does nothing between. */
#ifndef LCG_VM_HOOK_GAP_H
#define LCG_VM_HOOK_GAP_H

#include "vm/compat.h"

/* Usual times, in the clock's unit. Their ratio holds when the machine's speed changes. */
struct hook_gap {
    uint32_t gap; /* from a reading in the call event of an empty C function to one in the next */
    uint32_t reading; /* from one reading of the clock to the next, with nothing between */
};

/* Zeroes when memory runs out. */
struct hook_gap lcg_measure_hook_gap(uint64_t (*clock)(void));

#endif
