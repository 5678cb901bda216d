/* Stored values, and their SQL, binary and JSON forms. */
#include "table/iceberg/value.h"

#include "base/calendar.h"
#include "base/cursor.h"

#include <openssl/crypto.h>
#include <string.h>

enum {
    UUID_SIZE = 16,
    UUID_TEXT_LENGTH = 36,
    NANOS_PER_MICRO = 1000,
};

static bool is_nanoseconds(const IcebergType *type) {
    return type->kind == ICEBERG_TIMESTAMP_NS || type->kind == ICEBERG_TIMESTAMPTZ_NS;
}

static ValueKind sql_kind(const IcebergType *type) {
    return type->fields.count > 0 ? VALUE_NULL : value_kind_of(iceberg_sql_type(NULL, type));
}

static bool is_temporal(ValueKind kind) {
    return kind >= VALUE_DATE && kind <= VALUE_TIMESTAMP;
}

/* Dashes are passed over. */
static bool parse_hex(Arena *arena, Slice text, Value *value) {
    uint8_t *bytes = arena_allocate(arena, text.length / 2 + 1, 1);
    size_t digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)text.data[i]);
        if (digit >= 0) {
            bytes[digits / 2] = (uint8_t)(bytes[digits / 2] << 4 | digit);
            digits++;
        } else if (text.data[i] != '-') {
            return false;
        }
    }
    *value = value_bytes((Slice){(const char *)bytes, digits / 2});
    return digits % 2 == 0;
}

static Value uuid_text(Arena *arena, Slice bytes) {
    Buffer text = {0};
    for (size_t i = 0; i < UUID_SIZE; i++) {
        buffer_printf(&text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
                      (uint8_t)bytes.data[i]);
    }
    return value_text(buffer_finish(&text, arena));
}

static Value decode_decimal(const IcebergType *type, Slice bytes) {
    if (bytes.length == 0 || bytes.length > sizeof(Int128)) {
        return (Value){0};
    }
    UInt128 bits = (int8_t)bytes.data[0] < 0 ? ~(UInt128)0 : 0;
    for (size_t i = 0; i < bytes.length; i++) {
        bits = bits << 8 | (uint8_t)bytes.data[i];
    }
    return value_decimal((Int128)bits, type->scale);
}

static bool integer_to_sql(const IcebergType *type, ValueKind kind, int64_t integer, Value *sql) {
    *sql = (Value){.kind = kind, .integer = integer};
    if (type->kind == ICEBERG_INT || type->kind == ICEBERG_DATE) {
        return integer == (int32_t)integer;
    }
    if (is_temporal(kind)) {
        sql->scale = TIME_MAX_SCALE;
        sql->integer = is_nanoseconds(type) ? floor_divide(integer, NANOS_PER_MICRO) : integer;
    }
    return is_temporal(kind) || kind == VALUE_INTEGER;
}

bool iceberg_value_to_sql(Arena *arena, const IcebergType *type, Value stored, Value *sql) {
    ValueKind kind = sql_kind(type);
    *sql = stored;
    switch (stored.kind) {
    case VALUE_NULL:
        return true;
    case VALUE_INTEGER:
        return integer_to_sql(type, kind, stored.integer, sql);
    case VALUE_FLOAT:
        sql->kind = kind;
        return kind == VALUE_FLOAT || kind == VALUE_DOUBLE;
    case VALUE_DECIMAL:
        return kind == VALUE_DECIMAL && stored.scale == type->scale;
    case VALUE_BYTES:
        if (type->kind == ICEBERG_UUID && stored.bytes.length == UUID_SIZE) {
            *sql = uuid_text(arena, stored.bytes);
            return true;
        }
        return kind == VALUE_BYTES;
    default:
        return kind == stored.kind;
    }
}

bool iceberg_value_from_sql(Arena *arena, const IcebergType *type, Value sql, Value *stored) {
    *stored = sql;
    if (is_temporal(sql.kind)) {
        *stored = value_integer(sql.integer);
        return !is_nanoseconds(type) ||
               !__builtin_mul_overflow(sql.integer, NANOS_PER_MICRO, &stored->integer);
    }
    if (type->kind == ICEBERG_UUID && sql.kind == VALUE_TEXT) {
        return sql.bytes.length == UUID_TEXT_LENGTH && parse_hex(arena, sql.bytes, stored) &&
               stored->bytes.length == UUID_SIZE;
    }
    return true;
}

static Value decode_real(Slice bytes) {
    Cursor cursor = cursor_over(bytes);
    if (bytes.length == sizeof(float)) {
        uint32_t bits = (uint32_t)cursor_little_endian(&cursor, sizeof bits);
        float real = 0;
        memcpy(&real, &bits, sizeof real);
        return (Value){.kind = VALUE_FLOAT, .real = real};
    }
    return bytes.length == sizeof(double)
               ? (Value){.kind = VALUE_DOUBLE, .natural = cursor_little_endian(&cursor, 8)}
               : (Value){0};
}

/* Four bytes in a timestamp column are a date, from before the column was widened. */
static Value decode_integer(const IcebergType *type, Slice bytes) {
    Cursor cursor = cursor_over(bytes);
    if (bytes.length == sizeof(int64_t)) {
        return value_integer((int64_t)cursor_little_endian(&cursor, sizeof(int64_t)));
    }
    int64_t unit = type->kind == ICEBERG_TIMESTAMP      ? MICROS_PER_DAY
                   : type->kind == ICEBERG_TIMESTAMP_NS ? MICROS_PER_DAY * NANOS_PER_MICRO
                                                        : 1;
    int64_t integer = (int32_t)cursor_little_endian(&cursor, sizeof(int32_t));
    return bytes.length == sizeof(int32_t) && !__builtin_mul_overflow(integer, unit, &integer)
               ? value_integer(integer)
               : (Value){0};
}

Value iceberg_value_decode(const IcebergType *type, Slice bytes) {
    if (!bytes.data || type->kind == ICEBERG_VARIANT || type->kind == ICEBERG_UNKNOWN) {
        return (Value){0};
    }
    switch (sql_kind(type)) {
    case VALUE_NULL:
        return (Value){0};
    case VALUE_BOOLEAN:
        return bytes.length == 1 ? value_boolean(bytes.data[0] != 0) : (Value){0};
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        return decode_real(bytes);
    case VALUE_DECIMAL:
        return decode_decimal(type, bytes);
    case VALUE_TEXT:
    case VALUE_BYTES:
        return (Value){.kind = type->kind == ICEBERG_STRING ? VALUE_TEXT : VALUE_BYTES,
                       .bytes = bytes};
    default:
        return decode_integer(type, bytes);
    }
}

/* Two's complement, high byte first, in the fewest bytes. */
static void encode_decimal(Buffer *buffer, Int128 unscaled) {
    int size = 1;
    while (size < (int)sizeof unscaled && unscaled >> (8 * size - 1) != unscaled >> 127) {
        size++;
    }
    while (size-- > 0) {
        buffer_append_byte(buffer, (uint8_t)(unscaled >> 8 * size));
    }
}

void iceberg_value_encode(Buffer *buffer, const IcebergType *type, Value stored) {
    if (stored.kind == VALUE_TEXT || stored.kind == VALUE_BYTES) {
        buffer_append_slice(buffer, stored.bytes);
    } else if (stored.kind == VALUE_DECIMAL) {
        encode_decimal(buffer, stored.unscaled);
    } else if (type->kind == ICEBERG_FLOAT) {
        float real = (float)stored.real;
        uint32_t bits = 0;
        memcpy(&bits, &real, sizeof bits);
        buffer_append_little_endian(buffer, bits, sizeof bits);
    } else {
        bool is_short = type->kind == ICEBERG_INT || type->kind == ICEBERG_DATE;
        buffer_append_little_endian(buffer, stored.natural,
                                    type->kind == ICEBERG_BOOLEAN ? 1 : (is_short ? 4 : 8));
    }
}

static bool parse_text(Arena *arena, const IcebergType *type, Slice text, Value *sql) {
    static const char utc[] = "+00:00";
    Value stored = {0};
    Type sql_type = iceberg_sql_type(arena, type);
    if (sql_type.kind == TYPE_BLOB || sql_type.kind == TYPE_UUID) {
        return parse_hex(arena, text, &stored) && iceberg_value_to_sql(arena, type, stored, sql);
    }
    if (sql_type.kind == TYPE_TIMESTAMP && text_ends_with(text.data, utc)) {
        text.length -= strlen(utc);
    }
    return sql_type.kind != TYPE_VARIANT && value_parse(text, sql_type, sql);
}

bool iceberg_value_from_json(Arena *arena, const IcebergType *type, const json_t *json,
                             Value *sql) {
    *sql = (Value){0};
    if (!json || json_is_null(json)) {
        return true;
    }
    if (json_is_string(json)) {
        return parse_text(arena, type, (Slice){json_string_value(json), json_string_length(json)},
                          sql);
    }
    if (json_is_number(json) && (type->kind == ICEBERG_FLOAT || type->kind == ICEBERG_DOUBLE)) {
        double real = json_number_value(json);
        *sql = type->kind == ICEBERG_FLOAT ? (Value){.kind = VALUE_FLOAT, .real = (float)real}
                                           : value_double(real);
        return true;
    }
    if (json_is_integer(json) && (type->kind == ICEBERG_INT || type->kind == ICEBERG_LONG)) {
        return iceberg_value_to_sql(arena, type, value_integer(json_integer_value(json)), sql);
    }
    *sql = value_boolean(json_is_true(json));
    return json_is_boolean(json) && type->kind == ICEBERG_BOOLEAN;
}
