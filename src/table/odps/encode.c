/* Rows to records. */
#include "base/calendar.h"
#include "db/bridge/vector.h"
#include "table/odps/records.h"
#include "table/odps/values.h"

enum {
    NANOS_PER_MICRO = 1000,
    MICROS_PER_MILLI = 1000,
};

typedef struct Writing {
    Buffer *stream;
    Buffer *summed;
} Writing;

RecordField record_field(Arena *arena, uint32_t number, Field source, duckdb_vector vector) {
    db_vector_flatten(vector);
    RecordField field = {.number = number, .source = source, .column = batch_column(vector)};
    TypeKind kind = source.type.kind;
    size_t count = type_is_nested(source.type) ? source.type.fields.count : 0;
    if (kind == TYPE_ARRAY || kind == TYPE_MAP) {
        vector = duckdb_list_vector_get_child(vector);
        db_vector_flatten(vector);
    }
    field.parts = arena_array(arena, RecordField, count);
    for (size_t i = 0; i < count; i++) {
        field.parts[i] =
            record_field(arena, 0, source.type.fields.items[i],
                         kind == TYPE_ARRAY ? vector : duckdb_struct_vector_get_child(vector, i));
    }
    return field;
}

static void write_tag(Buffer *stream, uint64_t number, uint64_t wire_type) {
    buffer_append_varint(stream, number << WIRE_TYPE_BITS | wire_type);
}

static void write_number(const Writing *writing, int64_t number, size_t summed_size) {
    buffer_append_zigzag(writing->stream, number);
    buffer_append_little_endian(writing->summed, (uint64_t)number, summed_size);
}

static void write_bytes(const Writing *writing, const void *bytes, size_t size) {
    buffer_append(writing->stream, bytes, size);
    buffer_append(writing->summed, bytes, size);
}

static void write_as_text(const Writing *writing, Value value) {
    size_t start = writing->summed->length;
    value_append_text(writing->summed, value, NULL);
    size_t length = writing->summed->length - start;
    buffer_append_varint(writing->stream, length);
    buffer_append(writing->stream, writing->summed->data + start, length);
}

static void write_scalar(const Writing *writing, const Type *source, Value value) {
    if (record_is_millis(source)) {
        write_number(writing, value.integer / MICROS_PER_MILLI, sizeof(int64_t));
    } else if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        write_number(writing, floor_divide(value.integer, MICROS_PER_SECOND), sizeof(int64_t));
        write_number(writing, floor_remainder(value.integer, MICROS_PER_SECOND) * NANOS_PER_MICRO,
                     sizeof(int32_t));
    } else if (value.kind == VALUE_BOOLEAN) {
        write_bytes(writing, &(uint8_t){value.integer != 0}, 1);
    } else if (value.kind == VALUE_FLOAT) {
        write_bytes(writing, &(float){(float)value.real}, sizeof(float));
    } else if (value.kind == VALUE_DOUBLE) {
        write_bytes(writing, &value.real, sizeof(double));
    } else if (value.kind == VALUE_INTEGER || value.kind == VALUE_DATE) {
        write_number(writing, value.integer, sizeof(int64_t));
    } else {
        write_as_text(writing, value);
    }
}

/* False if it does not fit. */
static bool write_value(const Writing *writing, const RecordField *field, size_t row) {
    const Type *source = &field->source.type;
    if (!type_is_nested(*source)) {
        Value value = batch_get(&field->column, row);
        bool fits = odps_fit_value(&value, source);
        if (fits) {
            write_scalar(writing, source, value);
        }
        return fits;
    }
    duckdb_list_entry rows = {.offset = row, .length = 1};
    for (size_t i = 0; i < source->fields.count; i++) {
        if (source->kind != TYPE_STRUCT) {
            rows = ((const duckdb_list_entry *)field->column.data)[row];
            buffer_append_varint(writing->stream, rows.length);
        }
        for (size_t item = rows.offset; item < rows.offset + rows.length; item++) {
            bool is_null = batch_is_null(&field->parts[i].column, item);
            buffer_append_byte(writing->stream, is_null);
            if (!is_null && !write_value(writing, &field->parts[i], item)) {
                return false;
            }
        }
    }
    return true;
}

static uint64_t wire_type_of(const Type *source) {
    if (type_is_floating(*source)) {
        return source->kind == TYPE_FLOAT ? WIRE_FIXED_32 : WIRE_FIXED_64;
    }
    bool is_number = type_is_integer(*source) || source->kind == TYPE_BOOLEAN ||
                     source->kind == TYPE_DATE || record_is_millis(source);
    return is_number ? WIRE_VARINT : WIRE_DELIMITED;
}

bool record_encode(Buffer *stream, RecordTally *tally, const RecordField *fields, size_t count,
                   size_t row, Error *error) {
    Writing writing = {.stream = stream, .summed = &tally->summed};
    tally->summed.length = 0;
    for (size_t i = 0; i < count; i++) {
        const RecordField *field = &fields[i];
        if (batch_is_null(&field->column, row)) {
            continue;
        }
        write_tag(stream, field->number, wire_type_of(&field->source.type));
        buffer_append_little_endian(&tally->summed, field->number, sizeof field->number);
        if (!write_value(&writing, field, row)) {
            return fail(error, ERROR_ODPS_TYPE_MISMATCH,
                        "MaxCompute's column cannot hold a value for '%s' exactly",
                        field->source.name);
        }
    }
    uint32_t checksum = record_crc(0, tally->summed.data, tally->summed.length);
    write_tag(stream, RECORD_END, WIRE_VARINT);
    buffer_append_varint(stream, checksum);
    record_count(tally, checksum);
    return true;
}

void record_end_stream(Buffer *stream, const RecordTally *tally) {
    write_tag(stream, STREAM_COUNT, WIRE_VARINT);
    buffer_append_zigzag(stream, (int64_t)tally->count);
    write_tag(stream, STREAM_CHECKSUM, WIRE_VARINT);
    buffer_append_varint(stream, record_stream_checksum(tally));
}
