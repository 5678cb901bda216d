#include "table/hive/commit.h"

#include "base/map.h"
#include "base/random.h"
#include "metastore/cache.h"
#include "metastore/partition_name.h"
#include "table/hive/layout.h"
#include "table/hive/partition.h"
#include "table/hive/statistics.h"

#include <string.h>

static bool check_parquet(const HiveTable *hive, const MetaStorage *storage, const char *subject,
                          Error *error) {
    const HiveFormat *format = hive_format_of(hive, storage, subject, error);
    if (format && format->format != &parquet_format) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is stored as %s, and Tarn supports INSERT only where STORED AS PARQUET",
                    subject, format->name);
    }
    return format != NULL;
}

static const char *unwritable_kind(const MetaTable *definition) {
    const Properties *parameters = &definition->parameters;
    if (hive_flag(parameters, "transactional")) {
        return "transactional";
    }
    if (definition->storage.bucket_count > 0 ||
        properties_get(parameters, "spark.sql.sources.schema.numBuckets")) {
        return "bucketed";
    }
    if (definition->storage.skewed_folders) {
        return "skewed";
    }
    if (hive_flag(parameters, "immutable")) {
        return "immutable";
    }
    return strcmp(definition->kind, "MATERIALIZED_VIEW") == 0 ? "a materialized view" : NULL;
}

bool hive_check_writable(const HiveTable *hive, Error *error) {
    const Table *table = &hive->table;
    const char *kind = unwritable_kind(table->definition);
    if (kind) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' is %s, and Tarn does not support INSERT into such a table",
                    table->name, kind);
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        Type type = table->columns.items[i].type;
        bool is_key = i >= hive->data_column_count;
        if (!type_is_supported(type) || (is_key && (type_is_nested(type) || type_is_binary(type) ||
                                                    type.kind == TYPE_TIMESTAMP))) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Tarn does not support writing the type of %s '%s' of table '%s'",
                        is_key ? "partition key" : "column", table->columns.items[i].name,
                        table->name);
        }
    }
    Arena *arena = arena_create();
    bool writable = hive_check_plain(hive, error) &&
                    check_parquet(hive, &table->definition->storage,
                                  arena_printf(arena, "Table '%s'", table->name), error);
    arena_destroy(arena);
    return writable;
}

const char *hive_make_staging_folder(const HiveTable *hive, Arena *arena, Error *error) {
    const char *name = arena_printf(arena, ".tarn-staging_%016lx", (uint64_t)random_id());
    const char *folder = path_join(arena, hive->location, name);
    return storage_make_folder(hive->table.context.files.access, folder, error) ? folder : NULL;
}

/* A partition that receives files, or the whole of a table without partitions. */
typedef struct Destination {
    MetaPartition partition;
    bool registered;
} Destination;

typedef struct Commit {
    const HiveTable *hive;
    Arena *arena;
    MetaCall call;
    StorageAccess *access;
    TextList names;   /* of the destinations */
    Map destinations; /* by name */
    TextList made_folders;
    TextList moved_files;
} Commit;

static const char *name_of(const Commit *commit, const TextList *texts) {
    const MetaColumns *keys = &commit->hive->table.definition->partition_keys;
    return partition_name_make(commit->arena, commit->hive->untracked ? &commit->hive->keys : keys,
                               texts);
}

static Destination *destination_of(const Commit *commit, const TextList *texts) {
    return map_get(&commit->destinations, slice_of(name_of(commit, texts)));
}

static bool is_tracked(const HiveTable *hive) {
    return hive->keys.count > 0 && !hive->untracked;
}

static void collect_destinations(Commit *commit, const StagedFiles *files) {
    const HiveTable *hive = commit->hive;
    for (size_t i = 0; i < files->count; i++) {
        const TextList *texts = &files->items[i].partition;
        if (destination_of(commit, texts)) {
            continue;
        }
        Destination *destination = arena_new(commit->arena, Destination);
        destination->partition = hive_new_partition(hive, commit->arena, *texts,
                                                    hive->keys.count > 0 ? NULL : hive->location);
        destination->registered = !is_tracked(hive);
        const char *name = name_of(commit, texts);
        vector_push(commit->arena, &commit->names, name);
        map_put(commit->arena, &commit->destinations, slice_of(name), destination);
    }
}

static bool fetch_partitions(Commit *commit, MetaPartitions *partitions, Error *error) {
    return !is_tracked(commit->hive) ||
           metastore_get_partitions(&commit->call, commit->hive->table.definition, &commit->names,
                                    partitions, error);
}

static bool adopt_existing(Commit *commit, const MetaPartitions *existing, Error *error) {
    for (size_t i = 0; i < existing->count; i++) {
        const MetaPartition *partition = &existing->items[i];
        Destination *destination = destination_of(commit, &partition->values);
        if (!destination) {
            continue;
        }
        const char *subject =
            arena_printf(commit->arena, "Partition '%s' of table '%s'",
                         name_of(commit, &partition->values), commit->hive->table.name);
        if (!check_parquet(commit->hive, &partition->storage, subject, error)) {
            return false;
        }
        if (!partition->storage.location) {
            return fail(error, ERROR_METASTORE, "%s has no location in the metastore", subject);
        }
        *destination = (Destination){.partition = *partition, .registered = true};
    }
    return true;
}

static bool same_columns(const MetaColumns *a, const MetaColumns *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = name_equals(a->items[i].name, b->items[i].name) &&
               name_equals(a->items[i].type, b->items[i].type);
    }
    return same;
}

/* The table as it is now, which must still be the one that the files were written for. */
static MetaTable *fetch_table(Commit *commit, Error *error) {
    const MetaTable *old = commit->hive->table.definition;
    MetaTable *table = NULL;
    if (!metastore_find_table(&commit->call, old->database, old->name, &table, error)) {
        return NULL;
    }
    if (!table || table->create_time != old->create_time ||
        !slice_equals(slice_of(table->storage.location ? table->storage.location : ""),
                      slice_of(old->storage.location ? old->storage.location : "")) ||
        !same_columns(&table->storage.columns, &old->storage.columns)) {
        error_set(error, ERROR_DEFINITION_CHANGED,
                  "Table '%s' was changed or dropped while rows were written; run the INSERT again",
                  commit->hive->table.name);
        return NULL;
    }
    return table;
}

/* Before any file moves, so that no crash leaves wrong figures marked as accurate. */
static bool forget_statistics(Commit *commit, MetaTable *table, MetaPartitions *partitions,
                              Error *error) {
    MetaPartitions changed = {0};
    for (size_t i = 0; i < partitions->count; i++) {
        if (hive_forget_statistics(&partitions->items[i].parameters)) {
            vector_push(commit->arena, &changed, partitions->items[i]);
        }
    }
    return (changed.count == 0 ||
            metastore_alter_partitions(&commit->call, table, &changed, error)) &&
           (!hive_forget_statistics(&table->parameters) ||
            metastore_alter_table(&commit->call, table, error));
}

static bool make_folder(Commit *commit, const char *folder, Error *error) {
    TextList missing = {0};
    for (const char *path = folder;; path = path_parent(commit->arena, path)) {
        StorageEntry entry = {0};
        if (!storage_stat(commit->access, commit->arena, path, &entry, error)) {
            return false;
        }
        if (entry.kind != ENTRY_MISSING) {
            break;
        }
        vector_push(commit->arena, &missing, path);
    }
    for (size_t i = missing.count; i > 0; i--) {
        vector_push(commit->arena, &commit->made_folders, missing.items[i - 1]);
    }
    return missing.count == 0 || storage_make_folder(commit->access, folder, error);
}

static bool move_files(Commit *commit, const StagedFiles *files, Error *error) {
    for (size_t i = 0; i < files->count; i++) {
        const StagedFile *file = &files->items[i];
        const char *folder = destination_of(commit, &file->partition)->partition.storage.location;
        if (!make_folder(commit, folder, error)) {
            return false;
        }
        if (file->path) {
            const char *path = path_join(commit->arena, folder, path_name(file->path));
            vector_push(commit->arena, &commit->moved_files, path);
            if (!storage_rename(commit->access, file->path, path, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool is_same_folder(Arena *arena, const char *a, const char *b) {
    Error ignored = {0};
    a = a ? path_normalise(arena, a, &ignored) : NULL;
    b = path_normalise(arena, b, &ignored);
    return a && b && strcmp(a, b) == 0;
}

/* Whether the metastore now has every destination, at the folder that its files went to. */
static bool look_for_partitions(Commit *commit, bool *registered, Error *error) {
    MetaPartitions partitions = {0};
    if (!fetch_partitions(commit, &partitions, error)) {
        return false;
    }
    size_t found = 0;
    for (size_t i = 0; i < partitions.count; i++) {
        const Destination *destination = destination_of(commit, &partitions.items[i].values);
        found += destination && is_same_folder(commit->arena, partitions.items[i].storage.location,
                                               destination->partition.storage.location);
    }
    *registered = found == commit->names.count;
    return true;
}

/* Sets `unknown` if the partitions may be registered despite the failure. */
static bool register_partitions(Commit *commit, bool *unknown, Error *error) {
    MetaPartitions added = {0};
    for (size_t i = 0; i < commit->names.count; i++) {
        Destination *destination = map_get(&commit->destinations, slice_of(commit->names.items[i]));
        if (!destination->registered) {
            vector_push(commit->arena, &added, destination->partition);
        }
    }
    const MetaTable *table = commit->hive->table.definition;
    if (added.count == 0 || metastore_add_partitions(&commit->call, table, &added, false, error)) {
        return true;
    }
    /* Another writer has just added some of them, usually at the same folders. */
    bool added_rest = error->code == ERROR_PARTITION_EXISTS &&
                      metastore_add_partitions(&commit->call, table, &added, true, error);
    if (!added_rest && !commit->call.in_doubt) {
        return false;
    }
    bool pending = !added_rest && commit->call.pending;
    bool registered = false;
    Error failure = {0};
    bool looked = look_for_partitions(commit, &registered, &failure);
    *unknown = !registered && (pending || !looked);
    if (added_rest && !registered) {
        error_set(error, ERROR_CONFLICT, "Another writer added partitions to table '%s' meanwhile",
                  commit->hive->table.name);
    }
    return registered;
}

static void undo(Commit *commit, Error *error) {
    Error failure = {0};
    bool undone = true;
    for (size_t i = 0; i < commit->moved_files.count; i++) {
        undone = storage_delete(commit->access, commit->moved_files.items[i], &failure) && undone;
    }
    for (size_t i = commit->made_folders.count; i > 0; i--) {
        const char *folder = commit->made_folders.items[i - 1];
        StorageEntries entries = {0};
        bool found = false;
        Error ignored = {0};
        if (storage_list(commit->access, commit->arena, folder, &entries, &found, &ignored) &&
            found && entries.count == 0) {
            undone = storage_delete(commit->access, folder, &failure) && undone;
        }
    }
    if (!undone) {
        error_set(error, error->code, "%s; some of the rows may remain: %s", error->message,
                  failure.message);
    }
}

bool hive_commit(const HiveTable *hive, Arena *arena, Storage *storage, const StagedFiles *files,
                 Error *error) {
    Commit commit = {.hive = hive, .arena = arena, .call = hive_call(hive, arena)};
    commit.call.fresh = true;
    collect_destinations(&commit, files);
    MetaPartitions existing = {0};
    MetaTable *table = fetch_table(&commit, error);
    if (!table || !fetch_partitions(&commit, &existing, error) ||
        !adopt_existing(&commit, &existing, error) ||
        !forget_statistics(&commit, table, &existing, error)) {
        return false;
    }

    /* From here on, KILL must not stop it half-way. */
    commit.call.cancel = NULL;
    commit.access = storage_access(arena, storage, NULL);
    bool unknown = false;
    bool done = move_files(&commit, files, error) && register_partitions(&commit, &unknown, error);
    if (unknown) {
        error_prefix(error,
                     "The outcome of the INSERT into '%s' is unknown. Its files are kept, and "
                     "MSCK REPAIR TABLE registers their partitions; do not repeat it",
                     hive->table.name);
    } else if (!done) {
        undo(&commit, error);
    }
    meta_cache_clear(hive->table.context.store->cache);
    return done;
}
