#include "engine/modify.h"

#include "catalog/local/write.h"
#include "db/batch.h"
#include "db/failure.h"
#include "engine/compile.h"
#include "engine/engine.h"

#include <inttypes.h>

/* The rows of an INSERT that has at least this many constants bypass DuckDB's slow parser. */
enum {
    APPENDED_CELLS = 16
};

/* The value that column `index` of the plan gets from output `output` of the rows. */
static const char *stored_value(const Writing *writing, size_t index, size_t output) {
    const char *value = arena_printf(writing->arena, "s.o%zu", output);
    if (!writing->plan.columns.items[index]->auto_increment) {
        return value;
    }
    Buffer numbered = {0};
    local_append_auto_increment(&numbered, writing->session, writing->plan.table, value,
                                writing->plan.kind == MODIFICATION_INSERT);
    return buffer_finish(&numbered, writing->arena);
}

const char *writing_insert_head(const Writing *writing) {
    const Modification *plan = &writing->plan;
    Buffer *sql = buffer_create(writing->arena);
    Buffer *values = buffer_create(writing->arena);
    buffer_append_text(sql, "INSERT INTO ");
    local_append_table(sql, plan->table);
    for (size_t i = 0; i < plan->columns.count; i++) {
        const char *value = stored_value(writing, i, i);
        buffer_append_text(sql, i == 0 ? " (" : ", ");
        local_append_column(sql, plan->columns.items[i]);
        buffer_printf(values, "%s%s", i == 0 ? "" : ", ", value);
        if (plan->columns.items[i]->folded) {
            buffer_append_text(sql, ", ");
            local_append_folded_column(sql, plan->columns.items[i]);
            buffer_append_text(values, ", ");
            local_append_folded(values, plan->columns.items[i], value);
        }
    }
    buffer_printf(sql, ") SELECT %s", buffer_text(values));
    return buffer_text(sql);
}

static bool fail_appender(duckdb_appender appender, Error *error) {
    duckdb_error_data data = duckdb_appender_error_data(appender);
    const char *message = duckdb_error_data_message(data);
    db_fail(error, duckdb_error_data_error_type(data), message ? message : "no reason was given");
    duckdb_destroy_error_data(&data);
    return false;
}

static void fill_batch(duckdb_data_chunk batch, const Query *rows, size_t first, size_t count) {
    duckdb_data_chunk_reset(batch);
    for (size_t i = 0; i < rows->columns.count; i++) {
        BatchColumn column = batch_column(duckdb_data_chunk_get_vector(batch, i));
        for (size_t row = 0; row < count; row++) {
            batch_set(&column, row, rows->rows.items[first + row][i]->value);
        }
    }
    duckdb_data_chunk_set_size(batch, count);
}

static bool append_rows(const Writing *writing, duckdb_appender appender,
                        duckdb_logical_type *types, Error *error) {
    const Query *rows = writing->plan.rows;
    duckdb_data_chunk batch = duckdb_create_data_chunk(types, rows->columns.count);
    bool going = true;
    for (size_t first = 0; going && first < rows->rows.count; first += BATCH_CAPACITY) {
        fill_batch(batch, rows, first, MINIMUM(rows->rows.count - first, BATCH_CAPACITY));
        going = cancel_check(&writing->session->cancel, error) &&
                (duckdb_append_data_chunk(appender, batch) == DuckDBSuccess ||
                 fail_appender(appender, error));
    }
    duckdb_destroy_data_chunk(&batch);
    return going &&
           (duckdb_appender_flush(appender) == DuckDBSuccess || fail_appender(appender, error));
}

static bool insert_constants(const Writing *writing, const char *head, Error *error) {
    const ResultColumns *columns = &writing->plan.rows->columns;
    duckdb_logical_type *types = arena_array(writing->arena, duckdb_logical_type, columns->count);
    const char **names = arena_array(writing->arena, const char *, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        types[i] = db_logical_type(columns->items[i].type);
        names[i] = arena_printf(writing->arena, "o%zu", i);
    }
    const char *sql = arena_printf(writing->arena, "%s FROM appended s", head);
    duckdb_appender appender = NULL;
    duckdb_state made =
        duckdb_appender_create_query(db_connection_handle(writing->session->connection), sql,
                                     columns->count, types, "appended", names, &appender);
    bool inserted = made == DuckDBSuccess ? append_rows(writing, appender, types, error)
                                          : fail_appender(appender, error);
    /* Destroying an appender would insert the rows that it still holds. */
    duckdb_appender_clear(appender);
    duckdb_appender_destroy(&appender);
    for (size_t i = 0; i < columns->count; i++) {
        duckdb_destroy_logical_type(&types[i]);
    }
    return inserted;
}

bool writing_feed(const Writing *writing, const char *head, uint64_t *count, Error *error) {
    if (!writing->rows) {
        *count = writing->plan.rows->rows.count;
        return insert_constants(writing, head, error);
    }
    bool numbered = local_auto_increment_column(writing->plan.table) &&
                    writing->plan.on_duplicate == DUPLICATE_FAILS &&
                    writing->plan.rows->kind != QUERY_VALUES;
    /* The window makes DuckDB pass the rows on in one thread, so that ids follow their order. */
    const char *sql =
        arena_printf(writing->arena,
                     numbered ? "%s FROM (FROM (%s) QUALIFY lag(true) OVER () IS NOT false) s"
                              : "%s FROM (%s) s",
                     head, writing->rows);
    return db_execute(writing->session->connection, sql, DB_NO_PARAMETERS, count, error);
}

static void write_assignments(const Writing *writing, Buffer *sql) {
    const Modification *plan = &writing->plan;
    for (size_t i = 0; i < plan->columns.count; i++) {
        const char *value = stored_value(writing, i, 1 + i);
        buffer_append_text(sql, i == 0 ? " SET " : ", ");
        local_append_column(sql, plan->columns.items[i]);
        buffer_printf(sql, " = %s", value);
        if (plan->columns.items[i]->folded) {
            buffer_append_text(sql, ", ");
            local_append_folded_column(sql, plan->columns.items[i]);
            buffer_append_text(sql, " = ");
            local_append_folded(sql, plan->columns.items[i], value);
        }
    }
}

/* One statement gives both counts. Unchanged rows are left out by the join's key: as a filter,
 * DuckDB could test it, and so compute new values, on rows that WHERE rejects. */
bool writing_update(const Writing *writing, Outcome *outcome, Error *error) {
    const Modification *plan = &writing->plan;
    Buffer *sql = buffer_create(writing->arena);
    buffer_append_text(sql, "WITH s AS MATERIALIZED (SELECT *, CASE WHEN ");
    for (size_t i = 0; i < plan->assigned; i++) {
        buffer_printf(sql, "%so%zu IS DISTINCT FROM o%zu", i == 0 ? "" : " OR ", 1 + i,
                      1 + plan->columns.count + i);
    }
    buffer_printf(sql, " THEN o0 END AS changed FROM (%s)), u AS (UPDATE ", writing->rows);
    local_append_table(sql, plan->table);
    buffer_append_text(sql, " AS t");
    write_assignments(writing, sql);
    buffer_append_text(sql, " FROM s WHERE t.rowid = s.changed) "
                            "SELECT count(*), count(changed) FROM s");
    DbRows counts = {0};
    if (!db_query(writing->session->connection, writing->arena, buffer_text(sql), DB_NO_PARAMETERS,
                  &counts, error)) {
        return false;
    }
    outcome->matched_rows = (uint64_t)counts.items[0][0].integer;
    outcome->affected_rows = (uint64_t)counts.items[0][1].integer;
    outcome->info = arena_printf(
        writing->arena, "Rows matched: %" PRIu64 "  Changed: %" PRIu64 "  Warnings: %" PRIu64,
        outcome->matched_rows, outcome->affected_rows, writing->session->warning_count);
    return true;
}

static bool run_delete(const Writing *writing, Outcome *outcome, Error *error) {
    Buffer *sql = buffer_create(writing->arena);
    buffer_append_text(sql, "DELETE FROM ");
    local_append_table(sql, writing->plan.table);
    buffer_printf(sql, " WHERE rowid IN (%s)", writing->rows);
    return db_execute(writing->session->connection, buffer_text(sql), DB_NO_PARAMETERS,
                      &outcome->affected_rows, error);
}

static bool run_insert(const Writing *writing, Outcome *outcome, Error *error) {
    InsertCounts counts = {0};
    bool plain = writing->plan.on_duplicate == DUPLICATE_FAILS;
    if (plain ? !writing_feed(writing, writing_insert_head(writing), &counts.records, error)
              : !writing_upsert(writing, &counts, error)) {
        return false;
    }
    outcome->affected_rows = plain ? counts.records : counts.affected;
    if (writing->plan.rows->rows.count != 1) {
        outcome->info = arena_printf(
            writing->arena, "Records: %" PRIu64 "  Duplicates: %" PRIu64 "  Warnings: %" PRIu64,
            counts.records, counts.duplicates, writing->session->warning_count);
    }
    return true;
}

static bool bind_modification(Binder *binder, const Node *statement, Modification *plan,
                              Error *error) {
    return statement->kind == NODE_INSERT ? bind_insert(binder, statement->insert, plan, error)
                                          : bind_change(binder, statement, plan, error);
}

bool engine_check_modify(Binder *binder, const Node *statement, Error *error) {
    /* Every parameter is NULL for now. */
    return bind_modification(binder, statement, &(Modification){0}, error) ||
           error->code == ERROR_NULL_IN_NOT_NULL;
}

bool engine_modify(Binder *binder, const Node *statement, Outcome *outcome, Error *error) {
    static bool (*const runners[])(const Writing *, Outcome *, Error *) = {
        [MODIFICATION_INSERT] = run_insert,
        [MODIFICATION_UPDATE] = writing_update,
        [MODIFICATION_DELETE] = run_delete,
    };
    Writing writing = {.session = binder_session(binder), .arena = binder_arena(binder)};
    const Modification *plan = &writing.plan;
    if (!bind_modification(binder, statement, &writing.plan, error)) {
        return false;
    }
    Query *rows = plan->rows;
    bool appends =
        rows->rows.count * rows->columns.count >= APPENDED_CELLS && query_is_constant(rows);
    bool removes = plan->kind != MODIFICATION_INSERT || plan->on_duplicate == DUPLICATE_REPLACES ||
                   plan->update;
    Compiled compiled = {0};
    Compiled update = {0};
    if ((!appends && !compile_query(binder, rows, false, &compiled, error)) ||
        (plan->update && !compile_query(binder, plan->update->rows, false, &update, error)) ||
        !local_begin_write(writing.session, plan->table, removes, error)) {
        return false;
    }
    writing.rows = compiled.sql;
    writing.update_rows = update.sql;
    bool written = runners[plan->kind](&writing, outcome, error);
    compiled_finish(&compiled);
    compiled_finish(&update);
    if (!written) {
        local_explain_failure(plan->table, error);
    }
    return written;
}
