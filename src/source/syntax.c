/* A recursive-descent parser of Lua that builds nothing, and only accepts or rejects. */
#include "source/syntax.h"

#include <string.h>

#include "base/text.h"
#include "source/tokens.h"

enum { MAX_NESTING = 200 }; /* Lua's own limit */

#define KEYWORDS                                                                                   \
    "and break do else elseif end false for function if in local nil not or repeat return then "   \
    "true until while"
#define BINARY_OPERATORS "+ - * / // % ^ .. == ~= < <= > >= & | ~ << >> and or"

/* After a failure there are no more tokens, which ends every loop. */
struct parser {
    const char *token;
    size_t length;
    int nesting;
    bool failed;
    struct syntax found;
};

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_number(const char *text) {
    return is_digit(text[*text == '.']);
}

static size_t length_of_token(const char *text) {
    const char *end = text + 1;
    if (is_number(text)) {
        const char *exponents = *end == 'x' || *end == 'X' ? "pP" : "eE";
        while (lcg_is_word_byte(*end) || *end == '.' ||
               ((*end == '+' || *end == '-') && strchr(exponents, end[-1]))) {
            end++;
        }
        return (size_t)(end - text);
    }
    return !*text                                   ? 0
           : lcg_starts_with(text, "...")           ? 3
           : strchr(":/<>", *text) && *end == *text ? 2
                                                    : (size_t)(lcg_after_token(text) - text);
}

static void advance(struct parser *parser) {
    parser->token = lcg_after_blanks(parser->token + parser->length);
    parser->length = length_of_token(parser->token);
}

static void fail(struct parser *parser) {
    if (!parser->failed) {
        parser->found.ran_out = parser->length == 0;
    }
    parser->failed = true;
    parser->token = "";
    parser->length = 0;
}

/* Spaces separate the choices. */
static bool is_at(const struct parser *parser, const char *choices) {
    for (size_t length; *choices; choices += length + (choices[length] == ' ')) {
        length = strcspn(choices, " ");
        if (length == parser->length && memcmp(choices, parser->token, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool advance_if(struct parser *parser, bool matches) {
    if (matches) {
        advance(parser);
    }
    return matches;
}

static bool take(struct parser *parser, const char *choices) {
    return advance_if(parser, is_at(parser, choices));
}

static bool take_name(struct parser *parser) {
    return advance_if(parser, lcg_is_word_byte(*parser->token) && !is_digit(*parser->token) &&
                                  !is_at(parser, KEYWORDS));
}

static bool take_string(struct parser *parser) {
    char first = *parser->token;
    bool is_quoted = first == '"' || first == '\'';
    return advance_if(parser, parser->length > 1 && (is_quoted || first == '[') &&
                                  parser->token[parser->length - 1] == (is_quoted ? first : ']'));
}

static void require(struct parser *parser, bool taken) {
    if (!taken) {
        fail(parser);
    }
}

static void expect(struct parser *parser, const char *choices) {
    require(parser, take(parser, choices));
}

/* Whether the token after this one is among the choices. */
static bool is_before(struct parser parser, const char *choices) {
    advance(&parser);
    return is_at(&parser, choices);
}

/* NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it. */
static void block(struct parser *parser);
static void expression(struct parser *parser);

static void expressions(struct parser *parser) {
    do {
        expression(parser);
    } while (take(parser, ","));
}

static void function_body(struct parser *parser) {
    parser->found.has_code = true;
    expect(parser, "(");
    while (take_name(parser) || take(parser, "... ,")) {
    }
    expect(parser, ")");
    block(parser);
    expect(parser, "end");
}

static void do_block(struct parser *parser) {
    expect(parser, "do");
    block(parser);
    expect(parser, "end");
}

static void short_function(struct parser *parser) {
    parser->length = (size_t)(lcg_after_short_head(parser->token) - parser->token);
    advance(parser);
    (is_at(parser, "do") ? do_block : expression)(parser);
}

static bool take_table(struct parser *parser) {
    if (!take(parser, "{")) {
        return false;
    }
    for (bool more = true; more && !is_at(parser, "}"); more = take(parser, ", ;")) {
        if (take(parser, "[")) {
            expression(parser);
            expect(parser, "]");
            expect(parser, "=");
        } else if (is_before(*parser, "=") && take_name(parser)) {
            advance(parser);
        }
        expression(parser);
    }
    expect(parser, "}");
    return true;
}

static bool take_arguments(struct parser *parser) {
    if (!take(parser, "(")) {
        return take_string(parser) || take_table(parser);
    }
    if (!is_at(parser, ")")) {
        expressions(parser);
    }
    expect(parser, ")");
    return true;
}

/* Returns whether it ends in a call. */
static bool prefix_expression(struct parser *parser) {
    if (!take_name(parser)) {
        expect(parser, "(");
        expression(parser);
        expect(parser, ")");
    }
    for (bool is_call = false;;) {
        if (take(parser, ".")) {
            require(parser, take_name(parser));
            is_call = false;
        } else if (take(parser, "[")) {
            expression(parser);
            expect(parser, "]");
            is_call = false;
        } else if (take(parser, ":")) {
            require(parser, take_name(parser) && take_arguments(parser));
            is_call = true;
        } else if (take_arguments(parser)) {
            is_call = true;
        } else {
            return is_call;
        }
    }
}

static void expression(struct parser *parser) {
    require(parser, ++parser->nesting <= MAX_NESTING);
    for (bool more = !parser->failed; more; more = take(parser, BINARY_OPERATORS)) {
        while (take(parser, "not - # ~")) {
        }
        if (take(parser, "function")) {
            function_body(parser);
        } else if (lcg_after_short_head(parser->token)) {
            short_function(parser);
        } else if (!take(parser, "nil true false ...") &&
                   !advance_if(parser, is_number(parser->token)) && !take_string(parser) &&
                   !take_table(parser)) {
            prefix_expression(parser);
        }
    }
    parser->nesting--;
}

static void attribute(struct parser *parser) {
    if (take(parser, "<")) {
        require(parser, take_name(parser));
        expect(parser, ">");
    }
}

static void names(struct parser *parser) {
    attribute(parser);
    do {
        require(parser, take_name(parser) || take(parser, "*"));
        attribute(parser);
    } while (take(parser, ","));
}

static void function_statement(struct parser *parser) {
    do {
        require(parser, take_name(parser));
    } while (take(parser, ". :"));
    function_body(parser);
}

static void declaration(struct parser *parser) {
    if (take(parser, "function")) {
        function_statement(parser);
        return;
    }
    names(parser);
    if (take(parser, "=")) {
        expressions(parser);
    }
}

static void branches(struct parser *parser) {
    do {
        expression(parser);
        expect(parser, "then");
        block(parser);
    } while (take(parser, "elseif"));
    if (take(parser, "else")) {
        block(parser);
    }
    expect(parser, "end");
}

/* `goto` and `global` are names in the older versions. */
static bool take_new_keyword(struct parser *parser, const char *keyword) {
    return is_at(parser, keyword) && !is_before(*parser, "= , . : [ ( {") && take(parser, keyword);
}

static void call_or_assignment(struct parser *parser) {
    if (!prefix_expression(parser)) {
        while (take(parser, ",")) {
            prefix_expression(parser);
        }
        expect(parser, "=");
        expressions(parser);
    }
}

static void statement(struct parser *parser) {
    parser->found.has_code |= is_at(parser, "local if for while repeat");
    if (take(parser, "local") || take_new_keyword(parser, "global")) {
        declaration(parser);
    } else if (take(parser, "function")) {
        function_statement(parser);
    } else if (take(parser, "if")) {
        branches(parser);
    } else if (is_at(parser, "do")) {
        do_block(parser);
    } else if (take(parser, "while")) {
        expression(parser);
        do_block(parser);
    } else if (take(parser, "for")) {
        names(parser);
        expect(parser, "= in");
        expressions(parser);
        do_block(parser);
    } else if (take(parser, "repeat")) {
        block(parser);
        expect(parser, "until");
        expression(parser);
    } else if (take(parser, "::")) {
        require(parser, take_name(parser) && take(parser, "::"));
    } else if (take_new_keyword(parser, "goto")) {
        require(parser, take_name(parser));
    } else if (!take(parser, "; break")) {
        call_or_assignment(parser);
    }
}

static bool is_at_block_end(const struct parser *parser) {
    return parser->length == 0 || is_at(parser, "end else elseif until");
}

static void block(struct parser *parser) {
    require(parser, ++parser->nesting <= MAX_NESTING);
    while (!is_at_block_end(parser) && !is_at(parser, "return")) {
        statement(parser);
    }
    if (take(parser, "return")) {
        if (!is_at_block_end(parser) && !is_at(parser, ";")) {
            expressions(parser);
        }
        take(parser, ";");
    }
    parser->nesting--;
}
/* NOLINTEND(misc-no-recursion) */

struct syntax lcg_check_syntax(const char *text) {
    struct parser parser = {.token = text};
    advance(&parser);
    block(&parser);
    require(&parser, parser.length == 0);
    parser.found.is_valid = !parser.failed;
    return parser.found;
}
