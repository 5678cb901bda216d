#include "server/row.h"

#include "base/calendar.h"
#include "server/column.h"

#include <string.h>

static void append_text_cell(Buffer *packet, const Type *type, Value value, const TimeZone *zone) {
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        wire_append_bytes(packet, value.bytes);
        return;
    }
    /* Any other value is short enough for a length of one byte. */
    size_t start = packet->length;
    buffer_append_byte(packet, 0);
    if (type->kind == TYPE_BIT) {
        buffer_append_big_endian(packet, value.natural, (MAXIMUM(type->length, 1) + 7) / 8);
    } else if (type->kind == TYPE_YEAR) {
        buffer_printf(packet, "%04d", (int)value.integer);
    } else {
        value_append_text(packet, value, zone);
    }
    packet->data[start] = (char)(packet->length - start - 1);
}

void row_append_text(Buffer *packet, const ResultColumns *columns, const Value *values,
                     const TimeZone *zone) {
    for (size_t i = 0; i < columns->count; i++) {
        if (values[i].kind == VALUE_NULL) {
            buffer_append_byte(packet, REPLY_NULL_CELL);
        } else {
            append_text_cell(packet, &columns->items[i].type, values[i], zone);
        }
    }
}

static void append_clock(Buffer *packet, int64_t micros_of_day) {
    buffer_append_byte(packet, (uint8_t)(micros_of_day / MICROS_PER_HOUR));
    buffer_append_byte(packet, (uint8_t)(micros_of_day / MICROS_PER_MINUTE % 60));
    buffer_append_byte(packet, (uint8_t)(micros_of_day / MICROS_PER_SECOND % 60));
    buffer_append_little_endian(packet, (uint64_t)(micros_of_day % MICROS_PER_SECOND), 4);
}

static void append_time(Buffer *packet, int64_t micros) {
    int64_t magnitude = micros < 0 ? -micros : micros;
    buffer_append_byte(packet, 12);
    buffer_append_byte(packet, micros < 0);
    buffer_append_little_endian(packet, (uint64_t)(magnitude / MICROS_PER_DAY), 4);
    append_clock(packet, magnitude % MICROS_PER_DAY);
}

static bool append_date(Buffer *packet, Value value, const TimeZone *zone, Error *error) {
    bool has_clock = value.kind != VALUE_DATE;
    int64_t time =
        value.kind == VALUE_TIMESTAMP ? time_zone_to_local(zone, value.integer) : value.integer;
    CivilDate date =
        civil_from_days((int32_t)(has_clock ? floor_divide(time, MICROS_PER_DAY) : time));
    if (date.year < 0 || date.year > UINT16_MAX) {
        return fail(error, ERROR_OUT_OF_RANGE,
                    "A prepared statement cannot return the year %d. Cast the value to CHAR",
                    date.year);
    }
    buffer_append_byte(packet, has_clock ? 11 : 4);
    buffer_append_little_endian(packet, (uint64_t)date.year, 2);
    buffer_append_byte(packet, (uint8_t)date.month);
    buffer_append_byte(packet, (uint8_t)date.day);
    if (has_clock) {
        append_clock(packet, floor_remainder(time, MICROS_PER_DAY));
    }
    return true;
}

static bool append_binary_cell(Buffer *packet, const Type *type, Value value, const TimeZone *zone,
                               Error *error) {
    WireType wire_type = column_wire_type(*type);
    if (wire_integer_size(wire_type) > 0) {
        buffer_append_little_endian(packet, value.natural, wire_integer_size(wire_type));
    } else if (wire_type == WIRE_FLOAT) {
        buffer_append(packet, &(float){(float)value.real}, sizeof(float));
    } else if (wire_type == WIRE_DOUBLE) {
        buffer_append(packet, &value.real, sizeof(double));
    } else if (wire_type == WIRE_TIME) {
        append_time(packet, value.integer);
    } else if (type_is_temporal(*type)) {
        return append_date(packet, value, zone, error);
    } else {
        append_text_cell(packet, type, value, zone);
    }
    return true;
}

bool row_append_binary(Buffer *packet, const ResultColumns *columns, const Value *values,
                       const TimeZone *zone, Error *error) {
    enum {
        RESERVED_BITS = 2
    };
    buffer_append_byte(packet, REPLY_OK);
    size_t null_bits = packet->length;
    size_t size = (columns->count + RESERVED_BITS + 7) / 8;
    memset(buffer_reserve(packet, size), 0, size);
    packet->length += size;
    for (size_t i = 0; i < columns->count; i++) {
        size_t bit = i + RESERVED_BITS;
        if (values[i].kind == VALUE_NULL) {
            ((uint8_t *)packet->data)[null_bits + bit / 8] |= (uint8_t)(1 << bit % 8);
        } else if (!append_binary_cell(packet, &columns->items[i].type, values[i], zone, error)) {
            return false;
        }
    }
    return true;
}
