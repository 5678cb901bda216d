/* ROUND, TRUNCATE, FLOOR, CEILING and FORMAT. Exact numbers round half away from zero, and doubles
 * half to even. */
#include "plan/typing/formula.h"
#include "plan/typing/function.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <math.h>
#include <string.h>

typedef enum Direction {
    NEAREST,
    TOWARDS_ZERO,
    DOWNWARDS,
    UPWARDS,
} Direction;

enum {
    BIGINT_SAFE_DIGITS = 18,
    MAX_DOUBLE_EXPONENT = 308,
};

static double round_real(double real, int64_t digits, Direction direction) {
    static double (*const rounders[])(double) = {rint, trunc, floor, ceil};
    if (digits < -MAX_DOUBLE_EXPONENT || digits > MAX_DOUBLE_EXPONENT) {
        return digits < 0 ? 0 : real;
    }
    double unit = pow(10, fabs((double)digits));
    if (digits < 0) {
        return rounders[direction](real / unit) * unit;
    }
    return isfinite(real * unit) ? rounders[direction](real * unit) / unit : real;
}

/* The result keeps the value's scale, and is at most 10^38 in size. */
static Int128 round_exact(Value value, int64_t digits, Direction direction) {
    Int128 number = number_unscaled(value);
    if (digits >= value.scale || digits < value.scale - DECIMAL_MAX_PRECISION) {
        return digits >= value.scale ? number : 0;
    }
    Int128 unit = power_of_ten(value.scale - (int)digits);
    Int128 dropped = number % unit;
    bool up = direction == NEAREST ? dropped >= unit / 2 : direction == UPWARDS && dropped > 0;
    bool down = direction == NEAREST ? dropped <= -unit / 2 : direction == DOWNWARDS && dropped < 0;
    return number - dropped + (up - down) * unit;
}

static Value round_number(Call *call) {
    Value value = call->arguments[0];
    int64_t digits = call_integer(call, 1, 0);
    Direction direction = (Direction)call->function->variant;
    if (number_is_real(value)) {
        return number_real_result(call, round_real(value.real, digits, direction));
    }
    Int128 rounded = 0;
    if (!decimal_rescale(round_exact(value, digits, direction), value.scale, call->scale,
                         &rounded)) {
        return call_out_of_range(call);
    }
    if (call->kind != VALUE_DECIMAL) {
        return number_result(call, rounded);
    }
    return number_fits(rounded, call->precision) ? value_decimal(rounded, call->scale)
                                                 : call_out_of_range(call);
}

/* Rounds from all of a formula's digits, to the scale of `type`. */
static Expression *round_formula(Typing *typing, Expression *formula, Direction direction,
                                 Type type) {
    if (direction == NEAREST) {
        return formula_as(typing, formula, type);
    }
    Type between = type_decimal(DECIMAL_MAX_PRECISION, 0);
    Expression *unit = typing_constant(typing, value_decimal(1, type.scale));
    if (direction == UPWARDS) {
        formula = formula_apply(typing, FORMULA_NEGATE, formula->type, EXPRESSIONS(formula));
        unit = integer_constant(typing, 1);
    }
    char step = direction == TOWARDS_ZERO ? FORMULA_WHOLE_QUOTIENT : FORMULA_FLOOR_QUOTIENT;
    Expression *count = formula_apply(typing, step, between, EXPRESSIONS(formula, unit));
    return direction == UPWARDS ? formula_apply(typing, FORMULA_NEGATE, type, EXPRESSIONS(count))
                                : formula_apply(typing, '*', type, EXPRESSIONS(count, unit));
}

static Expression *build_rounding(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)error;
    Expression *value = arguments.items[0];
    Direction direction = (Direction)function->variant;
    if (value->type.kind != TYPE_DECIMAL) {
        Type type = type_is_integer(value->type)
                        ? (Type){.kind = TYPE_BIGINT, .is_unsigned = value->type.is_unsigned}
                        : type_of(TYPE_DOUBLE);
        return function_apply(typing, function, type, arguments);
    }
    bool known =
        arguments.count == 1 || is_constant_within(arguments.items[1], INT64_MIN, INT64_MAX);
    int64_t digits = arguments.count == 1 ? 0 : value->type.scale;
    digits = known && arguments.count > 1 ? arguments.items[1]->value.integer : digits;
    int scale = (int)number_clamp(digits, 0, MAXIMUM(DECIMAL_MAX_SCALE, value->type.scale));
    Type type = capped_decimal(whole_digits(value) + (direction != TOWARDS_ZERO), scale);
    if (direction >= DOWNWARDS && whole_digits(value) < BIGINT_SAFE_DIGITS) {
        type = type_of(TYPE_BIGINT);
    }
    if (value->origin == ORIGIN_FORMULA && known) {
        if (digits >= 0) {
            return round_formula(typing, value, direction, type);
        }
        arguments.items[0] = round_formula(typing, value, TOWARDS_ZERO, type);
    }
    return function_apply(typing, function, type, arguments);
}

static void spell_rounded(Buffer *text, Value value, int digits) {
    if (number_is_real(value)) {
        buffer_printf(text, "%.*f", digits, round_real(value.real, digits, NEAREST));
        return;
    }
    int kept = MINIMUM(digits, value.scale);
    Int128 rounded = round_exact(value, digits, NEAREST) / power_of_ten(value.scale - kept);
    value_append_text(text, value_decimal(rounded, kept), NULL);
    buffer_append(text, ".", kept == 0 && digits > 0);
    for (; kept < digits; kept++) {
        buffer_append_byte(text, '0');
    }
}

static Value format_number(Call *call) {
    Buffer plain = {0};
    spell_rounded(&plain, call->arguments[0],
                  (int)number_clamp(call->arguments[1].integer, 0, DECIMAL_MAX_SCALE));
    const char *text = buffer_text(&plain);
    size_t first = *text == '-';
    size_t point = strcspn(text, ".");
    for (size_t i = 0; i < plain.length; i++) {
        buffer_append(call->buffer, ",", i > first && i < point && (point - i) % 3 == 0);
        buffer_append_byte(call->buffer, (uint8_t)text[i]);
    }
    buffer_release(&plain);
    return call_string(call);
}

static Expression *build_format(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    if (arguments.count > 2 && !(is_text_constant(arguments.items[2]) &&
                                 slice_is_word(arguments.items[2]->value.bytes, "en_us"))) {
        error_set(error, ERROR_NOT_SUPPORTED, "Tarn's FORMAT() has no locale but en_US");
        return NULL;
    }
    Expression *value = arguments.items[0];
    if (value->origin == ORIGIN_FORMULA && is_constant_within(arguments.items[1], 0, INT64_MAX)) {
        value = typing_call(typing, "round", EXPRESSIONS(value, arguments.items[1]), error);
    }
    return function_apply(typing, function, function_result_type(function, arguments),
                          EXPRESSIONS(value, arguments.items[1]));
}

#define ROUNDING(direction)                                                                        \
    .evaluate = round_number, .build = build_rounding, .flags = FUNCTION_TOTAL,                    \
    .variant = (direction)

const Function rounding_functions[] = {
    {"round", "n|i", ROUNDING(NEAREST)},
    {"truncate", "ni", ROUNDING(TOWARDS_ZERO)},
    {"floor", "n", ROUNDING(DOWNWARDS)},
    {"ceiling", "n", ROUNDING(UPWARDS)},
    {"format", "ni|t", RESULT_TEXT, format_number, .build = build_format, .length = 444},
    {0},
};
