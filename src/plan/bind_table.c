/* A table's name in FROM: a common table, a local table, a view or a lake table. */
#include "plan/binder.h"
#include "sql/parse.h"
#include "table/table.h"

static CommonName *find_common(const Scope *scope, const char *name) {
    for (; scope; scope = scope->parent) {
        for (size_t i = 0; i < scope->commons.count; i++) {
            if (name_equals(scope->commons.items[i]->name, name)) {
                return scope->commons.items[i];
            }
        }
    }
    return NULL;
}

Source *source_of_common(Binder *binder, CommonTable *common) {
    Source *source = source_create(binder, SOURCE_COMMON);
    source->common = common;
    source_take_columns(binder, source, common->query);
    /* The last column of a recursive table is its depth. */
    source->columns.items[source->columns.count - 1]->hidden = common->recursive;
    return source;
}

static bool qualify(const Scope *scope, TableName written, ObjectName *name, Error *error) {
    *name = (ObjectName){written.catalog, written.database, written.table};
    if (scope->view) {
        const LocalView *view = scope->view->table->view;
        name->catalog = name->catalog ? name->catalog : view->catalog;
        name->database = name->database ? name->database : view->database;
    }
    return resolve_qualify(scope->binder->session, name, error);
}

static const Resolved *open_once(Binder *binder, ObjectName name, Error *error) {
    /* The lengths keep names with dots in them apart. */
    const char *key =
        arena_printf(binder->arena, "%zu.%zu.%s.%s.%s", slice_of(name.catalog).length,
                     slice_of(name.table).length, name.catalog, name.database, name.table);
    Resolved *resolved = map_get(&binder->tables, slice_of(key));
    if (!resolved) {
        resolved = arena_new(binder->arena, Resolved);
        if (!resolve_table(binder->session, binder->arena, name, resolved, error)) {
            return NULL;
        }
        map_put(binder->arena, &binder->tables, slice_of(key), resolved);
    }
    return resolved;
}

static Source *source_of_local(Binder *binder, const LocalTable *table) {
    Source *source = source_create(binder, SOURCE_LOCAL);
    source->local = table;
    for (size_t i = 0; i < table->columns.count; i++) {
        source_add_column(binder, source, table->columns.items[i].field);
    }
    Field row_id = {.name = "", .type = type_of(TYPE_BIGINT), .required = true};
    source_add_column(binder, source, row_id)->column->hidden = true;
    return source;
}

static Source *source_of_lake(Binder *binder, Table *table) {
    Source *source = source_create(binder, SOURCE_LAKE);
    source->lake.table = table;
    source->lake.limit = -1;
    for (size_t i = 0; i < table->columns.count; i++) {
        source_add_column(binder, source, table->columns.items[i]);
    }
    for (size_t i = 0; i < table->hidden_columns.count; i++) {
        PlanColumn *column =
            source_add_column(binder, source, table->hidden_columns.items[i])->column;
        column->hidden = column->named_only = true;
    }
    return source;
}

static bool has_names(const Query *query, const TextList *names) {
    bool same = query->columns.count == names->count;
    for (size_t i = 0; same && i < names->count; i++) {
        same = name_equals(query->columns.items[i].name, names->items[i]);
    }
    return same;
}

/* A view has the columns that it was created with, whatever a `*` in it stands for by now. */
static Query *pick_columns(Binder *binder, Query *query, const TextList *names, Error *error) {
    if (has_names(query, names)) {
        return query;
    }
    Query *picked = query_create(binder, QUERY_SELECT);
    picked->from = source_of_query(binder, query);
    Scope scope = scope_root(binder);
    scope.from = from_item_of(binder, picked->from);
    for (size_t i = 0; i < names->count; i++) {
        TextList name = {.items = &names->items[i], .count = 1};
        PlanColumn *column = scope_require_column(&scope, &name, error);
        if (!column) {
            return NULL;
        }
        query_add_output(binder, picked, names->items[i],
                         plan_column_expression(binder->arena, column));
    }
    return picked;
}

static Source *bind_view(Scope *scope, const LocalTable *table, Error *error) {
    for (const ViewFrame *frame = scope->view; frame; frame = frame->outer) {
        if (frame->table->id == table->id) {
            error_set(error, ERROR_VIEW_RECURSION, "View '%s.%s' contains view recursion",
                      table->database, table->name);
            return NULL;
        }
    }
    Scope root = scope_root(scope->binder);
    root.view = &(ViewFrame){.table = table, .outer = scope->view};
    const Node *node = parse_query(scope->arena, slice_of(table->view->text),
                                   parse_options_of(table->view->sql_mode), error);
    Query *query = node ? bind_nested_query(&root, node, error) : NULL;
    query = query ? pick_columns(scope->binder, query, &table->view->query_columns, error) : NULL;
    if (query) {
        for (size_t i = 0; i < query->columns.count; i++) {
            query->columns.items[i].name = table->columns.items[i].field.name;
        }
        return source_of_query(scope->binder, query);
    }
    if (error->code == ERROR_NO_SUCH_TABLE || error->code == ERROR_UNKNOWN_DATABASE ||
        error->code == ERROR_UNKNOWN_COLUMN || error->code == ERROR_AMBIGUOUS_COLUMN) {
        error_set(error, ERROR_INVALID_VIEW,
                  "View '%s.%s' references invalid table(s) or column(s): %s", table->database,
                  table->name, error->message);
    }
    return NULL;
}

static Source *bind_stored_table(Scope *scope, TableName written, Error *error) {
    ObjectName name = {0};
    const Resolved *resolved =
        qualify(scope, written, &name, error) ? open_once(scope->binder, name, error) : NULL;
    if (!resolved) {
        return NULL;
    }
    Source *source = NULL;
    if (resolved->lake) {
        source = source_of_lake(scope->binder, resolved->lake);
    } else if (resolved->local->view) {
        source = bind_view(scope, resolved->local, error);
    } else {
        source = source_of_local(scope->binder, resolved->local);
    }
    if (source) {
        source->catalog = name.catalog;
        source->database = name.database;
        source->name = name.table;
    }
    return source;
}

Source *bind_relation(Scope *scope, const Relation *relation, Error *error) {
    if (relation->version || relation->timestamp) {
        error_set(error, ERROR_NOT_SUPPORTED, "Time travel (AS OF) on '%s' is not supported",
                  relation->name.table);
        return NULL;
    }
    CommonName *common = relation->name.database ? NULL : find_common(scope, relation->name.table);
    Source *source = NULL;
    if (common) {
        common->reads++;
        source = source_of_common(scope->binder, common->table);
    } else {
        source = bind_stored_table(scope, relation->name, error);
    }
    if (source) {
        source->alias = relation->alias ? relation->alias : relation->name.table;
    }
    return source;
}
