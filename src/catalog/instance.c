#include "catalog/instance.h"

#include "catalog/admission.h"
#include "catalog/folder.h"
#include "catalog/hive_journal.h"
#include "catalog/local/write.h"
#include "catalog/locations.h"
#include "catalog/sync/sync.h"
#include "catalog/system.h"
#include "db/files.h"

#include <sys/statvfs.h>
#include <unistd.h>

/* By default, half of the free space is left for local commits. */
static uint64_t spill_limit(const InstanceOptions *options) {
    struct statvfs disk = {0};
    statvfs(options->data_folder, &disk);
    return options->spill_limit ? options->spill_limit : disk.f_bavail * disk.f_frsize / 2;
}

static bool open_files(Instance *instance, Error *error) {
    InstanceOptions *options = &instance->options;
    if (!folder_open(instance->arena, &options->data_folder, &instance->folder_lock, error)) {
        return false;
    }
    StorageOptions storage = {.file_roots = options->file_roots,
                              .data_folder = options->data_folder,
                              .conf_folder = options->conf_folder,
                              .block_memory_bytes = options->block_memory,
                              .block_disk_bytes = options->block_disk,
                              .no_block_disk = options->no_block_disk};
    instance->storage = storage_create(&storage, error);
    if (!instance->storage) {
        return false;
    }
    DbOptions database = {
        .path = arena_printf(instance->arena, "%s/tarn.duckdb", options->data_folder),
        .spill_folder = arena_printf(instance->arena, "%s/spill", options->data_folder),
        .memory_limit = options->memory_limit,
    };
    instance->database = db_open(&database, error);
    return instance->database && db_limit_spill(instance->database, spill_limit(options), error) &&
           db_install_bridge(instance->database, error);
}

static bool load_system_tables(Instance *instance, DbConnection *connection, Error *error) {
    if (!system_open(connection, error)) {
        return false;
    }
    instance->parameters = parameters_open(connection, error);
    instance->local = instance->parameters ? local_open(connection, error) : NULL;
    return instance->local != NULL;
}

/* DuckDB updates a column in place by default, and then sees no conflict with a concurrent DELETE
 * or an UPDATE of another column: one of two acknowledged commits could be lost. */
static const char whole_row_updates[] = "SET GLOBAL force_update_to_del_and_insert = true";

static bool open_local(Instance *instance, Error *error) {
    DbConnection *connection = db_connect(instance->database, NULL, error);
    bool opened =
        connection && db_run(connection, whole_row_updates, error) &&
        db_run(connection, "BEGIN", error) &&
        system_finish(connection, load_system_tables(instance, connection, error), error) &&
        local_register_functions(instance, connection, error);
    db_disconnect(connection);
    return opened;
}

static bool open_modules(Instance *instance, const SiteCatalog *site, Error *error) {
    instance->users = users_open(instance->database, error);
    instance->locations = instance->users ? locations_open(instance, error) : NULL;
    instance->registry = instance->locations ? registry_open(instance, error) : NULL;
    instance->sync = instance->registry && registry_configure(instance->registry, site, error)
                         ? sync_open(instance, error)
                         : NULL;
    instance->hive_writes = instance->sync ? hive_writes_open(instance, error) : NULL;
    return instance->hive_writes != NULL;
}

Instance *instance_open(const InstanceOptions *options, Error *error) {
    Arena *arena = arena_create();
    Instance *instance = arena_new(arena, Instance);
    *instance = (Instance){
        .arena = arena,
        .options = *options,
        .started = clock_monotonic(),
        .variables = variables_open(),
        .locks = locks_create(),
        .hive_watches = hive_watches_create(),
        .sessions = sessions_create(),
        .admission = admission_create(),
    };
    SiteCatalog site;
    if (!site_read(arena, &instance->options, &site, error) || !open_files(instance, error) ||
        !open_local(instance, error) || !open_modules(instance, &site, error)) {
        instance_close(instance);
        return NULL;
    }
    return instance;
}

void instance_close(Instance *instance) {
    if (!instance) {
        return;
    }
    hive_writes_close(instance->hive_writes);
    hive_watches_destroy(instance->hive_watches);
    sync_close(instance->sync);
    registry_close(instance->registry);
    locations_close(instance->locations);
    users_close(instance->users);
    local_close(instance->local);
    parameters_close(instance->parameters);
    storage_destroy(instance->storage);
    db_close(instance->database);
    admission_destroy(instance->admission);
    sessions_destroy(instance->sessions);
    locks_destroy(instance->locks);
    variables_close(instance->variables);
    if (instance->folder_lock >= 0) {
        close(instance->folder_lock);
    }
    arena_destroy(instance->arena);
}
