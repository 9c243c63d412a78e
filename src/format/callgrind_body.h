/* What the readers of a callgrind file's costs, names and comments share. */
#ifndef LCG_FORMAT_CALLGRIND_BODY_H
#define LCG_FORMAT_CALLGRIND_BODY_H

#include "format/callgrind_reader.h"

enum name_space { OBJECTS, FILES, FUNCTIONS };

/* What a compressed name stands for, and the function that it last meant. */
struct alias {
    uint32_t text, function;
    uint32_t line, twin, context, name_length, level; /* from `#lcg function` */
    struct origin origin;
    bool spelt, detailed, resolved;
    uint32_t file, object;
};

struct body {
    struct callgrind_reader reader;
    struct table aliases; /* number, name space */
    ARRAY(uint32_t) stacks;
    uint64_t stack_totals[MAX_EVENTS]; /* if these fit, so does any sum that is made of stacks */
    ARRAY(uint32_t) labels;
    uint64_t labelled_totals[MAX_EVENTS]; /* likewise */
    uint32_t parts, timelines;            /* in the file, which may join several profiles */
    uint32_t last_frame;
    uint64_t positions[MAX_POSITIONS];
    struct place place;
    uint32_t object, function_file, unknown;
    uint32_t callee, callee_file, callee_object; /* NONE unless given for the next call */
    uint64_t calls;
    bool in_call;
    bool is_resumed; /* the next edge has no calls, whatever it says */
};

/* All of these return false, NULL or NONE after rejecting the line. */

/* callgrind_names.c */

struct alias *lcg_alias_of(struct body *body, enum name_space space, uint64_t number);

/* Reads "name", "(1) name" or "(1)". A plain name is put in `plain`. */
struct alias *lcg_read_name(struct body *body, enum name_space space, char *text,
                            struct alias *plain);
bool lcg_read_path(struct body *body, enum name_space space, char *text, uint32_t *path);
bool lcg_read_function(struct body *body, char *text, uint32_t file, uint32_t object, uint32_t *id);

/* The function that a compressed name last meant. */
uint32_t lcg_function_numbered(struct body *body, uint64_t number);

bool lcg_read_stack_number(struct body *body, char **text, uint32_t *stack);

/* callgrind_comments.c */

bool lcg_read_comment(struct body *body, char *line);

#endif
