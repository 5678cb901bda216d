/* The embedded store's partitions. */
#include "base/map.h"
#include "metastore/embedded/records.h"
#include "metastore/failure.h"
#include "metastore/partition_name.h"

static RecordParent parent_of(const MetaTable *table) {
    return (RecordParent){table->database, table->name};
}

static bool begin_on_table(MetaCall *call, bool changing, const MetaTable *table, Records *records,
                           Error *error) {
    return records_begin(call, changing, records, error) &&
           embedded_require_table(records, table->database, table->name, error);
}

bool embedded_list_partitions(MetaCall *call, const MetaTable *table, const TextList *wanted,
                              TextList *names, Error *error) {
    (void)wanted;
    Records records;
    bool done = begin_on_table(call, false, table, &records, error) &&
                records_names(&records, parent_of(table), names, error);
    return records_end(&records, done, error);
}

bool embedded_get_partitions(MetaCall *call, const MetaTable *table, const TextList *names,
                             MetaPartitions *partitions, Error *error) {
    Records records;
    RecordList found = {0};
    bool done = records_begin(call, false, &records, error) &&
                records_get(&records, parent_of(table), names, &found, error);
    for (size_t i = 0; done && i < found.count; i++) {
        MetaPartition partition;
        done =
            meta_read_partition(call->arena, found.items[i].definition, table, &partition, error);
        vector_push(call->arena, partitions, partition);
    }
    return records_end(&records, done, error);
}

/* Names the partitions, and maps the name of each that exists to its record. */
static bool find_existing(Records *records, const MetaTable *table,
                          const MetaPartitions *partitions, TextList *names, Map *existing,
                          Error *error) {
    Arena *arena = records->arena;
    for (size_t i = 0; i < partitions->count; i++) {
        const TextList *values = &partitions->items[i].values;
        vector_push(arena, names, partition_name_make(arena, &table->partition_keys, values));
    }
    RecordList found = {0};
    if (!records_get(records, parent_of(table), names, &found, error)) {
        return false;
    }
    for (size_t i = 0; i < found.count; i++) {
        map_put(arena, existing, slice_of(found.items[i].name), &found.items[i]);
    }
    return true;
}

Record embedded_partition_record(Arena *arena, const MetaTable *table, const char *name,
                                 const MetaPartition *partition) {
    Buffer definition = {0};
    meta_write_partition(&definition, table, partition, NULL);
    Record record = {name, {THRIFT_STRUCT, arena_slice(arena, buffer_slice(&definition))}};
    buffer_release(&definition);
    return record;
}

static bool add_new(Records *records, const MetaTable *table, const MetaPartitions *partitions,
                    bool if_not_exists, Error *error) {
    Arena *arena = records->arena;
    TextList names = {0};
    Map existing = {0};
    if (!find_existing(records, table, partitions, &names, &existing, error)) {
        return false;
    }
    RecordList added = {0};
    for (size_t i = 0; i < names.count; i++) {
        MetaPartition partition = partitions->items[i];
        const char *name = names.items[i];
        if (map_get(&existing, slice_of(name))) {
            if (if_not_exists) {
                continue;
            }
            return meta_refuse_partition(records->call, ERROR_PARTITION_EXISTS, table,
                                         &partition.values, error);
        }
        map_put(arena, &existing, slice_of(name), &names.items[i]);
        if (!partition.storage.location) {
            partition.storage.location = path_join(arena, table->storage.location, name);
        }
        if (!embedded_make_location(records, &partition.storage.location, error)) {
            return false;
        }
        vector_push(arena, &added, embedded_partition_record(arena, table, name, &partition));
    }
    return records_insert(records, parent_of(table), &added, error);
}

bool embedded_add_partitions(MetaCall *call, const MetaTable *table,
                             const MetaPartitions *partitions, bool if_not_exists, Error *error) {
    Records records;
    bool done = begin_on_table(call, true, table, &records, error) &&
                add_new(&records, table, partitions, if_not_exists, error);
    return records_end(&records, done, error);
}

static bool replace_existing(Records *records, const MetaTable *table,
                             const MetaPartitions *partitions, Error *error) {
    TextList names = {0};
    Map existing = {0};
    if (!find_existing(records, table, partitions, &names, &existing, error)) {
        return false;
    }
    RecordList replacements = {0};
    for (size_t i = 0; i < names.count; i++) {
        const MetaPartition *partition = &partitions->items[i];
        if (!map_get(&existing, slice_of(names.items[i]))) {
            return meta_refuse_partition(records->call, ERROR_UNKNOWN_PARTITION, table,
                                         &partition->values, error);
        }
        vector_push(records->arena, &replacements,
                    embedded_partition_record(records->arena, table, names.items[i], partition));
    }
    return records_delete(records, parent_of(table), &names, error) &&
           records_insert(records, parent_of(table), &replacements, error);
}

bool embedded_alter_partitions(MetaCall *call, const MetaTable *table,
                               const MetaPartitions *partitions, Error *error) {
    Records records;
    bool done = begin_on_table(call, true, table, &records, error) &&
                replace_existing(&records, table, partitions, error);
    return records_end(&records, done, error);
}

bool embedded_drop_partition(MetaCall *call, const MetaTable *table, const TextList *values,
                             bool delete_data, Error *error) {
    const char *name = partition_name_make(call->arena, &table->partition_keys, values);
    TextList names = {.items = &name, .count = 1};
    MetaPartitions found = {0};
    Records records;
    bool deletes = delete_data && embedded_owns_files(table);
    bool done = begin_on_table(call, true, table, &records, error) &&
                embedded_get_partitions(call, table, &names, &found, error) &&
                (found.count > 0 ||
                 meta_refuse_partition(call, ERROR_UNKNOWN_PARTITION, table, values, error)) &&
                (!deletes || found.count == 0 ||
                 embedded_check_may_delete(&records, found.items[0].storage.location, error)) &&
                embedded_forget_partition_statistics(&records, table, name, error) &&
                records_delete(&records, parent_of(table), &names, error);
    done = records_end(&records, done, error);
    if (done && found.count > 0 && deletes) {
        embedded_delete_files(&records, found.items[0].storage.location);
    }
    return done;
}
