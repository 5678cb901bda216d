/* The three DuckDB functions through which emitted SQL reaches the table of plan/typing:
 * tarn(NULL::<type>, '<name>:<shapes>', arguments...), tarn_strict and tarn_volatile. */
#include "engine/functions/register.h"

#include "base/memory.h"
#include "db/failure.h"
#include "db/prototype.h"
#include "engine/functions/batch_call.h"
#include "engine/iceberg/iceberg.h"

#include <stdlib.h>

enum {
    FIRST_ARGUMENT = 2,
    /* DuckDB holds a batch's strings whatever its memory limit. */
    MAX_BATCH_BYTES = 1 << 30,
};

void batch_apply_shape(BatchColumn *column, char shape) {
    if (shape >= SHAPE_TIME && shape <= SHAPE_TIME + TIME_MAX_SCALE) {
        column->kind = VALUE_TIME;
        column->scale = (uint8_t)(shape - SHAPE_TIME);
    } else if (shape >= SHAPE_MOMENT && shape <= SHAPE_MOMENT + TIME_MAX_SCALE) {
        column->scale = (uint8_t)(shape - SHAPE_MOMENT);
    }
}

static BatchColumn shaped_column(duckdb_vector vector, Slice shapes, size_t index) {
    BatchColumn column = batch_column(vector);
    if (index < shapes.length) {
        batch_apply_shape(&column, shapes.data[index]);
    }
    return column;
}

static int precision_of(duckdb_vector vector) {
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    int precision = duckdb_decimal_width(type);
    duckdb_destroy_logical_type(&type);
    return precision;
}

static bool prepare(BatchCall *batch, duckdb_data_chunk input, duckdb_vector output) {
    Call *call = &batch->call;
    BatchColumn label = batch_column(duckdb_data_chunk_get_vector(input, 1));
    Slice shapes = batch_get(&label, 0).bytes;
    Slice name = {0};
    call->function = slice_split(&shapes, ':', &name) ? function_find(name) : NULL;
    if (!call->function) {
        return fail(call->error, ERROR_INTERNAL, "No function '%.*s'", SLICE_FORMAT(name));
    }
    call->count = duckdb_data_chunk_get_column_count(input) - FIRST_ARGUMENT;
    batch->arguments = arena_array(call->arena, BatchColumn, call->count);
    for (size_t i = 0; i < call->count; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(input, FIRST_ARGUMENT + i);
        batch->arguments[i] = shaped_column(vector, shapes, i + 1);
    }
    batch->result = shaped_column(output, shapes, 0);
    call->kind = batch_is_listed(&batch->result) ? VALUE_BYTES : batch->result.kind;
    call->scale = batch->result.scale;
    call->precision = precision_of(output);
    return true;
}

static void compute_rows(BatchCall *batch) {
    Call *call = &batch->call;
    Value *values = arena_array(call->arena, Value, call->count);
    call->arguments = values;
    size_t bytes = 0;
    Buffer **items = arena_array(call->arena, Buffer *, call->count);
    for (size_t i = 0; i < call->count; i++) {
        items[i] = batch_is_listed(&batch->arguments[i]) ? buffer_create(call->arena) : NULL;
    }
    bool gives_items = batch_is_listed(&batch->result);
    for (size_t row = 0; row < batch->rows && call->error->code == ERROR_NONE; row++) {
        for (size_t i = 0; i < call->count; i++) {
            values[i] = items[i] ? batch_get_items(&batch->arguments[i], row, items[i])
                                 : batch_get(&batch->arguments[i], row);
        }
        Value result = function_evaluate(call);
        bytes += result.kind == VALUE_TEXT || result.kind == VALUE_BYTES ? result.bytes.length : 0;
        if (bytes > MAX_BATCH_BYTES) {
            result = call_fail(call, ERROR_OUT_OF_MEMORY,
                               "The results of %s() take over 1 GB in "
                               "one batch of rows. Make them shorter",
                               call->function->name);
        }
        if (gives_items && result.kind != VALUE_NULL) {
            batch_set_items(&batch->result, row, call_items(result));
        } else {
            batch_set(&batch->result, row, result);
        }
    }
}

/* What one thread keeps for one use of a function. */
typedef struct Use {
    const Cancel *cancel; /* of the connection that runs it */
    uint64_t lasting;
} Use;

static void run(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
                bool strict) {
    Error error;
    error.code = ERROR_NONE;
    Buffer buffer = {0};
    Use *use = duckdb_scalar_function_get_state(info);
    BatchCall batch = {.call = {.buffer = &buffer,
                                .arena = arena_create(),
                                .lasting = &use->lasting,
                                .cancel = use->cancel,
                                .strict = strict,
                                .error = &error},
                       .rows = duckdb_data_chunk_get_size(input)};
    if (batch.rows > 0 && prepare(&batch, input, output)) {
        if (!batch.call.function->evaluate) {
            batch_write_nested_json(&batch);
        } else if (!batch_compute_arithmetic(&batch)) {
            compute_rows(&batch);
        }
    }
    if (error.code != ERROR_NONE) {
        duckdb_scalar_function_set_error(info, db_error_text(&error).text);
    }
    buffer_release(&buffer);
    arena_destroy(batch.call.arena);
}

static void run_leniently(duckdb_function_info info, duckdb_data_chunk input,
                          duckdb_vector output) {
    run(info, input, output, false);
}

static void run_strictly(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    run(info, input, output, true);
}

static void start_use(duckdb_init_info info) {
    duckdb_client_context context = NULL;
    duckdb_scalar_function_init_get_client_context(info, &context);
    const Cancel *cancel = db_cancel_of(duckdb_scalar_function_init_get_extra_info(info),
                                        duckdb_client_context_get_connection_id(context));
    Use *use = memory_allocate(sizeof *use);
    use->cancel = cancel;
    duckdb_scalar_function_init_set_state(info, use, free);
    duckdb_destroy_client_context(&context);
}

static bool register_function(DbDatabase *database, DbConnection *connection, const char *name,
                              duckdb_scalar_function_t body, bool is_volatile) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type any = duckdb_create_logical_type(DUCKDB_TYPE_ANY);
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_scalar_function_set_name(function, name);
    duckdb_scalar_function_add_parameter(function, any);
    duckdb_scalar_function_add_parameter(function, text);
    duckdb_scalar_function_set_varargs(function, any);
    duckdb_scalar_function_set_return_type(function, text);
    db_return_type_of_first_argument(function);
    duckdb_scalar_function_set_special_handling(function);
    if (is_volatile) {
        duckdb_scalar_function_set_volatile(function);
    }
    duckdb_scalar_function_set_extra_info(function, database, NULL);
    duckdb_scalar_function_set_init(function, start_use);
    duckdb_scalar_function_set_function(function, body);
    duckdb_state state =
        duckdb_register_scalar_function(db_connection_handle(connection), function);
    duckdb_destroy_logical_type(&any);
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_scalar_function(&function);
    return state == DuckDBSuccess;
}

bool engine_register_functions(DbDatabase *database, Error *error) {
    DbConnection *connection = db_connect(database, NULL, error);
    if (!connection) {
        return false;
    }
    bool registered = register_function(database, connection, "tarn", run_leniently, false) &&
                      register_function(database, connection, "tarn_strict", run_strictly, false) &&
                      register_function(database, connection, "tarn_volatile", run_leniently, true);
    registered = registered && engine_register_partition_function(connection, error);
    db_disconnect(connection);
    return registered || fail(error, ERROR_INTERNAL, "DuckDB refused Tarn's functions");
}
