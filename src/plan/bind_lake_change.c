/* DELETE, UPDATE and MERGE on an Iceberg table, as one query for the rows that go and come. */
#include "plan/change.h"
#include "plan/lake_actions.h"
#include "plan/lake_change.h"
#include "table/iceberg/table.h"

bool lake_columns_of(Arena *arena, const Table *table, LocalColumns *columns, Error *error) {
    const IcebergFields *fields = &iceberg_table_of(table)->schema->fields;
    for (size_t i = 0; i < table->columns.count; i++) {
        const IcebergField *field = &fields->items[i];
        LocalColumn column = {.field = table->columns.items[i]};
        if (field->write_default && !json_is_null(field->write_default)) {
            column.default_kind = DEFAULT_CONSTANT;
            if (!iceberg_value_from_json(arena, &field->type, field->write_default,
                                         &column.default_value)) {
                return fail(error, ERROR_NOT_SUPPORTED,
                            "Tarn cannot use the default of column '%s' of table '%s'", field->name,
                            table->name);
            }
        }
        vector_push(arena, columns, column);
    }
    return true;
}

Expression *lake_column(Arena *arena, const Source *source, size_t index) {
    return plan_column_expression(arena, source->columns.items[index]);
}

Expression *lake_hidden_column(Arena *arena, const Source *source, const char *name) {
    const Table *table = source->lake.table;
    const Field *field = fields_find(&table->hidden_columns, name);
    return field ? lake_column(arena, source,
                               table->columns.count + (size_t)(field - table->hidden_columns.items))
                 : NULL;
}

static bool has_lineage(const Source *source) {
    return iceberg_table_of(source->lake.table)->files.metadata->format_version >= 3;
}

static bool check_target(Arena *arena, const Source *source, const char *verb, Error *error) {
    const IcebergTable *table =
        source->kind == SOURCE_LAKE ? iceberg_table_of(source->lake.table) : NULL;
    if (!table) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is not supported on the lake table '%s', which is not an Iceberg table",
                    verb, source->name ? source->name : source->alias);
    }
    if (table->snapshot != table->files.metadata->snapshot ||
        table->schema != table->files.metadata->schema) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is supported only on the main branch of table '%s', as it is now", verb,
                    table->base.name);
    }
    static const char *const names[] = {"_file", "_pos", "_row_id",
                                        "_last_updated_sequence_number"};
    for (size_t i = 0; i < (has_lineage(source) ? COUNT_OF(names) : 2); i++) {
        if (!lake_hidden_column(arena, source, names[i])) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "%s is not supported on table '%s', which has a column named %s; rename it",
                        verb, source->lake.table->name, names[i]);
        }
    }
    return true;
}

bool changing_begin(Changing *changing, const Node *node, Error *error) {
    const Source *target = changing->target;
    Arena *arena = changing->scope->arena;
    const char *verb = node_kind_name(node->kind);
    if (!check_target(arena, target, verb, error)) {
        return false;
    }
    const IcebergTable *table = iceberg_table_of(target->lake.table);
    if (table->files.metadata->format_version < 2) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s needs format version 2 or 3, and table '%s' has 1; run ALTER TABLE ... SET "
                    "TBLPROPERTIES ('format-version' = '2')",
                    verb, table->base.name);
    }
    ObjectName name = {target->catalog, target->database, target->name};
    return resolve_table_to_write(changing->scope->binder->session, arena, name, &(Resolved){0},
                                  error) &&
           lake_columns_of(arena, &table->base, &changing->columns, error);
}

Expression **changing_old_values(const Changing *changing) {
    Arena *arena = changing->scope->arena;
    Expression **values = arena_array(arena, Expression *, changing->columns.count);
    for (size_t i = 0; i < changing->columns.count; i++) {
        values[i] = lake_column(arena, changing->target, i);
    }
    return values;
}

static const PlanColumn *find_assigned(const Changing *changing, const TextList *parts,
                                       Error *error) {
    Scope scope = scope_inside(changing->scope);
    scope.from = from_item_of(scope.binder, changing->target);
    scope.clause = CLAUSE_VALUE;
    const PlanColumn *column = scope_require_column(&scope, parts, error);
    if (column && column->index >= changing->columns.count) {
        error_set(error, ERROR_NOT_UPDATABLE, "Column '%s' cannot be set", column->field.name);
        return NULL;
    }
    return column;
}

bool changing_bind_set(const Changing *changing, Scope *scope, const Assignments *assignments,
                       Expression **values, Error *error) {
    bool *named = arena_array(scope->arena, bool, changing->columns.count);
    scope->clause = CLAUSE_VALUE;
    for (size_t i = 0; i < assignments->count; i++) {
        const Assignment *assignment = &assignments->items[i];
        const PlanColumn *column =
            find_assigned(changing, &assignment->column->column.parts, error);
        if (!column) {
            return false;
        }
        size_t index = column->index;
        if (named[index] && !scope->assigned) {
            return fail(error, ERROR_COLUMN_SPECIFIED_TWICE, "Column '%s' specified twice",
                        column->field.name);
        }
        named[index] = true;
        values[index] =
            bind_assigned(scope, assignment->value, &changing->columns.items[index], error);
        if (!values[index]) {
            return false;
        }
        if (scope->assigned) {
            scope->assigned[index] = values[index];
        }
    }
    return true;
}

/* CASE over the actions, where `choices` has each one's value. */
static Expression *choose(const Changing *changing, Expression *const *choices, Type type) {
    Arena *arena = changing->scope->arena;
    const Actions *actions = &changing->actions;
    /* The query keeps only rows that some action takes, so the last needs no test. */
    size_t tested = actions->count - 1;
    while (tested > 0 && expression_equals(choices[tested - 1], choices[tested])) {
        tested--;
    }
    if (tested == 0) {
        return choices[0];
    }
    Expressions arguments = {0};
    Buffer *sql = buffer_create(arena);
    buffer_append_text(sql, "(CASE");
    for (size_t i = 0; i < tested; i++) {
        buffer_printf(sql, " WHEN $%zu THEN $%zu", 2 * i + 1, 2 * i + 2);
        vector_push(arena, &arguments, actions->items[i].condition);
        vector_push(arena, &arguments, choices[i]);
    }
    buffer_printf(sql, " ELSE $%zu END)", 2 * tested + 1);
    vector_push(arena, &arguments, choices[tested]);
    return expression_call(arena, buffer_text(sql), type, arguments);
}

static void add_output(const Changing *changing, Expression *value) {
    query_add_output(changing->scope->binder, changing->scope->query, "", value);
}

/* In a row that is only added, the target's side of the join is NULL already. */
static void add_outputs(const Changing *changing, LakeChange *change) {
    Arena *arena = changing->scope->arena;
    const Actions *actions = &changing->actions;
    Expression **choices = arena_array(arena, Expression *, actions->count);
    bool writes = false;
    *change = (LakeChange){.target = changing->target, .rows = changing->scope->query};
    add_output(changing, lake_hidden_column(arena, changing->target, "_file"));
    add_output(changing, lake_hidden_column(arena, changing->target, "_pos"));
    for (size_t i = 0; i < actions->count; i++) {
        const Action *action = &actions->items[i];
        writes = writes || action->values;
        change->updates = change->updates || (action->values && action->removes);
        choices[i] =
            expression_constant(arena, value_boolean(action->values), type_of(TYPE_BOOLEAN));
    }
    if (!writes) {
        return;
    }
    add_output(changing, choose(changing, choices, type_of(TYPE_BOOLEAN)));
    for (size_t column = 0; column < changing->columns.count; column++) {
        Type type = changing->columns.items[column].field.type;
        for (size_t i = 0; i < actions->count; i++) {
            Expression **values = actions->items[i].values;
            choices[i] = values ? values[column] : expression_constant(arena, (Value){0}, type);
        }
        add_output(changing, choose(changing, choices, type));
    }
    change->keeps_row_ids = change->updates && has_lineage(changing->target);
    if (change->keeps_row_ids) {
        add_output(changing, lake_hidden_column(arena, changing->target, "_row_id"));
    }
}

static bool bind_update_or_delete(Changing *changing, const Node *node, Error *error) {
    Scope *scope = changing->scope;
    Arena *arena = scope->arena;
    changing->target = bind_changed_rows(scope, node, error);
    if (!changing->target || !changing_begin(changing, node, error)) {
        return false;
    }
    change_each_row_once(scope, EXPRESSIONS(lake_hidden_column(arena, changing->target, "_pos"),
                                            lake_hidden_column(arena, changing->target, "_file")));
    Action action = {.removes = true,
                     .values = node->kind == NODE_UPDATE ? changing_old_values(changing) : NULL};
    vector_push(arena, &changing->actions, action);
    if (!action.values) {
        return true;
    }
    if (!scope->binder->session->settings.hive) {
        scope->updated = changing->target;
        scope->assigned = arena_array(arena, Expression *, changing->target->columns.count);
    }
    return changing_bind_set(changing, scope, &node->change->assignments, action.values, error);
}

bool bind_lake_change(Binder *binder, const Node *node, LakeChange *change, Error *error) {
    Scope root = scope_root(binder);
    node = bind_change_prelude(&root, node, error);
    Scope scope = scope_inside(&root);
    Changing changing = {.scope = &scope};
    if (!node || !(node->kind == NODE_MERGE ? changing_bind_merge
                                            : bind_update_or_delete)(&changing, node, error)) {
        return false;
    }
    add_outputs(&changing, change);
    change->rows = attach_common_tables(&root, change->rows);
    return true;
}

Query *bind_lake_rows(Binder *binder, TableName name, Error *error) {
    Arena *arena = binder->arena;
    Scope scope = scope_root(binder);
    Query *query = query_create(binder, QUERY_SELECT);
    Source *source = query->from = bind_relation(&scope, &(Relation){.name = name}, error);
    if (!source || !check_target(arena, source, "OPTIMIZE TABLE", error)) {
        return NULL;
    }
    for (size_t i = 0; i < source->lake.table->columns.count; i++) {
        query_add_output(binder, query, "", lake_column(arena, source, i));
    }
    if (has_lineage(source)) {
        query_add_output(binder, query, "", lake_hidden_column(arena, source, "_row_id"));
        query_add_output(binder, query, "",
                         lake_hidden_column(arena, source, "_last_updated_sequence_number"));
    }
    return query;
}

void bind_only_files(Binder *binder, Query *rows, const TextList *paths) {
    Arena *arena = binder->arena;
    Expressions list = {0};
    for (size_t i = 0; i < paths->count; i++) {
        vector_push(arena, &list, typing_constant(&binder->typing, value_text(paths->items[i])));
    }
    vector_push(arena, &rows->where,
                typing_in(&binder->typing, lake_hidden_column(arena, rows->from, "_file"), list));
}
