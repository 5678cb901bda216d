/* The rows of an INSERT ... SELECT, on their way from Spark to Tarn's writers. */
#include "base/random.h"
#include "db/batch.h"
#include "db/quote.h"
#include "engine/spark/offload.h"

typedef struct Staging {
    RowSink sink;
    Arena *arena;
    DbConnection *connection;
    const char *table;
    duckdb_appender appender;
    duckdb_data_chunk batch;
    BatchColumn *columns;
    size_t width;
    size_t count; /* of the rows in the batch */
} Staging;

static void release(void *object) {
    Staging *staging = object;
    duckdb_destroy_data_chunk(&staging->batch);
    duckdb_appender_destroy(&staging->appender);
    Buffer sql = {0};
    buffer_printf(&sql, "DROP TABLE IF EXISTS temp.%s", staging->table);
    /* A table that stays goes with the connection. */
    bool dropped = db_run(staging->connection, buffer_text(&sql), &(Error){0});
    (void)dropped;
    buffer_release(&sql);
}

static bool check(const Staging *staging, duckdb_state state, Error *error) {
    const char *message = state == DuckDBSuccess ? NULL : duckdb_appender_error(staging->appender);
    return state == DuckDBSuccess || fail(error, ERROR_IO, "Spark's rows cannot be kept: %s",
                                          message ? message : "no reason given");
}

static bool create_table(RowSink *sink, const ResultColumns *columns, Error *error) {
    Staging *staging = (Staging *)sink;
    Buffer *sql = buffer_create(staging->arena);
    duckdb_logical_type *types = arena_array(staging->arena, duckdb_logical_type, columns->count);
    buffer_printf(sql, "CREATE TEMP TABLE %s (", staging->table);
    for (size_t i = 0; i < columns->count; i++) {
        buffer_printf(sql, "%so%zu ", i > 0 ? ", " : "", i);
        sql_append_type(sql, columns->items[i].type);
        types[i] = db_logical_type(columns->items[i].type);
    }
    buffer_append_byte(sql, ')');
    staging->width = columns->count;
    staging->columns = arena_array(staging->arena, BatchColumn, columns->count);
    staging->batch = duckdb_create_data_chunk(types, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        duckdb_destroy_logical_type(&types[i]);
    }
    return db_run(staging->connection, buffer_text(sql), error) &&
           check(staging,
                 duckdb_appender_create_ext(db_connection_handle(staging->connection), "temp",
                                            "main", staging->table, &staging->appender),
                 error);
}

static bool append_batch(Staging *staging, Error *error) {
    duckdb_data_chunk_set_size(staging->batch, staging->count);
    bool appended =
        check(staging, duckdb_append_data_chunk(staging->appender, staging->batch), error);
    duckdb_data_chunk_reset(staging->batch);
    staging->count = 0;
    return appended;
}

static bool add_row(RowSink *sink, const Value *values, Error *error) {
    Staging *staging = (Staging *)sink;
    for (size_t i = 0; i < staging->width; i++) {
        if (staging->count == 0) {
            staging->columns[i] = batch_column(duckdb_data_chunk_get_vector(staging->batch, i));
        }
        batch_set(&staging->columns[i], staging->count, values[i]);
    }
    return ++staging->count < BATCH_CAPACITY || append_batch(staging, error);
}

static void finish_compiled(void *compiled) {
    compiled_finish(compiled);
}

bool offload_inserted_rows(Binder *binder, Query *query, Error *error) {
    Source *source = query->from;
    if (!source || !source->is_inserted) {
        return true;
    }
    Arena *arena = binder_arena(binder);
    Query *rows = source->derived;
    Compiled *compiled = arena_new(arena, Compiled);
    Offload offload = {0};
    if (!offload_compile(binder, rows, false, compiled, &offload, error)) {
        return false;
    }
    arena_defer(arena, finish_compiled, compiled);
    Staging *staging = arena_new(arena, Staging);
    *staging =
        (Staging){.sink = {create_table, add_row},
                  .arena = arena,
                  .connection = binder_session(binder)->connection,
                  .table = arena_printf(arena, "spark_rows_%llu", (unsigned long long)random_id())};
    if (offload.sql) {
        arena_defer(arena, release, staging);
    }
    if (!offload_run(binder, &offload, &rows->columns, &staging->sink, error) ||
        (offload.sql && !(append_batch(staging, error) &&
                          check(staging, duckdb_appender_flush(staging->appender), error)))) {
        return false;
    }
    source->is_inserted = false;
    source->kind = SOURCE_PREPARED;
    source->prepared = offload.sql ? arena_printf(arena, "temp.%s", staging->table)
                                   : arena_printf(arena, "(%s)", compiled->sql);
    return true;
}
