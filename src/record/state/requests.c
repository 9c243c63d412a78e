/* A slot's moment is written only while its weight is 0, and read only while it is not. */
#include "record/state/requests.h"

static bool are_alike(const struct moment *a, const struct moment *b) {
    const struct glimpse *x = &a->glimpse, *y = &b->glimpse;
    return a->activity == b->activity && x->thread == y->thread && x->frame == y->frame &&
           x->closure == y->closure && x->natives[0].value == y->natives[0].value &&
           (x->activity != 'N' ||
            (x->places[0] == y->places[0] && x->is_last_call == y->is_last_call));
}

static bool add_to(atomic_uint *sum, uint32_t weight) {
    unsigned seen = *sum;
    while (seen > 0 && !atomic_compare_exchange_weak(sum, &seen, seen + weight)) {
    }
    return seen > 0;
}

void lcg_requests_add(struct requests *requests, const struct moment *moment, uint32_t weight) {
    for (unsigned slot = 0; slot < MAX_REQUESTS; slot++) {
        if (are_alike(&requests->moments[slot], moment) &&
            add_to(&requests->weights[slot], weight)) {
            return;
        }
    }
    unsigned slot = 0;
    for (; slot + 1 < MAX_REQUESTS && requests->weights[slot] > 0; slot++) {
    }
    if (!add_to(&requests->weights[slot], weight)) {
        requests->moments[slot] = *moment;
        requests->weights[slot] = weight;
    }
}

uint32_t lcg_requests_take(struct requests *requests, unsigned slot, struct moment *moment) {
    if (requests->weights[slot] == 0) {
        return 0;
    }
    *moment = requests->moments[slot];
    return atomic_exchange(&requests->weights[slot], 0);
}
