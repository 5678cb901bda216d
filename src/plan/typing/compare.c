/* Comparisons, and the keys by which values are grouped and sorted. Wherever it can, a constant is
 * converted to the other side's type, so that a column stays bare and scans can prune by it. */
#include "plan/hive/hive.h"
#include "plan/typing/characters.h"
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <float.h>
#include <math.h>
#include <string.h>

Expression *as_folded(Typing *typing, Expression *text) {
    return function_apply_named(typing, "fold_case", string_type(false, text_length(text)),
                                EXPRESSIONS(text));
}

static Expression *json_key(Typing *typing, Expression *json) {
    return function_apply_named(typing, "json_key", type_of(TYPE_BLOB), EXPRESSIONS(json));
}

/* The exact constant in `type`, if that changes nothing; else as it is. */
static Expression *in_type_if_equal(Typing *typing, Expression *constant, Type type) {
    Value value = constant->value;
    Int128 unscaled = 0;
    if (!decimal_rescale(number_unscaled(value), value.scale, type.scale, &unscaled) ||
        value_compare(value_decimal(unscaled, type.scale), value) != 0) {
        return constant;
    }
    Int128 least = 0;
    Int128 greatest = type.kind == TYPE_BIT ? (Int128)UINT64_MAX : 1;
    if (type.kind == TYPE_DECIMAL) {
        greatest = power_of_ten(type.precision) - 1;
        least = -greatest;
    } else if (type_is_integer(type)) {
        type_integer_range(type, &least, &greatest);
    } else if (type.kind == TYPE_YEAR) {
        greatest = LAST_YEAR;
    }
    if (unscaled < least || unscaled > greatest) {
        return constant;
    }
    value = type.kind == TYPE_DECIMAL ? value_decimal(unscaled, type.scale)
                                      : value_unsigned((uint64_t)unscaled);
    value.kind = value_kind_of(type);
    return expression_constant(typing->arena, value, type);
}

static Expression *with_scale(Typing *typing, Expression *exact, int scale) {
    if (exact->type.scale == scale) {
        return exact->type.kind == TYPE_BOOLEAN ? as_number(typing, exact) : exact;
    }
    /* A quotient is compared as it is shown. */
    exact = exact->origin == ORIGIN_FORMULA ? retyped(typing, exact, exact->type) : exact;
    Type type = capped_decimal(whole_digits(exact), scale);
    return widens_to(exact, type) ? typing_convert(typing, exact, type)
                                  : function_defer(typing, function_find(slice_of("saturate")),
                                                   type, EXPRESSIONS(exact));
}

static void align_exact(Typing *typing, Expression **left, Expression **right) {
    if (expression_is_constant(*right)) {
        if (expression_is_constant(*left)) {
            return;
        }
        Value value = (*right)->value;
        if ((*left)->type.kind == TYPE_YEAR && is_constant_within(*right, 1, 99)) {
            *right = integer_constant(typing, full_year(value.integer));
        }
        *right = in_type_if_equal(typing, *right, (*left)->type);
    }
    if ((*left)->type.kind != TYPE_BOOLEAN || (*right)->type.kind != TYPE_BOOLEAN) {
        int scale = MAXIMUM((*left)->type.scale, (*right)->type.scale);
        *left = with_scale(typing, *left, scale);
        *right = with_scale(typing, *right, scale);
    }
}

static void align_strings(Typing *typing, Expression **left, Expression **right) {
    bool bytes = common_is_bytes(EXPRESSIONS(*left, *right));
    *left = (bytes ? as_bytes : as_text)(typing, *left);
    *right = (bytes ? as_bytes : as_text)(typing, *right);
    if (!bytes && common_collation(EXPRESSIONS(*left, *right)) == COLLATION_IGNORING_CASE) {
        *left = as_folded(typing, *left);
        *right = as_folded(typing, *right);
    }
}

static bool is_midnight_constant(const Expression *value) {
    return expression_is_constant(value) && value->value.kind == VALUE_DATETIME &&
           value->value.integer % MICROS_PER_DAY == 0;
}

static Expression *as_kind(Typing *typing, Expression *value, TypeKind kind) {
    return value->type.kind == kind ? value : as_temporal(typing, value, kind);
}

/* One side is a date or time, and the other is one too or a string. */
static void align_temporal(Typing *typing, Expression **left, Expression **right) {
    Type first = (*left)->type;
    Type second = (*right)->type;
    if (first.kind == second.kind) {
        return;
    }
    if ((first.kind == TYPE_TIME && is_string(second)) ||
        (second.kind == TYPE_TIME && is_string(first))) {
        *left = as_kind(typing, *left, TYPE_TIME);
        *right = as_kind(typing, *right, TYPE_TIME);
        return;
    }
    bool to_instant = first.kind == TYPE_TIMESTAMP && expression_is_constant(*right);
    Expression *moment = as_kind(typing, *right, to_instant ? TYPE_TIMESTAMP : TYPE_DATETIME);
    if (expression_is_null(moment) && is_text_constant(*right)) {
        /* NULL here would quietly select no rows. */
        const char *message =
            arena_printf(typing->arena, "Incorrect %s value: '%.*s'",
                         first.kind == TYPE_DATE ? "DATE" : "DATETIME",
                         (int)character_skip((*right)->value, 0, 64), (*right)->value.bytes.data);
        *right = deferred_failure(typing, first, ERROR_INCORRECT_LITERAL, message);
    } else if (first.kind == TYPE_DATE && is_midnight_constant(moment)) {
        *right = as_kind(typing, moment, TYPE_DATE);
    } else {
        *left = as_kind(typing, *left, moment->type.kind);
        *right = moment;
    }
}

/* Converts a constant without a word. NULL if MySQL would have warned. */
static Expression *try_converting(Typing *typing, Expression *constant, Type type) {
    Typing strictly = *typing;
    strictly.strict = true;
    Expression *converted = typing_convert(&strictly, constant, type);
    return expression_is_constant(converted) && !expression_is_null(converted) ? converted : NULL;
}

/* A constant of another class, as a value of `type`'s class if it plainly is one. */
static Expression *adapt_constant(Typing *typing, Expression *constant, Type type) {
    Expression *adapted = NULL;
    if (type_is_temporal(type) && is_exact(constant->type)) {
        TypeKind kind = type.kind == TYPE_TIME ? TYPE_TIME : TYPE_DATETIME;
        adapted = try_converting(typing, constant, type_temporal(kind, time_scale(constant)));
    } else if (is_exact(type) && is_text_constant(constant) && !is_json(constant->type)) {
        Numeral numeral = numeral_scan(constant->value.bytes);
        Int128 unscaled = 0;
        if (numeral.complete && numeral.exponent == 0 && numeral.fraction.length <= type.scale &&
            numeral_to_decimal(&numeral, type.scale, &unscaled)) {
            adapted = type.kind == TYPE_YEAR && number_fits(unscaled, 2)
                          ? integer_constant(typing, (int64_t)unscaled)
                          : typing_constant(typing, value_decimal(unscaled, type.scale));
        }
    }
    return adapted ? adapted : constant;
}

static void align_numbers(Typing *typing, Expression **left, Expression **right) {
    if ((*left)->type.kind == TYPE_FLOAT && expression_is_constant(*right)) {
        *right = as_double(typing, *right);
        double real = (*right)->value.real;
        if ((*right)->value.kind == VALUE_DOUBLE && fabs(real) <= FLT_MAX && (float)real == real) {
            *right = typing_convert(typing, *right, (*left)->type);
            return;
        }
    }
    *left = is_exact((*left)->type) ? *left : as_number(typing, *left);
    *right = is_exact((*right)->type) ? *right : as_number(typing, *right);
    if (is_exact((*left)->type) && is_exact((*right)->type)) {
        if (!expression_is_null(*right)) {
            align_exact(typing, left, right);
        }
    } else {
        *left = as_double(typing, *left);
        *right = as_double(typing, *right);
    }
}

void typing_make_comparable(Typing *typing, Expression **left, Expression **right) {
    if (typing_is_hive(typing)) {
        Typing mysql = typing_as_mysql(typing);
        hive_align(typing, left, right);
        typing_make_comparable(&mysql, left, right);
        return;
    }
    if (expression_is_constant(*left) && !expression_is_constant(*right)) {
        typing_make_comparable(typing, right, left);
        return;
    }
    Type first = (*left)->type;
    if ((*right)->type.kind == TYPE_NULL || expression_is_null(*right)) {
        *right = typing_convert(typing, *right, first);
        return;
    }
    if (first.kind == TYPE_NULL || expression_is_null(*left)) {
        *left = typing_convert(typing, *left, (*right)->type);
        return;
    }
    if (expression_is_constant(*right)) {
        *right = adapt_constant(typing, *right, first);
    }
    Type second = (*right)->type;
    Type merged = {0};
    if (type_is_nested(first) && merge_nested_types(typing, first, second, &merged)) {
        *left = typing_convert(typing, *left, merged);
        *right = typing_convert(typing, *right, merged);
    } else if (is_json(first) || is_json(second) || type_is_nested(first) ||
               type_is_nested(second)) {
        *left = json_key(typing, as_json_value(typing, *left));
        *right = json_key(typing, as_json_value(typing, *right));
    } else if (is_string(first) && is_string(second)) {
        align_strings(typing, left, right);
    } else if (!type_is_numeric(first) && !type_is_numeric(second)) {
        align_temporal(typing, left, right);
    } else {
        align_numbers(typing, left, right);
    }
}

static const struct {
    const char *sql;
    Operation mirror;
    bool outcomes[3]; /* for less, equal and greater */
} comparisons[] = {
    [OPERATION_EQUAL] = {"($1 = $2)", OPERATION_EQUAL, {false, true, false}},
    [OPERATION_NOT_EQUAL] = {"($1 <> $2)", OPERATION_NOT_EQUAL, {true, false, true}},
    [OPERATION_LESS] = {"($1 < $2)", OPERATION_GREATER, {true, false, false}},
    [OPERATION_LESS_OR_EQUAL] = {"($1 <= $2)", OPERATION_GREATER_OR_EQUAL, {true, true, false}},
    [OPERATION_GREATER] = {"($1 > $2)", OPERATION_LESS, {false, false, true}},
    [OPERATION_GREATER_OR_EQUAL] = {"($1 >= $2)", OPERATION_LESS_OR_EQUAL, {false, true, true}},
    [OPERATION_NULL_SAFE_EQUAL] = {"($1 IS NOT DISTINCT FROM $2)",
                                   OPERATION_NULL_SAFE_EQUAL,
                                   {false, true, false}},
};

static int sign_of(int order) {
    return (order > 0) - (order < 0);
}

static Expression *compare_constants(Typing *typing, Operation operation, Value left, Value right) {
    if (left.kind != VALUE_NULL && right.kind != VALUE_NULL) {
        int order = sign_of(value_compare(left, right));
        return typing_constant(typing, value_boolean(comparisons[operation].outcomes[order + 1]));
    }
    return operation == OPERATION_NULL_SAFE_EQUAL
               ? typing_constant(typing, value_boolean(left.kind == right.kind))
               : null_constant(typing, type_of(TYPE_BOOLEAN));
}

Expression *compare_plainly(Typing *typing, Operation operation, Expression *left,
                            Expression *right) {
    if (!expression_is_constant(left)) {
        return predicate(typing, operation, comparisons[operation].sql, EXPRESSIONS(left, right));
    }
    return expression_is_constant(right)
               ? compare_constants(typing, operation, left->value, right->value)
               : compare_plainly(typing, comparisons[operation].mirror, right, left);
}

Expression *typing_compare(Typing *typing, Operation operation, Expression *left,
                           Expression *right) {
    typing_make_comparable(typing, &left, &right);
    return compare_plainly(typing, operation, left, right);
}

Expression *typing_collate(Typing *typing, Expression *value, const char *collation, Error *error) {
    if (name_equals(collation, "binary")) {
        return typing_cast(typing, value, type_of(TYPE_BLOB), error);
    }
    bool ignores_case = text_ends_with(collation, "_ci");
    bool known = text_starts_with(collation, "utf8") || text_starts_with(collation, "latin1_") ||
                 text_starts_with(collation, "ascii_");
    if (!known || (!ignores_case && !text_ends_with(collation, "_bin") &&
                   !text_ends_with(collation, "_cs"))) {
        error_set(error, ERROR_UNKNOWN_COLLATION, "Unknown collation: '%s'", collation);
        return NULL;
    }
    if (text_ends_with(collation, "_as_ci") || text_ends_with(collation, "_cs")) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Tarn does not support the collation %s. Use utf8mb4_0900_bin or "
                  "utf8mb4_0900_ai_ci",
                  collation);
        return NULL;
    }
    value = as_text(typing, value);
    Type type = string_type(false, text_length(value));
    type.collation = ignores_case ? COLLATION_IGNORING_CASE : COLLATION_BINARY;
    value = retyped(typing, value, type);
    value->origin = ORIGIN_COLLATE;
    return value;
}

Expression *typing_group_key(Typing *typing, Expression *value) {
    if (hive_is_interval(value->type)) {
        return hive_interval_key(typing, value, value->type);
    }
    bool ignores_case =
        type_is_text(value->type) && value->type.collation == COLLATION_IGNORING_CASE;
    return ignores_case ? as_folded(typing, value) : value;
}

Expression *typing_sort_key(Typing *typing, Expression *value) {
    if (value->type.kind == TYPE_ENUM || value->type.kind == TYPE_SET) {
        return as_member_number(typing, value);
    }
    return is_json(value->type) ? json_key(typing, value) : typing_group_key(typing, value);
}

static Value fold_case(Call *call) {
    append_mapped(call->buffer, call->arguments[0].bytes, character_fold);
    return value_text_slice(buffer_slice(call->buffer));
}

/* A number that 38 digits cannot hold at the wanted scale becomes one just beyond them. */
static Value saturate(Call *call) {
    Int128 unscaled = 0;
    bool fits = number_to_decimal(call, call->arguments[0], call->scale, &unscaled);
    (void)fits;
    return value_decimal(unscaled, call->scale);
}

const Function comparison_functions[] = {
    {"fold_case", .evaluate = fold_case, .flags = FUNCTION_TOTAL},
    {"saturate", .evaluate = saturate, .flags = FUNCTION_TOTAL},
    {0},
};
