#include "server/parameter.h"

#include "base/calendar.h"

#include <math.h>
#include <string.h>

static Value take_integer(Cursor *packet, size_t size, bool is_unsigned) {
    uint64_t bits = cursor_little_endian(packet, size);
    if (is_unsigned) {
        return bits > INT64_MAX ? value_unsigned(bits) : value_integer((int64_t)bits);
    }
    size_t unused = 64 - 8 * size;
    return value_integer((int64_t)(bits << unused) >> unused);
}

static bool take_real(Cursor *packet, WireType type, Value *value, Error *error) {
    union {
        uint64_t bits;
        float single;
        double real;
    } number = {.bits = cursor_little_endian(packet, type == WIRE_FLOAT ? 4 : 8)};
    *value = value_double(type == WIRE_FLOAT ? number.single : number.real);
    return isfinite(value->real) ||
           fail(error, ERROR_BAD_ARGUMENT, "A parameter is infinite or not a number");
}

/* Trailing fields that are zero may be left out, and an exhausted cursor reads as zero. */
static bool take_clock(Cursor *fields, Value *value) {
    int64_t hour = cursor_byte(fields);
    int64_t minute = cursor_byte(fields);
    int64_t second = cursor_byte(fields);
    int64_t micros = (int64_t)cursor_little_endian(fields, 4);
    value->integer += ((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + micros;
    value->scale = micros != 0 ? TIME_MAX_SCALE : 0;
    return (hour < 24 || value->kind == VALUE_TIME) && minute < 60 && second < 60 &&
           micros < MICROS_PER_SECOND;
}

static bool take_date(Cursor *packet, WireType type, Value *value, Error *error) {
    Cursor fields = cursor_over(wire_take_bytes(packet));
    CivilDate date = {.year = (int32_t)cursor_little_endian(&fields, 2)};
    date.month = cursor_byte(&fields);
    date.day = cursor_byte(&fields);
    bool valid = civil_is_valid(date) && date.year <= 9999;
    *value = (Value){.kind = VALUE_DATE, .integer = valid ? days_from_civil(date) : 0};
    if (type != WIRE_DATE) {
        *value = (Value){.kind = VALUE_DATETIME, .integer = value->integer * MICROS_PER_DAY};
        valid = take_clock(&fields, value) && valid;
    }
    return valid || fail(error, ERROR_INCORRECT_VALUE, "A parameter is not a valid date and time");
}

static bool take_time(Cursor *packet, Value *value, Error *error) {
    enum {
        HOURS_LIMIT = 839
    };
    Cursor fields = cursor_over(wire_take_bytes(packet));
    int64_t sign = cursor_byte(&fields) ? -1 : 1;
    int64_t days = (int64_t)cursor_little_endian(&fields, 4);
    *value = (Value){.kind = VALUE_TIME, .integer = MINIMUM(days, HOURS_LIMIT) * MICROS_PER_DAY};
    bool valid = take_clock(&fields, value) && value->integer < HOURS_LIMIT * MICROS_PER_HOUR;
    value->integer *= sign;
    return valid || fail(error, ERROR_INCORRECT_VALUE, "A parameter is not a valid time");
}

static bool take_decimal(Cursor *packet, Value *value, Error *error) {
    Slice text = wire_take_bytes(packet);
    const char *point = memchr(text.data, '.', text.length);
    size_t scale = point ? text.length - (size_t)(point - text.data) - 1 : 0;
    bool plain = !memchr(text.data, 'e', text.length) && !memchr(text.data, 'E', text.length);
    if (plain && scale <= DECIMAL_MAX_PRECISION &&
        value_parse(text, type_decimal(DECIMAL_MAX_PRECISION, (int)scale), value)) {
        return true;
    }
    return fail(error, ERROR_INCORRECT_VALUE,
                "The parameter '%.*s' is not a plain decimal of at most %d digits",
                SLICE_FORMAT(text), DECIMAL_MAX_PRECISION);
}

Value parameter_from_bytes(ParameterType type, Slice bytes) {
    /* Some drivers send byte arrays under a string type. */
    bool is_blob = type.type >= WIRE_TINY_BLOB && type.type <= WIRE_BLOB;
    return is_blob || !utf8_is_valid(bytes) ? value_bytes(bytes) : value_text_slice(bytes);
}

bool parameter_take(Cursor *packet, ParameterType type, Value *value, Error *error) {
    size_t size = wire_integer_size(type.type);
    switch (type.type) {
    case WIRE_NULL:
        *value = (Value){0};
        return true;
    case WIRE_FLOAT:
    case WIRE_DOUBLE:
        return take_real(packet, type.type, value, error);
    case WIRE_DATE:
    case WIRE_DATETIME:
    case WIRE_TIMESTAMP:
        return take_date(packet, type.type, value, error);
    case WIRE_TIME:
        return take_time(packet, value, error);
    case WIRE_DECIMAL:
    case WIRE_NEWDECIMAL:
        return take_decimal(packet, value, error);
    default:
        *value = size > 0 ? take_integer(packet, size, type.is_unsigned)
                          : parameter_from_bytes(type, wire_take_bytes(packet));
        return true;
    }
}
