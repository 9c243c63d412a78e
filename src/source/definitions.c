/*
 * Goes through the tokens once, and keeps a stack of the brackets and blocks that are open. It is
 * no parser, so syntax that it has never heard of does no harm. A function is named by its
 * statement, or by the target that it is assigned to, after those of the tables around it:
 *
 *   local M = { on = { hit = function() end } }      M.on.hit
 */
#include "source/definitions.h"

#include <stdlib.h>

#include "base/text.h"
#include "source/source.h"
#include "source/tokens.h"

enum { MAX_SCOPES = 256, MAX_CANDIDATES = 64 };

/* A piece of the text. `start` is NULL for none. */
struct span {
    const char *start, *end;
};

enum scope_kind { SCOPE_BLOCK, SCOPE_BRACKETS, SCOPE_TABLE, SCOPE_FUNCTION, SCOPE_SHORT_FUNCTION };

struct scope {
    enum scope_kind kind;
    bool is_assigned;    /* a table that is the value of the target in the scope around it */
    bool has_list;       /* of several targets, and then `first` is the first */
    uint32_t definition; /* for a function */
    uint64_t outer_hash;
    struct span path; /* the last thing like a.b["c"] */
    struct span first, target;
};

struct finder {
    struct definitions *found;
    struct span token, previous;
    uint32_t line;
    uint64_t hash; /* of the innermost function's tokens so far */
    uint32_t depth, functions;
    bool failed;
    struct scope scopes[MAX_SCOPES];
};

static bool is(struct span token, const char *text) {
    return token.start && *token.start == *text &&
           strlen(text) == (size_t)(token.end - token.start) &&
           memcmp(token.start, text, strlen(text)) == 0;
}

static bool is_any(struct span token, const char *const *texts) {
    for (; *texts && !is(token, *texts); texts++) {
    }
    return *texts != NULL;
}

#define IS_ANY(token, ...) is_any(token, (const char *const[]){__VA_ARGS__, NULL})

static struct span token_at(const char *text) {
    text = lcg_after_blanks(text);
    return (struct span){text, *text ? lcg_after_token(text) : text};
}

static bool is_word(struct span token) {
    return lcg_is_word_byte(*token.start) && (*token.start < '0' || *token.start > '9');
}

static void advance(struct finder *finder) {
    struct span token = finder->previous = finder->token;
    finder->hash = lcg_hash_bytes(finder->hash, token.start, (size_t)(token.end - token.start));
    finder->token = token_at(token.end);
    for (const char *at = token.start; at < finder->token.start;) {
        size_t line_break = lcg_line_break(at);
        finder->line += line_break > 0;
        at += MAX(line_break, 1);
    }
}

/* Appends a target to a name, spelling a["b"] as a.b. False if it does not fit. */
static bool append(char name[static MAX_DEFINED_NAME], struct span target) {
    size_t length = strlen(name);
    for (struct span token = token_at(target.start); token.start < target.end;
         token = token_at(token.end)) {
        struct span part = token, key = token_at(token.end);
        bool needs_dot = token.start == target.start && is_word(token);
        if (is(token, "[") && strchr("\"'", *key.start) && key.end - key.start > 2) {
            part = (struct span){key.start + 1, key.end - 1};
            token = token_at(key.end);
            needs_dot = true;
        }
        if (length + (size_t)(part.end - part.start) + 2 > MAX_DEFINED_NAME) {
            return false;
        }
        length += (size_t)sprintf(name + length, "%s%.*s", needs_dot && length > 0 ? "." : "",
                                  (int)(part.end - part.start), part.start);
    }
    return true;
}

/* Whether what comes now is the value of the target, as in `f = f or function`. */
static bool is_assigned(const struct finder *finder) {
    return finder->scopes[finder->depth].target.start && IS_ANY(finder->previous, "=", "or", "and");
}

/* A name that is too long loses the outer tables first. */
static void spell_target(const struct finder *finder, char name[static MAX_DEFINED_NAME]) {
    uint32_t outermost = finder->depth;
    for (; finder->scopes[outermost].is_assigned; outermost--) {
    }
    for (uint32_t at = outermost; at <= finder->depth; at++) {
        if (!append(name, finder->scopes[at].target)) {
            name[0] = '\0';
            at = outermost++;
        }
    }
}

static struct scope *open_scope(struct finder *finder, enum scope_kind kind) {
    struct scope scope = {kind, .is_assigned = kind == SCOPE_TABLE && is_assigned(finder)};
    if (finder->depth + 1 == MAX_SCOPES) { /* No VM takes that. */
        finder->found->is_unbalanced = true;
        finder->depth = 0;
    }
    finder->scopes[++finder->depth] = scope;
    return &finder->scopes[finder->depth];
}

static void close_scope(struct finder *finder) {
    const struct scope *scope = &finder->scopes[finder->depth];
    if (finder->depth == 0) {
        finder->found->is_unbalanced = true;
        return;
    }
    if (scope->kind >= SCOPE_FUNCTION) {
        struct definition *definition = &finder->found->all.items[scope->definition];
        definition->last_line = scope->kind == SCOPE_FUNCTION ? finder->line : 0;
        definition->text = MAX((uint32_t)finder->hash >> 1, 1);
        finder->hash = lcg_hash_word(scope->outer_hash, finder->hash);
        finder->functions--;
    }
    finder->depth--;
}

/* Reads up to the closing token, or for `x ->` up to `end`. */
static uint32_t count_parameters(struct finder *finder, const char *end) {
    uint32_t count = 0;
    for (; *finder->token.start && (end ? finder->token.start < end : !is(finder->token, ")"));
         advance(finder)) {
        count +=
            is_word(finder->token) && (IS_ANY(finder->previous, "(", ",", "|") ||
                                       (end && count == 0 && !IS_ANY(finder->previous, "..", ".")));
    }
    return count;
}

/* Reads a function's head. `short_end` is where that of a short function ends, or NULL. */
static void open_function(struct finder *finder, const char *short_end) {
    struct definition definition = {finder->line, .text = 1, .is_nested = finder->functions > 0};
    char name[MAX_DEFINED_NAME] = "";
    if (is_assigned(finder)) {
        spell_target(finder, name);
    }
    if (!short_end) {
        advance(finder);
        struct span own = {finder->token.start, NULL};
        for (; is_word(finder->token) || IS_ANY(finder->token, ".", ":"); advance(finder)) {
            definition.parameters += is(finder->token, ":");
            own.end = finder->token.end;
        }
        if (own.end && (name[0] = '\0', !append(name, own))) {
            name[0] = '\0';
        }
    }
    struct scope *scope = open_scope(finder, short_end ? SCOPE_SHORT_FUNCTION : SCOPE_FUNCTION);
    scope->definition = finder->found->all.count;
    scope->outer_hash = finder->hash;
    finder->hash = 0;
    finder->functions++;
    definition.parameters_line = finder->line;
    definition.parameters += count_parameters(finder, short_end);
    definition.name =
        lcg_intern_text(&finder->found->names, name + (lcg_starts_with(name, "_G.") ? 3 : 0));
    finder->failed = definition.name == NONE || !ARRAY_PUSH(finder->found->all, definition);
    if (!short_end) {
        advance(finder);
    }
}

/* Begins a path with a piece, or adds that to the path which it touches. */
static void follow_path(struct finder *finder, struct span piece, bool may_continue) {
    struct scope *scope = &finder->scopes[finder->depth];
    if (may_continue && scope->path.start && scope->path.end == finder->previous.end) {
        scope->path.end = piece.end;
    } else if (!is(piece, ".")) {
        scope->path = piece;
        scope->has_list &= IS_ANY(finder->previous, ",", ".");
    }
}

static void note_assigned(struct finder *finder, const struct scope *scope) {
    if (scope->target.start && scope->kind == SCOPE_BLOCK && finder->functions == 0) {
        struct span word = token_at(scope->target.start);
        finder->failed |= lcg_intern(&finder->found->assigned, word.start,
                                     (size_t)(word.end - word.start)) == NONE;
    }
}

static void take_token(struct finder *finder) {
    struct scope *scope = &finder->scopes[finder->depth];
    struct span token = finder->token, next = token_at(token.end);
    struct span path = scope->path.end == finder->previous.end ? scope->path : (struct span){0};
    if (is(token, "=")) {
        scope->target = scope->has_list ? scope->first : path;
        scope->has_list = false;
        note_assigned(finder, scope);
    } else if (IS_ANY(token, ",", ";")) {
        /* In `a, b = function` the function is a's, and in `{ a, b = function` it is b's. */
        scope->first = scope->has_list ? scope->first : path;
        scope->has_list = is(token, ",") && scope->kind != SCOPE_TABLE;
        scope->target.start = NULL;
    } else if (is(token, "[") && *next.start && is(token_at(next.end), "]")) {
        bool is_key = scope->kind == SCOPE_TABLE && IS_ANY(finder->previous, "{", ",", ";");
        follow_path(finder, (struct span){token.start, token_at(next.end).end}, true);
        scope->path.start = path.start || is_key ? scope->path.start : NULL;
        advance(finder);
        advance(finder);
    } else if (is(token, "<") && IS_ANY(next, "const", "close") && is(token_at(next.end), ">")) {
        advance(finder);
        advance(finder);
        finder->token = (struct span){finder->token.end, finder->token.end};
        advance(finder);
        finder->previous = path.start ? path : finder->previous; /* as if it were not there */
        return;
    } else if (IS_ANY(token, "(", "[", "{")) {
        open_scope(finder, is(token, "{") ? SCOPE_TABLE : SCOPE_BRACKETS);
    } else if (IS_ANY(token, "do", "if", "repeat")) {
        open_scope(finder, SCOPE_BLOCK);
    } else if (IS_ANY(token, ")", "]", "}", "end", "until")) {
        close_scope(finder);
        finder->scopes[finder->depth].target.start =
            is(token, "until") ? NULL : finder->scopes[finder->depth].target.start;
    } else if (IS_ANY(token, "return", "while", "elseif", "in")) {
        scope->target.start = NULL;
    } else if (is_word(token) || is(token, ".")) {
        follow_path(finder, token, is(token, ".") || is(finder->previous, "."));
    }
    advance(finder);
}

/* The end of an expression is hard to know, and the end of its line is near enough for a digest. */
static bool ends_short_function(const struct finder *finder) {
    const struct scope *scope = &finder->scopes[finder->depth];
    return scope->kind == SCOPE_SHORT_FUNCTION &&
           (IS_ANY(finder->token, ",", ";", ")", "]", "}", "end", "local") ||
            !*finder->token.start ||
            finder->line > finder->found->all.items[scope->definition].parameters_line);
}

bool lcg_find_definitions(struct definitions *found, const char *text) {
    struct finder *finder = malloc(sizeof *finder);
    if (!finder) {
        return false;
    }
    memset(finder, 0, offsetof(struct finder, scopes) + sizeof finder->scopes[0]);
    finder->found = found;
    finder->line = 1;
    finder->token = (struct span){text, text};
    for (advance(finder); !finder->failed;) {
        const char *short_end = lcg_after_short_head(finder->token.start);
        if (ends_short_function(finder)) {
            close_scope(finder);
        } else if (!*finder->token.start) {
            break;
        } else if (short_end || is(finder->token, "function")) {
            open_function(finder, short_end);
        } else {
            take_token(finder);
        }
    }
    found->is_unbalanced |= finder->depth > 0;
    bool ok = !finder->failed;
    free(finder);
    return ok;
}

void lcg_definitions_free(struct definitions *found) {
    free(found->all.items);
    lcg_strings_free(&found->names);
    lcg_strings_free(&found->assigned);
    *found = (struct definitions){0};
}

static bool fits(const struct definitions *found, const struct definition *definition,
                 struct signature signature) {
    return (definition->line == signature.line || definition->parameters_line == signature.line) &&
           (definition->parameters == signature.parameters || signature.parameters == NONE) &&
           (definition->last_line == signature.last_line || definition->last_line == 0 ||
            found->is_unbalanced);
}

static uint32_t first_from_line(const struct definitions *found, uint32_t line) {
    uint32_t low = 0, high = found->all.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (found->all.items[middle].parameters_line < line) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct defined lcg_look_up_definition(const struct definitions *found, struct signature signature) {
    const struct definition *all = found->all.items, *fitting[MAX_CANDIDATES];
    struct defined defined = {.twins = 1};
    uint32_t first = first_from_line(found, signature.line), count = 0;
    for (uint32_t at = first; at < found->all.count && all[at].line <= signature.line; at++) {
        if (at - first == MAX_CANDIDATES) {
            return defined;
        }
        fitting[count] = &all[at];
        count += fits(found, &all[at], signature);
    }
    if (count > 0) {
        defined = (struct defined){lcg_string(&found->names, fitting[0]->name), fitting[0]->text, 1,
                                   count == 1 && !fitting[0]->is_nested};
    }
    for (uint32_t at = 1; at < count; at++) {
        uint32_t twins = 1;
        for (uint32_t earlier = 0; earlier < at; earlier++) {
            twins += fitting[earlier]->text == fitting[at]->text;
        }
        defined.twins = MAX(defined.twins, twins);
        defined.name = fitting[at]->name == fitting[0]->name ? defined.name : NULL;
        defined.text = fitting[at]->text == fitting[0]->text ? defined.text : 0;
    }
    return defined;
}
