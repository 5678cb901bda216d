#include "table/hive/split.h"

#include "table/hive/layout.h"
#include "table/hive/listing.h"
#include "table/hive/partition.h"

/* A partition, or a table without partitions. */
typedef struct Part {
    const char *subject; /* for messages */
    Split common;        /* what its splits share */
} Part;

typedef struct Planner {
    const HiveTable *hive;
    Arena *arena;
    SplitList *list;
    VECTOR(Part) parts;
    VECTOR(FolderListing) folders; /* one for each part */
    const MetaStorage *last_storage;
} Planner;

static bool add_part(Planner *planner, Part part, const MetaStorage *storage, const char *location,
                     Error *error) {
    if (!location) {
        return fail(error, ERROR_METASTORE, "%s has no location in the metastore", part.subject);
    }
    if (planner->last_storage && hive_storage_reads_alike(planner->last_storage, storage)) {
        part.common.file = planner->parts.items[planner->parts.count - 1].common.file;
    } else if (!hive_describe_files(planner->hive, planner->arena, storage, part.subject,
                                    &part.common.file, error)) {
        return false;
    }
    planner->last_storage = storage;
    vector_push(planner->arena, &planner->parts, part);
    vector_push(planner->arena, &planner->folders, (FolderListing){.path = location});
    return true;
}

static bool add_table(Planner *planner, Error *error) {
    const Table *table = &planner->hive->table;
    Part part = {.subject = arena_printf(planner->arena, "Table '%s'", table->name)};
    return add_part(planner, part, &table->definition->storage, planner->hive->location, error);
}

static bool add_partition(Planner *planner, const Partition *partition,
                          const MetaPartition *definition, Error *error) {
    const HiveTable *hive = planner->hive;
    const HivePartition *handle = partition->handle;
    Arena *arena = planner->arena;
    Part part = {
        .subject =
            arena_printf(arena, "Partition '%s' of table '%s'", handle->name, hive->table.name),
    };
    if (hive_flag(&definition->parameters, "is_archived")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is a Hadoop archive, which Tarn does not support; UNARCHIVE it in Hive",
                    part.subject);
    }
    for (size_t key = 0; key < hive->keys.count; key++) {
        Fill fill = {.column = hive->data_column_count + key};
        if (!hive_partition_value(hive, key, handle->texts.items[key], &fill.value)) {
            vector_push(arena, &planner->list->warnings,
                        arena_printf(arena, "%s has no value of the type of '%s'; it reads as NULL",
                                     part.subject, hive->keys.items[key].name));
        }
        vector_push(arena, &part.common.fills, fill);
    }
    return add_part(planner, part, &definition->storage, definition->storage.location, error);
}

static bool add_partitions(Planner *planner, const Partition *partitions, size_t count,
                           Error *error) {
    const MetaPartition **definitions = arena_array(planner->arena, const MetaPartition *, count);
    if (!hive_fetch_partitions(planner->hive, planner->arena, partitions, count, definitions,
                               error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (definitions[i] && !add_partition(planner, &partitions[i], definitions[i], error)) {
            return false;
        }
    }
    return true;
}

static void add_splits(Planner *planner, const Part *part, const FolderListing *folder) {
    Arena *arena = planner->arena;
    if (!folder->found) {
        vector_push(arena, &planner->list->warnings,
                    arena_printf(arena, "%s reads as empty, as in Hive: its folder '%s' is missing",
                                 part->subject, folder->path));
    }
    for (size_t i = 0; i < folder->entries.count; i++) {
        Split split = part->common;
        split.file.path = folder->entries.items[i].path;
        split.file.size = folder->entries.items[i].size;
        vector_push(arena, &planner->list->splits, split);
    }
}

bool hive_list_splits(const Table *table, Arena *arena, const TableRequest *request,
                      const Partition *partitions, size_t count, SplitList *list, Error *error) {
    (void)request;
    const HiveTable *hive = hive_table_of(table);
    Planner planner = {.hive = hive, .arena = arena, .list = list};
    if (!hive_check_plain(hive, error) || !hive_check_finished(hive, error)) {
        return false;
    }
    bool added = hive->keys.count == 0 ? add_table(&planner, error)
                                       : add_partitions(&planner, partitions, count, error);
    if (!added || !hive_list_data_files(hive, arena, planner.folders.items, planner.folders.count,
                                        &list->warnings, error)) {
        return false;
    }
    for (size_t i = 0; i < planner.parts.count; i++) {
        add_splits(&planner, &planner.parts.items[i], &planner.folders.items[i]);
    }
    return true;
}
