/* A quick hash of words and bytes, for tables and fingerprints. It is not cryptographic. */
#ifndef LCG_BASE_HASH_H
#define LCG_BASE_HASH_H

#include <string.h>

#include "base/common.h"

static inline uint64_t lcg_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

static inline uint64_t lcg_hash_bytes(uint64_t hash, const void *data, size_t length) {
    const char *bytes = data;
    uint64_t word;
    hash = lcg_hash_word(hash, length);
    for (; length >= sizeof word; length -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = lcg_hash_word(hash, word);
    }
    for (word = 0; length > 0; length--) {
        word = word << 8 | (unsigned char)bytes[length - 1];
    }
    return lcg_hash_word(lcg_hash_word(hash, word), 0);
}

#endif
