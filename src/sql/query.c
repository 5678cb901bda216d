/* Queries: SELECT and its clauses, VALUES, set operations and WITH. */
#include "sql/parser.h"

bool query_starts_at(Parser *parser, size_t distance) {
    const Token *token = peek_at(parser, distance);
    return token->kind == TOKEN_WORD &&
           (token_is(token, "SELECT") || token_is(token, "WITH") || token_is(token, "TABLE") ||
            (is_hive(parser) && token_is(token, "FROM")) ||
            (token_is(token, "VALUES") && !parser->in_on_duplicate));
}

bool next_is_query(Parser *parser) {
    return query_starts_at(parser, next_is(parser, "(")) || next_is(parser, "( (");
}

static bool next_is_set_operator(Parser *parser) {
    return next_is(parser, "UNION") || next_is(parser, "EXCEPT") || next_is(parser, "INTERSECT") ||
           (is_hive(parser) && next_is(parser, "MINUS"));
}

bool query_continues(Parser *parser) {
    return next_is_set_operator(parser) || next_is(parser, "ORDER") || next_is(parser, "LIMIT") ||
           next_is_arrangement(parser);
}

/* Of words that are not reserved. */
static bool next_starts_clause(Parser *parser) {
    if (next_is(parser, "FULL JOIN") || next_is(parser, "FULL OUTER") ||
        next_is(parser, "TABLESAMPLE (")) {
        return true;
    }
    return is_hive(parser) &&
           (query_continues(parser) || next_is(parser, "SEMI JOIN") ||
            next_is(parser, "ANTI JOIN") || next_is(parser, "MAP") || next_is(parser, "REDUCE"));
}

const char *read_alias(Parser *parser) {
    bool is_stated = take(parser, "AS");
    return is_stated || (next_is_name(parser) && !next_starts_clause(parser))
               ? read_name(parser, "an alias")
               : NULL;
}

static const char *label_of(Parser *parser, const Node *expression, Slice source) {
    if (expression->kind == NODE_COLUMN) {
        const TextList *parts = &expression->column.parts;
        source = slice_of(parts->items[parts->count - 1]);
    } else if (expression->kind == NODE_LITERAL) {
        const Value *value = &expression->literal.value;
        source = value->kind == VALUE_TEXT ? value->bytes : expression->text;
        source = value->kind == VALUE_NULL ? slice_of("NULL") : source;
    }
    /* A few bytes more, so that the cut below never leaves half a character replaced. */
    source.length = MINIMUM(source.length, MAX_LABEL_LENGTH + 4);
    Buffer label = {0};
    buffer_append_as_utf8(&label, source);
    label.length = MINIMUM(label.length, MAX_LABEL_LENGTH);
    label.length = utf8_valid_length(buffer_slice(&label));
    return buffer_finish(&label, parser->arena);
}

const Node *try_star(Parser *parser) {
    Token start = *peek(parser);
    size_t distance = 0;
    while (distance + 2 < PARSER_LOOKAHEAD && token_is(peek_at(parser, distance + 1), ".")) {
        distance += 2;
    }
    if (!token_is(peek_at(parser, distance), "*")) {
        return NULL;
    }
    TextList qualifier = {0};
    for (size_t i = 0; i < distance; i += 2) {
        vector_push(parser->arena, &qualifier, read_name(parser, "a table name"));
        expect(parser, ".");
    }
    expect(parser, "*");
    return NEW_NODE(parser, start, NODE_STAR, .column = {qualifier});
}

static const Node *read_target(Parser *parser) {
    Token start = *peek(parser);
    Target target = {.expression = try_star(parser), .label = "*"};
    if (!target.expression) {
        target.expression = read_expression(parser);
        if (parser->failed) {
            return parser_no_node();
        }
        Slice source = {start.text.data, (size_t)(parser->taken_end - start.text.data)};
        target.label = label_of(parser, target.expression, source);
        bool is_string = peek_at(parser, next_is(parser, "AS"))->kind == TOKEN_STRING;
        if (is_string) {
            take(parser, "AS");
        }
        if (is_hive(parser) && next_is(parser, "AS (") && take(parser, "AS")) {
            target.aliases = read_column_names(parser);
        } else {
            target.alias = is_string ? read_word(parser, "an alias") : read_alias(parser);
        }
    }
    return NEW_NODE(parser, start, NODE_TARGET, .target = target);
}

static const Node *read_sort_key(Parser *parser) {
    Token start = *peek(parser);
    SortKey key = {.key = read_expression(parser)};
    key.descending = !take(parser, "ASC") && take(parser, "DESC");
    if (take(parser, "NULLS FIRST")) {
        key.nulls = NULLS_FIRST;
    } else if (take(parser, "NULLS LAST")) {
        key.nulls = NULLS_LAST;
    }
    return NEW_NODE(parser, start, NODE_SORT_KEY, .sort_key = key);
}

Nodes read_sort_keys(Parser *parser) {
    Nodes keys = {0};
    bool is_enclosed = next_is_key_list(parser) && take(parser, "(");
    do {
        vector_push(parser->arena, &keys, read_sort_key(parser));
    } while (take(parser, ","));
    if (is_enclosed) {
        expect(parser, ")");
    }
    return keys;
}

Nodes read_order_by(Parser *parser) {
    if (!take(parser, "ORDER")) {
        return (Nodes){0};
    }
    expect(parser, "BY");
    return read_sort_keys(parser);
}

const Node *read_limit_value(Parser *parser) {
    Token start = *peek(parser);
    if (next_is(parser, "?")) {
        return read_constant(parser);
    }
    uint64_t count = read_count(parser, "a number of rows");
    Value value = count > INT64_MAX ? value_unsigned(count) : value_integer((int64_t)count);
    return NEW_NODE(parser, start, NODE_LITERAL, .literal = {.value = value});
}

/* Puts Sort and Limit over `child`, as far as they are there. */
static const Node *read_order_and_limit(Parser *parser, const Node *child) {
    Token start = *peek(parser);
    Sort sort = next_is_arrangement(parser) ? read_arrangement(parser)
                                            : (Sort){.keys = read_order_by(parser)};
    if (sort.keys.count > 0 || sort.per_reducer) {
        sort.child = child;
        child = NEW_NODE(parser, start, NODE_SORT, .sort = sort);
    }
    start = *peek(parser);
    REFUSE_ANY(parser, "FETCH FIRST", "FETCH NEXT");
    if (!take(parser, "LIMIT")) {
        return child;
    }
    Limit limit = {.child = child, .count = read_limit_value(parser)};
    if (take(parser, ",")) {
        limit.offset = limit.count;
        limit.count = read_limit_value(parser);
    } else if (take(parser, "OFFSET")) {
        limit.offset = read_limit_value(parser);
    }
    return NEW_NODE(parser, start, NODE_LIMIT, .limit = limit);
}

static bool read_locking(Parser *parser) {
    read_into(parser);
    bool locking = TAKE_ANY(parser, "FOR UPDATE", "FOR SHARE", "LOCK IN SHARE MODE") != NULL;
    if (locking && take(parser, "OF")) {
        do {
            read_table_name(parser);
        } while (take(parser, ","));
    }
    if (locking) {
        REFUSE_ANY(parser, "NOWAIT", "SKIP LOCKED");
        read_into(parser);
    }
    return locking;
}

static const Node *read_condition(Parser *parser, const char *keyword, NodeKind kind,
                                  const Node *child) {
    Token start = *peek(parser);
    return take(parser, keyword)
               ? NEW_NODE(parser, start, kind, .filter = {child, read_expression(parser)})
               : child;
}

static const Node *read_group_by(Parser *parser, const Node *child) {
    Token start = *peek(parser);
    if (!take(parser, "GROUP")) {
        return child;
    }
    expect(parser, "BY");
    Aggregation aggregation = {.child = child, .rollup = take(parser, "ROLLUP (")};
    aggregation.cube = !aggregation.rollup && take(parser, "CUBE (");
    if (aggregation.rollup || aggregation.cube) {
        aggregation.groups = read_expressions(parser);
        expect(parser, ")");
    } else {
        if (!next_is(parser, "GROUPING SETS")) {
            aggregation.groups = read_keys(parser);
        }
        if (take(parser, "GROUPING SETS")) {
            read_grouping_sets(parser, &aggregation);
        } else {
            aggregation.rollup = take(parser, "WITH ROLLUP");
            aggregation.cube = !aggregation.rollup && take(parser, "WITH CUBE");
        }
    }
    if (!is_hive(parser) && (aggregation.cube || aggregation.sets.count > 0)) {
        parser_refuse(parser, "CUBE and GROUPING SETS outside HiveQL mode");
    }
    return NEW_NODE(parser, start, NODE_AGGREGATION, .aggregation = aggregation);
}

static bool read_select_options(Parser *parser) {
    bool distinct = false;
    bool all = false;
    for (;;) {
        REFUSE_ANY(parser, "SQL_CALC_FOUND_ROWS");
        if (!all && TAKE_ANY(parser, "DISTINCT", "DISTINCTROW")) {
            distinct = true;
        } else if (!distinct && take(parser, "ALL")) {
            all = true;
        } else if (is_hive(parser) ||
                   !TAKE_ANY(parser, "HIGH_PRIORITY", "STRAIGHT_JOIN", "SQL_SMALL_RESULT",
                             "SQL_BIG_RESULT", "SQL_BUFFER_RESULT", "SQL_NO_CACHE", "SQL_CACHE")) {
            return distinct;
        }
    }
}

/* From SELECT up to ORDER BY. `from` is a FROM that came first, or NULL. */
static Projection read_select(Parser *parser, const Node *from) {
    if (is_hive(parser) && TAKE_ANY(parser, "MAP", "REDUCE")) {
        parser_refuse(parser, "MAP, REDUCE and TRANSFORM, which run a script");
    }
    expect(parser, "SELECT");
    Projection select = {.child = from, .distinct = read_select_options(parser)};
    do {
        vector_push(parser->arena, &select.targets, read_target(parser));
    } while (take(parser, ","));
    read_into(parser);
    if (from) {
        select.child = read_late_views(parser, from);
    } else if (take(parser, "FROM") && (is_hive(parser) || !take(parser, "DUAL"))) {
        select.child = read_relation_list(parser);
    }
    select.child = read_condition(parser, "WHERE", NODE_FILTER, select.child);
    select.child = read_group_by(parser, select.child);
    select.child = read_condition(parser, "HAVING", NODE_HAVING, select.child);
    for (bool more = take(parser, "WINDOW"); more; more = take(parser, ",")) {
        const char *name = read_name(parser, "a window name");
        expect(parser, "AS");
        vector_push(parser->arena, &select.windows, read_window(parser, name));
    }
    return select;
}

/* After TABLE. */
static Projection read_whole_table(Parser *parser) {
    Token start = *peek(parser);
    Nodes relations = {0};
    vector_push(
        parser->arena, &relations,
        NEW_NODE(parser, start, NODE_RELATION, .relation = {.name = read_table_name(parser)}));
    Projection select = {.child = NEW_NODE(parser, start, NODE_RELATION_LIST, .list = relations)};
    const Node *star = NEW_NODE(parser, start, NODE_STAR, .column = {{0}});
    vector_push(parser->arena, &select.targets,
                NEW_NODE(parser, start, NODE_TARGET, .target = {.expression = star, .label = "*"}));
    return select;
}

static const Node *read_row(Parser *parser) {
    Token start = *peek(parser);
    Nodes cells = {0};
    take(parser, "ROW");
    expect(parser, "(");
    for (bool more = !next_is(parser, ")"); more; more = take(parser, ",")) {
        vector_push(parser->arena, &cells, read_value_or_default(parser));
    }
    expect(parser, ")");
    return NEW_NODE(parser, start, NODE_ROW, .list = cells);
}

const Node *read_rows(Parser *parser) {
    Token start = *peek(parser);
    Nodes rows = {0};
    do {
        vector_push(parser->arena, &rows, read_row(parser));
    } while (take(parser, ","));
    return NEW_NODE(parser, start, NODE_VALUES, .list = rows);
}

const Node *read_parenthesised_query(Parser *parser) {
    expect(parser, "(");
    const Node *query = read_query(parser);
    expect(parser, ")");
    return query;
}

/* An operand of set operations. A SELECT that turns out to be the whole query takes ORDER BY and
 * LIMIT inside, where they see the columns of FROM. `is_whole` is NULL for later operands. */
static const Node *read_query_operand(Parser *parser, bool *is_whole) {
    Token start = *peek(parser);
    if (next_is(parser, "(")) {
        return read_parenthesised_query(parser);
    }
    if (take(parser, "VALUES")) {
        return read_rows(parser);
    }
    const Node *from = is_hive(parser) && take(parser, "FROM") ? read_relation_list(parser) : NULL;
    if (from && is_whole && parser->nesting == parser->statement_nesting &&
        next_is(parser, "INSERT")) {
        *is_whole = true;
        return read_inserts_over(parser, &start, from);
    }
    Projection select =
        !from && take(parser, "TABLE") ? read_whole_table(parser) : read_select(parser, from);
    if (is_whole && !next_is_set_operator(parser)) {
        *is_whole = true;
        select.child = read_order_and_limit(parser, select.child);
        select.locking = read_locking(parser);
    }
    return NEW_NODE(parser, start, NODE_PROJECTION, .projection = select);
}

const Node *read_select_over(Parser *parser, const Node *from) {
    Token start = *peek(parser);
    Projection select = read_select(parser, from);
    select.child = read_order_and_limit(parser, select.child);
    return NEW_NODE(parser, start, NODE_PROJECTION, .projection = select);
}

static bool read_set_quantifier(Parser *parser) {
    return take(parser, "DISTINCT") || !take(parser, "ALL");
}

/* INTERSECT binds tighter than the other set operators in MySQL, but not in Hive. */
static const Node *read_intersections(Parser *parser, const Token *start, const Node *left) {
    while (!is_hive(parser) && take(parser, "INTERSECT")) {
        bool distinct = read_set_quantifier(parser);
        const Node *right = read_query_operand(parser, NULL);
        left = NEW_NODE(parser, *start, NODE_INTERSECT, .set_operation = {left, right, distinct});
    }
    return left;
}

/* Generated SQL has unions of thousands of queries, so a run of like unions is kept shallow. */
static const Node *unite(Parser *parser, const Token *start, const Node *const *operands,
                         size_t count, bool distinct) {
    if (count == 1) {
        return operands[0];
    }
    size_t half = (count + 1) / 2;
    const Node *left = unite(parser, start, operands, half, distinct);
    const Node *right = unite(parser, start, operands + half, count - half, distinct);
    return NEW_NODE(parser, *start, NODE_UNION, .set_operation = {left, right, distinct});
}

static NodeKind read_set_operator(Parser *parser) {
    Token word = take_token(parser);
    if (token_is(&word, "UNION")) {
        return NODE_UNION;
    }
    return token_is(&word, "INTERSECT") ? NODE_INTERSECT : NODE_EXCEPT;
}

const Node *read_query_after(Parser *parser, const Token *start, const Node *first) {
    const Node *left = read_intersections(parser, start, first);
    Nodes run = {0};
    bool run_distinct = false;
    vector_push(parser->arena, &run, left);
    while (next_is_set_operator(parser)) {
        NodeKind kind = read_set_operator(parser);
        bool distinct = read_set_quantifier(parser);
        Token right_start = *peek(parser);
        const Node *right =
            read_intersections(parser, &right_start, read_query_operand(parser, NULL));
        if (kind != NODE_UNION || distinct != run_distinct) {
            run.items[0] = unite(parser, start, run.items, run.count, run_distinct);
            run.count = 1;
            run_distinct = distinct;
        }
        if (kind != NODE_UNION) {
            run.items[0] =
                NEW_NODE(parser, *start, kind, .set_operation = {run.items[0], right, distinct});
        } else {
            vector_push(parser->arena, &run, right);
        }
    }
    left = read_order_and_limit(parser, unite(parser, start, run.items, run.count, run_distinct));
    if (read_locking(parser)) {
        parser_refuse(parser, "FOR UPDATE or FOR SHARE after a set operation or parentheses");
    }
    return left;
}

const Node *read_query_body(Parser *parser) {
    Token start = *peek(parser);
    bool is_whole = false;
    const Node *first = read_query_operand(parser, &is_whole);
    return is_whole ? first : read_query_after(parser, &start, first);
}

static const Node *read_common_table(Parser *parser) {
    Token start = *peek(parser);
    Derived table = {.alias = read_name(parser, "a name for the common table")};
    if (next_is(parser, "(")) {
        table.columns = read_column_names(parser);
    }
    expect(parser, "AS");
    table.query = read_parenthesised_query(parser);
    return NEW_NODE(parser, start, NODE_COMMON_TABLE, .derived = table);
}

const Node *read_with(Parser *parser, const Node *(*read_child)(Parser *)) {
    Token start = take_token(parser);
    With with = {.recursive = take(parser, "RECURSIVE")};
    do {
        vector_push(parser->arena, &with.tables, read_common_table(parser));
    } while (take(parser, ","));
    with.child = read_child(parser);
    return parser_with(parser, &start, with);
}

const Node *read_query(Parser *parser) {
    parser_enter(parser);
    const Node *query =
        next_is(parser, "WITH") ? read_with(parser, read_query_body) : read_query_body(parser);
    parser_leave(parser);
    return query;
}
