/* CREATE [EXTERNAL] TABLE in an external catalog. */
#include "command/lake/create.h"
#include "base/calendar.h"
#include "catalog/sync/sync.h"
#include "command/iceberg/iceberg.h"
#include "command/lake/columns.h"
#include "command/lake/lake.h"
#include "metastore/hive_type.h"
#include "table/hive/layout.h"

#include <string.h>

static const char *unsupported_clause(const CreateTableStatement *statement) {
    const LakeOptions *lake = &statement->lake;
    const char *collation = statement->options.collation;
    const struct {
        bool present;
        const char *name;
    } clauses[] = {
        {lake->stored_by || properties_get(&lake->properties, "storage_handler"), "STORED BY"},
        {lake->partition_transforms.count > 0, "PARTITIONED BY SPEC without STORED BY ICEBERG"},
        {hive_flag(&lake->properties, "transactional"), "creating a transactional table"},
        {statement->like.table != NULL, "CREATE TABLE ... LIKE"},
        {statement->temporary, "a TEMPORARY table"},
        {statement->keys.count > 0, "a key or index"},
        {statement->options.engine != NULL, "ENGINE"},
        {statement->options.auto_increment != 0, "AUTO_INCREMENT"},
        {collation && !text_ends_with(collation, "_bin"), "a _ci collation"},
    };
    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        if (clauses[i].present) {
            return clauses[i].name;
        }
    }
    return NULL;
}

static bool add_columns(Arena *arena, const ColumnDefinitions *columns, Fields *fields,
                        Error *error) {
    for (size_t i = 0; i < columns->count; i++) {
        Field field = {0};
        if (!lake_define_column(arena, &columns->items[i], fields, &field, error)) {
            return false;
        }
        vector_push(arena, fields, field);
    }
    return true;
}

static bool add_key(Arena *arena, const Fields *all, const char *name, Fields *keys, Error *error) {
    const Field *key = fields_find(all, name);
    if (!key) {
        return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in PARTITIONED BY", name);
    }
    if (fields_find(keys, name)) {
        return fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate partition key '%s'", name);
    }
    if (type_is_nested(key->type) || type_is_binary(key->type)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support a nested or binary partition key, as '%s' is", name);
    }
    vector_push(arena, keys, *key);
    return true;
}

static bool define_columns(LakeTarget *target, const CreateTableStatement *statement,
                           MetaTable *table, Error *error) {
    Arena *arena = target->command->arena;
    const LakeOptions *lake = &statement->lake;
    Fields all = {0};
    if (!add_columns(arena, &statement->columns, &all, error) ||
        !add_columns(arena, &lake->partition_columns, &all, error)) {
        return false;
    }
    TextList names = {0};
    for (size_t i = 0; i < lake->partition_names.count; i++) {
        vector_push(arena, &names, lake->partition_names.items[i]);
    }
    for (size_t i = 0; i < lake->partition_columns.count; i++) {
        vector_push(arena, &names, lake->partition_columns.items[i].name);
    }
    Fields keys = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (!add_key(arena, &all, names.items[i], &keys, error)) {
            return false;
        }
    }
    Fields data = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (!fields_find(&keys, all.items[i].name)) {
            vector_push(arena, &data, all.items[i]);
        }
    }
    if (!hive_apply_avro_schema(arena, target->access, table, &data, error)) {
        return false;
    }
    table->storage.columns = hive_columns_from_fields(arena, &data);
    table->partition_keys = hive_columns_from_fields(arena, &keys);
    return data.count > 0 ||
           fail(error, ERROR_NO_COLUMNS, "A table must have a column that is not a partition key");
}

static void define_serde_parameters(Arena *arena, const LakeOptions *lake, MetaStorage *storage) {
    Properties *parameters = &storage->serde_parameters;
    *parameters = properties_copy(arena, &lake->serde_properties);
    const char *delimiter = lake->delimited ? properties_get(parameters, "field.delim") : NULL;
    if (!properties_get(parameters, "serialization.format")) {
        properties_set(arena, parameters, "serialization.format", delimiter ? delimiter : "1");
    }
    /* Before Hive 3, and so in Spark, the key is misspelt. */
    const char *items = properties_get(parameters, "collection.delim");
    if (items) {
        properties_set(arena, parameters, "colelction.delim", items);
    }
}

bool lake_define_format(Arena *arena, const LakeOptions *lake, MetaTable *table, Error *error) {
    MetaStorage *storage = &table->storage;
    const char *name = lake->stored_as ? lake->stored_as : "textfile";
    const HiveFormat *format = hive_format_named(name);
    if (!format && !(lake->input_format && lake->serde)) {
        return fail(
            error, ERROR_NOT_SUPPORTED,
            "Tarn does not support STORED AS %s; use PARQUET, ORC, AVRO, TEXTFILE or JSONFILE",
            name);
    }
    storage->serde = lake->serde ? lake->serde : format->serde;
    storage->input_format = lake->input_format ? lake->input_format : format->input_format;
    define_serde_parameters(arena, lake, storage);
    format = hive_format_of_storage(storage, arena_printf(arena, "Table '%s'", table->name), error);
    if (!format) {
        return false;
    }
    storage->output_format = lake->output_format ? lake->output_format : format->output_format;
    return true;
}

static void define_parameters(Arena *arena, const CreateTableStatement *statement,
                              MetaTable *table) {
    table->parameters = properties_copy(arena, &statement->lake.properties);
    bool external = statement->lake.external || hive_flag(&table->parameters, "EXTERNAL");
    table->kind = external ? META_EXTERNAL_TABLE : META_MANAGED_TABLE;
    if (external) {
        properties_set(arena, &table->parameters, "EXTERNAL", "TRUE");
    }
    if (statement->options.comment) {
        properties_set(arena, &table->parameters, "comment", statement->options.comment);
    }
}

bool lake_define_table(LakeTarget *target, const CreateTableStatement *statement, MetaTable *table,
                       Error *error) {
    Arena *arena = target->command->arena;
    const char *clause = unsupported_clause(statement);
    if (clause) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support %s in the external catalog '%s'", clause,
                    target->name.catalog);
    }
    if (!lake_check_name("table", target->name.table, ERROR_BAD_TABLE_NAME, error) ||
        !sync_check_user_parameters(&statement->lake.properties, error) ||
        !sync_check_user_parameters(&statement->lake.serde_properties, error)) {
        return false;
    }
    *table = (MetaTable){
        .database = hive_name_fold(arena, target->name.database),
        .name = hive_name_fold(arena, target->name.table),
        .owner = target->command->session->user,
        .create_time = (int32_t)(clock_wall() / MICROS_PER_SECOND),
    };
    define_parameters(arena, statement, table);
    if (statement->lake.location) {
        table->storage.location = lake_check_location(target, statement->lake.location, error);
        if (!table->storage.location) {
            return false;
        }
    }
    return lake_define_format(arena, &statement->lake, table, error) &&
           define_columns(target, statement, table, error);
}

static bool create(LakeTarget *target, const CreateTableStatement *statement, Error *error) {
    if (command_iceberg_is_wanted(target, statement)) {
        return command_iceberg_create_table(target, error);
    }
    MetaTable table = {0};
    return statement->query ? lake_create_from_query(target, error)
                            : lake_define_table(target, statement, &table, error) &&
                                  metastore_create_table(&target->call, &table, error);
}

bool command_lake_create_table(Command *command, Error *error) {
    const CreateTableStatement *statement = command->statement->create_table;
    LakeTarget target = {0};
    if (!lake_begin_change(command, statement->name, &target, error)) {
        return false;
    }
    bool created = create(&target, statement, error);
    if (created || error->code != ERROR_TABLE_EXISTS || !statement->if_not_exists) {
        return created;
    }
    session_warn(command->session, WARNING_NOTE, error->code, "%s", error->message);
    return true;
}
