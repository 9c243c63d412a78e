/* The methods of a profile in Lua. */
#include "module/module.h"
#include "module/profile_object.h"
#include "module/profile_work.h"
#include "report/formats.h"

static struct export chosen_export(lua_State *L, struct work *work) {
    struct export export;
    lcg_check_work(L, work->profile->failure);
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

static const char *read_sort(lua_State *L, void *field) {
    int choice = lcg_find_choice(L, (const char *[]){"self", "inclusive", NULL});
    *(bool *)field = choice == 1;
    return choice < 0 ? "self or inclusive" : NULL;
}

static const char *read_grouping(lua_State *L, void *field) {
    int choice = lcg_find_choice(L, (const char *[]){"function", "line", "file", "folder", NULL});
    *(enum grouping *)field = MAX(choice, 0);
    return choice < 0 ? "function, line, file or folder" : NULL;
}

static const char *read_notation(lua_State *L, void *field) {
    int choice = lcg_find_choice(L, (const char *[]){"text", "markdown", "json", NULL});
    *(enum notation *)field = MAX(choice, 0);
    return choice < 0 ? "text, markdown or json" : NULL;
}

static void push_report(lua_State *L, struct work *work) {
    work->top.event = chosen_export(L, work).event;
    lcg_check_work(L, lcg_top_settle(&work->top, work->profile));
    if (!lcg_report_top(&work->text, work->profile, &work->top)) {
        luaL_error(L, "callgrind: the profile has no function '%s'", work->top.function);
    }
    push_text(L, work);
}

static const char *read_chain_depth(lua_State *L, void *field) {
    return lcg_read_count(L, field) || *(uint32_t *)field == 0 ? "a whole number from 1 up" : NULL;
}

enum { OPTIONS_OF_REPORT_ALONE = 3 };

static const struct option top_options[] = {
    {"by", read_grouping, offsetof(struct work, top.by)},
    {"function", lcg_read_string, offsetof(struct work, top.function)},
    {"format", read_notation, offsetof(struct work, top.style.notation)},
    {"event", lcg_read_string, offsetof(struct work, options.event)},
    {"sort", read_sort, offsetof(struct work, top.by_inclusive)},
    {"threshold", lcg_read_amount, offsetof(struct work, top.threshold)},
    {"limit", lcg_read_count, offsetof(struct work, top.limit)},
    {"chains", lcg_read_count, offsetof(struct work, top.chains)},
    {"depth", read_chain_depth, offsetof(struct work, top.chain_depth)},
    {0},
};

static int report(lua_State *L) {
    struct work work = {push_report, .top = OPEN_TOP_OPTIONS};
    lcg_read_table(L, 2, top_options, &work);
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
        lua_pushstring(L, lcg_text(profile, profile->functions.items[caller].name));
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
    lcg_read_table(L, 2, top_options + OPTIONS_OF_REPORT_ALONE, &work);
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
static const struct option arguments[] = {
    {"format", lcg_read_format, offsetof(struct work, options.format)},
    {"file", lcg_read_string, offsetof(struct work, file)},
    {0},
};

static int format(lua_State *L) {
    struct work work = {.perform = push_formatted};
    lua_settop(L, 3);
    lcg_read_text_options(L, 3, &work.options);
    lua_pushvalue(L, 2);
    lcg_read_option(L, "format", arguments, &work);
    return lcg_work_on_self(L, &work);
}

static void push_written(lua_State *L, struct work *work) {
    struct export export = accepted_export(L, work);
    work->path =
        lcg_write_export(lcg_module_profiler(L), &export, work->file, &work->options, &work->error);
    lua_pushstring(L, work->path);
}

static int write_file(lua_State *L) {
    struct work work = {.perform = push_written};
    lua_settop(L, 3);
    lcg_read_file_options(L, 3, &work.options);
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
    {"total", total},          {"functions", functions}, {"chains", chains},
    {"report", report},        {"format", format},       {"write", write_file},
    {"__tostring", to_string}, {NULL, lcg_perform_work},
};
