/* Tarjan's algorithm for strongly connected components, without recursion. */
#include "model/cycles.h"

#include <stdlib.h>

struct vertex {
    uint32_t next_edge; /* the next one to follow, plus 1 */
    uint32_t number, lowest;
    uint32_t parent, below; /* in the search, and on the stack of vertices without a group */
};

struct search {
    const struct profile *profile;
    struct vertex *vertices;
    uint32_t *sibling_edges, *groups;
    uint32_t last_number, waiting;
};

static void enter(struct search *search, uint32_t id, uint32_t parent) {
    struct vertex *vertex = &search->vertices[id];
    vertex->number = vertex->lowest = ++search->last_number;
    vertex->parent = parent;
    vertex->below = search->waiting;
    search->waiting = id;
    search->groups[id] = NONE;
}

static void search_from(struct search *search, uint32_t id) {
    for (enter(search, id, NONE); id != NONE;) {
        struct vertex *vertex = &search->vertices[id];
        if (vertex->next_edge) {
            uint32_t callee = lcg_edge_at(search->profile, vertex->next_edge - 1).callee;
            vertex->next_edge = search->sibling_edges[vertex->next_edge - 1];
            if (!search->vertices[callee].number) {
                enter(search, callee, id);
                id = callee;
            } else if (search->groups[callee] == NONE) {
                vertex->lowest = MIN(vertex->lowest, search->vertices[callee].number);
            }
            continue;
        }
        while (vertex->lowest == vertex->number && search->groups[id] == NONE) {
            search->groups[search->waiting] = id;
            search->waiting = search->vertices[search->waiting].below;
        }
        if ((id = vertex->parent) != NONE) {
            search->vertices[id].lowest = MIN(search->vertices[id].lowest, vertex->lowest);
        }
    }
}

uint32_t *lcg_find_cycles(const struct profile *profile) {
    uint32_t count = profile->functions.count;
    struct search search = {profile,
                            lcg_array_new(count, sizeof(struct vertex)),
                            lcg_array_new(profile->edges.count, sizeof(uint32_t)),
                            lcg_array_new(count, sizeof(uint32_t)),
                            0,
                            NONE};
    if (search.vertices && search.sibling_edges && search.groups) {
        for (uint32_t row = 0; row < profile->edges.count; row++) {
            struct vertex *caller = &search.vertices[lcg_edge_at(profile, row).caller];
            search.sibling_edges[row] = caller->next_edge;
            caller->next_edge = row + 1;
        }
        for (uint32_t id = 0; id < count; id++) {
            if (!search.vertices[id].number) {
                search_from(&search, id);
            }
        }
    } else {
        free(search.groups);
        search.groups = NULL;
    }
    free(search.vertices);
    free(search.sibling_edges);
    return search.groups;
}
