/* A profile's calls, as the page's viewer reads them. page/profile.js describes the rows. */
#ifndef LCG_REPORT_PAGE_GRAPH_H
#define LCG_REPORT_PAGE_GRAPH_H

#include "base/json.h"
#include "model/summary.h"

/*
 * Writes members of an object that is open, given a summary for each event and the page's number
 * for each function. False when memory runs out.
 */
bool lcg_put_page_graph(struct json *json, const struct summary *summaries,
                        const uint32_t *numbers);

/* An item of an array; NONE is -1. */
void lcg_put_page_number(struct json *json, uint32_t number);

#endif
