/* Strict assignment to a column. Each function here takes the value, the column's name, and then
 * what it needs to know of the column's type. */
#include "plan/hive/hive.h"
#include "plan/typing/characters.h"
#include "plan/typing/formula.h"
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define COLUMN_NAME(call) SLICE_FORMAT((call)->arguments[1].bytes)

static Value out_of_range(Call *call) {
    return call_fail(call, ERROR_OUT_OF_RANGE_FOR_COLUMN,
                     "Out of range value for column '%.*s': %s", COLUMN_NAME(call),
                     call_show(call, call->arguments[0]));
}

static Value truncated(Call *call) {
    return call_fail(call, ERROR_DATA_TRUNCATED, "Data truncated for column '%.*s': '%s'",
                     COLUMN_NAME(call), call_show(call, call->arguments[0]));
}

static Value too_long(Call *call) {
    return call_fail(call, ERROR_DATA_TOO_LONG, "Data too long for column '%.*s'",
                     COLUMN_NAME(call));
}

static Value incorrect(Call *call, ErrorCode code, const char *kind) {
    return call_fail(call, code, "Incorrect %s value: '%s' for column '%.*s'", kind,
                     call_show(call, call->arguments[0]), COLUMN_NAME(call));
}

static bool is_string_value(Value value) {
    return value.kind == VALUE_TEXT || value.kind == VALUE_BYTES;
}

/* Fails the call for a string that is not just a number. */
static bool check_numeral(Call *call, const char *kind) {
    if (!is_string_value(call->arguments[0])) {
        return true;
    }
    Numeral numeral = numeral_scan(call->arguments[0].bytes);
    bool is_real = call->kind == VALUE_FLOAT || call->kind == VALUE_DOUBLE;
    if (!is_real &&
        (numeral.text.length == 0 || (!numeral.complete && call->kind == VALUE_DECIMAL))) {
        incorrect(call, ERROR_INCORRECT_VALUE_FOR_COLUMN, kind);
    } else if (!numeral.complete || numeral.text.length == 0) {
        truncated(call);
    }
    return call->error->code == ERROR_NONE;
}

static bool read_integer(Call *call, Int128 *integer) {
    Value value = call->arguments[0];
    if (!check_numeral(call, "integer")) {
        return false;
    }
    if (!is_string_value(value)) {
        *integer = number_to_integer(call, value);
    } else if (!number_to_decimal(call, value, 0, integer)) {
        out_of_range(call);
    }
    return call->error->code == ERROR_NONE;
}

/* (..., least, greatest) */
static Value assign_integer(Call *call) {
    Int128 integer = 0;
    if (!read_integer(call, &integer)) {
        return (Value){0};
    }
    bool fits = integer >= call->arguments[2].integer && integer <= call->arguments[3].natural;
    return fits ? value_unsigned((uint64_t)integer) : out_of_range(call);
}

static Value assign_boolean(Call *call) {
    Value value = call->arguments[0];
    if (value.kind == VALUE_TEXT &&
        (slice_is_word(value.bytes, "true") || slice_is_word(value.bytes, "false"))) {
        return value_boolean(slice_is_word(value.bytes, "true"));
    }
    return check_numeral(call, "boolean") ? value_boolean(number_to_double(call, value) != 0)
                                          : (Value){0};
}

static Value assign_year(Call *call) {
    Value value = call->arguments[0];
    Int128 integer = 0;
    int64_t year = 0;
    if (value.kind == VALUE_DATE || value.kind == VALUE_DATETIME) {
        integer = clock_of(value).date.year;
    } else if (!read_integer(call, &integer)) {
        return (Value){0};
    }
    return year_from_number(integer, value, &year) ? value_integer(year) : out_of_range(call);
}

/* (..., bits) */
static Value assign_bit(Call *call) {
    Value value = call->arguments[0];
    UInt128 bits = is_string_value(value) ? 0 : (uint64_t)number_to_integer(call, value);
    for (size_t i = 0; is_string_value(value) && i < value.bytes.length && bits >> 64 == 0; i++) {
        bits = bits << 8 | (uint8_t)value.bytes.data[i];
    }
    return bits >> call->arguments[2].integer == 0 ? value_unsigned((uint64_t)bits)
                                                   : too_long(call);
}

/* (..., is_unsigned) */
static Value assign_fraction(Call *call) {
    Value value = call->arguments[0];
    bool is_unsigned = call->arguments[2].integer;
    if (!check_numeral(call, "decimal")) {
        return (Value){0};
    }
    if (call->kind == VALUE_DECIMAL) {
        Int128 unscaled = 0;
        bool fits = number_to_decimal(call, value, call->scale, &unscaled) &&
                    number_fits(unscaled, call->precision) && !(is_unsigned && unscaled < 0);
        return fits ? value_decimal(unscaled, call->scale) : out_of_range(call);
    }
    double real = number_to_double(call, value);
    if ((is_unsigned && real < 0) ||
        (call->kind == VALUE_FLOAT && isfinite(real) && fabs(real) > FLT_MAX)) {
        return out_of_range(call);
    }
    return value_double(call->kind == VALUE_FLOAT ? (float)real : real);
}

/* (..., zone) */
static Value assign_temporal(Call *call) {
    Error complaint = {.code = ERROR_NONE};
    Call trial = *call;
    trial.strict = true;
    trial.error = &complaint;
    Moment moment = {0};
    Value result = {0};
    if (call->kind == VALUE_TIME && time_from_value(&trial, call->arguments[0], &moment)) {
        result = time_result(&trial, moment.micros);
    } else if (call->kind != VALUE_TIME && moment_from_value(&trial, call->arguments[0], &moment)) {
        result = moment_in_zone(&trial, &moment, call_zone(call, 2));
    }
    if (complaint.code == ERROR_NONE) {
        return result;
    }
    const char *kind = call->kind == VALUE_DATE ? "date" : "datetime";
    return incorrect(call, ERROR_INCORRECT_VALUE, call->kind == VALUE_TIME ? "time" : kind);
}

static size_t length_without_spaces(Slice text) {
    while (text.length > 0 && text.data[text.length - 1] == ' ') {
        text.length--;
    }
    return text.length;
}

/* (..., kind, length). Only spaces may be cut off text. */
static Value assign_string(Call *call) {
    Value value = call->arguments[0];
    TypeKind kind = (TypeKind)call->arguments[2].integer;
    size_t limit = (size_t)call->arguments[3].integer;
    if (call->kind == VALUE_TEXT && value.kind == VALUE_BYTES && !utf8_is_valid(value.bytes)) {
        return incorrect(call, ERROR_INCORRECT_VALUE_FOR_COLUMN, "string");
    }
    value.kind = kind == TYPE_CHAR || kind == TYPE_VARCHAR ? VALUE_TEXT : VALUE_BYTES;
    size_t needed =
        call->kind == VALUE_TEXT ? length_without_spaces(value.bytes) : value.bytes.length;
    size_t end = value.bytes.length <= limit ? value.bytes.length : character_skip(value, 0, limit);
    if (end < needed) {
        return too_long(call);
    }
    if (kind != TYPE_BINARY) {
        return string_part(value, 0, kind == TYPE_CHAR ? needed : end);
    }
    buffer_append_slice(call->buffer, value.bytes);
    while (call->buffer->length < limit) {
        buffer_append_byte(call->buffer, 0);
    }
    return call_string(call);
}

static Value assign_uuid(Call *call) {
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    Slice text = call->arguments[0].bytes;
    bool valid = text.length == strlen(form);
    for (size_t i = 0; valid && i < text.length; i++) {
        valid = form[i] == '-' ? text.data[i] == '-' : isxdigit((unsigned char)text.data[i]);
        buffer_append_byte(call->buffer, (uint8_t)tolower((unsigned char)text.data[i]));
    }
    return valid ? call_string(call) : incorrect(call, ERROR_INCORRECT_VALUE_FOR_COLUMN, "uuid");
}

static bool names_member(Call *call, Slice text, Slice member) {
    if (!call->arguments[3].integer || !utf8_is_valid(text)) {
        return slice_equals(text, member);
    }
    Buffer folded = {0};
    append_mapped(&folded, text, character_fold);
    size_t middle = folded.length;
    append_mapped(&folded, member, character_fold);
    const char *both = buffer_text(&folded);
    bool equal =
        slice_equals((Slice){both, middle}, (Slice){both + middle, folded.length - middle});
    buffer_release(&folded);
    return equal;
}

/* From 1; 0 if it is not a member. */
static uint64_t member_position(Call *call, Slice text) {
    Slice members = call->arguments[2].bytes;
    Slice member = {0};
    text.length = length_without_spaces(text);
    for (uint64_t position = 1; slice_split(&members, '\0', &member) && members.data; position++) {
        if (names_member(call, text, member)) {
            return position;
        }
    }
    return 0;
}

/* False unless the value is a number, or text that is only one. */
static bool read_member_number(Call *call, Int128 *number) {
    Value value = call->arguments[0];
    int64_t integer = 0;
    if (is_string_value(value) && !slice_to_integer(value.bytes, &integer)) {
        return false;
    }
    *number = is_string_value(value) ? integer : number_to_integer(call, value);
    return *number >= 0;
}

/* (..., members, ignores_case) */
static Value assign_enum(Call *call) {
    Value value = call->arguments[0];
    Int128 position = is_string_value(value) ? member_position(call, value.bytes) : 0;
    if (position == 0 && !read_member_number(call, &position)) {
        return truncated(call);
    }
    Slice members = call->arguments[2].bytes;
    for (Slice member = {0}; slice_split(&members, '\0', &member) && members.data;) {
        if (--position == 0) {
            return value_text_slice(member);
        }
    }
    return truncated(call);
}

static Value assign_set(Call *call) {
    Value value = call->arguments[0];
    Int128 bits = 0;
    bool named = is_string_value(value);
    Slice rest = named ? value.bytes : (Slice){0};
    for (Slice piece = {0}; named && value.bytes.length > 0 && slice_split(&rest, ',', &piece);) {
        uint64_t position = member_position(call, piece);
        named = position > 0;
        bits |= named ? (Int128)1 << (position - 1) % 64 : 0;
    }
    if (!named && !read_member_number(call, &bits)) {
        return truncated(call);
    }
    Slice members = call->arguments[2].bytes;
    for (Slice member = {0}; slice_split(&members, '\0', &member) && members.data; bits >>= 1) {
        if (bits & 1) {
            buffer_append(call->buffer, ",", call->buffer->length > 0);
            buffer_append_slice(call->buffer, member);
        }
    }
    return bits == 0 ? call_string(call) : truncated(call);
}

const Function assignment_functions[] = {
    {"assign_integer", .evaluate = assign_integer, .flags = FUNCTION_TOTAL},
    {"assign_string", .evaluate = assign_string, .flags = FUNCTION_TOTAL},
    {"assign_fraction", .evaluate = assign_fraction, .flags = FUNCTION_TOTAL},
    {"assign_temporal", .evaluate = assign_temporal, .flags = FUNCTION_TOTAL},
    {"assign_boolean", .evaluate = assign_boolean, .flags = FUNCTION_TOTAL},
    {"assign_year", .evaluate = assign_year, .flags = FUNCTION_TOTAL},
    {"assign_bit", .evaluate = assign_bit, .flags = FUNCTION_TOTAL},
    {"assign_uuid", .evaluate = assign_uuid, .flags = FUNCTION_TOTAL},
    {"assign_enum", .evaluate = assign_enum, .flags = FUNCTION_TOTAL},
    {"assign_set", .evaluate = assign_set, .flags = FUNCTION_TOTAL},
    {0},
};

/* `first` and `second` may be NULL. */
static Expression *check(Typing *typing, const char *name, Expression *value, const Field *target,
                         Expression *first, Expression *second, Error *error) {
    const Function *function = function_find(slice_of(name));
    Expressions arguments = EXPRESSIONS(value, text_constant(typing, target->name), first, second);
    arguments.count -= (size_t)(!first + !second);
    return expression_is_constant(value)
               ? function_fold(typing, function, target->type, arguments, error)
               : function_defer(typing, function, target->type, arguments);
}

static Expression *assign_number(Typing *typing, Expression *value, const Field *target,
                                 Error *error) {
    Type type = target->type;
    if (value->origin == ORIGIN_FORMULA) {
        value =
            formula_as(typing, value,
                       type_is_floating(type) ? type_of(TYPE_DOUBLE)
                                              : type_decimal(DECIMAL_MAX_PRECISION, type.scale));
    }
    if (widens_to(value, type)) {
        return typing_convert(typing, value, type);
    }
    if (type_is_integer(type)) {
        Int128 least = 0;
        Int128 greatest = 0;
        type_integer_range(type, &least, &greatest);
        return check(typing, "assign_integer", value, target,
                     integer_constant(typing, (int64_t)least),
                     typing_constant(typing, value_unsigned((uint64_t)greatest)), error);
    }
    if (type.kind == TYPE_BOOLEAN || type.kind == TYPE_YEAR) {
        return check(typing, type.kind == TYPE_YEAR ? "assign_year" : "assign_boolean", value,
                     target, NULL, NULL, error);
    }
    bool is_bit = type.kind == TYPE_BIT;
    return check(typing, is_bit ? "assign_bit" : "assign_fraction", value, target,
                 integer_constant(typing, is_bit ? type.length : type.is_unsigned), NULL, error);
}

static Expression *assign_json(Typing *typing, Expression *value, const Field *target,
                               Error *error) {
    if (is_text_constant(value) && !is_json(value->type)) {
        value = function_fold(typing, function_find(slice_of("json_parse")), target->type,
                              EXPRESSIONS(value), error);
        if (!value) {
            error_prefix(error, "Column '%s'", target->name);
        }
        return value;
    }
    return typing_convert(typing, value, target->type);
}

static Expression *assign_text(Typing *typing, Expression *value, const Field *target,
                               Error *error) {
    Type type = target->type;
    if (type.kind == TYPE_ENUM || type.kind == TYPE_SET) {
        return check(typing, type.kind == TYPE_SET ? "assign_set" : "assign_enum",
                     type_is_numeric(value->type) ? value : as_string(typing, value), target,
                     members_constant(typing, type),
                     integer_constant(typing, type.collation == COLLATION_IGNORING_CASE), error);
    }
    if (type.kind == TYPE_UUID) {
        return check(typing, "assign_uuid", as_string(typing, value), target, NULL, NULL, error);
    }
    return check(typing, "assign_string", as_string(typing, value), target,
                 integer_constant(typing, type.kind), integer_constant(typing, type.length), error);
}

static Expression *assign_nested(Typing *typing, Expression *value, const Field *target,
                                 Error *error) {
    if (nested_type_assigns(value->type, target->type)) {
        return typing_convert(typing, value, target->type);
    }
    error_set(error, ERROR_INCORRECT_VALUE_FOR_COLUMN,
              "Incorrect value for column '%s': it takes an array, map or struct of its own shape. "
              "Build one with ARRAY(), MAP() or NAMED_STRUCT()",
              target->name);
    return NULL;
}

Expression *typing_assign(Typing *typing, Expression *value, const Field *target, Error *error) {
    if (typing_is_hive(typing)) {
        Typing mysql = typing_as_mysql(typing);
        bool casts = typing->strict && type_equals(hive_type_for(target->type), target->type);
        value = casts ? hive_cast(typing, value, target->type, error) : value;
        return value ? typing_assign(&mysql, value, target, error) : NULL;
    }
    Type type = target->type;
    /* The length in a computed string's type is only an estimate. */
    bool fits =
        type_equals(value->type, type) && (value->kind == EXPRESSION_COLUMN || !is_string(type));
    if (fits || value->type.kind == TYPE_NULL || expression_is_null(value) ||
        (type.kind == TYPE_TIMESTAMP && value->type.kind == TYPE_TIMESTAMP &&
         value->type.scale <= type.scale)) {
        return typing_convert(typing, value, type);
    }
    if (type_is_nested(type)) {
        return assign_nested(typing, value, target, error);
    }
    if (is_json(type)) {
        return assign_json(typing, value, target, error);
    }
    value = conversion_source(typing, value, type);
    if (type_is_numeric(type)) {
        return assign_number(typing, value, target, error);
    }
    if (type_is_temporal(type)) {
        return check(typing, "assign_temporal", value, target,
                     time_zone_is_utc(typing->zone) ? NULL : zone_constant(typing), NULL, error);
    }
    return assign_text(typing, value, target, error);
}
