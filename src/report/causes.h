/* Why LuaJIT left code in its interpreter, or kept compiling: the causes by what they cost. */
#ifndef LCG_REPORT_CAUSES_H
#define LCG_REPORT_CAUSES_H

#include "base/json.h"
#include "model/jit_reasons.h"
#include "model/summary.h"
#include "report/sheet.h"

struct cause_row {
    struct jit_cause cause;
    enum jit_reason reason;
    const uint64_t *values; /* JIT_VALUES */
    uint64_t samples;
};

struct causes {
    const struct profile *profile;
    ARRAY(struct cause_row) rows; /* the flushes, and all that cost a sample; the costliest first */
    uint64_t aborts, flushes;
};

/* False when memory runs out. Free them either way. */
bool lcg_causes_make(struct causes *causes, const struct profile *profile);
void lcg_causes_free(struct causes *causes);

/* Adds the row's place, if it has one, and its reason in plain words. */
void lcg_spell_cause(struct output *text, const struct profile *profile,
                     const struct cause_row *row);

/* Adds what the compiler has done, such as "3 traces, 11 aborts and 0 flushes". */
void lcg_spell_compiler_work(struct output *text, const struct causes *causes);

/* These lay out the first `shown` rows. */
void lcg_put_causes(struct output *out, struct style style, const struct causes *causes,
                    uint32_t shown);
void lcg_json_causes(struct json *json, const struct causes *causes, uint32_t shown);

#endif
