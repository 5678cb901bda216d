/* INSERT into a Hive table. */
#include "base/log.h"
#include "command/lake.h"
#include "command/lake_target.h"
#include "engine/write.h"

static const char *unsupported_form(const InsertStatement *statement) {
    if (statement->overwrite) {
        return "INSERT OVERWRITE";
    }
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

static bool write_and_commit(LakeTarget *target, Binder *binder, const WriteRequest *request,
                             const KeyChoice *choices, Error *error) {
    Command *command = target->command;
    const HiveTable *hive = request->hive;
    StagedFiles files = {0};
    uint64_t row_count = 0;
    if (!engine_write(binder, request, &files, &row_count, error)) {
        return false;
    }
    /* As in Hive, a partition that is named in full comes to exist even without rows. */
    StagedFile named = {0};
    if (hive->keys.count > 0 &&
        lake_partition_texts(hive, command->arena, choices, &named.partition)) {
        vector_push(command->arena, &files, named);
    }
    if (files.count == 0) {
        return true;
    }
    if (!lake_lock(target, error)) {
        return false;
    }
    bool committed =
        hive_commit(hive, command->arena, command->session->instance->storage, &files, error);
    lake_unlock(target);
    command->outcome.affected_rows = row_count;
    return committed;
}

static void remove_staging_folder(Command *command, const char *folder) {
    StorageAccess *despite_kill =
        storage_access(command->arena, command->session->instance->storage, NULL);
    Error error = {0};
    if (!storage_delete(despite_kill, folder, &error)) {
        log_event(LOG_WARNING, "A staging folder is left behind: %s", error.message);
    }
}

bool command_lake_insert(Command *command, Error *error) {
    const InsertStatement *statement = command->statement->insert;
    LakeTarget target = {0};
    if (!lake_begin_change(command, statement->table, &target, error)) {
        return false;
    }
    const HiveTable *hive = lake_open_target(&target, "write to", error);
    if (!hive || !hive_check_writable(hive, error)) {
        return false;
    }
    const char *form = unsupported_form(statement);
    if (form) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support %s on the lake table '%s'",
                    form, hive->table.name);
    }
    Mapping mapping = {.hive = hive, .arena = command->arena};
    mapping.choices = lake_read_partition(command, hive, &statement->partition, error);
    if (!mapping.choices || !map_columns(&mapping, &statement->columns, error)) {
        return false;
    }
    Binder *binder = binder_create(command->session, command->arena, command->parameters);
    WriteRequest request = {.hive = hive, .columns = mapping.columns};
    request.query = bind_query_into(binder, statement->source, &mapping.targets, error);
    request.folder = request.query ? hive_make_staging_folder(hive, command->arena, error) : NULL;
    if (!request.folder) {
        return false;
    }
    bool inserted = write_and_commit(&target, binder, &request, mapping.choices, error);
    remove_staging_folder(command, request.folder);
    return inserted;
}
