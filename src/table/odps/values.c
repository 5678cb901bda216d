#include "table/odps/values.h"

#include "format/convert.h"

static bool is_string(Type type) {
    return type.kind >= TYPE_CHAR && type.kind <= TYPE_TEXT;
}

/* Whether each can hold at least some of the other's values. */
static bool odps_types_agree(Type source, Type shown) {
    if (type_is_nested(source)) {
        bool agree = source.kind == shown.kind && source.fields.count == shown.fields.count;
        for (size_t i = 0; agree && i < source.fields.count; i++) {
            const Field *part = &source.fields.items[i];
            agree =
                odps_types_agree(part->type, shown.fields.items[i].type) &&
                (source.kind != TYPE_STRUCT || name_equals(part->name, shown.fields.items[i].name));
        }
        return agree;
    }
    if (type_is_integer(shown)) {
        return !shown.is_unsigned && (type_is_integer(source) ||
                                      (source.kind == TYPE_BOOLEAN && shown.kind == TYPE_TINYINT));
    }
    if (shown.kind == TYPE_VARBINARY || shown.kind == TYPE_BLOB) {
        return source.kind == TYPE_BLOB || source.kind == TYPE_TEXT;
    }
    return is_string(source) ? is_string(shown)
                             : source.kind == shown.kind && source.kind != TYPE_UNSUPPORTED;
}

bool odps_check_types(const OdpsColumn *column, Type source, Error *error) {
    if (odps_types_agree(source, column->field.type)) {
        return true;
    }
    Arena *arena = arena_create();
    error_set(error, ERROR_ODPS_TYPE_MISMATCH,
              "Column '%s' is %s, but MaxCompute's '%s' reads as %s; define the table with that "
              "type",
              column->field.name, conversion_type_name(arena, column->field.type), column->source,
              conversion_type_name(arena, source));
    arena_destroy(arena);
    return false;
}

static bool fit_decimal(Value *value, const Type *type) {
    if (value->scale > type->scale &&
        value->unscaled % power_of_ten(value->scale - type->scale) != 0) {
        return false;
    }
    Int128 limit = power_of_ten(type->precision);
    bool fits = decimal_rescale(value->unscaled, value->scale, type->scale, &value->unscaled);
    value->scale = type->scale;
    return fits && value->unscaled > -limit && value->unscaled < limit;
}

bool odps_fit_value(Value *value, const Type *type) {
    value->kind = value_kind_of(*type);
    Int128 least = 0;
    Int128 greatest = 1;
    switch (value->kind) {
    case VALUE_INTEGER:
        type_integer_range(*type, &least, &greatest);
        return value->integer >= least && value->integer <= greatest;
    case VALUE_BOOLEAN:
        return value->integer >= least && value->integer <= greatest;
    case VALUE_DATE:
        return value->integer > -INT32_MAX && value->integer < INT32_MAX;
    case VALUE_DECIMAL:
        return fit_decimal(value, type);
    case VALUE_DATETIME:
    case VALUE_TIMESTAMP:
        return value->integer % (int64_t)power_of_ten(TIME_MAX_SCALE - type->scale) == 0;
    case VALUE_TEXT:
    case VALUE_BYTES:
        return value->bytes.length <= type->length || type->kind == TYPE_JSON ||
               (type->length == MEDIUMTEXT_LENGTH && type->kind != TYPE_VARCHAR) ||
               ((type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR) &&
                utf8_character_count(value->bytes) <= type->length);
    default:
        return true;
    }
}

/* Zeros are held back until another digit follows, so that those at the end never overflow. */
static bool take_digits(Slice text, Int128 *number, int64_t *exponent) {
    int64_t zeros = 0;
    size_t points = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = text.data[i] - '0';
        if (text.data[i] == '.') {
            points++;
            continue;
        }
        *exponent -= (int64_t)points;
        if (digit == 0) {
            zeros += *number != 0;
            continue;
        }
        if (digit < 0 || digit > 9 || zeros >= DECIMAL_MAX_PRECISION ||
            *number >= power_of_ten(DECIMAL_MAX_PRECISION - 1 - (int)zeros)) {
            return false;
        }
        *number = *number * power_of_ten((int)zeros + 1) + digit;
        zeros = 0;
    }
    *exponent = *number == 0 ? 0 : *exponent + zeros;
    return points <= 1 && text.length > points;
}

bool odps_parse_decimal(Slice text, Value *value) {
    bool is_negative = text.length > 0 && text.data[0] == '-';
    size_t end = is_negative;
    while (end < text.length && text.data[end] != 'E' && text.data[end] != 'e') {
        end++;
    }
    int64_t exponent = 0;
    if (end < text.length &&
        (!slice_to_integer((Slice){text.data + end + 1, text.length - end - 1}, &exponent) ||
         exponent != (int32_t)exponent)) {
        return false;
    }
    Int128 number = 0;
    if (!take_digits((Slice){text.data + is_negative, end - is_negative}, &number, &exponent) ||
        exponent < -DECIMAL_MAX_PRECISION || exponent > DECIMAL_MAX_PRECISION ||
        (exponent > 0 && !decimal_rescale(number, 0, (int)exponent, &number))) {
        return false;
    }
    *value = value_decimal(is_negative ? -number : number, (int)MAXIMUM(-exponent, 0));
    return true;
}
