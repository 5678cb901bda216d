/* MERGE: the join of its two sides, and an action for each WHEN clause. */
#include "plan/lake_actions.h"

/* A MERGE's two sides, and for each kind of clause what it sees and which rows are its own. */
typedef struct Merging {
    Changing *changing;
    Source *source;
    FromItem visible[3];
    Expression *matches[3];
} Merging;

/* The source's columns, and then one that is NULL only where a join found no row. */
static Source *bind_marked_source(Scope *outer, const Node *node, Error *error) {
    Binder *binder = outer->binder;
    Scope scope = scope_inside(outer);
    scope.query = query_create(binder, QUERY_SELECT);
    if (!bind_from(&scope, node, error)) {
        return NULL;
    }
    for (size_t i = 0; i < scope.from.columns.count; i++) {
        PlanColumn *column = scope.from.columns.items[i].column;
        query_add_output(binder, scope.query, column->field.name,
                         plan_column_expression(scope.arena, column));
    }
    query_add_output(binder, scope.query, "", typing_constant(scope.typing, value_boolean(true)));
    const Source *inner = scope.from.tables.items[0];
    Source *source = source_of_query(binder, scope.query);
    source->columns.items[source->columns.count - 1]->hidden = true;
    source->alias = inner->alias;
    source->catalog = inner->catalog;
    source->database = inner->database;
    source->name = inner->name;
    return source;
}

static bool has_clause(const MergeStatement *merge, MergeMatch match) {
    for (size_t i = 0; i < merge->clauses.count; i++) {
        if (merge->clauses.items[i].match == match) {
            return true;
        }
    }
    return false;
}

static bool join_sides(Merging *merging, const MergeStatement *merge, Error *error) {
    static const SourceJoin kinds[2][2] = {{SOURCE_JOIN_INNER, SOURCE_JOIN_RIGHT},
                                           {SOURCE_JOIN_LEFT, SOURCE_JOIN_FULL}};
    Scope *scope = merging->changing->scope;
    Source *const sides[] = {merging->changing->target, merging->source};
    FromItem *both = &merging->visible[MERGE_MATCHED];
    merging->visible[MERGE_NOT_MATCHED_BY_SOURCE] = from_item_of(scope->binder, sides[0]);
    merging->visible[MERGE_NOT_MATCHED] = from_item_of(scope->binder, sides[1]);
    *both = from_item_of(scope->binder, sides[0]);
    vector_push(scope->arena, &both->tables, sides[1]);
    for (size_t i = 0; i < merging->visible[MERGE_NOT_MATCHED].columns.count; i++) {
        vector_push(scope->arena, &both->columns,
                    merging->visible[MERGE_NOT_MATCHED].columns.items[i]);
    }
    Source *join = both->source = scope->query->from = source_create(scope->binder, SOURCE_JOIN);
    join->join.left = sides[0];
    join->join.right = sides[1];
    join->join.kind =
        kinds[has_clause(merge, MERGE_NOT_MATCHED_BY_SOURCE)][has_clause(merge, MERGE_NOT_MATCHED)];
    Expressions conditions = {0};
    scope->from = *both;
    scope->clause = CLAUSE_ON;
    if (!bind_conjuncts(scope, merge->condition, &conditions, error)) {
        return false;
    }
    join->join.condition =
        conditions.count > 0 ? plan_junction(scope->arena, OPERATION_AND, &conditions) : NULL;
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        for (size_t i = 0; i < sides[side]->columns.count; i++) {
            sides[side]->columns.items[i]->field.required = false;
        }
    }
    Typing *typing = scope->typing;
    Expression *row = lake_hidden_column(scope->arena, sides[0], "_pos");
    Expression *mark = lake_column(scope->arena, sides[1], sides[1]->columns.count - 1);
    merging->matches[MERGE_MATCHED] = typing_logic(
        typing, OPERATION_AND,
        EXPRESSIONS(typing_is_null(typing, row, true), typing_is_null(typing, mark, true)));
    merging->matches[MERGE_NOT_MATCHED] = typing_is_null(typing, row, false);
    merging->matches[MERGE_NOT_MATCHED_BY_SOURCE] = typing_is_null(typing, mark, false);
    return true;
}

/* UPDATE SET * and INSERT *: each column from the source's of the same name. */
static bool bind_by_name(const Merging *merging, Expression **values, Error *error) {
    const Changing *changing = merging->changing;
    Scope scope = scope_inside(changing->scope);
    scope.from = merging->visible[MERGE_NOT_MATCHED];
    scope.clause = CLAUSE_VALUE;
    bool bound = true;
    scope.typing->strict = true;
    for (size_t i = 0; bound && i < changing->columns.count; i++) {
        Field *field = &changing->columns.items[i].field;
        PlanColumn *column =
            scope_require_column(&scope, &(TextList){.items = &field->name, .count = 1}, error);
        values[i] = column
                        ? typing_assign(scope.typing, plan_column_expression(scope.arena, column),
                                        field, error)
                        : NULL;
        bound = values[i] != NULL;
    }
    scope.typing->strict = false;
    return bound;
}

static bool bind_inserted(const Changing *changing, const MergeClause *clause, Expression **values,
                          Error *error) {
    Scope *scope = changing->scope;
    const LocalColumns *columns = &changing->columns;
    size_t count = clause->columns.count > 0 ? clause->columns.count : columns->count;
    if (!check_value_count(clause->values.count, count, 0, error)) {
        return false;
    }
    Assignments assignments = {0};
    for (size_t i = 0; i < count; i++) {
        Node *column = arena_new(scope->arena, Node);
        column->kind = NODE_COLUMN;
        vector_push(scope->arena, &column->column.parts,
                    clause->columns.count > 0 ? clause->columns.items[i]
                                              : columns->items[i].field.name);
        vector_push(scope->arena, &assignments, (Assignment){column, clause->values.items[i]});
    }
    bool bound = changing_bind_set(changing, scope, &assignments, values, error);
    for (size_t i = 0; bound && i < columns->count; i++) {
        values[i] = values[i] ? values[i] : bind_default(scope->binder, &columns->items[i], error);
        bound = values[i] != NULL;
    }
    return bound;
}

static bool bind_clause(const Merging *merging, const MergeClause *clause, Error *error) {
    Changing *changing = merging->changing;
    Scope *scope = changing->scope;
    Expressions conditions = {0};
    vector_push(scope->arena, &conditions, merging->matches[clause->match]);
    scope->from = merging->visible[clause->match];
    scope->clause = CLAUSE_WHERE;
    if (clause->condition && !bind_conjuncts(scope, clause->condition, &conditions, error)) {
        return false;
    }
    Action action = {
        .condition = plan_junction(scope->arena, OPERATION_AND, &conditions),
        .removes = clause->action != MERGE_INSERT,
    };
    if (action.condition->is_volatile) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "A function such as RAND() is not supported in the condition of a WHEN clause; "
                    "compute it in the source");
    }
    if (clause->action == MERGE_DELETE) {
        vector_push(scope->arena, &changing->actions, action);
        return true;
    }
    action.values = action.removes
                        ? changing_old_values(changing)
                        : arena_array(scope->arena, Expression *, changing->columns.count);
    vector_push(scope->arena, &changing->actions, action);
    if (clause->by_name) {
        return bind_by_name(merging, action.values, error);
    }
    return clause->action == MERGE_INSERT
               ? bind_inserted(changing, clause, action.values, error)
               : changing_bind_set(changing, scope, &clause->assignments, action.values, error);
}

bool changing_bind_merge(Changing *changing, const Node *node, Error *error) {
    const MergeStatement *merge = node->merge;
    Scope *scope = changing->scope;
    Merging merging = {.changing = changing};
    scope->query = query_create(scope->binder, QUERY_SELECT);
    changing->target = bind_relation(scope->parent, &merge->target->relation, error);
    if (!changing->target || !changing_begin(changing, node, error)) {
        return false;
    }
    merging.source = bind_marked_source(scope->parent, merge->source, error);
    if (merging.source && name_equals(merging.source->alias, changing->target->alias)) {
        return fail(error, ERROR_DUPLICATE_ALIAS, "Not unique table/alias: '%s'",
                    merging.source->alias);
    }
    if (!merging.source || !join_sides(&merging, merge, error)) {
        return false;
    }
    Expressions taken = {0};
    for (size_t i = 0; i < merge->clauses.count; i++) {
        if (!bind_clause(&merging, &merge->clauses.items[i], error)) {
            return false;
        }
        vector_push(scope->arena, &taken, changing->actions.items[i].condition);
    }
    vector_push(scope->arena, &scope->query->where,
                plan_junction(scope->arena, OPERATION_OR, &taken));
    return true;
}
