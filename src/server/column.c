#include "server/column.h"

#include "catalog/information/describe.h"

enum ColumnFlag {
    FLAG_NOT_NULL = 1 << 0,
    FLAG_PRIMARY_KEY = 1 << 1,
    FLAG_UNIQUE_KEY = 1 << 2,
    FLAG_MULTIPLE_KEY = 1 << 3,
    FLAG_BLOB = 1 << 4,
    FLAG_UNSIGNED = 1 << 5,
    FLAG_BINARY = 1 << 7,
    FLAG_ENUM = 1 << 8,
    FLAG_AUTO_INCREMENT = 1 << 9,
    FLAG_SET = 1 << 11,
};

enum {
    FLOATING_DECIMALS = 31,
    BYTES_PER_CHARACTER = 4,
    FIXED_FIELDS_SIZE = 12
};

/* The width is in characters, where the kind alone decides it. */
static const struct {
    WireType type;
    uint32_t width;
    uint16_t flags;
} wire_forms[TYPE_UNSUPPORTED + 1] = {
    [TYPE_NULL] = {WIRE_NULL, 0, 0},
    [TYPE_BOOLEAN] = {WIRE_TINY, 1, 0},
    [TYPE_TINYINT] = {WIRE_TINY, 4, 0},
    [TYPE_SMALLINT] = {WIRE_SHORT, 6, 0},
    [TYPE_MEDIUMINT] = {WIRE_INT24, 9, 0},
    [TYPE_INT] = {WIRE_LONG, 11, 0},
    [TYPE_BIGINT] = {WIRE_LONGLONG, 20, 0},
    [TYPE_YEAR] = {WIRE_YEAR, 4, FLAG_UNSIGNED},
    [TYPE_BIT] = {WIRE_BIT, 0, FLAG_UNSIGNED},
    [TYPE_FLOAT] = {WIRE_FLOAT, 12, 0},
    [TYPE_DOUBLE] = {WIRE_DOUBLE, 22, 0},
    [TYPE_DECIMAL] = {WIRE_NEWDECIMAL, 0, 0},
    [TYPE_DATE] = {WIRE_DATE, 10, FLAG_BINARY},
    [TYPE_TIME] = {WIRE_TIME, 10, FLAG_BINARY},
    [TYPE_DATETIME] = {WIRE_DATETIME, 19, FLAG_BINARY},
    [TYPE_TIMESTAMP] = {WIRE_TIMESTAMP, 19, FLAG_BINARY},
    [TYPE_CHAR] = {WIRE_STRING, 0, 0},
    [TYPE_VARCHAR] = {WIRE_VAR_STRING, 0, 0},
    [TYPE_TEXT] = {WIRE_BLOB, 0, FLAG_BLOB},
    [TYPE_ENUM] = {WIRE_STRING, 0, FLAG_ENUM},
    [TYPE_SET] = {WIRE_STRING, 0, FLAG_SET},
    [TYPE_UUID] = {WIRE_STRING, 36, 0},
    [TYPE_JSON] = {WIRE_JSON, UINT32_MAX, FLAG_BLOB},
    [TYPE_BINARY] = {WIRE_STRING, 0, FLAG_BINARY},
    [TYPE_VARBINARY] = {WIRE_VAR_STRING, 0, FLAG_BINARY},
    [TYPE_BLOB] = {WIRE_BLOB, 0, FLAG_BLOB | FLAG_BINARY},
    [TYPE_UNSUPPORTED] = {WIRE_NULL, 0, 0},
};

static Type as_sent(Type type) {
    return type_is_nested(type) || type.kind == TYPE_VARIANT ? type_of(TYPE_JSON) : type;
}

WireType column_wire_type(Type type) {
    return wire_forms[as_sent(type).kind].type;
}

/* Drivers work out a column's precision from this. */
static uint64_t display_width(Type type) {
    if (type.kind == TYPE_DECIMAL) {
        return (uint64_t)type.precision + (type.scale > 0) + !type.is_unsigned;
    }
    if (type.kind == TYPE_ENUM || type.kind == TYPE_SET) {
        return describe_members_width(type);
    }
    uint64_t width = wire_forms[type.kind].width;
    if (type_is_temporal(type)) {
        return width + type.scale + (type.scale > 0);
    }
    if (type.length > 0) {
        return type.length;
    }
    return width - (type_is_integer(type) && type.is_unsigned && type.kind != TYPE_BIGINT);
}

static uint64_t charset_of(Type type) {
    if (!type_is_text(type)) {
        return CHARSET_BINARY;
    }
    return type.collation == COLLATION_BINARY ? CHARSET_UTF8_BIN : CHARSET_UTF8_CI;
}

static uint64_t key_flag(const char *key) {
    if (name_equals(key, "PRI")) {
        return FLAG_PRIMARY_KEY;
    }
    return name_equals(key, "UNI")   ? FLAG_UNIQUE_KEY
           : name_equals(key, "MUL") ? FLAG_MULTIPLE_KEY
                                     : 0;
}

void column_append_definition(Buffer *packet, const ResultColumn *column) {
    Type type = as_sent(column->type);
    uint64_t bytes = display_width(type) * (type_is_text(type) ? BYTES_PER_CHARACTER : 1);
    uint64_t flags = wire_forms[type.kind].flags;
    flags |= column->required ? FLAG_NOT_NULL : 0;
    flags |= type.is_unsigned ? FLAG_UNSIGNED : 0;
    flags |= column->auto_increment ? FLAG_AUTO_INCREMENT : 0;
    flags |= column->key ? key_flag(column->key) : 0;

    wire_append_text(packet, "def");
    wire_append_text(packet, column->database);
    wire_append_text(packet, column->table_alias);
    wire_append_text(packet, column->table);
    wire_append_text(packet, column->name);
    wire_append_text(packet, column->column);
    wire_append_length(packet, FIXED_FIELDS_SIZE);
    buffer_append_little_endian(packet, charset_of(type), 2);
    buffer_append_little_endian(packet, MINIMUM(bytes, UINT32_MAX), 4);
    buffer_append_byte(packet, (uint8_t)column_wire_type(type));
    buffer_append_little_endian(packet, flags, 2);
    buffer_append_byte(packet, type_is_floating(type) ? FLOATING_DECIMALS : type.scale);
    buffer_append_little_endian(packet, 0, 2);
}
