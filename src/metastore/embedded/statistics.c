/* The embedded store's column statistics: a record for each column of a table or a partition. */
#include "metastore/embedded/records.h"
#include "metastore/hive_type.h"

#include <string.h>

enum {
    FIELD_PARTITION = 1,
    FIELD_COLUMNS = 2,
};

RecordParent embedded_statistics_of(Arena *arena, const MetaTable *table) {
    return (RecordParent){table->database, arena_printf(arena, "%s#statistics", table->name)};
}

/* `partition` may be NULL. */
static const char *record_name(Arena *arena, const char *partition, const char *column) {
    return arena_printf(arena, "%s#%s", partition ? partition : "", hive_name_fold(arena, column));
}

bool embedded_get_statistics(MetaCall *call, const MetaTable *table, const TextList *partitions,
                             const TextList *columns, MetaStatistics *statistics, Error *error) {
    Arena *arena = call->arena;
    TextList names = {0};
    for (size_t i = 0; i < (partitions ? partitions->count : 1); i++) {
        for (size_t j = 0; j < columns->count; j++) {
            vector_push(
                arena, &names,
                record_name(arena, partitions ? partitions->items[i] : NULL, columns->items[j]));
        }
    }
    Records records;
    RecordList found = {0};
    bool done = records_begin(call, false, &records, error) &&
                records_get(&records, embedded_statistics_of(arena, table), &names, &found, error);
    for (size_t i = 0; i < found.count; i++) {
        ThriftFields fields = thrift_fields(found.items[i].definition);
        meta_read_statistics(arena, fields.at[FIELD_COLUMNS],
                             thrift_text(arena, fields.at[FIELD_PARTITION]), statistics);
    }
    return records_end(&records, done, error);
}

bool embedded_set_statistics(MetaCall *call, const MetaTable *table,
                             const MetaStatistics *statistics, Error *error) {
    Arena *arena = call->arena;
    TextList names = {0};
    RecordList list = {0};
    Buffer *bytes = buffer_create(arena);
    for (size_t i = 0; i < statistics->count; i++) {
        MetaColumnStatistics *entry = &statistics->items[i];
        bytes->length = 0;
        thrift_put_text(bytes, FIELD_PARTITION, entry->partition);
        meta_put_statistics(arena, bytes, FIELD_COLUMNS, table,
                            &(MetaStatistics){.items = entry, .count = 1}, &(size_t){0});
        thrift_end(bytes);
        vector_push(arena, &names, record_name(arena, entry->partition, entry->column));
        vector_push(
            arena, &list,
            (Record){names.items[i], {THRIFT_STRUCT, arena_slice(arena, buffer_slice(bytes))}});
    }
    Records records;
    RecordParent parent = embedded_statistics_of(arena, table);
    bool done = records_begin(call, true, &records, error) &&
                embedded_require_table(&records, table->database, table->name, error) &&
                records_delete(&records, parent, &names, error) &&
                records_insert(&records, parent, &list, error);
    return records_end(&records, done, error);
}

bool embedded_forget_partition_statistics(Records *records, const MetaTable *table,
                                          const char *partition, Error *error) {
    Arena *arena = records->arena;
    const MetaColumns *columns = &table->storage.columns;
    TextList names = {0};
    for (size_t i = 0; i < columns->count; i++) {
        vector_push(arena, &names, record_name(arena, partition, columns->items[i].name));
    }
    return records_delete(records, embedded_statistics_of(arena, table), &names, error);
}

bool embedded_forget_stale_statistics(Records *records, const MetaTable *before,
                                      const MetaTable *after, Error *error) {
    const MetaColumns *old = &before->storage.columns;
    const MetaColumns *new = &after->storage.columns;
    bool only_grew = old->count <= new->count;
    for (size_t i = 0; only_grew && i < old->count; i++) {
        only_grew = name_equals(old->items[i].name, new->items[i].name) &&
                    strcmp(old->items[i].type, new->items[i].type) == 0;
    }
    return only_grew ||
           records_delete(records, embedded_statistics_of(records->arena, before), NULL, error);
}
