/* Renaming a table of the embedded store. A managed table at its default location moves with its
 * name, as in Hive: else a new table of the old name would share its files. */
#include "metastore/embedded/records.h"
#include "metastore/hive_type.h"

#include <string.h>

typedef struct Rename {
    Records records;
    const MetaTable *old;
    MetaTable new;
    bool moves;
    bool has_moved;
} Rename;

/* An Iceberg table's metadata names its files in full, so they never move. */
static bool plan_move(Rename *rename, const MetaDatabase *target, Error *error) {
    Records *records = &rename->records;
    const MetaTable *old = rename->old;
    const MetaDatabase *source = embedded_require_database(records, old->database, error);
    if (!source) {
        return false;
    }
    const char *folder = path_join(records->arena, target->location, rename->new.name);
    rename->moves = embedded_owns_files(old) && old->storage.location &&
                    !properties_get(&old->parameters, "metadata_location") &&
                    strcmp(old->storage.location,
                           path_join(records->arena, source->location, old->name)) == 0 &&
                    strcmp(old->storage.location, folder) != 0;
    if (!rename->moves) {
        return true;
    }
    rename->new.storage.location = folder;
    StorageTraits traits;
    return storage_traits(records->access, old->storage.location, &traits, error) &&
           (traits.atomic_rename ||
            fail(error, ERROR_NOT_SUPPORTED,
                 "Tarn does not support renaming the managed table '%s.%s', because an object "
                 "store cannot move its files at once; copy it with CREATE TABLE ... AS SELECT",
                 old->database, old->name));
}

static bool move_partitions(Rename *rename, Error *error) {
    Records *records = &rename->records;
    Arena *arena = records->arena;
    RecordParent parent = {rename->old->database, rename->old->name};
    RecordList list = {0};
    if (!records_get(records, parent, NULL, &list, error)) {
        return false;
    }
    const char *folder = rename->old->storage.location;
    for (size_t i = 0; i < list.count; i++) {
        MetaPartition partition;
        if (!meta_read_partition(arena, list.items[i].definition, rename->old, &partition, error)) {
            return false;
        }
        const char **location = &partition.storage.location;
        if (rename->moves && *location && path_is_within(*location, folder)) {
            *location = arena_printf(arena, "%s%s", rename->new.storage.location,
                                     *location + strlen(folder));
        }
        list.items[i] =
            embedded_partition_record(arena, &rename->new, list.items[i].name, &partition);
    }
    return records_delete(records, parent, NULL, error) &&
           records_insert(records, (RecordParent){rename->new.database, rename->new.name}, &list,
                          error);
}

static bool move_statistics(Rename *rename, Error *error) {
    Records *records = &rename->records;
    RecordParent parent = embedded_statistics_of(records->arena, rename->old);
    RecordList list = {0};
    return records_get(records, parent, NULL, &list, error) &&
           records_delete(records, parent, NULL, error) &&
           records_insert(records, embedded_statistics_of(records->arena, &rename->new), &list,
                          error);
}

static bool move_folder(Rename *rename, Error *error) {
    Records *records = &rename->records;
    StorageEntry entry = {0};
    const char *folder = rename->old->storage.location;
    if (!storage_stat(records->access, records->arena, folder, &entry, error)) {
        return false;
    }
    rename->has_moved =
        entry.kind != ENTRY_MISSING &&
        storage_rename(records->access, folder, rename->new.storage.location, error);
    return rename->has_moved || entry.kind == ENTRY_MISSING;
}

static bool rename_table(Rename *rename, const MetaTable *table, const char *database,
                         const char *name, Error *error) {
    Records *records = &rename->records;
    rename->old = embedded_require_table(records, table->database, table->name, error);
    const MetaDatabase *target =
        rename->old ? embedded_require_free_name(records, database, name, error) : NULL;
    if (!target) {
        return false;
    }
    rename->new = *rename->old;
    rename->new.database = target->name;
    rename->new.name = hive_name_fold(records->arena, name);
    return plan_move(rename, target, error) && move_partitions(rename, error) &&
           move_statistics(rename, error) &&
           embedded_replace_table(records, rename->old, rename->new, error) &&
           (!rename->moves || move_folder(rename, error));
}

bool embedded_rename_table(MetaCall *call, const MetaTable *table, const char *new_database,
                           const char *new_name, Error *error) {
    Rename rename = {0};
    bool done = records_begin(call, true, &rename.records, error) &&
                rename_table(&rename, table, new_database, new_name, error);
    done = records_end(&rename.records, done, error);
    if (!done && rename.has_moved &&
        (call->in_doubt || !storage_rename(rename.records.access, rename.new.storage.location,
                                           rename.old->storage.location, &(Error){0}))) {
        error_set(error, error->code,
                  "%s. The table's files are now in '%s': if it still has its old name, move them "
                  "back to '%s'",
                  error->message, rename.new.storage.location, rename.old->storage.location);
    }
    return done;
}
