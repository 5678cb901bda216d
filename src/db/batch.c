#include "db/batch.h"

#include "db/form.h"

static ValueKind kind_in(duckdb_type id) {
    switch (id) {
    case DUCKDB_TYPE_BOOLEAN:
        return VALUE_BOOLEAN;
    case DUCKDB_TYPE_TINYINT:
    case DUCKDB_TYPE_SMALLINT:
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_BIGINT:
        return VALUE_INTEGER;
    case DUCKDB_TYPE_UTINYINT:
    case DUCKDB_TYPE_USMALLINT:
    case DUCKDB_TYPE_UINTEGER:
    case DUCKDB_TYPE_UBIGINT:
        return VALUE_UNSIGNED;
    case DUCKDB_TYPE_FLOAT:
        return VALUE_FLOAT;
    case DUCKDB_TYPE_DOUBLE:
        return VALUE_DOUBLE;
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_DECIMAL:
        return VALUE_DECIMAL;
    case DUCKDB_TYPE_DATE:
        return VALUE_DATE;
    case DUCKDB_TYPE_TIMESTAMP:
        return VALUE_DATETIME;
    case DUCKDB_TYPE_TIMESTAMP_TZ:
        return VALUE_TIMESTAMP;
    case DUCKDB_TYPE_VARCHAR:
        return VALUE_TEXT;
    case DUCKDB_TYPE_BLOB:
        return VALUE_BYTES;
    default:
        return VALUE_NULL;
    }
}

BatchColumn batch_column(duckdb_vector vector) {
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    BatchColumn column = {.vector = vector,
                          .storage = duckdb_get_type_id(type),
                          .validity = duckdb_vector_get_validity(vector)};
    column.kind = kind_in(column.storage);
    if (column.storage != DUCKDB_TYPE_STRUCT) {
        column.data = duckdb_vector_get_data(vector);
    }
    if (column.storage == DUCKDB_TYPE_DECIMAL) {
        column.storage = duckdb_decimal_internal_type(type);
        column.scale = duckdb_decimal_scale(type);
    } else if (column.kind == VALUE_DATETIME || column.kind == VALUE_TIMESTAMP) {
        column.scale = TIME_MAX_SCALE;
    }
    duckdb_destroy_logical_type(&type);
    return column;
}

bool batch_column_as(duckdb_vector vector, Type type, BatchColumn *column) {
    *column = batch_column(vector);
    if (type.kind == TYPE_DECIMAL) {
        return column->kind == VALUE_DECIMAL && column->scale == type.scale;
    }
    bool fits = column->kind != VALUE_DECIMAL && column->storage == db_form(type).id;
    column->kind = value_kind_of(type);
    column->scale = type.scale;
    return fits || type.kind == TYPE_NULL;
}

static Int128 get_integer(const BatchColumn *column, size_t row) {
    switch (column->storage) {
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_UTINYINT:
        return ((const uint8_t *)column->data)[row];
    case DUCKDB_TYPE_TINYINT:
        return ((const int8_t *)column->data)[row];
    case DUCKDB_TYPE_SMALLINT:
        return ((const int16_t *)column->data)[row];
    case DUCKDB_TYPE_USMALLINT:
        return ((const uint16_t *)column->data)[row];
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_DATE:
        return ((const int32_t *)column->data)[row];
    case DUCKDB_TYPE_UINTEGER:
        return ((const uint32_t *)column->data)[row];
    case DUCKDB_TYPE_HUGEINT: {
        duckdb_hugeint halves = ((const duckdb_hugeint *)column->data)[row];
        return (Int128)((UInt128)halves.upper << 64 | halves.lower);
    }
    default:
        return ((const int64_t *)column->data)[row];
    }
}

static Slice get_string(const BatchColumn *column, size_t row) {
    const duckdb_string_t *string = (const duckdb_string_t *)column->data + row;
    size_t length = string->value.inlined.length;
    bool inlined = length <= sizeof string->value.inlined.inlined;
    return (Slice){inlined ? string->value.inlined.inlined : string->value.pointer.ptr, length};
}

Value batch_get(const BatchColumn *column, size_t row) {
    if (column->kind == VALUE_NULL || batch_is_null(column, row)) {
        return (Value){0};
    }
    Value value = {.kind = column->kind, .scale = column->scale};
    switch (column->kind) {
    case VALUE_FLOAT:
        value.real = ((const float *)column->data)[row];
        break;
    case VALUE_DOUBLE:
        value.real = ((const double *)column->data)[row];
        break;
    case VALUE_DECIMAL:
        value.unscaled = get_integer(column, row);
        break;
    case VALUE_TEXT:
    case VALUE_BYTES:
        value.bytes = get_string(column, row);
        break;
    default:
        value.integer = (int64_t)get_integer(column, row);
    }
    return value;
}

static duckdb_hugeint to_hugeint(Int128 number) {
    return (duckdb_hugeint){.lower = (uint64_t)number, .upper = (int64_t)(number >> 64)};
}

static void set_integer(BatchColumn *column, size_t row, Int128 number) {
    switch (column->storage) {
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_TINYINT:
    case DUCKDB_TYPE_UTINYINT:
        ((uint8_t *)column->data)[row] = (uint8_t)number;
        break;
    case DUCKDB_TYPE_SMALLINT:
    case DUCKDB_TYPE_USMALLINT:
        ((uint16_t *)column->data)[row] = (uint16_t)number;
        break;
    case DUCKDB_TYPE_INTEGER:
    case DUCKDB_TYPE_UINTEGER:
    case DUCKDB_TYPE_DATE:
        ((uint32_t *)column->data)[row] = (uint32_t)number;
        break;
    case DUCKDB_TYPE_HUGEINT:
        ((duckdb_hugeint *)column->data)[row] = to_hugeint(number);
        break;
    default:
        ((uint64_t *)column->data)[row] = (uint64_t)number;
    }
}

static void set_null(BatchColumn *column, size_t row) {
    if (!column->validity) {
        duckdb_vector_ensure_validity_writable(column->vector);
        column->validity = duckdb_vector_get_validity(column->vector);
    }
    duckdb_validity_set_row_invalid(column->validity, row);
    if (column->storage != DUCKDB_TYPE_STRUCT) {
        return;
    }
    duckdb_logical_type type = duckdb_vector_get_column_type(column->vector);
    for (idx_t i = 0; i < duckdb_struct_type_child_count(type); i++) {
        BatchColumn child = batch_column(duckdb_struct_vector_get_child(column->vector, i));
        set_null(&child, row);
    }
    duckdb_destroy_logical_type(&type);
}

void batch_set(BatchColumn *column, size_t row, Value value) {
    if (column->validity) {
        column->validity[row / 64] |= UINT64_C(1) << (row % 64);
    }
    switch (value.kind) {
    case VALUE_NULL:
        set_null(column, row);
        break;
    case VALUE_FLOAT:
        ((float *)column->data)[row] = (float)value.real;
        break;
    case VALUE_DOUBLE:
        ((double *)column->data)[row] = value.real;
        break;
    case VALUE_DECIMAL:
        set_integer(column, row, value.unscaled);
        break;
    case VALUE_TEXT:
    case VALUE_BYTES:
        duckdb_unsafe_vector_assign_string_element_len(
            column->vector, row, value.bytes.data ? value.bytes.data : "", value.bytes.length);
        break;
    default:
        set_integer(column, row, value.integer);
    }
}

static duckdb_logical_type nested_logical_type(Type type) {
    Arena *arena = arena_create();
    size_t count = type.fields.count;
    duckdb_logical_type *children = arena_array(arena, duckdb_logical_type, count);
    const char **names = arena_array(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        children[i] = db_logical_type(type.fields.items[i].type);
        names[i] = type.fields.items[i].name;
    }
    duckdb_logical_type nested = NULL;
    if (type.kind == TYPE_ARRAY) {
        nested = duckdb_create_list_type(children[0]);
    } else if (type.kind == TYPE_MAP) {
        nested = duckdb_create_map_type(children[0], children[1]);
    } else {
        nested = duckdb_create_struct_type(children, names, count);
    }
    for (size_t i = 0; i < count; i++) {
        duckdb_destroy_logical_type(&children[i]);
    }
    arena_destroy(arena);
    return nested;
}

duckdb_logical_type db_logical_type(Type type) {
    if (type.kind == TYPE_DECIMAL) {
        return duckdb_create_decimal_type(type.precision, type.scale);
    }
    return type_is_nested(type) ? nested_logical_type(type)
                                : duckdb_create_logical_type(db_form(type).id);
}

static duckdb_value text_value(Slice text) {
    Buffer clean = {0};
    buffer_append_as_utf8(&clean, text);
    duckdb_value value = duckdb_create_varchar_length(buffer_slice(&clean).data, clean.length);
    buffer_release(&clean);
    return value;
}

duckdb_value db_value(Value value) {
    switch (value.kind) {
    case VALUE_BOOLEAN:
        return duckdb_create_bool(value.integer);
    case VALUE_INTEGER:
    case VALUE_TIME:
        return duckdb_create_int64(value.integer);
    case VALUE_UNSIGNED:
        return duckdb_create_uint64(value.natural);
    case VALUE_FLOAT:
        return duckdb_create_float((float)value.real);
    case VALUE_DOUBLE:
        return duckdb_create_double(value.real);
    case VALUE_DECIMAL:
        return duckdb_create_decimal((duckdb_decimal){.width = value_type(value).precision,
                                                      .scale = value.scale,
                                                      .value = to_hugeint(value.unscaled)});
    case VALUE_DATE:
        return duckdb_create_date((duckdb_date){(int32_t)value.integer});
    case VALUE_DATETIME:
        return duckdb_create_timestamp((duckdb_timestamp){value.integer});
    case VALUE_TIMESTAMP:
        return duckdb_create_timestamp_tz((duckdb_timestamp){value.integer});
    case VALUE_TEXT:
        return text_value(value.bytes);
    case VALUE_BYTES:
        return duckdb_create_blob((const uint8_t *)value.bytes.data, value.bytes.length);
    default:
        return duckdb_create_null_value();
    }
}

static void destroy_batch(void *object) {
    duckdb_data_chunk batch = object;
    duckdb_destroy_data_chunk(&batch);
}

duckdb_data_chunk batch_create(Arena *arena, const Field *columns, size_t count) {
    duckdb_logical_type *forms = arena_array(arena, duckdb_logical_type, count);
    for (size_t i = 0; i < count; i++) {
        forms[i] = db_logical_type(columns[i].type);
    }
    duckdb_data_chunk batch = duckdb_create_data_chunk(forms, count);
    for (size_t i = 0; i < count; i++) {
        duckdb_destroy_logical_type(&forms[i]);
    }
    arena_defer(arena, destroy_batch, batch);
    return batch;
}
