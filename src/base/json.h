/* A streaming JSON writer. Its output is also safe inside an HTML script element. */
#ifndef LCG_BASE_JSON_H
#define LCG_BASE_JSON_H

#include "base/output.h"

/* Set `out` and zero the rest. In each call `key` is NULL for an item of an array. */
struct json {
    struct output *out;
    bool needs_comma;
};

/* The bracket is '{' or '[', and then '}' or ']'. */
void lcg_json_open(struct json *json, const char *key, char bracket);
void lcg_json_close(struct json *json, char bracket);

/* NULL gives null. A byte that is not valid UTF-8 becomes the four characters \xHH. */
void lcg_json_text(struct json *json, const char *key, const char *text);
void lcg_json_count(struct json *json, const char *key, uint64_t count);
void lcg_json_counts(struct json *json, const uint64_t *items, uint32_t count);

void lcg_json_real(struct json *json, const char *key, double finite_number);

/* Writes `plus` less `minus`, which may be negative. */
void lcg_json_difference(struct json *json, const char *key, uint64_t plus, uint64_t minus);

/* For true, false, null or a number that is already spelt. */
void lcg_json_literal(struct json *json, const char *key, const char *literal);

/* Adds a text to a list. It fits the callbacks that give texts. */
void lcg_json_item(void *json, const char *text);

#endif
