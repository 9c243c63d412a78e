/* Decides which hints matter, and words them. */
#include "report/hints.h"

#include "report/causes.h"
#include "report/rows.h"
#include "report/sampling.h"

static void hint_at_waiting(struct output *text, const struct profile *profile) {
    enum { LEAST_MISSING_MICROSECONDS = 100000 };
    uint64_t cpu = profile->figures[FIGURE_CPU_MICROSECONDS],
             real = profile->figures[FIGURE_REAL_MICROSECONDS];
    if (profile->clock == BY_CPU_CLOCK && cpu > 0 && cpu < real / 2 &&
        real - cpu >= LEAST_MISSING_MICROSECONDS) {
        lcg_printf(text,
                   "The CPU time is only %s of the %s ms that passed. To see where the thread "
                   "waited, record with clock = \"wall\" (--clock=wall).",
                   lcg_format_share(cpu, real).text, lcg_format_ratio(real, 1000).text);
    }
}

static void hint_at_compiler(struct output *text, const struct causes *causes) {
    enum { COSTLY_CAUSE_PERCENT = 5, BUSY_COMPILER_PERCENT = 15 };
    const struct profile *profile = causes->profile;
    const struct cause_row *top = causes->rows.items;
    uint64_t all = lcg_all_samples(profile),
             compiling = profile->figures[FIGURE_STATES + STATE_COMPILER];
    bool is_busy =
        compiling >= ENOUGH_SAMPLES && lcg_reaches(compiling, all, BUSY_COMPILER_PERCENT);
    if (causes->rows.count == 0 ||
        !(is_busy || (top->samples >= ENOUGH_SAMPLES &&
                      lcg_reaches(top->samples, all, COSTLY_CAUSE_PERCENT)))) {
        return;
    }
    if (is_busy) {
        lcg_printf(text, "LuaJIT's compiler took %s, with ", lcg_format_share(compiling, all).text);
        lcg_spell_compiler_work(text, causes);
        lcg_put(text, ". ");
    }
    lcg_printf(text, "%s of the samples have one cause in LuaJIT: ",
               lcg_format_share(top->samples, all).text);
    lcg_spell_cause(text, profile, top);
    lcg_printf(text, ". %s report --jit lists every cause.", lcg_jit_reasons[top->reason].cure);
}

static void give(struct output *text, hint_taker *take, void *context) {
    if (text->length > 0) {
        take(context, lcg_output_text(text));
    }
    lcg_output_rewind(text);
}

bool lcg_list_hints(const struct profile *profile, hint_taker *take, void *context) {
    struct output text = {0};
    struct causes causes;
    bool ok = lcg_causes_make(&causes, profile);
    hint_at_waiting(&text, profile);
    give(&text, take, context);
    hint_at_compiler(&text, &causes);
    give(&text, take, context);
    lcg_causes_free(&causes);
    return lcg_output_close(&text) == 0 && ok;
}
