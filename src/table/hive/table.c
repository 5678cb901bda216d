/* From a metastore's definition to a handle. */
#include "table/hive/table.h"

#include "metastore/hive_type.h"
#include "table/hive/intent.h"
#include "table/hive/layout.h"
#include "table/hive/partition.h"
#include "table/hive/spark.h"
#include "table/hive/split.h"
#include "table/hive/statistics.h"

#include <string.h>

static const TableMethods hive_methods = {
    .kind = "Hive",
    .list_partitions = hive_list_partitions,
    .list_splits = hive_list_splits,
    .get_statistics = hive_get_statistics,
    .statistics_are_fetched = true,
};

bool hive_flag(const Properties *parameters, const char *key) {
    const char *value = properties_get(parameters, key);
    return value && name_equals(value, "true");
}

/* Hive 4 turns a managed table into an external one that is marked to be purged. */
bool hive_owns_files(const MetaTable *definition) {
    bool external = strcmp(definition->kind, META_EXTERNAL_TABLE) == 0 ||
                    hive_flag(&definition->parameters, "EXTERNAL");
    return !external || hive_flag(&definition->parameters, "external.table.purge");
}

MetaCall hive_call(const HiveTable *hive, Arena *arena) {
    return (MetaCall){
        .store = hive->table.context.store,
        .arena = arena,
        .cancel = storage_cancel(hive->table.context.files.access),
    };
}

const HiveTable *hive_table_of(const Table *table) {
    return table->methods == &hive_methods ? (const HiveTable *)table : NULL;
}

static bool is_insert_only(const MetaTable *definition) {
    const char *kind = properties_get(&definition->parameters, "transactional_properties");
    return hive_flag(&definition->parameters, "transactional") && kind &&
           name_equals(kind, "insert_only");
}

bool hive_check_plain(const HiveTable *hive, Error *error) {
    const MetaTable *definition = hive->table.definition;
    const Properties *parameters = &definition->parameters;
    const char *name = hive->table.name;
    if (strcmp(definition->kind, META_VIEW) == 0) {
        return fail(error, ERROR_NOT_SUPPORTED, "'%s' is a view, and this statement needs a table",
                    name);
    }
    const char *handler = properties_get(parameters, "storage_handler");
    if (handler) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' uses the storage handler %s, which Tarn does not support", name,
                    handler);
    }
    if (hive_flag(parameters, "transactional") && !is_insert_only(definition)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' is a full ACID table, which Tarn does not support; copy it to an "
                    "external or insert-only table in Hive",
                    name);
    }
    if (hive->provider && !spark_check_readable(hive, error)) {
        return false;
    }
    if (!hive->location) {
        return fail(error, ERROR_METASTORE, "Table '%s' has no location in the metastore", name);
    }
    return true;
}

bool hive_check_finished(const HiveTable *hive, Error *error) {
    return !properties_get(&hive->table.definition->parameters, HIVE_UNFINISHED_KEY) ||
           fail(error, ERROR_DEFINITION_CHANGED,
                "Table '%s' is still being created; run the statement again. If that was "
                "interrupted, restart its server or drop the table",
                hive->table.name);
}

static bool read_columns(HiveTable *hive, Arena *arena, Error *error) {
    const MetaTable *definition = hive->table.definition;
    Fields data = hive_columns_to_fields(arena, &definition->storage.columns);
    Fields keys = hive_columns_to_fields(arena, &definition->partition_keys);
    if (!hive_apply_avro_schema(arena, hive->table.context.files.access, definition, &data,
                                error) ||
        !spark_apply_schema(hive, arena, &data, &keys, error)) {
        return false;
    }
    if (data.count == 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' has no columns in the metastore, and Tarn does not support a "
                    "schema that only its SerDe or provider knows; declare the columns",
                    hive->table.name);
    }
    hive->table.columns = data;
    hive->data_column_count = data.count;
    for (size_t i = 0; i < keys.count; i++) {
        vector_push(arena, &hive->keys, (MetaColumn){.name = keys.items[i].name});
        vector_push(arena, &hive->table.partition_columns, data.count + i);
        vector_push(arena, &hive->table.columns, keys.items[i]);
    }
    return true;
}

static bool pin_write_ids(HiveTable *hive, Arena *arena, Error *error) {
    MetaWriteIds *ids = arena_new(arena, MetaWriteIds);
    MetaCall call = hive_call(hive, arena);
    call.fresh = true;
    hive->write_ids = ids;
    return metastore_get_write_ids(&call, hive->table.definition, ids, error);
}

Table *hive_table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                       Error *error) {
    HiveTable *hive = arena_new(arena, HiveTable);
    hive->table = table_base(arena, &hive_methods, context, definition);
    hive->location = definition->storage.location;
    if (context->watches) {
        hive->watch = hive_watch(context->watches, arena, definition->database, definition->name);
    }
    spark_recognise(hive, arena);
    if (!read_columns(hive, arena, error)) {
        return NULL;
    }
    if (is_insert_only(definition) && !pin_write_ids(hive, arena, error)) {
        return NULL;
    }
    return &hive->table;
}
