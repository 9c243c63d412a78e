/* Finds a string's id by its hash, and keeps one copy of each string. */
#include "base/strings.h"

#include <stdlib.h>

#include "base/text.h"

/* Strings with equal hashes take successive keys. On a miss, *key is the first free one. */
static uint32_t find(const struct strings *strings, const void *bytes, size_t length,
                     struct key *key) {
    for (uint64_t hash = lcg_hash_bytes(0, bytes, length), turn = 0;; turn++) {
        *key = lcg_key_of_words(hash, turn);
        uint32_t id = lcg_table_find(&strings->index, *key);
        if (id == NONE || (strings->all.items[id].length == length &&
                           memcmp(lcg_string(strings, id), bytes, length) == 0)) {
            return id;
        }
    }
}

uint32_t lcg_strings_find(const struct strings *strings, const void *bytes, size_t length) {
    struct key key;
    return find(strings, bytes, length, &key);
}

uint32_t lcg_intern(struct strings *strings, const void *bytes, size_t length) {
    struct key key;
    uint32_t id = find(strings, bytes, length, &key);
    if (id != NONE) {
        return id;
    }
    char *copy = lcg_copy(bytes, length);
    if (!copy || !ARRAY_RESERVE(strings->all, strings->all.count + 1) ||
        lcg_table_add(&strings->index, key) == NONE) {
        free(copy);
        return NONE;
    }
    strings->all.items[strings->all.count] = (struct string){copy, length};
    return strings->all.count++;
}

uint32_t lcg_intern_text(struct strings *strings, const char *text) {
    return lcg_intern(strings, text, strlen(text));
}

void lcg_strings_free(struct strings *strings) {
    for (uint32_t id = 0; id < strings->all.count; id++) {
        free(strings->all.items[id].text);
    }
    free(strings->all.items);
    lcg_table_free(&strings->index);
    *strings = (struct strings){0};
}
