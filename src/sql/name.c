/* Names: plain, quoted and qualified. */
#include "sql/parser.h"

#include <ctype.h>

bool next_is_name(Parser *parser) {
    const Token *token = peek(parser);
    return token->kind == TOKEN_NAME || token->kind == TOKEN_QUOTED_NAME ||
           (token->kind == TOKEN_WORD &&
            (!token_is_reserved(token) || (is_hive(parser) && token_is_free_in_hive(token))));
}

const char *read_word(Parser *parser, const char *what) {
    TokenKind kind = peek(parser)->kind;
    bool is_quoted = kind == TOKEN_QUOTED_NAME || kind == TOKEN_STRING;
    if (!is_quoted && kind != TOKEN_WORD && kind != TOKEN_NAME) {
        parser_expected(parser, what);
        return "";
    }
    Token token = take_token(parser);
    Slice word = is_quoted ? parser_unquote(parser, &token) : token.text;
    if (utf8_character_count(word) > MAX_NAME_CHARACTERS) {
        parser_fail(parser, ERROR_NAME_TOO_LONG,
                    "The name at line %u, column %u is longer than %d characters",
                    token.position.line, token.position.column, MAX_NAME_CHARACTERS);
        return "";
    }
    return parser_checked_text(parser, word, what);
}

const char *read_name(Parser *parser, const char *what) {
    if (!next_is_name(parser)) {
        parser_expected(parser, what);
    }
    return read_word(parser, what);
}

const char *parser_recase(Parser *parser, const char *text, int (*convert)(int)) {
    char *copy = arena_slice_text(parser->arena, slice_of(text));
    for (char *letter = copy; *letter != '\0'; letter++) {
        *letter = (char)convert((uint8_t)*letter);
    }
    return copy;
}

const char *read_lower_word(Parser *parser, const char *what) {
    return parser_recase(parser, read_word(parser, what), tolower);
}

const char *read_dotted_word(Parser *parser, const char *what) {
    Buffer word = {0};
    buffer_append_text(&word, read_lower_word(parser, what));
    while (take(parser, ".")) {
        buffer_printf(&word, ".%s", read_lower_word(parser, what));
    }
    return buffer_finish(&word, parser->arena);
}

TextList read_column_names(Parser *parser) {
    TextList names = {0};
    expect(parser, "(");
    do {
        vector_push(parser->arena, &names, read_name(parser, "a column name"));
    } while (take(parser, ","));
    expect(parser, ")");
    return names;
}

/* A dot before `*` is left for the caller. */
static bool take_qualifying_dot(Parser *parser) {
    return !next_is(parser, ". *") && take(parser, ".");
}

static const char *read_object_name(Parser *parser, const char *what, ErrorCode code) {
    const char *name = read_name(parser, what);
    if (name[0] == '\0') {
        parser_fail(parser, code, "Incorrect name '': %s cannot be empty", what);
    }
    return name;
}

TableName read_table_name(Parser *parser) {
    TableName name = {0};
    do {
        name.catalog = name.database;
        name.database = name.table;
        name.table = read_object_name(parser, "a table name", ERROR_BAD_TABLE_NAME);
    } while (!name.catalog && take_qualifying_dot(parser));
    return name;
}

TableName read_database_name(Parser *parser) {
    /* The word is reserved, but every Hive warehouse has a database of this name. */
    if (take(parser, "DEFAULT")) {
        return (TableName){.database = "default"};
    }
    TableName name = {0};
    do {
        name.catalog = name.database;
        name.database = read_object_name(parser, "a database name", ERROR_BAD_DATABASE_NAME);
    } while (!name.catalog && take_qualifying_dot(parser));
    return name;
}
