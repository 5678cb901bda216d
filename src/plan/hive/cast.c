/* CAST, which in Hive is also every implicit conversion. A value that does not convert is NULL. */
#include "plan/hive/rules.h"
#include "plan/hive/text_form.h"
#include "plan/typing/characters.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"

#include "metastore/hive_type.h"

#include <math.h>
#include <strings.h>

enum {
    MICROS_PER_MILLISECOND = 1000
};

int64_t hive_wrap(Int128 number, TypeKind kind) {
    switch (kind) {
    case TYPE_TINYINT:
        return (int8_t)number;
    case TYPE_SMALLINT:
        return (int16_t)number;
    case TYPE_INT:
        return (int32_t)number;
    default:
        return (int64_t)number;
    }
}

int64_t hive_double_to_long(double real) {
    if (isnan(real)) {
        return 0;
    }
    if (fabs(real) >= 0x1p63) {
        return real < 0 ? INT64_MIN : INT64_MAX;
    }
    return (int64_t)real;
}

/* `variant` is set in the row for Spark. */
static bool for_spark(const Call *call) {
    return call->function->variant;
}

static Value unconvertible(Call *call) {
    return call_reject(call, "Cannot cast the", call->arguments[0]);
}

static bool is_timestamp(Value value) {
    return value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP;
}

Value hive_decimal_result(Call *call, Value number) {
    Int128 unscaled = 0;
    bool fits = number_to_decimal(call, number, call->scale, &unscaled) &&
                number_fits(unscaled, call->precision);
    if (!fits) {
        return call->strict ? call_out_of_range(call) : (Value){0};
    }
    return value_decimal(unscaled, call->scale);
}

static bool is_among(Slice word, const char *words) {
    Slice rest = slice_of(words);
    for (Slice piece = {0}; slice_split(&rest, ',', &piece);) {
        if (piece.length == word.length &&
            (word.length == 0 || strncasecmp(piece.data, word.data, word.length) == 0)) {
            return true;
        }
    }
    return false;
}

static Value to_boolean(Call *call, Value value) {
    if (value.kind != VALUE_TEXT) {
        return value_boolean(number_is_real(value) ? value.real != 0 : number_unscaled(value) != 0);
    }
    if (!for_spark(call)) {
        return value_boolean(!is_among(value.bytes, ",false,no,off,0"));
    }
    Slice word = slice_trim(value.bytes);
    bool truth = is_among(word, "true,t,yes,y,1");
    return truth || is_among(word, "false,f,no,n,0") ? value_boolean(truth) : unconvertible(call);
}

/* Java's narrowing keeps the low bits of an integer. Text or a decimal must fit. */
static Value to_integer(Call *call, Value value) {
    TypeKind kind = (TypeKind)call->arguments[1].integer;
    Int128 number = value.integer;
    bool must_fit = call->strict;
    if (value.kind == VALUE_TEXT) {
        int64_t integer = 0;
        if (!hive_parse_integer(value.bytes, &integer)) {
            return unconvertible(call);
        }
        number = integer;
        must_fit = true;
    } else if (value.kind == VALUE_DECIMAL) {
        number = value.unscaled / power_of_ten(value.scale);
        must_fit |= !for_spark(call);
    } else if (number_is_real(value)) {
        number = hive_double_to_long(value.real);
        number =
            kind == TYPE_BIGINT || must_fit ? number : number_clamp(number, INT32_MIN, INT32_MAX);
    } else if (is_timestamp(value)) {
        number = floor_divide(value.integer, MICROS_PER_SECOND);
    }
    int64_t narrowed = hive_wrap(number, kind);
    return must_fit && narrowed != number ? unconvertible(call) : value_integer(narrowed);
}

static Value to_real(Call *call, Value value) {
    double real = 0;
    if (value.kind != VALUE_TEXT) {
        real = number_to_double(
            call, is_timestamp(value) ? value_decimal(value.integer, TIME_MAX_SCALE) : value);
    } else if (!hive_parse_double(value.bytes, &real)) {
        return unconvertible(call);
    }
    return value_double(call->kind == VALUE_FLOAT ? (float)real : real);
}

/* A floating number counts as the digits that it prints as. */
static Value as_exact(Call *call, Value value) {
    if (is_timestamp(value)) {
        return value_decimal(value.integer, TIME_MAX_SCALE);
    }
    if (number_is_real(value)) {
        hive_append_value(call->buffer, value);
        value = value_text_slice(buffer_slice(call->buffer));
    }
    if (value.kind == VALUE_TEXT) {
        Numeral numeral = numeral_scan(value.bytes);
        return numeral.complete && numeral.text.length > 0 ? value : unconvertible(call);
    }
    return value;
}

static Value to_decimal(Call *call, Value value) {
    value = as_exact(call, value);
    return value.kind == VALUE_NULL ? value : hive_decimal_result(call, value);
}

/* Of text that is a timestamp. Hive passes over its zone, and Spark does not. */
static bool has_zone(Slice text) {
    text = slice_trim(text);
    size_t next = string_find(text, slice_of(":"), 0);
    while (next < text.length && text.data[next] >= '.' && text.data[next] <= ':') {
        next++;
    }
    return next < text.length;
}

/* Hive counts an integer in milliseconds, and any other number in seconds. */
static Value to_timestamp(Call *call, Value value) {
    int64_t micros = 0;
    Int128 number = 0;
    if (value.kind == VALUE_TEXT) {
        if (!hive_parse_timestamp(value.bytes, &micros)) {
            return unconvertible(call);
        }
        return for_spark(call) && has_zone(value.bytes)
                   ? call_fail(call, ERROR_NOT_SUPPORTED,
                               "Tarn does not support Spark's cast of a time with a zone: '%s'",
                               call_show(call, value))
                   : value_integer(micros);
    }
    if (value.kind == VALUE_DATE || is_timestamp(value)) {
        number = (Int128)value.integer * (value.kind == VALUE_DATE ? MICROS_PER_DAY : 1);
    } else if (value.kind == VALUE_INTEGER || value.kind == VALUE_BOOLEAN) {
        number =
            (Int128)value.integer * (for_spark(call) ? MICROS_PER_SECOND : MICROS_PER_MILLISECOND);
    } else {
        value = as_exact(call, value);
        if (value.kind == VALUE_NULL || !number_to_decimal(call, value, TIME_MAX_SCALE, &number)) {
            return unconvertible(call);
        }
    }
    return number == (int64_t)number && moment_is_valid((int64_t)number)
               ? value_integer((int64_t)number)
               : unconvertible(call);
}

static Value to_date(Call *call, Value value) {
    int64_t days = 0;
    if (value.kind != VALUE_TEXT) {
        return value_integer(floor_divide(value.integer, MICROS_PER_DAY));
    }
    return hive_parse_date(value.bytes, &days) ? value_integer(days) : unconvertible(call);
}

static Value to_string(Call *call, Value value) {
    if (value.kind == VALUE_BOOLEAN && !for_spark(call)) {
        return value_text(value.integer ? "TRUE" : "FALSE");
    }
    if (value.kind == VALUE_BYTES && call->kind == VALUE_TEXT) {
        buffer_append_as_utf8(call->buffer, value.bytes);
    } else if (value.kind == VALUE_DECIMAL && for_spark(call)) {
        value_append_text(call->buffer, value, NULL);
    } else {
        hive_append_value(call->buffer, value);
    }
    return call_string(call);
}

/* (value[, the TypeKind of an integer result]) */
static Value cast(Call *call) {
    Value value = call->arguments[0];
    switch (call->kind) {
    case VALUE_BOOLEAN:
        return to_boolean(call, value);
    case VALUE_INTEGER:
        return to_integer(call, value);
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        return to_real(call, value);
    case VALUE_DECIMAL:
        return to_decimal(call, value);
    case VALUE_DATE:
        return to_date(call, value);
    case VALUE_DATETIME:
        return to_timestamp(call, value);
    default:
        return to_string(call, value);
    }
}

/* (text, length). A CHAR is held without its padding, which no comparison or function sees. */
static Value cut(Call *call) {
    Value text = call->arguments[0];
    size_t end = character_skip(text, 0, (uint64_t)call->arguments[1].integer);
    while (call->function->variant && end > 0 && text.bytes.data[end - 1] == ' ') {
        end--;
    }
    return string_part(text, 0, end);
}

static bool converts(Type from, Type to) {
    if (from.kind == TYPE_NULL) {
        return true;
    }
    if (type_is_nested(from) || type_is_nested(to)) {
        bool same = from.kind == to.kind && from.fields.count == to.fields.count;
        for (size_t i = 0; same && i < from.fields.count; i++) {
            same = converts(hive_type_for(from.fields.items[i].type), to.fields.items[i].type);
        }
        return same;
    }
    if (type_is_binary(from) || type_is_binary(to)) {
        return is_string(from) && is_string(to);
    }
    return to.kind != TYPE_DATE || !type_is_numeric(from);
}

static Expression *convert_each(Typing *typing, Expression *array, Type element) {
    Type from = array->type.fields.items[0].type;
    return type_equals(from, element)
               ? array
               : hive_transform(typing, array,
                                hive_convert(typing, hive_item(typing, from), element));
}

static Expression *convert_nested(Typing *typing, Expression *value, Type type) {
    const Field *parts = type.fields.items;
    if (type.kind == TYPE_ARRAY) {
        return retyped(typing, convert_each(typing, value, parts[0].type), type);
    }
    if (type.kind == TYPE_MAP) {
        Expression *keys = convert_each(typing, hive_map_part(typing, value, 0), parts[0].type);
        Expression *values = convert_each(typing, hive_map_part(typing, value, 1), parts[1].type);
        return hive_native(typing, "map($1,$2)", type, EXPRESSIONS(keys, values));
    }
    Expressions fields = {0};
    for (size_t i = 0; i < type.fields.count; i++) {
        Expression *field = hive_convert(typing, hive_field(typing, value, i), parts[i].type);
        vector_push(typing->arena, &fields, field);
    }
    return hive_native(typing, "CASE WHEN $1 IS NOT NULL THEN $2 END", type,
                       EXPRESSIONS(value, hive_struct(typing, type.fields, fields)));
}

static Expression *convert_scalar(Typing *typing, Expression *value, Type type) {
    Type from = value->type;
    bool duckdb_agrees = widens_to(value, type) || (type_is_integer(from) && type_is_text(type)) ||
                         (from.kind == TYPE_DATE && type.kind == TYPE_DATETIME) ||
                         (from.kind == TYPE_DATETIME && type.kind == TYPE_DATE);
    if (duckdb_agrees && !expression_is_constant(value)) {
        return native_cast(typing, value, type);
    }
    const char *name = is_spark(typing) ? "spark_cast" : "cast";
    return type_is_integer(type)
               ? hive_apply_named(typing, name, type,
                                  EXPRESSIONS(value, integer_constant(typing, type.kind)))
               : hive_apply_named(typing, name, type, EXPRESSIONS(value));
}

static Expression *convert_to_sized(Typing *typing, Expression *value, Type type) {
    if (value->type.kind == type.kind && value->type.length <= type.length) {
        return retyped(typing, value, type);
    }
    return hive_apply_named(typing, type.kind == TYPE_CHAR ? "to_char" : "to_varchar", type,
                            EXPRESSIONS(hive_convert(typing, value, type_of(TYPE_TEXT)),
                                        integer_constant(typing, type.length)));
}

Expression *hive_convert(Typing *typing, Expression *value, Type type) {
    Typing mysql = typing_as_mysql(typing);
    if (type_equals(value->type, type) || type.kind == TYPE_NULL || expression_is_null(value) ||
        value->type.kind == TYPE_NULL || !type_equals(hive_type_for(type), type)) {
        return typing_convert(&mysql, value, type);
    }
    value = hive_value(typing, value);
    Type from = value->type;
    if (!converts(from, type)) {
        Error error = {0};
        hive_cast(typing, value, type, &error);
        return deferred_failure(typing, type, error.code, arena_text(typing->arena, error.message));
    }
    if (type_is_nested(type)) {
        return convert_nested(typing, value, type);
    }
    if (type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR) {
        return convert_to_sized(typing, value, type);
    }
    if ((type_is_text(from) && type_is_text(type)) || type_is_binary(type) ||
        (from.kind == type.kind && type.kind != TYPE_DECIMAL)) {
        return typing_convert(&mysql, value, type);
    }
    if (type.kind == TYPE_TIMESTAMP) {
        return typing_convert(&mysql, hive_convert(typing, value, hive_timestamp_type()), type);
    }
    if (from.kind == TYPE_TIMESTAMP && !type_is_numeric(type)) {
        return hive_convert(typing, as_local(&mysql, value), type);
    }
    return from.kind == TYPE_DATE && type_is_numeric(type) ? null_constant(typing, type)
                                                           : convert_scalar(typing, value, type);
}

Expression *hive_cast(Typing *typing, Expression *value, Type type, Error *error) {
    if (!type_equals(hive_type_for(type), type)) {
        Typing mysql = typing_as_mysql(typing);
        return typing_cast(&mysql, value, type, error);
    }
    if (!converts(hive_type_for(value->type), type)) {
        error_set(error, ERROR_BAD_ARGUMENT, "A value of the type %s cannot be cast to %s",
                  hive_type_text(typing->arena, value->type), hive_type_text(typing->arena, type));
        return NULL;
    }
    bool is_sized = type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR;
    return hive_convert(typing, value, is_sized && is_spark(typing) ? type_of(TYPE_TEXT) : type);
}

static Value read_leniently(Call *call) {
    int64_t micros = 0;
    bool is_date = call->kind == VALUE_DATE;
    if (!hive_parse_lenient_time(call->arguments[0].bytes, is_date, &micros) ||
        !moment_is_valid(micros)) {
        return (Value){0};
    }
    return value_integer(is_date ? floor_divide(micros, MICROS_PER_DAY) : micros);
}

Expression *hive_lenient_time(Typing *typing, Expression *value, Type type, Error *error) {
    return type_is_text(value->type) && !is_spark(typing)
               ? hive_apply_named(typing, "lenient_time", type,
                                  EXPRESSIONS(hive_value(typing, value)))
               : hive_cast(typing, value, type, error);
}

/* int(x) and its like. `variant` is the TypeKind. */
static Expression *build_cast(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    TypeKind kind = (TypeKind)function->variant;
    return hive_cast(typing, arguments.items[0],
                     kind == TYPE_DATETIME ? hive_timestamp_type() : type_of(kind), error);
}

#define CAST_TO(kind) "p", .build = build_cast, .variant = (kind)

const Function hive_cast_functions[] = {
    {"hive.cast", .evaluate = cast, .variant = false},
    {"hive.spark_cast", .evaluate = cast, .variant = true},
    {"hive.lenient_time", .evaluate = read_leniently},
    {"hive.to_char", .evaluate = cut, .flags = FUNCTION_TOTAL, .variant = true},
    {"hive.to_varchar", .evaluate = cut, .flags = FUNCTION_TOTAL, .variant = false},
    {"hive.boolean", CAST_TO(TYPE_BOOLEAN)},
    {"hive.tinyint", CAST_TO(TYPE_TINYINT)},
    {"hive.smallint", CAST_TO(TYPE_SMALLINT)},
    {"hive.int", CAST_TO(TYPE_INT)},
    {"hive.bigint", CAST_TO(TYPE_BIGINT)},
    {"hive.float", CAST_TO(TYPE_FLOAT)},
    {"hive.double", CAST_TO(TYPE_DOUBLE)},
    {"hive.string", CAST_TO(TYPE_TEXT)},
    {"hive.binary", CAST_TO(TYPE_BLOB)},
    {"hive.date", CAST_TO(TYPE_DATE)},
    {"hive.timestamp", CAST_TO(TYPE_DATETIME)},
    {0},
};
