#include "plan/hive/text_form.h"

#include "base/calendar.h"
#include "plan/typing/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Java writes an exponent for a number outside these powers of ten. */
    LEAST_PLAIN_EXPONENT = -3,
    GREATEST_PLAIN_EXPONENT = 6,
    NANOSECOND_DIGITS = 9,
};

double hive_round_double(double real, bool is_float, int64_t places, bool to_even) {
    if (!isfinite(real) || real == 0) {
        return real == 0 ? 0 : real;
    }
    Digits number = value_digits(fabs(real), is_float, true);
    if (places >= -number.exponent) {
        return real;
    }
    if (places < -number.exponent - number.count) {
        return 0;
    }
    uint64_t unit = (uint64_t)power_of_ten((int)(-number.exponent - places));
    uint64_t kept = number.digits / unit;
    uint64_t twice_rest = number.digits % unit * 2;
    kept += twice_rest > unit || (twice_rest == unit && (!to_even || kept % 2 == 1));
    char text[48];
    snprintf(text, sizeof text, "%s%" PRIu64 "e%d", real < 0 && kept > 0 ? "-" : "", kept,
             (int)-places);
    return is_float ? strtof(text, NULL) : strtod(text, NULL);
}

Value hive_without_trailing_zeros(Value decimal) {
    for (; decimal.scale > 0 && decimal.unscaled % 10 == 0; decimal.scale--) {
        decimal.unscaled /= 10;
    }
    return decimal;
}

/* With at least one digit after the point. */
static void append_pointed(Buffer *buffer, Int128 unscaled, int scale) {
    value_append_text(buffer,
                      scale > 0 ? value_decimal(unscaled, scale)
                                : value_decimal(unscaled * power_of_ten(1 - scale), 1),
                      NULL);
}

static void append_real(Buffer *buffer, double real, bool is_float) {
    if (isnan(real)) {
        buffer_append_text(buffer, "NaN");
        return;
    }
    buffer_append(buffer, "-", signbit(real) != 0);
    if (isinf(real) || real == 0) {
        buffer_append_text(buffer, real == 0 ? "0.0" : "Infinity");
        return;
    }
    Digits number = value_digits(fabs(real), is_float, true);
    int leading = number.count - 1 + number.exponent;
    if (leading >= LEAST_PLAIN_EXPONENT && leading <= GREATEST_PLAIN_EXPONENT) {
        append_pointed(buffer, number.digits, -number.exponent);
    } else {
        append_pointed(buffer, number.digits, number.count - 1);
        buffer_printf(buffer, "E%d", leading);
    }
}

void hive_append_value(Buffer *buffer, Value value) {
    if (value.kind == VALUE_BOOLEAN) {
        buffer_append_text(buffer, value.integer ? "true" : "false");
        return;
    }
    if (number_is_real(value)) {
        append_real(buffer, value.real, value.kind == VALUE_FLOAT);
        return;
    }
    if (value.kind == VALUE_DECIMAL) {
        value = hive_without_trailing_zeros(value);
    } else if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        Value seconds = value_decimal(value.integer, TIME_MAX_SCALE);
        value.scale = hive_without_trailing_zeros(seconds).scale;
    }
    value_append_text(buffer, value, NULL);
}

bool hive_parse_integer(Slice text, int64_t *integer) {
    Numeral numeral = numeral_scan(text);
    if (!numeral.complete || numeral.text.length == 0 ||
        memchr(numeral.text.data, 'e', numeral.text.length) ||
        memchr(numeral.text.data, 'E', numeral.text.length)) {
        return false;
    }
    Int128 number = 0;
    for (size_t i = 0; i < numeral.whole.length && number <= UINT64_MAX; i++) {
        number = number * 10 + (numeral.whole.data[i] - '0');
    }
    number = numeral.negative ? -number : number;
    *integer = (int64_t)number;
    return *integer == number;
}

static bool take(Slice *text, const char *any_of) {
    bool found = text->length > 0 && *text->data && strchr(any_of, *text->data);
    *text = (Slice){text->data + found, text->length - found};
    return found;
}

bool hive_parse_double(Slice text, double *real) {
    text = slice_trim(text);
    if (text.length == 0) {
        return false;
    }
    Slice word = text;
    take(&word, "+-");
    if (slice_is(word, "NaN") || slice_is(word, "Infinity")) {
        *real = *word.data == 'N' ? NAN : copysign(INFINITY, *text.data == '-' ? -1 : 1);
        return true;
    }
    Numeral numeral = numeral_scan(text);
    if (numeral.text.length == 0) {
        return false;
    }
    Slice rest = {text.data + numeral.text.length, text.length - numeral.text.length};
    take(&rest, "dDfF");
    Buffer digits = {0};
    buffer_append_slice(&digits, numeral.text);
    *real = strtod(buffer_text(&digits), NULL);
    buffer_release(&digits);
    return rest.length == 0;
}

/* Returns how many digits it took: at most `most`. */
static int take_number(Slice *text, int most, int32_t *number) {
    int count = 0;
    for (*number = 0; count < most && text->length > 0 && isdigit((uint8_t)*text->data); count++) {
        *number = *number * 10 + (*text->data - '0');
        *text = (Slice){text->data + 1, text->length - 1};
    }
    return count;
}

/* Each of these two clears `in_range` if a field is too large or too small, and carries it. */
static bool take_date(Slice *text, int64_t *days, bool *in_range) {
    CivilDate date = {0};
    *text = slice_trim(*text);
    if (text->length == 0 || take_number(text, 4, &date.year) == 0 || !take(text, "-") ||
        take_number(text, 2, &date.month) == 0 || !take(text, "-") ||
        take_number(text, 2, &date.day) == 0) {
        return false;
    }
    *in_range &= civil_is_valid(date);
    CivilDate first = {date.year + (int32_t)floor_divide(date.month - 1, 12),
                       (int32_t)floor_remainder(date.month - 1, 12) + 1, 1};
    *days = days_from_civil(first) + date.day - 1;
    return text->length == 0 || take(text, " T");
}

static bool read_time(Slice text, int64_t *micros, bool *in_range) {
    int32_t hour = 0;
    int32_t minute = 0;
    int32_t second = 0;
    int32_t fraction = 0;
    text = slice_trim(text);
    if (text.length == 0 || take_number(&text, 2, &hour) == 0 || !take(&text, ":") ||
        take_number(&text, 2, &minute) == 0 ||
        (take(&text, ":") && take_number(&text, 2, &second) == 0)) {
        return false;
    }
    int digits = take(&text, ".") ? take_number(&text, NANOSECOND_DIGITS, &fraction) : 0;
    *micros = hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * MICROS_PER_SECOND +
              (int64_t)(fraction * power_of_ten(TIME_MAX_SCALE) / power_of_ten(digits));
    *in_range &= hour < 24 && minute < 60 && second < 60;
    /* Hive reads the wall-clock time, whatever zone follows it. */
    return text.length == 0 || slice_is(text, "Z") || take(&text, " +-");
}

static bool read_timestamp(Slice text, bool only_date, int64_t *micros, bool *in_range) {
    int64_t days = 0;
    int64_t time = 0;
    bool valid = take_date(&text, &days, in_range) &&
                 (only_date || text.length == 0 || read_time(text, &time, in_range));
    *micros = days * MICROS_PER_DAY + time;
    return valid;
}

bool hive_parse_timestamp(Slice text, int64_t *micros) {
    bool in_range = true;
    return read_timestamp(text, false, micros, &in_range) && in_range;
}

bool hive_parse_date(Slice text, int64_t *days) {
    bool in_range = true;
    return take_date(&text, days, &in_range) && in_range;
}

bool hive_parse_lenient_time(Slice text, bool only_date, int64_t *micros) {
    return read_timestamp(text, only_date, micros, &(bool){true});
}

bool hive_parse_time(Slice text, int64_t *micros) {
    bool in_range = true;
    return read_time(text, micros, &in_range) && in_range;
}
