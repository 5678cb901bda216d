/* MERGE INTO. */
#include "sql/parser.h"

/* After INSERT. */
static void read_inserted_row(Parser *parser, MergeClause *clause) {
    clause->action = MERGE_INSERT;
    clause->by_name = take(parser, "*");
    if (clause->by_name) {
        return;
    }
    if (next_is(parser, "(")) {
        clause->columns = read_column_names(parser);
    }
    expect(parser, "VALUES");
    expect(parser, "(");
    do {
        vector_push(parser->arena, &clause->values, read_value_or_default(parser));
    } while (take(parser, ","));
    expect(parser, ")");
}

/* After WHEN. */
static MergeClause read_clause(Parser *parser) {
    MergeClause clause = {.match = MERGE_MATCHED};
    if (take(parser, "NOT MATCHED BY SOURCE")) {
        clause.match = MERGE_NOT_MATCHED_BY_SOURCE;
    } else if (TAKE_ANY(parser, "NOT MATCHED BY TARGET", "NOT MATCHED")) {
        clause.match = MERGE_NOT_MATCHED;
    } else {
        expect(parser, "MATCHED");
    }
    clause.condition = take(parser, "AND") ? read_expression(parser) : NULL;
    expect(parser, "THEN");
    if (clause.match == MERGE_NOT_MATCHED) {
        expect(parser, "INSERT");
        read_inserted_row(parser, &clause);
    } else if (take(parser, "DELETE")) {
        clause.action = MERGE_DELETE;
    } else {
        expect(parser, "UPDATE SET");
        clause.by_name = clause.match == MERGE_MATCHED && take(parser, "*");
        if (!clause.by_name) {
            clause.assignments = read_assignments(parser);
        }
    }
    return clause;
}

void read_merge(Parser *parser, Node *node) {
    MergeStatement *merge = arena_new(parser->arena, MergeStatement);
    node->merge = merge;
    Token start = *peek(parser);
    Relation target = {.name = read_table_name(parser)};
    target.alias = read_alias(parser);
    merge->target = NEW_NODE(parser, start, NODE_RELATION, .relation = target);
    expect(parser, "USING");
    start = *peek(parser);
    merge->source = read_table_factor(parser);
    if (merge->source->kind != NODE_RELATION && merge->source->kind != NODE_DERIVED) {
        parser_expected_at(parser, &start, "a table or a subquery");
    }
    expect(parser, "ON");
    merge->condition = read_expression(parser);
    expect(parser, "WHEN");
    do {
        vector_push(parser->arena, &merge->clauses, read_clause(parser));
    } while (take(parser, "WHEN"));
}
