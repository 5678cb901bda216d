/* Visits the databases and tables that a request wants and the session may see. */
#include "catalog/access.h"
#include "catalog/information/parts.h"
#include "catalog/sync/sync.h"

#include <stdlib.h>

enum {
    /* The rows become constants of the plan. */
    MAX_ROWS = 100000,
};

bool listing_add(Listing *listing, const Value *values, size_t count, Error *error) {
    RowCollector *rows = listing->rows;
    if (rows->rows.count == MAX_ROWS) {
        return fail(error, ERROR_TOO_BIG_SELECT,
                    "information_schema would give more than %d rows. Name a TABLE_SCHEMA or a "
                    "TABLE_NAME in WHERE",
                    MAX_ROWS);
    }
    Value *row = arena_array(listing->arena, Value, rows->columns.count);
    for (size_t i = 0; i < MINIMUM(count, rows->columns.count); i++) {
        row[i] = values[i];
        if (row[i].kind == VALUE_TEXT && !utf8_is_valid(row[i].bytes)) {
            Buffer text = {0};
            buffer_append_as_utf8(&text, row[i].bytes);
            row[i] = value_text(buffer_finish(&text, listing->arena));
        }
    }
    vector_push(listing->arena, &rows->rows, row);
    return true;
}

static bool wants(const Listing *listing, InformationName kind, const char *name) {
    const InformationRequest *request = listing->request;
    return !request->wants || request->wants(request->context, kind, name);
}

static int compare_tables(const void *a, const void *b) {
    return name_compare(((const Listed *)a)->name.table, ((const Listed *)b)->name.table);
}

typedef VECTOR(Listed) ListedTables;

/* In `internal`, a name without a local table is the sync target's. */
static bool add_remote(Listing *listing, ObjectName database, const TextList *names,
                       ListedTables *tables, Error *error) {
    Instance *instance = listing->session->instance;
    bool is_merged = catalog_is_internal(database.catalog);
    const Catalog *catalog =
        is_merged ? sync_target(instance->sync, listing->arena)
                  : registry_find(instance->registry, listing->arena, database.catalog, error);
    if (!catalog) {
        return is_merged;
    }
    MetaCall *call = arena_new(listing->arena, MetaCall);
    *call = (MetaCall){
        .store = catalog->metastore, .arena = listing->arena, .cancel = &listing->session->cancel};
    MetaTables remote = {0};
    if (!metastore_get_tables(call, database.database, names, &remote, error)) {
        return false;
    }
    for (size_t i = 0; i < remote.count; i++) {
        const MetaTable *table = &remote.items[i];
        if (!is_merged || !sync_is_placeholder(table)) {
            vector_push(listing->arena, tables,
                        (Listed){.name = {catalog->name, database.database, table->name},
                                 .remote = table,
                                 .call = call});
        }
    }
    return true;
}

static bool find_tables(Listing *listing, const InformationView *view, ObjectName name,
                        ListedTables *tables, Error *error) {
    bool is_internal = catalog_is_internal(name.catalog);
    /* Naming `internal` leaves out the merged view. */
    const char *catalog = view->only_local ? INTERNAL_CATALOG : listing->request->catalog;
    LocalNames names = {0};
    if (!resolve_list_tables(listing->session, listing->arena, catalog, name.database, false,
                             &names, error)) {
        /* It has been dropped, or the session may see only its name. */
        return error->code == ERROR_UNKNOWN_DATABASE || error->code == ERROR_DATABASE_ACCESS_DENIED;
    }
    TextList remote = {0};
    for (size_t i = 0; i < names.count; i++) {
        name.table = names.items[i].name;
        if (!wants(listing, INFORMATION_TABLE, name.table) ||
            (i > 0 && name_equals(name.table, names.items[i - 1].name))) {
            continue;
        }
        Securable object = securable_table(INTERNAL_CATALOG, name.database, name.table);
        const LocalTable *local = is_internal
                                      ? local_find_table(listing->session->instance->local,
                                                         listing->arena, name.database, name.table)
                                      : NULL;
        if (!local) {
            vector_push(listing->arena, &remote, name.table);
        } else if (access_may_see(listing->session, object)) {
            vector_push(listing->arena, tables, (Listed){.name = name, .local = local});
        }
    }
    return remote.count == 0 || view->only_local ||
           add_remote(listing, name, &remote, tables, error);
}

static bool walk_tables(Listing *listing, const InformationView *view, ObjectName database,
                        Error *error) {
    ListedTables tables = {0};
    bool listed = find_tables(listing, view, database, &tables, error);
    if (tables.count > 1) {
        qsort(tables.items, tables.count, sizeof *tables.items, compare_tables);
    }
    for (size_t i = 0; listed && i < tables.count; i++) {
        listed = cancel_check(&listing->session->cancel, error) &&
                 view->of_table(listing, &tables.items[i], error);
    }
    return listed;
}

static bool walk_databases(Listing *listing, const InformationView *view, Error *error) {
    const char *named = listing->request->catalog;
    ObjectName name = {.catalog = named};
    if (!resolve_database(listing->session, listing->arena, &name, error)) {
        return false;
    }
    if (!view->database_column || (view->only_local && !catalog_is_internal(name.catalog))) {
        return !view->of_server || view->of_server(listing, error);
    }
    TextList names = {0};
    bool listed =
        resolve_list_databases(listing->session, listing->arena,
                               view->only_local ? INTERNAL_CATALOG : named, &names, error);
    for (size_t i = 0; listed && i < names.count; i++) {
        name.database = names.items[i];
        if (!information_is_schema(name.database) &&
            wants(listing, INFORMATION_DATABASE, name.database)) {
            listed = view->of_database ? view->of_database(listing, name.database, error)
                                       : walk_tables(listing, view, name, error);
        }
    }
    return listed;
}

RowCollector *information_rows(const InformationRequest *request, const InformationView *view,
                               Error *error) {
    Listing listing = {.request = request,
                       .session = request->session,
                       .arena = request->arena,
                       .rows = row_collector_create(request->arena)};
    listing.rows->columns = information_columns(request->arena, view);
    return walk_databases(&listing, view, error) ? listing.rows : NULL;
}
