#include "metastore/embedded/records.h"

#include "base/log.h"
#include "metastore/hive_type.h"

enum {
    RECORDS_PER_STATEMENT = 500
};

bool embedded_create_table(DbConnection *connection, const char *table, Error *error) {
    Buffer sql = {0};
    buffer_printf(&sql,
                  "CREATE TABLE IF NOT EXISTS %s (store VARCHAR, parent_database VARCHAR,"
                  " parent_table VARCHAR, name VARCHAR, definition BLOB)",
                  table);
    bool created = db_run(connection, buffer_text(&sql), error);
    buffer_release(&sql);
    return created;
}

bool records_begin(MetaCall *call, bool changing, Records *records, Error *error) {
    const EmbeddedOptions *options = &((EmbeddedStore *)call->store)->options;
    *records = (Records){
        .call = call,
        .arena = call->arena,
        .options = options,
        .connection = db_connect(options->database, changing ? NULL : call->cancel, error),
        .access = storage_access(call->arena, options->storage, NULL),
        .changing = changing,
    };
    if (changing) {
        pthread_mutex_lock(options->lock);
    }
    return records->connection && (!changing || db_run(records->connection, "BEGIN", error));
}

bool records_end(Records *records, bool succeeded, Error *error) {
    succeeded = succeeded && (!records->changing || db_run(records->connection, "COMMIT", error));
    db_disconnect(records->connection);
    if (records->changing) {
        pthread_mutex_unlock(records->options->lock);
    }
    return succeeded;
}

/* A statement whose first three parameters say whose children it is about. */
typedef struct Statement {
    Buffer *sql;
    Values values;
} Statement;

static Statement start_statement(Records *records, RecordParent parent) {
    Arena *arena = records->arena;
    Statement statement = {.sql = buffer_create(arena)};
    vector_push(arena, &statement.values, value_text(records->options->key));
    vector_push(arena, &statement.values,
                value_text(parent.database ? hive_name_fold(arena, parent.database) : ""));
    vector_push(arena, &statement.values,
                value_text(parent.table ? hive_name_fold(arena, parent.table) : ""));
    return statement;
}

static void append_parameter(Records *records, Statement *statement, const char *before,
                             Value value) {
    vector_push(records->arena, &statement->values, value);
    buffer_printf(statement->sql, "%s$%zu", before, statement->values.count);
}

static bool run(Records *records, Statement *statement, DbRows *rows, Error *error) {
    DbParameters parameters = {statement->values.items, statement->values.count};
    return db_query(records->connection, records->arena, buffer_text(statement->sql), parameters,
                    rows, error);
}

/* Runs "<verb> FROM ... WHERE" over the named children, or with NULL all of them. */
static bool run_on_children(Records *records, const char *verb, RecordParent parent,
                            const TextList *names, DbRows *all_rows, Error *error) {
    size_t count = names ? names->count : 1;
    for (size_t start = 0; start < count; start += RECORDS_PER_STATEMENT) {
        Statement statement = start_statement(records, parent);
        buffer_printf(statement.sql,
                      "%s FROM %s WHERE store = $1 AND parent_database = $2 AND parent_table = $3",
                      verb, records->options->table);
        for (size_t i = start; names && i < MINIMUM(count, start + RECORDS_PER_STATEMENT); i++) {
            append_parameter(records, &statement, i == start ? " AND name IN (" : ",",
                             value_text(names->items[i]));
        }
        buffer_append_text(statement.sql, names ? ")" : "");
        DbRows rows = {0};
        if (!run(records, &statement, &rows, error)) {
            return false;
        }
        for (size_t i = 0; i < rows.count; i++) {
            vector_push(records->arena, all_rows, rows.items[i]);
        }
    }
    return true;
}

bool records_names(Records *records, RecordParent parent, TextList *names, Error *error) {
    DbRows rows = {0};
    if (!run_on_children(records, "SELECT name", parent, NULL, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        vector_push(records->arena, names,
                    arena_slice_text(records->arena, rows.items[i][0].bytes));
    }
    return true;
}

bool records_get(Records *records, RecordParent parent, const TextList *names, RecordList *found,
                 Error *error) {
    DbRows rows = {0};
    if (!run_on_children(records, "SELECT name, definition", parent, names, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        Record record = {
            .name = arena_slice_text(records->arena, rows.items[i][0].bytes),
            .definition = {THRIFT_STRUCT, rows.items[i][1].bytes},
        };
        vector_push(records->arena, found, record);
    }
    return true;
}

bool records_insert(Records *records, RecordParent parent, const RecordList *list, Error *error) {
    for (size_t start = 0; start < list->count; start += RECORDS_PER_STATEMENT) {
        Statement statement = start_statement(records, parent);
        buffer_printf(statement.sql, "INSERT INTO %s SELECT $1, $2, $3, * FROM (VALUES ",
                      records->options->table);
        for (size_t i = start; i < MINIMUM(list->count, start + RECORDS_PER_STATEMENT); i++) {
            const Record *record = &list->items[i];
            append_parameter(records, &statement, i == start ? "(" : "),(",
                             value_text(record->name));
            append_parameter(records, &statement, ",", value_bytes(record->definition.bytes));
        }
        buffer_append_text(statement.sql, "))");
        if (!run(records, &statement, &(DbRows){0}, error)) {
            return false;
        }
    }
    return true;
}

bool records_delete(Records *records, RecordParent parent, const TextList *names, Error *error) {
    return run_on_children(records, "DELETE", parent, names, &(DbRows){0}, error);
}

bool embedded_make_location(Records *records, const char **location, Error *error) {
    *location = path_normalise(records->arena, *location, error);
    return *location && storage_make_folder(records->access, *location, error);
}

void embedded_delete_files(Records *records, const char *location) {
    Error error = {0};
    if (location && !storage_delete(records->access, location, &error)) {
        log_event(LOG_WARNING, "Files of a dropped object of catalog '%s' remain: %s",
                  records->call->store->catalog, error.message);
    }
}
