#include "algebra/type.h"

#include <inttypes.h>
#include <string.h>

Type type_of(TypeKind kind) {
    Type type = {.kind = kind};
    if (kind == TYPE_TEXT || kind == TYPE_BLOB) {
        type.length = MEDIUMTEXT_LENGTH;
    } else if (kind == TYPE_UUID) {
        type.length = 36;
    }
    return type;
}

Type type_unsigned(TypeKind kind) {
    return (Type){.kind = kind, .is_unsigned = true};
}

Type type_decimal(int precision, int scale) {
    return (Type){.kind = TYPE_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
}

Type type_sized(TypeKind kind, uint32_t length) {
    return (Type){.kind = kind, .length = length};
}

Type type_temporal(TypeKind kind, int scale) {
    return (Type){.kind = kind, .scale = (uint8_t)scale};
}

Type type_array(Arena *arena, Type element) {
    Type type = {.kind = TYPE_ARRAY};
    vector_push(arena, &type.fields, (Field){.name = "element", .type = element});
    return type;
}

Type type_map(Arena *arena, Type key, Type value) {
    Type type = {.kind = TYPE_MAP};
    vector_push(arena, &type.fields, (Field){.name = "key", .type = key, .required = true});
    vector_push(arena, &type.fields, (Field){.name = "value", .type = value});
    return type;
}

static bool has_members(Type type) {
    return type.kind == TYPE_ENUM || type.kind == TYPE_SET;
}

Type type_copy(Arena *arena, Type type) {
    Type copy = type;
    if (type_is_nested(type)) {
        copy.fields = fields_copy(arena, &type.fields);
    } else if (type.kind == TYPE_UNSUPPORTED) {
        copy.name = arena_text(arena, type.name);
    } else if (has_members(type)) {
        copy.members = (TextList){0};
        for (size_t i = 0; i < type.members.count; i++) {
            vector_push(arena, &copy.members, arena_text(arena, type.members.items[i]));
        }
    }
    return copy;
}

static bool is_between(Type type, TypeKind first, TypeKind last) {
    return type.kind >= first && type.kind <= last;
}

bool type_is_integer(Type type) {
    return is_between(type, TYPE_TINYINT, TYPE_BIGINT);
}

bool type_is_floating(Type type) {
    return is_between(type, TYPE_FLOAT, TYPE_DOUBLE);
}

bool type_is_numeric(Type type) {
    return is_between(type, TYPE_BOOLEAN, TYPE_DECIMAL);
}

bool type_is_temporal(Type type) {
    return is_between(type, TYPE_DATE, TYPE_TIMESTAMP);
}

bool type_is_text(Type type) {
    return is_between(type, TYPE_CHAR, TYPE_JSON);
}

bool type_is_binary(Type type) {
    return is_between(type, TYPE_BINARY, TYPE_BLOB);
}

bool type_is_nested(Type type) {
    return is_between(type, TYPE_ARRAY, TYPE_STRUCT);
}

bool type_is_supported(Type type) {
    for (size_t i = 0; type_is_nested(type) && i < type.fields.count; i++) {
        if (!type_is_supported(type.fields.items[i].type)) {
            return false;
        }
    }
    return type.kind != TYPE_UNSUPPORTED;
}

static bool fields_equal(Type a, Type b) {
    bool equal = a.fields.count == b.fields.count;
    for (size_t i = 0; equal && i < a.fields.count; i++) {
        const Field *left = &a.fields.items[i];
        const Field *right = &b.fields.items[i];
        equal = type_equals(left->type, right->type) &&
                (a.kind != TYPE_STRUCT || name_equals(left->name, right->name));
    }
    return equal;
}

static bool members_equal(const TextList *a, const TextList *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        equal = strcmp(a->items[i], b->items[i]) == 0;
    }
    return equal;
}

bool type_equals(Type a, Type b) {
    return a.kind == b.kind && a.collation == b.collation && a.is_unsigned == b.is_unsigned &&
           a.precision == b.precision && a.scale == b.scale && a.length == b.length &&
           (!type_is_nested(a) || fields_equal(a, b)) &&
           (!has_members(a) || members_equal(&a.members, &b.members));
}

void type_integer_range(Type type, Int128 *least, Int128 *greatest) {
    static const int bits[] = {[TYPE_TINYINT] = 8,
                               [TYPE_SMALLINT] = 16,
                               [TYPE_MEDIUMINT] = 24,
                               [TYPE_INT] = 32,
                               [TYPE_BIGINT] = 64};
    Int128 span = (Int128)1 << bits[type.kind];
    *least = type.is_unsigned ? 0 : -span / 2;
    *greatest = *least + span - 1;
}

static const char *const kind_names[] = {
    [TYPE_NULL] = "null",
    [TYPE_BOOLEAN] = "tinyint(1)",
    [TYPE_TINYINT] = "tinyint",
    [TYPE_SMALLINT] = "smallint",
    [TYPE_MEDIUMINT] = "mediumint",
    [TYPE_INT] = "int",
    [TYPE_BIGINT] = "bigint",
    [TYPE_YEAR] = "year",
    [TYPE_BIT] = "bit",
    [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double",
    [TYPE_DECIMAL] = "decimal",
    [TYPE_DATE] = "date",
    [TYPE_TIME] = "time",
    [TYPE_DATETIME] = "datetime",
    [TYPE_TIMESTAMP] = "timestamp",
    [TYPE_CHAR] = "char",
    [TYPE_VARCHAR] = "varchar",
    [TYPE_TEXT] = "text",
    [TYPE_ENUM] = "enum",
    [TYPE_SET] = "set",
    [TYPE_UUID] = "char(36)",
    [TYPE_JSON] = "json",
    [TYPE_BINARY] = "binary",
    [TYPE_VARBINARY] = "varbinary",
    [TYPE_BLOB] = "blob",
    [TYPE_ARRAY] = "json",
    [TYPE_MAP] = "json",
    [TYPE_STRUCT] = "json",
    [TYPE_VARIANT] = "json",
};

static const char *size_prefix(uint32_t length) {
    if (length <= TEXT_LENGTH) {
        return length <= TINYTEXT_LENGTH ? "tiny" : "";
    }
    return length <= MEDIUMTEXT_LENGTH ? "medium" : "long";
}

/* As MySQL's literals, so that SHOW CREATE TABLE can be run again. */
static void append_members(Buffer *buffer, const TextList *members) {
    for (size_t i = 0; i < members->count; i++) {
        buffer_append_text(buffer, i == 0 ? "('" : ",'");
        for (const char *next = members->items[i]; *next; next++) {
            buffer_append(buffer, next, *next == '\'' || *next == '\\');
            buffer_append(buffer, next, 1);
        }
        buffer_append_byte(buffer, '\'');
    }
    buffer_append_byte(buffer, ')');
}

static bool shows_length(Type type) {
    /* MySQL 8 keeps one display width: tinyint(1), by which drivers know a boolean. */
    return type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR || type.kind == TYPE_BINARY ||
           type.kind == TYPE_VARBINARY || type.kind == TYPE_BIT ||
           (type.kind == TYPE_TINYINT && type.length == 1 && !type.is_unsigned);
}

void type_append_name(Buffer *buffer, Type type) {
    if (type.kind == TYPE_TEXT || type.kind == TYPE_BLOB) {
        buffer_append_text(buffer, size_prefix(type.length));
    }
    buffer_append_text(buffer, type.kind == TYPE_UNSUPPORTED ? type.name : kind_names[type.kind]);
    if (type.kind == TYPE_DECIMAL) {
        buffer_printf(buffer, "(%d,%d)", type.precision, type.scale);
    } else if (type_is_temporal(type) && type.scale > 0) {
        buffer_printf(buffer, "(%d)", type.scale);
    } else if (shows_length(type)) {
        buffer_printf(buffer, "(%" PRIu32 ")", type.length);
    } else if (has_members(type)) {
        append_members(buffer, &type.members);
    }
    if (type.is_unsigned && type.kind != TYPE_BIT && type.kind != TYPE_YEAR) {
        buffer_append_text(buffer, " unsigned");
    }
}

const char *type_name(Arena *arena, Type type) {
    Buffer buffer = {0};
    type_append_name(&buffer, type);
    return buffer_finish(&buffer, arena);
}

const Field *fields_find(const Fields *fields, const char *name) {
    for (size_t i = 0; i < fields->count; i++) {
        if (name_equals(fields->items[i].name, name)) {
            return &fields->items[i];
        }
    }
    return NULL;
}

Fields fields_copy(Arena *arena, const Fields *fields) {
    Fields copy = {0};
    for (size_t i = 0; i < fields->count; i++) {
        Field field = fields->items[i];
        field.name = arena_text(arena, field.name);
        field.comment = arena_text(arena, field.comment);
        field.type = type_copy(arena, field.type);
        vector_push(arena, &copy, field);
    }
    return copy;
}
