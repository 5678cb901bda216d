/* Runs queries, and passes DuckDB's batches on as rows. */
#include "db/batch.h"
#include "engine/compile.h"
#include "engine/emit.h"
#include "engine/engine.h"
#include "engine/spark/offload.h"

typedef struct Delivery {
    Arena *arena;
    const ResultColumns *columns;
    RowSink *sink;
    BatchColumn *vectors;
    Value *values;
    bool begun;
} Delivery;

/* Put off until there is a row, so that a query that fails at once sends only its error. */
static bool begin(Delivery *delivery, Error *error) {
    bool was_begun = delivery->begun;
    delivery->begun = true;
    return was_begun || delivery->sink->begin(delivery->sink, delivery->columns, error);
}

static bool deliver_batch(void *context, duckdb_data_chunk batch, Error *error) {
    Delivery *delivery = context;
    size_t width = delivery->columns->count;
    for (size_t i = 0; i < width; i++) {
        const ResultColumn *column = &delivery->columns->items[i];
        if (!batch_column_as(duckdb_data_chunk_get_vector(batch, i), column->type,
                             &delivery->vectors[i])) {
            return fail(error, ERROR_INTERNAL,
                        "The execution engine did not give column '%s' its type, %s", column->name,
                        type_name(delivery->arena, column->type));
        }
    }
    size_t count = duckdb_data_chunk_get_size(batch);
    bool going = begin(delivery, error);
    for (size_t row = 0; going && row < count; row++) {
        for (size_t i = 0; i < width; i++) {
            delivery->values[i] = batch_get(&delivery->vectors[i], row);
        }
        going = delivery->sink->row(delivery->sink, delivery->values, error);
    }
    return going;
}

static bool deliver_constants(Delivery *delivery, Expression *const *constants, Error *error) {
    for (size_t i = 0; i < delivery->columns->count; i++) {
        delivery->values[i] = constants[i]->value;
    }
    return begin(delivery, error) && delivery->sink->row(delivery->sink, delivery->values, error);
}

static bool deliver_rows(Binder *binder, Delivery *delivery, const char *sql,
                         DbParameters parameters, Error *error) {
    DbConnection *connection = binder_session(binder)->connection;
    return db_stream(connection, sql, parameters, deliver_batch, delivery, error) &&
           begin(delivery, error);
}

static bool run(Binder *binder, Query *query, RowSink *sink, Error *error) {
    Arena *arena = binder_arena(binder);
    Delivery delivery = {
        .arena = arena,
        .columns = &query->columns,
        .sink = sink,
        .vectors = arena_array(arena, BatchColumn, query->columns.count),
        .values = arena_array(arena, Value, query->columns.count),
    };
    bool ran = false;
    Compiled compiled = {0};
    Offload offload = {0};
    DbParameters keys = DB_NO_PARAMETERS;
    const char *lookup = compile_lookup(binder, query, &keys);
    if (query->kind == QUERY_SELECT && query_is_constant(query)) {
        ran = deliver_constants(&delivery, query->outputs.items, error);
    } else if (lookup) {
        ran = deliver_rows(binder, &delivery, lookup, keys, error);
    } else if (offload_compile(binder, query, false, &compiled, &offload, error)) {
        ran =
            offload_run(binder, &offload, &query->columns, sink, error) &&
            (offload.sql || deliver_rows(binder, &delivery, compiled.sql, DB_NO_PARAMETERS, error));
        compiled_finish(&compiled);
    }
    return ran;
}

bool engine_run(Binder *binder, Query *query, RowSink *sink, Error *error) {
    return run(binder, bind_for_client(binder, query), sink, error);
}

static void finish_compiled(void *compiled) {
    compiled_finish(compiled);
}

const char *engine_sql(Binder *binder, Query *query, Error *error) {
    Compiled *compiled = arena_new(binder_arena(binder), Compiled);
    if (!offload_inserted_rows(binder, query, error) ||
        !compile_query(binder, query, false, compiled, error)) {
        return NULL;
    }
    arena_defer(binder_arena(binder), finish_compiled, compiled);
    return compiled->sql;
}

bool engine_evaluate(Binder *binder, const Node *expression, const Field *target, Value *value,
                     Type *type, Error *error) {
    Query *query = bind_value(binder, expression, target, error);
    RowCollector *collector = row_collector_create(binder_arena(binder));
    if (!query || !run(binder, query, &collector->sink, error)) {
        return false;
    }
    *value = collector->rows.items[0][0];
    if (type) {
        *type = query->columns.items[0].type;
    }
    return true;
}

const char *engine_conversion_sql(Binder *binder, const char *sql, Type from, const Field *target,
                                  Error *error) {
    Arena *arena = binder_arena(binder);
    Expression *value = expression_call(arena, sql, from, (Expressions){0});
    value->nullable = true;
    value = typing_assign(binder_typing(binder), value, target, error);
    return value ? emit_expression_sql(arena, value, error) : NULL;
}
