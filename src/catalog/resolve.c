/* Names of tables. resolve_list.c has those of databases, and the lists that SHOW gives. */
#include "catalog/resolve.h"

#include "catalog/access.h"
#include "catalog/external.h"
#include "catalog/fetch_ahead.h"
#include "catalog/locations.h"
#include "catalog/sync/sync.h"
#include "catalog/transaction.h"
#include "metastore/hive_type.h"
#include "table/hive/ahead.h"
#include "table/iceberg/inspect.h"

bool catalog_is_internal(const char *catalog) {
    return name_equals(catalog, INTERNAL_CATALOG);
}

bool resolve_qualify(const Session *session, ObjectName *name, Error *error) {
    name->catalog = name->catalog ? name->catalog : session->catalog;
    name->database = name->database ? name->database : session->database;
    if (!name->database) {
        return fail(error, ERROR_NO_DATABASE_SELECTED, "No database selected");
    }
    if (name_equals(name->database, "information_schema")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "information_schema takes only SELECT, SHOW TABLES and SHOW COLUMNS");
    }
    return true;
}

/* With no privilege needed, any will do. */
static bool check_table(Session *session, PrivilegeSet needed, ObjectName name, Error *error) {
    Securable object = securable_table(name.catalog, name.database, name.table);
    return needed ? access_check_on(session, needed, object, error)
                  : access_check_see(session, object, error);
}

LocalTable *resolve_temporary(const Session *session, Arena *arena, ObjectName name) {
    if (!session->temporary_tables || !catalog_is_internal(name.catalog)) {
        return NULL;
    }
    return local_find_table(session->temporary_tables, arena, name.database, name.table);
}

/* NULL if absent. The lock comes first, so that the definition stays the current one. Whoever
 * lacks the right takes no lock, and so cannot hold up another's DDL. */
static bool find_local(Session *session, Arena *arena, PrivilegeSet needed, ObjectName name,
                       const LocalTable **table, Error *error) {
    if (!check_table(session, needed, name, error)) {
        return false;
    }
    if (!session_lock(session, LOCK_READ, &(LockName){name.database, name.table}, 1, error)) {
        return false;
    }
    *table = local_find_table(session->instance->local, arena, name.database, name.table);
    return true;
}

static bool find_remote(Session *session, Arena *arena, const Catalog *catalog, ObjectName name,
                        MetaTable **table, Error *error) {
    MetaCall call = {.store = catalog->metastore, .arena = arena, .cancel = &session->cancel};
    return metastore_find_table(&call, name.database, name.table, table, error);
}

/* The sync target, if the merged view could find the name there. */
static const Catalog *merged_catalog(Session *session, Arena *arena, ObjectName name) {
    bool fits = hive_name_is_valid(name.database) &&
                hive_name_is_valid(iceberg_inspected_name(arena, name.table));
    return fits ? sync_target(session->instance->sync, arena) : NULL;
}

static bool fail_no_table(Session *session, Arena *arena, ObjectName name, Error *error) {
    if (!catalog_is_internal(name.catalog)) {
        return fail(error, ERROR_NO_SUCH_TABLE, "Table '%s.%s.%s' doesn't exist", name.catalog,
                    name.database, name.table);
    }
    if (!sync_target(session->instance->sync, arena) &&
        !local_find_database(session->instance->local, arena, name.database)) {
        return fail(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s'", name.database);
    }
    return fail(error, ERROR_NO_SUCH_TABLE, "Table '%s.%s' doesn't exist", name.database,
                name.table);
}

bool resolve_fail_missing(Session *session, Arena *arena, ObjectName name, Error *error) {
    const Catalog *target = merged_catalog(session, arena, name);
    MetaTable *remote = NULL;
    if (target && !find_remote(session, arena, target, name, &remote, error)) {
        return false;
    }
    if (!remote) {
        return fail_no_table(session, arena, name, error);
    }
    return fail(error, ERROR_NOT_SUPPORTED,
                "Table '%s.%s' is in catalog '%s', and is read-only from `internal`. To change it, "
                "first run SET CATALOG %s",
                name.database, name.table, target->name, target->name);
}

static bool follow_placeholder(Session *session, Arena *arena, PrivilegeSet needed,
                               const MetaTable *placeholder, Resolved *resolved, Error *error) {
    const LocalTable *table = sync_follow_placeholder(session, arena, placeholder, error);
    if (!table) {
        return false;
    }
    ObjectName name = {INTERNAL_CATALOG, table->database, table->name};
    if (!find_local(session, arena, needed, name, &resolved->local, error)) {
        return false;
    }
    resolved->placeholder = true;
    return (resolved->local && resolved->local->id == table->id) ||
           fail_no_table(session, arena, resolved->name, error);
}

static bool resolve_remote(Session *session, Arena *arena, PrivilegeSet needed,
                           const Catalog *catalog, const FetchedTable *fetched, Resolved *resolved,
                           Error *error) {
    /* t$files and its like are found, and guarded, as t. */
    const char *written = resolved->name.table;
    resolved->name.table = iceberg_inspected_name(arena, written);
    bool inspects = resolved->name.table != written;
    MetaTable *definition = NULL;
    if (fetched && fetched->catalog == catalog
            ? !fetched_definition(fetched, &definition, error)
            : !find_remote(session, arena, catalog, resolved->name, &definition, error)) {
        return false;
    }
    if (definition && sync_is_placeholder(definition) && !inspects) {
        return follow_placeholder(session, arena, needed, definition, resolved, error);
    }
    ObjectName remote = {catalog->name, resolved->name.database, resolved->name.table};
    if ((definition || !resolved->merged) && !check_table(session, needed, remote, error)) {
        return false;
    }
    if (!definition) {
        return fail_no_table(session, arena, resolved->name, error);
    }
    resolved->name = (ObjectName){catalog->name, definition->database, definition->name};
    TableContext context = {
        .store = catalog->metastore,
        .files = {locations_access(session, arena), session->connection},
        .watches = session->instance->hive_watches,
    };
    resolved->lake = table_open(arena, &context, definition, error);
    if (resolved->lake && inspects) {
        resolved->name.table = written;
        resolved->lake = iceberg_inspect(arena, resolved->lake, written, error);
    }
    return resolved->lake != NULL;
}

/* Whether a name in `internal` is left to the merged view, where it needs only the target's
 * rights. */
static bool is_left_to_target(Session *session, Arena *arena, PrivilegeSet needed,
                              ObjectName name) {
    Securable local = securable_table(name.catalog, name.database, name.table);
    if (needed ? access_may_on(session, needed, local) : access_may_see(session, local)) {
        return false;
    }
    const Catalog *target = merged_catalog(session, arena, name);
    return target &&
           access_may_see(session, securable_table(target->name, name.database, name.table)) &&
           !local_find_table(session->instance->local, arena, name.database, name.table);
}

/* Leaves `resolved` without a table if the name is external or has no local one. */
static bool resolve_local(Session *session, Arena *arena, PrivilegeSet needed, ObjectName name,
                          Resolved *resolved, Error *error) {
    *resolved = (Resolved){.name = name};
    if (!resolve_qualify(session, &resolved->name, error)) {
        return false;
    }
    resolved->local = resolve_temporary(session, arena, resolved->name);
    if (!resolved->local && catalog_is_internal(resolved->name.catalog) &&
        !is_left_to_target(session, arena, needed, resolved->name) &&
        !find_local(session, arena, needed, resolved->name, &resolved->local, error)) {
        return false;
    }
    if (resolved->local) {
        resolved->name =
            (ObjectName){INTERNAL_CATALOG, resolved->local->database, resolved->local->name};
    }
    return true;
}

static bool resolve_external(Session *session, Arena *arena, PrivilegeSet needed,
                             const FetchedTable *fetched, Resolved *resolved, Error *error) {
    const Catalog *catalog =
        registry_find(session->instance->registry, arena, resolved->name.catalog, error);
    return catalog && resolve_remote(session, arena, needed, catalog, fetched, resolved, error);
}

static bool open_if_external(Session *session, Arena *arena, Resolved *resolved, Error *error) {
    if (!resolved->local->external) {
        return true;
    }
    resolved->external = resolved->local;
    resolved->local = NULL;
    resolved->lake = external_open(session, arena, resolved->external, error);
    return resolved->lake != NULL;
}

static bool resolve(Session *session, Arena *arena, PrivilegeSet needed, ObjectName name,
                    const FetchedTable *fetched, Resolved *resolved, Error *error) {
    if (!resolve_local(session, arena, needed, name, resolved, error)) {
        return false;
    }
    if (resolved->local) {
        return open_if_external(session, arena, resolved, error);
    }
    if (!catalog_is_internal(resolved->name.catalog)) {
        return resolve_external(session, arena, needed, fetched, resolved, error);
    }
    const Catalog *target = merged_catalog(session, arena, resolved->name);
    resolved->merged = true;
    return target ? resolve_remote(session, arena, needed, target, NULL, resolved, error)
                  : fail_no_table(session, arena, resolved->name, error);
}

bool resolve_definition(Session *session, Arena *arena, ObjectName name, Resolved *resolved,
                        Error *error) {
    return resolve(session, arena, 0, name, NULL, resolved, error);
}

bool resolve_table(Session *session, Arena *arena, ObjectName name, Resolved *resolved,
                   Error *error) {
    return resolve_fetched_table(session, arena, name, NULL, resolved, error);
}

bool resolve_fetched_table(Session *session, Arena *arena, ObjectName name,
                           const FetchedTable *fetched, Resolved *resolved, Error *error) {
    if (!resolve(session, arena, session->needs.to_read, name, fetched, resolved, error)) {
        return false;
    }
    if (resolved->lake) {
        hive_list_ahead(resolved->lake, arena, session->guesses);
        return true;
    }
    return resolved->local->view || transaction_read(session, resolved->local, error);
}

bool resolve_table_to_write(Session *session, Arena *arena, ObjectName name, Resolved *resolved,
                            Error *error) {
    PrivilegeSet needed = session->needs.to_write;
    if (!resolve_local(session, arena, needed, name, resolved, error)) {
        return false;
    }
    const LocalTable *local = resolved->local;
    if (local && local->view) {
        return fail(error, ERROR_NOT_UPDATABLE,
                    "The target table %s is a view, and views are not updatable", local->name);
    }
    if (local) {
        return local->external ? open_if_external(session, arena, resolved, error)
                               : transaction_read(session, local, error);
    }
    if (catalog_is_internal(resolved->name.catalog)) {
        return resolve_fail_missing(session, arena, resolved->name, error);
    }
    if (iceberg_inspected_name(arena, name.table) != name.table) {
        return fail(error, ERROR_NOT_UPDATABLE, "The metadata table %s is read-only", name.table);
    }
    if (!resolve_external(session, arena, needed, NULL, resolved, error) ||
        (resolved->lake && !metastore_check_writable(resolved->lake->context.store, error))) {
        return false;
    }
    return !resolved->placeholder ||
           fail(error, ERROR_NOT_SUPPORTED,
                "'%s.%s.%s' is the placeholder of a local table. Write to internal.%s.%s instead",
                resolved->name.catalog, resolved->name.database, resolved->name.table,
                resolved->local->database, resolved->local->name);
}
