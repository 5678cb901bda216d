/* CREATE FUNCTION and DROP FUNCTION. */
#include "sql/parser.h"

enum {
    ROUTINE_MAX_PARAMETERS = 256,
};

static Type read_routine_type(Parser *parser) {
    ColumnDefinition column = {0};
    read_column_type(parser, &column);
    if (take(parser, "COLLATE")) {
        read_column_collation(parser, &column);
    }
    return column.type;
}

static Fields read_parameters(Parser *parser) {
    Fields parameters = {0};
    expect(parser, "(");
    for (bool more = !next_is(parser, ")"); more; more = take(parser, ",")) {
        Field parameter = {.name = read_name(parser, "a parameter name")};
        if (parameters.count == ROUTINE_MAX_PARAMETERS) {
            parser_fail(parser, ERROR_BAD_ARGUMENT, "A function takes at most %d parameters",
                        ROUTINE_MAX_PARAMETERS);
        } else if (fields_find(&parameters, parameter.name)) {
            parser_fail(parser, ERROR_DUPLICATE_COLUMN, "Duplicate parameter: %s", parameter.name);
        }
        parameter.type = read_routine_type(parser);
        vector_push(parser->arena, &parameters, parameter);
    }
    expect(parser, ")");
    return parameters;
}

/* The body is inlined where it is called, so these promises about it change nothing. */
static bool skip_characteristic(Parser *parser) {
    return TAKE_ANY(parser, "DETERMINISTIC", "NOT DETERMINISTIC", "LANGUAGE SQL", "CONTAINS SQL",
                    "NO SQL", "READS SQL DATA", "SQL SECURITY INVOKER") != NULL;
}

static RoutineStatement *read_function(Parser *parser, Node *node) {
    RoutineStatement *routine = arena_new(parser->arena, RoutineStatement);
    node->routine = routine;
    routine->if_not_exists = take(parser, "IF NOT EXISTS");
    routine->name = read_table_name(parser);
    if (next_is(parser, "AS") || next_is(parser, "RETURNS")) {
        parser_refuse(parser, "Java UDFs and other loadable functions; write CREATE FUNCTION "
                              "f(x type) RETURNS type RETURN expression");
    }
    routine->parameters = read_parameters(parser);
    expect(parser, "RETURNS");
    routine->result = read_routine_type(parser);
    do {
        routine->comment =
            take(parser, "COMMENT") ? read_text(parser, "a comment") : routine->comment;
    } while (skip_characteristic(parser));
    REFUSE_ANY(parser, "MODIFIES SQL DATA", "SQL SECURITY DEFINER");
    if (next_is(parser, "BEGIN")) {
        parser_refuse(parser, "BEGIN ... END in a function; its body is RETURN and one expression");
    }
    expect(parser, "RETURN");
    Token start = *peek(parser);
    routine->body = read_expression(parser);
    routine->body_text = parser_source(parser, &start, false);
    return routine;
}

void read_create_function(Parser *parser, Node *node) {
    read_function(parser, node);
}

void read_replace_function(Parser *parser, Node *node) {
    read_function(parser, node)->or_replace = true;
}

void read_drop_function(Parser *parser, Node *node) {
    RoutineStatement routine = {.if_exists = take(parser, "IF EXISTS")};
    routine.name = read_table_name(parser);
    node->routine = arena_copy(parser->arena, &routine, sizeof routine);
}
