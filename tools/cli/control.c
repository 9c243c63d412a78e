/* `control` changes the order of a program under `exec`, and reports what its states answer. */
#include <signal.h>
#include <stdlib.h>

#include "answers.h"
#include "base/text.h"
#include "model/header.h"
#include "os/segment.h"
#include "os/system.h"
#include "start_flags.h"

static const struct flag flags[] = {
    {"output", 'o', "FILE", "a file for each state with %n, or process with %p; else one for all"},
    {"for", 0, "SECONDS", "stop by itself after so long, and wait for that"},
    {0},
};

#ifdef __linux__

struct steering {
    const struct arguments *arguments;
    long process;
    struct board board;
    struct order order;
};

static void take_board(struct steering *steering) {
    if (!lcg_board_lock(&steering->board)) {
        cli_die("another 'lua-callgrind control' is steering process %ld", steering->process);
    }
    steering->order = steering->board.orders->order;
}

static uint32_t post(struct steering *steering) {
    return lcg_board_post(&steering->board, &steering->order);
}

static void print_path(const char *path, const struct profile *profile, void *data) {
    struct output out = {.file = stdout};
    (void)profile;
    (void)data;
    if (!lcg_equal(path, "/dev/stdout")) { /* The profile itself has gone there. */
        lcg_put_escaped(&out, path);
        lcg_put_char(&out, '\n');
        cli_flush(&out);
    }
}

/* Names the states that have not followed that version. */
static void tell_of_idle(const struct steering *steering, uint32_t version, bool only_of_recordings,
                         const char *consequence) {
    const struct seat *all = steering->board.seats->all;
    for (const struct seat *seat = all; seat < all + MAX_SEATS; seat++) {
        if (!lcg_seat_is_in_use(seat) || (only_of_recordings && !seat->is_recording)) {
            continue;
        }
        if (seat->version < version) {
            lcg_notice("a Lua state of process %ld is idle: %s", (long)seat->process, consequence);
        }
    }
}

static int outcome(struct answers answers, const char *why_none) {
    if (answers.paths == 0 && answers.failures == 0) {
        lcg_notice("no profile was written: %s", why_none);
    }
    return answers.paths > 0 && answers.failures == 0 ? STATUS_DONE : STATUS_BAD_INPUT;
}

/* -o may name another file than the start did. */
static struct delivery delivery_now(const struct steering *steering) {
    struct delivery delivery = steering->order.delivery;
    if (!steering->order.is_on) {
        cli_die("process %ld is not recording", steering->process);
    }
    if (cli_has(steering->arguments, "output") && !*delivery.parts) {
        cli_die("this recording writes '%s' by itself: leave out -o", delivery.file);
    } else if (cli_has(steering->arguments, "output")) {
        cli_plan_delivery(&delivery, steering->arguments);
    }
    return delivery;
}

/* Posts the order, and prints the files that come of it. `since` is 0 for its own version. */
static int fetch(struct steering *steering, const struct delivery *delivery, uint32_t since) {
    uint32_t version = post(steering);
    cli_await_answers(&steering->board, version, true);
    tell_of_idle(steering, version, true, "it does not answer, and its work is left out");
    struct answers answers = cli_read_answers(&steering->board, since ? since : version,
                                              *delivery->parts ? NULL : print_path, NULL);
    answers.paths += cli_gather_parts(steering->arguments, delivery, print_path, NULL);
    return outcome(answers, "the program has been idle, and has run no Lua since the start");
}

static int end_recording(struct steering *steering, const struct delivery *delivery) {
    steering->order.is_on = false;
    int status = fetch(steering, delivery, steering->order.started_in);
    cli_close_parts(&steering->order.delivery);
    return status;
}

static int stop(struct steering *steering) {
    struct delivery delivery = delivery_now(steering);
    return end_recording(steering, &delivery);
}

static int dump(struct steering *steering) {
    struct delivery delivery = delivery_now(steering);
    steering->order.dumps++;
    return fetch(steering, &delivery, 0);
}

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number) {
    is_interrupted = number;
}

/* The board is let go meanwhile, so that `exec` can tell when the program has ended. */
static int wait_and_stop(struct steering *steering) {
    enum { STEP_MILLISECONDS = 20 };
    uint32_t recording = steering->order.recordings;
    struct error error;
    lcg_board_unlock(&steering->board);
    lcg_board_leave(&steering->board);
    while (!is_interrupted && lcg_clock() < steering->order.deadline &&
           lcg_process_lives(steering->process)) {
        lcg_sleep(STEP_MILLISECONDS);
    }
    if (!lcg_board_of_process(&steering->board, steering->process, &error)) {
        cli_die("process %ld has ended, and left its profiles to 'lua-callgrind exec'",
                steering->process);
    }
    take_board(steering);
    if (!steering->order.is_on || steering->order.recordings != recording) {
        cli_die("another 'lua-callgrind control' has stopped the recording");
    }
    return end_recording(steering, &steering->order.delivery);
}

static uint64_t duration(const struct arguments *arguments) {
    const char *text = cli_value(arguments, "for");
    char *end = NULL;
    double seconds = text ? strtod(text, &end) : 0;
    if (text && (*end || !(seconds > 0 && seconds <= 1e6))) {
        cli_misuse(arguments, "--for must be seconds, up to 1000000, not '%s'", text);
    }
    return (uint64_t)(seconds * 1e9);
}

static int start(struct steering *steering) {
    struct order *order = &steering->order;
    uint64_t nanoseconds = duration(steering->arguments);
    if (order->is_on && (!order->deadline || lcg_clock() < order->deadline)) {
        cli_die("process %ld is recording already: stop it first", steering->process);
    } else if (order->is_on) { /* The command that was to wait for it has been killed. */
        end_recording(steering, &order->delivery);
    }
    cli_plan_recording(order, steering->arguments, true);
    order->deadline = nanoseconds ? lcg_clock() + nanoseconds : 0;
    signal(SIGINT, note_interrupt);
    uint32_t version = post(steering);
    if (nanoseconds) {
        return wait_and_stop(steering);
    }
    cli_await_answers(&steering->board, version, false);
    tell_of_idle(steering, version, false, "it starts when it next runs Lua");
    return cli_read_answers(&steering->board, version, NULL, NULL).failures ? STATUS_BAD_INPUT
                                                                            : STATUS_DONE;
}

static int heap(struct steering *steering) {
    static struct delivery delivery;
    cli_plan_delivery(&delivery, steering->arguments);
    cli_open_parts(&delivery);
    memcpy(steering->order.heap_parts, delivery.parts, sizeof delivery.parts);
    steering->order.heaps++;
    uint32_t version = post(steering);
    cli_await_answers(&steering->board, version, false);
    tell_of_idle(steering, version, false, "its heap can be read only while it runs Lua");
    *steering->order.heap_parts = '\0';
    post(steering);
    struct answers answers = cli_read_answers(&steering->board, version, NULL, NULL);
    answers.paths = cli_gather_parts(steering->arguments, &delivery, print_path, NULL);
    cli_close_parts(&delivery);
    return outcome(answers, "the program is idle");
}

static int status(struct steering *steering) {
    const struct order *order = &steering->order;
    const struct seat *all = steering->board.seats->all;
    bool is_on = order->is_on && (!order->deadline || lcg_clock() < order->deadline);
    struct output out = {.file = stdout};
    lcg_printf(&out, is_on ? "recording in mode %s\n" : "not recording\n",
               lcg_mode_name(order->options.mode));
    for (const struct seat *seat = all; seat < all + MAX_SEATS; seat++) {
        if (lcg_seat_is_in_use(seat)) {
            lcg_printf(&out, "process %ld: %s\n", (long)seat->process,
                       seat->is_recording                           ? "on"
                       : is_on && seat->version < order->started_in ? "idle"
                                                                    : "off");
        }
    }
    cli_flush(&out);
    if (steering->board.seats->arrivals == 0) {
        lcg_notice("the program has run no Lua within reach so far");
    }
    return STATUS_DONE;
}

static const struct action {
    const char *name;
    int (*perform)(struct steering *steering);
} actions[] = {
    {"start", start}, {"stop", stop}, {"dump", dump}, {"heap", heap}, {"status", status}};

static const struct action *action_of(const struct arguments *arguments) {
    const struct action *action = actions;
    for (; !lcg_equal(action->name, arguments->operands[1]); action++) {
        if (action + 1 == actions + COUNT_OF(actions)) {
            cli_misuse(arguments, "there is no action '%s'", arguments->operands[1]);
        }
    }
    for (uint32_t at = 0; action->perform != start && at < arguments->flags.count; at++) {
        const char *flag = arguments->flags.items[at].name;
        if (!lcg_equal(flag, "output") || action->perform == status) {
            cli_misuse(arguments, "%s takes no --%s", action->name, flag);
        }
    }
    return action;
}

static int control(const struct arguments *arguments) {
    static struct steering steering;
    const char *number = arguments->operands[0];
    struct error error;
    if (!*number || number[strspn(number, "0123456789")]) {
        cli_misuse(arguments, "PID must be the number of a process, not '%s'", number);
    }
    const struct action *action = action_of(arguments);
    steering.arguments = arguments;
    steering.process = strtol(number, NULL, 10);
    cli_protect_content(cli_value(arguments, "output"));
    if (!lcg_board_of_process(&steering.board, steering.process, &error)) {
        cli_die("%s", error.message);
    }
    take_board(&steering);
    int result = action->perform(&steering);
    lcg_board_unlock(&steering.board);
    return result;
}

#else

static int control(const struct arguments *arguments) {
    (void)arguments;
    cli_die("control works only on Linux");
}

#endif

const struct command control_command = {
    .name = "control",
    .summary = "start and stop recordings in a program under exec",
    .operands = "PID start|stop|dump|heap|status",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags = flags,
    .more_flags = cli_start_flags,
    .details =
        "PID is that of 'lua-callgrind exec', or of any of the program's processes that has\n"
        "Lua. The action goes to all of them, and the paths written are printed. dump writes\n"
        "a recording and lets it go on. heap writes heap profiles. Only start takes more\n"
        "options than -o. Only the user who ran exec, or root, may do this.\n",
    .examples = "  lua-callgrind control 4242 start --mode=sample --for=30 -o server.html\n"
                "  lua-callgrind control 4242 heap\n",
    .run = control,
};
