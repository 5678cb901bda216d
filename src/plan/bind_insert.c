/* INSERT: gives each of a table's columns a value of its type, from the statement or a default. */
#include "plan/binder.h"
#include "plan/modify.h"
#include "sql/parse.h"

bool check_value_count(size_t values, size_t columns, size_t row, Error *error) {
    return values == columns || fail(error, ERROR_VALUE_COUNT,
                                     "Column count doesn't match value count at row %zu", row + 1);
}

Expression *bind_now(Binder *binder, const Field *target, Error *error) {
    Expression *scale = typing_constant(&binder->typing, value_integer(target->type.scale));
    Expression *now = typing_call(&binder->typing, "now", EXPRESSIONS(scale), error);
    return now ? typing_assign(&binder->typing, now, target, error) : NULL;
}

static Expression *bind_default_expression(Binder *binder, const LocalColumn *column,
                                           Error *error) {
    const Node *node = parse_expression(binder->arena, slice_of(column->default_expression),
                                        (ParseOptions){0}, error);
    Scope scope = scope_root(binder);
    Expression *value = node ? bind_mysql_expression(&scope, node, error) : NULL;
    return value ? typing_assign(&binder->typing, value, &column->field, error) : NULL;
}

Expression *bind_default(Binder *binder, const LocalColumn *column, Error *error) {
    const Field *field = &column->field;
    switch (column->default_kind) {
    case DEFAULT_CONSTANT:
        return expression_constant(binder->arena, column->default_value, field->type);
    case DEFAULT_NOW:
        return bind_now(binder, field, error);
    case DEFAULT_EXPRESSION:
        return bind_default_expression(binder, column, error);
    case DEFAULT_NONE:
        break;
    }
    if (field->required && !column->auto_increment) {
        error_set(error, ERROR_NO_DEFAULT, "Field '%s' doesn't have a default value", field->name);
        return NULL;
    }
    return expression_constant(binder->arena, (Value){0}, field->type);
}

static bool is_bare_default(const Node *node) {
    return node->kind == NODE_DEFAULT && node->column.parts.count == 0;
}

Expression *bind_assigned(Scope *scope, const Node *node, const LocalColumn *column, Error *error) {
    if (is_bare_default(node)) {
        return bind_default(scope->binder, column, error);
    }
    scope->typing->strict = true;
    Expression *value = bind_expression(scope, node, error);
    value = value ? typing_assign(scope->typing, value, &column->field, error) : NULL;
    scope->typing->strict = false;
    return value;
}

/* A table's columns, and where a statement's values go among them. */
typedef struct Targets {
    LocalColumns columns;
    size_t *places;     /* for each column: which value it gets, counted from 1; 0 for none */
    size_t value_count; /* in each row */
    bool listed;
    Expression **defaults; /* bound when first needed */
} Targets;

static Targets targets_of(Binder *binder, LocalColumns columns, bool listed) {
    Targets targets = {
        .columns = columns,
        .places = arena_array(binder->arena, size_t, columns.count),
        .listed = listed,
        .defaults = arena_array(binder->arena, Expression *, columns.count),
    };
    for (size_t i = 0; !listed && i < columns.count; i++) {
        targets.places[i] = ++targets.value_count;
    }
    return targets;
}

static Expression *default_of(Binder *binder, const Targets *targets, size_t index, Error *error) {
    if (!targets->defaults[index]) {
        targets->defaults[index] = bind_default(binder, &targets->columns.items[index], error);
    }
    return targets->defaults[index];
}

static bool check_not_null(const Expression *value, const LocalColumn *column, Error *error) {
    return !column->field.required || !expression_is_null(value) ||
           fail(error, ERROR_NULL_IN_NOT_NULL, "Column '%s' cannot be null", column->field.name);
}

static Expression **bind_cells(Scope *scope, const Targets *targets, const Nodes *nodes, size_t row,
                               Error *error) {
    bool all_defaults = nodes->count == 0 && !targets->listed;
    if (!all_defaults && !check_value_count(nodes->count, targets->value_count, row, error)) {
        return NULL;
    }
    Expression **cells = arena_array(scope->arena, Expression *, targets->columns.count);
    for (size_t i = 0; i < targets->columns.count; i++) {
        const LocalColumn *column = &targets->columns.items[i];
        size_t place = all_defaults ? 0 : targets->places[i];
        cells[i] = place > 0 ? bind_assigned(scope, nodes->items[place - 1], column, error)
                             : default_of(scope->binder, targets, i, error);
        if (!cells[i] || (!column->auto_increment && !check_not_null(cells[i], column, error))) {
            return NULL;
        }
    }
    return cells;
}

static Query *bind_listed_rows(Binder *binder, const Targets *targets, const Nodes *rows,
                               Error *error) {
    Scope scope = scope_root(binder);
    Query *values = query_create(binder, QUERY_VALUES);
    for (size_t i = 0; i < targets->columns.count; i++) {
        const Field *field = &targets->columns.items[i].field;
        query_add_column(binder, values, (ResultColumn){.name = field->name, .type = field->type});
    }
    for (size_t row = 0; row < rows->count; row++) {
        Expression **cells = bind_cells(&scope, targets, &rows->items[row]->list, row, error);
        if (!cells) {
            return NULL;
        }
        vector_push(binder->arena, &values->rows, cells);
    }
    return values;
}

static Query *bind_selected_rows(Binder *binder, const Targets *targets, const Node *node,
                                 Error *error) {
    Query *query = bind_query(binder, node, error);
    if (!query || !check_value_count(query->columns.count, targets->value_count, 0, error)) {
        return NULL;
    }
    query = query_open(binder, query);
    Expression *const *given = query->outputs.items;
    query->outputs = (Expressions){0};
    query->columns.count = 0;
    query->needed.count = 0;
    for (size_t i = 0; i < targets->columns.count; i++) {
        const Field *field = &targets->columns.items[i].field;
        size_t place = targets->places[i];
        Expression *value = place > 0
                                ? typing_assign(&binder->typing, given[place - 1], field, error)
                                : default_of(binder, targets, i, error);
        if (!value) {
            return NULL;
        }
        query_add_output(binder, query, field->name, value);
    }
    return query;
}

static Query *bind_rows(Binder *binder, const Targets *targets, const Node *node, Error *error) {
    binder->typing.strict = true;
    Query *rows = node->kind == NODE_VALUES ? bind_listed_rows(binder, targets, &node->list, error)
                                            : bind_selected_rows(binder, targets, node, error);
    binder->typing.strict = false;
    return rows;
}

Query *bind_rows_into(Binder *binder, const Node *source, LocalColumns columns,
                      const TextList *names, Error *error) {
    Targets targets = targets_of(binder, columns, names->count > 0);
    for (size_t i = 0; i < names->count; i++) {
        const char *written = names->items[i];
        const LocalColumn *column = local_find_column(&(LocalTable){.columns = columns}, written);
        if (!column) {
            error_set(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in 'field list'", written);
            return NULL;
        }
        size_t *place = &targets.places[column - columns.items];
        if (*place > 0) {
            error_set(error, ERROR_COLUMN_SPECIFIED_TWICE, "Column '%s' specified twice", written);
            return NULL;
        }
        *place = ++targets.value_count;
    }
    return bind_rows(binder, &targets, source, error);
}

Query *bind_query_into(Binder *binder, const Node *node, const Fields *targets, Error *error) {
    LocalColumns columns = {0};
    for (size_t i = 0; i < targets->count; i++) {
        vector_push(binder->arena, &columns, (LocalColumn){.field = targets->items[i]});
    }
    Targets all = targets_of(binder, columns, false);
    return bind_rows(binder, &all, node, error);
}

static OnDuplicate on_duplicate_of(const InsertStatement *insert) {
    if (insert->on_duplicate.count > 0) {
        return DUPLICATE_UPDATES;
    }
    if (insert->replace) {
        return DUPLICATE_REPLACES;
    }
    return insert->ignore ? DUPLICATE_IGNORED : DUPLICATE_FAILS;
}

static bool check_form(const InsertStatement *insert, Error *error) {
    if (insert->ignore && on_duplicate_of(insert) != DUPLICATE_IGNORED) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "IGNORE is not supported with REPLACE or ON DUPLICATE KEY UPDATE");
    }
    return (!insert->overwrite && insert->partition.count == 0) ||
           fail(error, ERROR_NOT_SUPPORTED, "%s is not supported on local tables",
                insert->overwrite ? "INSERT OVERWRITE" : "PARTITION");
}

const LocalTable *resolve_local_target(Binder *binder, ObjectName name, Error *error) {
    Resolved resolved = {0};
    if (!resolve_table_to_write(binder->session, binder->arena, name, &resolved, error)) {
        return NULL;
    }
    if (!resolved.local) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "UPDATE and DELETE are not supported on the lake table '%s'", name.table);
    }
    return resolved.local;
}

bool bind_insert(Binder *binder, const InsertStatement *insert, Modification *modification,
                 Error *error) {
    ObjectName name = {insert->table.catalog, insert->table.database, insert->table.table};
    const LocalTable *table =
        check_form(insert, error) ? resolve_local_target(binder, name, error) : NULL;
    if (!table) {
        return false;
    }
    *modification = (Modification){
        .kind = MODIFICATION_INSERT, .table = table, .on_duplicate = on_duplicate_of(insert)};
    for (size_t i = 0; i < table->columns.count; i++) {
        vector_push(binder->arena, &modification->columns, &table->columns.items[i]);
    }
    modification->rows =
        bind_rows_into(binder, insert->source, table->columns, &insert->columns, error);
    return modification->rows && (modification->on_duplicate != DUPLICATE_UPDATES ||
                                  bind_duplicate_update(binder, insert, modification, error));
}
