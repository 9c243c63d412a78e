/*
 * What the commands `exec` and `control` share with every Lua state of the program.
 *
 * The *order* says what is wanted now, so a worker that comes later follows it too. The program has
 * it read-only: a worker without privileges cannot steer its master. Each state answers in a
 * *seat*.
 */
#ifndef LCG_EXEC_BOARD_H
#define LCG_EXEC_BOARD_H

#include <stdatomic.h>

#include "options/options.h"

enum { MAX_SEATS = 1024, BOARD_PATH_SIZE = 4096 };

/* Where profiles go. */
struct delivery {
    char file[BOARD_PATH_SIZE];  /* the absolute pattern that the user wants */
    char parts[BOARD_PATH_SIZE]; /* a folder from which a command gathers them; or "" */
    char format[16];
    bool is_merged; /* into `file`, which is then a plain name */
    bool omits_source;
};

struct order {
    /* Each counts the commands of its kind. */
    uint32_t recordings, dumps, heaps;
    bool is_on;
    uint32_t started_in;    /* the version that began this recording */
    uint64_t deadline;      /* by lcg_clock, or 0 */
    struct options options; /* without its file and format, as pointers mean nothing here */
    struct delivery delivery;
    char heap_parts[BOARD_PATH_SIZE]; /* "" once nobody waits for them */
};

struct seat {
    _Atomic(long) process; /* or 0 */
    atomic_uint version;   /* of the last order that it has followed */
    atomic_bool is_recording, is_working, has_ended;
    /* The path of its last write, or why that or a start failed. */
    atomic_uint answer_version;
    bool has_failed;
    char answer[sizeof(struct error)];
};

struct orders {
    char kind[64]; /* the same only in a module and a command that agree on these structs */
    uint64_t token;
    int seats_id;
    _Atomic(long) writer; /* the process of the command that may change it, or 0 */
    atomic_uint version;  /* odd during a change */
    struct order order;
};

struct seats {
    atomic_uint arrivals; /* of all states that have run Lua */
    struct seat all[MAX_SEATS];
};

struct board {
    struct orders *orders;
    struct seats *seats;
    int id;
};

/* These three return false with a message. */
bool lcg_board_make(struct board *board, struct error *error);
bool lcg_board_of_process(struct board *board, long process, struct error *error);

/* For the program. The message is empty if the board is gone, as `exec` has ended. */
bool lcg_board_join(struct board *board, const char *address, struct error *error);

struct board_address {
    char text[48];
};

struct board_address lcg_board_address(const struct board *board);

void lcg_board_leave(struct board *board);

/* Returns its version, or 0 if it is being changed. */
uint32_t lcg_board_read(const struct board *board, struct order *order);

/* For commands, which take turns. The first is false if another does not let go. */
bool lcg_board_lock(struct board *board);
void lcg_board_unlock(struct board *board);

/* Needs that lock. Returns the order's version. */
uint32_t lcg_board_post(struct board *board, const struct order *order);

/* NULL if all are in use. */
struct seat *lcg_board_take_seat(struct board *board);

bool lcg_seat_is_in_use(const struct seat *seat);

#endif
