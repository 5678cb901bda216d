#include "metastore/codec.h"

/* Field ids, from hive_metastore.thrift. */
enum {
    COLUMN_NAME = 1,
    COLUMN_TYPE = 2,
    COLUMN_COMMENT = 3,

    DATABASE_NAME = 1,
    DATABASE_COMMENT = 2,
    DATABASE_LOCATION = 3,
    DATABASE_PARAMETERS = 4,
    DATABASE_CATALOG = 8,

    SERDE_CLASS = 2,
    SERDE_PARAMETERS = 3,

    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION = 2,
    STORAGE_INPUT_FORMAT = 3,
    STORAGE_OUTPUT_FORMAT = 4,
    STORAGE_COMPRESSED = 5,
    STORAGE_BUCKET_COUNT = 6,
    STORAGE_SERDE = 7,
    STORAGE_BUCKET_COLUMNS = 8,
    STORAGE_SORT_COLUMNS = 9,
    STORAGE_PARAMETERS = 10,
    STORAGE_SKEWED_FOLDERS = 12,

    TABLE_NAME = 1,
    TABLE_DATABASE = 2,
    TABLE_OWNER = 3,
    TABLE_CREATE_TIME = 4,
    TABLE_STORAGE = 7,
    TABLE_PARTITION_KEYS = 8,
    TABLE_PARAMETERS = 9,
    TABLE_VIEW_ORIGINAL_TEXT = 10,
    TABLE_VIEW_TEXT = 11,
    TABLE_KIND = 12,
    TABLE_CATALOG = 17,

    PARTITION_VALUES = 1,
    PARTITION_DATABASE = 2,
    PARTITION_TABLE = 3,
    PARTITION_STORAGE = 6,
    PARTITION_PARAMETERS = 7,
    PARTITION_CATALOG = 9,

    FUNCTION_NAME = 1,
    FUNCTION_DATABASE = 2,
    FUNCTION_CLASS = 3,
    FUNCTION_OWNER = 4,
    FUNCTION_CREATE_TIME = 6,
    FUNCTION_DEFINITION = 31, /* Tarn's own: Hive has only Java functions */
};

static void put_columns(Buffer *out, int id, const MetaColumns *columns) {
    thrift_begin_list(out, id, THRIFT_STRUCT, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        thrift_put_text(out, COLUMN_NAME, columns->items[i].name);
        thrift_put_text(out, COLUMN_TYPE, columns->items[i].type);
        thrift_put_text(out, COLUMN_COMMENT, columns->items[i].comment);
        thrift_end(out);
    }
}

static void put_serde(Buffer *out, const MetaStorage *storage) {
    ThriftFields original = thrift_fields((ThriftValue){THRIFT_STRUCT, storage->original});
    thrift_begin_struct(out, STORAGE_SERDE);
    thrift_put_text(out, SERDE_CLASS, storage->serde);
    thrift_put_text_map(out, SERDE_PARAMETERS, &storage->serde_parameters);
    thrift_put_other_fields(out, original.at[STORAGE_SERDE].bytes,
                            THRIFT_BIT(SERDE_CLASS) | THRIFT_BIT(SERDE_PARAMETERS));
    thrift_end(out);
}

static void put_storage(Buffer *out, int id, const MetaStorage *storage) {
    thrift_begin_struct(out, id);
    put_columns(out, STORAGE_COLUMNS, &storage->columns);
    thrift_put_text(out, STORAGE_LOCATION, storage->location);
    thrift_put_text(out, STORAGE_INPUT_FORMAT, storage->input_format);
    thrift_put_text(out, STORAGE_OUTPUT_FORMAT, storage->output_format);
    thrift_put_integer(out, STORAGE_BUCKET_COUNT, THRIFT_I32,
                       storage->bucket_count > 0 ? storage->bucket_count : -1);
    put_serde(out, storage);
    thrift_put_text_list(out, STORAGE_BUCKET_COLUMNS, &storage->bucket_columns);
    if (storage->original.length == 0) {
        /* Other engines expect these to be there. */
        thrift_put_integer(out, STORAGE_COMPRESSED, THRIFT_BOOL, false);
        thrift_begin_list(out, STORAGE_SORT_COLUMNS, THRIFT_STRUCT, 0);
        thrift_put_text_map(out, STORAGE_PARAMETERS, &(Properties){0});
    }
    thrift_put_other_fields(out, storage->original,
                            THRIFT_BIT(STORAGE_COLUMNS) | THRIFT_BIT(STORAGE_LOCATION) |
                                THRIFT_BIT(STORAGE_INPUT_FORMAT) |
                                THRIFT_BIT(STORAGE_OUTPUT_FORMAT) |
                                THRIFT_BIT(STORAGE_BUCKET_COUNT) | THRIFT_BIT(STORAGE_SERDE) |
                                THRIFT_BIT(STORAGE_BUCKET_COLUMNS));
    thrift_end(out);
}

void meta_write_database(Buffer *out, const MetaDatabase *database, const char *hive_catalog) {
    thrift_put_text(out, DATABASE_NAME, database->name);
    thrift_put_text(out, DATABASE_COMMENT, database->comment);
    thrift_put_text(out, DATABASE_LOCATION, database->location);
    thrift_put_text_map(out, DATABASE_PARAMETERS, &database->parameters);
    thrift_put_text(out, DATABASE_CATALOG, hive_catalog);
    thrift_end(out);
}

void meta_write_table(Buffer *out, const MetaTable *table, const char *hive_catalog) {
    thrift_put_text(out, TABLE_NAME, table->name);
    thrift_put_text(out, TABLE_DATABASE, table->database);
    thrift_put_text(out, TABLE_OWNER, table->owner);
    thrift_put_integer(out, TABLE_CREATE_TIME, THRIFT_I32, table->create_time);
    put_storage(out, TABLE_STORAGE, &table->storage);
    put_columns(out, TABLE_PARTITION_KEYS, &table->partition_keys);
    thrift_put_text_map(out, TABLE_PARAMETERS, &table->parameters);
    thrift_put_text(out, TABLE_VIEW_TEXT, table->view_text);
    thrift_put_text(out, TABLE_KIND, table->kind);
    thrift_put_text(out, TABLE_CATALOG, hive_catalog);
    if (table->original.length == 0) {
        thrift_put_text(out, TABLE_VIEW_ORIGINAL_TEXT, table->view_text);
    }
    thrift_put_other_fields(out, table->original,
                            THRIFT_BIT(TABLE_NAME) | THRIFT_BIT(TABLE_DATABASE) |
                                THRIFT_BIT(TABLE_OWNER) | THRIFT_BIT(TABLE_CREATE_TIME) |
                                THRIFT_BIT(TABLE_STORAGE) | THRIFT_BIT(TABLE_PARTITION_KEYS) |
                                THRIFT_BIT(TABLE_PARAMETERS) | THRIFT_BIT(TABLE_VIEW_TEXT) |
                                THRIFT_BIT(TABLE_KIND) |
                                (hive_catalog ? THRIFT_BIT(TABLE_CATALOG) : 0));
    thrift_end(out);
}

void meta_write_partition(Buffer *out, const MetaTable *table, const MetaPartition *partition,
                          const char *hive_catalog) {
    thrift_put_text_list(out, PARTITION_VALUES, &partition->values);
    thrift_put_text(out, PARTITION_DATABASE, table->database);
    thrift_put_text(out, PARTITION_TABLE, table->name);
    put_storage(out, PARTITION_STORAGE, &partition->storage);
    thrift_put_text_map(out, PARTITION_PARAMETERS, &partition->parameters);
    thrift_put_text(out, PARTITION_CATALOG, hive_catalog);
    thrift_put_other_fields(out, partition->original,
                            THRIFT_BIT(PARTITION_VALUES) | THRIFT_BIT(PARTITION_DATABASE) |
                                THRIFT_BIT(PARTITION_TABLE) | THRIFT_BIT(PARTITION_STORAGE) |
                                THRIFT_BIT(PARTITION_PARAMETERS) |
                                (hive_catalog ? THRIFT_BIT(PARTITION_CATALOG) : 0));
    thrift_end(out);
}

static const char *text_or(Arena *arena, ThriftValue value, const char *absent) {
    return value.type == THRIFT_STRING ? thrift_text(arena, value) : absent;
}

static MetaColumns read_columns(Arena *arena, ThriftValue list) {
    MetaColumns columns = {0};
    ThriftItems items = thrift_items(list);
    ThriftValue item;
    while (thrift_next(&items, &item)) {
        ThriftFields fields = thrift_fields(item);
        MetaColumn column = {
            .name = text_or(arena, fields.at[COLUMN_NAME], ""),
            .type = text_or(arena, fields.at[COLUMN_TYPE], ""),
            .comment = thrift_text(arena, fields.at[COLUMN_COMMENT]),
        };
        vector_push(arena, &columns, column);
    }
    return columns;
}

static MetaStorage read_storage(Arena *arena, ThriftValue value) {
    ThriftFields fields = thrift_fields(value);
    ThriftFields serde = thrift_fields(fields.at[STORAGE_SERDE]);
    int64_t buckets = thrift_integer(fields.at[STORAGE_BUCKET_COUNT], 0);
    return (MetaStorage){
        .columns = read_columns(arena, fields.at[STORAGE_COLUMNS]),
        .location = thrift_text(arena, fields.at[STORAGE_LOCATION]),
        .input_format = thrift_text(arena, fields.at[STORAGE_INPUT_FORMAT]),
        .output_format = thrift_text(arena, fields.at[STORAGE_OUTPUT_FORMAT]),
        .serde = thrift_text(arena, serde.at[SERDE_CLASS]),
        .serde_parameters = thrift_text_map(arena, serde.at[SERDE_PARAMETERS]),
        .bucket_count = (int32_t)MAXIMUM(buckets, 0),
        .bucket_columns = thrift_text_list(arena, fields.at[STORAGE_BUCKET_COLUMNS]),
        .sorted = thrift_items(fields.at[STORAGE_SORT_COLUMNS]).left > 0,
        .skewed_folders = thrift_integer(fields.at[STORAGE_SKEWED_FOLDERS], 0) != 0,
        .original = value.bytes,
    };
}

MetaDatabase *meta_read_database(Arena *arena, ThriftValue value, Error *error) {
    ThriftFields fields = thrift_fields(value);
    MetaDatabase *database = arena_new(arena, MetaDatabase);
    *database = (MetaDatabase){
        .name = thrift_text(arena, fields.at[DATABASE_NAME]),
        .comment = thrift_text(arena, fields.at[DATABASE_COMMENT]),
        .location = thrift_text(arena, fields.at[DATABASE_LOCATION]),
        .parameters = thrift_text_map(arena, fields.at[DATABASE_PARAMETERS]),
    };
    if (!database->name) {
        error_set(error, ERROR_METASTORE, "The metastore gave a database with no name");
        return NULL;
    }
    return database;
}

MetaTable *meta_read_table(Arena *arena, ThriftValue value, Error *error) {
    ThriftFields fields = thrift_fields(value);
    MetaTable *table = arena_new(arena, MetaTable);
    *table = (MetaTable){
        .database = thrift_text(arena, fields.at[TABLE_DATABASE]),
        .name = thrift_text(arena, fields.at[TABLE_NAME]),
        .kind = text_or(arena, fields.at[TABLE_KIND], META_MANAGED_TABLE),
        .owner = thrift_text(arena, fields.at[TABLE_OWNER]),
        .create_time = (int32_t)thrift_integer(fields.at[TABLE_CREATE_TIME], 0),
        .storage = read_storage(arena, fields.at[TABLE_STORAGE]),
        .partition_keys = read_columns(arena, fields.at[TABLE_PARTITION_KEYS]),
        .parameters = thrift_text_map(arena, fields.at[TABLE_PARAMETERS]),
        .view_text = thrift_text(arena, fields.at[TABLE_VIEW_TEXT]),
        .original = value.bytes,
    };
    if (!table->database || !table->name) {
        error_set(error, ERROR_METASTORE, "The metastore gave a table with no name");
        return NULL;
    }
    return table;
}

bool meta_read_partition(Arena *arena, ThriftValue value, const MetaTable *table,
                         MetaPartition *partition, Error *error) {
    ThriftFields fields = thrift_fields(value);
    *partition = (MetaPartition){
        .values = thrift_text_list(arena, fields.at[PARTITION_VALUES]),
        .storage = read_storage(arena, fields.at[PARTITION_STORAGE]),
        .parameters = thrift_text_map(arena, fields.at[PARTITION_PARAMETERS]),
        .original = value.bytes,
    };
    return partition->values.count == table->partition_keys.count ||
           fail(error, ERROR_METASTORE,
                "The metastore gave a partition of '%s.%s' with %zu values for its %zu keys",
                table->database, table->name, partition->values.count, table->partition_keys.count);
}

void meta_write_function(Buffer *out, const MetaFunction *function) {
    thrift_put_text(out, FUNCTION_NAME, function->name);
    thrift_put_text(out, FUNCTION_DATABASE, function->database);
    thrift_put_text(out, FUNCTION_CLASS, function->class_name);
    thrift_put_text(out, FUNCTION_OWNER, function->owner);
    thrift_put_integer(out, FUNCTION_CREATE_TIME, THRIFT_I32, function->create_time);
    thrift_put_text(out, FUNCTION_DEFINITION, function->definition);
    thrift_end(out);
}

MetaFunction *meta_read_function(Arena *arena, ThriftValue value, Error *error) {
    ThriftFields fields = thrift_fields(value);
    MetaFunction *function = arena_new(arena, MetaFunction);
    *function = (MetaFunction){
        .database = thrift_text(arena, fields.at[FUNCTION_DATABASE]),
        .name = thrift_text(arena, fields.at[FUNCTION_NAME]),
        .class_name = thrift_text(arena, fields.at[FUNCTION_CLASS]),
        .definition = thrift_text(arena, fields.at[FUNCTION_DEFINITION]),
        .owner = thrift_text(arena, fields.at[FUNCTION_OWNER]),
        .create_time = (int32_t)thrift_integer(fields.at[FUNCTION_CREATE_TIME], 0),
    };
    if (!function->database || !function->name ||
        (!function->class_name && !function->definition)) {
        error_set(error, ERROR_METASTORE, "The metastore gave a function with no name or no class");
        return NULL;
    }
    return function;
}
