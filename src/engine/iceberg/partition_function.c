/* Partition transforms for DuckDB's SQL, by the same code that pruning uses. */
#include "db/batch.h"
#include "db/failure.h"
#include "engine/iceberg/files.h"

static const char *text_argument(Arena *arena, duckdb_data_chunk input, idx_t index) {
    BatchColumn column = batch_column(duckdb_data_chunk_get_vector(input, index));
    return arena_slice_text(arena, batch_get(&column, 0).bytes);
}

static bool transform_batch(Arena *arena, duckdb_data_chunk input, duckdb_vector output,
                            Error *error) {
    IcebergTransform transform = iceberg_transform_parse(text_argument(arena, input, 1));
    const json_t *name = json_own(arena, json_string(text_argument(arena, input, 2)));
    IcebergType source;
    BatchColumn values;
    if (!iceberg_type_parse(arena, name, &source, error)) {
        return false;
    }
    if (!batch_column_as(duckdb_data_chunk_get_vector(input, 0), iceberg_sql_type(arena, &source),
                         &values)) {
        return fail(error, ERROR_INTERNAL, "A partition's source is no %s", source.name);
    }
    IcebergType type = iceberg_transform_type(transform, &source);
    BatchColumn results = batch_column(output);
    Buffer *bytes = buffer_create(arena);
    for (size_t row = 0, count = duckdb_data_chunk_get_size(input); row < count; row++) {
        Value value = batch_get(&values, row);
        if (value.kind != VALUE_NULL && !iceberg_value_from_sql(arena, &source, value, &value)) {
            return fail(error, ERROR_INCORRECT_VALUE, "A partition's value is no valid %s",
                        source.name);
        }
        value = iceberg_transform_apply(transform, &source, value);
        if (value.kind == VALUE_DECIMAL && value.unscaled <= -power_of_ten(type.precision)) {
            return fail(error, ERROR_OUT_OF_RANGE_FOR_COLUMN,
                        "Out of range value: a partition by %s starts below the least %s",
                        transform.name, source.name);
        }
        if (value.kind != VALUE_NULL) {
            bytes->length = 0;
            iceberg_value_encode(bytes, &type, value);
            value = value_bytes((Slice){buffer_text(bytes), bytes->length});
        }
        batch_set(&results, row, value);
    }
    return true;
}

static void run(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    Arena *arena = arena_create();
    Error error = {0};
    if (duckdb_data_chunk_get_size(input) > 0 && !transform_batch(arena, input, output, &error)) {
        duckdb_scalar_function_set_error(info, db_error_text(&error).text);
    }
    arena_destroy(arena);
}

bool engine_register_partition_function(DbConnection *connection, Error *error) {
    static const duckdb_type types[] = {DUCKDB_TYPE_BLOB, DUCKDB_TYPE_ANY, DUCKDB_TYPE_VARCHAR,
                                        DUCKDB_TYPE_VARCHAR};
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, PARTITION_FUNCTION);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        duckdb_logical_type type = duckdb_create_logical_type(types[i]);
        (i == 0 ? duckdb_scalar_function_set_return_type
                : duckdb_scalar_function_add_parameter)(function, type);
        duckdb_destroy_logical_type(&type);
    }
    duckdb_scalar_function_set_function(function, run);
    duckdb_state state =
        duckdb_register_scalar_function(db_connection_handle(connection), function);
    duckdb_destroy_scalar_function(&function);
    return state == DuckDBSuccess ||
           fail(error, ERROR_INTERNAL, "DuckDB refused " PARTITION_FUNCTION);
}
