/* ALTER TABLE on partitions, MSCK REPAIR TABLE and SHOW PARTITIONS. */
#include "table/hive/partition.h"
#include "base/map.h"
#include "command/external.h"
#include "command/lake/alter.h"
#include "command/lake/lake.h"
#include "metastore/cache.h"
#include "metastore/partition_name.h"
#include "table/hive/statistics.h"
#include "table/odps/table.h"

enum {
    REPAIR_BATCH = 500 /* partitions in one call, which must end within SOCKET_TIMEOUT */
};

static bool check_tracked(const HiveTable *hive, Error *error) {
    return lake_check_partitioned(hive, error) &&
           (!hive->untracked ||
            fail(error, ERROR_NOT_SUPPORTED,
                 "The partitions of Spark's table '%s' are its folders, and Tarn does not support "
                 "moving them to the metastore; run MSCK REPAIR TABLE in Spark",
                 hive->table.name));
}

static bool define_partition(LakeTarget *target, const HiveTable *hive, const AlterAction *action,
                             MetaPartitions *partitions, Error *error) {
    Arena *arena = target->command->arena;
    const KeyChoice *choices =
        lake_read_partition(target->command, hive, &action->partition, error);
    if (!choices) {
        return false;
    }
    TextList texts = {0};
    if (!lake_partition_texts(hive, arena, choices, &texts)) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "PARTITION (...) needs a value for key '%s' of table '%s'",
                    hive->keys.items[texts.count].name, hive->table.name);
    }
    MetaPartition partition = hive_new_partition(hive, arena, texts, NULL);
    if (action->location) {
        /* As in Hive, a relative location is below the table's. */
        Error ignored = {0};
        bool is_relative = !path_normalise(arena, action->location, &ignored);
        partition.storage.location =
            is_relative ? path_join(arena, hive->location, action->location) : action->location;
    }
    partition.storage.location = lake_check_location(target, partition.storage.location, error);
    vector_push(arena, partitions, partition);
    return partition.storage.location != NULL;
}

static bool add_partitions(LakeTarget *target, const HiveTable *hive, Error *error) {
    const AlterTableStatement *statement = target->command->statement->alter_table;
    MetaPartitions partitions = {0};
    bool if_not_exists = true;
    for (size_t i = 0; i < statement->actions.count; i++) {
        if_not_exists = if_not_exists && statement->actions.items[i].if_not_exists;
        if (!define_partition(target, hive, &statement->actions.items[i], &partitions, error)) {
            return false;
        }
    }
    return metastore_add_partitions(&target->call, hive->table.definition, &partitions,
                                    if_not_exists, error);
}

static bool drop_listed(LakeTarget *target, const HiveTable *hive, const Partitions *partitions,
                        bool delete_data, Error *error) {
    for (size_t i = 0; i < partitions->count; i++) {
        const HivePartition *handle = partitions->items[i].handle;
        if (metastore_drop_partition(&target->call, hive->table.definition, &handle->texts,
                                     delete_data, error)) {
            target->command->outcome.affected_rows++;
        } else if (error->code != ERROR_UNKNOWN_PARTITION) {
            return false;
        }
    }
    return true;
}

static bool drop_partitions(LakeTarget *target, const HiveTable *hive, Error *error) {
    Command *command = target->command;
    const AlterTableStatement *statement = command->statement->alter_table;
    if (hive->write_ids) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support dropping partitions of the transactional table '%s'",
                    hive->table.name);
    }
    Partitions partitions = {0};
    for (size_t i = 0; i < statement->actions.count; i++) {
        const AlterAction *action = &statement->actions.items[i];
        size_t before = partitions.count;
        if (!lake_match_partitions(command, hive, &action->partition, &partitions, error)) {
            return false;
        }
        if (partitions.count == before && !action->if_exists) {
            return fail(error, ERROR_UNKNOWN_PARTITION,
                        "Table '%s' has no partition with the values of clause %zu; see SHOW "
                        "PARTITIONS",
                        hive->table.name, i + 1);
        }
    }
    return lake_check_deletable(target, hive->table.definition, error) &&
           drop_listed(target, hive, &partitions, hive_owns_files(hive->table.definition), error);
}

bool lake_alter_partitions(LakeTarget *target, const HiveTable *hive, Error *error) {
    AlterKind kind = target->command->statement->alter_table->actions.items[0].kind;
    return check_tracked(hive, error) &&
           (kind == ALTER_ADD_PARTITION ? add_partitions(target, hive, error)
                                        : drop_partitions(target, hive, error));
}

bool lake_move_partition(LakeTarget *target, const HiveTable *hive, const AlterAction *action,
                         Error *error) {
    Arena *arena = target->command->arena;
    MetaPartitions wanted = {0};
    if (!check_tracked(hive, error) || !define_partition(target, hive, action, &wanted, error)) {
        return false;
    }
    TextList names = {0};
    vector_push(arena, &names, partition_name_make(arena, &hive->keys, &wanted.items[0].values));
    MetaPartitions found = {0};
    if (!metastore_get_partitions(&target->call, hive->table.definition, &names, &found, error)) {
        return false;
    }
    if (found.count != 1) {
        return fail(error, ERROR_UNKNOWN_PARTITION, "Table '%s' has no partition '%s'",
                    hive->table.name, names.items[0]);
    }
    found.items[0].storage.location = wanted.items[0].storage.location;
    hive_forget_statistics(&found.items[0].parameters);
    return metastore_alter_partitions(&target->call, hive->table.definition, &found, error);
}

/* What the metastore has. */
typedef struct Known {
    Partitions partitions;
    const MetaPartition **definitions;
    Map names;
    Map folders;
} Known;

static bool read_known(const HiveTable *hive, Arena *arena, Known *known, Error *error) {
    if (!hive_list_partitions(&hive->table, arena, &(TableRequest){0}, &known->partitions, error)) {
        return false;
    }
    size_t count = known->partitions.count;
    known->definitions = arena_array(arena, const MetaPartition *, count);
    if (count > 0 && !hive_fetch_partitions(hive, arena, known->partitions.items, count,
                                            known->definitions, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const MetaPartition *partition = known->definitions[i];
        if (!partition) {
            continue;
        }
        map_put(arena, &known->names,
                slice_of(partition_name_make(arena, &hive->keys, &partition->values)), known);
        Error ignored = {0};
        const char *location = partition->storage.location;
        location = location ? path_normalise(arena, location, &ignored) : NULL;
        if (location) {
            map_put(arena, &known->folders, slice_of(location), known);
        }
    }
    return true;
}

static bool names_partition(const HiveTable *hive, Arena *arena, const char *name,
                            TextList *texts) {
    bool valid =
        utf8_is_valid(slice_of(name)) && partition_name_parse(arena, &hive->keys, name, texts);
    for (size_t key = 0; valid && key < hive->keys.count; key++) {
        Value value = {0};
        valid = hive_partition_value(hive, key, texts->items[key], &value);
    }
    return valid;
}

static bool find_unknown(LakeTarget *target, const HiveTable *hive, Known *known,
                         MetaPartitions *unknown, Error *error) {
    Arena *arena = target->command->arena;
    const char *root = lake_check_location(target, hive->location, error);
    TextList names = {0};
    TextList strays = {0};
    if (!root || !hive_discover_partitions(hive, arena, &names, &strays, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = path_join(arena, root, names.items[i]);
        TextList texts = {0};
        if (!names_partition(hive, arena, names.items[i], &texts)) {
            vector_push(arena, &strays, folder);
            continue;
        }
        Slice name = slice_of(partition_name_make(arena, &hive->keys, &texts));
        if (map_get(&known->folders, slice_of(folder))) {
            continue;
        }
        if (map_get(&known->names, name)) {
            vector_push(arena, &strays, folder);
        } else {
            map_put(arena, &known->names, name, known);
            vector_push(arena, unknown, hive_new_partition(hive, arena, texts, folder));
        }
    }
    for (size_t i = 0; i < strays.count; i++) {
        if (!map_get(&known->folders, slice_of(strays.items[i]))) {
            session_warn(target->command->session, WARNING_WARNING, ERROR_UNKNOWN_PARTITION,
                         "'%s' is not the folder of a partition of table '%s', and is not read",
                         strays.items[i], hive->table.name);
        }
    }
    return true;
}

static bool add_unknown(LakeTarget *target, const HiveTable *hive, Known *known, Error *error) {
    MetaPartitions unknown = {0};
    if (!find_unknown(target, hive, known, &unknown, error)) {
        return false;
    }
    for (size_t start = 0; start < unknown.count; start += REPAIR_BATCH) {
        MetaPartitions batch = {.items = unknown.items + start,
                                .count = MINIMUM(REPAIR_BATCH, unknown.count - start)};
        if (!metastore_add_partitions(&target->call, hive->table.definition, &batch, true, error)) {
            return false;
        }
        target->command->outcome.affected_rows += batch.count;
    }
    return true;
}

static bool drop_missing(LakeTarget *target, const HiveTable *hive, const Known *known,
                         Error *error) {
    Arena *arena = target->command->arena;
    Partitions missing = {0};
    for (size_t i = 0; i < known->partitions.count; i++) {
        const MetaPartition *partition = known->definitions[i];
        StorageEntry folder = {0};
        if (!partition || !partition->storage.location) {
            continue;
        }
        if (!storage_stat(target->access, arena, partition->storage.location, &folder, error)) {
            return false;
        }
        if (folder.kind == ENTRY_MISSING) {
            vector_push(arena, &missing, known->partitions.items[i]);
        }
    }
    return drop_listed(target, hive, &missing, false, error);
}

static bool repair(LakeTarget *target, const HiveTable *hive, Error *error) {
    const RepairStatement *statement = target->command->statement->repair;
    Known known = {0};
    return check_tracked(hive, error) && read_known(hive, target->command->arena, &known, error) &&
           (!statement->add_partitions || add_unknown(target, hive, &known, error)) &&
           (!statement->drop_partitions || drop_missing(target, hive, &known, error));
}

bool command_lake_repair_table(Command *command, Error *error) {
    LakeTarget target = {0};
    if (!lake_begin_change(command, command->statement->repair->name, &target, error) ||
        !lake_lock(&target, error)) {
        return false;
    }
    meta_cache_clear(target.call.store->cache);
    const HiveTable *hive = lake_open_target(&target, "alter", error);
    bool repaired = hive && repair(&target, hive, error);
    lake_unlock(&target);
    return repaired;
}

bool command_lake_show_partitions(Command *command, Error *error) {
    static const char *const heading[] = {"partition"};
    const Table *table = lake_shown_table(command, error);
    if (!table) {
        return false;
    }
    if (odps_table_of(table)) {
        return command_show_odps_partitions(command, table, error);
    }
    const HiveTable *hive = hive_table_of(table);
    if (!hive) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support SHOW PARTITIONS of %s tables", table->methods->kind);
    }
    Partitions partitions = {0};
    if (!lake_check_partitioned(hive, error) ||
        !lake_match_partitions(command, hive, &command->statement->show->partition, &partitions,
                               error) ||
        !rows_begin_text(command->sink, command->arena, heading, COUNT_OF(heading), error)) {
        return false;
    }
    for (size_t i = 0; i < partitions.count; i++) {
        const HivePartition *handle = partitions.items[i].handle;
        Value name = value_text(handle->name);
        if (!command->sink->row(command->sink, &name, error)) {
            return false;
        }
    }
    return true;
}
