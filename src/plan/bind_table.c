/* A table's name in FROM: a common table, a local table, a view or a lake table. */
#include "plan/binder.h"
#include "plan/time_travel.h"
#include "table/view.h"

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

static Source *bind_stored_table(Scope *scope, TableName written, Error *error) {
    ObjectName name = {0};
    const Resolved *resolved =
        scope_qualify(scope, written, &name, error) ? open_once(scope->binder, name, error) : NULL;
    if (!resolved) {
        return NULL;
    }
    Source *source = NULL;
    if (resolved->lake && definition_is_view(resolved->lake->definition)) {
        source = bind_metastore_view(scope, resolved, error);
    } else if (resolved->lake) {
        source = source_of_lake(scope->binder, resolved->lake);
    } else if (resolved->local->view) {
        source = bind_local_view(scope, resolved->local, error);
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
    CommonName *common = relation->name.database ? NULL : find_common(scope, relation->name.table);
    Source *source = NULL;
    if (common) {
        common->reads++;
        source = source_of_common(scope->binder, common->table);
    } else if (names_information(scope, relation->name)) {
        source = bind_information(scope, relation, error);
    } else {
        source = bind_stored_table(scope, relation->name, error);
    }
    source = bind_time_travel(scope, relation, source, source_of_lake, error);
    if (source) {
        source->alias = relation->alias ? relation->alias : relation->name.table;
    }
    return source;
}
