/* Values of fixed size: booleans, numbers, dates and times. */
#include "base/calendar.h"
#include "base/cursor.h"
#include "format/orc/column.h"
#include "format/rebase.h"

#include <string.h>

enum {
    LONGEST_DECIMAL = 19, /* in bytes, as a varint */
    INT64_DIGITS = 18,
    NANOS_PER_SECOND = 1000000000,
    NANOS_PER_MILLI = 1000000,
    NANOS_PER_MICRO = 1000,
};
/* Times count seconds from the start of 2015. */
#define EPOCH (16436 * MICROS_PER_DAY)
/* Some 280,000 years: their microseconds fit, with room for any offset. */
#define SECONDS_LIMIT INT64_C(9000000000000)

size_t orc_value_size(const OrcColumn *column) {
    int digits = column->type.precision;
    switch (column->kind) {
    case ORC_BOOLEAN:
    case ORC_BYTE:
        return 1;
    case ORC_SHORT:
        return 2;
    case ORC_INT:
    case ORC_FLOAT:
    case ORC_DATE:
        return 4;
    case ORC_DECIMAL:
        return digits <= 4 ? 2 : digits <= 9 ? 4 : digits <= INT64_DIGITS ? 8 : 16;
    default:
        return 8;
    }
}

static bool read_booleans(OrcColumn *column, size_t count, bool *output, Error *error) {
    uint64_t bits[BATCH_CAPACITY / 64];
    if (!orc_bits_take(column->booleans, count, bits, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        output[i] = mask_has(bits, i);
    }
    return true;
}

static bool copy_taken(const uint8_t *taken, size_t size, void *output) {
    if (taken) {
        memcpy(output, taken, size);
    }
    return taken != NULL;
}

static bool read_integers(OrcColumn *column, size_t count, void *output, Error *error) {
    const uint64_t *values = orc_integers_take(column->integers, count, error);
    return values && (orc_narrow(values, count, orc_value_size(column), output) ||
                      orc_column_fail(column, "a number too large for its type", error));
}

static bool read_dates(OrcColumn *column, size_t count, int32_t *days, Error *error) {
    if (!read_integers(column, count, days, error)) {
        return false;
    }
    int any_julian = 0;
    for (size_t i = 0; i < count; i++) {
        any_julian |= days[i] < GREGORIAN_FIRST_DAY;
    }
    for (size_t i = 0; any_julian && column->stripe->file->tail->is_hybrid && i < count; i++) {
        days[i] = rebase_julian_days(days[i]);
    }
    return true;
}

/* The low three bits say how many trailing zeros were dropped. Some writers store a negative
 * fraction for a time before 1970. */
static bool decode_nanoseconds(uint64_t stored, int64_t *nanos) {
    static const int64_t factors[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return !__builtin_mul_overflow((int64_t)stored >> 3, factors[stored & 7], nanos) &&
           *nanos > -NANOS_PER_SECOND && *nanos < NANOS_PER_SECOND;
}

/* A timestamp is stored as an instant, and means what the writer's clock showed then. */
static void to_wall_clock(const OrcColumn *column, size_t count, int64_t *times) {
    const TimeZone *zone = column->stripe->zone;
    bool is_java = column->stripe->file->tail->footer->writer == ORC_WRITER_JAVA;
    if (time_zone_is_utc(zone)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        times[i] +=
            is_java ? time_zone_legacy_offset(zone, times[i]) : time_zone_offset(zone, times[i]);
    }
}

static bool read_times(OrcColumn *column, size_t count, int64_t *times, Error *error) {
    const uint64_t *stored = orc_integers_take(column->integers, count, error);
    const uint64_t *fractions =
        stored ? orc_integers_take(column->nanoseconds, count, error) : NULL;
    if (!fractions) {
        return false;
    }
    bool is_local = column->kind == ORC_TIMESTAMP;
    int64_t epoch = is_local ? time_zone_to_instant(column->stripe->zone, EPOCH) : EPOCH;
    for (size_t i = 0; i < count; i++) {
        int64_t seconds = (int64_t)stored[i];
        int64_t nanos = 0;
        if (seconds < -SECONDS_LIMIT || seconds > SECONDS_LIMIT ||
            !decode_nanoseconds(fractions[i], &nanos)) {
            return orc_column_fail(column, "a time that is out of range", error);
        }
        seconds += epoch / MICROS_PER_SECOND;
        /* Writers divide milliseconds by 1000, which rounds a time before 1970 up. */
        seconds -= seconds < 0 && nanos >= NANOS_PER_MILLI;
        times[i] = seconds * MICROS_PER_SECOND + floor_divide(nanos, NANOS_PER_MICRO);
    }
    if (is_local) {
        to_wall_clock(column, count, times);
    }
    for (size_t i = 0; column->stripe->file->tail->is_hybrid && i < count; i++) {
        if (times[i] < GREGORIAN_FIRST_DAY * MICROS_PER_DAY) {
            times[i] = rebase_julian_micros(times[i]);
        }
    }
    return true;
}

static bool take_wide_varint(OrcStream *stream, Int128 *value) {
    Cursor cursor = {.next = stream->next, .remaining = orc_stream_available(stream)};
    UInt128 stored = 0;
    for (unsigned shift = 0; shift < 128; shift += 7) {
        uint8_t byte = cursor_byte(&cursor);
        UInt128 group = byte & 0x7F;
        if (cursor.failed || group << shift >> shift != group) {
            return false;
        }
        stored |= group << shift;
        if (byte < 0x80) {
            stream->next = cursor.next;
            *value = (Int128)(stored >> 1 ^ -(stored & 1));
            return true;
        }
    }
    return false;
}

static bool fail_decimal(const OrcColumn *column, Error *error) {
    return orc_column_fail(column, "a decimal with more digits than its type", error);
}

/* Each value has a scale of its own: Java's writers drop trailing zeros. */
static bool read_one_decimal(OrcColumn *column, uint64_t stored_scale, Int128 *value,
                             Error *error) {
    if (!take_wide_varint(column->raw, value)) {
        return orc_stream_fail_short(column->raw, error);
    }
    int64_t scale = (int64_t)stored_scale;
    Int128 widest = power_of_ten(DECIMAL_MAX_PRECISION);
    Int128 limit = power_of_ten(column->type.precision);
    if (scale < -DECIMAL_MAX_PRECISION || scale > DECIMAL_MAX_PRECISION || *value <= -widest ||
        *value >= widest) {
        return fail_decimal(column, error);
    }
    bool fits = scale >= 0 || decimal_rescale(*value, 0, (int)-scale, value);
    fits = fits && decimal_rescale(*value, (int)MAXIMUM(scale, 0), column->type.scale, value);
    return (fits && *value > -limit && *value < limit) || fail_decimal(column, error);
}

/* Brings zigzag values to the type's scale. False if any needs more than a multiplication, or does
 * not fit in 18 digits and the type's. */
static bool rescale_short_decimals(Type type, const uint64_t *scales, size_t count,
                                   uint64_t *values) {
    enum {
        TABLE_SIZE = 32
    };
    uint64_t factors[TABLE_SIZE] = {0};
    uint64_t limits[TABLE_SIZE] = {0};
    int digits = MINIMUM(type.precision, INT64_DIGITS);
    for (int shift = 0; shift <= digits; shift++) {
        factors[shift] = (uint64_t)power_of_ten(shift);
        limits[shift] = 2 * (uint64_t)power_of_ten(digits - shift) - 1;
    }
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t shift = MINIMUM(type.scale - scales[i], TABLE_SIZE - 1);
        fits &= values[i] < limits[shift];
        values[i] = (uint64_t)zigzag_decode(values[i]) * factors[shift];
    }
    return fits;
}

static void store_decimal(Int128 value, size_t size, char *output) {
    /* DuckDB keeps each width little-endian, its 128-bit one too. */
    memcpy(output, &value, size);
}

/* Returns how many it could read quickly, from none to all. */
static size_t read_short_decimals(OrcColumn *column, const uint64_t *scales, size_t count,
                                  char *output) {
    uint64_t values[BATCH_CAPACITY];
    const uint8_t *next = column->raw->next;
    size_t size = orc_value_size(column);
    count = orc_take_short_varints(&next, column->raw->end, count, values);
    if (!rescale_short_decimals(column->type, scales, count, values)) {
        return 0;
    }
    if (size == sizeof(Int128)) {
        for (size_t i = 0; i < count; i++) {
            store_decimal((int64_t)values[i], sizeof(Int128), output + i * sizeof(Int128));
        }
    } else if (!orc_narrow(values, count, size, output)) {
        return 0;
    }
    column->raw->next = next;
    return count;
}

static bool read_decimals(OrcColumn *column, size_t count, char *output, Error *error) {
    const uint64_t *scales = orc_integers_take(column->integers, count, error);
    if (!scales || !orc_stream_fill(column->raw, count * LONGEST_DECIMAL, error)) {
        return false;
    }
    size_t size = orc_value_size(column);
    for (size_t i = read_short_decimals(column, scales, count, output); i < count; i++) {
        Int128 value = 0;
        if (!read_one_decimal(column, scales[i], &value, error)) {
            return false;
        }
        store_decimal(value, size, output + i * size);
    }
    return true;
}

bool orc_read_values(OrcColumn *column, size_t count, void *output, Error *error) {
    size_t size = count * orc_value_size(column);
    switch (column->kind) {
    case ORC_BOOLEAN:
        return read_booleans(column, count, output, error);
    case ORC_BYTE:
        return copy_taken(orc_bytes_take(column->bytes, count, error), size, output);
    case ORC_FLOAT:
    case ORC_DOUBLE:
        return copy_taken(orc_stream_take(column->raw, size, error), size, output);
    case ORC_DECIMAL:
        return read_decimals(column, count, output, error);
    case ORC_DATE:
        return read_dates(column, count, output, error);
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        return read_times(column, count, output, error);
    default:
        return read_integers(column, count, output, error);
    }
}
