/* The FROM clause: tables, derived tables, UNNEST and joins. */
#include "sql/parser.h"

/* Hints name indexes to prefer, and change no result. */
static void skip_index_hints(Parser *parser) {
    while (TAKE_ANY(parser, "USE INDEX", "USE KEY", "FORCE INDEX", "FORCE KEY", "IGNORE INDEX",
                    "IGNORE KEY")) {
        TAKE_ANY(parser, "FOR JOIN", "FOR ORDER BY", "FOR GROUP BY");
        expect(parser, "(");
        for (bool more = !next_is(parser, ")"); more; more = take(parser, ",")) {
            read_word(parser, "an index name");
        }
        expect(parser, ")");
    }
}

static const Node *read_relation(Parser *parser) {
    Token start = *peek(parser);
    Relation relation = {.name = read_table_name(parser)};
    if (next_is(parser, "PARTITION (")) {
        parser_refuse(parser, "PARTITION (...) after a table; filter on the partition columns");
    }
    if (TAKE_ANY(parser, "VERSION AS OF", "FOR VERSION AS OF", "FOR SYSTEM_VERSION AS OF")) {
        relation.version = read_constant(parser);
    } else if (TAKE_ANY(parser, "TIMESTAMP AS OF", "FOR TIMESTAMP AS OF",
                        "FOR SYSTEM_TIME AS OF")) {
        relation.timestamp = read_arithmetic(parser);
    }
    relation.sample = try_sample(parser);
    relation.alias = read_alias(parser);
    relation.sample = relation.sample ? relation.sample : try_sample(parser);
    skip_index_hints(parser);
    return NEW_NODE(parser, start, NODE_RELATION, .relation = relation);
}

static const Node *read_derived(Parser *parser, const Token *start, const Node *query,
                                bool lateral) {
    Derived derived = {.query = query, .alias = read_alias(parser), .lateral = lateral};
    if (!derived.alias && is_hive(parser)) {
        /* Spark's views have none. */
        derived.alias = arena_printf(parser->arena, "_subquery%zu", ++parser->unnamed_count);
    } else if (!derived.alias) {
        parser_fail(parser, ERROR_DERIVED_NEEDS_ALIAS,
                    "Every derived table must have its own alias; add one to that at line %u, "
                    "column %u",
                    start->position.line, start->position.column);
    }
    if (next_is(parser, "(")) {
        derived.columns = read_column_names(parser);
    }
    return NEW_NODE(parser, *start, NODE_DERIVED, .derived = derived);
}

static const Node *read_unnest(Parser *parser, const Token *start) {
    Unnest unnest = {.operand = read_expression(parser)};
    expect(parser, ")");
    unnest.ordinality = take(parser, "WITH ORDINALITY");
    unnest.alias = read_alias(parser);
    if (unnest.alias && next_is(parser, "(")) {
        unnest.columns = read_column_names(parser);
    }
    return NEW_NODE(parser, *start, NODE_UNNEST, .unnest = unnest);
}

/* False, with nothing taken, if no join is next. */
static bool try_join_operator(Parser *parser, Join *join) {
    bool is_semi = TAKE_ANY(parser, "LEFT SEMI JOIN", "SEMI JOIN") != NULL;
    if (is_semi || TAKE_ANY(parser, "LEFT ANTI JOIN", "ANTI JOIN")) {
        parser_refuse(parser,
                      is_hive(parser)
                          ? NULL
                          : "LEFT SEMI JOIN and LEFT ANTI JOIN outside HiveQL mode; use EXISTS");
        join->type = is_semi ? JOIN_TYPE_SEMI : JOIN_TYPE_ANTI;
        return true;
    }
    join->natural = take(parser, "NATURAL");
    if (TAKE_ANY(parser, "LEFT OUTER", "LEFT")) {
        join->type = JOIN_TYPE_LEFT;
    } else if (TAKE_ANY(parser, "RIGHT OUTER", "RIGHT")) {
        join->type = JOIN_TYPE_RIGHT;
    } else if (TAKE_ANY(parser, "FULL OUTER", "FULL")) {
        join->type = JOIN_TYPE_FULL;
    } else if (!TAKE_ANY(parser, "INNER", "CROSS") && !join->natural) {
        return TAKE_ANY(parser, "JOIN", "STRAIGHT_JOIN") != NULL;
    }
    expect(parser, "JOIN");
    return true;
}

static bool try_join_condition(Parser *parser, Join *join) {
    if (take(parser, "USING")) {
        join->columns = read_column_names(parser);
    } else if (!next_is(parser, "ON DUPLICATE KEY") && take(parser, "ON")) {
        join->condition = read_expression(parser);
    }
    return join->condition || join->columns.count > 0;
}

/* A copy of `joins` in which `first`, their leftmost operand, is replaced. */
static const Node *replace_first(Parser *parser, const Token *start, const Node *joins,
                                 const Node *first, const Node *replacement) {
    if (joins == first || parser->failed) {
        return replacement;
    }
    Join join = joins->join;
    join.left = replace_first(parser, start, join.left, first, replacement);
    return NEW_NODE(parser, *start, NODE_JOIN, .join = join);
}

/* Joins associate to the left, except where a later ON closes an earlier JOIN:
 * `a JOIN b JOIN c ON x ON y` is `a JOIN (b JOIN c ON x) ON y`. */
static const Node *read_joins(Parser *parser, const Token *start, const Node *left) {
    parser_enter(parser);
    for (Join join = {0}; try_join_operator(parser, &join); join = (Join){0}) {
        Token right_start = *peek(parser);
        const Node *factor = read_table_factor(parser);
        const Node *following = factor;
        join.left = left;
        join.right = factor;
        if (!join.natural && !try_join_condition(parser, &join)) {
            following = read_joins(parser, &right_start, factor);
            if (try_join_condition(parser, &join)) {
                join.right = following;
                following = factor;
            } else if (join.type != JOIN_TYPE_INNER && is_hive(parser)) {
                join.condition = NEW_NODE(parser, right_start, NODE_LITERAL,
                                          .literal = {.value = value_boolean(true)});
            } else if (join.type != JOIN_TYPE_INNER) {
                parser_expected(parser, "ON or USING");
            }
        }
        left = replace_first(parser, start, following, factor,
                             NEW_NODE(parser, *start, NODE_JOIN, .join = join));
    }
    parser_leave(parser);
    return left;
}

static bool next_is_join(const Parser *parser) {
    Parser ahead = *parser;
    return try_join_operator(&ahead, &(Join){0});
}

static const Node *read_list_after(Parser *parser, const Token *start, const Node *first) {
    Nodes relations = {0};
    vector_push(parser->arena, &relations, read_joins(parser, start, first));
    while (take(parser, ",")) {
        Token next = *peek(parser);
        const Node *factor = read_table_factor(parser);
        if (is_hive(parser) && next_is_join(parser)) {
            /* In Hive a comma binds as tightly as JOIN. */
            vector_push(parser->arena, &relations, factor);
            factor = NEW_NODE(parser, *start, NODE_RELATION_LIST, .list = relations);
            relations = (Nodes){0};
        }
        vector_push(parser->arena, &relations, read_joins(parser, &next, factor));
    }
    return NEW_NODE(parser, *start, NODE_RELATION_LIST, .list = relations);
}

const Node *read_relation_list(Parser *parser) {
    Token start = *peek(parser);
    return read_list_after(parser, &start, read_table_factor(parser));
}

/* What read_group returned, as a table. */
static const Node *finish_group(Parser *parser, const Token *start, const Node *group) {
    if (node_is_query(group)) {
        return read_derived(parser, start, group, false);
    }
    bool is_single = group->kind == NODE_RELATION_LIST && group->list.count == 1;
    return is_single ? group->list.items[0] : group;
}

/* Parentheses that hold a query or a list of tables; which one may show only at their end. */
static const Node *read_group(Parser *parser) {
    parser_enter(parser);
    expect(parser, "(");
    Token start = *peek(parser);
    const Node *group = NULL;
    if (query_starts_at(parser, 0)) {
        group = read_query(parser);
    } else if (next_is(parser, "(")) {
        const Node *first = read_group(parser);
        bool is_query = node_is_query(first) && (next_is(parser, ")") || query_continues(parser));
        group = is_query ? read_query_after(parser, &start, first)
                         : read_list_after(parser, &start,
                                           read_lateral_views(parser, &start,
                                                              finish_group(parser, &start, first)));
    } else {
        group = read_relation_list(parser);
    }
    expect(parser, ")");
    parser_leave(parser);
    return group;
}

static const Node *read_plain_factor(Parser *parser) {
    Token start = *peek(parser);
    if (TAKE_ANY(parser, "UNNEST (", "LATERAL UNNEST (")) {
        return read_unnest(parser, &start);
    }
    if (take(parser, "LATERAL")) {
        return read_derived(parser, &start, read_parenthesised_query(parser), true);
    }
    if (next_is(parser, "(")) {
        return finish_group(parser, &start, read_group(parser));
    }
    if (is_hive(parser)) {
        REFUSE_ANY(parser, "UNIQUEJOIN");
    }
    if (next_is(parser, "JSON_TABLE (")) {
        parser_refuse(parser, "JSON_TABLE");
    }
    return read_relation(parser);
}

const Node *read_table_factor(Parser *parser) {
    Token start = *peek(parser);
    return read_lateral_views(parser, &start, read_plain_factor(parser));
}
