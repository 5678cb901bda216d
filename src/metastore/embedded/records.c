#include "metastore/embedded/records.h"

#include "base/log.h"
#include "metastore/hive_type.h"

enum {
    RECORDS_PER_STATEMENT = 500,
    BYTES_PER_STATEMENT = 1 << 20, /* MySQL limits the size of a statement */
};

bool records_begin(MetaCall *call, bool changing, Records *records, Error *error) {
    const EmbeddedOptions *options = &((EmbeddedStore *)call->store)->options;
    *records = (Records){
        .call = call,
        .arena = call->arena,
        .options = options,
        .link = options->driver->begin(options->driver, call, changing, error),
        .access = call->access ? storage_access_child(call->arena, call->access, NULL)
                               : storage_access(call->arena, options->storage, NULL),
        .changing = changing,
    };
    return records->link != NULL;
}

bool records_end(Records *records, bool succeeded, Error *error) {
    return records->link &&
           records->options->driver->end(records->link, succeeded && records->changing, error) &&
           succeeded;
}

TextList records_only_name(Arena *arena, const char *name) {
    TextList names = {0};
    vector_push(arena, &names, hive_name_fold(arena, name));
    return names;
}

/* A statement whose first three parameters say whose children it is about. */
typedef struct Statement {
    Buffer *sql;
    Values values;
} Statement;

static Statement start_statement(Records *records, RecordParent parent) {
    Arena *arena = records->arena;
    Statement statement = {.sql = buffer_create(arena)};
    vector_push(arena, &statement.values, value_text(records->options->driver->key));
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
    return records->options->driver->run(records->link, buffer_text(statement->sql), parameters,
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
                      verb, records->options->driver->table);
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
    for (size_t next = 0; next < list->count;) {
        Statement statement = start_statement(records, parent);
        buffer_printf(statement.sql, "INSERT INTO %s VALUES ", records->options->driver->table);
        size_t end = MINIMUM(list->count, next + RECORDS_PER_STATEMENT);
        for (size_t bytes = 0; next < end && bytes < BYTES_PER_STATEMENT; next++) {
            const Record *record = &list->items[next];
            append_parameter(records, &statement, bytes == 0 ? "($1,$2,$3," : "),($1,$2,$3,",
                             value_text(record->name));
            append_parameter(records, &statement, ",", value_bytes(record->definition.bytes));
            bytes += record->definition.bytes.length;
        }
        buffer_append_text(statement.sql, ")");
        if (!run(records, &statement, &(DbRows){0}, error)) {
            return false;
        }
    }
    return true;
}

bool records_insert_one(Records *records, RecordParent parent, const char *name,
                        const Buffer *definition, Error *error) {
    Record record = {name, {THRIFT_STRUCT, buffer_slice(definition)}};
    return records_insert(records, parent, &(RecordList){.items = &record, .count = 1}, error);
}

bool records_delete(Records *records, RecordParent parent, const TextList *names, Error *error) {
    return run_on_children(records, "DELETE", parent, names, &(DbRows){0}, error);
}

bool embedded_make_location(Records *records, const char **location, Error *error) {
    *location = path_normalise(records->arena, *location, error);
    /* An external table may lie where the location's credentials can only read. */
    StorageEntry entry = {0};
    return *location && storage_stat(records->access, records->arena, *location, &entry, error) &&
           (entry.kind == ENTRY_FOLDER || storage_make_folder(records->access, *location, error));
}

bool embedded_check_may_delete(Records *records, const char *location, Error *error) {
    return !location || storage_check_write(records->access, location, error) ||
           error->code != ERROR_LOCATION_ACCESS_DENIED;
}

void embedded_delete_files(Records *records, const char *location) {
    Error error = {0};
    if (location && !storage_trash(records->access, location, &error)) {
        log_event(LOG_WARNING, "Files of a dropped object of catalog '%s' remain: %s",
                  records->call->store->catalog, error.message);
    }
}
