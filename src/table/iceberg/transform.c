#include "table/iceberg/transform.h"

#include "base/calendar.h"
#include "base/cursor.h"

#include <inttypes.h>
#include <openssl/evp.h>

enum {
    EPOCH_YEAR = 1970
};

IcebergTransform iceberg_transform_parse(const char *text) {
    static const char *const names[] = {
        [TRANSFORM_IDENTITY] = "identity", [TRANSFORM_YEAR] = "year", [TRANSFORM_MONTH] = "month",
        [TRANSFORM_DAY] = "day",           [TRANSFORM_HOUR] = "hour", [TRANSFORM_VOID] = "void",
    };
    IcebergTransform transform = {.name = text};
    for (size_t kind = 0; kind < COUNT_OF(names); kind++) {
        if (names[kind] && slice_is_word(slice_of(text), names[kind])) {
            transform.kind = (IcebergTransformKind)kind;
        }
    }
    int32_t *parameter = &transform.parameter;
    if (iceberg_parse_parameters(text, "bucket[", parameter, 1) && *parameter > 0) {
        transform.kind = TRANSFORM_BUCKET;
    } else if (iceberg_parse_parameters(text, "truncate[", parameter, 1) && *parameter > 0) {
        transform.kind = TRANSFORM_TRUNCATE;
    }
    return transform;
}

static bool is_timestamp(IcebergKind kind) {
    return kind >= ICEBERG_TIMESTAMP && kind <= ICEBERG_TIMESTAMPTZ_NS;
}

bool iceberg_transform_accepts(IcebergTransform transform, const IcebergType *source) {
    IcebergKind kind = source->kind;
    bool is_exact = kind == ICEBERG_INT || kind == ICEBERG_LONG || kind == ICEBERG_DECIMAL;
    switch (transform.kind) {
    case TRANSFORM_IDENTITY:
        return kind <= ICEBERG_BINARY;
    case TRANSFORM_BUCKET:
        return is_exact || (kind >= ICEBERG_DATE && kind <= ICEBERG_BINARY);
    case TRANSFORM_TRUNCATE:
        return is_exact || kind == ICEBERG_STRING || kind == ICEBERG_BINARY;
    case TRANSFORM_YEAR:
    case TRANSFORM_MONTH:
    case TRANSFORM_DAY:
        return kind == ICEBERG_DATE || is_timestamp(kind);
    case TRANSFORM_HOUR:
        return is_timestamp(kind);
    default:
        return transform.kind == TRANSFORM_VOID;
    }
}

IcebergType iceberg_transform_type(IcebergTransform transform, const IcebergType *source) {
    switch (transform.kind) {
    case TRANSFORM_UNKNOWN:
        return (IcebergType){.kind = ICEBERG_UNSUPPORTED, .name = transform.name};
    case TRANSFORM_IDENTITY:
    case TRANSFORM_TRUNCATE:
    case TRANSFORM_VOID:
        return *source;
    case TRANSFORM_DAY:
        return (IcebergType){.kind = ICEBERG_DATE, .name = "date"};
    default:
        return (IcebergType){.kind = ICEBERG_INT, .name = "int"};
    }
}

static uint32_t rotate_left(uint32_t bits, int count) {
    return bits << count | bits >> (32 - count);
}

static uint32_t scramble(uint64_t word) {
    return rotate_left((uint32_t)word * 0xCC9E2D51, 15) * 0x1B873593;
}

/* Murmur3's 32-bit hash for x86, with seed 0. */
static uint32_t murmur3(Slice bytes) {
    Cursor cursor = cursor_over(bytes);
    uint32_t hash = 0;
    while (cursor.remaining >= 4) {
        hash = rotate_left(hash ^ scramble(cursor_little_endian(&cursor, 4)), 13) * 5 + 0xE6546B64;
    }
    hash ^= scramble(cursor_little_endian(&cursor, cursor.remaining)) ^ (uint32_t)bytes.length;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

/* Nanoseconds are cut to microseconds; any other integer is returned as it is. */
static int64_t without_nanoseconds(const IcebergType *source, Value stored) {
    return source->kind == ICEBERG_TIMESTAMP_NS || source->kind == ICEBERG_TIMESTAMPTZ_NS
               ? floor_divide(stored.integer, 1000)
               : stored.integer;
}

static uint32_t hash_of(const IcebergType *source, Value stored) {
    if (stored.kind == VALUE_TEXT || stored.kind == VALUE_BYTES) {
        return murmur3(stored.bytes);
    }
    if (stored.kind == VALUE_DECIMAL) {
        Buffer bytes = {0};
        iceberg_value_encode(&bytes, source, stored);
        uint32_t hash = murmur3(buffer_slice(&bytes));
        buffer_release(&bytes);
        return hash;
    }
    uint64_t bits = (uint64_t)without_nanoseconds(source, stored);
    char bytes[sizeof bits];
    for (size_t i = 0; i < sizeof bits; i++) {
        bytes[i] = (char)(bits >> 8 * i);
    }
    return murmur3((Slice){bytes, sizeof bytes});
}

static size_t length_of_characters(Slice text, int32_t count) {
    size_t length = 0;
    for (; length < text.length; length++) {
        if (((uint8_t)text.data[length] & 0xC0) != 0x80 && count-- == 0) {
            break;
        }
    }
    return length;
}

/* The least integers wrap round, as they do in the reference implementation. */
static Value truncated(const IcebergType *source, Value stored, int32_t width) {
    if (stored.kind == VALUE_TEXT) {
        stored.bytes.length = length_of_characters(stored.bytes, width);
    } else if (stored.kind == VALUE_BYTES) {
        stored.bytes.length = MINIMUM(stored.bytes.length, (size_t)width);
    } else if (stored.kind == VALUE_DECIMAL) {
        stored.unscaled -= (stored.unscaled % width + width) % width;
    } else {
        stored.natural -= (uint64_t)floor_remainder(stored.integer, width);
        stored.integer = source->kind == ICEBERG_INT ? (int32_t)stored.integer : stored.integer;
    }
    return stored;
}

static int64_t time_ordinal(IcebergTransformKind kind, const IcebergType *source, Value stored) {
    int64_t micros = without_nanoseconds(source, stored);
    if (kind == TRANSFORM_HOUR) {
        return (int32_t)floor_divide(micros, MICROS_PER_HOUR);
    }
    int64_t days =
        source->kind == ICEBERG_DATE ? stored.integer : floor_divide(micros, MICROS_PER_DAY);
    if (kind == TRANSFORM_DAY) {
        return days;
    }
    CivilDate date = civil_from_days((int32_t)days);
    int64_t years = date.year - EPOCH_YEAR;
    return kind == TRANSFORM_YEAR ? years : years * 12 + date.month - 1;
}

Value iceberg_transform_apply(IcebergTransform transform, const IcebergType *source, Value stored) {
    if (stored.kind == VALUE_NULL || transform.kind == TRANSFORM_VOID) {
        return (Value){0};
    }
    switch (transform.kind) {
    case TRANSFORM_IDENTITY:
        return stored;
    case TRANSFORM_BUCKET:
        return value_integer((hash_of(source, stored) & INT32_MAX) % (uint32_t)transform.parameter);
    case TRANSFORM_TRUNCATE:
        return truncated(source, stored, transform.parameter);
    default:
        return value_integer(time_ordinal(transform.kind, source, stored));
    }
}

static void append_base64(Buffer *buffer, Slice bytes) {
    unsigned char *room = (unsigned char *)buffer_reserve(buffer, bytes.length / 3 * 4 + 5);
    buffer->length +=
        (size_t)EVP_EncodeBlock(room, (const unsigned char *)bytes.data, (int)bytes.length);
}

static void append_plain(Buffer *buffer, const IcebergType *type, Value stored) {
    Arena *arena = arena_create();
    Value sql = {0};
    if (!iceberg_value_to_sql(arena, type, stored, &sql)) {
        sql = stored;
    }
    if (sql.kind == VALUE_BYTES) {
        append_base64(buffer, sql.bytes);
    } else if (sql.kind == VALUE_BOOLEAN) {
        buffer_append_text(buffer, sql.integer ? "true" : "false");
    } else {
        value_append_text(buffer, sql, NULL);
    }
    arena_destroy(arena);
}

void iceberg_transform_append_text(Buffer *buffer, IcebergTransform transform,
                                   const IcebergType *source, Value partition_value) {
    int64_t ordinal = partition_value.integer;
    bool is_ordinal = partition_value.kind == VALUE_INTEGER && ordinal == (int32_t)ordinal;
    if (partition_value.kind == VALUE_NULL) {
        buffer_append_text(buffer, "null");
    } else if (is_ordinal && transform.kind == TRANSFORM_YEAR) {
        buffer_printf(buffer, "%04" PRId64, EPOCH_YEAR + ordinal);
    } else if (is_ordinal && transform.kind == TRANSFORM_MONTH) {
        buffer_printf(buffer, "%04" PRId64 "-%02" PRId64, EPOCH_YEAR + floor_divide(ordinal, 12),
                      floor_remainder(ordinal, 12) + 1);
    } else if (is_ordinal && transform.kind == TRANSFORM_HOUR) {
        value_append_text(buffer, (Value){.kind = VALUE_DATE, .integer = floor_divide(ordinal, 24)},
                          NULL);
        buffer_printf(buffer, "-%02" PRId64, floor_remainder(ordinal, 24));
    } else {
        IcebergType type = iceberg_transform_type(transform, source);
        append_plain(buffer, &type, partition_value);
    }
}
