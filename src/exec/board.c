/* Keeps the order and the seats in two segments, and passes the order under a sequence lock. */
#include "exec/board.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/version.h"
#include "os/segment.h"
#include "os/system.h"

#define KIND "lua-callgrind " LCG_VERSION

bool lcg_board_make(struct board *board, struct error *error) {
    int seats_id;
    board->orders = lcg_segment_make(sizeof *board->orders, &board->id);
    board->seats = board->orders ? lcg_segment_make(sizeof *board->seats, &seats_id) : NULL;
    if (!board->seats) {
        return lcg_fail(error, "cannot make shared memory: %s", strerror(errno));
    }
    snprintf(board->orders->kind, sizeof board->orders->kind, KIND);
    board->orders->token = lcg_hash_word(lcg_time_of_day(), (uint64_t)lcg_process_id());
    board->orders->seats_id = seats_id;
    return true;
}

/* Returns an error number. A token of 0 fits any board. */
static int attach(struct board *board, int id, uint64_t token, bool is_command) {
    struct orders *orders = lcg_segment_attach(id, sizeof *orders, is_command);
    if (!orders) {
        return errno;
    }
    int error = token && orders->token != token                 ? ENOENT
                : strncmp(orders->kind, KIND, sizeof KIND) != 0 ? EPROTO
                                                                : 0;
    struct seats *seats = error ? NULL : lcg_segment_attach(orders->seats_id, sizeof *seats, true);
    if (!seats) {
        error = error ? error : errno;
        lcg_segment_detach(orders);
        return error;
    }
    *board = (struct board){orders, seats, id};
    return 0;
}

bool lcg_board_of_process(struct board *board, long process, struct error *error) {
    int id = lcg_segment_of_process(process, sizeof *board->orders);
    switch (id < 0 ? errno : attach(board, id, 0, true)) {
    case 0:
        return true;
    case ESRCH:
        return lcg_fail(error, "there is no process %ld", process);
    case EACCES:
    case EPERM:
        return lcg_fail(error,
                        "permission denied: only the user who ran process %ld, or root, "
                        "can steer it",
                        process);
    default:
        return lcg_fail(error,
                        "process %ld is not under this version of 'lua-callgrind exec', or "
                        "has made no Lua state yet",
                        process);
    }
}

bool lcg_board_join(struct board *board, const char *address, struct error *error) {
    char *rest;
    int id = (int)strtol(address, &rest, 10);
    int cause = attach(board, id, strtoull(rest, NULL, 16), false);
    error->message[0] = '\0';
    if (cause == EACCES) {
        lcg_fail(error, "it runs as another user than 'lua-callgrind exec'. Change the user first");
    } else if (cause == EPROTO) {
        lcg_fail(error, "the module and the command are of different versions");
    }
    return cause == 0;
}

struct board_address lcg_board_address(const struct board *board) {
    struct board_address address;
    snprintf(address.text, sizeof address.text, "%d %llx", board->id,
             (unsigned long long)board->orders->token);
    return address;
}

void lcg_board_leave(struct board *board) {
    lcg_segment_detach(board->orders);
    lcg_segment_detach(board->seats);
}

bool lcg_board_lock(struct board *board) {
    enum { PAUSE_MILLISECONDS = 10, TRIES = 1000 };
    for (int tried = 0; tried < TRIES; tried++) {
        long writer = board->orders->writer;
        if ((!writer || !lcg_process_lives(writer)) &&
            atomic_compare_exchange_strong(&board->orders->writer, &writer, lcg_process_id())) {
            return true;
        }
        lcg_sleep(PAUSE_MILLISECONDS);
    }
    return false;
}

void lcg_board_unlock(struct board *board) {
    board->orders->writer = 0;
}

uint32_t lcg_board_read(const struct board *board, struct order *order) {
    uint32_t version = board->orders->version;
    *order = board->orders->order;
    atomic_thread_fence(memory_order_acquire);
    return version % 2 == 0 && version == board->orders->version ? version : 0;
}

uint32_t lcg_board_post(struct board *board, const struct order *order) {
    uint32_t version = (board->orders->version |= 1) + 1;
    bool is_start = order->recordings != board->orders->order.recordings;
    board->orders->order = *order;
    board->orders->order.started_in = is_start ? version : order->started_in;
    board->orders->version = version;
    return version;
}

bool lcg_seat_is_in_use(const struct seat *seat) {
    long process = seat->process; /* It is -1 while the seat is being taken. */
    return process < 0 || (process && !seat->has_ended && lcg_process_lives(process));
}

/* They are taken in turn, so the answers of states that have ended last as long as they can. */
struct seat *lcg_board_take_seat(struct board *board) {
    unsigned first = board->seats->arrivals++;
    for (unsigned at = 0; at < MAX_SEATS; at++) {
        struct seat *seat = &board->seats->all[(first + at) % MAX_SEATS];
        long before = seat->process;
        if (!lcg_seat_is_in_use(seat) &&
            atomic_compare_exchange_strong(&seat->process, &before, -1)) {
            seat->version = seat->answer_version = 0;
            seat->is_recording = seat->is_working = seat->has_ended = false;
            seat->process = lcg_process_id();
            return seat;
        }
    }
    return NULL;
}
