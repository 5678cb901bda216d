/* Parses schemas from JSON, and maps their types to SQL's. */
#include "table/iceberg/schema.h"

#include "table/iceberg/json.h"

#include <string.h>

enum {
    DEPTH_LIMIT = 100
};

static const struct {
    const char *name;
    TypeKind sql;
} kinds[] = {
    [ICEBERG_UNKNOWN] = {"unknown", TYPE_NULL},
    [ICEBERG_BOOLEAN] = {"boolean", TYPE_BOOLEAN},
    [ICEBERG_INT] = {"int", TYPE_INT},
    [ICEBERG_LONG] = {"long", TYPE_BIGINT},
    [ICEBERG_FLOAT] = {"float", TYPE_FLOAT},
    [ICEBERG_DOUBLE] = {"double", TYPE_DOUBLE},
    [ICEBERG_DECIMAL] = {NULL, TYPE_DECIMAL},
    [ICEBERG_DATE] = {"date", TYPE_DATE},
    [ICEBERG_TIME] = {"time", TYPE_TIME},
    [ICEBERG_TIMESTAMP] = {"timestamp", TYPE_DATETIME},
    [ICEBERG_TIMESTAMPTZ] = {"timestamptz", TYPE_TIMESTAMP},
    [ICEBERG_TIMESTAMP_NS] = {"timestamp_ns", TYPE_DATETIME},
    [ICEBERG_TIMESTAMPTZ_NS] = {"timestamptz_ns", TYPE_TIMESTAMP},
    [ICEBERG_STRING] = {"string", TYPE_TEXT},
    [ICEBERG_UUID] = {"uuid", TYPE_UUID},
    [ICEBERG_FIXED] = {NULL, TYPE_BLOB},
    [ICEBERG_BINARY] = {"binary", TYPE_BLOB},
    [ICEBERG_VARIANT] = {"variant", TYPE_VARIANT},
    [ICEBERG_STRUCT] = {NULL, TYPE_STRUCT},
    [ICEBERG_LIST] = {NULL, TYPE_ARRAY},
    [ICEBERG_MAP] = {NULL, TYPE_MAP},
    [ICEBERG_UNSUPPORTED] = {NULL, TYPE_UNSUPPORTED},
};

bool iceberg_parse_parameters(const char *text, const char *prefix, int32_t *numbers,
                              size_t count) {
    size_t start = strlen(prefix);
    size_t length = strlen(text);
    char closing = prefix[start - 1] == '(' ? ')' : ']';
    if (length <= start || !slice_is_word((Slice){text, start}, prefix) ||
        text[length - 1] != closing) {
        return false;
    }
    Slice rest = {text + start, length - start - 1};
    Slice piece = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t number = 0;
        if (!slice_split(&rest, ',', &piece) || !slice_to_integer(slice_trim(piece), &number) ||
            number < 0 || number > INT32_MAX) {
            return false;
        }
        numbers[i] = (int32_t)number;
    }
    return !slice_split(&rest, ',', &piece);
}

static IcebergType primitive_named(const char *name) {
    IcebergType type = {.kind = ICEBERG_UNSUPPORTED, .name = name};
    int32_t numbers[2] = {0};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (kinds[kind].name && slice_is_word(slice_of(name), kinds[kind].name)) {
            type.kind = (IcebergKind)kind;
        }
    }
    if (iceberg_parse_parameters(name, "fixed[", numbers, 1)) {
        type.kind = ICEBERG_FIXED;
        type.length = (uint32_t)numbers[0];
    } else if (iceberg_parse_parameters(name, "decimal(", numbers, 2) && numbers[0] > 0 &&
               numbers[0] <= DECIMAL_MAX_PRECISION && numbers[1] <= numbers[0]) {
        type.kind = ICEBERG_DECIMAL;
        type.precision = (uint8_t)numbers[0];
        type.scale = (uint8_t)numbers[1];
    }
    return type;
}

static bool parse_type(Arena *arena, const json_t *json, size_t depth, IcebergType *type,
                       Error *error);

static bool parse_fields(Arena *arena, const json_t *json, size_t depth, IcebergFields *fields,
                         Error *error) {
    const json_t *array = NULL;
    if (!iceberg_json_array(json, "fields", &array, error)) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        IcebergField field = {
            .required = json_is_true(json_object_get(item, "required")),
            .doc = json_string_value(json_object_get(item, "doc")),
            .initial_default = iceberg_json_member(item, "initial-default"),
            .write_default = iceberg_json_member(item, "write-default"),
        };
        if (!iceberg_json_int(item, "id", &field.id, error) ||
            !iceberg_json_text(item, "name", &field.name, error) ||
            !parse_type(arena, json_object_get(item, "type"), depth + 1, &field.type, error)) {
            return false;
        }
        vector_push(arena, fields, field);
    }
    return true;
}

/* A list's element, or a map's key or value. */
static bool parse_part(Arena *arena, const json_t *json, const char *name, size_t depth,
                       IcebergFields *fields, Error *error) {
    const json_t *required = json_object_get(json, arena_printf(arena, "%s-required", name));
    IcebergField field = {.name = name,
                          .required = json_is_true(required) || strcmp(name, "key") == 0};
    if (!iceberg_json_int(json, arena_printf(arena, "%s-id", name), &field.id, error) ||
        !parse_type(arena, json_object_get(json, name), depth + 1, &field.type, error)) {
        return false;
    }
    vector_push(arena, fields, field);
    return true;
}

static bool parse_type(Arena *arena, const json_t *json, size_t depth, IcebergType *type,
                       Error *error) {
    if (json_is_string(json)) {
        *type = primitive_named(json_string_value(json));
        return true;
    }
    if (depth > DEPTH_LIMIT) {
        return fail(error, ERROR_UNREADABLE_FILE, "a type is nested more than %d deep",
                    DEPTH_LIMIT);
    }
    *type = (IcebergType){.kind = ICEBERG_UNSUPPORTED};
    if (!iceberg_json_text(json, "type", &type->name, error)) {
        return false;
    }
    if (strcmp(type->name, "struct") == 0) {
        type->kind = ICEBERG_STRUCT;
        return parse_fields(arena, json, depth, &type->fields, error);
    }
    if (strcmp(type->name, "list") == 0) {
        type->kind = ICEBERG_LIST;
        return parse_part(arena, json, "element", depth, &type->fields, error);
    }
    if (strcmp(type->name, "map") == 0) {
        type->kind = ICEBERG_MAP;
        return parse_part(arena, json, "key", depth, &type->fields, error) &&
               parse_part(arena, json, "value", depth, &type->fields, error);
    }
    return true;
}

bool iceberg_type_parse(Arena *arena, const json_t *json, IcebergType *type, Error *error) {
    return parse_type(arena, json, 0, type, error);
}

bool iceberg_schema_parse(Arena *arena, const json_t *json, IcebergSchema *schema, Error *error) {
    *schema =
        (IcebergSchema){.id = (int32_t)iceberg_json_long_or(json, "schema-id", 0), .json = json};
    return parse_fields(arena, json, 0, &schema->fields, error);
}

const IcebergField *iceberg_find_field(const IcebergFields *fields, int32_t id) {
    for (size_t i = 0; i < fields->count; i++) {
        const IcebergField *field = &fields->items[i];
        field = field->id == id ? field : iceberg_find_field(&field->type.fields, id);
        if (field) {
            return field;
        }
    }
    return NULL;
}

Type iceberg_sql_type(Arena *arena, const IcebergType *type) {
    TypeKind kind = kinds[type->kind].sql;
    switch (kind) {
    case TYPE_DECIMAL:
        return type_decimal(type->precision, type->scale);
    case TYPE_TIME:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return type_temporal(kind, TIME_MAX_SCALE);
    case TYPE_STRUCT:
    case TYPE_ARRAY:
    case TYPE_MAP:
        return type->fields.count > 0
                   ? (Type){.kind = kind, .fields = iceberg_sql_fields(arena, &type->fields)}
                   : (Type){.kind = TYPE_UNSUPPORTED, .name = "struct<>"};
    case TYPE_UNSUPPORTED:
        return (Type){.kind = kind, .name = type->name};
    default:
        return type_of(kind);
    }
}

Fields iceberg_sql_fields(Arena *arena, const IcebergFields *fields) {
    Fields result = {0};
    for (size_t i = 0; i < fields->count; i++) {
        const IcebergField *field = &fields->items[i];
        Field column = {.name = field->name,
                        .type = iceberg_sql_type(arena, &field->type),
                        .id = field->id,
                        .required = field->required,
                        .comment = field->doc};
        vector_push(arena, &result, column);
    }
    return result;
}
