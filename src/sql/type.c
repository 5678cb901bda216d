/* Types as columns and casts spell them, in MySQL and in Hive; character sets and collations. */
#include "sql/parser.h"

#include "base/map.h"

#include <string.h>

enum {
    DEFAULT_DECIMAL_PRECISION = 10,
    MAX_FLOAT_PRECISION = 24,
    MAX_DOUBLE_PRECISION = 53,
    MAX_DISPLAY_WIDTH = 255,
    MAX_BITS = 64,
    MAX_TYPE_NESTING = 64,
};

/* A phrase comes before those that it starts with. */
static const struct {
    const char *phrase;
    TypeKind kind;
    uint32_t length;
} TYPE_NAMES[] = {
    {"BOOLEAN", TYPE_BOOLEAN, 0},
    {"BOOL", TYPE_BOOLEAN, 0},
    {"TINYINT", TYPE_TINYINT, 0},
    {"SMALLINT", TYPE_SMALLINT, 0},
    {"MEDIUMINT", TYPE_MEDIUMINT, 0},
    {"INT", TYPE_INT, 0},
    {"INTEGER", TYPE_INT, 0},
    {"BIGINT", TYPE_BIGINT, 0},
    {"INT1", TYPE_TINYINT, 0},
    {"INT2", TYPE_SMALLINT, 0},
    {"INT3", TYPE_MEDIUMINT, 0},
    {"INT4", TYPE_INT, 0},
    {"INT8", TYPE_BIGINT, 0},
    {"YEAR", TYPE_YEAR, 0},
    {"BIT", TYPE_BIT, 1},
    {"FLOAT", TYPE_FLOAT, 0},
    {"FLOAT4", TYPE_FLOAT, 0},
    {"FLOAT8", TYPE_DOUBLE, 0},
    {"DOUBLE PRECISION", TYPE_DOUBLE, 0},
    {"DOUBLE", TYPE_DOUBLE, 0},
    {"REAL", TYPE_DOUBLE, 0},
    {"DECIMAL", TYPE_DECIMAL, 0},
    {"DEC", TYPE_DECIMAL, 0},
    {"NUMERIC", TYPE_DECIMAL, 0},
    {"FIXED", TYPE_DECIMAL, 0},
    {"DATE", TYPE_DATE, 0},
    {"TIME", TYPE_TIME, 0},
    {"DATETIME", TYPE_DATETIME, 0},
    {"TIMESTAMP", TYPE_TIMESTAMP, 0},
    {"VARCHAR", TYPE_VARCHAR, 0},
    {"NVARCHAR", TYPE_VARCHAR, 0},
    {"CHARACTER VARYING", TYPE_VARCHAR, 0},
    {"CHAR VARYING", TYPE_VARCHAR, 0},
    {"CHAR", TYPE_CHAR, 1},
    {"CHARACTER", TYPE_CHAR, 1},
    {"NCHAR", TYPE_CHAR, 1},
    {"TINYTEXT", TYPE_TEXT, TINYTEXT_LENGTH},
    {"TEXT", TYPE_TEXT, TEXT_LENGTH},
    {"MEDIUMTEXT", TYPE_TEXT, MEDIUMTEXT_LENGTH},
    {"STRING", TYPE_TEXT, MEDIUMTEXT_LENGTH},
    {"LONGTEXT", TYPE_TEXT, LONGTEXT_LENGTH},
    {"ENUM", TYPE_ENUM, 0},
    {"SET", TYPE_SET, 0},
    {"JSON", TYPE_JSON, 0},
    {"BINARY", TYPE_BINARY, 1},
    {"VARBINARY", TYPE_VARBINARY, 0},
    {"TINYBLOB", TYPE_BLOB, TINYTEXT_LENGTH},
    {"BLOB", TYPE_BLOB, TEXT_LENGTH},
    {"MEDIUMBLOB", TYPE_BLOB, MEDIUMTEXT_LENGTH},
    {"LONGBLOB", TYPE_BLOB, LONGTEXT_LENGTH},
    {"ARRAY", TYPE_ARRAY, 0},
    {"MAP", TYPE_MAP, 0},
    {"STRUCT", TYPE_STRUCT, 0},
};

static bool is_utf8(Slice character_set) {
    return slice_is(character_set, "utf8mb4") || slice_is(character_set, "utf8mb3") ||
           slice_is(character_set, "utf8");
}

bool read_character_set(Parser *parser) {
    const char *name = read_lower_word(parser, "a character set");
    bool is_binary = strcmp(name, "binary") == 0;
    if (!is_binary && !is_utf8(slice_of(name))) {
        parser_refuse(parser,
                      arena_printf(parser->arena, "the character set '%s'; use utf8mb4", name));
    }
    return is_binary;
}

bool is_known_collation(const char *name) {
    bool has_rule =
        text_ends_with(name, "_ci") || text_ends_with(name, "_cs") || text_ends_with(name, "_bin");
    return strcmp(name, "binary") == 0 || (has_rule && is_utf8((Slice){name, strcspn(name, "_")}));
}

const char *read_collation(Parser *parser) {
    const char *name = read_lower_word(parser, "a collation");
    if (!is_known_collation(name)) {
        parser_fail(parser, ERROR_UNKNOWN_COLLATION,
                    "Unknown collation: '%s'; use utf8mb4_0900_bin or utf8mb4_0900_ai_ci", name);
    }
    return name;
}

void read_column_collation(Parser *parser, ColumnDefinition *column) {
    if (text_ends_with(read_collation(parser), "_ci") && type_is_text(column->type)) {
        column->type.collation = COLLATION_IGNORING_CASE;
    }
    column->has_collation = true;
}

static uint32_t read_bounded(Parser *parser, const char *what, uint32_t greatest, ErrorCode code) {
    uint64_t number = read_count(parser, "a number");
    if (number > greatest) {
        parser_fail(parser, code, "Too-big %s %llu specified. Maximum is %u.", what,
                    (unsigned long long)number, greatest);
    }
    return (uint32_t)MINIMUM(number, greatest);
}

/* After the opening parenthesis. */
static void read_decimal_parameters(Parser *parser, Type *type) {
    uint32_t precision =
        read_bounded(parser, "precision", DECIMAL_MAX_PRECISION, ERROR_PRECISION_TOO_BIG);
    uint32_t scale = take(parser, ",")
                         ? read_bounded(parser, "scale", DECIMAL_MAX_PRECISION, ERROR_SCALE_TOO_BIG)
                         : 0;
    if (scale > precision) {
        parser_fail(parser, ERROR_SCALE_OVER_PRECISION,
                    "For decimal(M,D), M must be >= D, which decimal(%u,%u) is not", precision,
                    scale);
    }
    *type = type_decimal(precision > 0 ? (int)precision : DEFAULT_DECIMAL_PRECISION, (int)scale);
}

static void read_members(Parser *parser, Type *type) {
    do {
        Slice member = slice_of(read_text(parser, "a member in quotes"));
        while (member.length > 0 && member.data[member.length - 1] == ' ') {
            member.length--;
        }
        vector_push(parser->arena, &type->members, arena_slice_text(parser->arena, member));
    } while (take(parser, ","));
}

/* TEXT(n) and BLOB(n) are the smallest kind that holds n characters. */
static uint32_t read_large_length(Parser *parser, uint64_t character_size) {
    uint64_t bytes =
        character_size * read_bounded(parser, "length", UINT32_MAX, ERROR_COLUMN_TOO_LONG);
    if (bytes > TEXT_LENGTH) {
        return bytes > MEDIUMTEXT_LENGTH ? LONGTEXT_LENGTH : MEDIUMTEXT_LENGTH;
    }
    return bytes == 0 || bytes > TINYTEXT_LENGTH ? TEXT_LENGTH : TINYTEXT_LENGTH;
}

/* After the opening parenthesis. */
static void read_parameters(Parser *parser, Type *type) {
    switch (type->kind) {
    case TYPE_DECIMAL:
        read_decimal_parameters(parser, type);
        break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        if (token_is(peek_at(parser, 1), ",")) {
            parser_refuse(parser, "FLOAT(M,D) and DOUBLE(M,D); use DECIMAL(M,D) or plain DOUBLE");
        }
        if (read_bounded(parser, "precision", MAX_DOUBLE_PRECISION, ERROR_PRECISION_TOO_BIG) >
            MAX_FLOAT_PRECISION) {
            type->kind = TYPE_DOUBLE;
        }
        break;
    case TYPE_TIME:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        type->scale =
            (uint8_t)read_bounded(parser, "precision", TIME_MAX_SCALE, ERROR_PRECISION_TOO_BIG);
        break;
    case TYPE_ENUM:
    case TYPE_SET:
        read_members(parser, type);
        break;
    case TYPE_TEXT:
    case TYPE_BLOB:
        type->length = read_large_length(parser, type->kind == TYPE_TEXT ? 4 : 1);
        break;
    case TYPE_YEAR:
        if (read_count(parser, "4") != 4) {
            parser_refuse(parser, "a YEAR of other than four digits");
        }
        break;
    case TYPE_BIT:
        type->length = read_bounded(parser, "length", MAX_BITS, ERROR_COLUMN_TOO_LONG);
        type->length = MAXIMUM(type->length, 1);
        break;
    default:
        type->length = read_bounded(parser, "length",
                                    type_is_integer(*type) ? MAX_DISPLAY_WIDTH : MEDIUMTEXT_LENGTH,
                                    ERROR_COLUMN_TOO_LONG);
    }
    expect(parser, ")");
}

static Type read_base_type(Parser *parser, bool *length_omitted, int nesting);

/* A part of a nested type. Such types are Hive's, whose BINARY has no length. */
static Type read_inner_type(Parser *parser, int nesting) {
    if (nesting == MAX_TYPE_NESTING) {
        parser_fail(parser, ERROR_TOO_DEEP, "The type nests more than %d levels deep",
                    MAX_TYPE_NESTING);
    }
    bool length_omitted = false;
    Type type = read_base_type(parser, &length_omitted, nesting + 1);
    return type.kind == TYPE_BINARY && length_omitted ? type_of(TYPE_BLOB) : type;
}

static Type read_struct(Parser *parser, int nesting) {
    Type type = type_of(TYPE_STRUCT);
    Map names = {.names = true};
    do {
        Field field = {.name = read_word(parser, "a field name")};
        if (map_get(&names, slice_of(field.name))) {
            parser_fail(parser, ERROR_DUPLICATE_COLUMN, "Duplicate field name '%s'", field.name);
        }
        map_put(parser->arena, &names, slice_of(field.name), parser);
        take(parser, ":");
        field.type = read_inner_type(parser, nesting);
        field.comment = take(parser, "COMMENT") ? read_text(parser, "a comment") : NULL;
        vector_push(parser->arena, &type.fields, field);
    } while (take(parser, ","));
    return type;
}

static Type read_nested_type(Parser *parser, TypeKind kind, int nesting) {
    expect(parser, "<");
    Type type =
        kind == TYPE_STRUCT ? read_struct(parser, nesting) : read_inner_type(parser, nesting);
    if (kind == TYPE_ARRAY) {
        type = type_array(parser->arena, type);
    } else if (kind == TYPE_MAP) {
        expect(parser, ",");
        type = type_map(parser->arena, type, read_inner_type(parser, nesting));
    }
    if (next_is(parser, ">>")) {
        take_first_byte(parser);
    } else {
        expect(parser, ">");
    }
    return type;
}

static Type read_type_name(Parser *parser) {
    take(parser, "NATIONAL");
    for (size_t i = 0; i < COUNT_OF(TYPE_NAMES); i++) {
        if (take(parser, TYPE_NAMES[i].phrase)) {
            return type_sized(TYPE_NAMES[i].kind, TYPE_NAMES[i].length);
        }
    }
    REFUSE_ANY(parser, "GEOMETRY", "POINT", "LINESTRING", "POLYGON", "MULTIPOINT",
               "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION", "UNIONTYPE", "VECTOR",
               "VARIANT", "UUID");
    parser_expected(parser, "a type");
    return type_of(TYPE_INT);
}

static Type read_base_type(Parser *parser, bool *length_omitted, int nesting) {
    Type type = read_type_name(parser);
    TypeKind kind = type.kind;
    if (type_is_nested(type)) {
        return read_nested_type(parser, kind, nesting);
    }
    if (kind == TYPE_DECIMAL) {
        type = type_decimal(DEFAULT_DECIMAL_PRECISION, 0);
    }
    bool needs_parameters =
        kind == TYPE_VARCHAR || kind == TYPE_VARBINARY || kind == TYPE_ENUM || kind == TYPE_SET;
    bool takes_parameters = kind != TYPE_BOOLEAN && kind != TYPE_DATE && kind != TYPE_JSON;
    if (needs_parameters || (takes_parameters && next_is(parser, "("))) {
        expect(parser, "(");
        read_parameters(parser, &type);
    } else {
        *length_omitted = kind == TYPE_CHAR || kind == TYPE_BINARY;
    }
    REFUSE_ANY(parser, "WITH TIME ZONE");
    if (kind == TYPE_TIMESTAMP && take(parser, "WITH LOCAL TIME ZONE")) {
        return type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE);
    }
    if (is_hive(parser) && kind == TYPE_TIMESTAMP) {
        return type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
    }
    if (is_hive(parser) && kind == TYPE_BINARY && *length_omitted) {
        *length_omitted = false;
        return type_of(TYPE_BLOB);
    }
    return type;
}

static void read_type_character_set(Parser *parser, Type *type) {
    bool is_string = type->kind >= TYPE_CHAR && type->kind <= TYPE_SET;
    if (!is_string || !TAKE_ANY(parser, "CHARACTER SET", "CHAR SET", "CHARSET") ||
        !read_character_set(parser)) {
        return;
    }
    if (type->kind > TYPE_TEXT) {
        parser_refuse(parser, "a binary ENUM or SET");
    } else if (type->kind == TYPE_TEXT) {
        type->kind = TYPE_BLOB;
    } else {
        type->kind = type->kind == TYPE_CHAR ? TYPE_BINARY : TYPE_VARBINARY;
    }
}

void read_column_type(Parser *parser, ColumnDefinition *column) {
    Type *type = &column->type;
    *type = read_base_type(parser, &column->length_omitted, 0);
    if (type_is_numeric(*type) && !take(parser, "SIGNED") && take(parser, "UNSIGNED")) {
        if (!type_is_integer(*type)) {
            parser_refuse(parser, "UNSIGNED on a type that is not an integer");
        }
        type->is_unsigned = true;
    }
    REFUSE_ANY(parser, "ZEROFILL");
    read_type_character_set(parser, type);
    column->has_collation = type_is_text(*type) && take(parser, "BINARY");
}

Type read_cast_type(Parser *parser) {
    const char *sign = TAKE_ANY(parser, "SIGNED", "UNSIGNED");
    if (sign) {
        TAKE_ANY(parser, "INTEGER", "INT");
        return sign[0] == 'U' ? type_unsigned(TYPE_BIGINT) : type_of(TYPE_BIGINT);
    }
    bool length_omitted = false;
    Type type = read_base_type(parser, &length_omitted, 0);
    if (length_omitted) {
        type = type_of(type.kind == TYPE_CHAR ? TYPE_TEXT : TYPE_BLOB);
    } else if (is_hive(parser)) {
        return type;
    } else if (type.kind == TYPE_CHAR) {
        type.kind = TYPE_VARCHAR;
    } else if (type.kind == TYPE_INT) {
        /* As in MariaDB, where INTEGER means SIGNED. */
        type = type_of(TYPE_BIGINT);
    }
    read_type_character_set(parser, &type);
    REFUSE_ANY(parser, "ARRAY");
    return type;
}
