/* Comparisons of values and of rows, and subqueries within expressions. */
#include "plan/binder.h"

/* An ordering of rows nests once for each of their columns. */
enum {
    MAX_ORDERED_COLUMNS = 100
};

/* An operand that may be a row. Rows within it are flattened, which compares alike. */
typedef struct Row {
    Expressions values;
    size_t width; /* as written */
} Row;

static const struct {
    Operation operation;
    NodeKind opposite;
    const char *sql;
} comparisons[] = {
    [NODE_EQUALS] = {OPERATION_EQUAL, NODE_NOT_EQUALS, "="},
    [NODE_NULL_SAFE_EQUALS] = {.operation = OPERATION_NULL_SAFE_EQUAL},
    [NODE_NOT_EQUALS] = {OPERATION_NOT_EQUAL, NODE_EQUALS, "<>"},
    [NODE_LESS] = {OPERATION_LESS, NODE_GREATER_OR_EQUALS, "<"},
    [NODE_LESS_OR_EQUALS] = {OPERATION_LESS_OR_EQUAL, NODE_GREATER, "<="},
    [NODE_GREATER] = {OPERATION_GREATER, NODE_LESS_OR_EQUALS, ">"},
    [NODE_GREATER_OR_EQUALS] = {OPERATION_GREATER_OR_EQUAL, NODE_LESS, ">="},
};

static Expression *fail_width(size_t width, Error *error) {
    error_set(error, ERROR_OPERAND_COLUMNS, "Operand should contain %zu column(s)", width);
    return NULL;
}

static Expression *subquery_expression(Binder *binder, SubqueryKind kind, Query *query) {
    Expression *expression = arena_new(binder->arena, Expression);
    *expression = (Expression){
        .kind = EXPRESSION_SUBQUERY,
        .type = kind == SUBQUERY_SCALAR ? query->columns.items[0].type : type_of(TYPE_BOOLEAN),
        .nullable = kind != SUBQUERY_EXISTS,
        .subquery = arena_new(binder->arena, Subquery),
    };
    *expression->subquery = (Subquery){.kind = kind, .query = query};
    return expression;
}

static Expression *scalar_of(Binder *binder, Query *query) {
    bool constant = query->kind == QUERY_SELECT && !query->from && query->where.count == 0 &&
                    query->limit < 0 && query->offset == 0 &&
                    expression_is_constant(query->outputs.items[0]);
    return constant ? query->outputs.items[0] : subquery_expression(binder, SUBQUERY_SCALAR, query);
}

static void add_subquery_values(Binder *binder, Query *query, Expressions *values) {
    for (size_t i = 0; i < query->columns.count; i++) {
        Query *single = query;
        if (query->columns.count > 1) {
            single = query_create(binder, QUERY_SELECT);
            single->from = source_of_query(binder, query);
            query_add_output(binder, single, "",
                             plan_column_expression(binder->arena, single->from->columns.items[i]));
        }
        Expression *value = scalar_of(binder, single);
        vector_push(binder->arena, values, value);
    }
}

/* Adds to the row's values, and sets its width. */
static bool bind_row(Scope *scope, const Node *node, Row *row, Error *error) {
    if (node->kind == NODE_ROW) {
        for (size_t i = 0; i < node->list.count; i++) {
            if (!bind_row(scope, node->list.items[i], row, error)) {
                return false;
            }
        }
        row->width = node->list.count;
        return true;
    }
    if (node->kind == NODE_SUBQUERY && !grouping_find_key(scope, node)) {
        Query *query = bind_nested_query(scope, node->unary.operand, error);
        if (query) {
            add_subquery_values(scope->binder, query, &row->values);
            row->width = query->columns.count;
        }
        return query && binder_check_size(scope->binder, error);
    }
    Expression *value = bind_expression(scope, node, error);
    if (value) {
        vector_push(scope->arena, &row->values, value);
        row->width = 1;
    }
    return value;
}

Expression *bind_single_value(Scope *scope, const Node *node, Error *error) {
    Row row = {0};
    if (!bind_row(scope, node, &row, error)) {
        return NULL;
    }
    return row.values.count == 1 ? row.values.items[0] : fail_width(1, error);
}

static Expression *equate_rows(Typing *typing, Operation operation, Expression *const *left,
                               const Expressions *right) {
    Expressions parts = {0};
    for (size_t i = 0; i < right->count; i++) {
        vector_push(typing->arena, &parts,
                    typing_compare(typing, operation, left[i], right->items[i]));
    }
    return typing_logic(typing, operation == OPERATION_NOT_EQUAL ? OPERATION_OR : OPERATION_AND,
                        parts);
}

static Expression *order_rows(Typing *typing, Operation operation, Expression *const *left,
                              const Expressions *right) {
    bool less = operation == OPERATION_LESS || operation == OPERATION_LESS_OR_EQUAL;
    size_t i = right->count - 1;
    Expression *result = typing_compare(typing, operation, left[i], right->items[i]);
    while (i-- > 0) {
        Expression *tied = typing_compare(typing, OPERATION_EQUAL, left[i], right->items[i]);
        Expression *decided = typing_compare(typing, less ? OPERATION_LESS : OPERATION_GREATER,
                                             left[i], right->items[i]);
        Expression *later = typing_logic(typing, OPERATION_AND, EXPRESSIONS(tied, result));
        result = typing_logic(typing, OPERATION_OR, EXPRESSIONS(decided, later));
    }
    return result;
}

static Expression *compare_with(Scope *scope, Operation operation, const Row *left,
                                const Node *node, Error *error) {
    Row right = {0};
    if (!bind_row(scope, node, &right, error)) {
        return NULL;
    }
    if (left->width != right.width || left->values.count != right.values.count ||
        right.values.count == 0) {
        return fail_width(left->width, error);
    }
    if (operation == OPERATION_EQUAL || operation == OPERATION_NOT_EQUAL ||
        operation == OPERATION_NULL_SAFE_EQUAL) {
        return equate_rows(scope->typing, operation, left->values.items, &right.values);
    }
    if (right.values.count > MAX_ORDERED_COLUMNS) {
        error_set(error, ERROR_TOO_DEEP, "Rows of over %d columns cannot be compared by order",
                  MAX_ORDERED_COLUMNS);
        return NULL;
    }
    return order_rows(scope->typing, operation, left->values.items, &right.values);
}

Expression *bind_comparison(Scope *scope, const Node *node, Error *error) {
    Row left = {0};
    return bind_row(scope, node->binary.left, &left, error)
               ? compare_with(scope, comparisons[node->kind].operation, &left, node->binary.right,
                              error)
               : NULL;
}

Expression *bind_in_list(Scope *scope, const Node *node, Error *error) {
    const Nodes *list = &node->in_list.values;
    Row left = {0};
    Expressions values = {0};
    if (!bind_row(scope, node->in_list.operand, &left, error)) {
        return NULL;
    }
    if (left.values.count == 1) {
        return bind_expressions(scope, list, &values, error)
                   ? typing_in(scope->typing, left.values.items[0], values)
                   : NULL;
    }
    for (size_t i = 0; i < list->count; i++) {
        Expression *equal = compare_with(scope, OPERATION_EQUAL, &left, list->items[i], error);
        if (!equal) {
            return NULL;
        }
        vector_push(scope->arena, &values, equal);
    }
    return typing_logic(scope->typing, OPERATION_OR, values);
}

static Expression *equals_row_of(Binder *binder, Operation operation, Source *rows,
                                 const Expressions *row) {
    Expression **columns = arena_array(binder->arena, Expression *, row->count);
    for (size_t i = 0; i < row->count; i++) {
        columns[i] = plan_column_expression(binder->arena, rows->columns.items[i]);
    }
    return equate_rows(&binder->typing, operation, columns, row);
}

static Expression *exists_where(Binder *binder, Source *rows, int older_sources,
                                Expression *condition) {
    Query *query = query_create(binder, QUERY_SELECT);
    query->from = rows;
    query->older_sources = older_sources;
    plan_add_conjuncts(binder->arena, &query->where, condition);
    return subquery_expression(binder, SUBQUERY_EXISTS, query);
}

Expression *binder_contains_row(Binder *binder, Source *rows, const Expressions *row) {
    return exists_where(binder, rows, rows->id - 1,
                        equals_row_of(binder, OPERATION_NULL_SAFE_EQUAL, rows, row));
}

/* DuckDB has no correlated IN of several columns, so this is put in terms of EXISTS. */
static Expression *row_in_query(Binder *binder, const Expressions *row, Query *query,
                                bool only_truth) {
    Source *rows = source_of_query(binder, query);
    Expression *equal = equals_row_of(binder, OPERATION_EQUAL, rows, row);
    Expression *found = exists_where(binder, rows, query->older_sources, equal);
    if (only_truth || !equal->nullable) {
        return found;
    }
    rows = source_of_query(binder, query);
    equal = equals_row_of(binder, OPERATION_EQUAL, rows, row);
    Expression *unknown = exists_where(binder, rows, query->older_sources,
                                       typing_is_null(&binder->typing, equal, false));
    Expression *result = expression_call(binder->arena, "($1 OR ($2 AND NULL))", found->type,
                                         EXPRESSIONS(found, unknown));
    result->nullable = true;
    return result;
}

static Expression *compare_with_any(Binder *binder, NodeKind comparison, Expression *left,
                                    Query *query) {
    query = query_open(binder, query);
    Expression *right = query->outputs.items[0];
    typing_make_comparable(&binder->typing, &left, &right);
    query_set_output(query, 0, right);
    Expression *result = subquery_expression(binder, SUBQUERY_ANY, query);
    result->subquery->comparison = comparisons[comparison].sql;
    result->is_volatile = left->is_volatile;
    vector_push(binder->arena, &result->arguments, left);
    return result;
}

static Expression *bind_any(Scope *scope, NodeKind comparison, const Node *operand,
                            const Node *subquery, bool only_truth, Error *error) {
    Row left = {0};
    size_t window_calls = scope->window_calls;
    Query *query =
        bind_row(scope, operand, &left, error) ? bind_nested_query(scope, subquery, error) : NULL;
    if (!query) {
        return NULL;
    }
    if (left.values.count != query->columns.count || left.width != left.values.count) {
        return fail_width(left.width, error);
    }
    if (left.values.count == 1) {
        return compare_with_any(scope->binder, comparison, left.values.items[0], query);
    }
    if (comparison != NODE_EQUALS) {
        return fail_width(1, error);
    }
    if (window_calls != scope->window_calls) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "A window function in a row before IN (SELECT ...) is not supported");
        return NULL;
    }
    return row_in_query(scope->binder, &left.values, query, only_truth);
}

Expression *bind_in_subquery(Scope *scope, const Node *node, bool only_truth, Error *error) {
    return bind_any(scope, NODE_EQUALS, node->binary.left, node->binary.right, only_truth, error);
}

Expression *bind_quantified(Scope *scope, const Node *node, Error *error) {
    const Quantified *quantified = &node->quantified;
    NodeKind comparison = quantified->comparison;
    if (comparison == NODE_NULL_SAFE_EQUALS) {
        error_set(error, ERROR_SYNTAX, "<=> takes no ANY or ALL");
        return NULL;
    }
    /* It holds for all if its opposite holds for none. */
    Expression *any =
        bind_any(scope, quantified->all ? comparisons[comparison].opposite : comparison,
                 quantified->operand, quantified->query, false, error);
    return any && quantified->all ? typing_not(scope->typing, any) : any;
}

Expression *bind_exists(Scope *scope, const Node *node, Error *error) {
    Query *query = bind_nested_query(scope, node->unary.operand, error);
    return query ? subquery_expression(scope->binder, SUBQUERY_EXISTS, query) : NULL;
}
