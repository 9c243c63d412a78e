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

static inline int lcg_kept_register(int index) {
    static const int kept[KEPT_COUNT] = {KEPT_REGISTERS};
    return kept[index];
}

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

/* Fills in the frame of the function in which this stands, with all its kept registers. */
ALWAYS_INLINE void lcg_note_own_frame(struct native_frame *frame) {
    *frame = (struct native_frame){0};
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__)
    __asm__ volatile("movq %%rbx, 24(%1); movq %%rbp, 48(%1); movq %%rsp, 56(%1);"
                     "movq %%r12, 96(%1); movq %%r13, 104(%1); movq %%r14, 112(%1);"
                     "movq %%r15, 120(%1); leaq (%%rip), %0"
                     : "=a"(frame->address)
                     : "d"(frame->registers)
                     : "memory");
#elif defined(__linux__) && defined(__aarch64__)
    register uintptr_t *registers __asm__("x9") = frame->registers;
    register uintptr_t address __asm__("x10");
    __asm__ volatile("stp x19, x20, [%1, 152]; stp x21, x22, [%1, 168]; stp x23, x24, [%1, 184];"
                     "stp x25, x26, [%1, 200]; stp x27, x28, [%1, 216]; stp x29, x30, [%1, 232];"
                     "mov %0, sp; str %0, [%1, 248]; adr %0, ."
                     : "=&r"(address)
                     : "r"(registers)
                     : "memory");
    frame->address = address;
#endif
}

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
