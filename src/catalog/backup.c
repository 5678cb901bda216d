/* Writing a backup. DuckDB copies one snapshot into a second database in the spill folder, the only
 * place that it may write to, and that file is then copied out. */
#include "catalog/backup.h"

#include "base/random.h"
#include "catalog/backup_files.h"
#include "catalog/folder.h"
#include "catalog/locations.h"
#include "catalog/secret.h"
#include "catalog/system.h"
#include "db/quote.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_snapshot(Session *session, Arena *arena, const char *alias, Error *error) {
    DbConnection *connection = db_connect(session->instance->database, &session->cancel, error);
    bool copied =
        connection && db_run(connection, "BEGIN", error) &&
        system_finish(
            connection,
            db_run(connection, arena_printf(arena, "COPY FROM DATABASE tarn TO %s", alias), error),
            error) &&
        db_run(connection, arena_printf(arena, "CHECKPOINT %s", alias), error);
    db_disconnect(connection);
    return copied;
}

/* The file loses its name at once, so that not even a crash leaves it behind. -1 on failure. */
static int take_snapshot(Session *session, Arena *arena, Error *error) {
    const char *spill = path_join(arena, session->instance->options.data_folder, "spill");
    const char *alias = arena_printf(arena, "backup_%" PRId64, random_id());
    const char *path = path_join(arena, spill, alias);
    Buffer *attach = buffer_create(arena);
    buffer_append_text(attach, "ATTACH ");
    sql_append_string(attach, slice_of(path));
    buffer_printf(attach, " AS %s (RECOVERY_MODE no_wal_writes)", alias);
    mkdir(spill, 0700);

    DbConnection *connection = db_connect(session->instance->database, NULL, error);
    bool attached = connection && db_run(connection, buffer_text(attach), error);
    int file = attached ? backup_open_file(arena, spill, alias) : -1;
    if (attached && file < 0) {
        error_set(error, ERROR_IO, "Cannot open '%s': %s", path, strerror(errno));
    }
    unlink(path);
    bool copied = file >= 0 && copy_snapshot(session, arena, alias, error);
    bool detached = attached && db_run(connection, arena_printf(arena, "DETACH %s", alias),
                                       copied ? error : &(Error){0});
    db_disconnect(connection);
    return copied && detached ? file : -1;
}

static NewFolder *make_target(Session *session, Arena *arena, const char *folder, Error *error) {
    const char *path = path_normalise(arena, folder, error);
    if (path && !path_is_local(path)) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Tarn does not support BACKUP to remote storage; write it to a local folder, and "
                  "copy that");
        return NULL;
    }
    StorageAccess *access = locations_access(session, arena);
    if (!path || !storage_check_write(access, path, error)) {
        return NULL;
    }
    if (!backup_folder_is_free(path_inside(path))) {
        error_set(error, ERROR_FILE_EXISTS,
                  "'%s' is not an empty folder; give each backup a new one", path_inside(path));
        return NULL;
    }
    return storage_make_folder(access, path, error)
               ? new_folder_open(arena, path_inside(path), &session->cancel, error)
               : NULL;
}

static bool add_file(NewFolder *folder, const char *name, int source, Buffer *manifest,
                     Error *error) {
    const char *summary = new_folder_copy(folder, name, source, error);
    if (summary) {
        buffer_printf(manifest, "%s %s\n", name, summary);
    }
    return summary != NULL;
}

bool backup_write(Session *session, Arena *arena, const char *folder, Error *error) {
    NewFolder *target = make_target(session, arena, folder, error);
    int snapshot = target ? take_snapshot(session, arena, error) : -1;
    if (snapshot < 0) {
        return false;
    }
    /* The key is made with the first secret and never changes, so it fits the snapshot. */
    int key = backup_open_file(arena, session->instance->options.data_folder, SECRET_KEY_FILE);
    if (key < 0 && errno != ENOENT) {
        return fail(error, ERROR_IO, "Cannot read the key of stored secrets: %s", strerror(errno));
    }
    Buffer *manifest = buffer_create(arena);
    buffer_printf(manifest, "format %d\n", FOLDER_FORMAT_VERSION);
    if (!add_file(target, BACKUP_DATABASE, snapshot, manifest, error) ||
        (key >= 0 && !add_file(target, BACKUP_KEY, key, manifest, error))) {
        return false;
    }
    buffer_append_text(manifest, "end\n");
    return new_folder_finish(target, BACKUP_MANIFEST, buffer_text(manifest), error);
}
