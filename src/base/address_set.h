/* A set of addresses that are multiples of 8. It takes a bit for each such place near a member. */
#ifndef LCG_BASE_ADDRESS_SET_H
#define LCG_BASE_ADDRESS_SET_H

#include "base/table.h"

enum { ADDRESS_PAGE_SIZE = 1 << 15, ADDRESS_PAGE_WORDS = ADDRESS_PAGE_SIZE / 8 / 64 };

struct address_set {
    struct table pages; /* by the number of a page: its bits */
    struct {
        uintptr_t page;
        uint32_t row;
    } recent[16];
};

#define EMPTY_ADDRESS_SET ((struct address_set){.pages.width = ADDRESS_PAGE_WORDS})

/* The word that has the address's bit. NULL if there is none, or none could be added. */
static inline uint64_t *lcg_address_word(struct address_set *set, const void *address, bool adds) {
    uintptr_t page = (uintptr_t)address / ADDRESS_PAGE_SIZE + 1; /* 0 is no page */
    size_t at = page % COUNT_OF(set->recent);
    if (set->recent[at].page != page) {
        struct key key = lcg_key_of_words(page, 0);
        uint32_t row = adds ? lcg_table_add(&set->pages, key) : lcg_table_find(&set->pages, key);
        if (row == NONE) {
            return NULL;
        }
        set->recent[at].page = page;
        set->recent[at].row = row;
    }
    return lcg_table_row(&set->pages, set->recent[at].row) +
           (uintptr_t)address / 8 / 64 % ADDRESS_PAGE_WORDS;
}

static inline uint64_t lcg_address_bit(const void *address) {
    return (uint64_t)1 << (uintptr_t)address / 8 % 64;
}

static inline bool lcg_has_address(struct address_set *set, const void *address) {
    const uint64_t *word = lcg_address_word(set, address, false);
    return word && *word & lcg_address_bit(address);
}

/* True if it is new. When memory runs out it is false, and sets `failed`. */
static inline bool lcg_add_address(struct address_set *set, const void *address, bool *failed) {
    uint64_t *word = lcg_address_word(set, address, true);
    if (!word || *word & lcg_address_bit(address)) {
        *failed |= !word;
        return false;
    }
    *word |= lcg_address_bit(address);
    return true;
}

static inline void lcg_address_set_free(struct address_set *set) {
    lcg_table_free(&set->pages);
    *set = EMPTY_ADDRESS_SET;
}

#endif
