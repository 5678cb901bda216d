/* INSERT and TRUNCATE on a Hive table. */
#include "command/lake/insert.h"
#include "command/iceberg/iceberg.h"

#include "command/lake/lake.h"
#include "table/hive/partition.h"
#include "table/hive/writable.h"

static const char *unsupported_form(const InsertStatement *statement) {
    if (statement->replace) {
        return "REPLACE";
    }
    if (statement->ignore) {
        return "INSERT IGNORE";
    }
    return statement->on_duplicate.count > 0 ? "ON DUPLICATE KEY UPDATE" : NULL;
}

/* Where each of the table's columns comes from, and what the statement's rows must hold. */
typedef struct Mapping {
    const HiveTable *hive;
    Arena *arena;
    const KeyChoice *choices;
    WrittenColumn *columns;
    Fields targets;
} Mapping;

static bool is_static_key(const Mapping *mapping, size_t column) {
    size_t first_key = mapping->hive->data_column_count;
    return column >= first_key && mapping->choices[column - first_key].has_value;
}

static void take_from_query(Mapping *mapping, size_t column) {
    mapping->columns[column] =
        (WrittenColumn){.from_query = true, .output = mapping->targets.count};
    vector_push(mapping->arena, &mapping->targets, mapping->hive->table.columns.items[column]);
}

static bool map_named(Mapping *mapping, const char *name, Error *error) {
    const Fields *fields = &mapping->hive->table.columns;
    const Field *field = fields_find(fields, name);
    if (!field) {
        return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in 'field list'", name);
    }
    size_t column = (size_t)(field - fields->items);
    if (mapping->columns[column].from_query || is_static_key(mapping, column)) {
        return fail(error, ERROR_COLUMN_SPECIFIED_TWICE, "Column '%s' specified twice", name);
    }
    take_from_query(mapping, column);
    return true;
}

static bool map_columns(Mapping *mapping, const TextList *names, Error *error) {
    const HiveTable *hive = mapping->hive;
    mapping->columns = arena_array(mapping->arena, WrittenColumn, hive->table.columns.count);
    for (size_t i = 0; i < names->count; i++) {
        if (!map_named(mapping, names->items[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < hive->table.columns.count; i++) {
        if (is_static_key(mapping, i)) {
            mapping->columns[i].constant = mapping->choices[i - hive->data_column_count].value;
        } else if (names->count == 0) {
            take_from_query(mapping, i);
        } else if (i >= hive->data_column_count && !mapping->columns[i].from_query) {
            return fail(error, ERROR_NO_DEFAULT,
                        "Partition key '%s' needs a value: list it among the columns, or give it "
                        "in PARTITION (...)",
                        hive->table.columns.items[i].name);
        }
    }
    return true;
}

static bool check_form(const HiveTable *hive, const InsertStatement *statement, Error *error) {
    const char *form = unsupported_form(statement);
    if (form) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support %s on the lake table '%s'",
                    form, hive->table.name);
    }
    return statement->overwrite || !hive_flag(&hive->table.definition->parameters, "immutable") ||
           fail(error, ERROR_NOT_SUPPORTED,
                "Table '%s' is immutable, so it supports INSERT OVERWRITE but not INSERT INTO",
                hive->table.name);
}

/* IF NOT EXISTS */
static bool check_partition(LakeInsert *insert, const InsertStatement *statement, Error *error) {
    const HiveTable *hive = insert->rows.hive;
    if (!insert->is_static || hive->keys.count == 0) {
        return fail(error, ERROR_WRONG_USAGE, "IF NOT EXISTS needs a value for each partition key");
    }
    Partitions matches = {0};
    bool looked =
        lake_match_partitions(insert->target.command, hive, &statement->partition, &matches, error);
    insert->is_needless = matches.count > 0;
    return looked;
}

bool lake_insert_bind(LakeInsert *insert, const MetaTable *definition, Binder *binder,
                      const InsertStatement *statement, Error *error) {
    Command *command = insert->target.command;
    const HiveTable *hive = lake_open_definition(&insert->target, definition, "write to", error);
    insert->rows = (LakeRows){.hive = hive, .binder = binder};
    if (!hive || !hive_file_shape(hive, command->arena, &insert->rows.shape, error) ||
        !check_form(hive, statement, error)) {
        return false;
    }
    Mapping mapping = {.hive = hive, .arena = command->arena};
    mapping.choices = lake_read_partition(command, hive, &statement->partition, error);
    if (!mapping.choices || !map_columns(&mapping, &statement->columns, error)) {
        return false;
    }
    insert->is_static =
        lake_partition_texts(hive, command->arena, mapping.choices, &insert->partition);
    insert->write = (LakeWrite){
        .command = command,
        .target = &insert->target,
        .commit = {.hive = hive, .intent = {.overwrite = statement->overwrite}},
    };
    insert->rows.columns = mapping.columns;
    insert->rows.query = bind_query_into(binder, statement->source, &mapping.targets, error);
    return insert->rows.query &&
           (!statement->if_not_exists || check_partition(insert, statement, error));
}

bool lake_insert_stage(LakeInsert *insert, Error *error) {
    LakeWrite *write = &insert->write;
    const HiveTable *hive = insert->rows.hive;
    if (!lake_write_begin(write, hive->location, error)) {
        return false;
    }
    if (insert->is_needless) {
        return true;
    }
    /* As in Hive, a partition that is named in full is made, or emptied, even without rows. */
    if (insert->is_static && (hive->keys.count > 0 || write->commit.intent.overwrite)) {
        lake_write_include(write, insert->partition);
    }
    return lake_write_rows(write, &insert->rows, error);
}

bool command_lake_insert(Command *command, Error *error) {
    const InsertStatement *statement = command->statement->insert;
    LakeInsert insert = {0};
    if (!lake_begin_change(command, statement->table, &insert.target, error)) {
        return false;
    }
    const MetaTable *definition = lake_find_target(&insert.target, "write to", error);
    if (!definition) {
        return false;
    }
    if (iceberg_is_table(definition)) {
        return command_iceberg_insert(&insert.target, statement, error);
    }
    Binder *binder = binder_create(command->session, command->arena, command->parameters);
    return lake_insert_bind(&insert, definition, binder, statement, error) &&
           lake_write_end(&insert.write, lake_insert_stage(&insert, error), error);
}

bool command_lake_check_insert(Command *command, Error *error) {
    const InsertStatement *statement = command->statement->insert;
    LakeInsert insert = {0};
    const MetaTable *definition =
        lake_begin_change(command, statement->table, &insert.target, error)
            ? lake_find_target(&insert.target, "write to", error)
            : NULL;
    Binder *binder = binder_create(command->session, command->arena, command->parameters);
    return definition && lake_insert_bind(&insert, definition, binder, statement, error);
}

bool command_lake_truncate(Command *command, Error *error) {
    LakeTarget target = {0};
    if (!lake_begin_change(command, command->statement->tables->names.items[0], &target, error)) {
        return false;
    }
    const MetaTable *definition = lake_find_target(&target, "truncate", error);
    if (!definition) {
        return false;
    }
    if (iceberg_is_table(definition)) {
        return command_iceberg_truncate(&target, error);
    }
    const HiveTable *hive = lake_open_definition(&target, definition, "truncate", error);
    if (!hive || !hive_check_changeable(hive, error)) {
        return false;
    }
    if (!hive_owns_files(definition)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' is external, and as in Hive, Tarn does not support TRUNCATE on it "
                    "unless it has 'external.table.purge'='true'",
                    hive->table.name);
    }
    LakeWrite write = {.command = command,
                       .target = &target,
                       .commit = {.hive = hive, .intent = {.overwrite = true}}};
    Partitions partitions = {0};
    if (hive->keys.count == 0) {
        lake_write_include(&write, (TextList){0});
    } else if (!lake_match_partitions(command, hive, &(PartitionKeys){0}, &partitions, error)) {
        return false;
    }
    for (size_t i = 0; i < partitions.count; i++) {
        lake_write_include(&write, ((const HivePartition *)partitions.items[i].handle)->texts);
    }
    return lake_write_end(&write, lake_write_begin(&write, hive->location, error), error);
}
