/* Making and comparing values. Their text forms are in value_text.c and value_parse.c. */
#include "algebra/value.h"

#include <math.h>

Value value_boolean(bool truth) {
    return (Value){.kind = VALUE_BOOLEAN, .integer = truth};
}

Value value_integer(int64_t integer) {
    return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

Value value_unsigned(uint64_t natural) {
    return (Value){.kind = VALUE_UNSIGNED, .natural = natural};
}

Value value_double(double real) {
    return (Value){.kind = VALUE_DOUBLE, .real = real};
}

Value value_decimal(Int128 unscaled, int scale) {
    return (Value){.kind = VALUE_DECIMAL, .unscaled = unscaled, .scale = (uint8_t)scale};
}

Value value_text(const char *text) {
    return text ? value_text_slice(slice_of(text)) : (Value){0};
}

Value value_text_slice(Slice text) {
    return (Value){.kind = VALUE_TEXT, .bytes = text};
}

Value value_bytes(Slice bytes) {
    return (Value){.kind = VALUE_BYTES, .bytes = bytes};
}

static bool is_string(Value value) {
    return value.kind == VALUE_TEXT || value.kind == VALUE_BYTES;
}

static bool is_floating(Value value) {
    return value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
}

static bool is_exact(Value value) {
    return value.kind == VALUE_BOOLEAN || value.kind == VALUE_INTEGER ||
           value.kind == VALUE_UNSIGNED || value.kind == VALUE_DECIMAL;
}

Value value_copy(Arena *arena, Value value) {
    if (is_string(value)) {
        value.bytes = arena_slice(arena, value.bytes);
    }
    return value;
}

ValueKind value_kind_of(Type type) {
    static const ValueKind kinds[TYPE_UNSUPPORTED + 1] = {
        [TYPE_BOOLEAN] = VALUE_BOOLEAN,   [TYPE_YEAR] = VALUE_INTEGER,
        [TYPE_BIT] = VALUE_UNSIGNED,      [TYPE_FLOAT] = VALUE_FLOAT,
        [TYPE_DOUBLE] = VALUE_DOUBLE,     [TYPE_DECIMAL] = VALUE_DECIMAL,
        [TYPE_DATE] = VALUE_DATE,         [TYPE_TIME] = VALUE_TIME,
        [TYPE_DATETIME] = VALUE_DATETIME, [TYPE_TIMESTAMP] = VALUE_TIMESTAMP,
        [TYPE_VARIANT] = VALUE_TEXT,
    };
    if (type_is_integer(type)) {
        return type.is_unsigned ? VALUE_UNSIGNED : VALUE_INTEGER;
    }
    if (type_is_text(type)) {
        return VALUE_TEXT;
    }
    return type_is_binary(type) ? VALUE_BYTES : kinds[type.kind];
}

static Type decimal_type(Value value) {
    int precision = MAXIMUM(value.scale, 1);
    Int128 magnitude = value.unscaled < 0 ? -value.unscaled : value.unscaled;
    while (precision < DECIMAL_MAX_PRECISION && magnitude >= power_of_ten(precision)) {
        precision++;
    }
    return type_decimal(precision, value.scale);
}

Type value_type(Value value) {
    static const TypeKind kinds[] = {
        [VALUE_NULL] = TYPE_NULL,           [VALUE_BOOLEAN] = TYPE_BOOLEAN,
        [VALUE_INTEGER] = TYPE_BIGINT,      [VALUE_FLOAT] = TYPE_FLOAT,
        [VALUE_DOUBLE] = TYPE_DOUBLE,       [VALUE_DATE] = TYPE_DATE,
        [VALUE_TIME] = TYPE_TIME,           [VALUE_DATETIME] = TYPE_DATETIME,
        [VALUE_TIMESTAMP] = TYPE_TIMESTAMP,
    };
    switch (value.kind) {
    case VALUE_UNSIGNED:
        return type_unsigned(TYPE_BIGINT);
    case VALUE_DECIMAL:
        return decimal_type(value);
    case VALUE_TEXT:
        return type_sized(TYPE_VARCHAR, (uint32_t)utf8_character_count(value.bytes));
    case VALUE_BYTES:
        return type_sized(TYPE_VARBINARY, (uint32_t)value.bytes.length);
    default:
        return (Type){.kind = kinds[value.kind], .scale = value.scale};
    }
}

bool value_is_comparable(Value a, Value b) {
    return (a.kind == b.kind && a.kind != VALUE_NULL) || (is_exact(a) && is_exact(b)) ||
           (is_floating(a) && is_floating(b)) || (is_string(a) && is_string(b));
}

static Value as_decimal(Value value) {
    if (value.kind == VALUE_DECIMAL) {
        return value;
    }
    return value_decimal(value.kind == VALUE_UNSIGNED ? (Int128)value.natural : value.integer, 0);
}

static int compare_decimals(Value a, Value b) {
    if (a.scale > b.scale) {
        return -compare_decimals(b, a);
    }
    Int128 scaled = 0;
    if (__builtin_mul_overflow(a.unscaled, power_of_ten(b.scale - a.scale), &scaled)) {
        return a.unscaled < 0 ? -1 : 1;
    }
    return (scaled > b.unscaled) - (scaled < b.unscaled);
}

int value_compare(Value a, Value b) {
    if (is_string(a)) {
        return slice_compare(a.bytes, b.bytes);
    }
    if (is_floating(a)) {
        bool ordered = !isnan(a.real) && !isnan(b.real);
        return ordered ? (a.real > b.real) - (a.real < b.real) : !isnan(b.real) - !isnan(a.real);
    }
    return compare_decimals(as_decimal(a), as_decimal(b));
}

Int128 power_of_ten(int exponent) {
    static const uint64_t powers[] = {1,
                                      10,
                                      100,
                                      1000,
                                      10000,
                                      100000,
                                      1000000,
                                      10000000,
                                      100000000,
                                      1000000000,
                                      10000000000,
                                      100000000000,
                                      1000000000000,
                                      10000000000000,
                                      100000000000000,
                                      1000000000000000,
                                      10000000000000000,
                                      100000000000000000,
                                      1000000000000000000,
                                      10000000000000000000U};
    return exponent < 20 ? powers[exponent] : (Int128)powers[19] * powers[exponent - 19];
}

bool decimal_rescale(Int128 unscaled, int from_scale, int to_scale, Int128 *result) {
    int shift = to_scale - from_scale;
    if (unscaled == 0 || shift < -DECIMAL_MAX_PRECISION) {
        *result = 0;
        return true;
    }
    if (shift < 0) {
        Int128 divisor = power_of_ten(-shift);
        Int128 dropped = unscaled % divisor;
        *result = unscaled / divisor + (dropped >= divisor / 2) - (dropped <= -divisor / 2);
    } else if (shift > DECIMAL_MAX_PRECISION ||
               __builtin_mul_overflow(unscaled, power_of_ten(shift), result)) {
        return false;
    }
    Int128 limit = power_of_ten(DECIMAL_MAX_PRECISION);
    return *result<limit && * result> - limit;
}
