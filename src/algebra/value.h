/* One SQL value. A Value is a view: its text belongs to an arena or a batch. */
#pragma once

#include "algebra/type.h"
#include "base/time_zone.h"

typedef enum ValueKind {
    VALUE_NULL,
    VALUE_BOOLEAN,  /* `integer`: 0 or 1 */
    VALUE_INTEGER,  /* `integer` */
    VALUE_UNSIGNED, /* `natural`: every unsigned type, and BIT */
    VALUE_FLOAT,    /* `real`, exactly a float */
    VALUE_DOUBLE,   /* `real` */
    VALUE_DECIMAL,  /* `unscaled` and `scale` */
    VALUE_DATE,     /* `integer`: days since 1970 */
    VALUE_TIME,     /* `integer`: microseconds; these three print `scale` digits of them */
    VALUE_DATETIME,
    VALUE_TIMESTAMP, /* in UTC */
    VALUE_TEXT,      /* `bytes`: valid UTF-8 */
    VALUE_BYTES,
} ValueKind;

/* `{0}` is NULL. */
typedef struct Value {
    ValueKind kind;
    uint8_t scale;
    union {
        int64_t integer;
        uint64_t natural;
        double real;
        Int128 unscaled;
        Slice bytes;
    };
} Value;
typedef VECTOR(Value) Values;

Value value_boolean(bool truth);
Value value_integer(int64_t integer);
Value value_unsigned(uint64_t natural);
Value value_double(double real);
Value value_decimal(Int128 unscaled, int scale);
/* NULL text gives a NULL value. */
Value value_text(const char *text);
Value value_text_slice(Slice text);
Value value_bytes(Slice bytes);
Value value_copy(Arena *arena, Value value);

/* The kind of a type's values. Nested types have none, and give VALUE_NULL. */
ValueKind value_kind_of(Type type);
/* The type that MySQL gives such a literal. */
Type value_type(Value value);

/* Whether value_compare can order the two: both exact numbers, both floating, both strings, or
 * times of one kind. NULL is comparable with nothing. */
bool value_is_comparable(Value a, Value b);
/* Negative, zero or positive. NaN is above every number, as in DuckDB and Spark. */
int value_compare(Value a, Value b);

/* Appends the text that MySQL would send; "NULL" for NULL. Only VALUE_TIMESTAMP uses the zone;
 * NULL means UTC. */
void value_append_text(Buffer *buffer, Value value, const TimeZone *zone);

/* A positive number as digits times ten to the exponent, with no zero at the digits' end. */
typedef struct Digits {
    uint64_t digits;
    int count;
    int exponent;
} Digits;

/* With `all`, the fewest that read back as the number; else those that its type always keeps. */
Digits value_digits(double real, bool is_float, bool all);

/* Reads the plain form of a type's value, such as a partition value: "12", "-1.50", "true",
 * "2024-01-31", "2024-01-31 12:00:00.5" (or with a T; a TIMESTAMP is taken as UTC). Decimals round
 * to the scale, and fractions of a second are cut to microseconds. False if the text is
 * anything else or does not fit. Strings are views of the text, whatever the type's length. */
MUST_USE bool value_parse(Slice text, Type type, Value *value);

/* For exponents from 0 to 38. */
Int128 power_of_ten(int exponent);
/* Rounds half away from zero. False if the result has over 38 digits. */
MUST_USE bool decimal_rescale(Int128 unscaled, int from_scale, int to_scale, Int128 *result);
