/* UPDATE and DELETE, as a query for the rows that they touch. */
#include "plan/change.h"
#include "plan/lake_change.h"
#include "plan/modify.h"

static bool choose_target(Source **target, Source *source, Error *error) {
    if (*target && *target != source) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Changing both '%s' and '%s' in one statement is not supported",
                    (*target)->alias, source->alias);
    }
    *target = source;
    return true;
}

static Source *find_deleted(const Scope *scope, TableName name, Error *error) {
    const char *const parts[] = {name.catalog, name.database, name.table};
    size_t count = 1 + (size_t)(name.database != NULL) + (size_t)(name.catalog != NULL);
    for (size_t i = 0; i < scope->from.tables.count; i++) {
        if (source_is_named(scope->from.tables.items[i], parts + COUNT_OF(parts) - count, count)) {
            return scope->from.tables.items[i];
        }
    }
    error_set(error, ERROR_UNKNOWN_TABLE, "Unknown table '%s' in MULTI DELETE", name.table);
    return NULL;
}

static Source *find_target(const Scope *scope, const ChangeStatement *change, Error *error) {
    Source *target = NULL;
    for (size_t i = 0; i < change->targets.count; i++) {
        Source *source = find_deleted(scope, change->targets.items[i], error);
        if (!source || !choose_target(&target, source, error)) {
            return NULL;
        }
    }
    for (size_t i = 0; i < change->assignments.count; i++) {
        const TextList *parts = &change->assignments.items[i].column->column.parts;
        const PlanColumn *column = scope_require_column(scope, parts, error);
        if (!column || !choose_target(&target, column->source, error)) {
            return NULL;
        }
    }
    target = target ? target : scope->from.tables.items[0];
    if (!target->name) {
        error_set(error, ERROR_NOT_UPDATABLE, "The target table '%s' is not updatable",
                  target->alias);
        return NULL;
    }
    return target;
}

static bool bind_choice(Scope *scope, const ChangeStatement *change, Error *error) {
    Query *query = scope->query;
    scope->clause = CLAUSE_WHERE;
    if (change->condition && !bind_conjuncts(scope, change->condition, &query->where, error)) {
        return false;
    }
    scope->clause = CLAUSE_CHANGE_ORDER;
    for (size_t i = 0; i < change->order.count; i++) {
        const SortKey *key = &change->order.items[i]->sort_key;
        size_t place = 0;
        Expression *value = read_ordinal(key->key, 0, scope->clause, &place, error)
                                ? bind_expression(scope, key->key, error)
                                : NULL;
        if (!value) {
            return false;
        }
        /* Without a LIMIT, the order changes nothing. */
        if (change->limit) {
            add_ordering(scope, &query->order, key, value);
        }
    }
    return !change->limit || bind_count(scope, change->limit, "LIMIT", &query->limit, error);
}

/* Each assignment sees the values that those before it gave. */
static bool bind_assignments(Scope *scope, const Assignments *assignments, Error *error) {
    scope->clause = CLAUSE_VALUE;
    for (size_t i = 0; i < assignments->count; i++) {
        const Assignment *assignment = &assignments->items[i];
        const PlanColumn *column =
            scope_require_column(scope, &assignment->column->column.parts, error);
        Expression *value =
            column ? bind_assigned(scope, assignment->value,
                                   &scope->updated->local->columns.items[column->index], error)
                   : NULL;
        if (!value) {
            return false;
        }
        scope->assigned[column->index] = value;
    }
    return true;
}

static bool bind_update(Scope *scope, const Source *target, const Assignments *assignments,
                        Modification *modification, Error *error) {
    const LocalColumns *columns = &target->local->columns;
    scope->updated = target;
    scope->assigned = arena_array(scope->arena, Expression *, target->columns.count);
    if (!bind_assignments(scope, assignments, error)) {
        return false;
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (scope->assigned[i]) {
            vector_push(scope->arena, &modification->columns, &columns->items[i]);
            query_add_output(scope->binder, scope->query, "", scope->assigned[i]);
        }
    }
    modification->assigned = modification->columns.count;
    for (size_t i = 0; i < columns->count; i++) {
        if (!scope->assigned[i] && columns->items[i].on_update_now) {
            Expression *now = bind_now(scope->binder, &columns->items[i].field, error);
            if (!now) {
                return false;
            }
            vector_push(scope->arena, &modification->columns, &columns->items[i]);
            query_add_output(scope->binder, scope->query, "", now);
        }
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (scope->assigned[i]) {
            query_add_output(scope->binder, scope->query, "",
                             plan_column_expression(scope->arena, target->columns.items[i]));
        }
    }
    return true;
}

static Expression *last_column_of(Arena *arena, const Source *source) {
    return plan_column_expression(arena, source->columns.items[source->columns.count - 1]);
}

Source *bind_changed_rows(Scope *scope, const Node *node, Error *error) {
    const ChangeStatement *change = node->change;
    if (change->ignore) {
        error_set(error, ERROR_NOT_SUPPORTED, "%s IGNORE is not supported",
                  node_kind_name(node->kind));
        return NULL;
    }
    scope->query = query_create(scope->binder, QUERY_SELECT);
    Source *target =
        bind_from(scope, change->from, error) ? find_target(scope, change, error) : NULL;
    if (target && scope->from.tables.count > 1 && (change->limit || change->order.count > 0)) {
        error_set(error, ERROR_WRONG_USAGE, "ORDER BY and LIMIT do not go with a join here");
        return NULL;
    }
    return target && bind_choice(scope, change, error) ? target : NULL;
}

void change_each_row_once(Scope *scope, Expressions identity) {
    Query *query = scope->query;
    if (scope->from.tables.count > 1) {
        query->distinct = true;
        for (size_t i = 0; i < identity.count; i++) {
            vector_push(scope->arena, &query->distinct_on, identity.items[i]);
        }
        vector_push(scope->arena, &query->where,
                    typing_is_null(scope->typing, identity.items[0], true));
    }
}

static ObjectName name_of(const Source *source) {
    return (ObjectName){source->catalog, source->database, source->name};
}

static bool bind_statement(Scope *outer, const Node *node, Modification *modification,
                           Error *error) {
    Scope scope = scope_inside(outer);
    const Source *target = bind_changed_rows(&scope, node, error);
    if (!target || !resolve_local_target(scope.binder, name_of(target), error)) {
        return false;
    }
    *modification = (Modification){
        .kind = node->kind == NODE_UPDATE ? MODIFICATION_UPDATE : MODIFICATION_DELETE,
        .table = target->local,
        .rows = scope.query,
    };
    Expression *row_id = last_column_of(scope.arena, target);
    query_add_output(scope.binder, scope.query, "", row_id);
    change_each_row_once(&scope, EXPRESSIONS(row_id));
    return node->kind == NODE_DELETE ||
           bind_update(&scope, target, &node->change->assignments, modification, error);
}

const Node *bind_change_prelude(Scope *root, const Node *node, Error *error) {
    if (node->kind != NODE_WITH) {
        return node;
    }
    return bind_common_tables(root, &node->with, error) ? node->with.child : NULL;
}

bool bind_change_target(Binder *binder, const Node *node, ObjectName *name, Error *error) {
    Scope root = scope_root(binder);
    Scope scope = scope_inside(&root);
    node = bind_change_prelude(&root, node, error);
    const Source *target = node ? bind_changed_rows(&scope, node, error) : NULL;
    if (target) {
        *name = name_of(target);
    }
    return target;
}

bool bind_change(Binder *binder, const Node *node, Modification *modification, Error *error) {
    Scope root = scope_root(binder);
    node = bind_change_prelude(&root, node, error);
    if (!node || !bind_statement(&root, node, modification, error)) {
        return false;
    }
    modification->rows = attach_common_tables(&root, modification->rows);
    return true;
}

/* The rows that an INSERT proposes, under no name. */
static Source *source_of_proposed(Binder *binder, Modification *insert) {
    CommonTable *common = arena_new(binder->arena, CommonTable);
    *common = (CommonTable){.id = ++binder->parts, .query = query_create(binder, QUERY_VALUES)};
    for (size_t i = 0; i < insert->rows->columns.count; i++) {
        query_add_column(binder, common->query, insert->rows->columns.items[i]);
    }
    query_add_column(binder, common->query,
                     (ResultColumn){.name = "", .type = type_of(TYPE_BIGINT)});
    insert->proposed = common;
    return source_of_common(binder, common);
}

bool bind_duplicate_update(Binder *binder, const InsertStatement *insert,
                           Modification *modification, Error *error) {
    Scope scope = scope_root(binder);
    Source *target = bind_relation(&scope, &(Relation){.name = insert->table}, error);
    if (!target) {
        return false;
    }
    Source *proposed = source_of_proposed(binder, modification);
    Source *join = source_create(binder, SOURCE_JOIN);
    join->join.left = target;
    join->join.right = proposed;
    Expression *row_id = last_column_of(scope.arena, target);
    join->join.condition = typing_compare(scope.typing, OPERATION_EQUAL, row_id,
                                          last_column_of(scope.arena, proposed));
    scope.from = from_item_of(binder, target);
    scope.proposed = proposed;
    scope.query = query_create(binder, QUERY_SELECT);
    scope.query->from = join;
    query_add_output(binder, scope.query, "", row_id);
    Modification *update = arena_new(scope.arena, Modification);
    *update =
        (Modification){.kind = MODIFICATION_UPDATE, .table = target->local, .rows = scope.query};
    modification->update = update;
    return bind_update(&scope, target, &insert->on_duplicate, update, error);
}
