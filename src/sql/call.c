/* Function calls, and the functions that have a syntax of their own. */
#include "sql/parser.h"

#include <ctype.h>

const Node *parser_call(Parser *parser, const Token *start, const char *name, const Node *first,
                        const Node *second) {
    FunctionCall call = {.name = name};
    vector_push(parser->arena, &call.arguments, first);
    if (second) {
        vector_push(parser->arena, &call.arguments, second);
    }
    return NEW_NODE(parser, *start, NODE_FUNCTION, .function = call);
}

const Node *parser_cast(Parser *parser, const Token *start, const Node *operand, Type type) {
    const Type *target = arena_copy(parser->arena, &type, sizeof type);
    return NEW_NODE(parser, *start, NODE_CAST, .cast = {operand, target});
}

/* Each special form starts after its opening parenthesis, and takes the closing one. */

static const Node *finish_cast(Parser *parser, const Token *start, const Node *operand, Type type) {
    expect(parser, ")");
    return parser_cast(parser, start, operand, type);
}

static Type read_using_type(Parser *parser) {
    return type_of(read_character_set(parser) ? TYPE_BLOB : TYPE_TEXT);
}

static const Node *read_cast(Parser *parser, const Token *start) {
    const Node *operand = read_expression(parser);
    REFUSE_ANY(parser, "AT TIME ZONE");
    expect(parser, "AS");
    return finish_cast(parser, start, operand, read_cast_type(parser));
}

static const Node *read_convert(Parser *parser, const Token *start) {
    const Node *operand = read_expression(parser);
    if (take(parser, "USING")) {
        return finish_cast(parser, start, operand, read_using_type(parser));
    }
    expect(parser, ",");
    return finish_cast(parser, start, operand, read_cast_type(parser));
}

static const Node *read_char(Parser *parser, const Token *start) {
    FunctionCall call = {.name = "char", .arguments = read_expressions(parser)};
    if (take(parser, "USING")) {
        const Node *bytes = NEW_NODE(parser, *start, NODE_FUNCTION, .function = call);
        return finish_cast(parser, start, bytes, read_using_type(parser));
    }
    expect(parser, ")");
    return NEW_NODE(parser, *start, NODE_FUNCTION, .function = call);
}

static const Node *read_last_argument(Parser *parser) {
    const Node *argument = read_expression(parser);
    expect(parser, ")");
    return argument;
}

static const Node *read_extract(Parser *parser, const Token *start) {
    if (is_hive(parser) && take(parser, "DAYOFWEEK FROM")) {
        return parser_call(parser, start, "dayofweek", read_last_argument(parser), NULL);
    }
    TimeUnit unit = read_time_unit(parser);
    expect(parser, "FROM");
    return NEW_NODE(parser, *start, NODE_EXTRACT,
                    .temporal = {.unit = unit, .left = read_last_argument(parser)});
}

static const Node *read_position(Parser *parser, const Token *start) {
    const Node *needle = read_arithmetic(parser);
    expect(parser, "IN");
    return parser_call(parser, start, "locate", needle, read_last_argument(parser));
}

static const Node *read_substring(Parser *parser, const Token *start) {
    FunctionCall call = {.name = "substring", .arguments = read_expressions(parser)};
    if (call.arguments.count == 1 && take(parser, "FROM")) {
        vector_push(parser->arena, &call.arguments, read_expression(parser));
        if (take(parser, "FOR")) {
            vector_push(parser->arena, &call.arguments, read_expression(parser));
        }
    }
    expect(parser, ")");
    return NEW_NODE(parser, *start, NODE_FUNCTION, .function = call);
}

static const Node *read_trim(Parser *parser, const Token *start) {
    const char *side = TAKE_ANY(parser, "BOTH", "LEADING", "TRAILING");
    const char *name = "trim";
    if (side && side[0] != 'B') {
        name = side[0] == 'L' ? "ltrim" : "rtrim";
    }
    const Node *first = side && next_is(parser, "FROM") ? NULL : read_expression(parser);
    if (!side && take(parser, ")")) {
        return parser_call(parser, start, name, first, NULL);
    }
    expect(parser, "FROM");
    return parser_call(parser, start, name, read_last_argument(parser), first);
}

/* The arguments of TIMESTAMPADD and TIMESTAMPDIFF. */
static Temporal read_unit_and_operands(Parser *parser) {
    Token unit = *peek(parser);
    Temporal temporal = {.unit = read_time_unit(parser)};
    if (temporal.unit > UNIT_YEAR) {
        parser_expected_at(parser, &unit, "a single unit of time");
    }
    expect(parser, ",");
    temporal.left = read_expression(parser);
    expect(parser, ",");
    temporal.right = read_last_argument(parser);
    return temporal;
}

static const Node *read_timestamp_add(Parser *parser, const Token *start) {
    Temporal sum = read_unit_and_operands(parser);
    const Node *interval =
        NEW_NODE(parser, *start, NODE_INTERVAL, .temporal = {.unit = sum.unit, .left = sum.left});
    return parser_call(parser, start, "date_add", sum.right, interval);
}

static const Node *read_timestamp_diff(Parser *parser, const Token *start) {
    return NEW_NODE(parser, *start, NODE_TIMESTAMP_DIFF,
                    .temporal = read_unit_and_operands(parser));
}

static const Node *read_get_format(Parser *parser, const Token *start) {
    const char *kind = TAKE_ANY(parser, "DATE", "TIME", "DATETIME", "TIMESTAMP");
    if (!kind) {
        parser_expected(parser, "DATE, TIME or DATETIME");
    }
    const Node *first = parser_text_literal(parser, start, kind);
    expect(parser, ",");
    return parser_call(parser, start, "get_format", first, read_last_argument(parser));
}

static const struct {
    const char *phrase;
    const Node *(*read)(Parser *parser, const Token *start);
} SPECIAL_FORMS[] = {
    {"CAST (", read_cast},
    {"CONVERT (", read_convert},
    {"CHAR (", read_char},
    {"EXTRACT (", read_extract},
    {"POSITION (", read_position},
    {"SUBSTRING (", read_substring},
    {"SUBSTR (", read_substring},
    {"MID (", read_substring},
    {"TRIM (", read_trim},
    {"TIMESTAMPADD (", read_timestamp_add},
    {"TIMESTAMPDIFF (", read_timestamp_diff},
    {"GET_FORMAT (", read_get_format},
};

static void read_arguments(Parser *parser, FunctionCall *call) {
    bool is_count = name_equals(call->name, "count");
    call->distinct = take(parser, "DISTINCT");
    bool is_quantified = call->distinct || take(parser, "ALL");
    bool counts_rows = is_count && !call->distinct && take(parser, "*");
    if (!counts_rows && (is_count || is_quantified || !next_is(parser, ")"))) {
        do {
            const Node *star = is_hive(parser) ? try_star(parser) : NULL;
            vector_push(parser->arena, &call->arguments, star ? star : read_expression(parser));
        } while (take(parser, ","));
    }
    if (is_hive(parser) && name_equals(call->name, "floor") && take(parser, "TO")) {
        const char *unit = time_unit_name(read_time_unit(parser));
        call->name = parser_recase(parser, arena_printf(parser->arena, "floor_%s", unit), tolower);
    }
    if (name_equals(call->name, "group_concat")) {
        call->order = read_order_by(parser);
        call->separator = take(parser, "SEPARATOR") ? read_constant(parser) : NULL;
    }
    REFUSE_ANY(parser, "RETURNING");
    expect(parser, ")");
}

static const Node *read_plain_call(Parser *parser, const Token *start, const char *name) {
    FunctionCall call = {.name = parser_recase(parser, name, tolower)};
    expect(parser, "(");
    read_arguments(parser, &call);
    if (name_equals(call.name, "nth_value")) {
        REFUSE_ANY(parser, "FROM LAST OVER");
        if (next_is(parser, "FROM FIRST OVER") || next_is(parser, "FROM FIRST RESPECT")) {
            expect(parser, "FROM FIRST");
        }
    }
    REFUSE_ANY(parser, "IGNORE NULLS", "WITHIN GROUP", "FILTER ( WHERE");
    take(parser, "RESPECT NULLS");
    call.window = take(parser, "OVER") ? read_window(parser, NULL) : NULL;
    return NEW_NODE(parser, *start, NODE_FUNCTION, .function = call);
}

const Node *read_qualified_call(Parser *parser, const Token *start, const TextList *parts) {
    const char *name = parts->items[0];
    for (size_t i = 1; i < parts->count; i++) {
        name = arena_printf(parser->arena, "%s.%s", name, parts->items[i]);
    }
    return read_plain_call(parser, start, name);
}

static bool next_is_function_name(Parser *parser) {
    return next_is_name(parser) || next_is(parser, "IF") || next_is(parser, "LEFT") ||
           next_is(parser, "RIGHT") || next_is(parser, "INSERT") || next_is(parser, "MOD");
}

const Node *try_call(Parser *parser) {
    Token start = *peek(parser);
    if (!token_is(peek_at(parser, 1), "(")) {
        const char *name =
            TAKE_ANY(parser, "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER",
                     "LOCALTIME", "LOCALTIMESTAMP", "UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP");
        return name ? NEW_NODE(parser, start, NODE_FUNCTION,
                               .function = {.name = parser_recase(parser, name, tolower)})
                    : NULL;
    }
    for (size_t i = 0; i < COUNT_OF(SPECIAL_FORMS); i++) {
        if (take(parser, SPECIAL_FORMS[i].phrase)) {
            return SPECIAL_FORMS[i].read(parser, &start);
        }
    }
    if (is_hive(parser) && next_is(parser, "TRANSFORM")) {
        parser_refuse(parser, "TRANSFORM, which runs a script");
    }
    if (next_is(parser, "MATCH")) {
        parser_refuse(parser, "MATCH ... AGAINST");
    }
    return next_is_function_name(parser)
               ? read_plain_call(parser, &start, read_word(parser, "a function name"))
               : NULL;
}
