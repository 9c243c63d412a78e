/* Each method reads its arguments, and then pushes its result from inside lcg_work_on_self. */
#include "module/profile_methods.h"

#include "model/heap_paths.h"
#include "module/holder.h"
#include "module/lua_options.h"
#include "record/results.h"
#include "report/formats.h"

static struct export chosen_export(lua_State *L, struct work *work) {
    struct export export;
    if (!lcg_choose_export(&export, work->profile, &work->options, &work->error)) {
        lcg_check_work(L, work->error.message);
    }
    return export;
}

static void push_text(lua_State *L, const struct work *work) {
    lcg_check_work(L, work->text.error ? OUT_OF_MEMORY : NULL);
    lua_pushlstring(L, lcg_output_text(&work->text), work->text.length);
}

static void push_total(lua_State *L, struct work *work) {
    lcg_push_count(L, work->profile->totals[chosen_export(L, work).event]);
}

static int total(lua_State *L) {
    return lcg_work_on_self(
        L, &(struct work){push_total, .options.event = luaL_optstring(L, 2, NULL)});
}

static void set_count(lua_State *L, const char *key, uint64_t count) {
    lcg_push_count(L, count);
    lua_setfield(L, -2, key);
}

static void push_row(lua_State *L, const struct summary *summary, uint32_t id) {
    const struct function *function = &summary->profile->functions.items[id];
    lua_createtable(L, 0, 6);
    lua_pushstring(L, lcg_text(summary->profile, function->name));
    lua_setfield(L, -2, "name");
    lua_pushstring(L, lcg_text(summary->profile, function->file));
    lua_setfield(L, -2, "file");
    set_count(L, "line", function->line);
    set_count(L, "self", summary->totals[id].self);
    set_count(L, "inclusive", summary->totals[id].inclusive);
}

static void push_functions(lua_State *L, struct work *work) {
    const struct profile *profile = work->profile;
    struct summary *summary = &work->summary;
    lcg_check_work(
        L, lcg_summarise(summary, profile, chosen_export(L, work).event) ? NULL : OUT_OF_MEMORY);
    lua_createtable(L, (int)summary->count, 0);
    for (uint32_t at = 0; at < summary->count; at++) {
        push_row(L, summary, summary->order[at]);
        if (profile->counts_calls) {
            set_count(L, "calls", summary->totals[summary->order[at]].calls);
        }
        lua_rawseti(L, -2, (int)at + 1);
    }
}

static int functions(lua_State *L) {
    return lcg_work_on_self(
        L, &(struct work){push_functions, .options.event = luaL_optstring(L, 2, NULL)});
}

static void push_lines(lua_State *L, struct work *work) {
    struct top *top = &work->gathered;
    work->top =
        (struct top_options){.event = chosen_export(L, work).event, .by = BY_LINE, .brief = true};
    lcg_check_work(L, lcg_top_settle(&work->top, work->profile));
    lcg_check_work(L, lcg_top_gather(top, work->profile, &work->top) ? NULL : OUT_OF_MEMORY);
    lua_createtable(L, (int)top->shown, 0);
    for (uint32_t at = 0; at < top->shown; at++) {
        const struct row *row = &top->rows.all.items[at];
        lua_createtable(L, 0, 4);
        lua_pushstring(L,
                       lcg_text(work->profile, work->profile->functions.items[row->function].name));
        lua_setfield(L, -2, "name");
        lua_pushstring(L, row->file);
        lua_setfield(L, -2, "file");
        set_count(L, "line", row->line);
        set_count(L, "self", row->cost);
        lua_rawseti(L, -2, (int)at + 1);
    }
}

static int lines(lua_State *L) {
    return lcg_work_on_self(
        L, &(struct work){push_lines, .options.event = luaL_optstring(L, 2, NULL)});
}

static void push_frames(lua_State *L, const struct work *work, uint32_t node) {
    const struct profile *profile = work->profile;
    int depth = 0;
    for (uint32_t at = node; at != NONE; at = lcg_stack_at(profile, at).parent) {
        depth++;
    }
    lua_createtable(L, depth, 0);
    for (; node != NONE; node = lcg_stack_at(profile, node).parent) {
        const char *name =
            lcg_text(profile, lcg_plain(profile, lcg_stack_at(profile, node).function)->name);
        lua_pushstring(L, lcg_is_heap(profile) ? lcg_last_step(name) : name);
        lua_rawseti(L, -2, depth--);
    }
}

static void push_stacks(lua_State *L, struct work *work) {
    uint32_t event = chosen_export(L, work).event;
    lcg_check_work(L, work->profile->has_stacks
                          ? NULL
                          : "the profile has no stacks: record it with stacks = true");
    lcg_check_work(L, lcg_rank_stacks(&work->stacks, work->profile, event) ? NULL : OUT_OF_MEMORY);
    lua_createtable(L, (int)work->stacks.all.count, 0);
    for (uint32_t at = 0; at < work->stacks.all.count; at++) {
        lua_createtable(L, 0, 2);
        push_frames(L, work, work->stacks.all.items[at].node);
        lua_setfield(L, -2, "frames");
        set_count(L, "self", work->stacks.all.items[at].cost);
        lua_rawseti(L, -2, (int)at + 1);
    }
}

static int stacks(lua_State *L) {
    return lcg_work_on_self(
        L, &(struct work){push_stacks, .options.event = luaL_optstring(L, 2, NULL)});
}

static void push_report(lua_State *L, struct work *work) {
    work->top.event = chosen_export(L, work).event;
    lcg_check_work(L, lcg_top_settle(&work->top, work->profile));
    if (!lcg_report_top(&work->text, work->profile, &work->top)) {
        luaL_error(L, "callgrind: the profile has no function '%s'", work->top.function);
    }
    push_text(L, work);
}

/*
 * The options of `report` and `chains`. A choice is read as its index, which is the enum's value.
 */
struct report_options {
    struct top_options top;
    const char *event;
    unsigned by, notation, sort;
};

enum { RULES_FOR_REPORT_ALONE = 4 };

#define FIELD(name) offsetof(struct report_options, name)
#define CHOICES(...)                                                                               \
    .choices = (const char *const[]) {                                                             \
        __VA_ARGS__, NULL                                                                          \
    }

static const struct option_rule report_rules[] = {
    {"by", OPTION_CHOICE, FIELD(by), "function, line, file, folder, type or label",
     CHOICES("function", "line", "file", "folder", "type", "label")},
    {"function", OPTION_NAME, .offset = FIELD(top.function)},
    {"jit", OPTION_SWITCH, .offset = FIELD(top.jit)},
    {"format", OPTION_CHOICE, FIELD(notation), "text, markdown or json",
     CHOICES("text", "markdown", "json")},
    {"event", OPTION_NAME, .offset = FIELD(event)},
    {"sort", OPTION_CHOICE, FIELD(sort), "self or inclusive", CHOICES("self", "inclusive")},
    {"threshold", OPTION_AMOUNT, .offset = FIELD(top.threshold)},
    {"limit", OPTION_COUNT, .offset = FIELD(top.limit)},
    {"chains", OPTION_COUNT, .offset = FIELD(top.chains)},
    {"depth", OPTION_COUNT, FIELD(top.chain_depth), "a whole number from 1 up", .least = 1},
    {0},
};

static void read_report_options(lua_State *L, const struct option_rule *rules, struct work *work) {
    struct report_options options = {.top = work->top};
    lcg_read_table(L, 2, rules, &options);
    work->top = options.top;
    work->top.by = options.by;
    work->top.style.notation = options.notation;
    work->top.by_inclusive = options.sort == 1;
    work->options.event = options.event;
}

static int report(lua_State *L) {
    struct work work = {push_report, .top = OPEN_TOP_OPTIONS};
    read_report_options(L, report_rules, &work);
    if (work.top.by_inclusive && work.top.by != BY_FUNCTION) {
        luaL_error(L, "callgrind option 'sort' can be inclusive only for functions");
    }
    return lcg_work_on_self(L, &work);
}

static void push_chain(lua_State *L, const struct top *top, const struct chain *chain) {
    const struct profile *profile = top->summary.profile;
    lua_createtable(L, (int)chain->length + 1, 0);
    lcg_push_count(L, chain->cost);
    lua_rawseti(L, -2, 1);
    for (uint32_t at = 0; at < chain->length; at++) {
        uint32_t caller = top->chains.callers.items[chain->first + at];
        const char *name = lcg_text(profile, profile->functions.items[caller].name);
        lua_pushstring(L, lcg_says_nothing(name) ? top->alone.text[caller] : name);
        lua_rawseti(L, -2, (int)at + 2);
    }
}

static void push_chains(lua_State *L, struct work *work) {
    struct top *top = &work->gathered;
    const struct chain *chain;
    work->top.event = chosen_export(L, work).event;
    lcg_check_work(L, lcg_top_settle(&work->top, work->profile));
    lcg_check_work(L, lcg_top_gather(top, work->profile, &work->top) ? NULL : OUT_OF_MEMORY);
    lua_createtable(L, (int)top->shown, 0);
    for (uint32_t at = 0; at < top->shown; at++) {
        uint32_t id = top->rows.all.items[at].function;
        push_row(L, &top->summary, id);
        lua_newtable(L);
        for (uint32_t rank = 0; (chain = lcg_chain_of(&top->chains, id, rank)); rank++) {
            push_chain(L, top, chain);
            lua_rawseti(L, -2, (int)rank + 1);
        }
        lua_setfield(L, -2, "chains");
        lua_rawseti(L, -2, (int)at + 1);
    }
}

static int chains(lua_State *L) {
    struct work work = {push_chains, .top = OPEN_TOP_OPTIONS};
    work.top.chains = DEFAULT_CHAINS;
    work.top.brief = true;
    read_report_options(L, report_rules + RULES_FOR_REPORT_ALONE, &work);
    return lcg_work_on_self(L, &work);
}

static struct export accepted_export(lua_State *L, struct work *work) {
    struct export export = chosen_export(L, work);
    if (!lcg_format_accepts(work->options.format, work->profile, &work->error)) {
        lcg_check_work(L, work->error.message);
    }
    return export;
}

static void push_formatted(lua_State *L, struct work *work) {
    struct export export = accepted_export(L, work);
    work->options.format->write(&work->text, &export);
    push_text(L, work);
}

/* Read as options, so that a mistake gets the same message. */
static const struct option_rule arguments[] = {
    {"format", OPTION_FORMAT, .offset = offsetof(struct work, options.format)},
    {"file", OPTION_NAME, .offset = offsetof(struct work, file)},
    {0},
};

static int format(lua_State *L) {
    struct work work = {.perform = push_formatted};
    lua_settop(L, 3);
    lcg_read_table(L, 3, lcg_format_rules, &work.options);
    lua_pushvalue(L, 2);
    lcg_read_option(L, "format", arguments, &work);
    return lcg_work_on_self(L, &work);
}

static void push_written(lua_State *L, struct work *work) {
    struct export export = accepted_export(L, work);
    work->path = lcg_write_profile(lcg_holder_profiler(L), &export, work->file, &work->options,
                                   &work->error);
    lua_pushstring(L, work->path);
}

static int write_file(lua_State *L) {
    struct work work = {.perform = push_written};
    lua_settop(L, 3);
    lcg_read_table(L, 3, lcg_write_rules, &work.options);
    lua_pushvalue(L, 2);
    lcg_read_option(L, "file", arguments, &work);
    if (!work.options.format) {
        work.options.format = lcg_format_of_path(work.file);
    }
    lcg_work_on_self(L, &work);
    if (lua_isnil(L, -1)) {
        lua_pushstring(L, work.error.message);
        return 2;
    }
    return 1;
}

static int to_string(lua_State *L) {
    lua_pushfstring(L, "callgrind profile: %p", lua_touserdata(L, 1));
    return 1;
}

const luaL_Reg lcg_profile_methods[] = {
    {"total", total},   {"functions", functions}, {"chains", chains},
    {"lines", lines},   {"stacks", stacks},       {"report", report},
    {"format", format}, {"write", write_file},    {"__tostring", to_string},
    {NULL, NULL},
};
