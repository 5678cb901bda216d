/* CREATE TABLE, with or without a query; registering an existing table; and DROP TABLE. */
#include "catalog/sync/sync.h"
#include "command/iceberg/definition.h"
#include "metastore/failure.h"
#include "table/iceberg/write/entry.h"
#include "table/iceberg/write/reachable.h"

#include <string.h>

/* As in Hive 4, where every Iceberg table is external and this says whose its files are. */
#define PURGE_PROPERTY "external.table.purge"

enum {
    DEFAULT_FORMAT_VERSION = 2
};

bool command_iceberg_is_wanted(const LakeTarget *lake, const CreateTableStatement *statement) {
    const LakeOptions *options = &statement->lake;
    const char *table_type = properties_get(&options->properties, "table_type");
    return metastore_takes_updates(lake->call.store) ||
           (options->stored_by &&
            (name_equals(options->stored_by, "iceberg") ||
             text_ends_with(options->stored_by, ".HiveIcebergStorageHandler"))) ||
           (options->stored_as && strcmp(options->stored_as, "iceberg") == 0) ||
           (table_type && name_equals(table_type, "iceberg")) ||
           properties_get(&options->properties, META_METADATA_LOCATION);
}

static const char *unsupported_clause(const CreateTableStatement *statement, bool registering) {
    const LakeOptions *lake = &statement->lake;
    const char *collation = statement->options.collation;
    bool partitioned = lake->partition_columns.count + lake->partition_names.count +
                           lake->partition_transforms.count >
                       0;
    if (registering && (statement->query || partitioned)) {
        return "a query or PARTITIONED BY together with metadata_location";
    }
    if (lake->delimited || lake->serde || lake->input_format || lake->serde_properties.count > 0) {
        return "ROW FORMAT or INPUTFORMAT";
    }
    if (lake->stored_by && !strcasestr(lake->stored_by, "iceberg")) {
        return "this STORED BY";
    }
    if (statement->like.table || statement->temporary) {
        return statement->temporary ? "TEMPORARY" : "LIKE";
    }
    if (statement->query && statement->columns.count + lake->partition_columns.count > 0) {
        return "a list of columns together with a query";
    }
    if (statement->options.engine || statement->options.auto_increment != 0 ||
        (collation && !text_ends_with(collation, "_bin"))) {
        return "ENGINE, AUTO_INCREMENT or a _ci collation";
    }
    return statement->keys.count > 0 ? "a key or index" : NULL;
}

static bool add_field(Arena *arena, Fields *fields, Field field, Error *error) {
    if (fields_find(fields, field.name)) {
        return fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate column name '%s'", field.name);
    }
    vector_push(arena, fields, field);
    return true;
}

static bool read_fields(IcebergRun *run, const ColumnDefinitions *columns, const Node *query,
                        Fields *fields, Error *error) {
    const Query *bound = query ? bind_query(run->binder, query, error) : NULL;
    bool valid = !query || bound;
    for (size_t i = 0; bound && valid && i < bound->columns.count; i++) {
        const ResultColumn *column = &bound->columns.items[i];
        valid = add_field(run->arena, fields, (Field){.name = column->name, .type = column->type},
                          error);
    }
    for (size_t i = 0; valid && i < columns->count; i++) {
        Field field;
        valid = iceberg_read_column(run->arena, &columns->items[i], &field, error) &&
                add_field(run->arena, fields, field, error);
    }
    return valid &&
           (fields->count > 0 || fail(error, ERROR_NO_COLUMNS, "A table must have a column"));
}

/* Hive's partition columns are ordinary ones, by whose values the table is partitioned. */
static bool define_shape(IcebergRun *run, const CreateTableStatement *statement,
                         IcebergBlueprint *blueprint, Error *error) {
    Arena *arena = run->arena;
    const LakeOptions *lake = &statement->lake;
    ColumnDefinitions columns = {0};
    PartitionTransforms transforms = {0};
    for (size_t i = 0; i < statement->columns.count; i++) {
        vector_push(arena, &columns, statement->columns.items[i]);
    }
    for (size_t i = 0; i < lake->partition_columns.count; i++) {
        vector_push(arena, &columns, lake->partition_columns.items[i]);
        vector_push(arena, &transforms,
                    (PartitionTransform){"identity", lake->partition_columns.items[i].name, 0});
    }
    for (size_t i = 0; i < lake->partition_names.count; i++) {
        vector_push(arena, &transforms,
                    (PartitionTransform){"identity", lake->partition_names.items[i], 0});
    }
    for (size_t i = 0; i < lake->partition_transforms.count; i++) {
        vector_push(arena, &transforms, lake->partition_transforms.items[i]);
    }
    Fields fields = {0};
    IcebergNumbering numbering = {.format_version = blueprint->format_version};
    json_t *array = read_fields(run, &columns, statement->query, &fields, error)
                        ? iceberg_fields_json(&numbering, &fields, error)
                        : NULL;
    if (!array) {
        return false;
    }
    blueprint->schema = json_own(
        arena, json_pack("{s:s, s:i, s:o}", "type", "struct", "schema-id", 0, "fields", array));
    for (size_t i = 0; i < columns.count; i++) {
        if (!iceberg_set_default(run, blueprint->format_version, json_array_get(array, i),
                                 columns.items[i].default_value, error)) {
            return false;
        }
    }
    IcebergSchema schema = {0};
    return iceberg_schema_parse(arena, blueprint->schema, &schema, error) &&
           (blueprint->spec_fields = iceberg_spec_json(arena, NULL, &schema, &transforms, error));
}

static bool define_properties(IcebergRun *run, const CreateTableStatement *statement,
                              IcebergBlueprint *blueprint, Error *error) {
    Arena *arena = run->arena;
    const LakeOptions *lake = &statement->lake;
    Properties *properties = &blueprint->properties;
    *properties = properties_copy(arena, &lake->properties);
    bool external = lake->external || properties_get(properties, "EXTERNAL");
    properties_remove(properties, "table_type");
    properties_remove(properties, "EXTERNAL");
    if (!external && !metastore_takes_updates(run->call.store) &&
        !properties_get(properties, PURGE_PROPERTY)) {
        properties_set(arena, properties, PURGE_PROPERTY, "TRUE");
    }
    if (lake->stored_as && strcmp(lake->stored_as, "iceberg") != 0) {
        properties_set(arena, properties, "write.format.default", lake->stored_as);
    }
    if (statement->options.comment) {
        properties_set(arena, properties, "comment", statement->options.comment);
    }
    blueprint->format_version = DEFAULT_FORMAT_VERSION;
    return iceberg_read_properties(run, properties, &blueprint->format_version, error) &&
           (!lake->location ||
            (blueprint->location = lake_check_location(run->lake, lake->location, error)));
}

static bool fill(IcebergRun *run, const Node *query, Error *error) {
    Fields fields = iceberg_sql_fields(run->arena, &run->target->files.metadata->schema->fields);
    IcebergChange *change = iceberg_run_change(run, error);
    return change &&
           iceberg_run_query(run, change, bind_query_into(run->binder, query, &fields, error),
                             LINEAGE_NEW, &run->lake->command->outcome.affected_rows, error) &&
           iceberg_commit(run->target, iceberg_change_propose, change, error);
}

static bool create(IcebergRun *run, Error *error) {
    const CreateTableStatement *statement = run->context;
    IcebergTarget *target = iceberg_run_create(run);
    IcebergBlueprint blueprint = {0};
    if (!define_properties(run, statement, &blueprint, error) ||
        !define_shape(run, statement, &blueprint, error) ||
        !iceberg_begin_table(target, &blueprint, statement->query != NULL, error)) {
        return false;
    }
    if (statement->query) {
        return fill(run, statement->query, error);
    }
    return !target->creation || iceberg_commit(target, NULL, NULL, error);
}

static bool check_listed_columns(const ColumnDefinitions *columns, const Table *table,
                                 Error *error) {
    for (size_t i = 0; i < columns->count; i++) {
        if (!fields_find(&table->columns, columns->items[i].name)) {
            return fail(error, ERROR_UNKNOWN_COLUMN,
                        "The Iceberg table at metadata_location has no column '%s'; leave the list "
                        "of columns out",
                        columns->items[i].name);
        }
    }
    return true;
}

/* Writes no file. Whatever the table's own properties say, dropping this entry keeps its files. */
static bool register_table(IcebergRun *run, Error *error) {
    const CreateTableStatement *statement = run->context;
    const Properties *given = &statement->lake.properties;
    const IcebergTarget *target = iceberg_run_create(run);
    MetaTable entry = *target->definition;
    entry.parameters = properties_copy(run->arena, given);
    if (metastore_takes_updates(run->call.store) &&
        (given->count > 1 || statement->options.comment)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "A REST catalog registers a table by metadata_location alone, with no other "
                    "property");
    }
    TableContext context = {.store = run->call.store, .files = target->context};
    const Table *table = sync_check_user_parameters(given, error)
                             ? iceberg_table_open(run->arena, &context, &entry, error)
                             : NULL;
    if (!table || !check_listed_columns(&statement->columns, table, error)) {
        return false;
    }
    const IcebergTable *iceberg = iceberg_table_of(table);
    MetaTable complete = iceberg_entry_of(run->arena, &entry, NULL, iceberg->files.metadata,
                                          iceberg->metadata_location);
    properties_remove(&complete.parameters, PURGE_PROPERTY);
    for (size_t i = 0; i < given->count; i++) {
        if (!iceberg_is_reserved_property(given->items[i].key)) {
            properties_set(run->arena, &complete.parameters, given->items[i].key,
                           given->items[i].value);
        }
    }
    if (statement->options.comment) {
        properties_set(run->arena, &complete.parameters, "comment", statement->options.comment);
    }
    if (iceberg->files.relocated_to) {
        complete.storage.location = iceberg->files.relocated_to;
    }
    return metastore_create_table(&run->call, &complete, error);
}

bool command_iceberg_create_table(LakeTarget *lake, Error *error) {
    const CreateTableStatement *statement = lake->command->statement->create_table;
    ObjectName name = lake->name;
    bool registering = properties_get(&statement->lake.properties, META_METADATA_LOCATION) != NULL;
    const char *clause = unsupported_clause(statement, registering);
    if (clause) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support %s for an Iceberg table",
                    clause);
    }
    MetaTable *existing = NULL;
    return lake_check_name("table", name.table, ERROR_BAD_TABLE_NAME, error) &&
           metastore_find_table(&lake->call, name.database, name.table, &existing, error) &&
           (existing ? meta_refuse_table(&lake->call, ERROR_TABLE_EXISTS, name.database, name.table,
                                         error)
                     : iceberg_run(lake, registering ? register_table : create, statement, error));
}

/* Only the files that its metadata names, since another table may share its folder. A table whose
 * metadata cannot be read is dropped all the same. */
static bool drop_with_files(IcebergRun *run, Error *error) {
    ObjectName name = run->lake->name;
    Error fault = {0};
    IcebergTarget *target = iceberg_run_open(run, &fault);
    bool deleting = target && iceberg_flag_property(target->files.metadata, "gc.enabled", true);
    if (deleting &&
        !storage_check_write(target->files.access, iceberg_data_folder(target), error)) {
        return false;
    }
    TextList files = deleting ? iceberg_list_all_files(target) : (TextList){0};
    if (!cancel_check(run->call.cancel, error) ||
        !metastore_drop_table(&run->call, name.database, name.table, false, error)) {
        return false;
    }
    if (deleting) {
        iceberg_delete_files(target, &files);
        iceberg_remove_empty_folders(target);
    } else {
        session_warn(run->session, WARNING_WARNING, ERROR_IO,
                     "The files of table '%s' were kept: %s", name.table,
                     target ? "its property gc.enabled is false" : fault.message);
    }
    return true;
}

/* A REST catalog has no entry apart from the table's metadata, which a registered table shares with
 * its original. So there, only PURGE deletes files. */
bool command_iceberg_drop_table(const LakeTarget *lake, const MetaTable *definition, Error *error) {
    const Node *statement = lake->command->statement;
    bool purge = statement->kind == NODE_DROP_TABLE && statement->tables->purge;
    const char *owned = properties_get(&definition->parameters, PURGE_PROPERTY);
    LakeTarget own = *lake;
    own.name.table = definition->name;
    if (!metastore_takes_updates(own.call.store) &&
        (purge || (owned && name_equals(owned, "true")))) {
        return iceberg_run(&own, drop_with_files, NULL, error);
    }
    return metastore_drop_table(&own.call, definition->database, definition->name, purge, error);
}
