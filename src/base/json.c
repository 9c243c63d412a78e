/* Writes JSON values, with every text escaped for JSON and for HTML alike. */
#include "base/json.h"

#include "base/text.h"

static void put_string(struct output *out, const char *text) {
    lcg_put_char(out, '"');
    const char *unwritten = text;
    while (*text) {
        uint32_t code;
        size_t length = lcg_utf8_decode(text, &code);
        if (length > 0 && !lcg_is_control(code) && code != '"' && code != '\\' && code != '<') {
            text += length;
            continue;
        }
        lcg_put_bytes(out, unwritten, (size_t)(text - unwritten));
        if (length == 0) {
            lcg_printf(out, "\\\\x%02x", (unsigned char)*text);
        } else if (code == '"' || code == '\\' || code == '\n') {
            lcg_printf(out, "\\%c", code == '\n' ? 'n' : (int)code);
        } else {
            lcg_printf(out, "\\u%04x", (unsigned)code);
        }
        unwritten = text += MAX(length, 1);
    }
    lcg_put_bytes(out, unwritten, (size_t)(text - unwritten));
    lcg_put_char(out, '"');
}

static void begin_value(struct json *json, const char *key) {
    if (json->needs_comma) {
        lcg_put_char(json->out, ',');
    }
    if (key) {
        put_string(json->out, key);
        lcg_put_char(json->out, ':');
    }
    json->needs_comma = true;
}

void lcg_json_open(struct json *json, const char *key, char bracket) {
    begin_value(json, key);
    lcg_put_char(json->out, bracket);
    json->needs_comma = false;
}

void lcg_json_close(struct json *json, char bracket) {
    lcg_put_char(json->out, bracket);
    json->needs_comma = true;
}

void lcg_json_text(struct json *json, const char *key, const char *text) {
    lcg_json_literal(json, key, text ? "" : "null");
    if (text) {
        put_string(json->out, text);
    }
}

void lcg_json_count(struct json *json, const char *key, uint64_t count) {
    lcg_json_difference(json, key, count, 0);
}

void lcg_json_difference(struct json *json, const char *key, uint64_t plus, uint64_t minus) {
    lcg_json_literal(json, key, plus < minus ? "-" : "");
    lcg_put_number(json->out, plus < minus ? minus - plus : plus - minus);
}

void lcg_json_literal(struct json *json, const char *key, const char *literal) {
    begin_value(json, key);
    lcg_put(json->out, literal);
}

void lcg_json_item(void *json, const char *text) {
    lcg_json_text(json, NULL, text);
}

void lcg_json_real(struct json *json, const char *key, double finite_number) {
    lcg_json_literal(json, key, "");
    lcg_put_real(json->out, finite_number);
}

void lcg_json_counts(struct json *json, const uint64_t *items, uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        lcg_json_count(json, NULL, items[at]);
    }
}
