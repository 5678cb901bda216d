/* The arithmetic and bit operators. Integers are computed in 64 bits, with an error on overflow;
 * decimals exactly; and all else as doubles. */
#include "plan/typing/formula.h"
#include "plan/typing/function.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <math.h>

enum {
    DIVISION_SCALE = 4,
    NARROW_DECIMAL_PRECISION = 18, /* the most that DuckDB keeps in 64 bits */
};

static Value compute_reals(Call *call, double left, double right) {
    switch (call->function->variant) {
    case '+':
        return number_real_result(call, left + right);
    case '-':
        return number_real_result(call, left - right);
    case '*':
        return number_real_result(call, left * right);
    case '/':
        return right == 0 ? call_divided_by_zero(call) : number_real_result(call, left / right);
    case '%':
        return right == 0 ? call_divided_by_zero(call) : value_double(fmod(left, right));
    default:
        return right == 0 ? call_divided_by_zero(call)
                          : number_result(
                                call, number_to_integer(call, value_double(trunc(left / right))));
    }
}

/* Decimals come here only to be multiplied. */
static Value compute_exactly(Call *call, Int128 left, Int128 right) {
    int symbol = call->function->variant;
    Int128 result = 0;
    bool overflow = false;
    if (symbol == '+') {
        overflow = __builtin_add_overflow(left, right, &result);
    } else if (symbol == '-') {
        overflow = __builtin_sub_overflow(left, right, &result);
    } else if (symbol == '*') {
        overflow = __builtin_mul_overflow(left, right, &result);
    } else if (right == 0) {
        return call_divided_by_zero(call);
    } else {
        result = symbol == '%' ? left % right : left / right;
    }
    if (overflow || (call->kind == VALUE_DECIMAL && !number_fits(result, call->precision))) {
        return call_out_of_range(call);
    }
    return call->kind == VALUE_DECIMAL ? value_decimal(result, call->scale)
                                       : number_result(call, result);
}

static Value compute(Call *call) {
    Value left = call->arguments[0];
    Value right = call->arguments[1];
    return number_is_real(left)
               ? compute_reals(call, left.real, right.real)
               : compute_exactly(call, number_unscaled(left), number_unscaled(right));
}

static Value change_sign(Call *call) {
    Value value = call->arguments[0];
    bool absolute = call->function->variant == FORMULA_ABSOLUTE;
    if (number_is_real(value)) {
        return value_double(absolute ? fabs(value.real) : -value.real);
    }
    Int128 number = number_unscaled(value);
    number = absolute && number > 0 ? number : -number;
    return call->kind == VALUE_DECIMAL ? value_decimal(number, call->scale)
                                       : number_result(call, number);
}

static const char *operator_sql(int symbol) {
    switch (symbol) {
    case '+':
        return "($1 + $2)";
    case '-':
        return "($1 - $2)";
    case '*':
        return "($1 * $2)";
    case '%':
        return "($1 % $2)";
    default:
        return "($1 // $2)";
    }
}

static Expression *build_integer(Typing *typing, const Function *function, Expression *left,
                                 Expression *right) {
    int symbol = function->variant;
    bool any_unsigned = left->type.is_unsigned || right->type.is_unsigned;
    /* DuckDB has its own ways with a divisor of 0 or -1. */
    bool risky = (symbol == '%' || symbol == FORMULA_WHOLE_QUOTIENT) &&
                 !is_constant_within(right, 1, INT64_MAX);
    if (any_unsigned || risky) {
        bool is_unsigned = symbol == '%' ? left->type.is_unsigned : any_unsigned;
        Type type = is_unsigned ? type_unsigned(TYPE_BIGINT) : type_of(TYPE_BIGINT);
        return function_apply_as(typing, function, NULL, type, EXPRESSIONS(left, right));
    }
    return function_apply_as(typing, function, operator_sql(symbol), type_of(TYPE_BIGINT),
                             EXPRESSIONS(as_integer(typing, left), as_integer(typing, right)));
}

/* MySQL's digits, before and after the point. Those before may be too many for Tarn. */
static void decimal_digits(int symbol, const Expression *left, const Expression *right, int *whole,
                           int *scale) {
    int left_whole = whole_digits(left);
    int right_whole = whole_digits(right);
    if (symbol == '*') {
        *whole = left_whole + right_whole;
        *scale = left->type.scale + right->type.scale;
    } else if (symbol == '/') {
        *whole = left_whole + right->type.scale;
        *scale = left->type.scale + DIVISION_SCALE;
    } else {
        *whole = MAXIMUM(left_whole, right_whole) + (symbol != '%');
        *scale = MAXIMUM(left->type.scale, right->type.scale);
    }
}

static Expression *build_decimal(Typing *typing, const Function *function, Expression *left,
                                 Expression *right) {
    int symbol = function->variant;
    int whole = 0;
    int scale = 0;
    decimal_digits(symbol, left, right, &whole, &scale);
    int most_scale = MAXIMUM(DECIMAL_MAX_SCALE, MAXIMUM(left->type.scale, right->type.scale));
    Type type = capped_decimal(whole, MINIMUM(scale, most_scale));
    bool capped = whole + scale > DECIMAL_MAX_PRECISION;
    bool plain =
        left->origin != ORIGIN_FORMULA && right->origin != ORIGIN_FORMULA && type.scale == scale;

    if (plain && symbol == '*') {
        /* DuckDB would keep a wider product of narrow operands in 64 bits, and fail on overflow.
         * Casting them to 128 bits first costs several times what engine/functions takes. */
        bool narrow = type.precision <= NARROW_DECIMAL_PRECISION;
        return function_apply_as(typing, function, narrow ? operator_sql(symbol) : NULL, type,
                                 EXPRESSIONS(as_decimal(typing, left), as_decimal(typing, right)));
    }
    bool adds = symbol == '+' || symbol == '-';
    bool constant = all_constant(EXPRESSIONS(left, right));
    if (plain && adds && !constant && (!capped || left->type.scale == right->type.scale)) {
        return expression_call(typing->arena, operator_sql(symbol), type,
                               EXPRESSIONS(as_decimal(typing, left), as_decimal(typing, right)));
    }
    return formula_apply(typing, (char)symbol, type, EXPRESSIONS(left, right));
}

static Expression *build_whole_quotient(Typing *typing, Expressions operands) {
    bool is_unsigned = operands.items[0]->type.is_unsigned || operands.items[1]->type.is_unsigned;
    Type type = is_unsigned ? type_unsigned(TYPE_BIGINT) : type_of(TYPE_BIGINT);
    if (operands.items[0]->type.kind != TYPE_DOUBLE &&
        operands.items[1]->type.kind != TYPE_DOUBLE) {
        return formula_apply(typing, FORMULA_WHOLE_QUOTIENT, type, operands);
    }
    return function_apply_named(typing, "div_as_written", type, operands);
}

/* MySQL divides doubles as the decimals that they print as, so that 0.3e0 DIV 0.1e0 is 3. */
static Value divide_as_written(Call *call) {
    double left = number_to_double(call, call->arguments[0]);
    double right = number_to_double(call, call->arguments[1]);
    double larger = fmax(fmax(fabs(left), fabs(right)), 1);
    int scale = larger < 1e36 ? DECIMAL_MAX_PRECISION - 2 - (int)log10(larger) : 0;
    Int128 dividend = 0;
    Int128 divisor = 0;
    if (number_to_decimal(call, call->arguments[0], scale, &dividend) &&
        number_to_decimal(call, call->arguments[1], scale, &divisor) && divisor != 0) {
        return number_result(call, dividend / divisor);
    }
    return compute_reals(call, left, right);
}

static Expression *build_sign_change(Typing *typing, const Function *function,
                                     Expressions arguments, Error *error) {
    (void)error;
    Expression *operand = arguments.items[0];
    bool absolute = function->variant == FORMULA_ABSOLUTE;
    if (operand->origin == ORIGIN_FORMULA) {
        return formula_apply(typing, (char)function->variant, operand->type, arguments);
    }
    if (!type_is_integer(operand->type)) {
        Type type = operand->type;
        type.is_unsigned = false;
        return function_apply(typing, function, type, arguments);
    }
    if (absolute && operand->type.is_unsigned) {
        return operand;
    }
    if (!absolute && expression_is_constant(operand) && !expression_is_null(operand) &&
        number_clamp(-number_unscaled(operand->value), INT64_MIN, INT64_MAX) !=
            -number_unscaled(operand->value)) {
        return typing_constant(typing, value_decimal(-number_unscaled(operand->value), 0));
    }
    if (operand->type.is_unsigned) {
        return function_apply_as(typing, function, NULL, type_of(TYPE_BIGINT), arguments);
    }
    return function_apply(typing, function, type_of(TYPE_BIGINT),
                          EXPRESSIONS(as_integer(typing, operand)));
}

static Expression *build_arithmetic(Typing *typing, const Function *function, Expressions arguments,
                                    Error *error) {
    if (arguments.count == 1) {
        return function->variant == '+'
                   ? arguments.items[0]
                   : build_sign_change(typing, function_find(slice_of("negate")), arguments, error);
    }
    Expression *left = arguments.items[0];
    Expression *right = arguments.items[1];
    if (type_is_integer(left->type) && type_is_integer(right->type) && function->variant != '/') {
        return build_integer(typing, function, left, right);
    }
    if (function->variant == FORMULA_WHOLE_QUOTIENT) {
        return build_whole_quotient(typing, arguments);
    }
    if (left->type.kind == TYPE_DOUBLE || right->type.kind == TYPE_DOUBLE) {
        /* Not DuckDB's operators, which overflow to infinity. */
        return function_apply(typing, function, type_of(TYPE_DOUBLE),
                              EXPRESSIONS(as_double(typing, left), as_double(typing, right)));
    }
    return build_decimal(typing, function, left, right);
}

static Value compute_bits(Call *call) {
    uint64_t left = call->arguments[0].natural;
    uint64_t right = call->arguments[call->count - 1].natural;
    switch (call->function->variant) {
    case '&':
        return value_unsigned(left & right);
    case '|':
        return value_unsigned(left | right);
    case '^':
        return value_unsigned(left ^ right);
    case '<':
        return value_unsigned(right < 64 ? left << right : 0);
    case '>':
        return value_unsigned(right < 64 ? left >> right : 0);
    case '~':
        return value_unsigned(~left);
    default:
        return value_integer(__builtin_popcountll(left));
    }
}

#define ARITHMETIC(symbol) .evaluate = compute, .build = build_arithmetic, .variant = (symbol)
#define BITS(symbol) compute_bits, .flags = FUNCTION_TOTAL, .variant = (symbol)

const Function arithmetic_functions[] = {
    {"+", "n|n", ARITHMETIC('+'), .flags = FUNCTION_TOTAL},
    {"-", "n|n", ARITHMETIC('-'), .flags = FUNCTION_TOTAL},
    {"*", "nn", ARITHMETIC('*'), .flags = FUNCTION_TOTAL},
    {"/", "nn", ARITHMETIC('/')},
    {"%", "nn", ARITHMETIC('%')},
    {"div", "nn", ARITHMETIC(FORMULA_WHOLE_QUOTIENT)},
    {"div_as_written", .evaluate = divide_as_written, .variant = FORMULA_WHOLE_QUOTIENT},
    {"negate", .evaluate = change_sign, .sql = "(- $1)", .flags = FUNCTION_TOTAL,
     .variant = FORMULA_NEGATE},
    {"abs", "n", .evaluate = change_sign, .sql = "abs($1)", .build = build_sign_change,
     .flags = FUNCTION_TOTAL, .variant = FORMULA_ABSOLUTE},
    {"&", "uu", RESULT_UNSIGNED, BITS('&'), .sql = "($1 & $2)"},
    {"|", "uu", RESULT_UNSIGNED, BITS('|'), .sql = "($1 | $2)"},
    {"^", "uu", RESULT_UNSIGNED, BITS('^'), .sql = "xor($1,$2)"},
    {"<<", "uu", RESULT_UNSIGNED, BITS('<')},
    {">>", "uu", RESULT_UNSIGNED, BITS('>')},
    {"~", "u", RESULT_UNSIGNED, BITS('~')},
    {"bit_count", "u", RESULT_INTEGER, BITS(0)},
    {0},
};
