/* Restoring a backup. The data folder gets its `format` file last, so no server opens half of one.
 */
#include "catalog/backup.h"
#include "catalog/backup_files.h"
#include "catalog/folder.h"
#include "catalog/secret.h"
#include "catalog/system.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define DATABASE_FILE "tarn.duckdb"
#define FORMAT_FILE "format"

enum {
    MANIFEST_LIMIT = 4096
};

/* Each module makes its tables and draws its identifiers again when it opens. */
static const char become_new_tenant[] =
    "DELETE FROM " SYSTEM_SCHEMA ".facts"
    " WHERE key IN ('sync_tenant_id', 'catalog_sync_target', 'catalog_sync_address');"
    "DROP TABLE IF EXISTS " SYSTEM_SCHEMA ".sync_intents;"
    "DROP TABLE IF EXISTS " SYSTEM_SCHEMA ".sync_dropped_databases;"
    "DROP TABLE IF EXISTS " SYSTEM_SCHEMA ".publications;"
    "DROP TABLE IF EXISTS " SYSTEM_SCHEMA ".hive_writes;"
    "CHECKPOINT";

/* Each line's first word is a key, and the rest its value. */
static bool read_manifest(Arena *arena, const char *backup, Properties *manifest, Error *error) {
    char *text = arena_array(arena, char, MANIFEST_LIMIT + 1);
    int file = backup_open_file(arena, backup, BACKUP_MANIFEST);
    if (file < 0 || read(file, text, MANIFEST_LIMIT) < 0) {
        return fail(
            error, ERROR_IO,
            "'%s' is no backup, or one that was not finished: cannot read its " BACKUP_MANIFEST
            ": %s",
            backup, strerror(errno));
    }
    Slice rest = slice_of(text);
    for (Slice line, key; slice_split(&rest, '\n', &line) && slice_split(&line, ' ', &key);) {
        properties_set(arena, manifest, arena_slice_text(arena, slice_trim(key)),
                       arena_slice_text(arena, slice_trim(line)));
    }
    const char *format = properties_get(manifest, "format");
    int64_t version = 0;
    if (!format || !slice_to_integer(slice_of(format), &version) || version < 1 ||
        !properties_get(manifest, "end")) {
        return fail(error, ERROR_IO,
                    "The backup '%s' is damaged: its " BACKUP_MANIFEST " is not whole", backup);
    }
    return version <= FOLDER_FORMAT_VERSION ||
           fail(error, ERROR_IO,
                "The backup '%s' has format %s, and this Tarn reads up to %d. Restore it with the "
                "newer Tarn that wrote it",
                backup, format, FOLDER_FORMAT_VERSION);
}

static bool restore_file(NewFolder *target, const char *name, const char *backup,
                         const char *stored_name, const Properties *manifest, Error *error) {
    int source = backup_open_file(target->arena, backup, stored_name);
    if (source < 0) {
        return fail(error, ERROR_IO, "The backup '%s' is damaged: cannot read %s: %s", backup,
                    stored_name, strerror(errno));
    }
    const char *expected = properties_get(manifest, stored_name);
    const char *summary = new_folder_copy(target, name, source, error);
    return summary &&
           ((expected && strcmp(summary, expected) == 0) ||
            fail(error, ERROR_IO,
                 "The backup '%s' is damaged: %s has another size or checksum than was written",
                 backup, stored_name));
}

static bool detach_from_original(const NewFolder *target, Error *error) {
    DbOptions options = {.path = path_join(target->arena, target->path, DATABASE_FILE),
                         .spill_folder = path_join(target->arena, target->path, "spill")};
    DbDatabase *database = db_open(&options, error);
    DbConnection *connection = database ? db_connect(database, NULL, error) : NULL;
    bool detached = connection && db_run(connection, become_new_tenant, error);
    db_disconnect(connection);
    db_close(database);
    return detached;
}

static bool fill_folder(Arena *arena, const char *folder, const char *backup,
                        const Properties *manifest, bool replaces_original, Error *error) {
    unlink(path_join(arena, folder, FORMAT_FILE));
    NewFolder *target = new_folder_open(arena, folder, NULL, error);
    const char *format = arena_printf(arena, "%s\n", properties_get(manifest, "format"));
    return target &&
           restore_file(target, DATABASE_FILE, backup, BACKUP_DATABASE, manifest, error) &&
           (!properties_get(manifest, BACKUP_KEY) ||
            restore_file(target, SECRET_KEY_FILE, backup, BACKUP_KEY, manifest, error)) &&
           (replaces_original || detach_from_original(target, error)) &&
           new_folder_finish(target, FORMAT_FILE, format, error);
}

bool backup_restore(Arena *arena, const char *backup, const char *data_folder,
                    bool replaces_original, Error *error) {
    Properties manifest = {0};
    if (!read_manifest(arena, backup, &manifest, error)) {
        return false;
    }
    if (!backup_folder_is_free(data_folder)) {
        return fail(error, ERROR_IO,
                    "'%s' is not an empty folder, and a restore overwrites nothing. Give --data a "
                    "new folder, or move that one away",
                    data_folder);
    }
    int lock = -1;
    bool restored = folder_open(arena, &data_folder, &lock, error) &&
                    fill_folder(arena, data_folder, backup, &manifest, replaces_original, error);
    if (lock >= 0) {
        close(lock);
    }
    return restored;
}
