/* Hive's mathematical functions. */
#include "plan/hive/rules.h"
#include "plan/typing/number.h"

#include <math.h>

enum {
    GREATEST_FACTORIAL = 20
};

static Value apply_real(Call *call) {
    return value_double(call->function->real(call->arguments[0].real));
}

static Value square_root(Call *call) {
    return call->arguments[0].real < 0 ? (Value){0} : apply_real(call);
}

/* ([base, ]number). The base must be above `variant`. */
static Value logarithm(Call *call) {
    double number = call->arguments[call->count - 1].real;
    if (number <= 0 || (call->count == 2 && call->arguments[0].real <= call->function->variant)) {
        return (Value){0};
    }
    return value_double(call->count == 2 ? log(number) / log(call->arguments[0].real)
                                         : call->function->real(number));
}

static double binary_logarithm(double number) {
    return log(number) / M_LN2;
}

static double degrees(double angle) {
    return angle * 180 / M_PI;
}

static double radians(double angle) {
    return angle / 180 * M_PI;
}

static Value power(Call *call) {
    return value_double(pow(call->arguments[0].real, call->arguments[1].real));
}

static Value constant(Call *call) {
    return value_double(call->function->variant == 'e' ? M_E : M_PI);
}

static Value factorial(Call *call) {
    int64_t number = call->arguments[0].integer;
    if (number < 0 || number > GREATEST_FACTORIAL) {
        return (Value){0};
    }
    int64_t product = 1;
    for (; number > 1; number--) {
        product *= number;
    }
    return value_integer(product);
}

/* (number, the TypeKind of the result) */
static Value absolute(Call *call) {
    Value value = call->arguments[0];
    if (number_is_real(value)) {
        return value_double(fabs(value.real));
    }
    Int128 number = number_unscaled(value);
    number = number < 0 ? -number : number;
    return value.kind == VALUE_DECIMAL
               ? value_decimal(number, value.scale)
               : value_integer(hive_wrap(number, (TypeKind)call->arguments[1].integer));
}

static Expression *build_absolute(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)error;
    Type type = arguments.items[0]->type;
    if (type.kind < TYPE_INT || type.kind == TYPE_FLOAT) {
        type = type_of(type.kind == TYPE_FLOAT ? TYPE_DOUBLE : TYPE_INT);
    }
    return hive_apply(typing, function, type,
                      EXPRESSIONS(hive_convert(typing, arguments.items[0], type),
                                  integer_constant(typing, type.kind)));
}

static Value sign(Call *call) {
    double number = call->arguments[0].real;
    return value_double((number > 0) - (number < 0));
}

static Expression *build_sign(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    (void)error;
    Expression *value = arguments.items[0];
    Type real = type_of(TYPE_DOUBLE);
    Expression *result =
        hive_apply(typing, function, real, EXPRESSIONS(hive_convert(typing, value, real)));
    return value->type.kind == TYPE_DECIMAL && !is_spark(typing)
               ? hive_convert(typing, result, type_of(TYPE_INT))
               : result;
}

/* (value, first bound, second bound, buckets) */
static Value width_bucket(Call *call) {
    double value = call->arguments[0].real;
    double first = call->arguments[1].real;
    double second = call->arguments[2].real;
    int64_t buckets = call->arguments[3].integer;
    if (buckets <= 0 || buckets >= INT32_MAX || first == second) {
        return call_fail(call, ERROR_BAD_ARGUMENT,
                         "Incorrect arguments to width_bucket: the bounds must differ, and the "
                         "number of buckets must be positive");
    }
    double place = floor((double)buckets * (value - first) / (second - first));
    return value_integer(
        (int64_t)number_clamp((Int128)hive_double_to_long(place) + 1, 0, buckets + 1));
}

/* That of java.util.Random. As each of Hive's tasks does, each thread starts from the seed. */
static Value seeded_random(Call *call) {
    const uint64_t multiplier = 0x5DEECE66D;
    const uint64_t mask = (UINT64_C(1) << 48) - 1;
    uint64_t state = *call->lasting ? *call->lasting : call->arguments[0].natural ^ multiplier;
    uint64_t first = (state * multiplier + 0xB) & mask;
    uint64_t second = (first * multiplier + 0xB) & mask;
    *call->lasting = second | ~mask;
    return value_double((double)((first >> 22 << 27) + (second >> 21)) * 0x1p-53);
}

static Expression *build_random(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    if (arguments.count == 0) {
        return hive_build_as_mysql(typing, function, arguments, error);
    }
    return hive_apply_as(typing, function, NULL, type_of(TYPE_DOUBLE), arguments);
}

static double cube_root(double number) {
    return (double)cbrtl(number);
}

#define REAL(function) "d", RESULT_DOUBLE, apply_real, .flags = FUNCTION_TOTAL, .real = (function)

const Function hive_math_functions[] = {
    {"hive.abs", "n", .evaluate = absolute, .build = build_absolute, .flags = FUNCTION_TOTAL},
    {"hive.sign", "n", .evaluate = sign, .build = build_sign, .flags = FUNCTION_TOTAL},
    {"hive.sqrt", "d", RESULT_DOUBLE, square_root, .real = sqrt},
    {"hive.spark_sqrt", REAL(sqrt)},
    {"hive.cbrt", REAL(cube_root)},
    {"hive.exp", REAL(exp)},
    {"hive.sin", REAL(sin)},
    {"hive.cos", REAL(cos)},
    {"hive.tan", REAL(tan)},
    {"hive.asin", REAL(asin)},
    {"hive.acos", REAL(acos)},
    {"hive.atan", REAL(atan)},
    {"hive.degrees", REAL(degrees)},
    {"hive.radians", REAL(radians)},
    {"hive.ln", "d", RESULT_DOUBLE, logarithm, .real = log},
    {"hive.log", "d|d", RESULT_DOUBLE, logarithm, .variant = 1, .real = log},
    {"hive.spark_log", "d|d", RESULT_DOUBLE, logarithm, .variant = 0, .real = log},
    {"hive.log2", "d", RESULT_DOUBLE, logarithm, .real = binary_logarithm},
    {"hive.log10", "d", RESULT_DOUBLE, logarithm, .real = log10},
    {"hive.power", "dd", RESULT_DOUBLE, power, .flags = FUNCTION_TOTAL},
    {"hive.e", "", RESULT_DOUBLE, constant, .variant = 'e'},
    {"hive.pi", "", RESULT_DOUBLE, constant, .variant = 'p'},
    {"hive.factorial", "i", RESULT_INTEGER, .evaluate = factorial},
    {"hive.width_bucket", "dddi", RESULT_INT, .evaluate = width_bucket},
    {"hive.rand", "|i", RESULT_DOUBLE, seeded_random, "rand", build_random,
     .flags = FUNCTION_VOLATILE | FUNCTION_TAKES_NULL},
    {0},
};
