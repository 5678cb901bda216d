/* Constants, and facts about operands. The conversions of operand.h are in convert.c. */
#include "plan/typing/operand.h"

#include "db/quote.h"
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"

#include <string.h>

Expression *typing_constant(Typing *typing, Value value) {
    return expression_constant(typing->arena, value, value_type(value));
}

Expression *typing_hex_literal(Typing *typing, Slice bytes) {
    Expression *literal = typing_constant(typing, value_bytes(bytes));
    literal->origin = ORIGIN_HEX_LITERAL;
    return literal;
}

Expression *integer_constant(Typing *typing, int64_t integer) {
    return typing_constant(typing, value_integer(integer));
}

Expression *text_constant(Typing *typing, const char *text) {
    return typing_constant(typing, value_text(text));
}

Expression *zone_constant(Typing *typing) {
    return text_constant(typing, time_zone_name(typing->zone));
}

Expression *null_constant(Typing *typing, Type type) {
    return expression_constant(typing->arena, (Value){0}, type);
}

Expression *members_constant(Typing *typing, Type type) {
    Buffer members = {0};
    for (size_t i = 0; i < type.members.count; i++) {
        buffer_append(&members, type.members.items[i], strlen(type.members.items[i]) + 1);
    }
    size_t length = members.length;
    return typing_constant(typing,
                           value_bytes((Slice){buffer_finish(&members, typing->arena), length}));
}

Expression *retyped(Typing *typing, Expression *value, Type type) {
    Expression *result = NULL;
    if (expression_is_constant(value)) {
        result = expression_constant(typing->arena, value->value, type);
        result->value.scale = expression_is_null(value) ? 0 : type.scale;
    } else {
        result = expression_call(typing->arena, "$1", type, EXPRESSIONS(value));
        result->operation = OPERATION_CAST;
    }
    result->origin = value->origin == ORIGIN_COLLATE ? ORIGIN_COLLATE : ORIGIN_PLAIN;
    return result;
}

Expression *native_cast(Typing *typing, Expression *value, Type type) {
    /* A struct's field names may hold any character, so its type comes from a constant. */
    if (type_is_nested(type)) {
        Expression *cast = expression_call(typing->arena, "cast_to_type($1,$2)", type,
                                           EXPRESSIONS(value, null_constant(typing, type)));
        cast->nullable = value->nullable;
        return cast;
    }
    Buffer sql = {0};
    buffer_append_text(&sql, "CAST($1 AS ");
    sql_append_type(&sql, type);
    buffer_append_byte(&sql, ')');
    Expression *cast = expression_call(typing->arena, buffer_finish(&sql, typing->arena), type,
                                       EXPRESSIONS(value));
    cast->operation = OPERATION_CAST;
    return cast;
}

Expression *predicate(Typing *typing, Operation operation, const char *sql, Expressions operands) {
    Expression *call = expression_call(typing->arena, sql, type_of(TYPE_BOOLEAN), operands);
    call->operation = operation;
    call->nullable &= operation != OPERATION_NULL_SAFE_EQUAL;
    return call;
}

Expression *deferred_failure(Typing *typing, Type type, ErrorCode code, const char *message) {
    return function_apply_named(
        typing, "fail", type,
        EXPRESSIONS(integer_constant(typing, code), text_constant(typing, message)));
}

const char *list_template(Typing *typing, const char *opening, const char *separator,
                          const char *closing, size_t first, size_t last) {
    Buffer sql = {0};
    buffer_append_text(&sql, opening);
    for (size_t i = first; i <= last; i++) {
        buffer_printf(&sql, "%s$%zu", i > first ? separator : "", i);
    }
    buffer_append_text(&sql, closing);
    return buffer_finish(&sql, typing->arena);
}

Expression *wrong_argument_count(const char *name, Error *error) {
    error_set(error, ERROR_ARGUMENT_COUNT,
              "Incorrect parameter count in the call to native function '%s'", name);
    return NULL;
}

Expression *wrong_argument(const char *name, const char *remedy, Error *error) {
    error_set(error, ERROR_BAD_ARGUMENT, "Incorrect arguments to %s: %s", name, remedy);
    return NULL;
}

bool all_constant(Expressions values) {
    for (size_t i = 0; i < values.count; i++) {
        if (!expression_is_constant(values.items[i])) {
            return false;
        }
    }
    return true;
}

bool is_text_constant(const Expression *value) {
    return expression_is_constant(value) && value->value.kind == VALUE_TEXT;
}

bool is_constant_within(const Expression *value, int64_t least, int64_t greatest) {
    if (!expression_is_constant(value) || expression_is_null(value) || !is_whole(value->type)) {
        return false;
    }
    Int128 number = number_unscaled(value->value);
    return number >= least && number <= greatest;
}

bool is_json(Type type) {
    return type.kind == TYPE_JSON || type.kind == TYPE_VARIANT;
}

bool is_string(Type type) {
    return type_is_text(type) || type_is_binary(type) || is_json(type);
}

bool is_whole(Type type) {
    return type.kind >= TYPE_BOOLEAN && type.kind <= TYPE_BIT;
}

bool is_exact(Type type) {
    return is_whole(type) || type.kind == TYPE_DECIMAL;
}

int whole_digits(const Expression *value) {
    static const int digits[TYPE_UNSUPPORTED + 1] = {
        [TYPE_BOOLEAN] = 1, [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_MEDIUMINT] = 8,
        [TYPE_INT] = 10,    [TYPE_BIGINT] = 19, [TYPE_YEAR] = 4,     [TYPE_BIT] = 20};
    Type type = value->type;
    if (type.kind == TYPE_DECIMAL) {
        return type.precision - type.scale;
    }
    if (expression_is_constant(value) && !expression_is_null(value) && is_whole(type)) {
        return value_type(value_decimal(number_unscaled(value->value), 0)).precision;
    }
    if (value->operation == OPERATION_CAST && is_whole(value->arguments.items[0]->type)) {
        return whole_digits(value->arguments.items[0]);
    }
    return digits[type.kind] + (type.kind == TYPE_BIGINT && type.is_unsigned);
}

static uint64_t members_length(Type type) {
    uint64_t length = 0;
    for (size_t i = 0; i < type.members.count; i++) {
        uint64_t member = utf8_character_count(slice_of(type.members.items[i]));
        length = type.kind == TYPE_SET ? length + member + 1 : MAXIMUM(length, member);
    }
    return length;
}

uint64_t text_length(const Expression *value) {
    Type type = value->type;
    uint64_t fraction = type.scale > 0 ? type.scale + 1U : 0;
    switch (type.kind) {
    case TYPE_NULL:
        return 0;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return 34; /* -0.00000000000000 and 17 digits */
    case TYPE_DATE:
        return 10;
    case TYPE_TIME:
        return 10 + fraction;
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return 19 + fraction;
    case TYPE_ENUM:
    case TYPE_SET:
        return members_length(type);
    default:
        if (type_is_numeric(type)) {
            return 1 + (uint64_t)MAXIMUM(whole_digits(value), 1) + fraction;
        }
        return is_json(type) || type_is_nested(type) ? LONGTEXT_LENGTH : type.length;
    }
}

int time_scale(const Expression *value) {
    if (is_text_constant(value)) {
        Moment moment = {0};
        Moment time = {0};
        bool is_moment = moment_from_text(value->value.bytes, &moment);
        bool is_time = time_from_text(value->value.bytes, &time) && !(is_moment && time.truncated);
        return is_moment || is_time ? MAXIMUM(moment.scale, is_time ? time.scale : 0)
                                    : TIME_MAX_SCALE;
    }
    if (is_string(value->type) || type_is_floating(value->type)) {
        return TIME_MAX_SCALE;
    }
    return MINIMUM(value->type.scale, TIME_MAX_SCALE);
}

Type capped_decimal(int whole, int scale) {
    int precision = MAXIMUM(whole + scale, 1);
    return type_decimal(MINIMUM(precision, DECIMAL_MAX_PRECISION), scale);
}

Type string_type(bool is_bytes, uint64_t length) {
    if (length <= VARCHAR_MAX_LENGTH) {
        return type_sized(is_bytes ? TYPE_VARBINARY : TYPE_VARCHAR, (uint32_t)length);
    }
    return type_sized(is_bytes ? TYPE_BLOB : TYPE_TEXT,
                      length <= MEDIUMTEXT_LENGTH ? MEDIUMTEXT_LENGTH : LONGTEXT_LENGTH);
}

static int collation_rank(const Expression *value) {
    if (value->origin == ORIGIN_COLLATE) {
        return 3;
    }
    if (!is_string(value->type) || value->origin == ORIGIN_NOT_TEXT) {
        return 0;
    }
    return expression_is_constant(value) ? 1 : 2;
}

bool common_is_bytes(Expressions values) {
    int bytes = -1;
    int text = 0;
    for (size_t i = 0; i < values.count; i++) {
        const Expression *value = values.items[i];
        if (!type_is_binary(value->type)) {
            text = MAXIMUM(text, collation_rank(value));
        } else if (value->value.kind == VALUE_BYTES && !utf8_is_valid(value->value.bytes)) {
            return true;
        } else {
            bytes = MAXIMUM(bytes, collation_rank(value));
        }
    }
    return bytes >= text;
}

Collation common_collation(Expressions values) {
    Collation collation = COLLATION_BINARY;
    int best = 0;
    for (size_t i = 0; i < values.count; i++) {
        int rank = collation_rank(values.items[i]);
        Collation own = values.items[i]->type.collation;
        if (rank > best || (rank == best && own == COLLATION_BINARY)) {
            collation = own;
            best = rank;
        }
    }
    return collation;
}
