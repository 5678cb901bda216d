#include "table/iceberg/write/types.h"

#include "base/digest.h"
#include "metastore/hive_type.h"

#include <string.h>

static const char *scalar_name(Arena *arena, Type type, int format_version) {
    static const Property from_hive[] = {
        {"tinyint", "int"},
        {"smallint", "int"},
        {"bigint", "long"},
    };
    switch (type.kind) {
    case TYPE_NULL:
    case TYPE_UNSUPPORTED:
        return NULL;
    case TYPE_VARIANT:
        return format_version >= 3 ? "variant" : NULL;
    case TYPE_TIME:
        return "time";
    case TYPE_TIMESTAMP:
        return "timestamptz";
    case TYPE_UUID:
        return "uuid";
    case TYPE_DECIMAL:
        return arena_printf(arena, "decimal(%d, %d)", type.precision, type.scale);
    default:
        break;
    }
    const char *name = type_is_text(type) ? "string" : hive_type_text(arena, type);
    for (size_t i = 0; i < COUNT_OF(from_hive); i++) {
        name = strcmp(name, from_hive[i].key) == 0 ? from_hive[i].value : name;
    }
    return name;
}

static json_t *scalar_json(const IcebergNumbering *numbering, const Field *column, Error *error) {
    Arena *arena = arena_create();
    const char *name = scalar_name(arena, column->type, numbering->format_version);
    json_t *json = name ? json_string(name) : NULL;
    if (!name) {
        error_set(error, ERROR_NOT_SUPPORTED, "Iceberg has no type for column '%s'; %s",
                  column->name,
                  column->type.kind == TYPE_VARIANT ? "VARIANT needs 'format-version' = '3'"
                                                    : "CAST it to the type that it should have");
    }
    arena_destroy(arena);
    return json;
}

json_t *iceberg_type_json(IcebergNumbering *numbering, const Field *column, Error *error) {
    Type type = column->type;
    if (!type_is_nested(type)) {
        return scalar_json(numbering, column, error);
    }
    if (type.kind == TYPE_STRUCT) {
        return json_pack("{s:s, s:o}", "type", "struct", "fields",
                         iceberg_fields_json(numbering, &type.fields, error));
    }
    int32_t id = numbering->last_id + 1;
    numbering->last_id += (int32_t)type.fields.count;
    Field part = {.name = column->name, .type = type.fields.items[0].type};
    json_t *first = iceberg_type_json(numbering, &part, error);
    if (type.kind == TYPE_ARRAY) {
        return json_pack("{s:s, s:i, s:o, s:b}", "type", "list", "element-id", id, "element", first,
                         "element-required", false);
    }
    part.type = type.fields.items[1].type;
    return json_pack("{s:s, s:i, s:o, s:i, s:o, s:b}", "type", "map", "key-id", id, "key", first,
                     "value-id", id + 1, "value", iceberg_type_json(numbering, &part, error),
                     "value-required", false);
}

json_t *iceberg_fields_json(IcebergNumbering *numbering, const Fields *fields, Error *error) {
    json_t *array = json_array();
    int32_t first_id = numbering->last_id + 1;
    numbering->last_id += (int32_t)fields->count;
    for (size_t i = 0; i < fields->count; i++) {
        const Field *field = &fields->items[i];
        json_t *type = iceberg_type_json(numbering, field, error);
        json_t *json = type ? json_pack("{s:i, s:s, s:b, s:o, s:s*}", "id", first_id + (int32_t)i,
                                        "name", field->name, "required", field->required, "type",
                                        type, "doc", field->comment)
                            : NULL;
        if (!json) {
            if (type) {
                error_set(error, ERROR_INVALID_CHARACTERS,
                          "A column's name or comment is not UTF-8");
            }
            json_decref(array);
            return NULL;
        }
        json_array_append_new(array, json);
    }
    return array;
}

bool iceberg_can_promote(Arena *arena, const json_t *from, const json_t *to) {
    IcebergType before;
    IcebergType after;
    if (!json_is_string(from) || !json_is_string(to) ||
        !iceberg_type_parse(arena, from, &before, &(Error){0}) ||
        !iceberg_type_parse(arena, to, &after, &(Error){0})) {
        return false;
    }
    if (before.kind == ICEBERG_DECIMAL && after.kind == ICEBERG_DECIMAL) {
        return before.scale == after.scale && before.precision <= after.precision;
    }
    return json_equal(from, to) || before.kind == ICEBERG_UNKNOWN ||
           (before.kind == ICEBERG_INT && after.kind == ICEBERG_LONG) ||
           (before.kind == ICEBERG_FLOAT && after.kind == ICEBERG_DOUBLE);
}

json_t *iceberg_value_json(Arena *arena, Value value) {
    switch (value.kind) {
    case VALUE_BOOLEAN:
        return json_boolean(value.integer);
    case VALUE_INTEGER:
        return json_integer(value.integer);
    case VALUE_FLOAT:
    case VALUE_DOUBLE:
        return json_real(value.real);
    case VALUE_BYTES:
        return json_string(digest_hex(arena, value.bytes));
    default:
        break;
    }
    Buffer *text = buffer_create(arena);
    value_append_text(text, value, NULL);
    if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        text->data[strcspn(buffer_text(text), " ")] = 'T';
        buffer_append_text(text, value.kind == VALUE_TIMESTAMP ? "+00:00" : "");
    }
    return json_stringn(buffer_text(text), text->length);
}

const char *iceberg_dotted_name(Arena *arena, const IcebergFields *fields, int32_t id) {
    for (size_t i = 0; i < fields->count; i++) {
        const IcebergField *field = &fields->items[i];
        const char *inner =
            field->id == id ? NULL : iceberg_dotted_name(arena, &field->type.fields, id);
        if (field->id == id || inner) {
            return inner ? arena_printf(arena, "%s.%s", field->name, inner) : field->name;
        }
    }
    return NULL;
}
