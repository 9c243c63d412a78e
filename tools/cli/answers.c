/* Polls the seats. The program can write to them, so their texts are copied and ended here. */
#include "answers.h"

#include "os/system.h"

void cli_await_answers(const struct board *board, uint32_t version, bool only_of_recordings) {
    enum { STEP = 10, IDLE_AFTER = 1000, STUCK_AFTER = 60000 }; /* milliseconds */
    bool is_due = true;
    for (uint64_t began = lcg_clock(); is_due; lcg_sleep(STEP)) {
        uint64_t waited = (lcg_clock() - began) / 1000000;
        is_due = false;
        for (const struct seat *seat = board->seats->all; seat < board->seats->all + MAX_SEATS;
             seat++) {
            /* For a state that records, the minder answers unless the process is stopped. */
            uint64_t patience = seat->is_working     ? STUCK_AFTER
                                : seat->is_recording ? 5 * IDLE_AFTER
                                : only_of_recordings ? 0
                                                     : IDLE_AFTER;
            is_due |= seat->version < version && waited < patience && lcg_seat_is_in_use(seat);
        }
    }
}

struct answers cli_read_answers(const struct board *board, uint32_t version,
                                delivery_listener *listener, void *data) {
    struct answers answers = {0};
    for (const struct seat *seat = board->seats->all; seat < board->seats->all + MAX_SEATS;
         seat++) {
        char text[sizeof seat->answer + 1] = "";
        if (seat->answer_version < MAX(version, 1)) {
            continue;
        }
        memcpy(text, seat->answer, sizeof seat->answer);
        if (seat->has_failed) {
            answers.failures++;
            lcg_notice("process %ld: %s", (long)seat->process, text);
        } else if (listener) {
            answers.paths++;
            listener(text, NULL, data);
        }
    }
    return answers;
}
