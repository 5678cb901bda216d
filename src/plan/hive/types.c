/* Hive's types: those of literals, and the ones in which values of several types meet. */
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/number.h"

#include "metastore/hive_type.h"

Type hive_timestamp_type(void) {
    return type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
}

Expression *hive_literal(Typing *typing, Value value) {
    if (value.kind == VALUE_UNSIGNED) {
        value = value.natural > INT64_MAX ? value_decimal(value.natural, 0)
                                          : value_integer((int64_t)value.natural);
    }
    if (value.kind == VALUE_DECIMAL && !is_spark(typing)) {
        value = hive_without_trailing_zeros(value);
    }
    Type type = value_type(value);
    if (value.kind == VALUE_INTEGER && value.integer == (int32_t)value.integer) {
        type = type_of(TYPE_INT);
    } else if (value.kind == VALUE_DECIMAL) {
        int digits = MAXIMUM(value.scale, 1);
        while (!number_fits(value.unscaled, digits) && digits < DECIMAL_MAX_PRECISION) {
            digits++;
        }
        type = type_decimal(digits, value.scale);
    } else if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        type = type_of(value.kind == VALUE_TEXT ? TYPE_TEXT : TYPE_BLOB);
    }
    return expression_constant(typing->arena, value, type);
}

Type hive_type_for(Type type) {
    switch (type.kind) {
    case TYPE_TINYINT:
        return type.is_unsigned ? type_of(TYPE_SMALLINT) : type;
    case TYPE_SMALLINT:
        return type.is_unsigned ? type_of(TYPE_INT) : type;
    case TYPE_MEDIUMINT:
    case TYPE_YEAR:
        return type_of(TYPE_INT);
    case TYPE_INT:
        return type.is_unsigned ? type_of(TYPE_BIGINT) : type;
    case TYPE_BIGINT:
        return type.is_unsigned ? type_decimal(20, 0) : type;
    case TYPE_BIT:
        return type.length < 64 ? type_of(TYPE_BIGINT) : type_decimal(20, 0);
    case TYPE_TIME:
    case TYPE_ENUM:
    case TYPE_SET:
    case TYPE_UUID:
    case TYPE_JSON:
    case TYPE_VARIANT:
        return type_of(TYPE_TEXT);
    default:
        return type;
    }
}

Expression *hive_value(Typing *typing, Expression *value) {
    Typing mysql = typing_as_mysql(typing);
    return typing_convert(&mysql, value, hive_type_for(value->type));
}

Type hive_decimal_for(Type type) {
    static const int digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 19};
    return type.kind == TYPE_DECIMAL ? type : type_decimal(MAXIMUM(digits[type.kind], 1), 0);
}

static int rank_of(Type type) {
    return type_is_floating(type) ? TYPE_DECIMAL + (int)type.kind : (int)type.kind;
}

TypeKind hive_wider_kind(Type a, Type b) {
    return rank_of(a) > rank_of(b) ? a.kind : b.kind;
}

static bool is_number(Type type) {
    return type_is_numeric(type) && type.kind != TYPE_BOOLEAN;
}

Expression *hive_number(Typing *typing, const char *function, Expression *value, Error *error) {
    value = hive_value(typing, value);
    if (hive_is_interval(value->type)) {
        return wrong_argument(function, "it takes a number, not an interval", error);
    }
    if (type_is_text(value->type)) {
        return hive_convert(typing, value, type_of(TYPE_DOUBLE));
    }
    if (is_number(value->type) || value->type.kind == TYPE_NULL) {
        return value;
    }
    return wrong_argument(function,
                          arena_printf(typing->arena, "it takes a number, not %s. Cast it",
                                       hive_type_text(typing->arena, value->type)),
                          error);
}

static Type common_number(const Typing *typing, Type a, Type b) {
    TypeKind kind = hive_wider_kind(a, b);
    if (kind != TYPE_DECIMAL) {
        bool both_exact_as_float =
            a.kind != TYPE_DECIMAL && b.kind != TYPE_DECIMAL && !typing->ansi;
        return type_of(kind == TYPE_FLOAT && is_spark(typing) && !both_exact_as_float ? TYPE_DOUBLE
                                                                                      : kind);
    }
    a = hive_decimal_for(a);
    b = hive_decimal_for(b);
    int whole = MAXIMUM(a.precision - a.scale, b.precision - b.scale);
    int scale = MAXIMUM(a.scale, b.scale);
    return capped_decimal(whole, MINIMUM(scale, DECIMAL_MAX_PRECISION - whole));
}

static bool merge(Typing *typing, Type a, Type b, Type *merged);

static bool merge_nested(Typing *typing, Type a, Type b, Type *merged) {
    if (a.kind != b.kind || a.fields.count != b.fields.count) {
        return false;
    }
    *merged = type_copy(typing->arena, a);
    for (size_t i = 0; i < a.fields.count; i++) {
        Field *field = &merged->fields.items[i];
        field->required &= b.fields.items[i].required;
        if (!merge(typing, field->type, b.fields.items[i].type, &field->type)) {
            return false;
        }
    }
    return true;
}

/* One of the two is text. */
static bool merge_with_text(const Typing *typing, Type a, Type b, Type *merged) {
    Type other = type_is_text(a) ? b : a;
    if (a.kind == b.kind) {
        *merged = type_sized(a.kind, MAXIMUM(a.length, b.length));
    } else if (typing->ansi && !type_is_text(other)) {
        *merged = is_number(other) ? type_of(is_whole(other) ? TYPE_BIGINT : TYPE_DOUBLE) : other;
    } else {
        *merged = type_of(TYPE_TEXT);
    }
    return type_is_text(other) || is_number(other) || type_is_temporal(other);
}

static bool merge(Typing *typing, Type a, Type b, Type *merged) {
    if (a.kind == TYPE_NULL || b.kind == TYPE_NULL || type_equals(a, b)) {
        *merged = a.kind == TYPE_NULL ? b : a;
        return true;
    }
    a = hive_type_for(a);
    b = hive_type_for(b);
    if (type_is_nested(a) || type_is_nested(b)) {
        return merge_nested(typing, a, b, merged);
    }
    if (type_is_text(a) || type_is_text(b)) {
        return merge_with_text(typing, a, b, merged);
    }
    if (is_number(a) && is_number(b)) {
        *merged = common_number(typing, a, b);
        return true;
    }
    if (type_is_temporal(a) && type_is_temporal(b)) {
        *merged = type_temporal(MAXIMUM(a.kind, b.kind), TIME_MAX_SCALE);
        return true;
    }
    *merged = type_is_binary(a) ? type_of(TYPE_BLOB) : a;
    return a.kind == b.kind || (type_is_binary(a) && type_is_binary(b));
}

bool hive_common_type(Typing *typing, Expressions values, Type *type, Error *error) {
    *type = type_of(TYPE_NULL);
    for (size_t i = 0; i < values.count; i++) {
        Type so_far = *type;
        if (!merge(typing, so_far, values.items[i]->type, type)) {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "The types %s and %s have no common type. Cast one of them",
                        hive_type_text(typing->arena, so_far),
                        hive_type_text(typing->arena, values.items[i]->type));
        }
    }
    return true;
}

/* Text that is plainly a number stays exact beside an exact column, which can then prune. */
static Expression *text_beside(Typing *typing, Expression *text, const Expression *other) {
    if (type_is_temporal(other->type)) {
        bool is_date = other->type.kind == TYPE_DATE;
        return hive_convert(typing, text, is_date ? other->type : hive_timestamp_type());
    }
    if (other->type.kind == TYPE_BOOLEAN && is_spark(typing)) {
        return hive_convert(typing, text, other->type);
    }
    if (is_text_constant(text) && is_exact(other->type) && !expression_is_constant(other)) {
        Numeral numeral = numeral_scan(text->value.bytes);
        int scale = (int)MINIMUM(numeral.fraction.length, DECIMAL_MAX_PRECISION + 1);
        Int128 unscaled = 0;
        if (numeral.complete && numeral.text.length > 0 && numeral.exponent == 0 &&
            scale <= DECIMAL_MAX_SCALE && numeral_to_decimal(&numeral, scale, &unscaled)) {
            return hive_literal(typing, value_decimal(unscaled, scale));
        }
    }
    return hive_convert(typing, text, type_of(TYPE_DOUBLE));
}

static bool is_timestamp(Type type) {
    return type.kind == TYPE_DATETIME || type.kind == TYPE_TIMESTAMP;
}

/* The type to which both must be converted; TYPE_NULL if they can be compared as they are. */
static bool comparison_type(Typing *typing, Type a, Type b, Type *type) {
    *type = type_of(TYPE_NULL);
    if (type_is_nested(a) || type_is_nested(b)) {
        return merge(typing, a, b, type);
    }
    if (is_number(a) && is_number(b) && (type_is_floating(a) || type_is_floating(b))) {
        *type = hive_wider_kind(a, b) == TYPE_FLOAT ? common_number(typing, a, b) : *type;
    } else if ((is_timestamp(a) && is_number(b)) || (is_number(a) && is_timestamp(b))) {
        *type = type_of(TYPE_DOUBLE);
        return true;
    }
    return (type_is_numeric(a) && type_is_numeric(b)) || (is_string(a) && is_string(b)) ||
           (type_is_temporal(a) && type_is_temporal(b));
}

void hive_align(Typing *typing, Expression **left, Expression **right) {
    if ((*left)->type.kind == TYPE_NULL || (*right)->type.kind == TYPE_NULL) {
        return;
    }
    Type interval = hive_is_interval((*left)->type) ? (*left)->type : (*right)->type;
    if (hive_is_interval(interval) && type_is_text((*left)->type) && type_is_text((*right)->type)) {
        *left = hive_interval_key(typing, *left, interval);
        *right = hive_interval_key(typing, *right, interval);
    }
    Expression **sides[] = {left, right};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        /* An unsigned column compares rightly as it is, and so stays bare. */
        *sides[i] = is_exact((*sides[i])->type) ? *sides[i] : hive_value(typing, *sides[i]);
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const Expression *other = *sides[1 - i];
        if (type_is_text((*sides[i])->type) &&
            (type_is_numeric(other->type) || type_is_temporal(other->type))) {
            *sides[i] = text_beside(typing, *sides[i], other);
        }
    }
    Type type = {0};
    if (!comparison_type(typing, (*left)->type, (*right)->type, &type)) {
        const char *message = arena_printf(
            typing->arena, "Values of the types %s and %s cannot be compared. Cast one of them",
            hive_type_text(typing->arena, (*left)->type),
            hive_type_text(typing->arena, (*right)->type));
        *right = deferred_failure(typing, type_of(TYPE_INT), ERROR_BAD_ARGUMENT, message);
        *left = *right;
        return;
    }
    *left = hive_convert(typing, *left, type);
    *right = hive_convert(typing, *right, type);
}

Expression *hive_for_client(Typing *typing, Expression *value) {
    Type type = value->type;
    if (type_is_nested(type)) {
        return nested_as_json(typing, value);
    }
    if (type.kind == TYPE_CHAR) {
        Expressions padding =
            EXPRESSIONS(value, integer_constant(typing, type.length), text_constant(typing, " "));
        return retyped(typing, hive_function_call(typing, "rpad", padding, &(Error){0}), type);
    }
    /* MySQL's protocol would show six digits of a FLOAT, and Hive shows all that it has. */
    if (type.kind == TYPE_FLOAT) {
        return hive_convert(typing, hive_convert(typing, value, type_of(TYPE_TEXT)),
                            type_of(TYPE_DOUBLE));
    }
    return value;
}
