/* Expressions without an operator: columns, variables, parentheses, CASE and INTERVAL. */
#include "sql/parser.h"

Nodes read_query_or_expressions(Parser *parser, const Node **query) {
    Token start = *peek(parser);
    if (query_starts_at(parser, 0)) {
        *query = read_query(parser);
        return (Nodes){0};
    }
    Nodes expressions = read_expressions(parser);
    if (expressions.count == 1 && expressions.items[0]->kind == NODE_SUBQUERY) {
        /* Only now is it clear that ((SELECT ...) ...) is a query. */
        *query = read_query_after(parser, &start, expressions.items[0]->unary.operand);
    }
    return expressions;
}

static const Node *read_parentheses(Parser *parser, const Token *start) {
    const Node *query = NULL;
    Nodes items = read_query_or_expressions(parser, &query);
    expect(parser, ")");
    if (query) {
        return NEW_NODE(parser, *start, NODE_SUBQUERY, .unary = {query});
    }
    return items.count == 1 ? items.items[0] : NEW_NODE(parser, *start, NODE_ROW, .list = items);
}

static TextList read_name_parts(Parser *parser) {
    TextList parts = {0};
    do {
        vector_push(parser->arena, &parts, read_name(parser, "a column name"));
    } while (take(parser, "."));
    return parts;
}

const Node *read_column(Parser *parser) {
    Token start = *peek(parser);
    return NEW_NODE(parser, start, NODE_COLUMN, .column = {read_name_parts(parser)});
}

static const Node *read_column_value(Parser *parser, const Token *start) {
    TextList parts = read_name_parts(parser);
    if (parts.count > 1 && parts.count <= 3 && next_is(parser, "(")) {
        return read_qualified_call(parser, start, &parts);
    }
    if (is_hive(parser) && parts.count == 1 && name_equals(parts.items[0], "grouping__id")) {
        return NEW_NODE(parser, *start, NODE_FUNCTION, .function = {.name = "grouping__id"});
    }
    if (parser->row_alias && parts.count == 2 && name_equals(parts.items[0], parser->row_alias)) {
        TextList column = {.items = parts.items + 1, .count = 1, .capacity = 1};
        return NEW_NODE(parser, *start, NODE_INSERTED, .column = {column});
    }
    return NEW_NODE(parser, *start, NODE_COLUMN, .column = {parts});
}

/* After `DEFAULT (` or `VALUES (`. */
static const Node *read_column_argument(Parser *parser, const Token *start, NodeKind kind) {
    TextList parts = read_name_parts(parser);
    expect(parser, ")");
    return NEW_NODE(parser, *start, kind, .column = {parts});
}

VariableReference read_variable(Parser *parser) {
    static const struct {
        const char *prefix;
        NamedScope scope;
    } SCOPES[] = {{"session.", NAMED_SESSION},
                  {"local.", NAMED_SESSION},
                  {"global.", NAMED_GLOBAL},
                  {"persist.", NAMED_PERSIST}};
    bool is_system = slice_is(take_token(parser).text, "@@");
    if (!is_system && peek(parser)->kind == TOKEN_NUMBER) {
        return (VariableReference){NAMED_USER,
                                   arena_slice_text(parser->arena, take_token(parser).text)};
    }
    const char *name = read_dotted_word(parser, "a variable name");
    for (size_t i = 0; is_system && i < COUNT_OF(SCOPES); i++) {
        if (text_starts_with(name, SCOPES[i].prefix)) {
            return (VariableReference){SCOPES[i].scope, name + slice_of(SCOPES[i].prefix).length};
        }
    }
    return (VariableReference){is_system ? NAMED_NO_SCOPE : NAMED_USER, name};
}

static const Node *read_case(Parser *parser, const Token *start) {
    CaseWhen choice = {.operand = next_is(parser, "WHEN") ? NULL : read_expression(parser)};
    do {
        Token when = *peek(parser);
        expect(parser, "WHEN");
        const Node *condition = read_expression(parser);
        expect(parser, "THEN");
        const Node *result = read_expression(parser);
        vector_push(parser->arena, &choice.branches,
                    NEW_NODE(parser, when, NODE_WHEN, .binary = {condition, result}));
    } while (next_is(parser, "WHEN"));
    choice.otherwise = take(parser, "ELSE") ? read_expression(parser) : NULL;
    expect(parser, "END");
    return NEW_NODE(parser, *start, NODE_CASE, .case_when = choice);
}

TimeUnit read_time_unit(Parser *parser) {
    for (TimeUnit unit = UNIT_MICROSECOND; unit <= UNIT_YEAR_MONTH; unit++) {
        if (take(parser, time_unit_name(unit))) {
            return unit;
        }
    }
    static const char *const ODBC_UNITS[] = {
        [UNIT_MICROSECOND] = "SQL_TSI_MICROSECOND",
        [UNIT_SECOND] = "SQL_TSI_SECOND",
        [UNIT_MINUTE] = "SQL_TSI_MINUTE",
        [UNIT_HOUR] = "SQL_TSI_HOUR",
        [UNIT_DAY] = "SQL_TSI_DAY",
        [UNIT_WEEK] = "SQL_TSI_WEEK",
        [UNIT_MONTH] = "SQL_TSI_MONTH",
        [UNIT_QUARTER] = "SQL_TSI_QUARTER",
        [UNIT_YEAR] = "SQL_TSI_YEAR",
    };
    for (TimeUnit unit = UNIT_MICROSECOND; unit <= UNIT_YEAR; unit++) {
        if (take(parser, ODBC_UNITS[unit])) {
            return unit;
        }
    }
    parser_expected(parser, "a unit of time, such as DAY");
    return UNIT_DAY;
}

/* After INTERVAL, which is also a function of several arguments. */
static const Node *read_interval(Parser *parser, const Token *start) {
    const Node *amount = NULL;
    Token open = *peek(parser);
    if (take(parser, "(")) {
        amount = read_parentheses(parser, &open);
        if (amount->kind == NODE_ROW) {
            return NEW_NODE(parser, *start, NODE_FUNCTION,
                            .function = {.name = "interval", .arguments = amount->list});
        }
        amount = read_arithmetic_after(parser, &open, amount);
    } else {
        amount = is_hive(parser) ? read_constant(parser) : read_expression(parser);
    }
    TimeUnit unit = UNIT_DAY;
    if (!try_hive_unit(parser, &unit)) {
        unit = read_time_unit(parser);
    }
    if (take(parser, "(")) {
        /* The standard's leading precision only says how many digits to allow. */
        read_count(parser, "a precision");
        expect(parser, ")");
    }
    return NEW_NODE(parser, *start, NODE_INTERVAL, .temporal = {.unit = unit, .left = amount});
}

/* NULL, with nothing taken, if no keyword of an expression is next. */
static const Node *try_keyword_form(Parser *parser, const Token *start) {
    if (take(parser, "CASE")) {
        return read_case(parser, start);
    }
    if (take(parser, "INTERVAL")) {
        return read_interval(parser, start);
    }
    if (take(parser, "EXISTS")) {
        return NEW_NODE(parser, *start, NODE_EXISTS, .unary = {read_parenthesised_query(parser)});
    }
    if (take(parser, "ROW (")) {
        Nodes items = read_expressions(parser);
        expect(parser, ")");
        return NEW_NODE(parser, *start, NODE_ROW, .list = items);
    }
    if (take(parser, "DEFAULT (")) {
        return read_column_argument(parser, start, NODE_DEFAULT);
    }
    if (parser->in_on_duplicate && take(parser, "VALUES (")) {
        return read_column_argument(parser, start, NODE_INSERTED);
    }
    if (take(parser, "{ FN")) {
        const Node *call = read_expression(parser);
        expect(parser, "}");
        return call;
    }
    return try_call(parser);
}

/* HiveQL's `30 DAYS` and `('1') DAY`. Any other word after a value is its alias. */
static const Node *read_bare_interval(Parser *parser, const Token *start, const Node *amount) {
    TimeUnit unit = UNIT_DAY;
    if (amount->kind != NODE_LITERAL || start->kind == TOKEN_WORD ||
        !try_hive_unit(parser, &unit)) {
        return amount;
    }
    return NEW_NODE(parser, *start, NODE_INTERVAL, .temporal = {.unit = unit, .left = amount});
}

const Node *read_primary(Parser *parser) {
    Token start = *peek(parser);
    const Node *node = try_literal(parser);
    if (node) {
        return read_bare_interval(parser, &start, parser_suffixed(parser, &start, node));
    }
    if (take(parser, "(")) {
        return read_bare_interval(parser, &start, read_parentheses(parser, &start));
    }
    if (next_is(parser, "@") || next_is(parser, "@@")) {
        VariableReference variable = read_variable(parser);
        if (next_is(parser, ":=")) {
            parser_refuse(parser, ":= inside an expression; use SET");
        }
        return NEW_NODE(parser, start, NODE_VARIABLE, .variable = variable);
    }
    node = try_keyword_form(parser, &start);
    if (node) {
        return node;
    }
    if (!next_is_name(parser)) {
        parser_expected(parser, "an expression");
    }
    return read_column_value(parser, &start);
}
