/* What a report calls its parts. A heap profile has paths and sizes, and no functions or calls. */
#ifndef LCG_REPORT_WORDING_H
#define LCG_REPORT_WORDING_H

#include "model/heap_paths.h"

struct wording {
    const char *row, *one_row, *rows; /* as a title, in a sentence, and as a heading */
    const char *cost;
    const char *neighbours, *above, *below;
    bool has_places;
};

static inline const struct wording *lcg_wording_of(const struct profile *profile) {
    static const struct wording of_code = {
        "Function", "function", "Functions", "cost", "Callers and callees",
        "caller",   "callee",   true};
    static const struct wording of_heap = {"Path",   "path", "Paths", "size", "Holder and contents",
                                           "holder", "held", false};
    return lcg_is_heap(profile) ? &of_heap : &of_code;
}

#endif
