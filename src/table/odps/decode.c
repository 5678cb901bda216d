/* Records to rows. */
#include "base/calendar.h"
#include "base/cursor.h"
#include "table/odps/records.h"
#include "table/odps/values.h"

enum {
    NANOS_PER_MICRO = 1000,
    MICROS_PER_MILLI = 1000,
};
/* Some 280,000 years, so that any offset can be added. */
#define MICROS_LIMIT INT64_C(9000000000000000000)

typedef struct Reading {
    Cursor input;
    Buffer *summed;
    Arena *scratch;
    bool is_damaged;
    bool is_misfit; /* some value is, which counts only once the checksum holds */
} Reading;

/* The host is little-endian, as the checksum's input is. */
static inline void sum(Reading *reading, const void *bytes, size_t size) {
    Buffer *summed = reading->summed;
    if (summed->capacity - summed->length <= size) {
        buffer_reserve(summed, size);
    }
    memcpy(summed->data + summed->length, bytes, size);
    summed->length += size;
}

static inline int64_t read_long(Reading *reading) {
    int64_t value = cursor_zigzag(&reading->input);
    sum(reading, &value, sizeof value);
    return value;
}

static inline Slice read_bytes(Reading *reading, uint64_t size) {
    Slice bytes = cursor_take(&reading->input, size);
    sum(reading, bytes.data, bytes.length);
    return bytes;
}

static bool read_time(Reading *reading, const Type *source, Value *value) {
    Int128 micros = read_long(reading);
    if (record_is_millis(source)) {
        micros *= MICROS_PER_MILLI;
    } else {
        int32_t nanos = (int32_t)cursor_zigzag(&reading->input);
        sum(reading, &nanos, sizeof nanos);
        micros = micros * MICROS_PER_SECOND + floor_divide(nanos, NANOS_PER_MICRO);
    }
    value->integer = (int64_t)micros;
    return micros > -MICROS_LIMIT && micros < MICROS_LIMIT;
}

static Slice read_string(Reading *reading, const Type *source, const Type *shown) {
    Slice bytes = read_bytes(reading, cursor_varint(&reading->input));
    while (source->kind == TYPE_CHAR && bytes.length > 0 && bytes.data[bytes.length - 1] == ' ') {
        bytes.length--;
    }
    static const Type any_text = {.kind = TYPE_TEXT};
    return shown->kind >= TYPE_BINARY ? bytes
                                      : builder_fit_text(reading->scratch, &any_text, bytes);
}

/* False if it does not fit. */
static bool read_scalar(Reading *reading, const Type *source, const Type *shown, Value *value) {
    float single = 0;
    Slice bytes = {0};
    switch (source->kind) {
    case TYPE_BOOLEAN:
        value->integer = cursor_varint(&reading->input) != 0;
        sum(reading, &value->integer, 1);
        return true;
    case TYPE_FLOAT:
        bytes = read_bytes(reading, sizeof single);
        memcpy(&single, bytes.data, bytes.length);
        value->real = single;
        return true;
    case TYPE_DOUBLE:
        bytes = read_bytes(reading, sizeof value->real);
        memcpy(&value->real, bytes.data, bytes.length);
        return true;
    case TYPE_DECIMAL:
        return odps_parse_decimal(read_bytes(reading, cursor_varint(&reading->input)), value);
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return read_time(reading, source, value);
    default:
        if (source->kind >= TYPE_CHAR) {
            value->bytes = read_string(reading, source, shown);
        } else {
            value->integer = read_long(reading);
        }
        return true;
    }
}

static void read_value(Reading *reading, const Type *source, Builder *builder, size_t row);

static void read_part(Reading *reading, const Type *source, Builder *builder, size_t row) {
    if (cursor_byte(&reading->input) != 0) {
        builder_set_null(builder, row);
    } else if (!reading->input.failed) {
        read_value(reading, source, builder, row);
    }
}

/* A map is the array of its keys, and then that of its values. */
static void read_list(Reading *reading, const Type *source, Builder *builder, size_t row) {
    Cursor *input = &reading->input;
    uint64_t count = cursor_varint(input);
    size_t first = builder->item_count;
    builder_open_list(builder, row);
    if (count > input->remaining) {
        cursor_fail(input);
    }
    for (size_t i = 0, item = 0; i < count && !input->failed; i++) {
        if (!builder_add_item(builder, row, &item, &(Error){0})) {
            reading->is_damaged = true;
            cursor_fail(input);
        }
    }
    for (size_t part = 0; part < source->fields.count; part++) {
        if (part > 0 && cursor_varint(input) != count && !input->failed) {
            reading->is_damaged = true;
            cursor_fail(input);
        }
        for (size_t i = 0; i < count && !input->failed; i++) {
            read_part(reading, &source->fields.items[part].type, &builder->children[part],
                      first + i);
        }
    }
}

static void read_value(Reading *reading, const Type *source, Builder *builder, size_t row) {
    Value value = {0};
    if (source->kind == TYPE_STRUCT) {
        for (size_t i = 0; i < source->fields.count; i++) {
            read_part(reading, &source->fields.items[i].type, &builder->children[i], row);
        }
    } else if (source->kind == TYPE_ARRAY || source->kind == TYPE_MAP) {
        read_list(reading, source, builder, row);
    } else if (read_scalar(reading, source, &builder->type, &value) &&
               odps_fit_value(&value, &builder->type)) {
        builder_set(builder, row, &value);
    } else {
        reading->is_misfit = true;
    }
}

static uint64_t read_field_number(Reading *reading) {
    return cursor_varint(&reading->input) >> WIRE_TYPE_BITS;
}

static uint32_t check_sum(Reading *reading, uint32_t computed) {
    uint32_t stated = (uint32_t)cursor_varint(&reading->input);
    reading->is_damaged = reading->is_damaged || (stated != computed && !reading->input.failed);
    return computed;
}

static uint32_t check_record(Reading *reading) {
    return check_sum(reading, record_crc(0, reading->summed->data, reading->summed->length));
}

static void read_trailer(Reading *reading, const RecordTally *tally) {
    bool is_sound = (uint64_t)cursor_zigzag(&reading->input) == tally->count;
    uint32_t number = (uint32_t)read_field_number(reading);
    if (number != STREAM_CHECKSUM) {
        sum(reading, &number, sizeof number);
        read_bytes(reading, cursor_varint(&reading->input));
        is_sound = read_field_number(reading) == METRICS_END && is_sound;
        check_record(reading);
        is_sound = read_field_number(reading) == STREAM_CHECKSUM && is_sound;
    }
    check_sum(reading, record_stream_checksum(tally));
    reading->is_damaged = reading->is_damaged || (!is_sound && !reading->input.failed);
}

/* Returns the name of the first column with a value that does not fit, or NULL. Fields ascend, and
 * those that are left out are NULL. */
static const char *read_fields(Reading *reading, RecordDecoder *decoder, size_t row) {
    const char *misfit = NULL;
    uint64_t number = 0;
    for (uint32_t next = 1; !reading->input.failed; next++) {
        next = record_take_shortcuts(decoder, &reading->input, next, row);
        number = read_field_number(reading);
        for (; next <= decoder->sources.count && next != number && !reading->input.failed; next++) {
            builder_set_null(&decoder->builders[next - 1], row);
        }
        if (next > decoder->sources.count || reading->input.failed) {
            break;
        }
        const Field *source = &decoder->sources.items[next - 1];
        sum(reading, &next, sizeof next);
        read_value(reading, &source->type, &decoder->builders[next - 1], row);
        misfit = !misfit && reading->is_misfit ? source->name : misfit;
    }
    reading->is_damaged = reading->is_damaged || (number != RECORD_END && !reading->input.failed);
    return misfit;
}

RecordStatus record_decode(RecordDecoder *decoder, Slice *input, size_t row, Error *error) {
    RecordTally *tally = &decoder->tally;
    Reading reading = {
        .input = cursor_over(*input), .summed = &tally->summed, .scratch = decoder->scratch};
    tally->summed.length = 0;
    Cursor after_tag = reading.input;
    uint64_t number = cursor_varint(&after_tag) >> WIRE_TYPE_BITS;
    const char *misfit = NULL;
    uint32_t checksum = 0;
    if (number == STREAM_COUNT) {
        reading.input = after_tag;
        read_trailer(&reading, tally);
    } else {
        misfit = read_fields(&reading, decoder, row);
        checksum = check_record(&reading);
    }
    if (reading.is_damaged) {
        error_set(error, ERROR_ODPS, "the download is damaged: it does not match its checksum");
        return RECORD_FAILED;
    }
    if (reading.input.failed) {
        return RECORD_INCOMPLETE;
    }
    if (misfit) {
        error_set(error, ERROR_ODPS_TYPE_MISMATCH,
                  "column '%s' cannot hold one of MaxCompute's values exactly; define it with a "
                  "wider type",
                  misfit);
        return RECORD_FAILED;
    }
    *input = (Slice){(const char *)reading.input.next, reading.input.remaining};
    if (number == STREAM_COUNT) {
        return RECORD_STREAM_ENDED;
    }
    record_count(tally, checksum);
    return RECORD_READ;
}
