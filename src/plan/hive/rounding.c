/* round, bround, floor, ceiling and trunc. A row's `variant` is its Direction. */
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/number.h"

#include <math.h>

typedef enum Direction {
    HALF_UP,
    HALF_EVEN,
    DOWNWARDS,
    UPWARDS,
    TOWARDS_ZERO,
} Direction;

enum {
    /* Past this, places change no number. */
    MAX_PLACES = 400
};

/* Drops digits from the end of a number, and returns what is kept of it. */
static Int128 drop_digits(Int128 number, int64_t dropped, Direction direction) {
    if (dropped > DECIMAL_MAX_PRECISION) {
        return 0;
    }
    Int128 unit = power_of_ten((int)dropped);
    Int128 kept = number / unit;
    Int128 rest = number < 0 ? -(number % unit) : number % unit;
    bool away = false;
    if (direction == HALF_UP || direction == HALF_EVEN) {
        away = rest > unit - rest || (rest == unit - rest && (direction == HALF_UP || kept % 2));
    } else if (direction != TOWARDS_ZERO) {
        away = rest > 0 && (number > 0) == (direction == UPWARDS);
    }
    return kept + (number < 0 ? -away : away);
}

static Value round_real(Call *call, Value value, int64_t places, Direction direction) {
    bool is_float = value.kind == VALUE_FLOAT;
    if (direction == DOWNWARDS || direction == UPWARDS) {
        return value_integer(
            hive_double_to_long((direction == UPWARDS ? ceil : floor)(value.real)));
    }
    if (direction != TOWARDS_ZERO || !isfinite(value.real) || value.real == 0) {
        return value_double(
            hive_round_double(value.real, is_float, places, direction == HALF_EVEN));
    }
    Digits number = value_digits(fabs(value.real), is_float, true);
    int64_t dropped = MAXIMUM(-number.exponent - places, 0);
    Int128 kept = drop_digits(number.digits, dropped, direction);
    buffer_printf(call->buffer, "%llde%lld", (long long)(value.real < 0 ? -kept : kept),
                  (long long)dropped + number.exponent);
    double real = number_to_double(call, value_text_slice(buffer_slice(call->buffer)));
    return value_double(is_float ? (float)real : real);
}

/* (number, places, the TypeKind of the result) */
static Value round_number(Call *call) {
    Value value = call->arguments[0];
    int64_t places = (int64_t)number_clamp(call->arguments[1].integer, -MAX_PLACES, MAX_PLACES);
    Direction direction = (Direction)call->function->variant;
    if (number_is_real(value)) {
        return round_real(call, value, places, direction);
    }
    places = MINIMUM(places, value.scale);
    Int128 kept = drop_digits(number_unscaled(value), value.scale - places, direction);
    if (places < 0 && kept != 0) {
        kept *= power_of_ten((int)-places);
    }
    if (call->kind == VALUE_DECIMAL) {
        return hive_decimal_result(call, value_decimal(kept, (int)MAXIMUM(places, 0)));
    }
    return value_integer(hive_wrap(kept, (TypeKind)call->arguments[2].integer));
}

static Expression *apply(Typing *typing, const Function *function, Type type, Expression *value,
                         Expression *places) {
    return hive_apply(typing, function, type,
                      EXPRESSIONS(value, places, integer_constant(typing, type.kind)));
}

static Expression *build_round(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    Expression *value = arguments.items[0];
    Expression *places = arguments.count > 1 ? arguments.items[1] : integer_constant(typing, 0);
    Type type = value->type.kind == TYPE_NULL ? type_of(TYPE_DOUBLE) : value->type;
    if (type.kind == TYPE_DECIMAL && expression_is_constant(places) &&
        function->variant != TOWARDS_ZERO) {
        int64_t wanted = expression_is_null(places) ? 0 : places->value.integer;
        int whole = type.precision - type.scale + (wanted < type.scale);
        int most = is_spark(typing) ? type.scale : MAXIMUM(DECIMAL_MAX_PRECISION - whole, 0);
        type = capped_decimal(whole, (int)number_clamp(wanted, 0, most));
    } else if (type.kind == TYPE_DECIMAL) {
        type = capped_decimal(type.precision - type.scale + 1, type.scale);
    }
    (void)error;
    return apply(typing, function, type, value, places);
}

static Expression *build_whole(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    (void)error;
    Expression *value = arguments.items[0];
    Type type = value->type.kind == TYPE_DECIMAL
                    ? capped_decimal(value->type.precision - value->type.scale + 1, 0)
                    : type_of(TYPE_BIGINT);
    return apply(typing, function, type, value, integer_constant(typing, 0));
}

/* Hive has one name for cutting a number and a date. */
static Expression *build_trunc(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    Type type = arguments.items[0]->type;
    if (!type_is_numeric(type)) {
        return hive_function_call(typing, "trunc_date", arguments, error);
    }
    if (arguments.count > 1) {
        arguments.items[1] = hive_convert(typing, arguments.items[1], type_of(TYPE_BIGINT));
    }
    return build_round(typing, function, arguments, error);
}

#define ROUNDING(direction) .evaluate = round_number, .variant = (direction)

const Function hive_rounding_functions[] = {
    {"hive.round", "n|i", .build = build_round, ROUNDING(HALF_UP)},
    {"hive.bround", "n|i", .build = build_round, ROUNDING(HALF_EVEN)},
    {"hive.floor", "n", .build = build_whole, ROUNDING(DOWNWARDS)},
    {"hive.ceiling", "n", .build = build_whole, ROUNDING(UPWARDS)},
    {"hive.trunc", "p|p", .build = build_trunc, ROUNDING(TOWARDS_ZERO)},
    {0},
};
