/* Running statements on a connection. */
#include "base/memory.h"
#include "db/batch.h"
#include "db/connection.h"
#include "db/failure.h"
#include "db/submit.h"

#include <stdlib.h>

static void start(DbConnection *connection, const char *sql, DbParameters parameters,
                  duckdb_result *result) {
    duckdb_value *values = memory_allocate(parameters.count * sizeof *values);
    for (size_t i = 0; i < parameters.count; i++) {
        values[i] = db_value(parameters.values[i]);
    }
    connection->running_since = clock_monotonic();
    db_submit(connection->handle, sql, values, parameters.count, result);
    for (size_t i = 0; i < parameters.count; i++) {
        duckdb_destroy_value(&values[i]);
    }
    free(values);
}

static bool check(const DbConnection *connection, duckdb_result *result, Error *error) {
    const char *message = duckdb_result_error(result);
    if (!message) {
        return true;
    }
    duckdb_error_type type = duckdb_result_error_type(result);
    /* Only the Cancel knows a KILL from a time limit. */
    if (type == DUCKDB_ERROR_INTERRUPT && !cancel_check(connection->cancel, error)) {
        return false;
    }
    return db_fail(error, type, message);
}

static void finish(DbConnection *connection, duckdb_result *result) {
    duckdb_destroy_result(result);
    connection->running_since = 0;
}

bool db_run(DbConnection *connection, const char *sql, Error *error) {
    duckdb_result result = {0};
    connection->running_since = clock_monotonic();
    bool ran = duckdb_query(connection->handle, sql, &result) == DuckDBSuccess;
    if (!ran && check(connection, &result, error)) {
        error_set(error, ERROR_INTERNAL, "The execution engine failed and gave no reason");
    }
    finish(connection, &result);
    return ran;
}

/* The end of the rows and a failure look alike, so `check` must follow. */
static bool drain(duckdb_result *result, DbConsumer consume, void *context, Error *error) {
    bool going = true;
    while (going && !duckdb_result_error(result)) {
        duckdb_data_chunk batch = db_fetch(result);
        if (!batch) {
            break;
        }
        going = !consume || consume(context, batch, error);
        duckdb_destroy_data_chunk(&batch);
    }
    return going;
}

bool db_execute(DbConnection *connection, const char *sql, DbParameters parameters,
                uint64_t *changed, Error *error) {
    duckdb_result result = {0};
    start(connection, sql, parameters, &result);
    if (changed) {
        *changed = duckdb_result_error(&result) ? 0 : duckdb_rows_changed(&result);
    }
    bool ran = drain(&result, NULL, NULL, error) && check(connection, &result, error);
    finish(connection, &result);
    return ran;
}

bool db_stream(DbConnection *connection, const char *sql, DbParameters parameters,
               DbConsumer consume, void *context, Error *error) {
    duckdb_result result = {0};
    start(connection, sql, parameters, &result);
    bool ran = drain(&result, consume, context, error) && check(connection, &result, error);
    finish(connection, &result);
    return ran;
}

typedef struct RowCopier {
    Arena *arena;
    DbRows *rows;
} RowCopier;

static bool copy_rows(void *context, duckdb_data_chunk batch, Error *error) {
    (void)error;
    const RowCopier *copier = context;
    size_t width = duckdb_data_chunk_get_column_count(batch);
    size_t count = duckdb_data_chunk_get_size(batch);
    Value *cells = arena_array(copier->arena, Value, width * count);
    for (size_t i = 0; i < width; i++) {
        BatchColumn column = batch_column(duckdb_data_chunk_get_vector(batch, i));
        for (size_t row = 0; row < count; row++) {
            cells[row * width + i] = value_copy(copier->arena, batch_get(&column, row));
        }
    }
    for (size_t row = 0; row < count; row++) {
        vector_push(copier->arena, copier->rows, &cells[row * width]);
    }
    return true;
}

bool db_query(DbConnection *connection, Arena *arena, const char *sql, DbParameters parameters,
              DbRows *rows, Error *error) {
    *rows = (DbRows){0};
    return db_stream(connection, sql, parameters, copy_rows, &(RowCopier){arena, rows}, error);
}
