/* Copies blocks of this process's own memory with process_vm_readv, or from /proc/self/mem. */
#include "os/peek.h"

#include <string.h>

void lcg_peek_begin(struct peek *peek) {
    memset(peek, 0, offsetof(struct peek, blocks));
    peek->descriptor = -1;
}

#if defined(__linux__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_bool uses_file;

void lcg_peek_end(struct peek *peek) {
    if (peek->descriptor >= 0) {
        close(peek->descriptor);
    }
}

/* The file is opened for each look, as a host may close any descriptor that we keep. */
static bool copy_block(struct peek *peek, void *block, uintptr_t address) {
    if (uses_file) {
        if (peek->descriptor < 0) {
            peek->descriptor = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
        }
        return pread(peek->descriptor, block, PEEK_BLOCK_SIZE, (off_t)address) == PEEK_BLOCK_SIZE;
    }
    peek->process = peek->process ? peek->process : getpid();
    struct iovec to = {block, PEEK_BLOCK_SIZE};
    struct iovec from = {(void *)address, PEEK_BLOCK_SIZE}; /* NOLINT(performance-no-int-to-ptr) */
    return syscall(SYS_process_vm_readv, peek->process, &to, 1UL, &from, 1UL, 0UL) ==
           PEEK_BLOCK_SIZE;
}

/* NULL if it cannot be read. */
static const unsigned char *block_at(struct peek *peek, uintptr_t start) {
    for (unsigned at = 0; at < PEEK_BLOCKS; at++) {
        if (peek->addresses[at] == start) {
            return peek->blocks[at];
        }
    }
    unsigned at = peek->next++ % PEEK_BLOCKS;
    peek->addresses[at] = copy_block(peek, peek->blocks[at], start) ? start : 0;
    return peek->addresses[at] ? peek->blocks[at] : NULL;
}

/* A stack has parts that a sanitizer forbids. */
__attribute__((no_sanitize("address", "thread"))) uint64_t
lcg_peek(struct peek *peek, uintptr_t address, size_t size) {
    enum { LOWEST = 0x10000, ADDRESS_BITS = 48 };
    if (address < LOWEST || (uint64_t)address >> ADDRESS_BITS || address % size) {
        return 0;
    }
    if (address >= peek->freed_start && address < peek->freed_end) {
        return 0;
    }
    size_t offset = address % PEEK_BLOCK_SIZE;
    const volatile unsigned char *block =
        peek->trusts || (address >= peek->sure_start && address < peek->sure_end)
            ? (const unsigned char *)(address - offset) /* NOLINT(performance-no-int-to-ptr) */
            : block_at(peek, address - offset);
    uint64_t value = 0;
    while (block && size > 0) {
        value = value << 8 | block[offset + --size];
    }
    return value;
}

static bool works(void) {
    static const uintptr_t landmark = 1;
    struct peek peek;
    lcg_peek_begin(&peek);
    bool is_read = lcg_peek_word(&peek, (uintptr_t)&landmark) == landmark;
    lcg_peek_end(&peek);
    return is_read;
}

bool lcg_peek_prepare(void) {
    /* A seccomp filter may answer an unusual system call by killing the process. */
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == 0 && works()) {
        return true;
    }
    uses_file = true;
    return works();
}

#else

bool lcg_peek_prepare(void) {
    return false;
}

void lcg_peek_end(struct peek *peek) {
    (void)peek;
}

uint64_t lcg_peek(struct peek *peek, uintptr_t address, size_t size) {
    (void)peek;
    (void)address;
    (void)size;
    return 0;
}

#endif
