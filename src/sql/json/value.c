/* Literals and types as the texts that stand for them in JSON. */
#include "sql/json/shape.h"

#include <string.h>

static const char *integer_type(int64_t integer) {
    if (integer < 0) {
        return "Integer";
    }
    return integer > INT32_MAX ? "Unsigned_Large_Integer" : "Unsigned_Integer";
}

const char *literal_to_text(Buffer *text, const Literal *literal) {
    static const char *const NAMES[] = {[VALUE_UNSIGNED] = "Unsigned_Large_Integer",
                                        [VALUE_DOUBLE] = "Double",
                                        [VALUE_DATE] = "Date",
                                        [VALUE_TIME] = "Time",
                                        [VALUE_DATETIME] = "Timestamp",
                                        [VALUE_TEXT] = "String"};
    Value value = literal->value;
    switch (value.kind) {
    case VALUE_NULL:
        return "Null";
    case VALUE_BOOLEAN:
        buffer_append_text(text, value.integer ? "true" : "false");
        return "Boolean";
    case VALUE_BYTES:
        buffer_append_hex(text, value.bytes);
        return literal->is_bit_pattern ? "Bit_Pattern" : "Bytes";
    default:
        value_append_text(text, value, NULL);
    }
    if (value.kind == VALUE_DECIMAL) {
        return value.scale > 0 && value.unscaled >= 0 ? "Unsigned_Float" : "Decimal";
    }
    return value.kind == VALUE_INTEGER ? integer_type(value.integer) : NAMES[value.kind];
}

/* SQL's own rules for literals do the checking. */
static bool read_as_sql(Arena *arena, const char *before, Slice text, const char *after,
                        Literal *literal) {
    if (memchr(text.data, '\'', text.length) || memchr(text.data, '\0', text.length)) {
        return false;
    }
    Slice sql = slice_of(arena_printf(arena, "%s%.*s%s", before, SLICE_FORMAT(text), after));
    Parser parser = parser_start(arena, (Script){.text = sql}, (ParseOptions){0}, &(Error){0});
    const Node *node = read_constant(&parser);
    *literal = node->literal;
    return !parser.failed && node->text.length == sql.length;
}

static bool read_number(Arena *arena, const char *value_type, Slice text, Literal *literal) {
    bool is_double = strcmp(value_type, "Double") == 0;
    bool has_exponent = memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length);
    if (!read_as_sql(arena, "", text, is_double && !has_exponent ? "e0" : "", literal)) {
        return false;
    }
    Value value = literal->value;
    bool is_whole = value.kind == VALUE_INTEGER || value.kind == VALUE_UNSIGNED;
    if (text_ends_with(value_type, "Integer")) {
        return is_whole;
    }
    if (is_whole) {
        literal->value =
            value_decimal(value.kind == VALUE_INTEGER ? (Int128)value.integer : value.natural, 0);
    }
    return is_whole || value.kind == VALUE_DECIMAL || value.kind == VALUE_DOUBLE;
}

bool literal_from_text(Arena *arena, const char *value_type, Slice text, Literal *literal) {
    static const Property QUOTED[] = {{"Date", "DATE '"},
                                      {"Time", "TIME '"},
                                      {"Timestamp", "TIMESTAMP '"},
                                      {"Bytes", "_binary x'"},
                                      {"Bit_Pattern", "x'"}};
    static const char *const NUMBERS[] = {"Unsigned_Integer", "Unsigned_Large_Integer",
                                          "Integer",          "Unsigned_Float",
                                          "Decimal",          "Double"};
    for (size_t i = 0; i < COUNT_OF(QUOTED); i++) {
        if (strcmp(value_type, QUOTED[i].key) == 0) {
            return read_as_sql(arena, QUOTED[i].value, text, "'", literal);
        }
    }
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        if (strcmp(value_type, NUMBERS[i]) == 0) {
            return read_number(arena, value_type, text, literal);
        }
    }
    if (strcmp(value_type, "String") == 0) {
        literal->value = value_text_slice(arena_slice(arena, text));
        return true;
    }
    return strcmp(value_type, "Boolean") == 0 && read_as_sql(arena, "", text, "", literal) &&
           literal->value.kind == VALUE_BOOLEAN;
}

static void append_field(Buffer *text, const Field *field, bool is_named) {
    if (is_named) {
        buffer_append_quoted(text, slice_of(field->name), '`');
        buffer_append_byte(text, ':');
    }
    type_to_text(text, field->type);
    if (field->comment) {
        buffer_append_text(text, " comment '");
        for (const char *next = field->comment; *next; next++) {
            buffer_append(text, next, *next == '\'' || *next == '\\');
            buffer_append(text, next, 1);
        }
        buffer_append_byte(text, '\'');
    }
}

void type_to_text(Buffer *text, Type type) {
    static const char *const NAMES[] = {
        [TYPE_BOOLEAN] = "boolean", [TYPE_UUID] = "uuid",     [TYPE_ARRAY] = "array",
        [TYPE_MAP] = "map",         [TYPE_STRUCT] = "struct", [TYPE_VARIANT] = "variant",
        [TYPE_UNSUPPORTED] = NULL};
    if (NAMES[type.kind]) {
        buffer_append_text(text, NAMES[type.kind]);
    } else {
        type_append_name(text, type);
    }
    for (size_t i = 0; type_is_nested(type) && i < type.fields.count; i++) {
        buffer_append_byte(text, i == 0 ? '<' : ',');
        append_field(text, &type.fields.items[i], type.kind == TYPE_STRUCT);
    }
    if (type_is_nested(type)) {
        buffer_append_byte(text, '>');
    } else if (type.collation == COLLATION_IGNORING_CASE) {
        buffer_append_text(text, " collate utf8mb4_0900_ai_ci");
    }
}
