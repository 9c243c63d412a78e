/* Gathers each file's costs and calls by line, and chooses the files to list. */
#include "report/annotate.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/heading.h"
#include "report/listing.h"
#include "report/places.h"
#include "report/rows.h"
#include "report/source_search.h"

struct annotated_file {
    const char *path;
    const char *copy; /* where the user says that it is now, or NULL */
    uint64_t cost, dearest_mark;
    uint32_t first_mark, mark_count;
    bool named;
};

struct annotation {
    const struct annotate_options *options;
    struct summary summary;
    struct strings paths;
    ARRAY(struct annotated_file) files; /* by id in `paths` */
    uint32_t *file_of;                  /* by the profile's string id: an id in `paths`, plus one */
    struct table index;                 /* its row n belongs to mark n, until they are sorted */
    ARRAY(struct mark) marks;
};

/* NONE when memory runs out. */
static uint32_t file_for(struct annotation *self, uint32_t string) {
    if (self->file_of[string] == 0) {
        const char *path = lcg_tidy_path(lcg_text(self->summary.profile, string));
        uint32_t id = lcg_intern_text(&self->paths, *path ? path : FILE_UNKNOWN);
        if (id == NONE || (id == self->files.count &&
                           !ARRAY_PUSH(self->files, (struct annotated_file){
                                                        .path = lcg_string(&self->paths, id)}))) {
            return NONE;
        }
        self->file_of[string] = id + 1;
    }
    return self->file_of[string] - 1;
}

static bool add_mark(struct annotation *self, struct place place, struct mark mark) {
    mark.file = file_for(self, place.file);
    mark.line = place.line;
    struct key key = KEY(mark.file, mark.line, mark.callee, mark.recursive);
    uint32_t at = mark.file == NONE ? NONE : lcg_table_add(&self->index, key);
    if (at == NONE || at == self->marks.count) {
        return at != NONE && ARRAY_PUSH(self->marks, mark);
    }
    struct mark *held = &self->marks.items[at];
    held->cost += MIN(mark.cost, UINT64_MAX - held->cost);
    held->calls += MIN(mark.calls, UINT64_MAX - held->calls);
    return true;
}

static bool add_marks(struct annotation *self) {
    const struct profile *profile = self->summary.profile;
    uint32_t event = self->summary.event;
    self->file_of = lcg_array_new(profile->strings.all.count, sizeof *self->file_of);
    bool added = self->file_of != NULL;
    for (uint32_t at = 0; added && at < profile->lines.count; at++) {
        struct mark mark = {.callee = NONE, .cost = lcg_table_row(&profile->lines, at)[event]};
        added = add_mark(self, lcg_line_at(profile, at), mark);
    }
    for (uint32_t at = 0; added && at < profile->edges.count; at++) {
        struct call edge = lcg_edge_at(profile, at);
        const uint64_t *values = lcg_table_row(&profile->edges, at);
        bool recursive = edge.caller == edge.callee;
        added = add_mark(self, lcg_call_site(edge),
                         (struct mark){.callee = edge.callee,
                                       .cost = recursive ? 0 : values[EDGE_COSTS + event],
                                       .calls = values[EDGE_CALLS],
                                       .recursive = recursive});
    }
    for (uint32_t at = 0; added && at < self->marks.count; at++) {
        struct mark *mark = &self->marks.items[at];
        if (mark->callee != NONE) {
            mark->cost = lcg_cost_of_calls(&self->summary, mark->callee, mark->cost);
        }
    }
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
    return order || x->callee == NONE ? order : COMPARE(rank[x->callee], rank[y->callee]);
}

static bool share_out_marks(struct annotation *self) {
    uint32_t *order = lcg_sorted_ids(self->marks.count, compare_marks, self);
    struct mark *sorted = order ? lcg_array_new(self->marks.count, sizeof *sorted) : NULL;
    for (uint32_t at = 0; sorted && at < self->marks.count; at++) {
        struct mark mark = sorted[at] = self->marks.items[order[at]];
        struct annotated_file *file = &self->files.items[mark.file];
        if (file->mark_count++ == 0) {
            file->first_mark = at;
        }
        file->cost += mark.callee == NONE ? mark.cost : 0;
        file->dearest_mark = MAX(file->dearest_mark, mark.cost);
    }
    if (sorted) {
        free(self->marks.items);
        self->marks.items = sorted;
    }
    free(order);
    return sorted != NULL;
}

static bool ends_in_path(const char *path, const char *ending) {
    size_t length = strlen(path), wanted = strlen(ending);
    return length > wanted && lcg_ends_with(path, ending) && path[length - wanted - 1] == '/';
}

/* The same path wins; then those that end in `source`; then the longest that `source` ends in. */
static bool name_files(struct annotation *self, const char *source) {
    const char *wanted = lcg_tidy_path(source);
    uint32_t same = lcg_strings_find(&self->paths, wanted, strlen(wanted));
    if (same != NONE) {
        return self->files.items[same].named = true;
    }
    struct annotated_file *longest = NULL;
    bool found = false;
    for (uint32_t id = 0; id < self->files.count; id++) {
        struct annotated_file *file = &self->files.items[id];
        if (ends_in_path(file->path, wanted)) {
            found = file->named = true;
        } else if (ends_in_path(wanted, file->path) &&
                   (!longest || strlen(file->path) > strlen(longest->path))) {
            longest = file;
        }
    }
    if (!found && longest) {
        longest->copy = source;
        found = longest->named = true;
    }
    return found;
}

static void put_origin(struct output *out, struct style style, const struct source_search *search,
                       uint32_t last_line) {
    uint32_t length = search->source.lines.count;
    if (lcg_source_is_absent(search)) {
        lcg_put_remark(out, style, TONE_WORSE,
                       "Warning: the source was not found; give its folder with --root");
    } else if (search->error) {
        lcg_put_remark(out, style, TONE_WORSE, "Warning: cannot read the source %s: %s",
                       search->path ? search->path : "file",
                       search->error == ENOEXEC  ? "it is compiled"
                       : search->error == EINVAL ? "it is not a regular file"
                                                 : strerror(search->error));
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

static void put_file(struct output *out, const struct annotation *self,
                     const struct annotated_file *file) {
    struct style style = {NOTATION_TEXT, self->options->colour};
    const struct mark *marks = self->marks.items + file->first_mark;
    struct source_search search = {0};
    lcg_put_heading(out, style, "%s: %s (%s)", file->path, lcg_format_count(file->cost).text,
                    lcg_format_share(file->cost, self->summary.total).text);
    if (lcg_names_a_file(file->path)) {
        struct patterns roots = self->options->roots;
        search = file->copy ? lcg_source_at(file->copy)
                            : lcg_search_source(self->summary.profile, file->path, roots.items,
                                                roots.count);
        put_origin(out, style, &search, marks[file->mark_count - 1].line);
    } else {
        lcg_put_remark(out, style, TONE_FAINT, "This code has no source file.");
    }
    lcg_put_listing(out, &self->summary, self->options, &search.source, marks, file->mark_count);
    lcg_source_search_free(&search);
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
    for (uint32_t at = 0; at < self->files.count && !out->error; at++) {
        const struct annotated_file *file = &self->files.items[order[at]];
        if (options->sources.count > 0 ? !file->named : file->cost == 0) {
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
    struct annotation self = {.options = options, .index.width = 1};
    const char *lacking = NULL;
    if (lcg_summarise(&self.summary, profile, options->event) && add_marks(&self) &&
        share_out_marks(&self)) {
        for (uint32_t at = 0; !lacking && at < options->sources.count; at++) {
            const char *source = options->sources.items[at];
            lacking = name_files(&self, source) ? NULL : source;
        }
        if (!lacking) {
            put_files(out, &self);
        }
    } else {
        lcg_output_fail(out);
    }
    lcg_summary_free(&self.summary);
    lcg_strings_free(&self.paths);
    lcg_table_free(&self.index);
    free(self.files.items);
    free(self.file_of);
    free(self.marks.items);
    return lacking;
}
