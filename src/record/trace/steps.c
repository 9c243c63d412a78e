/* Learns how long each run is, and at the end spreads the counts of runs over their lines. */
#include "record/trace/steps.h"

#include "vm/allocator.h"

/* The countdown may cover two runs. */
enum { MAX_RUN = MAX_COUNTDOWN / 2 };

static struct run measure(const struct code *code, uint32_t first, bool guard, bool luajit) {
    struct run run = {0};
    for (uint32_t at = first; at < code->steps.count; at += code->steps.items[at].width) {
        enum step_kind kind = code->steps.items[at].kind;
        if (kind == STEP_UNKNOWN) {
            break;
        }
        /* LuaJIT does not say whether a tail call worked out, so a guarded one is looked at. */
        if (luajit && guard && kind == STEP_TAIL_CALL) {
            return run;
        }
        run = (struct run){run.length + 1, at - first, kind == STEP_RETURN};
        if (kind >= (guard ? STEP_MAY_RAISE : STEP_CALL) || run.length == MAX_RUN) {
            return run;
        }
    }
    return (struct run){0};
}

struct step *lcg_steps_learn(struct code *code, uint32_t index, const uint32_t *instruction,
                             uint32_t line, bool guard, bool luajit) {
    if (!ARRAY_RESERVE(code->steps, (size_t)index + 1)) {
        return NULL;
    }
    code->steps.count = MAX(code->steps.count, index + 1);
    struct step *step = &code->steps.items[index];
    step->kind = lcg_step_kind(luajit, instruction, &step->width);
    step->index = index;
    step->line = line;
    step->runs[guard] = measure(code, index, guard, luajit);
    return step;
}

bool lcg_steps_fold(struct node *node) {
    struct code *code = node->code;
    bool ok = true;
    for (uint32_t at = 0; at < code->steps.count; at++) {
        struct step *step = &code->steps.items[at];
        for (int guard = UNGUARDED; guard <= GUARDED; guard++) {
            const struct step *last = step + step->runs[guard].last;
            for (struct step *part = step; step->begun[guard] && part <= last;
                 part += part->width) {
                part->adjustment += (int64_t)step->begun[guard];
            }
            step->begun[guard] = 0;
        }
        if (step->adjustment) {
            struct costs *line = lcg_node_line(node, step->line);
            ok &= line != NULL;
            line = line ? line : &node->unplaced;
            line->of[COUNTER_INSTRUCTIONS] += (uint64_t)step->adjustment;
        }
        step->adjustment = 0;
        step->edge = NULL;
    }
    return ok;
}
