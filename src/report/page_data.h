/* A profile as the page's viewer reads it. */
#ifndef LCG_REPORT_PAGE_DATA_H
#define LCG_REPORT_PAGE_DATA_H

#include "base/json.h"
#include "format/format.h"

/* The page's numbers, or NONE for what it leaves out. */
struct page_numbers {
    uint32_t *functions; /* by function id; a node has the number of its plain function */
    uint32_t *files;     /* by string id */
};

/* Writes members of an object that is open. False on failure. Free the numbers either way. */
bool lcg_put_page_data(struct json *json, const struct export *export,
                       struct page_numbers *numbers);

#endif
