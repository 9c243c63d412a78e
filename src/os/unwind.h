/*
 * Steps from a native frame to its caller by the DWARF tables of a few chosen objects. The usual
 * unwinders take locks, and so cannot serve a signal handler. For Linux on x86-64 and arm64.
 */
#ifndef LCG_OS_UNWIND_H
#define LCG_OS_UNWIND_H

#include "os/objects.h"
#include "os/peek.h"

/* Registers go by their DWARF numbers. A callee leaves the *kept* ones as it found them. */
#ifdef __aarch64__
enum { REGISTER_COUNT = 32, STACK_REGISTER = 31, FRAME_REGISTER = 29, KEPT_COUNT = 10 };
#define KEPT_REGISTERS 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
#else
enum { REGISTER_COUNT = 17, STACK_REGISTER = 7, FRAME_REGISTER = 6, KEPT_COUNT = 6 };
#define KEPT_REGISTERS 3, 6, 12, 13, 14, 15
#endif

struct native_frame {
    uintptr_t address; /* in its code; 0 if nothing is known */
    uintptr_t registers[REGISTER_COUNT];
    bool is_caller; /* so the address is that of a return */
};

/* The frame that a signal has interrupted. `context` may be NULL. */
struct native_frame lcg_interrupted_frame(const void *context);

/* The frame of the function that called the one in which this stands. */
#define CALLERS_FRAME()                                                                            \
    ((struct native_frame){(uintptr_t)__builtin_return_address(0),                                 \
                           {[STACK_REGISTER] = (uintptr_t)__builtin_dwarf_cfa(),                   \
                            [FRAME_REGISTER] = *(const uintptr_t *)__builtin_frame_address(0)},    \
                           true})

/* The objects must stay loaded. */
struct unwinder {
    struct object objects[6];
    unsigned count;
};

/* Takes the objects that hold these two, our own, and those of the C library. */
void lcg_unwinder_init(struct unwinder *unwinder, uintptr_t code, uintptr_t allocator);

/* Where the frame's function begins, or 0 if it is in none of the objects. */
uintptr_t lcg_function_of(const struct unwinder *unwinder, const struct native_frame *frame);

/* Turns the frame into its caller's. False if that cannot be found. */
bool lcg_unwind(const struct unwinder *unwinder, struct native_frame *frame, struct peek *peek);

#endif
