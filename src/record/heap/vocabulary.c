/* Gathers the constants of all living code, and the tables that objects have for their class. */
#include "record/heap/vocabulary.h"

#include "base/text.h"
#include "model/heap_paths.h"
#include "record/state/scan.h"

/* Longer strings are not interned, so a constant and a key would be two objects. */
enum { LONGEST_NAME = 40 };

static void note_string(struct vocabulary *vocabulary, const void *object) {
    if (object && vocabulary->heap->reader->kind(object) == OBJECT_STRING) {
        lcg_add_address(&vocabulary->in_code, object, &vocabulary->failed);
    }
}

/* LuaJIT keeps the constants of a constructor in a template table. */
static void note_constant(struct object_visitor *visitor, const void *object, enum link_kind kind,
                          const char *name) {
    struct vocabulary *vocabulary = (struct vocabulary *)visitor;
    const struct heap *heap = vocabulary->heap;
    struct table_entry entry;
    (void)name;
    if (kind != LINK_CONSTANT) {
        return;
    }
    note_string(vocabulary, object);
    for (size_t at = 0; heap->reader->kind(object) == OBJECT_TABLE &&
                        heap->reader->next_entry(heap->layout, object, &at, &entry);) {
        note_string(vocabulary, entry.key);
        note_string(vocabulary, entry.value);
    }
}

/* A program may give each object a metatable of its own, and those are no classes. */
static void note_class(struct object_visitor *visitor, const void *object) {
    enum { MOST_WITH_ONE_OBJECT = 4096 };
    struct vocabulary *vocabulary = (struct vocabulary *)visitor;
    enum object_kind kind = vocabulary->heap->reader->kind(object);
    struct traits traits = kind == OBJECT_TABLE || kind == OBJECT_USERDATA
                               ? lcg_heap_traits(vocabulary->heap, object)
                               : (struct traits){0};
    if (!traits.class_table || lcg_find_class(vocabulary, traits.class_table) != NONE ||
        (vocabulary->classes.count >= MOST_WITH_ONE_OBJECT &&
         lcg_add_address(&vocabulary->met_once, traits.class_table, &vocabulary->failed))) {
        return;
    }
    uint32_t row = lcg_table_add(&vocabulary->classes, lcg_key_of_pointer(traits.class_table));
    if (row == NONE) {
        vocabulary->failed = true;
    } else {
        lcg_class_at(vocabulary, row)->own_name = traits.class_name;
    }
}

bool lcg_vocabulary_learn(struct vocabulary *vocabulary, struct heap *heap) {
    *vocabulary = (struct vocabulary){{.link = note_constant}, heap,
                                      EMPTY_ADDRESS_SET,       EMPTY_ADDRESS_SET,
                                      EMPTY_ADDRESS_SET,       .classes.width = 2};
    return lcg_heap_reach(heap, &vocabulary->reached, &vocabulary->visitor, note_class) &&
           !vocabulary->failed;
}

void lcg_vocabulary_free(struct vocabulary *vocabulary) {
    lcg_address_set_free(&vocabulary->reached);
    lcg_address_set_free(&vocabulary->in_code);
    lcg_address_set_free(&vocabulary->met_once);
    lcg_table_free(&vocabulary->classes);
}

bool lcg_can_be_step(const char *text) {
    enum { LONGEST_STEP = 80 };
    size_t length = strlen(text);
    return length > 0 && length <= LONGEST_STEP && !strchr(text, PATH_SEPARATOR);
}

/* Libraries name their entries in the registry like "FILE*" and "socket.tcp{client}". */
static bool is_name_in_registry(const char *key) {
    enum { MOST_DIGITS = 3 };
    const char *at = key;
    for (; *at && *at != '@' && strspn(at, "0123456789") <= MOST_DIGITS; at++) {
    }
    return !*at;
}

const char *lcg_name_of_key(struct vocabulary *vocabulary, const void *table,
                            const struct table_entry *entry) {
    enum { LARGEST_RECORD = 512 };
    const struct heap *heap = vocabulary->heap;
    if (!entry->key || heap->reader->kind(entry->key) != OBJECT_STRING) {
        return NULL;
    }
    struct text_span key = heap->reader->text(entry->key);
    bool is_name;
    if (table == heap->modules || table == heap->registry) {
        is_name = lcg_can_be_step(key.bytes) &&
                  (table == heap->modules || is_name_in_registry(key.bytes));
    } else {
        is_name = key.length > 0 && key.length <= LONGEST_NAME &&
                  (table == heap->globals ||
                   (heap->reader->hash_size(heap->layout, table) <= LARGEST_RECORD &&
                    (entry->is_native || lcg_has_address(&vocabulary->in_code, entry->key) ||
                     lcg_starts_with(key.bytes, "__")))) &&
                  !lcg_key_looks_like_data(key.bytes);
    }
    return is_name && strlen(key.bytes) == key.length ? key.bytes : NULL;
}
