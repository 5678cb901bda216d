#include "metastore/hive_type.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_TYPE_DEPTH = 64,
    MAX_NAME_LENGTH = 128,
    MAX_CHAR_LENGTH = 255,
    MAX_VARCHAR_LENGTH = 65535,
    DEFAULT_DECIMAL_PRECISION = 10,
};

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct TypeParser {
    Arena *arena;
    const char *next;
    const Fields *words;
} TypeParser;

static void skip_spaces(TypeParser *parser) {
    parser->next += strspn(parser->next, " \t\r\n");
}

static bool take(TypeParser *parser, char symbol) {
    skip_spaces(parser);
    if (*parser->next != symbol) {
        return false;
    }
    parser->next++;
    return true;
}

static Slice take_until(TypeParser *parser, const char *symbols) {
    Slice taken = {parser->next, strcspn(parser->next, symbols)};
    parser->next += taken.length;
    return slice_trim(taken);
}

static bool take_number(TypeParser *parser, int64_t least, int64_t greatest, int64_t *number) {
    return slice_to_integer(take_until(parser, ",)"), number) && *number >= least &&
           *number <= greatest;
}

static bool parse_decimal(TypeParser *parser, Type *type) {
    int64_t precision = DEFAULT_DECIMAL_PRECISION;
    int64_t scale = 0;
    if (take(parser, '(') &&
        !(take_number(parser, 1, DECIMAL_MAX_PRECISION, &precision) &&
          (!take(parser, ',') || take_number(parser, 0, precision, &scale)) && take(parser, ')'))) {
        return false;
    }
    *type = type_decimal((int)precision, (int)scale);
    return true;
}

static bool parse_sized(TypeParser *parser, TypeKind kind, Type *type) {
    int64_t length = 0;
    if (!take(parser, '(') || !take_number(parser, 1, INT32_MAX, &length) || !take(parser, ')')) {
        return false;
    }
    *type = type_sized(kind, (uint32_t)length);
    return true;
}

static const char *take_field_name(TypeParser *parser) {
    if (!take(parser, '`')) {
        return arena_slice_text(parser->arena, take_until(parser, ":<>,"));
    }
    Buffer name = {0};
    while (*parser->next && (*parser->next++ != '`' || *parser->next == '`')) {
        buffer_append_byte(&name, (uint8_t)parser->next[-1]);
        parser->next += parser->next[-1] == '`';
    }
    return buffer_finish(&name, parser->arena);
}

static bool parse_type(TypeParser *parser, int depth, Type *type);

/* "<t, ...>", or with `named` "<name:t, ...>". */
static bool parse_members(TypeParser *parser, int depth, bool named, Fields *members) {
    if (!take(parser, '<')) {
        return false;
    }
    do {
        Field field = {0};
        if (named) {
            field.name = take_field_name(parser);
            if (!*field.name || !take(parser, ':') || fields_find(members, field.name)) {
                return false;
            }
        }
        if (!parse_type(parser, depth + 1, &field.type)) {
            return false;
        }
        vector_push(parser->arena, members, field);
    } while (take(parser, ','));
    return take(parser, '>');
}

static bool find_plain_type(Slice word, Type *type) {
    static const struct {
        const char *name;
        TypeKind kind;
    } plain[] = {
        {"boolean", TYPE_BOOLEAN},
        {"tinyint", TYPE_TINYINT},
        {"smallint", TYPE_SMALLINT},
        {"int", TYPE_INT},
        {"integer", TYPE_INT},
        {"bigint", TYPE_BIGINT},
        {"float", TYPE_FLOAT},
        {"double", TYPE_DOUBLE},
        {"double precision", TYPE_DOUBLE},
        {"date", TYPE_DATE},
        {"string", TYPE_TEXT},
        {"binary", TYPE_BLOB},
        {"timestamp", TYPE_DATETIME},
        {"timestamp_ntz", TYPE_DATETIME},
        {"timestamp with local time zone", TYPE_TIMESTAMP},
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        if (slice_is_word(word, plain[i].name)) {
            TypeKind kind = plain[i].kind;
            bool timed = kind == TYPE_DATETIME || kind == TYPE_TIMESTAMP;
            *type = timed ? type_temporal(kind, TIME_MAX_SCALE) : type_of(kind);
            return true;
        }
    }
    return false;
}

static bool parse_type(TypeParser *parser, int depth, Type *type) {
    if (depth > MAX_TYPE_DEPTH) {
        return false;
    }
    Slice word = take_until(parser, "(<>,");
    for (size_t i = 0; *parser->next != '(' && i < parser->words->count; i++) {
        if (slice_is_word(word, parser->words->items[i].name)) {
            *type = parser->words->items[i].type;
            return true;
        }
    }
    Fields members = {0};
    if (slice_is_word(word, "decimal") || slice_is_word(word, "numeric")) {
        return parse_decimal(parser, type);
    }
    if (slice_is_word(word, "char") || slice_is_word(word, "varchar")) {
        return parse_sized(parser, slice_is_word(word, "char") ? TYPE_CHAR : TYPE_VARCHAR, type);
    }
    if (slice_is_word(word, "struct")) {
        *type = (Type){.kind = TYPE_STRUCT};
        return parse_members(parser, depth, true, &type->fields);
    }
    if (slice_is_word(word, "array") || slice_is_word(word, "map")) {
        size_t count = slice_is_word(word, "map") ? 2 : 1;
        if (!parse_members(parser, depth, false, &members) || members.count != count) {
            return false;
        }
        Type first = members.items[0].type;
        *type = count == 1 ? type_array(parser->arena, first)
                           : type_map(parser->arena, first, members.items[1].type);
        return true;
    }
    if (!find_plain_type(word, type)) {
        return false;
    }
    /* Hive 3 may spell out the zone of a "timestamp with local time zone". */
    if (type->kind == TYPE_TIMESTAMP && take(parser, '(')) {
        take_until(parser, ")");
        return take(parser, ')');
    }
    return true;
}

Type hive_type_parse(Arena *arena, const char *text) {
    return hive_type_parse_with(arena, text, &(Fields){0});
}

Type hive_type_parse_with(Arena *arena, const char *text, const Fields *words) {
    TypeParser parser = {.arena = arena, .next = text ? text : "", .words = words};
    Type type = {0};
    if (parse_type(&parser, 0, &type) && take(&parser, '\0')) {
        return type;
    }
    return (Type){.kind = TYPE_UNSUPPORTED, .name = arena_text(arena, text ? text : "")};
}

Fields hive_columns_to_fields(Arena *arena, const MetaColumns *columns) {
    Fields fields = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const MetaColumn *column = &columns->items[i];
        Field field = {
            .name = column->name,
            .type = hive_type_parse(arena, column->type),
            .comment = column->comment,
        };
        vector_push(arena, &fields, field);
    }
    return fields;
}

/* The narrowest type for unsigned numbers of so many bits. */
static const char *unsigned_text(uint32_t bits) {
    if (bits <= 8) {
        return "smallint";
    }
    if (bits <= 24) {
        return "int";
    }
    return bits < 64 ? "bigint" : "decimal(20,0)";
}

static const char *integer_text(Type type) {
    switch (type.kind) {
    case TYPE_TINYINT:
        if (type.is_unsigned) {
            return unsigned_text(8);
        }
        return type.length == 1 ? "boolean" : "tinyint";
    case TYPE_SMALLINT:
        return type.is_unsigned ? unsigned_text(16) : "smallint";
    case TYPE_MEDIUMINT:
        return "int";
    case TYPE_INT:
        return type.is_unsigned ? unsigned_text(32) : "int";
    default:
        return type.is_unsigned ? unsigned_text(64) : "bigint";
    }
}

static const char *nested_text(Arena *arena, const char *name, Type type) {
    Buffer text = {0};
    buffer_printf(&text, "%s<", name);
    for (size_t i = 0; i < type.fields.count; i++) {
        const Field *field = &type.fields.items[i];
        buffer_append_text(&text, i > 0 ? "," : "");
        if (type.kind == TYPE_STRUCT) {
            buffer_printf(&text, "%s:", field->name);
        }
        buffer_append_text(&text, hive_type_text(arena, field->type));
    }
    buffer_append_byte(&text, '>');
    return buffer_finish(&text, arena);
}

static const char *sized_text(Arena *arena, const char *name, uint32_t length, uint32_t limit) {
    return length >= 1 && length <= limit ? arena_printf(arena, "%s(%u)", name, length) : "string";
}

const char *hive_type_text(Arena *arena, Type type) {
    if (type_is_integer(type)) {
        return integer_text(type);
    }
    if (type_is_binary(type)) {
        return "binary";
    }
    switch (type.kind) {
    case TYPE_BOOLEAN:
        return "boolean";
    case TYPE_YEAR:
        return "smallint";
    case TYPE_BIT:
        return type.length == 1 ? "boolean" : unsigned_text(type.length);
    case TYPE_FLOAT:
        return "float";
    case TYPE_DOUBLE:
        return "double";
    case TYPE_DECIMAL:
        return arena_printf(arena, "decimal(%d,%d)", type.precision, type.scale);
    case TYPE_DATE:
        return "date";
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return "timestamp";
    case TYPE_CHAR:
        return sized_text(arena, "char", type.length, MAX_CHAR_LENGTH);
    case TYPE_VARCHAR:
        return sized_text(arena, "varchar", type.length, MAX_VARCHAR_LENGTH);
    case TYPE_ARRAY:
        return nested_text(arena, "array", type);
    case TYPE_MAP:
        return nested_text(arena, "map", type);
    case TYPE_STRUCT:
        return nested_text(arena, "struct", type);
    case TYPE_UNSUPPORTED:
        return type.name;
    default:
        return "string";
    }
}

MetaColumns hive_columns_from_fields(Arena *arena, const Fields *fields) {
    MetaColumns columns = {0};
    for (size_t i = 0; i < fields->count; i++) {
        const Field *field = &fields->items[i];
        MetaColumn column = {
            .name = hive_name_fold(arena, field->name),
            .type = hive_type_text(arena, field->type),
            .comment = field->comment,
        };
        vector_push(arena, &columns, column);
    }
    return columns;
}

bool hive_name_is_valid(const char *name) {
    size_t length = strlen(name);
    return length > 0 && length <= MAX_NAME_LENGTH && strspn(name, WORD_CHARACTERS) == length;
}

const char *hive_name_fold(Arena *arena, const char *name) {
    char *folded = arena_slice_text(arena, slice_of(name));
    for (char *next = folded; *next; next++) {
        *next = (char)tolower((unsigned char)*next);
    }
    return folded;
}
