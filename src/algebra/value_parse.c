/* The plain text forms of values. MySQL's lenient conversions are the binder's business. */
#include "algebra/value.h"
#include "base/calendar.h"
#include "base/cursor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool accept_byte(Cursor *text, uint8_t expected) {
    bool found = text->remaining > 0 && *text->next == expected;
    cursor_take(text, found);
    return found;
}

static void expect_byte(Cursor *text, uint8_t expected) {
    if (!accept_byte(text, expected)) {
        cursor_fail(text);
    }
}

static Slice take_digits(Cursor *text) {
    size_t count = 0;
    while (count < text->remaining && isdigit(text->next[count])) {
        count++;
    }
    return cursor_take(text, count);
}

static int32_t take_number(Cursor *text, int32_t greatest) {
    int64_t number = 0;
    if (!slice_to_integer(take_digits(text), &number) || number > greatest) {
        cursor_fail(text);
        return 0;
    }
    return (int32_t)number;
}

static int take_sign(Cursor *text) {
    if (accept_byte(text, '-')) {
        return -1;
    }
    accept_byte(text, '+');
    return 1;
}

/* The digit at a position of `whole` followed by `fraction`; 0 outside them. */
static int digit_at(Slice whole, Slice fraction, int64_t position) {
    size_t index = (size_t)position;
    if (position < 0 || index >= whole.length + fraction.length) {
        return 0;
    }
    return (index < whole.length ? whole.data[index] : fraction.data[index - whole.length]) - '0';
}

static Int128 take_decimal(Cursor *text, Type type) {
    int sign = take_sign(text);
    Slice whole = take_digits(text);
    Slice fraction = accept_byte(text, '.') ? take_digits(text) : (Slice){0};
    int64_t kept = (int64_t)whole.length + type.scale;
    if (accept_byte(text, 'e') || accept_byte(text, 'E')) {
        int exponent_sign = take_sign(text);
        kept += exponent_sign * take_number(text, 9999);
    }
    Int128 limit = power_of_ten(type.precision);
    Int128 unscaled = 0;
    for (int64_t i = 0; i < kept && unscaled < limit; i++) {
        unscaled = unscaled < power_of_ten(DECIMAL_MAX_PRECISION - 1)
                       ? unscaled * 10 + digit_at(whole, fraction, i)
                       : limit;
    }
    unscaled += digit_at(whole, fraction, kept) >= 5;
    if (unscaled >= limit || whole.length + fraction.length == 0) {
        cursor_fail(text);
    }
    return sign * unscaled;
}

static int64_t take_integer(Cursor *text, Type type) {
    Int128 least = 0;
    Int128 greatest = 0;
    type_integer_range(type, &least, &greatest);
    int sign = take_sign(text);
    Cursor digits = cursor_over(take_digits(text));
    Int128 number = sign * take_decimal(&digits, type_decimal(DECIMAL_MAX_PRECISION, 0));
    if (digits.failed || number < least || number > greatest) {
        cursor_fail(text);
    }
    return (int64_t)number; /* an unsigned one keeps its bits */
}

static double take_real(Cursor *text, bool is_float) {
    char copy[512] = {0};
    Slice taken = cursor_take(text, MINIMUM(text->remaining, sizeof copy - 1));
    memcpy(copy, taken.data, taken.length);
    char *end = NULL;
    double real = is_float ? strtof(copy, &end) : strtod(copy, &end);
    if (end == copy || end != copy + taken.length) {
        cursor_fail(text);
    }
    return real;
}

static int64_t take_date(Cursor *text) {
    CivilDate date = {.year = take_sign(text)};
    date.year *= take_number(text, 99999);
    expect_byte(text, '-');
    date.month = take_number(text, 12);
    expect_byte(text, '-');
    date.day = take_number(text, 31);
    if (!civil_is_valid(date)) {
        cursor_fail(text);
        return 0;
    }
    return days_from_civil(date);
}

static int64_t take_clock(Cursor *text, int32_t greatest_hour) {
    int64_t micros = take_number(text, greatest_hour) * MICROS_PER_HOUR;
    expect_byte(text, ':');
    micros += take_number(text, 59) * MICROS_PER_MINUTE;
    if (accept_byte(text, ':')) {
        micros += take_number(text, 59) * MICROS_PER_SECOND;
        Slice fraction = accept_byte(text, '.') ? take_digits(text) : (Slice){0};
        for (int i = 0; i < TIME_MAX_SCALE; i++) {
            micros +=
                digit_at(fraction, (Slice){0}, i) * (int64_t)power_of_ten(TIME_MAX_SCALE - 1 - i);
        }
    }
    return micros;
}

static int64_t take_time(Cursor *text) {
    int sign = take_sign(text);
    return sign * take_clock(text, 838);
}

static int64_t take_datetime(Cursor *text) {
    int64_t midnight = take_date(text) * MICROS_PER_DAY;
    return midnight + (accept_byte(text, ' ') || accept_byte(text, 'T') ? take_clock(text, 23) : 0);
}

bool value_parse(Slice text, Type type, Value *value) {
    Cursor cursor = cursor_over(text);
    *value = (Value){.kind = value_kind_of(type), .scale = type.scale};
    switch (value->kind) {
    case VALUE_NULL:
        return false;
    case VALUE_BOOLEAN:
        value->integer = slice_is_word(text, "true");
        return value->integer || slice_is_word(text, "false");
    case VALUE_TEXT:
    case VALUE_BYTES:
        value->bytes = text;
        return value->kind == VALUE_BYTES || utf8_is_valid(text);
    case VALUE_INTEGER:
        value->integer =
            take_integer(&cursor, type.kind == TYPE_YEAR ? type_of(TYPE_SMALLINT) : type);
        break;
    case VALUE_UNSIGNED:
        value->integer =
            take_integer(&cursor, type.kind == TYPE_BIT ? type_unsigned(TYPE_BIGINT) : type);
        break;
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        value->real = take_real(&cursor, value->kind == VALUE_FLOAT);
        break;
    case VALUE_DECIMAL:
        value->unscaled = take_decimal(&cursor, type);
        break;
    case VALUE_DATE:
        value->integer = take_date(&cursor);
        break;
    case VALUE_TIME:
        value->integer = take_time(&cursor);
        break;
    case VALUE_DATETIME:
    case VALUE_TIMESTAMP:
        value->integer = take_datetime(&cursor);
        break;
    }
    return !cursor.failed && cursor.remaining == 0;
}
