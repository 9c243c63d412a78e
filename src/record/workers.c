/* Reads the workers that are running through their gates, and keeps what those that ended left. */
#include "record/workers.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/lock.h"
#include "record/worker_parts.h"

enum { MAX_ENDED = 256 };

static _Atomic(unsigned) open_round;

static struct {
    struct lock lock;
    unsigned rounds;
    struct options options;
    const struct profile *ended[MAX_ENDED]; /* a ring of the latest */
    unsigned ended_count;
    uint64_t lost_until; /* the end of the last that has fallen from it */
} crew;

void lcg_workers_dismiss(void) {
    lcg_lock(&crew.lock);
    open_round = 0;
    for (unsigned at = 0; at < MAX_ENDED; at++) {
        lcg_shared_profile_release(crew.ended[at]);
        crew.ended[at] = NULL;
    }
    crew.lost_until = crew.ended_count = 0;
    lcg_unlock(&crew.lock);
}

void lcg_workers_call(struct profiler *leader) {
    struct recording *recording = lcg_profiler_current(leader);
    lcg_workers_dismiss();
    if (!recording || !recording->store.timeline.window) {
        return;
    }
    lcg_lock(&crew.lock);
    crew.options = recording->options;
    crew.options.file = NULL;
    crew.options.skips_waits = true;
    open_round = ++crew.rounds;
    lcg_unlock(&crew.lock);
}

unsigned lcg_workers_round(void) {
    return open_round;
}

struct options lcg_workers_options(void) {
    lcg_lock(&crew.lock);
    struct options options = crew.options;
    lcg_unlock(&crew.lock);
    return options;
}

bool lcg_worker_join(struct profiler *worker, unsigned round, const char *name) {
    struct state *state = &worker->state;
    lcg_gate_enter(&state->exit_handler);
    free(state->track);
    state->track = lcg_copy_text(name);
    worker->top->round = round;
    lcg_gate_leave(&state->exit_handler);
    return state->track != NULL;
}

bool lcg_worker_has_joined(const struct profiler *worker) {
    return lcg_profiler_current(worker) && worker->top->round;
}

/* NULL unless the recording is a part of the open round, with something in it. */
static const struct profile *profile_of(struct recording *recording) {
    return recording && recording->round && recording->round == open_round &&
                   recording->store.timeline.count > 0
               ? lcg_recording_make_profile(recording, ALL_ENTRIES)
               : NULL;
}

void lcg_worker_leave_part(struct recording *recording) {
    const struct profile *part = profile_of(recording);
    if (!part) {
        return;
    }
    lcg_lock(&crew.lock);
    if (recording->round == open_round) {
        const struct profile **slot = &crew.ended[crew.ended_count++ % MAX_ENDED], *oldest = *slot;
        *slot = part;
        part = oldest;
        crew.lost_until = oldest ? oldest->timeline.to : 0;
    }
    lcg_shared_profile_release(part);
    lcg_unlock(&crew.lock);
}

struct gathering {
    struct guests guests;
    bool has_failed;
};

static void add_guest(struct gathering *gathering, const struct profile *guest) {
    if (guest && !ARRAY_PUSH(gathering->guests.all, guest)) {
        lcg_shared_profile_release(guest);
        gathering->has_failed = true;
    }
}

static void visit_worker(void *data, void *gathering) {
    struct recording *recording = lcg_profiler_current(data);
    if (recording && recording->round) {
        recording->ops->flush(recording->recorder, NULL);
        add_guest(gathering, profile_of(recording));
    }
}

/* Those that have ended come first, or one that ends meanwhile could come twice. */
void lcg_workers_gather(struct profiler *leader) {
    struct recording *recording = lcg_profiler_current(leader);
    struct gathering gathering = {0};
    if (!recording || !open_round) {
        return;
    }
    uint64_t from = recording->store.timeline.from;
    lcg_lock(&crew.lock);
    unsigned warnings = (unsigned)(crew.lost_until > from) << WARNING_WORKERS_DROPPED;
    for (unsigned at = 0; at < MAX_ENDED && crew.ended[at]; at++) {
        if (crew.ended[at]->failure || crew.ended[at]->timeline.to > from) {
            add_guest(&gathering, lcg_shared_profile_hold(crew.ended[at]));
        }
    }
    lcg_unlock(&crew.lock);
    lcg_visit_other_threads(visit_worker, &gathering);

    lcg_gate_enter(&leader->state.exit_handler);
    lcg_guests_free(&recording->guests);
    recording->guests = gathering.guests;
    recording->store.warnings |= warnings | (unsigned)gathering.has_failed << WARNING_OUT_OF_MEMORY;
    lcg_gate_leave(&leader->state.exit_handler);
}
