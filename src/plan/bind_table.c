/* A table's name in FROM: a common table, a local table, a view or a lake table. */
#include "catalog/fetch_ahead.h"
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

/* The lengths keep names with dots in them apart. */
static Slice key_of(Binder *binder, ObjectName name) {
    return slice_of(arena_printf(binder->arena, "%zu.%zu.%s.%s.%s", slice_of(name.catalog).length,
                                 slice_of(name.table).length, name.catalog, name.database,
                                 name.table));
}

typedef struct NameSearch {
    Arena *arena;
    VECTOR(TableName) relations;
    Map commons;
} NameSearch;

static bool find_names(const Node *node, void *context) {
    NameSearch *search = context;
    if (node->kind == NODE_RELATION) {
        vector_push(search->arena, &search->relations, node->relation.name);
    } else if (node->kind == NODE_COMMON_TABLE) {
        map_put(search->arena, &search->commons, slice_of(node->derived.alias), search);
    }
    return node_each_child(node, find_names, search);
}

void bind_fetch_ahead(Binder *binder, const Node *query) {
    NameSearch search = {.arena = binder->arena, .commons = {.names = true}};
    find_names(query, &search);
    FetchedTables wanted = {0};
    for (size_t i = 0; search.relations.count > 1 && i < search.relations.count; i++) {
        TableName written = search.relations.items[i];
        ObjectName name = {written.catalog, written.database, written.table};
        if ((!name.database && map_get(&search.commons, slice_of(name.table))) ||
            !resolve_qualify(binder->session, &name, &(Error){0}) ||
            catalog_is_internal(name.catalog)) {
            continue;
        }
        Slice key = key_of(binder, name);
        if (!map_get(&binder->tables, key) && !map_get(&binder->fetched, key)) {
            FetchedTable *table = arena_new(binder->arena, FetchedTable);
            table->name = name;
            vector_push(binder->arena, &wanted, table);
            map_put(binder->arena, &binder->fetched, key, table);
        }
    }
    fetch_ahead(binder->session, binder->arena, &wanted);
}

static const Resolved *open_once(Binder *binder, ObjectName name, Error *error) {
    Slice key = key_of(binder, name);
    Resolved *resolved = map_get(&binder->tables, key);
    if (!resolved) {
        resolved = arena_new(binder->arena, Resolved);
        if (!resolve_fetched_table(binder->session, binder->arena, name,
                                   map_get(&binder->fetched, key), resolved, error)) {
            return NULL;
        }
        map_put(binder->arena, &binder->tables, key, resolved);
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
