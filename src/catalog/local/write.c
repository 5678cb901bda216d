/* The start of a write, and AUTO_INCREMENT. */
#include "catalog/local/write.h"

#include "catalog/local/entries.h"
#include "catalog/transaction.h"
#include "db/failure.h"
#include "db/quote.h"

#include <inttypes.h>

#define FUNCTION_NAME "tarn_auto_increment"

typedef enum Generation {
    GENERATE_NEVER,
    GENERATE_FOR_NULL,
    GENERATE_FOR_NULL_OR_ZERO,
} Generation;

static void raise_to(_Atomic uint64_t *counter, uint64_t number) {
    uint64_t seen = *counter;
    while (seen < number && !atomic_compare_exchange_weak(counter, &seen, number)) {
    }
}

/* On a connection of its own, which sees every commit and leaves the session's transaction alone.
 * Only the session's has its temporary tables. */
static bool query_aside(Session *session, const LocalTable *table, Arena *arena, const char *sql,
                        DbRows *rows, Error *error) {
    if (table->temporary) {
        return db_query(session->connection, arena, sql, DB_NO_PARAMETERS, rows, error);
    }
    DbConnection *connection = db_connect(session->instance->database, &session->cancel, error);
    bool ran = connection && db_query(connection, arena, sql, DB_NO_PARAMETERS, rows, error);
    db_disconnect(connection);
    return ran;
}

static Counter *load_counter(Session *session, const LocalTable *table, Error *error) {
    Counter *counter = local_counter(
        table->temporary ? session->temporary_tables : session->instance->local, table);
    if (counter->covers_rows) {
        return counter;
    }
    Arena *arena = arena_create();
    const char *sql = arena_printf(arena, "SELECT greatest(max(c%d), 0)::UBIGINT FROM t%" PRId64,
                                   local_auto_increment_column(table)->field.id, table->id);
    DbRows rows = {0};
    bool loaded = query_aside(session, table, arena, sql, &rows, error);
    if (loaded) {
        raise_to(&counter->last, rows.items[0][0].natural);
        raise_to(&counter->last, table->auto_increment_start - 1);
        counter->covers_rows = true;
    }
    arena_destroy(arena);
    return loaded ? counter : NULL;
}

static bool store_counter(Session *session, const LocalTable *table, Counter *counter,
                          Error *error) {
    pthread_mutex_lock(&counter->store_lock);
    uint64_t last = counter->last;
    bool stored = last == counter->stored;
    if (!stored) {
        Arena *arena = arena_create();
        const char *sql = arena_printf(
            arena, "INSERT OR REPLACE INTO " COUNTERS_TABLE " VALUES (%" PRId64 ", %" PRIu64 ")",
            table->id, last);
        stored = query_aside(session, table, arena, sql, &(DbRows){0}, error);
        counter->stored = stored ? last : counter->stored;
        arena_destroy(arena);
    }
    pthread_mutex_unlock(&counter->store_lock);
    return stored;
}

bool local_begin_write(Session *session, const LocalTable *table, bool removes, Error *error) {
    if (!local_auto_increment_column(table)) {
        return transaction_write(session, table, error);
    }
    Counter *counter = load_counter(session, table, error);
    if (!counter || !transaction_write(session, table, error)) {
        return false;
    }
    session->counter = &counter->last;
    /* With the snapshot taken first, the stored number covers every row that can be removed. */
    return !removes || table->temporary ||
           (transaction_take_snapshot(session, error) &&
            store_counter(session, table, counter, error));
}

bool local_next_auto_increment(Session *session, const LocalTable *table, uint64_t *next,
                               Error *error) {
    const Counter *counter = load_counter(session, table, error);
    if (counter) {
        uint64_t last = counter->last;
        *next = last + (last < UINT64_MAX);
    }
    return counter != NULL;
}

void local_append_auto_increment(Buffer *sql, const Session *session, const LocalTable *table,
                                 const char *value, bool generates) {
    Type type = local_auto_increment_column(table)->field.type;
    Int128 least = 0;
    Int128 greatest = 0;
    type_integer_range(type, &least, &greatest);
    Generation generation = session->settings.sql_mode & MODE_NO_AUTO_VALUE_ON_ZERO
                                ? GENERATE_FOR_NULL
                                : GENERATE_FOR_NULL_OR_ZERO;
    buffer_printf(sql, FUNCTION_NAME "(%s,%" PRIu32 ",%" PRIu64 ",%d)::", value, session->id,
                  (uint64_t)greatest, generates ? (int)generation : GENERATE_NEVER);
    sql_append_type(sql, type);
}

/* 0 once the column's numbers are used up. */
static uint64_t generate(Session *session, uint64_t greatest) {
    uint64_t last = *session->counter;
    while (last < greatest && !atomic_compare_exchange_weak(session->counter, &last, last + 1)) {
    }
    if (last >= greatest) {
        return 0;
    }
    uint64_t none = 0;
    atomic_compare_exchange_strong(&session->generated_id, &none, last + 1);
    return last + 1;
}

static uint64_t constant_argument(duckdb_data_chunk input, idx_t index) {
    const duckdb_hugeint *data = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, index));
    return data->lower;
}

/* (value, session, the column's greatest value, Generation), all HUGEINT. */
static void auto_increment(duckdb_function_info info, duckdb_data_chunk input,
                           duckdb_vector output) {
    idx_t count = duckdb_data_chunk_get_size(input);
    if (count == 0) {
        return;
    }
    const Instance *instance = duckdb_scalar_function_get_extra_info(info);
    Session *session = sessions_find(instance->sessions, (uint32_t)constant_argument(input, 1));
    uint64_t greatest = constant_argument(input, 2);
    Generation generation = (Generation)constant_argument(input, 3);
    duckdb_vector given = duckdb_data_chunk_get_vector(input, 0);
    uint64_t *validity = duckdb_vector_get_validity(given);
    const duckdb_hugeint *values = duckdb_vector_get_data(given);
    duckdb_hugeint *results = duckdb_vector_get_data(output);
    for (idx_t row = 0; row < count; row++) {
        bool is_null = !duckdb_validity_row_is_valid(validity, row);
        bool is_zero = !is_null && values[row].upper == 0 && values[row].lower == 0;
        if ((is_null && generation != GENERATE_NEVER) ||
            (is_zero && generation == GENERATE_FOR_NULL_OR_ZERO)) {
            results[row] = (duckdb_hugeint){.lower = generate(session, greatest)};
            if (results[row].lower == 0) {
                Error error = {ERROR_OUT_OF_RANGE_FOR_COLUMN,
                               "The AUTO_INCREMENT column has run out of values. Widen its type"};
                duckdb_scalar_function_set_error(info, db_error_text(&error).text);
                return;
            }
        } else if (is_null) {
            duckdb_vector_ensure_validity_writable(output);
            duckdb_validity_set_row_invalid(duckdb_vector_get_validity(output), row);
        } else {
            results[row] = values[row];
            raise_to(session->counter, values[row].upper == 0 ? values[row].lower : 0);
            session->given_id = generation == GENERATE_NEVER ? 0 : values[row].lower;
        }
    }
}

bool local_register_functions(Instance *instance, DbConnection *connection, Error *error) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type type = duckdb_create_logical_type(DUCKDB_TYPE_HUGEINT);
    duckdb_scalar_function_set_name(function, FUNCTION_NAME);
    for (int i = 0; i < 4; i++) {
        duckdb_scalar_function_add_parameter(function, type);
    }
    duckdb_scalar_function_set_return_type(function, type);
    duckdb_scalar_function_set_volatile(function);
    duckdb_scalar_function_set_special_handling(function);
    duckdb_scalar_function_set_extra_info(function, instance, NULL);
    duckdb_scalar_function_set_function(function, auto_increment);
    duckdb_state state =
        duckdb_register_scalar_function(db_connection_handle(connection), function);
    duckdb_destroy_logical_type(&type);
    duckdb_destroy_scalar_function(&function);
    return state == DuckDBSuccess || fail(error, ERROR_INTERNAL, "Cannot register " FUNCTION_NAME);
}
