/* Splits a line into tokens, and reads each `function` on it with the name before or after. */
#include "source/definitions.h"

#include "base/hash.h"
#include "source/tokens.h"

enum { MAX_TOKENS = 256 };

struct token {
    const char *text;
    size_t length;
};

struct tokens {
    struct token items[MAX_TOKENS];
    int count;
};

/* False if the line has more tokens than fit. */
static bool split(struct tokens *tokens, const char *text) {
    for (tokens->count = 0; text;) {
        text += strspn(text, " \t\f\v");
        if (!*text) {
            break;
        }
        if (text[0] == '-' && text[1] == '-') {
            text = lcg_after_long_brackets(text + 2);
            continue;
        }
        if (tokens->count == MAX_TOKENS) {
            return false;
        }
        const char *end = lcg_after_token(text);
        tokens->items[tokens->count++] = (struct token){text, (size_t)(end - text)};
        text = end;
    }
    return true;
}

static bool is(const struct tokens *tokens, int at, const char *text) {
    return at >= 0 && at < tokens->count && tokens->items[at].length == strlen(text) &&
           memcmp(tokens->items[at].text, text, tokens->items[at].length) == 0;
}

static bool is_name(const struct tokens *tokens, int at) {
    if (at < 0 || at >= tokens->count) {
        return false;
    }
    char first = tokens->items[at].text[0];
    return lcg_is_word_byte(first) && !(first >= '0' && first <= '9') && !is(tokens, at, "end");
}

/* The first token of an assignment's target, such as a.b["c"], that ends at `last`; or -1. */
static int target_start(const struct tokens *tokens, int last) {
    for (int at = last;;) {
        if (is(tokens, at, "]") && is(tokens, at - 2, "[")) {
            if (!is_name(tokens, at - 3) && !is(tokens, at - 3, "]")) {
                return at - 2;
            }
            at -= 3;
        } else if (!is_name(tokens, at)) {
            return at == last ? -1 : at + 2;
        } else if (is(tokens, at - 1, ".")) {
            at -= 2;
        } else {
            return at;
        }
    }
}

/* Joins tokens into a name, spelling a["b"] as a.b. A name that does not fit stays empty. */
static void join(char *name, const struct tokens *tokens, int first, int last) {
    size_t length = 0;
    for (int at = first; at <= last; at++) {
        struct token token = tokens->items[at];
        bool quoted = is(tokens, at, "[") && at + 2 <= last && tokens->items[at + 1].length > 2 &&
                      strchr("\"'", tokens->items[at + 1].text[0]);
        if (quoted) {
            token =
                (struct token){tokens->items[at + 1].text + 1, tokens->items[at + 1].length - 2};
            at += 2;
        }
        if (length + token.length + 2 > MAX_DEFINED_NAME) {
            name[0] = '\0';
            return;
        }
        if (quoted && length > 0) {
            name[length++] = '.';
        }
        memcpy(name + length, token.text, token.length);
        length += token.length;
    }
    name[length] = '\0';
}

/* In `a, b = function` the function is a's; in `{ x = y, b = function` it is b's. */
static void name_from_assignment(char *name, const struct tokens *tokens, int equals) {
    int last = equals - 1;
    if (is(tokens, last, ">") && is(tokens, last - 2, "<")) { /* local f <const> = */
        last -= 3;
    }
    int first = target_start(tokens, last), head = first, head_last = last;
    while (head > 0 && is(tokens, head - 1, ",")) {
        head_last = head - 2;
        head = target_start(tokens, head_last);
    }
    bool after_operator =
        is(tokens, head - 1, "and") || is(tokens, head - 1, "or") || is(tokens, head - 1, "not");
    bool begins_statement = head == 0 || (is_name(tokens, head - 1) && !after_operator) ||
                            is(tokens, head - 1, "end") || is(tokens, head - 1, ";");
    if (head >= 0 && begins_statement) {
        join(name, tokens, head, head_last);
    } else if (first >= 0) {
        join(name, tokens, first, last);
    }
}

static void find_name(char *name, const struct tokens *tokens, int keyword) {
    int last = keyword + 1;
    if (is_name(tokens, last)) {
        while ((is(tokens, last + 1, ".") || is(tokens, last + 1, ":")) &&
               is_name(tokens, last + 2)) {
            last += 2;
        }
        join(name, tokens, keyword + 1, last);
    } else if (is(tokens, keyword - 1, "=")) {
        name_from_assignment(name, tokens, keyword - 1);
    }
}

static uint32_t count_parameters(const struct tokens *tokens, int at) {
    uint32_t count = 0;
    for (; at < tokens->count && !is(tokens, at, "("); at++) {
        count += is(tokens, at, ":");
    }
    for (; at < tokens->count && !is(tokens, at, ")"); at++) {
        count += is_name(tokens, at);
    }
    return at < tokens->count ? count : NONE;
}

/* From the parameters to the matching `end`. */
static uint64_t hash_text(const struct tokens *tokens, int at) {
    for (; at < tokens->count && !is(tokens, at, "("); at++) {
    }
    uint64_t hash = 0;
    for (int depth = 1; at < tokens->count; at++) {
        hash = lcg_hash_bytes(hash, tokens->items[at].text, tokens->items[at].length);
        depth += is(tokens, at, "function") || is(tokens, at, "do") || is(tokens, at, "if");
        depth -= is(tokens, at, "end");
        if (depth == 0) {
            return hash | 1;
        }
    }
    return 0;
}

void lcg_find_definitions(struct definitions *found, const char *line) {
    struct tokens tokens;
    found->count = 0;
    found->cut = !split(&tokens, line);
    for (int at = 0; at < tokens.count; at++) {
        if (!is(&tokens, at, "function")) {
            continue;
        }
        if (found->count == MAX_DEFINITIONS) {
            found->cut = true;
            return;
        }
        struct definition *definition = &found->items[found->count++];
        definition->name[0] = '\0';
        find_name(definition->name, &tokens, at);
        definition->text_hash = hash_text(&tokens, at);
        definition->parameters = count_parameters(&tokens, at);
    }
}

uint32_t lcg_count_identical(const struct definitions *found) {
    uint32_t most = 1;
    for (uint32_t first = 0; first < found->count; first++) {
        uint32_t same = 0;
        for (uint32_t other = first; other < found->count && found->items[first].text_hash;
             other++) {
            same += found->items[other].text_hash == found->items[first].text_hash;
        }
        most = MAX(most, same);
    }
    return most;
}
