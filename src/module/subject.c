/*
 * Only the state's own thread can start or stop, at an entry or in the hook that a nudge sets.
 * While it records, the minder writes its file if it does not come in time.
 */
#include "module/subject.h"

#include <stdlib.h>

#include "module/api_state.h"
#include "module/integrations.h"
#include "module/module.h"
#include "module/owner.h"
#include "module/profile_object.h"
#include "os/destination.h"
#include "os/minder.h"
#include "os/nudge.h"
#include "os/system.h"
#include "record/heap.h"
#include "record/results.h"
#include "report/formats.h"

enum { LOOK_NANOSECONDS = 50000000, GRACE_NANOSECONDS = 250000000 };

struct subject {
    struct board *board;
    struct profiler *profiler;
    struct nudge *nudge;
    uintptr_t thread;      /* that gets the nudges */
    atomic_bool has_moved; /* to another, so no signal may touch the state */

    atomic_uint version; /* of the order that has been followed, or 0 for a new look */
    _Atomic(struct recording *) recording;
    _Atomic(uint64_t) deadline;
    atomic_bool is_minded; /* It has a file to write. */
    uint64_t behind_since; /* the minder's */

    atomic_bool is_busy; /* Whoever has set it may use the rest. */
    struct seat *seat;   /* NULL until it has something to say */
    bool is_new_child;   /* of a fork, and it has said nothing yet */
    struct order order;
    uint32_t order_version, recordings, dumps, heaps; /* The last three have been done. */
};

atomic_uint lcg_subject_news;

static void ask_for_look(struct subject *subject) {
    subject->version = 0;
    lcg_subject_news++;
}

static bool is_behind(const struct subject *subject) {
    return subject->version != subject->board->orders->version ||
           (subject->deadline && lcg_clock() >= subject->deadline);
}

/* Past the limit of seats a state still records, and its answers go nowhere. */
static struct seat *seat_of(struct subject *subject) {
    static struct seat spare;
    subject->seat = subject->seat ? subject->seat : lcg_board_take_seat(subject->board);
    return subject->seat ? subject->seat : &spare;
}

static void answer(struct subject *subject, const char *path, const char *failure) {
    struct seat *seat = seat_of(subject);
    snprintf(seat->answer, sizeof seat->answer, "%s", path ? path : failure);
    seat->has_failed = !path;
    seat->answer_version = subject->order_version;
}

static void tell_of_write(void *data, struct recording *recording) {
    answer(data, lcg_recording_path(recording), lcg_recording_failure(recording));
}

static bool wants_recording(const struct order *order) {
    return order->is_on && (!order->deadline || lcg_clock() < order->deadline);
}

static bool must_stop(const struct subject *subject) {
    return subject->recording &&
           (!wants_recording(&subject->order) || subject->order.recordings != subject->recordings);
}

static bool owes_heap(const struct subject *subject) {
    return *subject->order.heap_parts && subject->order.heaps != subject->heaps;
}

/* Parts sort by the order in which their states came. Returns a pattern to free, or NULL. */
static char *name_part(struct subject *subject, const char *folder) {
    struct output name = {0};
    char *pattern = lcg_pattern_of_name(folder);
    seat_of(subject);
    lcg_printf(&name, "%s/%04d.%%p.%%n", pattern ? pattern : "",
               subject->seat ? (int)(subject->seat - subject->board->seats->all) : MAX_SEATS);
    if (!pattern) {
        lcg_output_fail(&name);
    }
    free(pattern);
    return lcg_output_take(&name);
}

static void start(struct subject *subject, lua_State *L) {
    const struct delivery *delivery = &subject->order.delivery;
    struct options options = subject->order.options;
    struct error error = {OUT_OF_MEMORY};
    char *part = *delivery->parts ? name_part(subject, delivery->parts) : NULL;
    options.is_part = *delivery->parts;
    options.file = options.is_part ? part : delivery->file;
    options.omits_source = delivery->omits_source && !options.is_part;
    options.format = lcg_format_named(delivery->format);
    if (lcg_if_running(L)) {
        answer(subject, NULL, "it is making a recording of its own");
    } else if (options.file && lcg_profiler_start(subject->profiler, L, &options, &error)) {
        lcg_set_owner(L, "lua-callgrind exec");
        lcg_profiler_own(subject->profiler, tell_of_write, subject);
        subject->deadline = subject->order.deadline;
        subject->recording = lcg_profiler_current(subject->profiler);
        subject->dumps = subject->order.dumps;
    } else {
        answer(subject, NULL, error.message);
    }
    free(part);
}

/* It collects nothing, as that would run the program's finalizers at a time of our choice. */
static void take_heap(struct subject *subject, lua_State *L) {
    struct heap_options options = {.skips_collection = true};
    struct heap_outcome outcome = {0};
    struct error error = {OUT_OF_MEMORY};
    const void *methods = lcg_profile_class(L);
    char *part = name_part(subject, subject->order.heap_parts);
    if ((options.file = part) && lcg_check_heap_options(&options, &error)) {
        lcg_shared_profile_release(lcg_profile_heap(L, &options, methods, &outcome, &error));
    }
    answer(subject, outcome.path, error.message);
    free(outcome.path);
    free(part);
}

static void obey(lua_State *L, struct task *task) {
    struct subject *subject = lcg_holder(L)->subject;
    const struct order *order = &subject->order;
    struct recording *recording = subject->recording;
    (void)task;
    if (must_stop(subject)) {
        subject->deadline = 0;
        subject->recording = NULL;
        if (subject->is_new_child) { /* It has come only now, and nobody has waited for it. */
            lcg_give_up_file(subject->profiler, recording);
        }
        lcg_profiler_stop(subject->profiler, L, &(struct error){0});
        lcg_set_owner(L, NULL);
    } else if (recording && order->dumps != subject->dumps) {
        subject->dumps = order->dumps;
        lcg_profiler_dump(subject->profiler, L, &(struct error){0});
        tell_of_write(subject, recording);
    }
    if (wants_recording(order) && order->recordings != subject->recordings) {
        subject->recordings = order->recordings;
        start(subject, L);
    }
    if (owes_heap(subject)) {
        subject->heaps = order->heaps;
        take_heap(subject, L);
    }
}

static bool take_order(struct subject *subject) {
    if (atomic_exchange(&subject->is_busy, true)) {
        return false;
    }
    uint32_t version = lcg_board_read(subject->board, &subject->order);
    subject->order_version = version ? version : subject->order_version;
    if (version && subject->seat) {
        subject->seat->is_working = true;
    }
    subject->is_busy = version != 0;
    return version != 0;
}

static void report_back(struct subject *subject) {
    struct seat *seat = seat_of(subject);
    seat->is_recording = subject->is_minded = subject->recording && !must_stop(subject);
    seat->version = subject->order_version;
    seat->is_working = subject->is_new_child = false;
    subject->is_busy = false;
}

/* A recording that has made way for a key's, or for `measure`, must wait until that has ended. */
static bool follow(struct subject *subject, lua_State *L) {
    if (lcg_profiler_why_busy(subject->profiler) ||
        (subject->recording && subject->recording != lcg_profiler_current(subject->profiler)) ||
        !lua_checkstack(L, LUA_MINSTACK) || !take_order(subject)) {
        return false;
    }
    if (lcg_api_protect(L, &(struct task){obey, NULL, LUA_CALLGRIND_FAILED})) {
        answer(subject, NULL, lua_callgrind_message());
    }
    subject->version = subject->order_version;
    report_back(subject);
    if (subject->is_minded) {
        lcg_minder_start();
    }
    return true;
}

static void on_errand(lua_State *L, lua_Debug *event) {
    const struct holder *holder = lcg_holder_find(L);
    (void)event;
    lcg_profiler_end_errand(L, on_errand);
    if (holder && holder->subject && !holder->is_closed && is_behind(holder->subject)) {
        follow(holder->subject, L);
    }
}

static void on_nudge(void *data) {
    struct subject *subject = data;
    if (is_behind(subject) && !subject->has_moved && !subject->is_busy) {
        lcg_profiler_send_errand(subject->profiler, on_errand);
    }
}

bool lcg_subject_enter(struct subject *subject, lua_State *L, lua_State *resumer, bool is_resume) {
    if (UNLIKELY(subject->thread != lcg_thread_id() && !subject->has_moved)) {
        subject->has_moved = true;
    }
    if (LIKELY(!is_behind(subject))) {
        return true;
    }
    lua_State *main = lcg_profiler_main_thread(subject->profiler);
    lua_Debug frame;
    if (main) {
        lcg_profiler_end_errand(main, on_errand);
    }
    /* A coroutine that is about to be resumed can make no call. */
    L = !is_resume ? L : main && !lua_getstack(main, 0, &frame) ? main : resumer;
    return L && lua_status(L) == 0 && !lcg_profiler_is_collecting(subject->profiler, L) &&
           follow(subject, L);
}

static uint64_t next_chore(void *data) {
    struct subject *subject = data;
    uint64_t now = lcg_clock();
    if (!subject->is_minded || !is_behind(subject)) {
        subject->behind_since = 0;
        return subject->is_minded ? now + LOOK_NANOSECONDS : 0;
    }
    if (!subject->behind_since) {
        subject->behind_since = now;
        lcg_subject_news++; /* Entries do not look at the clock. */
    }
    return subject->behind_since + GRACE_NANOSECONDS;
}

static void do_chores(void *data) {
    struct subject *subject = data;
    if (!subject->behind_since || lcg_clock() < subject->behind_since + GRACE_NANOSECONDS ||
        !take_order(subject)) {
        return;
    }
    struct recording *recording = subject->recording;
    bool is_last = must_stop(subject);
    if (recording && (is_last || subject->order.dumps != subject->dumps) &&
        lcg_write_without_lua(subject->profiler, recording, is_last)) {
        tell_of_write(subject, recording);
    }
    subject->dumps = subject->order.dumps;
    subject->behind_since = lcg_clock();
    if (owes_heap(subject)) { /* The minder cannot take one, so that order is still open. */
        subject->order_version = seat_of(subject)->version;
    }
    report_back(subject);
}

static void after_fork(void *data) {
    struct subject *subject = data;
    subject->seat = NULL;
    subject->is_new_child = true;
    subject->behind_since = 0;
    lcg_nudge_revive(subject->nudge);
    ask_for_look(subject);
}

static void on_close(void *data) {
    struct subject *subject = data;
    lcg_nudge_stop(subject->nudge);
    if (subject->seat) {
        subject->seat->has_ended = true;
    }
    free(subject);
}

static void settle_in(lua_State *L, struct task *task) {
    (void)task;
    lcg_module_attach(L);
    if (!lcg_is_preloaded(L, "callgrind")) { /* The host may have brought the C API's copy. */
        lcg_preload_module(L);
    }
    lcg_holder_profiler(L);
    lcg_meet_unchanged_host(L);
}

void lcg_subject_arrive(lua_State *L, struct board *board) {
    bool ok = lua_checkstack(L, LUA_MINSTACK) &&
              !lcg_api_protect(L, &(struct task){settle_in, NULL, LUA_CALLGRIND_FAILED});
    struct holder *holder = lcg_holder_find(L);
    struct subject *subject = ok && holder ? calloc(1, sizeof *subject) : NULL;
    if (holder) {
        holder->is_met = true;
        holder->subject = subject;
    }
    if (!subject) {
        lcg_notice("a Lua state cannot be profiled: %s",
                   ok ? OUT_OF_MEMORY : lua_callgrind_message());
        return;
    }
    subject->board = board;
    subject->profiler = holder->profiler;
    subject->thread = lcg_thread_id();
    lcg_profiler_oversee(subject->profiler,
                         (struct overseer){next_chore, do_chores, after_fork, on_close, subject});
    subject->nudge = lcg_nudge_start(on_nudge, subject);
    follow(subject, L);
}
