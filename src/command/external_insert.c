/* INSERT into an external table of MaxCompute. */
#include "catalog/local/catalog.h"
#include "command/external.h"
#include "command/names.h"
#include "engine/engine.h"
#include "table/odps/upload.h"

typedef struct Inserter {
    Binder *binder;
    const OdpsTable *table;
    OdpsInput *inputs;
    bool *is_named; /* in PARTITION (...) with a value, or in the list of columns */
    Fields targets;
} Inserter;

bool command_names_external_table(const Session *session, TableName given) {
    Arena *arena = arena_create();
    ObjectName name = object_name(given);
    const LocalTable *table =
        !is_external(session, given) && resolve_qualify(session, &name, &(Error){0}) &&
                !resolve_temporary(session, arena, name)
            ? local_find_table(session->instance->local, arena, name.database, name.table)
            : NULL;
    bool is_external_table = table && table->external;
    arena_destroy(arena);
    return is_external_table;
}

static bool check_form(const InsertStatement *statement, const Table *table, Error *error) {
    if (statement->replace || statement->ignore || statement->if_not_exists ||
        statement->on_duplicate.count > 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support REPLACE, IGNORE, IF NOT EXISTS or ON DUPLICATE KEY "
                    "UPDATE on the external table %s",
                    table->name);
    }
    return !table->context.store->read_only ||
           fail(error, ERROR_READ_ONLY, "Table %s is read-only: it has READ_ONLY = true",
                table->name);
}

static bool find_column(const Inserter *inserter, const char *name, bool in_partition,
                        size_t *column, Error *error) {
    const Fields *fields = &inserter->table->table.columns;
    const Field *field = fields_find(fields, name);
    *column = field ? (size_t)(field - fields->items) : 0;
    if (!field || (in_partition && !inserter->table->columns.items[*column].is_partition)) {
        return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in '%s'", name,
                    in_partition ? "PARTITION" : "field list");
    }
    return !inserter->is_named[*column] ||
           fail(error, ERROR_COLUMN_SPECIFIED_TWICE, "Column '%s' specified twice", name);
}

static bool read_static_keys(Inserter *inserter, const PartitionKeys *keys, Error *error) {
    for (size_t i = 0; i < keys->count; i++) {
        const PartitionKey *key = &keys->items[i];
        size_t column = 0;
        if (!find_column(inserter, key->column, true, &column, error) ||
            (key->value && !engine_evaluate(inserter->binder, key->value,
                                            &inserter->table->table.columns.items[column],
                                            &inserter->inputs[column].constant, NULL, error))) {
            return false;
        }
        inserter->is_named[column] = key->value != NULL;
    }
    return true;
}

static void take_from_rows(Inserter *inserter, size_t column) {
    inserter->is_named[column] = true;
    inserter->inputs[column] = (OdpsInput){.is_given = true, .place = inserter->targets.count};
    vector_push(binder_arena(inserter->binder), &inserter->targets,
                inserter->table->table.columns.items[column]);
}

static bool map_columns(Inserter *inserter, const TextList *names, Error *error) {
    for (size_t i = 0; i < names->count; i++) {
        size_t column = 0;
        if (!find_column(inserter, names->items[i], false, &column, error)) {
            return false;
        }
        take_from_rows(inserter, column);
    }
    for (size_t i = 0; i < inserter->table->columns.count; i++) {
        const OdpsColumn *column = &inserter->table->columns.items[i];
        if (!inserter->is_named[i] && names->count == 0) {
            take_from_rows(inserter, i);
        } else if (!inserter->is_named[i] && column->is_partition) {
            return fail(
                error, ERROR_NO_DEFAULT,
                "Partition column '%s' has no value: list it, or give it in PARTITION (...)",
                column->field.name);
        }
    }
    return true;
}

bool command_external_insert(Command *command, Error *error) {
    const InsertStatement *statement = command->statement->insert;
    Arena *arena = command->arena;
    Resolved target = {0};
    if (!resolve_table_to_write(command->session, arena, object_name(statement->table), &target,
                                error)) {
        return false;
    }
    const OdpsTable *table = odps_table_of(target.lake);
    if (!table) {
        return fail(error, ERROR_CONFLICT, "Table '%s' was replaced meanwhile; try again",
                    target.name.table);
    }
    Inserter inserter = {
        .binder = binder_create(command->session, arena, command->parameters),
        .table = table,
        .inputs = arena_array(arena, OdpsInput, table->columns.count),
        .is_named = arena_array(arena, bool, table->columns.count),
    };
    if (!check_form(statement, target.lake, error) ||
        !read_static_keys(&inserter, &statement->partition, error) ||
        !map_columns(&inserter, &statement->columns, error)) {
        return false;
    }
    Query *query = bind_query_into(inserter.binder, statement->source, &inserter.targets, error);
    const char *sql = query ? engine_sql(inserter.binder, query, error) : NULL;
    OdpsUpload *upload =
        sql ? odps_upload_begin(arena, table, inserter.inputs, statement->overwrite, error) : NULL;
    return upload &&
           db_stream(command->session->connection, sql, DB_NO_PARAMETERS, odps_upload_add, upload,
                     error) &&
           odps_upload_commit(upload, &command->outcome.affected_rows, error);
}
