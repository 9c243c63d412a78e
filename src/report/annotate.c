/* Gathers each file's costs and calls by line, and chooses the files to list. */
#include "report/annotate.h"

#include <errno.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "model/calls.h"
#include "model/heap_paths.h"
#include "report/heading.h"
#include "report/holder_tree.h"
#include "report/listing.h"
#include "report/places.h"
#include "report/rows.h"
#include "report/source_search.h"

struct annotated_file {
    const char *path;
    uint32_t string;  /* the first spelling of it in the profile */
    const char *copy; /* where the user says that it is now, or NULL */
    uint64_t cost, dearest_mark;
    uint32_t first_mark, mark_count;
    bool named;
};

struct annotation {
    const struct annotate_options *options;
    struct summary summary;
    struct source_finder finder;
    struct strings paths;
    ARRAY(struct annotated_file) files; /* by id in `paths` */
    uint32_t *file_of;                  /* by the profile's string id: an id in `paths`, plus one */
    ARRAY(struct mark) marks;
};

/* NONE when memory runs out. */
static uint32_t file_for(struct annotation *self, uint32_t string) {
    if (self->file_of[string] == 0) {
        const char *path = lcg_text(self->summary.profile, string);
        char *direct = lcg_names_a_file(path) ? lcg_direct_path(NULL, path) : lcg_copy_text(path);
        uint32_t id =
            direct ? lcg_intern_text(&self->paths, *direct ? direct : FILE_UNKNOWN) : NONE;
        free(direct);
        if (id == NONE ||
            (id == self->files.count &&
             !ARRAY_PUSH(self->files, (struct annotated_file){lcg_string(&self->paths, id),
                                                              .string = string}))) {
            return NONE;
        }
        self->file_of[string] = id + 1;
    }
    return self->file_of[string] - 1;
}

static bool add_mark(struct annotation *self, struct place place, struct mark mark) {
    mark.function = self->summary.profile->functions.items[place.function].plain;
    mark.file = file_for(self, place.file);
    mark.line = place.line;
    return mark.file != NONE && ARRAY_PUSH(self->marks, mark);
}

static bool add_marks(struct annotation *self) {
    const struct profile *profile = self->summary.profile;
    struct table calls = {0};
    self->file_of = lcg_array_new(profile->strings.all.count, sizeof *self->file_of);
    bool added = self->file_of && lcg_total_calls(&calls, &self->summary, CALLS_BY_BOTH);
    for (uint32_t at = 0; added && at < profile->lines.count; at++) {
        uint64_t cost = lcg_table_row(&profile->lines, at)[self->summary.event];
        added =
            add_mark(self, lcg_line_at(profile, at), (struct mark){.callee = NONE, .cost = cost});
    }
    for (uint32_t at = 0; added && at < calls.count; at++) {
        struct call call = KEY_AT(struct call, &calls, at);
        const struct call_total *total = lcg_call_total(&calls, at);
        added = add_mark(
            self, lcg_call_site(call),
            (struct mark){.callee = call.callee, .cost = total->cost, .calls = total->calls});
    }
    lcg_table_free(&calls);
    return added;
}

static int compare_marks(const void *context, uint32_t a, uint32_t b) {
    const struct annotation *self = context;
    const struct mark *x = &self->marks.items[a], *y = &self->marks.items[b];
    const uint32_t *rank = self->summary.labels.rank;
    int order = COMPARE(x->file, y->file);
    order = order ? order : COMPARE(x->line, y->line);
    order = order ? order : COMPARE(x->callee != NONE, y->callee != NONE);
    order = order ? order : COMPARE(y->cost, x->cost);
    order = order || x->callee == NONE ? order : COMPARE(rank[x->callee], rank[y->callee]);
    return order ? order : COMPARE(rank[x->function], rank[y->function]);
}

static bool share_out_marks(struct annotation *self) {
    uint32_t *order = lcg_sorted_ids(self->marks.count, compare_marks, self);
    struct mark *sorted = order ? lcg_array_new(self->marks.count, sizeof *sorted) : NULL;
    uint64_t line_cost = 0;
    for (uint32_t at = 0; sorted && at < self->marks.count; at++) {
        struct mark mark = sorted[at] = self->marks.items[order[at]];
        line_cost =
            mark.cost + (at > 0 && lcg_add_up_on_line(&sorted[at - 1], &mark) ? line_cost : 0);
        struct annotated_file *file = &self->files.items[mark.file];
        if (file->mark_count++ == 0) {
            file->first_mark = at;
        }
        file->cost += mark.callee == NONE ? mark.cost : 0;
        file->dearest_mark = MAX(file->dearest_mark, line_cost);
    }
    if (sorted) {
        free(self->marks.items);
        self->marks.items = sorted;
    }
    free(order);
    return sorted != NULL;
}

/* How many parts two paths share at their ends. */
static uint32_t count_shared_parts(const char *a, const char *b) {
    uint32_t count = 0;
    for (const char *end = b + strlen(b); end-- > b;) {
        bool begins_part = end == b || end[-1] == '/';
        if (begins_part && !lcg_ends_in_path(a, end)) {
            break;
        }
        count += begins_part;
    }
    return count;
}

/* How sure it is that `source` is a copy of the file, in a checkout elsewhere. 0 if it is not. */
static uint32_t rate_copy(const struct annotation *self, const struct annotated_file *file,
                          const char *source, const char *wanted) {
    enum { PROVED = 1 << 16 };
    uint32_t shared = count_shared_parts(file->path, wanted);
    if (shared == 0) {
        return 0;
    }
    struct source_search search = lcg_source_at(&self->finder, file->string, source);
    bool is_proved = lcg_source_is_proved(&self->finder, file->string, &search);
    lcg_source_search_free(&search);
    return is_proved                                            ? PROVED + shared
           : shared > 1 || lcg_ends_in_path(wanted, file->path) ? shared
                                                                : 0;
}

/* The same path wins; then those that end in `source`; then the one that it is likeliest a copy of.
 */
static bool name_files(struct annotation *self, const char *source, const char *wanted) {
    uint32_t same = lcg_strings_find(&self->paths, wanted, strlen(wanted)), best_rating = 0;
    struct annotated_file *best = NULL;
    bool found = false;
    for (uint32_t id = 0; id < self->files.count; id++) {
        struct annotated_file *file = &self->files.items[id];
        if (same != NONE ? id == same : lcg_ends_in_path(file->path, wanted)) {
            found = file->named = true;
        }
    }
    for (uint32_t id = 0; !found && id < self->files.count; id++) {
        uint32_t rating = rate_copy(self, &self->files.items[id], source, wanted);
        best = rating > best_rating ? &self->files.items[id] : rating == best_rating ? NULL : best;
        best_rating = MAX(best_rating, rating);
    }
    if (best) {
        best->copy = source;
        found = best->named = true;
    }
    return found;
}

static void put_origin(struct output *out, struct style style, const struct source_search *search,
                       uint32_t last_line) {
    uint32_t length = search->source.lines.count;
    if (lcg_source_is_absent(search) && last_line == 0) {
        lcg_put_remark(out, style, TONE_WORSE, "Warning: the profile has no lines for this code");
    } else if (lcg_source_is_absent(search)) {
        lcg_put_remark(out, style, TONE_WORSE,
                       "Warning: the source was not found; give its folder with --root");
    } else if (search->error) {
        lcg_put_remark(out, style, TONE_WORSE, "Warning: cannot read the source %s: %s",
                       search->path ? search->path : "file",
                       search->error == ENOEXEC  ? "it is compiled"
                       : search->error == EINVAL ? "it is not a regular file"
                                                 : strerror(search->error));
    } else if (search->has_changed) {
        lcg_put_remark(out, style, TONE_WORSE,
                       "Warning: %s has changed since this code ran, so it is not shown. Give the "
                       "folder of the earlier source with --root",
                       search->path);
    } else {
        lcg_put_remark(out, style, TONE_FAINT, "Source: %s", search->path);
        if (length < last_line) {
            lcg_put_remark(out, style, TONE_WORSE,
                           "Warning: the source ends at line %u, but the profile reaches line %u; "
                           "it has changed, and the costs may be beside the wrong lines",
                           length, last_line);
        }
    }
}

/* Copies the marks that are of outdated functions, or the others. Returns how many. */
static uint32_t pick_marks(struct mark *picked, const struct annotation *self,
                           const struct annotated_file *file, const struct source_search *search,
                           bool is_outdated) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < file->mark_count; at++) {
        struct mark mark = self->marks.items[file->first_mark + at];
        if (lcg_is_outdated(search, self->summary.profile, mark.function) != is_outdated) {
            continue;
        }
        if (count > 0 && lcg_add_up_on_line(&picked[count - 1], &mark)) {
            picked[count - 1].cost += mark.cost;
        } else {
            picked[count++] = mark;
        }
    }
    return count;
}

static void put_file(struct output *out, const struct annotation *self,
                     const struct annotated_file *file) {
    struct style style = {NOTATION_TEXT, self->options->colour};
    struct mark *marks = lcg_array_new(file->mark_count, sizeof *marks);
    struct source_search search = {0};
    if (!marks) {
        lcg_output_fail(out);
        return;
    }
    lcg_put_heading(out, style, "%s: %s (%s)", file->path,
                    lcg_format_cost(lcg_summary_unit(&self->summary), file->cost).text,
                    lcg_format_share(file->cost, self->summary.total).text);
    if (lcg_names_a_file(file->path)) {
        search = file->copy ? lcg_source_at(&self->finder, file->string, file->copy)
                            : lcg_find_source(&self->finder, file->string);
    }
    uint32_t count = pick_marks(marks, self, file, &search, false);
    if (lcg_names_a_file(file->path)) {
        put_origin(out, style, &search, count > 0 ? marks[count - 1].line : 0);
    } else {
        lcg_put_remark(out, style, TONE_FAINT, "This code has no source file.");
    }
    if (count > 0) {
        lcg_put_listing(out, &self->summary, self->options, &search.source, marks, count);
    }
    if ((count = pick_marks(marks, self, file, &search, true)) > 0) {
        if (!search.has_changed) {
            lcg_put_remark(out, style, TONE_WORSE,
                           "Warning: these lines are of other versions of the file, which has "
                           "changed since they were loaded");
        }
        lcg_put_listing(out, &self->summary, self->options, &(struct source){0}, marks, count);
    }
    lcg_source_search_free(&search);
    free(marks);
}

static int compare_files(const void *context, uint32_t a, uint32_t b) {
    const struct annotated_file *files = context;
    int order = COMPARE(files[b].cost, files[a].cost);
    return order ? order : strcmp(files[a].path, files[b].path);
}

static void put_files(struct output *out, const struct annotation *self) {
    const struct annotate_options *options = self->options;
    struct style style = {NOTATION_TEXT, options->colour};
    uint32_t *order = lcg_sorted_ids(self->files.count, compare_files, self->files.items);
    uint32_t omitted = 0;
    if (!order) {
        lcg_output_fail(out);
        return;
    }
    lcg_put_profile_heading(out, style, &self->summary);
    bool is_heap = lcg_is_heap(self->summary.profile);
    if (is_heap) {
        lcg_put_holder_tree(out, style, &self->summary, options->threshold);
    }
    for (uint32_t at = 0; !is_heap && at < self->files.count && !out->error; at++) {
        const struct annotated_file *file = &self->files.items[order[at]];
        /* A file with no cost of its own may still hold the line that calls costly C code. */
        uint64_t cost = lcg_names_a_file(file->path) ? file->dearest_mark : file->cost;
        if (options->sources.count > 0 ? !file->named : cost == 0) {
            continue;
        }
        if (file->named ||
            lcg_reaches(file->dearest_mark, self->summary.total, options->threshold)) {
            put_file(out, self, file);
        } else {
            omitted++;
        }
    }
    if (omitted > 0) {
        lcg_put_char(out, '\n');
        lcg_put_remark(out, style, TONE_FAINT, "Files with no line at the threshold: %u", omitted);
    }
    free(order);
}

const char *lcg_annotate(struct output *out, const struct profile *profile,
                         const struct annotate_options *options) {
    struct annotation self = {.options = options};
    const char *lacking = NULL;
    if (lcg_summarise(&self.summary, profile, options->event) && add_marks(&self) &&
        lcg_source_finder_init(&self.finder, profile, options->roots.items, options->roots.count) &&
        share_out_marks(&self)) {
        for (uint32_t at = 0; !lacking && at < options->sources.count; at++) {
            const char *source = options->sources.items[at];
            char *wanted = lcg_direct_path(NULL, source);
            if (!wanted) {
                lcg_output_fail(out);
            }
            lacking = !wanted || name_files(&self, source, wanted) ? NULL : source;
            free(wanted);
        }
        if (!lacking) {
            put_files(out, &self);
        }
    } else {
        lcg_output_fail(out);
    }
    lcg_summary_free(&self.summary);
    lcg_strings_free(&self.paths);
    lcg_source_finder_free(&self.finder);
    free(self.files.items);
    free(self.file_of);
    free(self.marks.items);
    return lacking;
}
