/*
 * A breadth-first walk whose queue holds paths, each with the objects that it leads to. Paths take
 * their turns by rank, length and name. So an object with several holders goes to the same one in
 * every profile, whatever the addresses and the order of keys.
 */
#include "record/heap/holders.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/heap_paths.h"

/* A path has the highest rank among its steps. Stacks change from one profile to the next. */
enum rank { RANK_NAMED, RANK_REGISTRY, RANK_STACK, RANK_INCIDENTAL, RANK_VM, RANK_OURS, RANKS };

struct walk {
    struct object_visitor visitor;
    struct holders *holders;
    struct vocabulary *vocabulary;
    struct heap *heap;
    struct own_objects own;
    uint32_t own_path;
    bool failed;

    struct address_set counted; /* objects, and cells of upvalues */
    struct address_set roots;   /* which only their own paths may take */
    struct queue {
        ARRAY(uint32_t) paths;
        uint32_t next;
    } queues[RANKS];
    ARRAY(uint32_t) opened; /* paths that the current one has given their first objects */

    uint32_t path;
    uint64_t bytes; /* of the current object */

    /* Most objects of a path have the same steps, whose texts stay at one address. */
    struct known_step {
        const char *step;
        uint32_t from, to;
    } known_steps[64];
};

static struct heap_path *path_at(const struct walk *walk, uint32_t path) {
    return &walk->holders->tree.paths.items[path];
}

static void give_to_path(struct walk *walk, uint32_t id, const void *object) {
    struct heap_path *path = path_at(walk, id);
    if (path->waiting.count > 0 && ARRAY_LAST(path->waiting) == object) {
        return;
    }
    walk->failed |=
        !ARRAY_PUSH(path->waiting, object) || (!path->is_queued && !ARRAY_PUSH(walk->opened, id));
    path->is_queued = true;
}

static bool is_free(struct walk *walk, const void *object) {
    return object && !lcg_has_address(&walk->counted, object) &&
           !lcg_has_address(&walk->roots, object);
}

/* Without a step, the object counts as part of its holder. */
static void hold(struct walk *walk, const void *object, const char *step, enum rank rank) {
    if (!is_free(walk, object)) {
        return;
    }
    struct known_step *known =
        &walk->known_steps[lcg_hash_word(0, (uintptr_t)step) % COUNT_OF(walk->known_steps)];
    if (step && (known->step != step || known->from != walk->path)) {
        uint32_t count = walk->holders->tree.paths.count;
        *known = (struct known_step){step, walk->path,
                                     lcg_path_tree_step(&walk->holders->tree, walk->path, step)};
        if (known->to != NONE && known->to >= count) {
            path_at(walk, known->to)->rank = MAX(rank, path_at(walk, walk->path)->rank);
        }
    }
    if (!(walk->failed |= step && known->to == NONE)) {
        give_to_path(walk, step ? known->to : walk->path, object);
    }
}

static void add_block(struct object_visitor *visitor, const void *block, size_t size,
                      enum block_use use) {
    struct walk *walk = (struct walk *)visitor;
    if (use != BLOCK_SHARED || lcg_add_address(&walk->counted, block, &walk->failed)) {
        walk->bytes += size;
        walk->holders->uncounted_bytes += use == BLOCK_UNCOUNTED ? size : 0;
    }
}

static void add_link(struct object_visitor *visitor, const void *object, enum link_kind kind,
                     const char *name) {
    static const struct {
        const char *step;
        enum rank rank;
    } links[] = {
        [LINK_UPVALUE] = {STEP_UPVALUE, RANK_NAMED},
        [LINK_METATABLE] = {STEP_METATABLE, RANK_INCIDENTAL},
        [LINK_ENVIRONMENT] = {STEP_ENVIRONMENT, RANK_INCIDENTAL},
        [LINK_USER_VALUE] = {STEP_USER_VALUE, RANK_NAMED},
        [LINK_SLOT] = {STEP_TEMPORARY, RANK_NAMED},
        [LINK_CODE] = {NULL, RANK_NAMED},
        [LINK_CONSTANT] = {NULL, RANK_NAMED},
        [LINK_SPECIALISED] = {STEP_COMPILED, RANK_NAMED},
    };
    struct walk *walk = (struct walk *)visitor;
    if (is_free(walk, object)) {
        hold(walk, object, name && lcg_can_be_step(name) ? name : links[kind].step,
             links[kind].rank);
    }
}

static void hold_entries(struct walk *walk, const void *table, const struct traits *traits) {
    const struct heap *heap = walk->heap;
    struct table_entry entry;
    for (size_t at = 0; heap->reader->next_entry(heap->layout, table, &at, &entry);) {
        struct grip grip = lcg_heap_grip(heap, traits, &entry);
        if (grip.holds_key) {
            bool is_string = heap->reader->kind(entry.key) == OBJECT_STRING;
            hold(walk, entry.key, is_string ? NULL : STEP_KEY, RANK_NAMED);
        }
        if (grip.holds_value && is_free(walk, entry.value) &&
            (!grip.needs_key || lcg_has_address(&walk->vocabulary->reached, entry.key))) {
            const char *name = lcg_name_of_key(walk->vocabulary, table, &entry);
            hold(walk, entry.value, name ? name : STEP_ANY, RANK_NAMED);
        }
    }
}

static bool is_ours(const struct walk *walk, const void *object, enum object_kind kind,
                    const struct traits *traits) {
    const char *chunk = kind == OBJECT_FUNCTION ? walk->heap->reader->chunk_name(object) : NULL;
    return (chunk && lcg_starts_with(chunk, HIDDEN_CHUNK)) || object == walk->own.helper ||
           (traits->class_table && traits->class_table == walk->own.methods);
}

static void add_holding(struct walk *walk, struct holding holding, uint64_t objects) {
    uint64_t *held = lcg_table_values(&walk->holders->holdings, NAMED_KEY(holding));
    if (held) {
        held[HELD_BYTES] += walk->bytes;
        held[HELD_OBJECTS] += objects;
    }
    walk->failed |= !held;
    walk->bytes = 0;
}

static void count_object(struct walk *walk, const void *object) {
    struct heap *heap = walk->heap;
    enum object_kind kind = heap->reader->kind(object);
    struct traits traits = kind == OBJECT_TABLE || kind == OBJECT_USERDATA
                               ? lcg_heap_traits(heap, object)
                               : (struct traits){0};
    if (walk->path != walk->own_path && is_ours(walk, object, kind, &traits)) {
        give_to_path(walk, walk->own_path, object);
        return;
    }
    if (!lcg_add_address(&walk->counted, object, &walk->failed)) {
        return;
    }
    if (kind == OBJECT_THREAD) {
        lcg_heap_visit_locals(heap, object, &walk->visitor);
    }
    heap->reader->visit(heap->layout, heap->running, object, &walk->visitor);
    if (kind == OBJECT_TABLE) {
        hold_entries(walk, object, &traits);
        uint32_t as_class = lcg_find_class(walk->vocabulary, object);
        if (as_class != NONE) {
            lcg_class_at(walk->vocabulary, as_class)->path = walk->path + 1;
        }
    }
    add_holding(
        walk,
        (struct holding){walk->path, kind, lcg_find_class(walk->vocabulary, traits.class_table)},
        1);
}

static int compare_opened(const void *context, uint32_t a, uint32_t b) {
    const struct walk *walk = context;
    const char *x = lcg_step_of(&walk->holders->tree, walk->opened.items[a]);
    const char *y = lcg_step_of(&walk->holders->tree, walk->opened.items[b]);
    int order = COMPARE(lcg_is_named_step(y), lcg_is_named_step(x));
    return order ? order : strcmp(x, y);
}

static void queue_opened(struct walk *walk) {
    uint32_t count = walk->opened.count;
    uint32_t *order = count > 1 ? lcg_sorted_ids(count, compare_opened, walk) : NULL;
    walk->failed |= count > 1 && !order;
    for (uint32_t at = 0; !walk->failed && at < count; at++) {
        uint32_t path = walk->opened.items[order ? order[at] : 0];
        walk->failed = !ARRAY_PUSH(walk->queues[path_at(walk, path)->rank].paths, path);
    }
    free(order);
    walk->opened.count = 0;
}

/* A long list comes back to the same paths once for each object, so a queue drops what is done. */
static bool take_next_path(struct walk *walk) {
    queue_opened(walk);
    for (struct queue *queue = walk->queues; queue < walk->queues + RANKS; queue++) {
        if (queue->next < queue->paths.count) {
            walk->path = queue->paths.items[queue->next++];
            if (2 * queue->next >= queue->paths.count) {
                queue->paths.count -= queue->next;
                memmove(queue->paths.items, queue->paths.items + queue->next,
                        queue->paths.count * sizeof *queue->paths.items);
                queue->next = 0;
            }
            return !walk->failed;
        }
    }
    return false;
}

static void count_waiting(struct walk *walk) {
    struct heap_path *path = path_at(walk, walk->path);
    for (; path->waiting.count > 0 && !walk->failed; path = path_at(walk, walk->path)) {
        count_object(walk, path->waiting.items[--path->waiting.count]);
    }
    path->is_queued = false;
    free(path->waiting.items);
    memset(&path->waiting, 0, sizeof path->waiting);
}

/* It becomes the current path. The object may be NULL. */
static bool add_root(struct walk *walk, const char *name, enum rank rank, const void *object) {
    if ((walk->path = lcg_path_tree_step(&walk->holders->tree, NONE, name)) == NONE) {
        return false;
    }
    path_at(walk, walk->path)->rank = rank;
    if (object && lcg_add_address(&walk->roots, object, &walk->failed)) {
        give_to_path(walk, walk->path, object);
    }
    return true;
}

static bool add_roots(struct walk *walk) {
    const struct heap *heap = walk->heap;
    if (!add_root(walk, STEP_PROFILER, RANK_OURS, walk->own.helper)) {
        return false;
    }
    path_at(walk, walk->own_path = walk->path)->is_end = true;
    if (!add_root(walk, STEP_GLOBALS, RANK_NAMED, heap->globals) ||
        !add_root(walk, STEP_MODULES, RANK_NAMED, heap->modules) ||
        !add_root(walk, STEP_REGISTRY, RANK_REGISTRY, heap->registry) ||
        !add_root(walk, STEP_STACK, RANK_STACK, heap->main_thread)) {
        return false;
    }
    hold(walk, heap->running, NULL, RANK_STACK); /* A host may keep it nowhere. */
    if (!add_root(walk, STEP_VM, RANK_VM, NULL)) {
        return false;
    }
    for (size_t type = 0; type < COUNT_OF(heap->type_metatables); type++) {
        hold(walk, heap->type_metatables[type], STEP_METATABLE, RANK_VM);
    }
    heap->reader->visit_state(heap->layout, heap->running, &walk->visitor);
    add_holding(walk, (struct holding){walk->path, OBJECT_KINDS, NONE}, 0);
    return true;
}

bool lcg_holders_find(struct holders *holders, struct vocabulary *vocabulary,
                      struct own_objects own) {
    struct walk walk = {{add_block, add_link},     holders, vocabulary,
                        vocabulary->heap,          own,     .counted = EMPTY_ADDRESS_SET,
                        .roots = EMPTY_ADDRESS_SET};
    *holders = (struct holders){EMPTY_PATH_TREE, .holdings.width = HELD_COLUMNS};
    if (!add_roots(&walk)) {
        walk.failed = true;
    }
    while (take_next_path(&walk)) {
        count_waiting(&walk);
    }
    for (int rank = 0; rank < RANKS; rank++) {
        free(walk.queues[rank].paths.items);
    }
    free(walk.opened.items);
    lcg_address_set_free(&walk.counted);
    lcg_address_set_free(&walk.roots);
    return !walk.failed;
}

void lcg_holders_free(struct holders *holders) {
    lcg_path_tree_free(&holders->tree);
    lcg_table_free(&holders->holdings);
}
