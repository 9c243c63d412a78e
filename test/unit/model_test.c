#include "unit.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"
#include "model/labels.h"
#include "model/merge.h"
#include "model/packing.h"
#include "model/redaction.h"

static struct profile profile;

static void begin(void) {
    lcg_profile_init(&profile);
    lcg_profile_add_event(&profile, EVENT_INSTRUCTIONS, NULL);
    lcg_profile_add_event(&profile, "instructions", NULL);
}

static uint32_t add(const char *name, const char *file, uint32_t line) {
    return lcg_profile_named_function(&profile, name, file, line);
}

static uint32_t vary(uint32_t id, uint32_t twin, uint32_t context) {
    struct function function = profile.functions.items[id];
    function.twin = twin;
    function.context = context;
    return lcg_profile_function(&profile, function);
}

START_TEST(a_function_is_added_once) {
    begin();
    uint32_t f = add("f", "a.lua", 1), pcall = add("pcall", FILE_NATIVE, 0);
    ck_assert_uint_eq(add("f", "a.lua", 1), f);
    ck_assert(add("f", "a.lua", 2) != f && add("f", "b.lua", 1) != f && vary(f, 1, NONE) != f);
    uint32_t node = vary(pcall, 0, f);
    ck_assert(node != pcall && vary(pcall, 0, f) == node);
    ck_assert_uint_eq(profile.functions.items[node].plain, pcall);
    ck_assert(lcg_profile_is_root(&profile, add(NAME_ROOT, FILE_NATIVE, 0)));
    ck_assert(!lcg_profile_is_root(&profile, add(NAME_ROOT, "a.lua", 0)));
    lcg_profile_free(&profile);
}
END_TEST

START_TEST(events_and_notes_are_found) {
    begin();
    ck_assert_uint_eq(lcg_profile_find_event(&profile, "instructions"), 1);
    ck_assert_uint_eq(lcg_profile_find_event(&profile, "INSTRUCTIONS"), 0);
    ck_assert_uint_eq(lcg_profile_find_event(&profile, EVENT_SAMPLES), NONE);
    lcg_profile_add_note(&profile, NOTE_ROOT, "one");
    lcg_profile_add_note(&profile, NOTE_ROOT, "two");
    lcg_profile_add_note(&profile, NOTE_ROOT, "one");
    ck_assert_uint_eq(profile.notes.count, 2);
    ck_assert_pstr_eq(lcg_profile_note(&profile, NOTE_ROOT), "one");
    ck_assert_ptr_null(lcg_profile_note(&profile, NOTE_VM));
    lcg_profile_free(&profile);
}
END_TEST

START_TEST(own_costs_add_up_to_the_total_and_calls_do_not) {
    uint64_t by_line[10] = {0}, total = 0;
    begin();
    struct place place = {.function = add("f", "a.lua", 1)};
    for (int step = 0; step < 1000; step++) {
        uint64_t costs[] = {0, random_below(100)};
        place.line = random_below(10);
        lcg_profile_add_cost(&profile, place, costs);
        lcg_profile_add_call(&profile, place, place.function, 1, costs);
        by_line[place.line] += costs[1];
        total += costs[1];
    }
    place.line = 10;
    lcg_profile_add_cost(&profile, place, (uint64_t[]){0, 0});
    ck_assert(profile.totals[0] == 0 && profile.totals[1] == total && profile.lines.count == 10);
    uint64_t calls = 0;
    for (uint32_t row = 0; row < 10; row++) {
        const uint64_t *edge = lcg_table_row(&profile.edges, row);
        ck_assert(lcg_table_row(&profile.lines, row)[1] ==
                  by_line[lcg_line_at(&profile, row).line]);
        ck_assert(edge[EDGE_COSTS + 1] == by_line[lcg_edge_at(&profile, row).line]);
        calls += edge[EDGE_CALLS];
    }
    ck_assert_uint_eq(calls, 1000);
    lcg_profile_free(&profile);
}
END_TEST

START_TEST(overflow_fails_the_profile_and_the_first_failure_stays) {
    begin();
    struct place place = {.function = add("f", "a.lua", 1)};
    lcg_profile_add_cost(&profile, place, (uint64_t[]){UINT64_MAX, 0});
    ck_assert_ptr_null(profile.failure);
    lcg_profile_add_cost(&profile, place, (uint64_t[]){1, 0});
    lcg_profile_fail(&profile, "later");
    ck_assert(profile.failure && strstr(profile.failure, "64 bits"));
    lcg_profile_free(&profile);
}
END_TEST

START_TEST(too_many_events_fail_the_profile) {
    begin();
    for (int event = 0; event < MAX_EVENTS; event++) {
        lcg_profile_add_event(&profile, "more", NULL);
    }
    ck_assert(profile.failure && profile.event_count == MAX_EVENTS);
    lcg_profile_free(&profile);
}
END_TEST

START_TEST(a_label_has_a_suffix_only_where_a_viewer_needs_it) {
    begin();
    uint32_t chunk = add(NAME_MAIN, "a.lua", 0), twin = add("t", "a.lua", 9);
    const struct {
        uint32_t id;
        const char *with_file, *alone;
    } cases[] = {
        {add("only", "a.lua", 1), "only", "only"},
        {add("f", "a.lua", 2), "f", "f (a.lua)"},
        {add("f", "b.lua", 2), "f", "f (b.lua)"},
        {add("g", "x/init.lua", 1), "g (x/init.lua)", "g (x/init.lua)"},
        {add("g", "y/init.lua", 1), "g (y/init.lua)", "g (y/init.lua)"},
        {add("h", "a.lua", 3), "h (line 3)", "h (line 3)"},
        {add("h", "a.lua", 4), "h (line 4)", "h (line 4)"},
        {twin, "t (line 9)", "t (line 9)"},
        {vary(twin, 1, NONE), "t (line 9 #2)", "t (line 9 #2)"},
        {chunk, "(main)", "(main) (a.lua)"},
        {vary(add("pcall", "[C]", 0), 0, chunk), "pcall <(main)>", "pcall <(main) (a.lua)>"},
        {add("", "a.lua", 5), "(anonymous)", "(anonymous)"},
    };
    struct labels with_file, alone;
    ck_assert(lcg_labels_make(&with_file, &profile, LABEL_WITH_FILE));
    ck_assert(lcg_labels_make(&alone, &profile, LABEL_ALONE));
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        ck_assert_str_eq(with_file.text[cases[at].id], cases[at].with_file);
        ck_assert_str_eq(alone.text[cases[at].id], cases[at].alone);
    }
    lcg_labels_free(&with_file);
    lcg_labels_free(&alone);
    lcg_profile_free(&profile);
}
END_TEST

static const char *base_of(uint32_t id) {
    return lcg_base_name(lcg_text(&profile, profile.functions.items[id].file));
}

START_TEST(labels_stay_apart_when_names_imitate_suffixes) {
    static const char *const names[] = {"f",     "f #2", "f (line 1)", "f (a)",
                                        "f <f>", "",     "(anonymous)"};
    static const char *const files[] = {"a", "x/a", "b"};
    for (int round = 0; round < 400; round++) {
        enum label_scope scope = round % 2 ? LABEL_ALONE : LABEL_WITH_FILE;
        begin();
        for (int step = 0; step < 8; step++) {
            const char *name = names[random_below(COUNT_OF(names))];
            const char *file = files[random_below(COUNT_OF(files))];
            uint32_t id = add(name, file, random_below(2)), twin = random_below(2);
            vary(id, twin, random_below(2) ? NONE : random_below(profile.functions.count));
        }
        struct labels labels;
        ck_assert(lcg_labels_make(&labels, &profile, scope));
        int merged = 0;
        for (uint32_t a = 0; a < labels.count; a++) {
            for (uint32_t b = 0; b < a; b++) {
                merged += lcg_equal(labels.text[a], labels.text[b]) &&
                          (scope == LABEL_ALONE || lcg_equal(base_of(a), base_of(b)));
            }
        }
        ck_assert_int_eq(merged, 0);
        lcg_labels_free(&labels);
        lcg_profile_free(&profile);
    }
}
END_TEST

START_TEST(redaction_takes_out_chunks_and_homes_and_keeps_texts_apart) {
    static const char *const cases[][2] = {
        {"/home/ann/a.lua", "~/a.lua"},
        {"/Users/bob/a.lua", "~/a.lua #2"},
        {"[string \"t[\"k\"] = 1...\"]", "[string #1]"},
        {"f ([string \"t[\"k\"] = 1...\"]:3)", "f ([string #1]:3)"},
        {"at [string \"cut off", "at [string #2]"},
        {"/srv/me", "~"},
        {"lua /srv/me/x.lua --in=/root/y /srv/me.", "lua ~/x.lua --in=~/y ~."},
        {"../../srv/me/b.lua", "../..~/b.lua"},
        {"C:\\Users\\Jo Bloggs\\game", "~\\game"},
        {"/srv/mel/a.lua /rooted/a /home", NULL},
        {"src/home/ann/a.lua ./home/b.lua lib/root/c.lua", NULL},
    };
    struct profile whole, copy;
    struct redaction redaction = {.homes = {"/srv/me/", "/"}};
    lcg_profile_init(&whole);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        lcg_profile_string(&whole, cases[at][0]);
    }
    ck_assert(lcg_redact(&redaction, &copy, &whole));
    for (uint32_t at = 0; at < COUNT_OF(cases); at++) {
        ck_assert_str_eq(lcg_text(&copy, at + 1), cases[at][cases[at][1] != NULL]);
    }
    lcg_strings_free(&copy.strings);
    lcg_strings_free(&redaction.chunks);
    lcg_profile_free(&whole);
}
END_TEST

START_TEST(events_and_warnings_have_types) {
    begin();
    lcg_profile_add_event(&profile, EVENT_ALLOCATED, "in other words");
    ck_assert_int_eq(profile.events[0].unit, UNIT_INSTRUCTIONS);
    ck_assert_int_eq(profile.events[1].unit, UNIT_UNKNOWN);
    ck_assert_str_eq(lcg_event_unit(&profile, 2), "bytes");
    lcg_profile_add_warning(&profile, "stacks were dropped, as only some parts had them");
    lcg_profile_add_warning(&profile,
                            "the profiler ran out of memory; what ran after that is missing");
    lcg_profile_warn(&profile, WARNING_OUT_OF_MEMORY);
    ck_assert_uint_eq(profile.warnings.count, 2);
    ck_assert(!profile.warnings.items[0].work_is_missing);
    ck_assert(profile.warnings.items[1].work_is_missing);
    lcg_profile_free(&profile);
}
END_TEST

/* Its first event adds up, and its second keeps the greatest. */
static void merge_costs(struct profile *sum, const char *name, uint64_t cost, uint64_t began) {
    begin();
    profile.events[1].combination = COMBINE_BY_GREATEST;
    profile.recorded = (struct time_span){began, began + 1};
    struct place place = {.function = add(name, "a.lua", 1)};
    lcg_profile_add_cost(&profile, place, (uint64_t[]){cost, cost});
    lcg_profile_add_call(&profile, place, place.function, 1, (uint64_t[]){cost, cost});
    ck_assert(lcg_profile_merge(sum, &profile, &(struct error){0}));
    lcg_profile_free(&profile);
}

START_TEST(a_merge_combines_each_event_in_its_own_way) {
    struct profile sum;
    lcg_profile_init(&sum);
    merge_costs(&sum, "f", 5, 20);
    merge_costs(&sum, "g", 9, 10);
    merge_costs(&sum, "h", 7, 30);
    ck_assert(sum.totals[0] == 21 && sum.totals[1] == 9);
    for (uint32_t row = 0; row < 3; row++) {
        ck_assert_uint_eq(lcg_table_row(&sum.lines, row)[1], row == 1 ? 9 : 0);
        ck_assert_uint_eq(lcg_table_row(&sum.edges, row)[EDGE_COSTS + 1], row == 1 ? 9 : 0);
    }
    ck_assert(sum.recorded.began == 10 && sum.recorded.ended == 31);
    lcg_profile_free(&sum);
}
END_TEST

START_TEST(a_packed_profile_outlives_the_original) {
    begin();
    uint32_t root = add(NAME_ROOT, FILE_NATIVE, 0), f = add("f", "a.lua", 1);
    lcg_profile_add_cost(&profile, (struct place){f, 0, 2}, (uint64_t[]){3, 4});
    lcg_profile_add_call(&profile, (struct place){root, 0, 0}, f, 5, (uint64_t[]){3, 4});
    lcg_profile_add_nested(&profile, f, (uint64_t[]){1, 0});
    uint32_t node = lcg_profile_add_stack(&profile, NONE, f, 2, (uint64_t[]){3, 4});
    lcg_profile_add_sample(&profile, (struct sample){.stack = node, .weight = 6});
    lcg_profile_add_period(&profile, 7);
    lcg_profile_add_note(&profile, NOTE_VM, "Lua");
    lcg_profile_warn(&profile, WARNING_DEADLINE);
    void *block = malloc(lcg_packed_size(&profile));
    const struct profile *packed = lcg_pack(block, &profile);
    lcg_profile_free(&profile);

    ck_assert(lcg_profile_has_root(packed));
    ck_assert_str_eq(lcg_text(packed, packed->functions.items[f].name), "f");
    ck_assert(lcg_line_at(packed, 0).line == 2 && lcg_table_row(&packed->lines, 0)[1] == 4);
    ck_assert(lcg_edge_at(packed, 0).callee == f && *lcg_table_row(&packed->edges, 0) == 5);
    ck_assert_uint_eq(lcg_table_find(&packed->nested, KEY(f)), 0);
    ck_assert(lcg_stack_at(packed, 0).function == f && packed->samples.items[0].weight == 6);
    ck_assert(packed->periods.items[0] == 7 && packed->warnings.items[0].work_is_missing);
    ck_assert_pstr_eq(lcg_profile_note(packed, NOTE_VM), "Lua");
    free(block);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, events_and_warnings_have_types);
    tcase_add_test(tests, a_merge_combines_each_event_in_its_own_way);
    tcase_add_test(tests, a_packed_profile_outlives_the_original);
    tcase_add_test(tests, redaction_takes_out_chunks_and_homes_and_keeps_texts_apart);
    tcase_add_test(tests, a_function_is_added_once);
    tcase_add_test(tests, events_and_notes_are_found);
    tcase_add_test(tests, own_costs_add_up_to_the_total_and_calls_do_not);
    tcase_add_test(tests, overflow_fails_the_profile_and_the_first_failure_stays);
    tcase_add_test(tests, too_many_events_fail_the_profile);
    tcase_add_test(tests, a_label_has_a_suffix_only_where_a_viewer_needs_it);
    tcase_add_test(tests, labels_stay_apart_when_names_imitate_suffixes);
}
