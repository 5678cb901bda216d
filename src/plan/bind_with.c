/* WITH. A recursive table gets a hidden last column, the depth at which each row arose, by which
 * cte_max_recursion_depth is enforced. */
#include "plan/binder.h"

#include <inttypes.h>

static bool is_free_of(const Node *node, void *name) {
    if (node->kind == NODE_RELATION) {
        return node->relation.name.database || !name_equals(node->relation.name.table, name);
    }
    return node_each_child(node, is_free_of, name);
}

static bool mentions(const Node *node, const char *name) {
    return !is_free_of(node, (void *)name);
}

static CommonName *declare(Scope *scope, const char *name, Query *query) {
    CommonName *common = arena_new(scope->arena, CommonName);
    *common = (CommonName){.name = name, .table = arena_new(scope->arena, CommonTable)};
    *common->table = (CommonTable){.id = ++scope->binder->parts, .query = query};
    vector_push(scope->arena, &scope->commons, common);
    return common;
}

/* The members of a recursive table's UNION. */
typedef struct Recursion {
    const Derived *definition;
    const Node *whole;
    Nodes starts;
    Nodes steps;
    bool distinct;
    Fields fields;
    CommonName *common;
} Recursion;

static bool refuse(const Recursion *recursion, const char *rule, Error *error) {
    return fail(error, ERROR_BAD_RECURSIVE_CTE, "Recursive Common Table Expression '%s' %s",
                recursion->definition->alias, rule);
}

static bool list_members(Scope *scope, Recursion *recursion, const Node *node, Error *error) {
    if (!mentions(node, recursion->definition->alias)) {
        vector_push(scope->arena, &recursion->starts, node);
        return recursion->steps.count == 0 ||
               refuse(recursion, "must have its non-recursive queries first", error);
    }
    if (node->kind != NODE_UNION) {
        vector_push(scope->arena, &recursion->steps, node);
        return recursion->starts.count > 0 ||
               refuse(recursion, "must be a UNION that starts with a non-recursive query", error);
    }
    bool was_distinct = recursion->distinct;
    recursion->distinct |= node->set_operation.distinct;
    if (node->set_operation.distinct && !was_distinct && node != recursion->whole) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "UNION DISTINCT before UNION ALL in the recursive table '%s' is not supported",
                    recursion->definition->alias);
    }
    return list_members(scope, recursion, node->set_operation.left, error) &&
           list_members(scope, recursion, node->set_operation.right, error);
}

static Query *bind_start(Scope *scope, Recursion *recursion, Error *error) {
    Binder *binder = scope->binder;
    Queries starts = {0};
    for (size_t i = 0; i < recursion->starts.count; i++) {
        Query *start = bind_nested_query(scope, recursion->starts.items[i], error);
        if (!start) {
            return NULL;
        }
        vector_push(scope->arena, &starts, start);
    }
    Query *start = unite_queries(binder, starts, false, error);
    const Derived *definition = recursion->definition;
    if (!start || !name_columns(binder, start, definition->alias, &definition->columns, error)) {
        return NULL;
    }
    start = query_open(binder, start);
    for (size_t i = 0; i < start->columns.count; i++) {
        Field field = {.name = start->columns.items[i].name, .type = start->columns.items[i].type};
        /* As in MySQL, an integer constant starts a BIGINT column. */
        if (type_is_integer(field.type) && expression_is_constant(start->outputs.items[i]) &&
            !field.type.is_unsigned) {
            field.type = type_of(TYPE_BIGINT);
        }
        vector_push(scope->arena, &recursion->fields, field);
    }
    start = query_assign(binder, start, &recursion->fields, error);
    if (start) {
        query_add_output(binder, start, "",
                         expression_constant(scope->arena, value_integer(0), type_of(TYPE_BIGINT)));
    }
    if (start && recursion->distinct) {
        query_make_distinct(binder, start);
    }
    return start;
}

/* Where a step reads the table, unless an outer join may pad it. */
static Source *find_own_source(Source *source, const CommonTable *table) {
    if (!source || source->kind != SOURCE_JOIN) {
        return source && source->kind == SOURCE_COMMON && source->common == table ? source : NULL;
    }
    SourceJoin kind = source->join.kind;
    Source *found =
        source_join_keeps_right(kind) ? NULL : find_own_source(source->join.left, table);
    return found || source_join_keeps_left(kind) ? found
                                                 : find_own_source(source->join.right, table);
}

static Query *bind_step(Scope *scope, const Recursion *recursion, const Node *node, Error *error) {
    recursion->common->reads = 0;
    Query *step = bind_nested_query(scope, node, error);
    if (!step) {
        return NULL;
    }
    Source *own = find_own_source(step->from, recursion->common->table);
    if (!own || recursion->common->reads != 1 || step->windowed ||
        query_open(scope->binder, step) != step) {
        refuse(recursion,
               "must be read once in each recursive SELECT: directly in FROM, not on the inner "
               "side of an outer join, and with no aggregate, window, DISTINCT, ORDER BY or LIMIT",
               error);
        return NULL;
    }
    if (!check_column_counts(step->columns.count, recursion->fields.count, error) ||
        !query_assign(scope->binder, step, &recursion->fields, error)) {
        return NULL;
    }
    PlanColumn *depth = own->columns.items[recursion->fields.count];
    query_add_output(scope->binder, step, "", plan_column_expression(scope->arena, depth));
    return step;
}

/* DuckDB's own UNION would take the depths for differences between rows. */
static Query *keep_new_rows(Binder *binder, const Recursion *recursion, Query *steps) {
    Query *fresh = query_wrap(binder, steps);
    Source *earlier = source_of_common(binder, recursion->common->table);
    earlier->all_steps = true;
    Expressions row = {.items = fresh->outputs.items, .count = recursion->fields.count};
    Expression *seen = binder_contains_row(binder, earlier, &row);
    vector_push(binder->arena, &fresh->where, typing_not(&binder->typing, seen));
    query_make_distinct(binder, fresh);
    return fresh;
}

static Query *count_depth(Binder *binder, Query *steps) {
    uint64_t limit = binder->session->settings.cte_max_recursion_depth;
    const char *sql = arena_printf(
        binder->arena,
        "CASE WHEN $1 + 1 < %" PRIu64 " THEN $1 + 1 ELSE error('[tarn:%d] Recursive query aborted "
        "after %" PRIu64 " iterations. Try increasing @@cte_max_recursion_depth') END",
        limit, ERROR_RECURSION_LIMIT, limit + 1);
    steps = query_open(binder, steps);
    size_t last = steps->columns.count - 1;
    query_set_output(steps, last,
                     expression_call(binder->arena, sql, type_of(TYPE_BIGINT),
                                     EXPRESSIONS(steps->outputs.items[last])));
    return steps;
}

static bool bind_recursive(Scope *scope, const Derived *definition, const Node *node,
                           Error *error) {
    Binder *binder = scope->binder;
    Recursion recursion = {.definition = definition, .whole = node};
    Query *start =
        list_members(scope, &recursion, node, error) ? bind_start(scope, &recursion, error) : NULL;
    if (!start) {
        return false;
    }
    Query *query = query_create(binder, QUERY_UNION);
    for (size_t i = 0; i < start->columns.count; i++) {
        const ResultColumn *column = &start->columns.items[i];
        query_add_column(binder, query, (ResultColumn){.name = column->name, .type = column->type});
    }
    recursion.common = declare(scope, definition->alias, query);
    recursion.common->table->recursive = true;
    Queries members = {0};
    for (size_t i = 0; i < recursion.steps.count; i++) {
        Query *step = bind_step(scope, &recursion, recursion.steps.items[i], error);
        if (!step) {
            return false;
        }
        vector_push(scope->arena, &members, step);
    }
    Query *steps = unite_queries(binder, members, false, error);
    if (!steps) {
        return false;
    }
    steps = recursion.distinct ? keep_new_rows(binder, &recursion, steps) : steps;
    steps = count_depth(binder, steps);
    vector_push(scope->arena, &query->operands, start);
    vector_push(scope->arena, &query->operands, steps);
    return true;
}

/* A LIMIT ends the recursion early: a second table, which takes over the name, reads that many
 * rows of the first. */
static bool limit_recursion(Scope *scope, const Limit *limit, Error *error) {
    CommonName *whole = scope->commons.items[scope->commons.count - 1];
    Query *query = query_create(scope->binder, QUERY_SELECT);
    query->from = source_of_common(scope->binder, whole->table);
    for (size_t i = 0; i + 1 < query->from->columns.count; i++) {
        PlanColumn *column = query->from->columns.items[i];
        query_add_output(scope->binder, query, column->field.name,
                         plan_column_expression(scope->arena, column));
    }
    declare(scope, whole->name, query);
    whole->name = "";
    return limit_query(scope, query, limit, error);
}

static bool bind_common_table(Scope *scope, const Derived *definition, bool may_recur,
                              Error *error) {
    const Node *node = definition->query;
    if (may_recur && mentions(node, definition->alias)) {
        bool limited = node->kind == NODE_LIMIT;
        return bind_recursive(scope, definition, limited ? node->limit.child : node, error) &&
               (!limited || limit_recursion(scope, &node->limit, error));
    }
    Query *query = bind_nested_query(scope, node, error);
    return query &&
           name_columns(scope->binder, query, definition->alias, &definition->columns, error) &&
           declare(scope, definition->alias, query);
}

/* In HiveQL a table may read one that is defined after it. Returns the first that waits for none.
 */
static size_t next_to_bind(const Scope *scope, const With *with, const bool *bound) {
    size_t i = 0;
    for (bool ready = false; !ready; i++) {
        ready = !bound[i];
        for (size_t later = i + 1;
             ready && scope->typing->dialect == DIALECT_HIVE && later < with->tables.count;
             later++) {
            ready = bound[later] || !mentions(with->tables.items[i]->derived.query,
                                              with->tables.items[later]->derived.alias);
        }
    }
    return i - 1;
}

bool bind_common_tables(Scope *scope, const With *with, Error *error) {
    bool *bound = arena_array(scope->arena, bool, with->tables.count);
    for (size_t i = 0; i < with->tables.count; i++) {
        size_t next = next_to_bind(scope, with, bound);
        const Derived *definition = &with->tables.items[next]->derived;
        for (size_t earlier = 0; earlier < next; earlier++) {
            if (name_equals(with->tables.items[earlier]->derived.alias, definition->alias)) {
                return fail(error, ERROR_DUPLICATE_ALIAS, "Not unique table/alias: '%s'",
                            definition->alias);
            }
        }
        bound[next] = true;
        if (!bind_common_table(scope, definition, with->recursive, error)) {
            return false;
        }
    }
    return true;
}

Query *attach_common_tables(const Scope *scope, Query *query) {
    query = query->with.count > 0 ? query_wrap(scope->binder, query) : query;
    for (size_t i = 0; i < scope->commons.count; i++) {
        vector_push(scope->arena, &query->with, scope->commons.items[i]->table);
    }
    return query;
}
