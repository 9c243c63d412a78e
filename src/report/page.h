/* One self-contained HTML page: the viewer in src/report/page, and the profile as JSON. */
#ifndef LCG_REPORT_PAGE_H
#define LCG_REPORT_PAGE_H

#include "format/format.h"
#include "model/diff.h"

void lcg_write_page(struct output *out, const struct export *export);

/* `export` has the new profile. */
void lcg_write_diff_page(struct output *out, const struct export *export, const struct diff *diff);

/* From the last line of a page that has been written. False if the file is no such page. */
bool lcg_read_source_count(const char *path, struct source_count *count);

#endif
