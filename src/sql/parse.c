/* The parser's entry points. */
#include "sql/parser.h"

ParseOptions parse_options_of(const char *sql_mode) {
    ParseOptions options = {0};
    Slice rest = slice_of(sql_mode);
    for (Slice mode; slice_split(&rest, ',', &mode);) {
        mode = slice_trim(mode);
        bool is_ansi = slice_is_word(mode, "ANSI");
        options.ansi_quotes |= is_ansi || slice_is_word(mode, "ANSI_QUOTES");
        options.pipes_as_concat |= is_ansi || slice_is_word(mode, "PIPES_AS_CONCAT");
        options.no_backslash_escapes |= slice_is_word(mode, "NO_BACKSLASH_ESCAPES");
        options.hive |= slice_is_word(mode, "HIVEQL");
    }
    return options;
}

Parser parser_start(Arena *arena, Script script, ParseOptions options, Error *error) {
    Parser parser = {.arena = arena, .error = error, .lexer = lexer_start(script, options)};
    parser.taken_end = parser.lexer.script.text.data + parser.lexer.script.offset;
    return parser;
}

static void skip_semicolons(Parser *parser) {
    while (take(parser, ";")) {
    }
}

/* Whether a text without tokens holds anything but white space and semicolons. */
static bool holds_comment(Slice text) {
    for (Slice piece; slice_split(&text, ';', &piece);) {
        if (slice_trim(piece).length > 0) {
            return true;
        }
    }
    return false;
}

static bool read_whole_statement(Parser *parser, ParsedStatement *statement) {
    Token start = *peek(parser);
    statement->node = start.kind == TOKEN_END ? NEW_NODE(parser, start, NODE_DO, .list = {0})
                                              : read_statement(parser);
    if (peek(parser)->kind != TOKEN_END && !next_is(parser, ";")) {
        parser_expected(parser, "the end of the statement");
    }
    statement->text =
        (Slice){start.text.data, (size_t)MAXIMUM(parser->taken_end - start.text.data, 0)};
    statement->parameter_count = parser->parameter_count;
    return !parser->failed;
}

static bool read_substituted_statement(Parser *parser, ParsedStatement *statement) {
    Script script = {.position = peek(parser)->position};
    if (!parser_substitute(parser, &script.text)) {
        return false;
    }
    Parser inner = parser_start(parser->arena, script, parser->lexer.options, parser->error);
    return read_whole_statement(&inner, statement) &&
           (peek(&inner)->kind == TOKEN_END ||
            fail(parser->error, ERROR_SYNTAX, "A variable's value cannot end the statement"));
}

static bool substitutes(ParseOptions options) {
    const char *setting =
        options.hive_variables
            ? properties_get(options.hive_variables, "hiveconf:hive.variable.substitute")
            : NULL;
    return options.hive && options.hive_variables && !(setting && name_equals(setting, "false"));
}

bool parse_next_statement(Arena *arena, Script *script, ParseOptions options,
                          ParsedStatement *statement, Error *error) {
    Parser parser = parser_start(arena, *script, options, error);
    skip_semicolons(&parser);
    if (peek(&parser)->kind == TOKEN_END && (script->offset > 0 || !holds_comment(script->text))) {
        return fail(error, ERROR_EMPTY_QUERY, "Query was empty");
    }
    if (!(substitutes(options) ? read_substituted_statement : read_whole_statement)(&parser,
                                                                                    statement)) {
        return false;
    }
    skip_semicolons(&parser);
    /* The next statement is scanned anew from its first token, under its own options. */
    const Token *next = peek(&parser);
    script->offset = (size_t)(next->text.data - script->text.data);
    script->position = next->position;
    script->in_versioned_comment = next->in_versioned_comment;
    statement->is_last = next->kind == TOKEN_END;
    return true;
}

bool parser_finish(Parser *parser) {
    if (peek(parser)->kind != TOKEN_END) {
        parser_expected(parser, "the end of the text");
    }
    return !parser->failed;
}

const Node *parse_query(Arena *arena, Slice text, ParseOptions options, Error *error) {
    Parser parser = parser_start(arena, (Script){.text = text}, options, error);
    const Node *query = read_query(&parser);
    return parser_finish(&parser) ? query : NULL;
}

const Node *parse_expression(Arena *arena, Slice text, ParseOptions options, Error *error) {
    Parser parser = parser_start(arena, (Script){.text = text}, options, error);
    const Node *expression = read_expression(&parser);
    return parser_finish(&parser) ? expression : NULL;
}

bool parse_type(Arena *arena, Slice text, Type *type, Error *error) {
    Parser parser = parser_start(arena, (Script){.text = text}, (ParseOptions){0}, error);
    ColumnDefinition column = {0};
    read_column_type(&parser, &column);
    if (take(&parser, "COLLATE")) {
        read_column_collation(&parser, &column);
    }
    *type = column.type;
    return parser_finish(&parser);
}
