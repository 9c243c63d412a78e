/* How long the VM takes from one hook event to the next, when the program does nothing between. */
#ifndef LCG_VM_PRIVATE_HOOK_GAP_H
#define LCG_VM_PRIVATE_HOOK_GAP_H

#include "vm/compat.h"

/*
 * The usual time, in the clock's unit, from the call event of an empty C function to the next
 * event. It includes one reading of the clock. 0 when memory runs out.
 */
uint64_t lcg_measure_hook_gap(uint64_t (*clock)(void));

#endif
