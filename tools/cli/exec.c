/* `exec` runs any program, and has the module loaded into each Lua state that it makes. */
#include <stdlib.h>

#include "answers.h"
#include "farewell.h"
#include "hand_over.h"
#include "os/segment.h"
#include "os/system.h"
#include "process.h"
#include "report/brief.h"
#include "start_flags.h"

static const struct flag flags[] = {
    {"output", 'o', "FILE", "a file for each state with %n, or process with %p; else one for all"},
    {"wait", 0, NULL, "record nothing until 'lua-callgrind control' says so"},
    {"quiet", 'q', NULL, "leave out the files written, the top list and the next command"},
    {0},
};

#ifdef __linux__

struct ending_report {
    const struct delivery *delivery;
    bool is_quiet;
    uint32_t files;
};

static void tell_of_file(const char *path, const struct profile *profile, void *data) {
    enum { MOST_NAMED = 10 };
    struct ending_report *report = data;
    if (++report->files > MOST_NAMED + 1 || report->is_quiet) {
        return;
    }
    lcg_notice(report->files > MOST_NAMED ? "and more, such as %s" : "wrote %s", path);
    if (profile && report->delivery->is_merged) {
        struct output top = {0};
        lcg_report_briefly(&top, profile, cli_farewell_has_colour());
        cli_say_farewell(path, lcg_output_text(&top), lcg_format_named(report->delivery->format));
        lcg_output_close(&top);
    }
}

/* A child may outlive its parent by a moment, as Neovim's server does. */
static bool has_survivors(const struct board *board) {
    enum { PATIENCE_MILLISECONDS = 500, STEP = 10 };
    for (int waited = 0; lcg_segment_users(board->id) > 1; waited += STEP) {
        if (waited >= PATIENCE_MILLISECONDS) {
            return true;
        }
        lcg_sleep(STEP);
    }
    return false;
}

static void explain_no_profile(const struct board *board, const char *program,
                               struct ending ending) {
    if (board->seats->arrivals == 0) {
        lcg_notice(
            "nothing was recorded: '%s' ran no Lua within reach. Out of reach are a Lua that is "
            "built into a program other than the interpreters, a setuid program, and one that "
            "clears its environment. There, require \"callgrind\" from the program's Lua "
            "code, or use the C API.",
            program);
    } else if (ending.signal) {
        lcg_notice("no profile was written: '%s' was ended by signal %d (%s)", program,
                   ending.signal, process_signal_name(ending.signal));
    } else {
        lcg_notice("no profile was written. A process that ends by a crash, _exit or exec writes "
                   "none: use --every, or 'lua-callgrind control PID stop' before it ends.");
    }
}

static void collect(struct board *board, const struct arguments *arguments, struct ending ending) {
    bool goes_on = has_survivors(board);
    while (!lcg_board_lock(board)) { /* `control` is still gathering its files. */
    }
    struct order order = board->orders->order;
    struct ending_report report = {&order.delivery, cli_has(arguments, "quiet"), 0};
    struct answers answers = {0};
    if (order.is_on) {
        answers = cli_read_answers(board, order.started_in,
                                   *order.delivery.parts ? NULL : tell_of_file, &report);
        cli_gather_parts(arguments, &order.delivery, tell_of_file, &report);
    }
    if (goes_on && order.is_on && *order.delivery.parts) {
        lcg_notice(
            "the program goes on in the background. 'lua-callgrind control PID stop' adds its "
            "work; if it ends first, merge the files in %s",
            order.delivery.parts);
    } else if (!goes_on) {
        cli_close_parts(&order.delivery);
        if ((order.is_on && !report.files && !answers.failures) || board->seats->arrivals == 0) {
            explain_no_profile(board, arguments->operands[0], ending);
        }
    }
    if (order.is_on && order.delivery.is_merged && !report.files &&
        process_stamp(order.delivery.file).number) {
        lcg_notice("'%s' is old, and was left as it was", order.delivery.file);
    }
    lcg_board_unlock(board);
}

static void refuse_recording_flags(const struct arguments *arguments) {
    for (uint32_t at = 0; at < arguments->flags.count; at++) {
        const char *name = arguments->flags.items[at].name;
        if (strcmp(name, "wait") != 0 && strcmp(name, "quiet") != 0) {
            cli_misuse(arguments, "with --wait, give --%s to 'lua-callgrind control PID start'",
                       name);
        }
    }
}

static int exec(const struct arguments *arguments) {
    static struct order order;
    struct board board;
    struct error error;
    struct ending ending;
    if (!lcg_board_make(&board, &error)) {
        cli_die("%s", error.message);
    }
    cli_hand_over_to_exec(lcg_board_address(&board).text);
    cli_protect_program(arguments);
    if (cli_has(arguments, "wait")) {
        refuse_recording_flags(arguments);
    } else {
        cli_plan_recording(&order, arguments, false);
    }
    lcg_board_post(&board, &order);
    int cause = process_run(arguments->operands, NULL, &ending);
    if (cause) {
        cli_close_parts(&order.delivery);
        cli_die("cannot start '%s': %s", arguments->operands[0], strerror(cause));
    }
    collect(&board, arguments, ending);
    return process_end_as(ending);
}

#else

static int exec(const struct arguments *arguments) {
    (void)arguments;
    cli_die("exec works only on Linux. Use 'lua-callgrind run', or require \"callgrind\"");
}

#endif

const struct command exec_command = {
    .name = "exec",
    .summary = "profile the Lua inside an unchanged program",
    .operands = "-- PROGRAM [ARGS...]",
    .fewest_operands = 1,
    .most_operands = -1,
    .flags_come_first = true,
    .flags = flags,
    .more_flags = cli_start_flags,
    .details = "Profiles every Lua state of PROGRAM, with its threads, workers and children. Its\n"
               "arguments, streams, signals and exit status are its own. It needs Linux.\n"
               "Without -o, each state writes the next free callgrind.out.NNNNNN.\n",
    .examples = "  lua-callgrind exec --wait -- love .\n"
                "  lua-callgrind exec --mode=sample -o nvim.html -- nvim\n"
                "  lua-callgrind exec --mode=sample --every=60 -o %p.%n.pprof -- nginx\n",
    .run = exec,
};
