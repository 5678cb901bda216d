/* UNION, INTERSECT, EXCEPT and VALUES: rows from several places, under one set of types. */
#include "plan/binder.h"

bool check_column_counts(size_t a, size_t b, Error *error) {
    return a == b || fail(error, ERROR_COLUMN_COUNT_DIFFERS,
                          "The used SELECT statements have a different number of columns");
}

/* Stands for a query's column while its type is being chosen. */
static Expression *sample_of(Arena *arena, const Query *query, size_t index) {
    const ResultColumn *column = &query->columns.items[index];
    return query->kind == QUERY_SELECT
               ? query->outputs.items[index]
               : expression_column(arena, NULL, column->type, !column->required);
}

static bool unify_column(Binder *binder, Query *result, size_t index, Error *error) {
    Queries *operands = &result->operands;
    ResultColumn column = {.name = operands->items[0]->columns.items[index].name, .required = true};
    Expressions samples = {0};
    for (size_t i = 0; i < operands->count; i++) {
        vector_push(binder->arena, &samples, sample_of(binder->arena, operands->items[i], index));
        column.required &= operands->items[i]->columns.items[index].required;
    }
    /* As in MySQL, members of an ENUM or SET become plain text, and sort as that. */
    TypeKind first = operands->items[0]->columns.items[index].type.kind;
    if (first == TYPE_ENUM || first == TYPE_SET) {
        vector_push(binder->arena, &samples, typing_constant(&binder->typing, value_text("")));
    }
    if (!typing_common_type(&binder->typing, samples, &column.type, error)) {
        return false;
    }
    for (size_t i = 0; i < operands->count; i++) {
        if (!type_equals(operands->items[i]->columns.items[index].type, column.type)) {
            Query *operand = query_open(binder, operands->items[i]);
            query_set_output(
                operand, index,
                typing_convert(&binder->typing, operand->outputs.items[index], column.type));
            operands->items[i] = operand;
        }
    }
    query_add_column(binder, result, column);
    return true;
}

static bool ignores_case(const Query *query) {
    for (size_t i = 0; i < query->columns.count; i++) {
        if (query->columns.items[i].type.collation == COLLATION_IGNORING_CASE) {
            return true;
        }
    }
    return false;
}

/* Reads an operand as having the operation's types, whose collations it may lack. */
static Query *wrap_operand(Binder *binder, const Query *operation, size_t index) {
    Query *operand = operation->operands.items[index];
    for (size_t i = 0; i < operation->columns.count; i++) {
        operand->columns.items[i].type = operation->columns.items[i].type;
    }
    return query_wrap(binder, operand);
}

/* DuckDB's set operations compare bytes, so those that ignore case are spelled out. */
static Query *spell_out(Binder *binder, Query *operation, Error *error) {
    if (operation->kind == QUERY_UNION) {
        operation->distinct = false;
        Query *query = query_wrap(binder, operation);
        query_make_distinct(binder, query);
        return query;
    }
    if (!operation->distinct) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "INTERSECT ALL and EXCEPT ALL are not supported on columns that ignore case");
        return NULL;
    }
    Query *query = wrap_operand(binder, operation, 0);
    for (size_t i = 1; i < operation->operands.count; i++) {
        Expression *found =
            binder_contains_row(binder, wrap_operand(binder, operation, i)->from, &query->outputs);
        vector_push(binder->arena, &query->where,
                    operation->kind == QUERY_EXCEPT ? typing_not(&binder->typing, found) : found);
    }
    query_make_distinct(binder, query);
    return query;
}

static Query *combine(Binder *binder, QueryKind kind, Queries operands, bool distinct,
                      Error *error) {
    Query *result = query_create(binder, kind);
    result->operands = operands;
    result->distinct = distinct;
    size_t width = operands.items[0]->columns.count;
    for (size_t i = 0; i < operands.count; i++) {
        if (!check_column_counts(operands.items[i]->columns.count, width, error)) {
            return NULL;
        }
    }
    for (size_t i = 0; i < width; i++) {
        if (!unify_column(binder, result, i, error)) {
            return NULL;
        }
    }
    bool compares = distinct || kind != QUERY_UNION;
    return compares && ignores_case(result) ? spell_out(binder, result, error) : result;
}

Query *unite_queries(Binder *binder, Queries operands, bool distinct, Error *error) {
    return operands.count == 1 ? operands.items[0]
                               : combine(binder, QUERY_UNION, operands, distinct, error);
}

/* A chain of one operator is one operation, and a DISTINCT union takes in the unions within it. */
static bool bind_operands(Scope *outer, const Node *whole, const Node *node, bool is_left,
                          Queries *operands, Error *error) {
    bool distinct = whole->set_operation.distinct;
    bool merges = node->kind == whole->kind &&
                  (node->kind == NODE_UNION ? distinct || !node->set_operation.distinct
                                            : is_left && distinct == node->set_operation.distinct);
    if (merges) {
        return bind_operands(outer, whole, node->set_operation.left, is_left, operands, error) &&
               bind_operands(outer, whole, node->set_operation.right, false, operands, error);
    }
    Query *operand = bind_nested_query(outer, node, error);
    if (operand) {
        vector_push(outer->arena, operands, operand);
    }
    return operand;
}

Query *bind_set_operation(Scope *outer, const Node *node, Error *error) {
    QueryKind kind = node->kind == NODE_INTERSECT ? QUERY_INTERSECT : QUERY_EXCEPT;
    Queries operands = {0};
    return bind_operands(outer, node, node, true, &operands, error)
               ? combine(outer->binder, node->kind == NODE_UNION ? QUERY_UNION : kind, operands,
                         node->set_operation.distinct, error)
               : NULL;
}

static bool unify_cells(Binder *binder, Query *values, size_t index, Error *error) {
    ResultColumn column = {.name = arena_printf(binder->arena, "column_%zu", index),
                           .required = true};
    Expressions cells = {0};
    for (size_t row = 0; row < values->rows.count; row++) {
        vector_push(binder->arena, &cells, values->rows.items[row][index]);
        column.required &= !cells.items[row]->nullable;
    }
    if (!typing_common_type(&binder->typing, cells, &column.type, error)) {
        return false;
    }
    for (size_t row = 0; row < values->rows.count; row++) {
        values->rows.items[row][index] =
            typing_convert(&binder->typing, cells.items[row], column.type);
    }
    query_add_column(binder, values, column);
    return true;
}

Query *bind_values(Scope *outer, const Node *node, Error *error) {
    Scope scope = scope_inside(outer);
    Query *values = query_create(scope.binder, QUERY_VALUES);
    size_t width = node->list.items[0]->list.count;
    for (size_t row = 0; row < node->list.count; row++) {
        Expressions cells = {0};
        if (!bind_expressions(&scope, &node->list.items[row]->list, &cells, error) ||
            !check_value_count(cells.count, MAXIMUM(width, 1), row, error)) {
            return NULL;
        }
        vector_push(scope.arena, &values->rows, cells.items);
    }
    for (size_t i = 0; i < width; i++) {
        if (!unify_cells(scope.binder, values, i, error)) {
            return NULL;
        }
    }
    return values;
}
