/* CREATE TABLE ... AS SELECT for a Hive table. The rows are staged before the table is made, so a
 * query that fails or is killed never shows as an empty table. */
#include "command/lake/columns.h"
#include "command/lake/create.h"
#include "command/lake/write.h"
#include "table/hive/writable.h"

typedef struct Creation {
    LakeTarget *target;
    MetaTable table;
    LakeRows rows;
} Creation;

/* A column that the statement declares gives its type to the query's column of that name. */
static bool take_declared(const ColumnDefinitions *declared, ColumnDefinitions *columns,
                          Error *error) {
    for (size_t i = 0; i < declared->count; i++) {
        size_t index = 0;
        while (index < columns->count &&
               !name_equals(columns->items[index].name, declared->items[i].name)) {
            index++;
        }
        if (index == columns->count) {
            return fail(error, ERROR_UNKNOWN_COLUMN, "The query has no column '%s'",
                        declared->items[i].name);
        }
        columns->items[index] = declared->items[i];
    }
    return true;
}

static bool define(Creation *creation, CreateTableStatement *statement, Error *error) {
    Command *command = creation->target->command;
    Arena *arena = command->arena;
    LakeOptions *lake = &statement->lake;
    Query *query = bind_query(creation->rows.binder, statement->query, error);
    ColumnDefinitions columns = {0};
    if (!query || !lake_columns_of_result(arena, &query->columns, &columns, error) ||
        !take_declared(&statement->columns, &columns, error) ||
        !take_declared(&lake->partition_columns, &columns, error)) {
        return false;
    }
    statement->columns = columns;
    if (lake->partition_columns.count > 0) {
        lake->partition_names = (TextList){0};
    }
    for (size_t i = 0; i < lake->partition_columns.count; i++) {
        vector_push(arena, &lake->partition_names, lake->partition_columns.items[i].name);
    }
    lake->partition_columns = (ColumnDefinitions){0};
    return lake_define_table(creation->target, statement, &creation->table, error);
}

/* The keys are the table's last columns, wherever the query has them. */
static bool bind_rows(Creation *creation, const CreateTableStatement *statement, Error *error) {
    Arena *arena = creation->target->command->arena;
    const Fields *fields = &creation->rows.hive->table.columns;
    WrittenColumn *columns = arena_array(arena, WrittenColumn, fields->count);
    Fields targets = {0};
    for (size_t i = 0; i < statement->columns.count; i++) {
        const Field *field = fields_find(fields, statement->columns.items[i].name);
        columns[field - fields->items] = (WrittenColumn){.from_query = true, .output = i};
        vector_push(arena, &targets, *field);
    }
    creation->rows.columns = columns;
    creation->rows.query =
        bind_query_into(creation->rows.binder, statement->query, &targets, error);
    return creation->rows.query != NULL;
}

/* Where to stage: the table's folder, or its database's if the metastore is to choose one. */
static const char *find_parent(LakeTarget *target, const char *location, Error *error) {
    MetaDatabase *database = NULL;
    if (!metastore_find_database(&target->call, target->name.database, &database, error)) {
        return NULL;
    }
    if (!database) {
        error_set(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s.%s'", target->name.catalog,
                  target->name.database);
        return NULL;
    }
    if (!location && !database->location) {
        error_set(error, ERROR_METASTORE, "Database '%s.%s' has no location; give a LOCATION",
                  target->name.catalog, target->name.database);
    }
    return location ? location : database->location;
}

static bool check_absent(LakeTarget *target, Error *error) {
    MetaTable *existing = NULL;
    return metastore_find_table(&target->call, target->name.database, target->name.table, &existing,
                                error) &&
           (!existing ||
            fail(error, ERROR_TABLE_EXISTS, "Table '%s' already exists", target->name.table));
}

static bool make_table(Creation *creation, LakeWrite *write, Error *error) {
    LakeTarget *target = creation->target;
    Arena *arena = target->command->arena;
    properties_set(arena, &creation->table.parameters, HIVE_UNFINISHED_KEY,
                   write->commit.intent.id);
    if (!metastore_create_table(&target->call, &creation->table, error)) {
        return false;
    }
    MetaTable *definition = lake_find_target(target, "write to", error);
    const Table *table =
        definition ? hive_table_open(arena, &write->commit.context, definition, error) : NULL;
    write->commit.hive = table ? hive_table_of(table) : NULL;
    if (table && write->commit.hive->keys.count == 0) {
        lake_write_include(write, (TextList){0});
    }
    return table && hive_check_changeable(write->commit.hive, error);
}

bool lake_create_from_query(LakeTarget *target, Error *error) {
    Command *command = target->command;
    CreateTableStatement statement = *command->statement->create_table;
    Creation creation = {
        .target = target,
        .rows = {.binder = binder_create(command->session, command->arena, command->parameters)},
    };
    if (!check_absent(target, error) || !define(&creation, &statement, error)) {
        return false;
    }
    MetaTable sketch = creation.table;
    sketch.storage.location = find_parent(target, sketch.storage.location, error);
    TableContext context = lake_table_context(target);
    const Table *table =
        sketch.storage.location ? hive_table_open(command->arena, &context, &sketch, error) : NULL;
    creation.rows.hive = table ? hive_table_of(table) : NULL;
    if (!table ||
        !hive_file_shape(creation.rows.hive, command->arena, &creation.rows.shape, error) ||
        !bind_rows(&creation, &statement, error)) {
        return false;
    }
    LakeWrite write = {
        .command = command, .target = target, .commit = {.intent = {.creates_table = true}}};
    bool staged = lake_write_begin(&write, sketch.storage.location, error) &&
                  lake_write_rows(&write, &creation.rows, error) &&
                  make_table(&creation, &write, error);
    return lake_write_end(&write, staged, error);
}
