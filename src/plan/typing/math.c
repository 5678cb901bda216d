/* Mathematical functions. Outside its domain a function is NULL, and an overflow is an error. */
#include "plan/typing/function.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <math.h>

static Value apply_real(Call *call) {
    double argument = call->arguments[0].real;
    double result = call->function->real(argument);
    return isnan(result) && !isnan(argument) ? (Value){0} : number_real_result(call, result);
}

/* ([base, ]number) */
static Value logarithm(Call *call) {
    double number = call->arguments[call->count - 1].real;
    double base = call->arguments[0].real;
    if (number <= 0 || base <= 0 || (call->count == 2 && base == 1)) {
        return call_warn(call, ERROR_BAD_FUNCTION_VALUE, "Invalid argument for logarithm");
    }
    return value_double(call->function->real(number) / (call->count == 2 ? log(base) : 1));
}

static Value power(Call *call) {
    return number_real_result(call, pow(call->arguments[0].real, call->arguments[1].real));
}

static Value arc_tangent(Call *call) {
    double rise = call->arguments[0].real;
    return value_double(call->count == 2 ? atan2(rise, call->arguments[1].real) : atan(rise));
}

static double cotangent(double angle) {
    return 1 / tan(angle);
}

static double degrees(double angle) {
    return angle * (180 / M_PI);
}

static double radians(double angle) {
    return angle * (M_PI / 180);
}

static Value pi(Call *call) {
    (void)call;
    return value_double(M_PI);
}

static Value sign(Call *call) {
    double number = call->arguments[0].real;
    return value_integer((number > 0) - (number < 0));
}

static Expression *build_rand(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    if (arguments.count > 0) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Tarn does not support RAND() with a seed, since it computes rows in no fixed "
                  "order. For a repeatable sample, use CRC32() of a key");
        return NULL;
    }
    return function_apply(typing, function, type_of(TYPE_DOUBLE), arguments);
}

const Function math_functions[] = {
    {"sqrt", "d", RESULT_DOUBLE, apply_real, .real = sqrt},
    {"exp", "d", RESULT_DOUBLE, apply_real, .real = exp},
    {"sin", "d", RESULT_DOUBLE, apply_real, .real = sin},
    {"cos", "d", RESULT_DOUBLE, apply_real, .real = cos},
    {"tan", "d", RESULT_DOUBLE, apply_real, .real = tan},
    {"cot", "d", RESULT_DOUBLE, apply_real, .real = cotangent},
    {"asin", "d", RESULT_DOUBLE, apply_real, .real = asin},
    {"acos", "d", RESULT_DOUBLE, apply_real, .real = acos},
    {"degrees", "d", RESULT_DOUBLE, apply_real, .real = degrees},
    {"radians", "d", RESULT_DOUBLE, apply_real, .real = radians},
    {"ln", "d", RESULT_DOUBLE, logarithm, .real = log},
    {"log", "d|d", RESULT_DOUBLE, logarithm, .real = log},
    {"log2", "d", RESULT_DOUBLE, logarithm, .real = log2},
    {"log10", "d", RESULT_DOUBLE, logarithm, .real = log10},
    {"atan", "d|d", RESULT_DOUBLE, .evaluate = arc_tangent},
    {"atan2", "d|d", RESULT_DOUBLE, .evaluate = arc_tangent},
    {"power", "dd", RESULT_DOUBLE, .evaluate = power},
    {"pi", "", RESULT_DOUBLE, .evaluate = pi},
    {"sign", "d", RESULT_INTEGER, sign, .flags = FUNCTION_TOTAL},
    {"rand", "|i", .sql = "random()", .build = build_rand,
     .flags = FUNCTION_VOLATILE | FUNCTION_TOTAL},
    {0},
};
