#include "table/hive/writable.h"

#include "table/hive/layout.h"
#include "table/hive/spark.h"

#include <string.h>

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
    return strcmp(definition->kind, "MATERIALIZED_VIEW") == 0 ? "a materialized view" : NULL;
}

bool hive_check_changeable(const HiveTable *hive, Error *error) {
    const char *kind = unwritable_kind(hive->table.definition);
    if (kind) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' is %s, and Tarn does not support writing to such a table",
                    hive->table.name, kind);
    }
    return hive_check_plain(hive, error);
}

static bool check_types(const HiveTable *hive, Error *error) {
    const Table *table = &hive->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        Type type = table->columns.items[i].type;
        bool is_key = i >= hive->data_column_count;
        if (!type_is_supported(type) || type.kind == TYPE_VARIANT ||
            (is_key &&
             (type_is_nested(type) || type_is_binary(type) || type.kind == TYPE_TIMESTAMP))) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Tarn does not support writing the type of %s '%s' of table '%s'",
                        is_key ? "partition key" : "column", table->columns.items[i].name,
                        table->name);
        }
    }
    return true;
}

bool hive_file_shape(const HiveTable *hive, Arena *arena, FileShape *shape, Error *error) {
    const MetaStorage *storage = &hive->table.definition->storage;
    const char *subject = arena_printf(arena, "Table '%s'", hive->table.name);
    DataFile file = {0};
    if (!hive_check_changeable(hive, error) || !check_types(hive, error) ||
        !hive_describe_files(hive, arena, storage, subject, &file, error)) {
        return false;
    }
    const HiveFormat *format = hive_format_of(hive, storage, subject, error);
    if (!format->writer) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "%s is stored as %s, and Tarn supports writing only PARQUET, ORC and Hive's "
                    "delimited or OpenCSV text",
                    subject, format->name);
    }
    const char *compression = hive->provider ? spark_option(hive, "compression") : NULL;
    if (!compression && format->compression_key) {
        compression = properties_get(&file.layout->options, format->compression_key);
    }
    *shape = (FileShape){
        .format = format->writer,
        .columns = {.items = hive->table.columns.items, .count = hive->data_column_count},
        .compression = compression,
        .options = file.layout->options,
        .zone = hive->table.context.store->time_zone,
        .spark_types = hive->has_spark_schema,
    };
    return true;
}
