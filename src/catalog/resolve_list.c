/* Names of databases, and the lists that SHOW gives, with the merged view. */
#include "base/map.h"
#include "catalog/access.h"
#include "catalog/information/information.h"
#include "catalog/resolve.h"
#include "catalog/sync/sync.h"
#include "metastore/hive_type.h"

#include <stdlib.h>
#include <string.h>

static MetaCall call_of(Session *session, Arena *arena, const Catalog *catalog) {
    return (MetaCall){.store = catalog->metastore, .arena = arena, .cancel = &session->cancel};
}

static const Catalog *enter_catalog(Session *session, Arena *arena, const char *name,
                                    Error *error) {
    const Catalog *catalog = registry_find(session->instance->registry, arena, name, error);
    return catalog && access_check_see(session, securable_catalog(name), error) ? catalog : NULL;
}

/* The sync target, if the session may see its names. */
static const Catalog *visible_target(Session *session, Arena *arena) {
    const Catalog *target = sync_target(session->instance->sync, arena);
    return target && access_may_see(session, securable_catalog(target->name)) ? target : NULL;
}

static bool shows_database(const Session *session, const char *catalog, const char *database) {
    return access_may_see(session, securable_database(catalog, database)) ||
           access_may(session, PRIVILEGE_SHOW_DATABASES);
}

static bool shows_table(const Session *session, const char *catalog, const char *database,
                        const char *table) {
    return access_may_see(session, securable_table(catalog, database, table));
}

static bool list_remote_databases(Session *session, Arena *arena, const Catalog *catalog,
                                  TextList *names, Error *error) {
    MetaCall call = call_of(session, arena, catalog);
    TextList all = {0};
    if (!metastore_list_databases(&call, &all, error)) {
        return false;
    }
    for (size_t i = 0; i < all.count; i++) {
        if (shows_database(session, catalog->name, all.items[i])) {
            vector_push(arena, names, all.items[i]);
        }
    }
    return true;
}

static bool find_remote_database(Session *session, Arena *arena, const Catalog *catalog,
                                 const char **name, Error *error) {
    MetaDatabase *database = NULL;
    if (catalog && hive_name_is_valid(*name)) {
        MetaCall call = call_of(session, arena, catalog);
        if (!metastore_find_database(&call, *name, &database, error)) {
            return false;
        }
    }
    if (!database) {
        return fail(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s'", *name);
    }
    *name = database->name;
    return true;
}

static bool find_internal_database(Session *session, Arena *arena, const char **name,
                                   Error *error) {
    const Catalog *target = visible_target(session, arena);
    if (target && !access_may_see(session, securable_database(target->name, *name))) {
        target = NULL;
    }
    if (!target && !access_check_see(session, securable_database(INTERNAL_CATALOG, *name), error)) {
        return false;
    }
    const LocalDatabase *database = local_find_database(session->instance->local, arena, *name);
    if (!database) {
        return find_remote_database(session, arena, target, name, error);
    }
    *name = database->name;
    return true;
}

bool resolve_database(Session *session, Arena *arena, ObjectName *name, Error *error) {
    name->catalog = name->catalog ? name->catalog : session->catalog;
    if (name->database && !resolve_qualify(session, name, error)) {
        return false;
    }
    if (catalog_is_internal(name->catalog)) {
        name->catalog = INTERNAL_CATALOG;
        return !name->database || find_internal_database(session, arena, &name->database, error);
    }
    const Catalog *catalog = enter_catalog(session, arena, name->catalog, error);
    if (!catalog) {
        return false;
    }
    name->catalog = catalog->name;
    return !name->database ||
           (access_check_see(session, securable_database(catalog->name, name->database), error) &&
            find_remote_database(session, arena, catalog, &name->database, error));
}

bool resolve_use(Session *session, const char *catalog, const char *database, Error *error) {
    Arena *arena = arena_create();
    bool is_information = information_is_schema(database);
    ObjectName name = {.catalog = catalog, .database = is_information ? NULL : database};
    bool found =
        resolve_database(session, arena, &name, error) &&
        (catalog_is_internal(name.catalog) ||
         access_check_on(session, PRIVILEGE_USE_CATALOG, securable_catalog(name.catalog), error));
    if (found) {
        session_use(session, name.catalog, is_information ? "information_schema" : name.database);
    }
    arena_destroy(arena);
    return found;
}

/* A dot may also be part of a database's name, so the first part must be a catalog's. */
/* The mysql client sends USE c.`d` on with its quotes. */
static const char *unquoted(Arena *arena, const char *name) {
    size_t length = strlen(name);
    bool is_quoted = length > 2 && name[0] == '`' && strchr(name + 1, '`') == name + length - 1;
    return is_quoted ? arena_slice_text(arena, (Slice){name + 1, length - 2}) : name;
}

bool resolve_use_text(Session *session, const char *text, Error *error) {
    if (!utf8_is_valid(slice_of(text))) {
        return fail(error, ERROR_INVALID_CHARACTERS, "The database's name is not valid UTF-8");
    }
    access_refresh(session);
    resolve_leave_dropped_catalog(session);
    const char *dot = strchr(text, '.');
    Arena *arena = arena_create();
    const char *first = arena_slice_text(arena, (Slice){text, dot ? (size_t)(dot - text) : 0});
    bool qualified = dot && (catalog_is_internal(first) ||
                             registry_contains(session->instance->registry, first));
    bool used = qualified
                    ? resolve_use(session, first, dot[1] ? unquoted(arena, dot + 1) : NULL, error)
                    : resolve_use(session, NULL, text, error);
    arena_destroy(arena);
    return used;
}

void resolve_leave_dropped_catalog(Session *session) {
    if (!catalog_is_internal(session->catalog) &&
        !registry_contains(session->instance->registry, session->catalog)) {
        session_use(session, INTERNAL_CATALOG, NULL);
    }
}

/* The target, if SHOW should list its names beside the local ones. */
static const Catalog *fused_catalog(Session *session, Arena *arena, const char *named_catalog) {
    bool fused = !named_catalog && session->settings.enable_catalog_fusion;
    return fused ? visible_target(session, arena) : NULL;
}

/* Local names are still listed when the metastore fails. */
static bool warn_of_failure(Session *session, const Error *error) {
    if (error->code != ERROR_METASTORE && error->code != ERROR_KERBEROS) {
        return false;
    }
    session_warn(session, WARNING_WARNING, error->code, "Only local names are listed: %s",
                 error->message);
    return true;
}

static int compare_texts(const void *a, const void *b) {
    return name_compare(*(const char *const *)a, *(const char *const *)b);
}

bool resolve_list_databases(Session *session, Arena *arena, const char *catalog, TextList *names,
                            Error *error) {
    *names = (TextList){0};
    if (!catalog_is_internal(catalog ? catalog : session->catalog)) {
        const Catalog *external =
            enter_catalog(session, arena, catalog ? catalog : session->catalog, error);
        return external && list_remote_databases(session, arena, external, names, error);
    }
    TextList all = local_list_databases(session->instance->local, arena);
    Map listed = {.names = true};
    for (size_t i = 0; i < all.count; i++) {
        if (shows_database(session, INTERNAL_CATALOG, all.items[i])) {
            vector_push(arena, names, all.items[i]);
            map_put(arena, &listed, slice_of(all.items[i]), names);
        }
    }
    const Catalog *target = fused_catalog(session, arena, catalog);
    if (!target) {
        return true;
    }
    TextList remote = {0};
    if (!list_remote_databases(session, arena, target, &remote, error)) {
        return warn_of_failure(session, error);
    }
    for (size_t i = 0; i < remote.count; i++) {
        if (!map_get(&listed, slice_of(remote.items[i]))) {
            vector_push(arena, names, remote.items[i]);
        }
    }
    if (names->count > 1) {
        qsort(names->items, names->count, sizeof *names->items, compare_texts);
    }
    return true;
}

static bool list_external_tables(const Session *session, MetaCall *call, const char *database,
                                 bool tell_views, LocalNames *names, Error *error) {
    RemoteNames remote = {0};
    TextList plain = {0};
    if (tell_views ? !sync_list_remote_tables(call, database, &remote, error)
                   : !metastore_list_tables(call, database, &plain, error)) {
        return false;
    }
    for (size_t i = 0; i < plain.count; i++) {
        vector_push(call->arena, &remote, (RemoteName){.name = plain.items[i]});
    }
    for (size_t i = 0; i < remote.count; i++) {
        RemoteName table = remote.items[i];
        if (shows_table(session, call->store->catalog, database, table.name)) {
            vector_push(call->arena, names, (LocalName){table.name, table.view});
        }
    }
    return true;
}

static int compare_names(const void *a, const void *b) {
    return name_compare(((const LocalName *)a)->name, ((const LocalName *)b)->name);
}

static bool merge_tables(Session *session, MetaCall *call, const char *database, LocalNames *names,
                         Error *error) {
    RemoteNames remote = {0};
    if (!sync_list_remote_tables(call, database, &remote, error)) {
        return error->code == ERROR_UNKNOWN_DATABASE || warn_of_failure(session, error);
    }
    Map listed = {.names = true};
    for (size_t i = 0; i < names->count; i++) {
        map_put(call->arena, &listed, slice_of(names->items[i].name), names);
    }
    for (size_t i = 0; i < remote.count; i++) {
        RemoteName table = remote.items[i];
        if (!shows_table(session, call->store->catalog, database, table.name)) {
            continue;
        }
        if (table.placeholder ? session->settings.show_sync_placeholder_table
                              : !map_get(&listed, slice_of(table.name))) {
            vector_push(call->arena, names, (LocalName){table.name, table.view});
        }
    }
    if (names->count > 1) {
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    }
    return true;
}

bool resolve_list_tables(Session *session, Arena *arena, const char *catalog, const char *database,
                         bool tell_views, LocalNames *names, Error *error) {
    *names = (LocalNames){0};
    ObjectName name = {.catalog = catalog, .database = database};
    if (!resolve_qualify(session, &name, error) ||
        !resolve_database(session, arena, &name, error)) {
        return false;
    }
    if (!catalog_is_internal(name.catalog)) {
        const Catalog *external = enter_catalog(session, arena, name.catalog, error);
        if (!external) {
            return false;
        }
        MetaCall call = call_of(session, arena, external);
        return list_external_tables(session, &call, name.database, tell_views, names, error);
    }
    LocalNames all = local_list_tables(session->instance->local, arena, name.database);
    for (size_t i = 0; i < all.count; i++) {
        if (shows_table(session, INTERNAL_CATALOG, name.database, all.items[i].name)) {
            vector_push(arena, names, all.items[i]);
        }
    }
    const Catalog *target = fused_catalog(session, arena, catalog);
    if (!target || !hive_name_is_valid(name.database)) {
        return true;
    }
    MetaCall call = call_of(session, arena, target);
    return merge_tables(session, &call, name.database, names, error);
}
