/* Implicit conversions and CAST. Both are lenient: a bad value gives a warning, and the nearest
 * value or NULL. Assignments to columns are in assign.c. */
#include "plan/hive/hive.h"
#include "plan/typing/characters.h"
#include "plan/typing/formula.h"
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <float.h>
#include <math.h>
#include <string.h>

static Value convert_to_string(Call *call, Value value) {
    if (value.kind == VALUE_BYTES && call->kind == VALUE_TEXT && !utf8_is_valid(value.bytes)) {
        return call_warn(call, ERROR_INVALID_CHARACTERS, "Invalid utf8mb4 character string: '%s'",
                         call_show(call, value));
    }
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        return value;
    }
    value_append_text(call->buffer, value, NULL);
    return call_string(call);
}

static Value convert_to_moment(Call *call, Value value) {
    Moment moment = {0};
    if (!moment_from_value(call, value, &moment)) {
        return (Value){0};
    }
    return moment_in_zone(call, &moment, call_zone(call, 1));
}

static Value convert_to_float(Call *call, Value value) {
    double real = number_to_double(call, value);
    return isfinite(real) && fabs(real) > FLT_MAX ? call_out_of_range(call)
                                                  : value_double((float)real);
}

/* (value[, the session's zone]) */
static Value convert(Call *call) {
    Value value = call->arguments[0];
    Int128 number = 0;
    Moment time = {0};
    switch (call->kind) {
    case VALUE_BOOLEAN:
        return value_boolean(number_to_double(call, value) != 0);
    case VALUE_INTEGER:
        number = number_clamp(number_to_integer(call, value), INT64_MIN, INT64_MAX);
        return value_integer((int64_t)number);
    case VALUE_UNSIGNED:
        return number_result(call, number_to_integer(call, value));
    case VALUE_FLOAT:
        return convert_to_float(call, value);
    case VALUE_DOUBLE:
        return value_double(number_to_double(call, value));
    case VALUE_DECIMAL:
        return number_to_decimal(call, value, call->scale, &number) &&
                       number_fits(number, call->precision)
                   ? value_decimal(number, call->scale)
                   : call_out_of_range(call);
    case VALUE_TIME:
        return time_from_value(call, value, &time) ? time_result(call, time.micros) : (Value){0};
    case VALUE_DATE:
    case VALUE_DATETIME:
    case VALUE_TIMESTAMP:
        return convert_to_moment(call, value);
    default:
        return convert_to_string(call, value);
    }
}

/* (TIMESTAMP, zone) */
static Value to_local(Call *call) {
    return value_integer(time_zone_to_local(call_zone(call, 1), call->arguments[0].integer));
}

/* Integers and text keep their low 64 bits; other numbers stop at the ends of the range. */
static Value to_bits(Call *call) {
    Value value = call->arguments[0];
    bool stops =
        call->kind == VALUE_INTEGER && (value.kind == VALUE_DECIMAL || number_is_real(value));
    Int128 number = number_to_integer(call, value);
    Int128 kept = number_clamp(number, INT64_MIN, stops ? (Int128)INT64_MAX : (Int128)UINT64_MAX);
    if (kept != number) {
        call_reject(call, "Truncated incorrect INTEGER", value);
    }
    return value_unsigned((uint64_t)kept);
}

static Value cast_decimal(Call *call) {
    Int128 number = 0;
    if (!number_to_decimal(call, call->arguments[0], call->scale, &number) ||
        !number_fits(number, call->precision)) {
        call_warn(call, ERROR_OUT_OF_RANGE_FOR_COLUMN, "Out of range value for DECIMAL(%d,%d): %s",
                  call->precision, call->scale, call_show(call, call->arguments[0]));
    }
    Int128 greatest = power_of_ten(call->precision) - 1;
    return value_decimal(number_clamp(number, -greatest, greatest), call->scale);
}

static Value cast_year(Call *call) {
    Value value = call->arguments[0];
    int64_t year = 0;
    bool is_string = value.kind == VALUE_TEXT || value.kind == VALUE_BYTES;
    if (value.kind == VALUE_DATE || value.kind == VALUE_DATETIME) {
        return value_integer(clock_of(value).date.year);
    }
    if ((is_string && numeral_scan(value.bytes).text.length == 0) ||
        !year_from_number(number_to_integer(call, value), value, &year)) {
        return call_reject(call, "Incorrect YEAR", value);
    }
    return value_integer(year);
}

/* (string, length): bytes are padded to it too. */
static Value cast_string(Call *call) {
    Value value = call->arguments[0];
    size_t length = (size_t)call->arguments[1].integer;
    size_t end = character_skip(value, 0, length);
    if (end < value.bytes.length) {
        call_reject(call, "Truncated incorrect CHAR", value);
    }
    if (value.kind == VALUE_TEXT || end == length) {
        return string_part(value, 0, end);
    }
    if (length > CALL_MAX_RESULT_LENGTH) {
        return call_too_long(call);
    }
    buffer_append_slice(call->buffer, value.bytes);
    memset(buffer_reserve(call->buffer, length - end), 0, length - end);
    call->buffer->length = length;
    return call_string(call);
}

/* (value, members): an ENUM's position, or a SET's bits. */
static Value member_number(Call *call) {
    Slice members = call->arguments[1].bytes;
    Slice value = call->arguments[0].bytes;
    bool is_set = call->function->variant;
    uint64_t number = 0;
    Slice member = {0};
    for (uint64_t index = 0; slice_split(&members, '\0', &member) && members.data; index++) {
        if (!is_set && slice_equals(member, value)) {
            return value_unsigned(index + 1);
        }
        Slice rest = value;
        for (Slice piece = {0}; is_set && value.length > 0 && slice_split(&rest, ',', &piece);) {
            number |= slice_equals(piece, member) ? UINT64_C(1) << index % 64 : 0;
        }
    }
    return value_unsigned(number);
}

/* (number, message) */
static Value raise_failure(Call *call) {
    return call_fail(call, (ErrorCode)call->arguments[0].integer, "%.*s",
                     SLICE_FORMAT(call->arguments[1].bytes));
}

static Expression *build_binary(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)function;
    return typing_cast(typing, arguments.items[0], type_of(TYPE_BLOB), error);
}

const Function conversion_functions[] = {
    {"convert", .evaluate = convert},
    {"to_local", .evaluate = to_local, .flags = FUNCTION_TOTAL},
    {"to_bits", .evaluate = to_bits, .flags = FUNCTION_TOTAL},
    {"cast_decimal", .evaluate = cast_decimal, .flags = FUNCTION_TOTAL},
    {"cast_year", .evaluate = cast_year},
    {"cast_string", .evaluate = cast_string},
    {"enum_position", .evaluate = member_number, .flags = FUNCTION_TOTAL, .variant = false},
    {"set_bits", .evaluate = member_number, .flags = FUNCTION_TOTAL, .variant = true},
    {"fail", .evaluate = raise_failure},
    {"binary", "a", .build = build_binary},
    {0},
};

Expression *as_local(Typing *typing, Expression *value) {
    if (value->type.kind != TYPE_TIMESTAMP) {
        return value;
    }
    return function_apply_named(typing, "to_local", type_temporal(TYPE_DATETIME, value->type.scale),
                                EXPRESSIONS(value, zone_constant(typing)));
}

Expression *as_member_number(Typing *typing, Expression *value) {
    return function_apply_named(typing, value->type.kind == TYPE_SET ? "set_bits" : "enum_position",
                                type_unsigned(TYPE_BIGINT),
                                EXPRESSIONS(value, members_constant(typing, value->type)));
}

static Expression *hex_literal_number(Typing *typing, Slice bytes) {
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        number = number << 8 | (uint8_t)bytes.data[i];
    }
    return typing_constant(typing, value_unsigned(number));
}

Expression *conversion_source(Typing *typing, Expression *value, Type target) {
    if (type_is_nested(value->type)) {
        return nested_as_json(typing, value);
    }
    if (value->origin == ORIGIN_HEX_LITERAL && type_is_numeric(target)) {
        return hex_literal_number(typing, value->value.bytes);
    }
    TypeKind kind = value->type.kind;
    if ((kind == TYPE_ENUM || kind == TYPE_SET) && type_is_numeric(target)) {
        return as_member_number(typing, value);
    }
    if (is_json(value->type) && !is_string(target)) {
        return function_apply_named(typing, "json_scalar", type_of(TYPE_TEXT), EXPRESSIONS(value));
    }
    if (kind == TYPE_TIME && type_is_temporal(target) && target.kind != TYPE_TIME) {
        int64_t now = time_zone_to_local(typing->zone, typing->now);
        Value today = {.kind = VALUE_DATE, .integer = floor_divide(now, MICROS_PER_DAY)};
        return function_apply_named(typing, "add_micros",
                                    type_temporal(TYPE_DATETIME, value->type.scale),
                                    EXPRESSIONS(typing_constant(typing, today), value));
    }
    return as_local(typing, value);
}

static bool has_same_form(Type from, Type to) {
    if (is_string(from) && is_string(to)) {
        return type_is_binary(from) == type_is_binary(to) && (is_json(from) || !is_json(to));
    }
    return from.kind == to.kind && type_is_temporal(from) && from.scale <= to.scale;
}

static void whole_range(Type type, Int128 *least, Int128 *greatest) {
    *least = 0;
    if (type_is_integer(type)) {
        type_integer_range(type, least, greatest);
    } else if (type.kind == TYPE_BIT) {
        *greatest = UINT64_MAX;
    } else {
        *greatest = type.kind == TYPE_YEAR ? LAST_YEAR : 1;
    }
}

bool widens_to(const Expression *value, Type type) {
    Type from = value->type;
    if (is_whole(from) && type_is_integer(type)) {
        Int128 ends[4] = {0};
        whole_range(from, &ends[0], &ends[1]);
        whole_range(type, &ends[2], &ends[3]);
        return ends[0] >= ends[2] && ends[1] <= ends[3];
    }
    if (type.is_unsigned) {
        return false;
    }
    if ((is_whole(from) || from.kind == TYPE_DECIMAL) && type.kind == TYPE_DECIMAL) {
        return from.scale <= type.scale && whole_digits(value) <= type.precision - type.scale;
    }
    /* Longer decimals are not always given the nearest double by DuckDB. */
    return type.kind == TYPE_DOUBLE && (is_whole(from) || type_is_floating(from) ||
                                        (from.kind == TYPE_DECIMAL && from.precision <= DBL_DIG));
}

static bool duckdb_agrees(const Expression *value, Type type) {
    TypeKind from = value->type.kind;
    return from == TYPE_NULL || widens_to(value, type) ||
           (type_is_integer(value->type) && type_is_text(type)) ||
           (from == TYPE_DATE && type.kind == TYPE_DATETIME) ||
           (from == TYPE_DATETIME && type.kind == TYPE_DATE);
}

static Expression *convert_plainly(Typing *typing, Expression *value, Type type) {
    if (!expression_is_constant(value) && duckdb_agrees(value, type)) {
        return native_cast(typing, value, type);
    }
    bool needs_zone =
        !time_zone_is_utc(typing->zone) &&
        (type.kind == TYPE_TIMESTAMP || (type_is_temporal(type) && is_string(value->type)));
    Expression *converted =
        needs_zone ? function_apply(typing, conversion_functions, type,
                                    EXPRESSIONS(value, zone_constant(typing)))
                   : function_apply(typing, conversion_functions, type, EXPRESSIONS(value));
    if (!expression_is_constant(converted) && !type_is_temporal(type) &&
        !type_is_binary(value->type)) {
        converted->nullable = value->nullable;
    }
    return converted;
}

Expression *typing_convert(Typing *typing, Expression *value, Type type) {
    if (typing_is_hive(typing)) {
        return hive_convert(typing, value, type);
    }
    if (type_equals(value->type, type) || type.kind == TYPE_NULL) {
        return value;
    }
    if (expression_is_null(value)) {
        return null_constant(typing, type);
    }
    if (type_is_nested(type) || value->type.kind == TYPE_NULL) {
        return native_cast(typing, value, type);
    }
    if (has_same_form(value->type, type)) {
        return retyped(typing, value, type);
    }
    if (is_json(type)) {
        value = is_string(value->type) ? function_apply_named(typing, "json_parse", type,
                                                              EXPRESSIONS(as_text(typing, value)))
                                       : as_json_value(typing, value);
        return typing_convert(typing, value, type);
    }
    if (value->origin == ORIGIN_FORMULA &&
        (type.kind == TYPE_DECIMAL || type.kind == TYPE_DOUBLE)) {
        return formula_as(typing, value, type);
    }
    Expression *source = conversion_source(typing, value, type);
    if (source != value && (type_equals(source->type, type) || has_same_form(source->type, type))) {
        return typing_convert(typing, source, type);
    }
    return convert_plainly(typing, source, type);
}

Expression *as_number(Typing *typing, Expression *value) {
    Type type = value->type;
    if (type_is_integer(type) || type.kind == TYPE_DECIMAL) {
        return value;
    }
    if (type.kind == TYPE_BIT || value->origin == ORIGIN_HEX_LITERAL) {
        return typing_convert(typing, value, type_unsigned(TYPE_BIGINT));
    }
    if (type_is_temporal(type) && type.scale > 0) {
        return typing_convert(typing, value,
                              capped_decimal(type.kind == TYPE_TIME ? 7 : 14, type.scale));
    }
    if (type.kind == TYPE_DATETIME || type.kind == TYPE_TIMESTAMP) {
        return as_integer(typing, value);
    }
    return is_whole(type) || type_is_temporal(type)
               ? typing_convert(typing, value, type_of(TYPE_INT))
               : as_double(typing, value);
}

Expression *as_integer(Typing *typing, Expression *value) {
    bool is_bigint = value->type.kind == TYPE_BIGINT && !value->type.is_unsigned;
    return is_bigint ? value : typing_convert(typing, value, type_of(TYPE_BIGINT));
}

Expression *as_bits(Typing *typing, Expression *value, Type type) {
    if (value->type.kind == TYPE_NULL || widens_to(value, type)) {
        return typing_convert(typing, value, type);
    }
    return function_apply_named(typing, "to_bits", type,
                                EXPRESSIONS(conversion_source(typing, value, type)));
}

Expression *as_double(Typing *typing, Expression *value) {
    return typing_convert(typing, value, type_of(TYPE_DOUBLE));
}

Expression *as_decimal(Typing *typing, Expression *value) {
    return value->type.kind == TYPE_DECIMAL
               ? value
               : typing_convert(typing, value, capped_decimal(whole_digits(value), 0));
}

Expression *as_text(Typing *typing, Expression *value) {
    if (is_string(value->type) && !type_is_binary(value->type)) {
        return value;
    }
    Expression *text = typing_convert(typing, value, string_type(false, text_length(value)));
    text->origin = ORIGIN_NOT_TEXT;
    return text;
}

Expression *as_bytes(Typing *typing, Expression *value) {
    if (type_is_binary(value->type)) {
        return value;
    }
    uint64_t most_per_character = is_string(value->type) ? 4 : 1;
    return typing_convert(typing, value,
                          string_type(true, text_length(value) * most_per_character));
}

Expression *as_string(Typing *typing, Expression *value) {
    return type_is_binary(value->type) ? value : as_text(typing, value);
}

Expression *as_temporal(Typing *typing, Expression *value, TypeKind kind) {
    return typing_convert(typing, value,
                          type_temporal(kind, kind == TYPE_DATE ? 0 : time_scale(value)));
}

static Expression *cast_to_decimal(Typing *typing, Expression *value, Type type) {
    if (value->origin == ORIGIN_FORMULA) {
        int whole = MAXIMUM(whole_digits(value) + 1, type.precision - type.scale);
        value = formula_as(typing, value, capped_decimal(whole, type.scale));
    }
    if (value->type.kind == TYPE_NULL || widens_to(value, type)) {
        return typing_convert(typing, value, type);
    }
    return function_apply_named(typing, "cast_decimal", type,
                                EXPRESSIONS(conversion_source(typing, value, type)));
}

static Expression *cast_to_string(Typing *typing, Expression *value, Type type) {
    bool to_bytes = type_is_binary(type);
    bool unbounded = type.kind == TYPE_TEXT || type.kind == TYPE_BLOB;
    value = to_bytes ? as_bytes(typing, value) : as_text(typing, value);
    Type result = string_type(to_bytes, unbounded ? text_length(value) : type.length);
    result.collation = type.collation;
    Expression *cast =
        unbounded ? retyped(typing, value, result)
                  : function_apply_named(typing, "cast_string", result,
                                         EXPRESSIONS(value, integer_constant(typing, type.length)));
    cast->origin = to_bytes ? ORIGIN_COLLATE : ORIGIN_PLAIN;
    return cast;
}

Expression *typing_cast(Typing *typing, Expression *value, Type type, Error *error) {
    if (typing_is_hive(typing)) {
        return hive_cast(typing, value, type, error);
    }
    if (type.kind == TYPE_BIGINT) {
        return as_bits(typing, value, type);
    }
    if (type.kind == TYPE_DECIMAL) {
        return cast_to_decimal(typing, value, type);
    }
    if (type.kind == TYPE_YEAR) {
        return function_apply_named(typing, "cast_year", type,
                                    EXPRESSIONS(conversion_source(typing, value, type)));
    }
    if (type_is_floating(type) || type_is_temporal(type) || is_json(type)) {
        return typing_convert(typing, value, type);
    }
    if (is_string(type) && type.kind != TYPE_UUID) {
        return cast_to_string(typing, value, type);
    }
    return typing_assign(typing, value, &(Field){.name = "CAST", .type = type}, error);
}
