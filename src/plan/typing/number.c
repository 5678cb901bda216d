#include "plan/typing/number.h"

#include "plan/typing/moment.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_EXPONENT = 100000000, /* beyond the length of any text, so a greater one changes nothing */
    EXACT_DOUBLE_POWER = 22,  /* the greatest power of ten that a double holds exactly */
};

static Slice take_digits(const char **next, const char *end) {
    const char *start = *next;
    while (*next < end && isdigit((unsigned char)**next)) {
        (*next)++;
    }
    return (Slice){start, (size_t)(*next - start)};
}

static bool take_sign(const char **next, const char *end) {
    bool negative = *next < end && **next == '-';
    *next += negative || (*next < end && **next == '+');
    return negative;
}

static int take_exponent(const char **next, const char *end) {
    if (*next == end || tolower((unsigned char)**next) != 'e') {
        return 0;
    }
    const char *after = *next + 1;
    bool negative = take_sign(&after, end);
    Slice digits = take_digits(&after, end);
    int exponent = 0;
    for (size_t i = 0; i < digits.length && exponent < MAX_EXPONENT; i++) {
        exponent = exponent * 10 + digits.data[i] - '0';
    }
    *next = digits.length > 0 ? after : *next;
    return negative ? -exponent : exponent;
}

Numeral numeral_scan(Slice text) {
    text = slice_trim(text);
    if (text.length == 0) {
        return (Numeral){.complete = true};
    }
    const char *next = text.data;
    const char *end = text.data + text.length;
    Numeral numeral = {.negative = take_sign(&next, end)};
    numeral.whole = take_digits(&next, end);
    if (next < end && *next == '.') {
        next++;
        numeral.fraction = take_digits(&next, end);
    }
    if (numeral.whole.length + numeral.fraction.length == 0) {
        return (Numeral){0};
    }
    numeral.exponent = take_exponent(&next, end);
    numeral.text = (Slice){text.data, (size_t)(next - text.data)};
    numeral.complete = next == end;
    return numeral;
}

double numeral_to_double(const Numeral *numeral) {
    Buffer text = {0};
    buffer_append_slice(&text, numeral->text);
    double real = strtod(buffer_text(&text), NULL);
    buffer_release(&text);
    return isinf(real) ? copysign(DBL_MAX, real) : real;
}

static int digit_at(const Numeral *numeral, int64_t position) {
    size_t index = (size_t)position;
    if (index < numeral->whole.length) {
        return numeral->whole.data[index] - '0';
    }
    index -= numeral->whole.length;
    return index < numeral->fraction.length ? numeral->fraction.data[index] - '0' : 0;
}

bool numeral_to_decimal(const Numeral *numeral, int scale, Int128 *unscaled) {
    int64_t written = (int64_t)(numeral->whole.length + numeral->fraction.length);
    int64_t kept = (int64_t)numeral->whole.length + numeral->exponent + scale;
    Int128 last_safe = power_of_ten(DECIMAL_MAX_PRECISION - 1);
    Int128 magnitude = 0;
    for (int64_t i = 0; i < kept && (i < written || magnitude > 0); i++) {
        if (magnitude >= last_safe) {
            return false;
        }
        magnitude = magnitude * 10 + digit_at(numeral, i);
    }
    magnitude += kept >= 0 && digit_at(numeral, kept) >= 5;
    *unscaled = numeral->negative ? -magnitude : magnitude;
    return number_fits(magnitude, DECIMAL_MAX_PRECISION);
}

Int128 number_unscaled(Value exact) {
    if (exact.kind == VALUE_DECIMAL) {
        return exact.unscaled;
    }
    return exact.kind == VALUE_UNSIGNED ? (Int128)exact.natural : (Int128)exact.integer;
}

bool number_is_real(Value value) {
    return value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
}

bool number_fits(Int128 unscaled, int precision) {
    Int128 limit = power_of_ten(precision);
    return -limit < unscaled && unscaled < limit;
}

Int128 number_clamp(Int128 number, Int128 least, Int128 greatest) {
    return number < least ? least : MINIMUM(number, greatest);
}

Value number_result(Call *call, Int128 number) {
    bool fits = call->kind == VALUE_UNSIGNED ? number >= 0 && number <= UINT64_MAX
                                             : number >= INT64_MIN && number <= INT64_MAX;
    return fits ? value_unsigned((uint64_t)number) : call_out_of_range(call);
}

Value number_real_result(Call *call, double real) {
    bool expected = isfinite(real);
    /* Lake files may hold infinities and NaN, which go on as IEEE 754 has it. */
    for (size_t i = 0; !expected && i < call->count; i++) {
        expected = number_is_real(call->arguments[i]) && !isfinite(call->arguments[i].real);
    }
    return expected ? value_double(real) : call_out_of_range(call);
}

static bool is_string_value(Value value) {
    return value.kind == VALUE_TEXT || value.kind == VALUE_BYTES;
}

static Value exact_value(Value value) {
    if (value.kind >= VALUE_DATE && value.kind <= VALUE_TIMESTAMP) {
        return moment_to_number(value);
    }
    return value_decimal(number_unscaled(value), value.scale);
}

/* The numeral is a view of `text`. */
static Numeral spell(Buffer *text, Value number) {
    value_append_text(text, number, NULL);
    return numeral_scan(buffer_slice(text));
}

double number_to_double(Call *call, Value value) {
    if (number_is_real(value)) {
        return value.real;
    }
    if (is_string_value(value)) {
        Numeral numeral = numeral_scan(value.bytes);
        if (!numeral.complete) {
            call_reject(call, "Truncated incorrect DOUBLE", value);
        }
        return numeral_to_double(&numeral);
    }
    value = exact_value(value);
    if (value.scale == 0 ||
        (number_fits(value.unscaled, DBL_DIG) && value.scale <= EXACT_DOUBLE_POWER)) {
        return (double)value.unscaled / (double)power_of_ten(value.scale);
    }
    Buffer text = {0};
    Numeral numeral = spell(&text, value);
    double real = numeral_to_double(&numeral);
    buffer_release(&text);
    return real;
}

static Int128 beyond_range(bool negative) {
    return power_of_ten(DECIMAL_MAX_PRECISION) * (negative ? -1 : 1);
}

bool number_to_decimal(Call *call, Value value, int scale, Int128 *unscaled) {
    bool fits = false;
    bool negative = false;
    if (number_is_real(value)) {
        Buffer text = {0};
        Numeral numeral = spell(&text, value_double(value.real));
        fits = isfinite(value.real) && numeral_to_decimal(&numeral, scale, unscaled);
        negative = value.real < 0;
        buffer_release(&text);
    } else if (is_string_value(value)) {
        Numeral numeral = numeral_scan(value.bytes);
        if (!numeral.complete || numeral.text.length == 0) {
            call_reject(call, "Truncated incorrect DECIMAL", value);
        }
        fits = numeral_to_decimal(&numeral, scale, unscaled);
        negative = numeral.negative;
    } else {
        value = exact_value(value);
        fits = decimal_rescale(value.unscaled, value.scale, scale, unscaled);
        negative = value.unscaled < 0;
    }
    if (!fits) {
        *unscaled = beyond_range(negative);
    }
    return fits;
}

static Int128 text_to_integer(Call *call, Value text) {
    Numeral numeral = numeral_scan(text.bytes);
    bool plain = numeral.whole.length > 0 && numeral.whole.data + numeral.whole.length ==
                                                 numeral.text.data + numeral.text.length;
    if (!plain || !numeral.complete) {
        call_reject(call, "Truncated incorrect INTEGER", text);
    }
    Numeral whole = {.negative = numeral.negative, .whole = numeral.whole};
    Int128 integer = 0;
    return numeral_to_decimal(&whole, 0, &integer) ? integer : beyond_range(numeral.negative);
}

Int128 number_to_integer(Call *call, Value value) {
    if (number_is_real(value)) {
        if (isnan(value.real)) {
            return 0;
        }
        return fabs(value.real) < 1e37 ? (Int128)rint(value.real) : beyond_range(value.real < 0);
    }
    if (is_string_value(value)) {
        return text_to_integer(call, value);
    }
    if (value.kind >= VALUE_TIME && value.kind <= VALUE_TIMESTAMP) {
        value.integer = value.kind == VALUE_TIME ? time_round(value.integer, 0)
                                                 : moment_round(value.integer, 0);
    }
    Int128 integer = 0;
    return number_to_decimal(call, value, 0, &integer) ? integer : beyond_range(integer < 0);
}
