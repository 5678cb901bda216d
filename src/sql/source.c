/* Turns a part of a statement back into text that can be stored and parsed again. */
#include "sql/parser.h"

#include <ctype.h>
#include <string.h>

static bool holds_byte(Slice text, char byte) {
    return memchr(text.data, byte, text.length) != NULL;
}

static bool string_needs_hex(const Parser *parser, const Token *token, bool portable) {
    return !utf8_is_valid(token->text) || holds_byte(token->text, '\0') ||
           (portable && (parser->lexer.options.no_backslash_escapes || is_hive(parser)) &&
            holds_byte(token->text, '\\'));
}

static void append_token(Parser *parser, Buffer *source, const Token *previous, const Token *token,
                         bool portable) {
    if (token_is(token, "?")) {
        parser_refuse(parser, "parameters in a view, a function or a default");
    }
    if (portable && parser->lexer.options.pipes_as_concat && token_is(token, "||")) {
        parser_refuse(parser, "|| in a default; use CONCAT()");
    }
    if (portable && is_hive(parser) && (token_is(token, "(") || token->kind == TOKEN_NUMBER) &&
        !isdigit((uint8_t)token->text.data[token->text.length - 1]) &&
        !token_is(previous, "CURRENT_TIMESTAMP")) {
        parser_refuse(parser, "an expression or a number's suffix as a default in HiveQL mode");
    }
    if (token->kind == TOKEN_STRING && string_needs_hex(parser, token, portable)) {
        /* Without an introducer, text would turn into bytes. */
        bool is_introduced = previous->kind == TOKEN_WORD && previous->text.data[0] == '_';
        buffer_append_text(source, is_introduced ? " x'" : " _utf8mb4 x'");
        buffer_append_hex(source, parser_unquote(parser, token));
        buffer_append_byte(source, '\'');
    } else if (portable && token->kind == TOKEN_QUOTED_NAME) {
        buffer_append_quoted(source, parser_unquote(parser, token), '`');
    } else {
        buffer_append_slice(source, token->text);
    }
}

const char *parser_source(Parser *parser, const Token *start, bool portable) {
    if (parser->failed) {
        return "";
    }
    Script script = {.text = {start->text.data, (size_t)(parser->taken_end - start->text.data)},
                     .position = start->position,
                     .in_versioned_comment = start->in_versioned_comment};
    Lexer lexer = lexer_start(script, parser->lexer.options);
    Buffer source = {0};
    Token previous = {0};
    for (const char *end = start->text.data; end < parser->taken_end;) {
        Token token = lexer_next(&lexer);
        Slice gap = {end, (size_t)(token.text.data - end)};
        buffer_append_slice(&source, slice_trim(gap).length == 0 ? gap : slice_of(" "));
        append_token(parser, &source, &previous, &token, portable);
        previous = token;
        end = token.text.data + token.text.length;
    }
    return buffer_finish(&source, parser->arena);
}
