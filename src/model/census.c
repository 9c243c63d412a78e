/* Counts, for each key, the things that have it on each side. */
#include "model/census.h"

enum { CENSUS_COUNTS = 0, CENSUS_IDS = SIDES, CENSUS_WIDTH = 2 * SIDES };

void lcg_census_add(struct census *census, struct key key, enum side side, uint32_t id) {
    census->table.width = CENSUS_WIDTH;
    uint64_t *row = lcg_table_values(&census->table, key);
    if (!row) {
        census->failed = true;
    } else if (row[CENSUS_COUNTS + side] == 0 || row[CENSUS_IDS + side] != id) {
        row[CENSUS_COUNTS + side]++;
        row[CENSUS_IDS + side] = id;
    }
}

bool lcg_census_pair(const struct census *census, uint32_t row, uint32_t ids[SIDES]) {
    const uint64_t *values = lcg_table_row(&census->table, row);
    ids[OLD] = (uint32_t)values[CENSUS_IDS + OLD];
    ids[NEW] = (uint32_t)values[CENSUS_IDS + NEW];
    return values[CENSUS_COUNTS + OLD] == 1 && values[CENSUS_COUNTS + NEW] == 1;
}

bool lcg_census_end(struct census *census) {
    lcg_table_free(&census->table);
    return !census->failed;
}
