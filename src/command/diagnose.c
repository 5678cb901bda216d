#include "command/diagnose.h"

#include "catalog/access.h"
#include "catalog/locations.h"
#include "catalog/registry.h"
#include "catalog/resolve.h"
#include "catalog/sync/placeholder.h"
#include "metastore/hms/diagnose.h"
#include "storage/diagnose.h"

#include <string.h>

enum {
    LOOKUP_MICROS = 10 * 1000000,
    TABLES_AT_ONCE = 1000,
};

typedef struct Diagnosis {
    Session *session;
    const Catalog *catalog;
    const char *database; /* NULL for all */
    Hops hops;
    TextList folders;
} Diagnosis;

static const char *endpoint_of(const Catalog *catalog) {
    static const char *const keys[] = {"URI", "ENDPOINT", "STORE"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *url = properties_get(&catalog->properties, keys[i]);
        if (url && strstr(url, "://")) {
            return url;
        }
    }
    return NULL;
}

static bool is_hms(const Catalog *catalog) {
    return strcmp(catalog->type, "HMS") == 0;
}

static bool check_way(Diagnosis *diagnosis) {
    Hops *hops = &diagnosis->hops;
    if (is_hms(diagnosis->catalog)) {
        return hms_check_way(diagnosis->catalog->metastore, hops);
    }
    const char *url = endpoint_of(diagnosis->catalog);
    NetAddress address;
    return !url || !net_address_parse(hops->arena, path_authority(url), 1, &address) ||
           hops_look_up(hops, &address, 1, LOOKUP_MICROS);
}

static void note_folder(Diagnosis *diagnosis, const char *database, const MetaTable *table) {
    Session *session = diagnosis->session;
    Securable object = securable_table(diagnosis->catalog->name, database, table->name);
    if (table->storage.location && access_may_on(session, PRIVILEGE_SELECT, object) &&
        !placeholder_is_own(session->instance->sync, table)) {
        Arena *arena = diagnosis->hops.arena;
        vector_push(arena, &diagnosis->folders, arena_text(arena, table->storage.location));
    }
}

static bool gather_folders(Diagnosis *diagnosis, MetaCall call, const char *database,
                           Error *error) {
    TextList names = {0};
    bool ok = metastore_list_tables(&call, database, &names, error);
    call.arena = arena_create_child(call.arena);
    for (size_t first = 0; ok && first < names.count; first += TABLES_AT_ONCE) {
        TextList some = {.items = names.items + first,
                         .count = MINIMUM(names.count - first, TABLES_AT_ONCE)};
        MetaTables tables = {0};
        /* A definition that cannot be had is its table's fault, which reading it will show. */
        if (metastore_get_tables(&call, database, &some, &tables, &(Error){0})) {
            for (size_t i = 0; i < tables.count; i++) {
                note_folder(diagnosis, database, &tables.items[i]);
            }
        }
        arena_reset(call.arena);
    }
    return ok;
}

static bool check_metastore(Diagnosis *diagnosis, Error *error) {
    const Catalog *catalog = diagnosis->catalog;
    Hops *hops = &diagnosis->hops;
    MetaCall call = {
        .store = catalog->metastore, .arena = hops->arena, .cancel = hops->cancel, .fresh = true};
    TextList databases = {0};
    const char *version = is_hms(catalog) ? hms_describe_version(&call, error) : catalog->type;
    bool ok = version && metastore_list_databases(&call, &databases, error);
    for (size_t i = 0; ok && i < databases.count; i++) {
        const char *database = databases.items[i];
        bool wanted =
            (!diagnosis->database || name_equals(database, diagnosis->database)) &&
            access_may_see(diagnosis->session, securable_database(catalog->name, database));
        /* A database may be dropped meanwhile. */
        ok = !wanted || gather_folders(diagnosis, call, database, error) ||
             error->code == ERROR_UNKNOWN_DATABASE;
    }
    const char *target = endpoint_of(catalog) ? endpoint_of(catalog) : catalog->name;
    return ok ? hops_pass(hops, "metastore", target,
                          arena_printf(hops->arena, "%s answers", version))
              : hops_fail(hops, "metastore", target, error);
}

static void check_hops(Diagnosis *diagnosis) {
    Hops *hops = &diagnosis->hops;
    StorageAccess *access = locations_access(diagnosis->session, hops->arena);
    const char *warehouse = properties_get(&diagnosis->catalog->properties, "WAREHOUSE");
    /* A FILESYSTEM catalog's metastore is its storage. */
    if (strcmp(diagnosis->catalog->type, "FILESYSTEM") == 0) {
        storage_diagnose(access, &(TextList){.items = &warehouse, .count = 1}, hops);
        if (hops->list.count == 0 || hops->list.items[hops->list.count - 1].result != HOP_FAILED) {
            check_metastore(diagnosis, &(Error){0});
        }
    } else if (check_way(diagnosis) && check_metastore(diagnosis, &(Error){0})) {
        if (strcmp(diagnosis->catalog->type, "TARN") == 0 && diagnosis->folders.count == 0) {
            vector_push(hops->arena, &diagnosis->folders, warehouse);
        }
        storage_diagnose(access, &diagnosis->folders, hops);
    }
}

bool command_diagnose(Command *command, Error *error) {
    static const char *const headings[] = {"Hop", "Target", "Result", "Detail"};
    static const char *const results[] = {
        [HOP_OK] = "ok", [HOP_WARNING] = "warning", [HOP_FAILED] = "FAILED"};
    Session *session = command->session;
    const TableName *name = &command->statement->show->name;
    const char *catalog = name->catalog ? name->catalog : session->catalog;
    if (catalog_is_internal(catalog)) {
        return fail(error, ERROR_INTERNAL_CATALOG,
                    "The catalog 'internal' has no hops to check; name an external catalog");
    }
    if (!access_check_on(session, PRIVILEGE_USE_CATALOG, securable_catalog(catalog), error)) {
        return false;
    }
    Diagnosis diagnosis = {
        .session = session,
        .catalog = registry_find(session->instance->registry, command->arena, catalog, error),
        .database = name->database,
        .hops = {.arena = command->arena, .cancel = &session->cancel},
    };
    if (!diagnosis.catalog) {
        return false;
    }
    check_hops(&diagnosis);
    bool sent = cancel_check(&session->cancel, error) &&
                rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error);
    for (size_t i = 0; sent && i < diagnosis.hops.list.count; i++) {
        const Hop *hop = &diagnosis.hops.list.items[i];
        const Value row[] = {value_text(hop->name), value_text(hop->target),
                             value_text(results[hop->result]), value_text(hop->detail)};
        sent = command->sink->row(command->sink, row, error);
    }
    return sent;
}
