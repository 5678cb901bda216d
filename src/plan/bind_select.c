/* One SELECT, clause by clause, and the ORDER BY and LIMIT of any other query. */
#include "metastore/hive_type.h"
#include "plan/binder.h"

/* A SELECT's operators, taken apart. Those that it lacks are NULL. */
typedef struct Clauses {
    const Projection *projection;
    const Limit *limit;
    const Sort *sort;
    const Node *having;
    const Aggregation *aggregation;
    const Node *where;
    const Node *from;
} Clauses;

static Clauses take_apart(const Projection *projection) {
    Clauses clauses = {.projection = projection};
    for (const Node *node = projection->child; node && !clauses.from;) {
        if (node->kind == NODE_LIMIT) {
            clauses.limit = &node->limit;
            node = node->limit.child;
        } else if (node->kind == NODE_SORT) {
            clauses.sort = &node->sort;
            node = node->sort.child;
        } else if (node->kind == NODE_AGGREGATION) {
            clauses.aggregation = &node->aggregation;
            node = node->aggregation.child;
        } else if (node->kind == NODE_HAVING || node->kind == NODE_FILTER) {
            *(node->kind == NODE_HAVING ? &clauses.having : &clauses.where) =
                node->filter.condition;
            node = node->filter.child;
        } else {
            clauses.from = node;
        }
    }
    return clauses;
}

static void list_visible(Scope *scope, Visible visible) {
    vector_push(scope->arena, &scope->outputs,
                (Output){.name = visible.column->field.name, .visible = visible});
}

static bool list_star(Scope *scope, const TextList *qualifier, Error *error) {
    FromItem starred = {0};
    if (!scope_expand_star(scope, qualifier, &starred, error)) {
        return false;
    }
    for (size_t i = 0; i < starred.columns.count; i++) {
        list_visible(scope, starred.columns.items[i]);
    }
    return true;
}

/* Hive names an expression by its place, and writes all names in lower case. */
const char *output_name(const Scope *scope, const Target *target, size_t place) {
    const Node *node = target->expression;
    const char *name = target->alias;
    if (scope->typing->dialect != DIALECT_HIVE) {
        return name ? name : target->label;
    }
    if (!name && node->kind == NODE_COLUMN) {
        name = node->column.parts.items[node->column.parts.count - 1];
    } else if (!name && node->kind == NODE_FIELD) {
        name = node->named.name;
    } else if (!name && node->kind == NODE_FUNCTION &&
               name_equals(node->function.name, "grouping__id")) {
        name = node->function.name;
    }
    return name ? hive_name_fold(scope->arena, name) : arena_printf(scope->arena, "_c%zu", place);
}

static bool list_outputs(Scope *scope, const Nodes *targets, Error *error) {
    for (size_t i = 0; i < targets->count; i++) {
        const Target *target = &targets->items[i]->target;
        size_t first = scope->outputs.count;
        if (target->expression->kind != NODE_STAR) {
            Output output = {.name = output_name(scope, target, first), .node = target->expression};
            vector_push(scope->arena, &scope->outputs, output);
        } else if (!list_star(scope, &target->expression->column.parts, error)) {
            return false;
        }
        if (scope->outputs.count > MAX_QUERY_COLUMNS) {
            return fail(error, ERROR_TOO_MANY_COLUMNS, "Too many columns: a query may have %d",
                        MAX_QUERY_COLUMNS);
        }
        expand_target(scope, targets->items[i], first);
    }
    return true;
}

static bool bind_outputs(Scope *scope, Error *error) {
    scope->clause = CLAUSE_SELECT;
    for (size_t i = 0; i < scope->outputs.count; i++) {
        scope->outputs.items[i].bound = NULL;
    }
    for (size_t i = 0; i < scope->outputs.count; i++) {
        Output *output = &scope->outputs.items[i];
        size_t window_calls = scope->window_calls;
        output->bound = bind_output(scope, output, error);
        output->windowed = window_calls != scope->window_calls;
        if (!output->bound) {
            return false;
        }
    }
    return true;
}

bool read_ordinal(const Node *node, size_t count, Clause clause, size_t *place, Error *error) {
    *place = 0;
    if (node->kind != NODE_LITERAL || node->literal.value.kind != VALUE_INTEGER) {
        return true;
    }
    int64_t ordinal = node->literal.value.integer;
    if (ordinal < 1 || (uint64_t)ordinal > count) {
        return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%lld' in '%s'",
                    (long long)ordinal, clause_name(clause));
    }
    *place = (size_t)ordinal;
    return true;
}

bool scope_find_ordinal(Scope *scope, const Node *node, Output **found, Error *error) {
    size_t place = 0;
    bool read = read_ordinal(node, scope->outputs.count, scope->clause, &place, error);
    *found = place > 0 ? &scope->outputs.items[place - 1] : NULL;
    return read;
}

static Expression *bind_sort_key(Scope *scope, const Node *node, Error *error) {
    Output *output = NULL;
    bool is_name = node->kind == NODE_COLUMN && node->column.parts.count == 1;
    for (size_t i = 0; !is_name && node->kind != NODE_LITERAL && i < scope->outputs.count; i++) {
        const Output *written = &scope->outputs.items[i];
        if (written->node && scope_nodes_equal(scope, written->node, node)) {
            return written->bound;
        }
    }
    if (is_name ? !scope_find_output(scope, node->column.parts.items[0], &output, error)
                : !scope_find_ordinal(scope, node, &output, error)) {
        return NULL;
    }
    return output ? output->bound : bind_expression(scope, node, error);
}

/* Whether DISTINCT leaves a row with one value of this. */
static bool follows_from_outputs(const Scope *scope, const Expression *value) {
    for (size_t i = 0; i < scope->outputs.count; i++) {
        const Expression *output = scope->outputs.items[i].bound;
        if (output == value || expression_equals(output, value)) {
            return true;
        }
    }
    bool follows = value->kind != EXPRESSION_COLUMN;
    for (size_t i = 0; follows && i < value->arguments.count; i++) {
        follows = follows_from_outputs(scope, value->arguments.items[i]);
    }
    return follows;
}

/* As Hive does with one reducer, to which every row is distributed: SORT BY orders them all. */
static bool bind_order(Scope *scope, const Sort *sort, bool distinct, Error *error) {
    const Nodes *keys = &sort->keys;
    scope->clause = CLAUSE_ORDER;
    scope->query->order.count = 0;
    for (size_t i = 0; i < sort->distribution.count; i++) {
        const Node *key = sort->distribution.items[i];
        bool is_random = key->kind == NODE_FUNCTION && name_equals(key->function.name, "rand");
        if (key->kind != NODE_LITERAL && !is_random && !bind_sort_key(scope, key, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < keys->count; i++) {
        const SortKey *key = &keys->items[i]->sort_key;
        Expression *value = bind_sort_key(scope, key->key, error);
        if (!value) {
            return false;
        }
        if (distinct && scope_has_mode(scope, MODE_ONLY_FULL_GROUP_BY) &&
            !follows_from_outputs(scope, value)) {
            return fail(error, ERROR_ORDER_NOT_IN_DISTINCT,
                        "Expression #%zu of ORDER BY clause ('%.*s') is not in SELECT list; this "
                        "is incompatible with DISTINCT",
                        i + 1, (int)utf8_valid_length(key->key->text), key->key->text.data);
        }
        add_ordering(scope, &scope->query->order, key, value);
    }
    return true;
}

static bool bind_limit(Scope *outer, const Limit *limit, Query *query, Error *error) {
    Scope scope = scope_inside(outer);
    return bind_count(&scope, limit->count, "LIMIT", &query->limit, error) &&
           (!limit->offset || bind_count(&scope, limit->offset, "OFFSET", &query->offset, error));
}

/* The clauses that see groups, if there are any. */
static bool bind_results(Scope *scope, const Clauses *clauses, Expressions *having, Error *error) {
    having->count = 0;
    if (!bind_outputs(scope, error)) {
        return false;
    }
    scope->clause = CLAUSE_HAVING;
    if (clauses->having && !bind_conjuncts(scope, clauses->having, having, error)) {
        return false;
    }
    return !clauses->sort || bind_order(scope, clauses->sort, clauses->projection->distinct, error);
}

static bool bind_tables(Scope *scope, const Clauses *clauses, Error *error) {
    WrittenClauses enclosing = scope->parent->written;
    scope->parent->written = (WrittenClauses){.from = clauses->from, .where = clauses->where};
    bool bound = bind_from(scope, clauses->from, error);
    scope->parent->written = enclosing;
    return bound;
}

static bool bind_clauses(Scope *scope, const Clauses *clauses, Expressions *having, Error *error) {
    if ((clauses->from && !bind_tables(scope, clauses, error)) ||
        !list_outputs(scope, &clauses->projection->targets, error) ||
        !check_window_names(scope, error)) {
        return false;
    }
    scope->clause = CLAUSE_WHERE;
    if ((clauses->where && !bind_conjuncts(scope, clauses->where, &scope->query->where, error)) ||
        (clauses->aggregation && !bind_group_by(scope, clauses->aggregation, error)) ||
        !bind_results(scope, clauses, having, error)) {
        return false;
    }
    /* An aggregate, perhaps within a subquery, has made one group of rows that were being read
     * singly. */
    if (scope->grouping && scope->read_rows && !bind_results(scope, clauses, having, error)) {
        return false;
    }
    return !clauses->limit || bind_limit(scope->parent, clauses->limit, scope->query, error);
}

static Query *bind_select(Scope *outer, const Projection *projection, Error *error) {
    if (projection->locking) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "FOR UPDATE and FOR SHARE are not supported: Tarn takes no row locks");
        return NULL;
    }
    projection = lift_generator(outer, projection, error);
    if (!projection) {
        return NULL;
    }
    Clauses clauses = take_apart(projection);
    Scope scope = scope_inside(outer);
    Query *query = query_create(scope.binder, QUERY_SELECT);
    Expressions having = {0};
    scope.query = query;
    scope.windows = projection->windows;
    if (!bind_clauses(&scope, &clauses, &having, error)) {
        return NULL;
    }
    for (size_t i = 0; i < scope.outputs.count; i++) {
        const Output *output = &scope.outputs.items[i];
        query_add_output(scope.binder, query, output->name, output->bound);
    }
    for (size_t i = 0; i < having.count; i++) {
        vector_push(scope.arena, &query->where, having.items[i]);
    }
    query->windowed = scope.window_calls > 0;
    if (projection->distinct) {
        query_make_distinct(scope.binder, query);
    } else if (clauses.aggregation && clauses.aggregation->rollup && !clauses.sort &&
               !typing_is_hive(scope.typing)) {
        grouping_order_totals(&scope);
    }
    return query;
}

static Query *bind_sorted(Scope *outer, const Sort *sort, Error *error) {
    Query *inner = bind_nested_query(outer, sort->child, error);
    if (!inner) {
        return NULL;
    }
    Scope scope = scope_inside(outer);
    scope.query = query_wrap(scope.binder, inner);
    scope.from = from_item_of(scope.binder, scope.query->from);
    for (size_t i = 0; i < scope.from.columns.count; i++) {
        list_visible(&scope, scope.from.columns.items[i]);
        scope.outputs.items[i].bound = scope.query->outputs.items[i];
    }
    scope.in_any_value = true;
    if (!bind_order(&scope, sort, false, error)) {
        return NULL;
    }
    if (scope.grouping || scope.window_calls > 0) {
        error_set(error, ERROR_BAD_AGGREGATE_USE,
                  "The ORDER BY of a UNION or a query in parentheses takes no aggregate or window "
                  "function. Give it an alias in the select list");
        return NULL;
    }
    return scope.query;
}

Query *limit_query(Scope *outer, Query *query, const Limit *limit, Error *error) {
    if (query->kind != QUERY_SELECT || query->limit >= 0) {
        query = query_wrap(outer->binder, query);
    }
    return bind_limit(outer, limit, query, error) ? query : NULL;
}

static Query *bind_with(Scope *outer, const With *with, Error *error) {
    Scope scope = scope_inside(outer);
    Query *query = bind_common_tables(&scope, with, error)
                       ? bind_nested_query(&scope, with->child, error)
                       : NULL;
    return query ? attach_common_tables(&scope, query) : NULL;
}

static Query *bind_by_kind(Scope *outer, const Node *node, Error *error) {
    switch (node->kind) {
    case NODE_PROJECTION:
        return bind_select(outer, &node->projection, error);
    case NODE_WITH:
        return bind_with(outer, &node->with, error);
    case NODE_SORT:
        return bind_sorted(outer, &node->sort, error);
    case NODE_LIMIT: {
        Query *query = bind_nested_query(outer, node->limit.child, error);
        return query ? limit_query(outer, query, &node->limit, error) : NULL;
    }
    case NODE_UNION:
    case NODE_INTERSECT:
    case NODE_EXCEPT:
        return bind_set_operation(outer, node, error);
    case NODE_VALUES:
        return bind_values(outer, node, error);
    default:
        error_set(error, ERROR_SYNTAX, "%s is not a query", node_kind_name(node->kind));
        return NULL;
    }
}

Query *bind_nested_query(Scope *outer, const Node *node, Error *error) {
    Binder *binder = outer->binder;
    int older_sources = binder->parts;
    binder->query_depth++;
    Query *query = binder_check_size(binder, error) ? bind_by_kind(outer, node, error) : NULL;
    binder->query_depth--;
    if (query) {
        query->older_sources = older_sources;
    }
    return query;
}
