/* Values as the text that MySQL sends. Every result cell passes through here. */
#include "algebra/value.h"
#include "base/calendar.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* At least `width` digits; `width` is at most 40. */
static void append_digits(Buffer *buffer, uint64_t number, size_t width) {
    char digits[40];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0 || sizeof digits - start < width);
    buffer_append(buffer, digits + start, sizeof digits - start);
}

static UInt128 append_sign(Buffer *buffer, Int128 number) {
    buffer_append(buffer, "-", number < 0);
    return number < 0 ? -(UInt128)number : (UInt128)number;
}

static void append_wide_digits(Buffer *buffer, UInt128 number, size_t width) {
    enum {
        LOW_DIGITS = 19
    };
    if (number <= UINT64_MAX) {
        append_digits(buffer, (uint64_t)number, width);
        return;
    }
    UInt128 unit = (UInt128)power_of_ten(LOW_DIGITS);
    append_digits(buffer, (uint64_t)(number / unit), width > LOW_DIGITS ? width - LOW_DIGITS : 0);
    append_digits(buffer, (uint64_t)(number % unit), LOW_DIGITS);
}

/* Puts a point before the last `scale` characters. */
static void insert_point(Buffer *buffer, size_t scale) {
    char *fraction = buffer_reserve(buffer, 1) - scale;
    memmove(fraction + 1, fraction, scale);
    *fraction = '.';
    buffer->length++;
}

static void append_decimal(Buffer *buffer, Int128 unscaled, size_t scale) {
    append_wide_digits(buffer, append_sign(buffer, unscaled), scale + 1);
    if (scale > 0) {
        insert_point(buffer, scale);
    }
}

/* The same digits as by_printing gives a double, several times faster, for the usual magnitudes:
 * there the number times a power of ten fits 128 bits. False for any other. */
static bool by_arithmetic(double real, Digits *number) {
    if (!(real >= 1e-5 && real < 1e15)) {
        return false;
    }
    int binary_exponent = 0;
    uint64_t mantissa = (uint64_t)ldexp(frexp(real, &binary_exponent), DBL_MANT_DIG);
    int shift = DBL_MANT_DIG - binary_exponent;
    int whole_digits = (int)floor(log10(real)) + 1;
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG && count >= whole_digits; count++) {
        /* Scaled so, the next double is `step` away; below a power of two, half of that. */
        UInt128 step = (UInt128)power_of_ten(count - whole_digits);
        UInt128 exact = mantissa * step;
        UInt128 below = exact >> shift;
        UInt128 half = (UInt128)1 << (shift - 1);
        UInt128 rest = exact - (below << shift);
        if (below < (UInt128)power_of_ten(count - 1) || below >= (UInt128)power_of_ten(count) ||
            rest == half) {
            return false;
        }
        bool is_nearer_below = rest < half && mantissa == UINT64_C(1) << (DBL_MANT_DIG - 1);
        UInt128 distance = (rest < half ? rest : 2 * half - rest) * (is_nearer_below ? 4 : 2);
        if (distance <= step) {
            *number = (Digits){.digits = (uint64_t)below + (rest > half),
                               .count = count,
                               .exponent = whole_digits - count};
            return distance < step && number->digits < (UInt128)power_of_ten(count);
        }
    }
    return false;
}

static Digits by_printing(double real, bool is_float, bool all) {
    char text[32];
    int count = is_float ? FLT_DIG : DBL_DIG;
    for (count = all && real < (is_float ? FLT_MIN : DBL_MIN) ? 1 : count;; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, real);
        if (!all || (is_float ? strtof(text, NULL) : strtod(text, NULL)) == real) {
            break;
        }
    }
    Digits number = {.count = count};
    const char *next = text;
    for (; *next != 'e'; next++) {
        number.digits = *next == '.' ? number.digits : number.digits * 10 + (uint64_t)(*next - '0');
    }
    number.exponent = (int)strtol(next + 1, NULL, 10) - (count - 1);
    return number;
}

Digits value_digits(double real, bool is_float, bool all) {
    Digits number;
    if (is_float || !all || !by_arithmetic(real, &number)) {
        number = by_printing(real, is_float, all);
    }
    for (; number.digits % 10 == 0; number.digits /= 10) {
        number.count--;
        number.exponent++;
    }
    return number;
}

/* MySQL shows six digits of a float. */
static void append_real(Buffer *buffer, double real, bool is_float) {
    if (isnan(real)) {
        buffer_append_text(buffer, "NaN");
        return;
    }
    buffer_append(buffer, "-", signbit(real) != 0);
    if (isinf(real) || real == 0) {
        buffer_append_text(buffer, real == 0 ? "0" : "Infinity");
        return;
    }
    Digits number = value_digits(fabs(real), is_float, !is_float);
    int whole_digits = number.count + number.exponent;
    if (whole_digits <= -DBL_DIG || (whole_digits > DBL_DIG && number.exponent >= 0)) {
        append_decimal(buffer, number.digits, (size_t)number.count - 1);
        buffer_printf(buffer, "e%d", whole_digits - 1);
    } else if (number.exponent >= 0) {
        append_decimal(buffer, number.digits * power_of_ten(number.exponent), 0);
    } else {
        append_decimal(buffer, number.digits, (size_t)-number.exponent);
    }
}

static void append_date(Buffer *buffer, int64_t days) {
    CivilDate date = civil_from_days((int32_t)days);
    append_digits(buffer, (uint64_t)append_sign(buffer, date.year), 4);
    buffer_append_byte(buffer, '-');
    append_digits(buffer, (uint64_t)date.month, 2);
    buffer_append_byte(buffer, '-');
    append_digits(buffer, (uint64_t)date.day, 2);
}

static void append_time(Buffer *buffer, int64_t micros, size_t scale) {
    uint64_t magnitude = (uint64_t)append_sign(buffer, micros);
    uint64_t seconds = magnitude / MICROS_PER_SECOND;
    append_digits(buffer, seconds / 3600, 2);
    buffer_append_byte(buffer, ':');
    append_digits(buffer, seconds / 60 % 60, 2);
    buffer_append_byte(buffer, ':');
    append_digits(buffer, seconds % 60, 2);
    if (scale > 0) {
        buffer_append_byte(buffer, '.');
        append_digits(buffer, magnitude % MICROS_PER_SECOND, TIME_MAX_SCALE);
        buffer->length -= TIME_MAX_SCALE - MINIMUM(scale, TIME_MAX_SCALE);
    }
}

static void append_datetime(Buffer *buffer, int64_t micros, size_t scale) {
    append_date(buffer, floor_divide(micros, MICROS_PER_DAY));
    buffer_append_byte(buffer, ' ');
    append_time(buffer, floor_remainder(micros, MICROS_PER_DAY), scale);
}

void value_append_text(Buffer *buffer, Value value, const TimeZone *zone) {
    switch (value.kind) {
    case VALUE_NULL:
        buffer_append_text(buffer, "NULL");
        break;
    case VALUE_BOOLEAN:
    case VALUE_INTEGER:
        append_decimal(buffer, value.integer, 0);
        break;
    case VALUE_UNSIGNED:
        append_digits(buffer, value.natural, 0);
        break;
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        append_real(buffer, value.real, value.kind == VALUE_FLOAT);
        break;
    case VALUE_DECIMAL:
        append_decimal(buffer, value.unscaled, value.scale);
        break;
    case VALUE_DATE:
        append_date(buffer, value.integer);
        break;
    case VALUE_TIME:
        append_time(buffer, value.integer, value.scale);
        break;
    case VALUE_DATETIME:
        append_datetime(buffer, value.integer, value.scale);
        break;
    case VALUE_TIMESTAMP:
        append_datetime(buffer, zone ? time_zone_to_local(zone, value.integer) : value.integer,
                        value.scale);
        break;
    case VALUE_TEXT:
    case VALUE_BYTES:
        buffer_append_slice(buffer, value.bytes);
        break;
    }
}
