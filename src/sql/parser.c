/* The parser's machinery: looking at tokens, failing, and making nodes within the limits. */
#include "sql/parser.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_NODES = 4000000,
    QUOTED_TOKEN_LENGTH = 64,
};

bool is_hive(const Parser *parser) {
    return parser->lexer.options.hive;
}

const Token *peek_at(Parser *parser, size_t distance) {
    while (parser->tokens_scanned <= parser->tokens_taken + distance) {
        Token *token = &parser->ahead[parser->tokens_scanned++ % PARSER_LOOKAHEAD];
        *token = parser->failed ? (Token){.kind = TOKEN_END, .text = {parser->taken_end, 0}}
                                : lexer_next(&parser->lexer);
    }
    return &parser->ahead[(parser->tokens_taken + distance) % PARSER_LOOKAHEAD];
}

const Token *peek(Parser *parser) {
    return peek_at(parser, 0);
}

Token take_token(Parser *parser) {
    Token token = *peek(parser);
    if (token.kind != TOKEN_END) {
        parser->tokens_taken++;
        parser->taken_end = token.text.data + token.text.length;
    }
    return token;
}

void take_first_byte(Parser *parser) {
    Token *token = &parser->ahead[parser->tokens_taken % PARSER_LOOKAHEAD];
    token->text.data++;
    token->text.length--;
    token->position.column++;
    parser->taken_end = token->text.data;
}

/* The number of tokens in the phrase if it is next; else 0. */
static size_t match(Parser *parser, const char *phrase) {
    for (size_t count = 0;; count++) {
        const Token *token = peek_at(parser, count);
        if ((token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL) ||
            toupper((uint8_t)token->text.data[0]) != phrase[0] ||
            strncasecmp(token->text.data, phrase, token->text.length) != 0) {
            return 0;
        }
        phrase += token->text.length;
        if (*phrase != ' ') {
            return *phrase == '\0' ? count + 1 : 0;
        }
        phrase++;
    }
}

bool next_is(Parser *parser, const char *phrase) {
    return match(parser, phrase) > 0;
}

bool take(Parser *parser, const char *phrase) {
    size_t count = match(parser, phrase);
    for (size_t i = 0; i < count; i++) {
        take_token(parser);
    }
    return count > 0;
}

void expect(Parser *parser, const char *phrase) {
    if (!take(parser, phrase) && !parser->failed) {
        bool is_word = isalpha((uint8_t)phrase[0]);
        parser_expected(parser, is_word ? phrase : arena_printf(parser->arena, "'%s'", phrase));
    }
}

const char *take_one_of(Parser *parser, const char *const *phrases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (take(parser, phrases[i])) {
            return phrases[i];
        }
    }
    return NULL;
}

void parser_fail(Parser *parser, ErrorCode code, const char *format, ...) {
    if (parser->failed) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    error_set(parser->error, code, "%s", arena_vprintf(parser->arena, format, arguments));
    va_end(arguments);
    parser->failed = true;
    parser->tokens_scanned = parser->tokens_taken;
}

/* Strings are never quoted: any of them may be a password in a mistyped statement. */
static const char *describe_token(Parser *parser, const Token *token) {
    if (token->kind == TOKEN_END) {
        return "the end of the statement";
    }
    if (token->kind == TOKEN_UNCLOSED) {
        bool is_comment = token->text.length == 0 || token->text.data[0] == '/';
        return is_comment ? "a comment that is never closed" : "a quote that is never closed";
    }
    if (token->kind == TOKEN_STRING) {
        return "a string";
    }
    if (token->kind == TOKEN_SYMBOL && !isprint((uint8_t)token->text.data[0])) {
        return "a control character";
    }
    if (parser->holds_secrets && token->kind != TOKEN_SYMBOL) {
        return "something else";
    }
    Buffer text = {0};
    buffer_append_text(&text, token_is_reserved(token) ? "the reserved word '" : "'");
    buffer_append_as_utf8(
        &text, (Slice){token->text.data, MINIMUM(token->text.length, QUOTED_TOKEN_LENGTH)});
    buffer_append_byte(&text, '\'');
    return buffer_finish(&text, parser->arena);
}

void parser_expected(Parser *parser, const char *what) {
    parser_expected_at(parser, peek(parser), what);
}

void parser_expected_at(Parser *parser, const Token *token, const char *what) {
    parser_fail(parser, ERROR_SYNTAX,
                "You have an error in your SQL syntax at line %u, column %u: expected %s, but "
                "found %s",
                token->position.line, token->position.column, what, describe_token(parser, token));
}

void parser_refuse(Parser *parser, const char *what) {
    if (what) {
        parser_fail(parser, ERROR_NOT_SUPPORTED, "Tarn does not support %s", what);
    }
}

static void fail_too_deep(Parser *parser) {
    Position position = peek(parser)->position;
    parser_fail(parser, ERROR_TOO_DEEP,
                "The statement nests or chains more than %d levels deep at line %u, column %u; "
                "split it into smaller parts",
                NODE_MAX_DEPTH, position.line, position.column);
}

void parser_enter(Parser *parser) {
    if (++parser->nesting > NODE_MAX_DEPTH) {
        fail_too_deep(parser);
    }
}

void parser_leave(Parser *parser) {
    parser->nesting--;
}

static bool raise_depth(const Node *child, void *context) {
    Node *parent = context;
    parent->depth = MAXIMUM(parent->depth, child->depth + 1);
    return true;
}

const Node *parser_node(Parser *parser, const Token *start, const Node *node) {
    if (parser->failed) {
        return parser_no_node();
    }
    Node *placed = arena_new(parser->arena, Node);
    *placed = *node;
    placed->position = start->position;
    placed->text =
        (Slice){start->text.data, (size_t)MAXIMUM(parser->taken_end - start->text.data, 0)};
    placed->depth = 1;
    node_each_child(placed, raise_depth, placed);
    if (placed->depth > NODE_MAX_DEPTH) {
        fail_too_deep(parser);
    }
    if (++parser->node_count > MAX_NODES) {
        parser_fail(parser, ERROR_TOO_BIG_SELECT,
                    "The statement has more than %d values and operators; split it into several",
                    MAX_NODES);
    }
    return placed;
}

const Node *parser_no_node(void) {
    static const Node NULL_LITERAL = {.kind = NODE_LITERAL, .depth = 1, .text = {"", 0}};
    return &NULL_LITERAL;
}
