/* Hive's operators on numbers. Integers wrap around as Java's do; a division by zero, or a decimal
 * too large for its type, is NULL. A row's `variant` is its operator's character. */
#include "db/quote.h"
#include "plan/hive/rules.h"
#include "plan/typing/formula.h"
#include "plan/typing/number.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_ADJUSTED_SCALE = 6,
    POSITIVE_MODULO = 'p',
    WHOLE_QUOTIENT = FORMULA_WHOLE_QUOTIENT,
    SHIFT_LEFT = '<',
    SHIFT_RIGHT = '>',
    SHIFT_UNSIGNED = 'u',
};

static Value divided_by_zero(Call *call) {
    return call->strict ? call_divided_by_zero(call) : (Value){0};
}

static Value compute_real(Call *call, int step, double left, double right) {
    double result = 0;
    if (step == '+' || step == '-') {
        result = step == '+' ? left + right : left - right;
    } else if (step == '*') {
        result = left * right;
    } else if (right == 0) {
        return divided_by_zero(call);
    } else {
        result = step == '/' ? left / right : fmod(left, right);
        result = step == POSITIVE_MODULO ? fmod(result + right, right) : result;
    }
    return value_double(call->kind == VALUE_FLOAT ? (float)result : result);
}

static Value compute_integer(Call *call, int step, Int128 left, Int128 right) {
    Int128 result = 0;
    if (step == '+' || step == '-') {
        result = step == '+' ? left + right : left - right;
    } else if (step == '*') {
        result = left * right;
    } else if (right == 0) {
        return divided_by_zero(call);
    } else {
        result = step == WHOLE_QUOTIENT ? left / right : left % right;
        result = step == POSITIVE_MODULO ? (result + right) % right : result;
    }
    int64_t wrapped = hive_wrap(result, (TypeKind)call->arguments[2].integer);
    return call->strict && wrapped != result ? call_out_of_range(call) : value_integer(wrapped);
}

static Value compute_decimal(Call *call, int step, Value left, Value right) {
    if (number_unscaled(right) == 0 && !strchr("+-*", step)) {
        return divided_by_zero(call);
    }
    char steps[] = {FORMULA_OPERAND, FORMULA_OPERAND, (char)step, '\0'};
    Value operands[] = {left, right, right, right};
    Value result = formula_compute(call, slice_of(step == POSITIVE_MODULO ? "xx%x+x%" : steps),
                                   operands, call->scale + 1);
    if (result.kind == VALUE_NULL || call->kind == VALUE_DECIMAL) {
        return result.kind == VALUE_NULL ? result : hive_decimal_result(call, result);
    }
    Int128 whole = 0;
    bool fits = number_to_decimal(call, result, 0, &whole) && whole == (int64_t)whole;
    return fits ? value_integer((int64_t)whole) : (Value){0};
}

/* (left, right[, the TypeKind of an integer result]) */
static Value compute(Call *call) {
    Value left = call->arguments[0];
    Value right = call->arguments[1];
    int step = call->function->variant;
    if (number_is_real(left)) {
        return compute_real(call, step, left.real, right.real);
    }
    return call->count == 3 ? compute_integer(call, step, left.integer, right.integer)
                            : compute_decimal(call, step, left, right);
}

/* Beside a decimal, an integer constant has only the digits that it needs. */
static Type decimal_operand(Typing *typing, const Expression *value) {
    if (expression_is_constant(value) && value->value.kind == VALUE_INTEGER) {
        return hive_literal(typing, value_decimal(value->value.integer, 0))->type;
    }
    return hive_decimal_for(value->type);
}

/* `*exact` says that the type holds every result, unrounded. */
static Type decimal_result(int step, Type a, Type b, bool *exact) {
    int wholes[] = {a.precision - a.scale, b.precision - b.scale};
    int whole = MAXIMUM(wholes[0], wholes[1]) + (step != POSITIVE_MODULO);
    int scale = MAXIMUM(a.scale, b.scale);
    if (step == '*') {
        whole = wholes[0] + wholes[1] + 1;
        scale = a.scale + b.scale;
    } else if (step == '/') {
        whole = wholes[0] + b.scale;
        scale = MAXIMUM(LEAST_ADJUSTED_SCALE, a.scale + b.precision + 1);
    } else if (step == '%') {
        whole = MINIMUM(wholes[0], wholes[1]);
    }
    *exact = whole + scale <= DECIMAL_MAX_PRECISION && strchr("+-*", step);
    if (whole + scale > DECIMAL_MAX_PRECISION && step != POSITIVE_MODULO) {
        int least = MINIMUM(scale, LEAST_ADJUSTED_SCALE);
        scale = MAXIMUM(DECIMAL_MAX_PRECISION - whole, least);
    }
    return capped_decimal(whole, scale);
}

static const char *type_sql(Typing *typing, Type type) {
    Buffer sql = {0};
    sql_append_type(&sql, type);
    return buffer_finish(&sql, typing->arena);
}

static Expression *apply_to_decimals(Typing *typing, const Function *function, Expression *left,
                                     Expression *right) {
    int step = function->variant;
    Type a = decimal_operand(typing, left);
    Type b = decimal_operand(typing, right);
    bool exact = false;
    Type type = step == WHOLE_QUOTIENT ? type_of(TYPE_BIGINT) : decimal_result(step, a, b, &exact);
    const char *sql = NULL;
    if (exact) {
        /* DuckDB computes in the width of the operands. */
        sql = arena_printf(typing->arena, "CAST(CAST($1 AS %s) %c CAST($2 AS %s) AS %s)",
                           type_sql(typing, type_decimal(type.precision, a.scale)), step,
                           type_sql(typing, type_decimal(type.precision, b.scale)),
                           type_sql(typing, type));
    }
    return hive_apply_as(typing, function, sql, type, EXPRESSIONS(left, right));
}

/* A narrow integer is computed as a BIGINT, whose low bits DuckDB can take by itself. */
static const char *wrapping_sql(Typing *typing, int step, Type type) {
    Int128 least = 0;
    Int128 greatest = 0;
    type_integer_range(type, &least, &greatest);
    if (type.kind == TYPE_BIGINT || typing->ansi || !strchr("+-*", step)) {
        return NULL;
    }
    return arena_printf(typing->arena,
                        "CAST((((CAST($1 AS BIGINT) %c $2) + %lld) & %lld) - %lld AS %s)", step,
                        (long long)-least, (long long)(greatest - least), (long long)-least,
                        type_sql(typing, type));
}

static const char *real_sql(Typing *typing, int step) {
    if (step == '/') {
        return typing->ansi ? NULL : "($1 / nullif($2,0))";
    }
    return strchr("+-*", step) ? arena_printf(typing->arena, "($1 %c $2)", step) : NULL;
}

static TypeKind operand_kind(const Typing *typing, int step, Type a, Type b) {
    TypeKind kind = hive_wider_kind(a, b);
    bool has_decimal = a.kind == TYPE_DECIMAL || b.kind == TYPE_DECIMAL;
    if (kind == TYPE_DECIMAL) {
        return kind;
    }
    if (step == '/' || kind == TYPE_NULL ||
        (kind == TYPE_FLOAT && is_spark(typing) && has_decimal)) {
        return TYPE_DOUBLE;
    }
    return step == WHOLE_QUOTIENT && kind <= TYPE_BIGINT ? TYPE_BIGINT : kind;
}

static Expression *apply_operator(Typing *typing, const Function *function, Expression *left,
                                  Expression *right, Error *error) {
    int step = function->variant;
    Type type = type_of(operand_kind(typing, step, left->type, right->type));
    if (type.kind == TYPE_DECIMAL) {
        left = left->type.kind == TYPE_NULL ? hive_convert(typing, left, right->type) : left;
        right = right->type.kind == TYPE_NULL ? hive_convert(typing, right, left->type) : right;
        return apply_to_decimals(typing, function, left, right);
    }
    left = hive_convert(typing, left, type);
    right = hive_convert(typing, right, type);
    if (type_is_integer(type)) {
        return hive_apply_as(typing, function, wrapping_sql(typing, step, type), type,
                             EXPRESSIONS(left, right, integer_constant(typing, type.kind)));
    }
    if (step == WHOLE_QUOTIENT) {
        Expression *quotient = hive_function_call(typing, "/", EXPRESSIONS(left, right), error);
        return quotient ? hive_convert(typing, quotient, type_of(TYPE_BIGINT)) : NULL;
    }
    return hive_apply_as(typing, function, real_sql(typing, step), type, EXPRESSIONS(left, right));
}

static Value negate(Call *call) {
    Value value = call->arguments[0];
    return number_is_real(value) ? value_double(-value.real)
                                 : value_decimal(-value.unscaled, value.scale);
}

static Expression *build_operator(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    const char *name = function->name + strlen(HIVE_PREFIX);
    for (size_t i = 0; strchr("+-", function->variant) && i < arguments.count; i++) {
        if (type_is_temporal(arguments.items[i]->type) ||
            hive_is_interval(arguments.items[i]->type)) {
            return hive_add_times(typing, arguments, function->variant == '-', error);
        }
    }
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] = hive_number(typing, name, arguments.items[i], error);
        if (!arguments.items[i]) {
            return NULL;
        }
    }
    Expression *first = arguments.items[0];
    if (arguments.count == 2) {
        return apply_operator(typing, function, first, arguments.items[1], error);
    }
    if (function->variant == '+' || first->type.kind == TYPE_NULL) {
        return first;
    }
    if (!type_is_integer(first->type)) {
        return hive_apply_named(typing, "negate", first->type, arguments);
    }
    Expression *zero = expression_constant(typing->arena, value_integer(0), first->type);
    return apply_operator(typing, function, zero, first, error);
}

static Expression *build_positive(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)typing, (void)function, (void)error;
    return arguments.items[0];
}

static Value combine_bits(Call *call) {
    int64_t left = call->arguments[0].integer;
    int64_t right = call_integer(call, 1, 0);
    switch (call->function->variant) {
    case '&':
        return value_integer(left & right);
    case '|':
        return value_integer(left | right);
    case '^':
        return value_integer(left ^ right);
    default:
        return value_integer(~left);
    }
}

static bool integer_type_of(const Function *function, Expressions arguments, Type *type,
                            Error *error) {
    *type = type_of(TYPE_TINYINT);
    for (size_t i = 0; i < arguments.count; i++) {
        *type = type_of(hive_wider_kind(*type, arguments.items[i]->type));
    }
    return type_is_integer(*type) ||
           wrong_argument(function->name + strlen(HIVE_PREFIX), "it takes integers", error);
}

static Expression *build_bits(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    Type type = {0};
    if (!integer_type_of(function, arguments, &type, error)) {
        return NULL;
    }
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] = hive_convert(typing, arguments.items[i], type);
    }
    return hive_apply(typing, function, type, arguments);
}

/* (number, distance, the TypeKind of the result) */
static Value shift(Call *call) {
    TypeKind kind = (TypeKind)call->arguments[2].integer;
    int64_t number = call->arguments[0].integer;
    int distance = (int)(call->arguments[1].integer & (kind == TYPE_BIGINT ? 63 : 31));
    uint64_t bits = kind == TYPE_BIGINT ? (uint64_t)number : (uint32_t)number;
    if (call->function->variant == SHIFT_RIGHT) {
        return value_integer(number >> distance);
    }
    return value_integer(hive_wrap(
        call->function->variant == SHIFT_LEFT ? bits << distance : bits >> distance, kind));
}

static Expression *build_shift(Typing *typing, const Function *function, Expressions arguments,
                               Error *error) {
    Type type = {0};
    if (!integer_type_of(function, EXPRESSIONS(arguments.items[0]), &type, error)) {
        return NULL;
    }
    type = type_of(MAXIMUM(type.kind, TYPE_INT));
    return hive_apply(
        typing, function, type,
        EXPRESSIONS(arguments.items[0], arguments.items[1], integer_constant(typing, type.kind)));
}

#define OPERATOR(step) .evaluate = compute, .build = build_operator, .variant = (step)
#define BITS(step, form)                                                                           \
    .evaluate = combine_bits, .sql = (form), .build = build_bits, .flags = FUNCTION_TOTAL,         \
    .variant = (step)
#define SHIFT(step) "ni", .evaluate = shift, .build = build_shift, .variant = (step)

const Function hive_arithmetic_functions[] = {
    {"hive.+", "p|p", OPERATOR('+')},
    {"hive.-", "p|p", OPERATOR('-')},
    {"hive.*", "pp", OPERATOR('*')},
    {"hive./", "pp", OPERATOR('/')},
    {"hive.%", "pp", OPERATOR('%')},
    {"hive.div", "pp", OPERATOR(WHOLE_QUOTIENT)},
    {"hive.pmod", "pp", OPERATOR(POSITIVE_MODULO)},
    {"hive.negate", .evaluate = negate, .sql = "(- $1)", .flags = FUNCTION_TOTAL},
    {"hive.positive", "n", .build = build_positive},
    {"hive.&", "nn", BITS('&', "($1 & $2)")},
    {"hive.|", "nn", BITS('|', "($1 | $2)")},
    {"hive.^", "nn", BITS('^', "xor($1,$2)")},
    {"hive.~", "n", BITS('~', "(~ $1)")},
    {"hive.shiftleft", SHIFT(SHIFT_LEFT)},
    {"hive.shiftright", SHIFT(SHIFT_RIGHT)},
    {"hive.shiftrightunsigned", SHIFT(SHIFT_UNSIGNED)},
    {0},
};
