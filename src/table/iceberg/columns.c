#include "table/iceberg/columns.h"

#include "format/avro/avro.h"
#include "format/orc/orc.h"
#include "table/iceberg/json.h"

static bool parse_mapping(Arena *arena, const json_t *json, NameMapping *mapping) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i);
        const json_t *names = json_object_get(item, "names");
        const json_t *fields = iceberg_json_member(item, "fields");
        MappedName mapped = {.id = (int32_t)iceberg_json_long_or(item, "field-id", 0)};
        for (size_t j = 0; j < json_array_size(names); j++) {
            const char *name = json_string_value(json_array_get(names, j));
            if (!name) {
                return false;
            }
            vector_push(arena, &mapped.names, arena_text(arena, name));
        }
        if (!json_is_object(item) || (fields && !parse_mapping(arena, fields, &mapped.fields))) {
            return false;
        }
        vector_push(arena, mapping, mapped);
    }
    return json_is_array(json);
}

static bool read_mapping(Arena *arena, const char *text, FieldIds *ids, Error *error) {
    NameMapping *mapping = arena_new(arena, NameMapping);
    json_t *json = json_loads(text, 0, NULL);
    bool ok = parse_mapping(arena, json, mapping);
    json_decref(json);
    ids->mapping = mapping;
    return ok || fail(error, ERROR_UNREADABLE_FILE,
                      "the property " ICEBERG_NAME_MAPPING " is no name mapping");
}

static bool parse_default(Arena *arena, const IcebergType *type, const json_t *json,
                          NestedValue *value);

static bool add_part(Arena *arena, const IcebergField *field, const json_t *json,
                     NestedValue *whole) {
    NestedValue part = {0};
    bool ok = parse_default(arena, &field->type, json, &part);
    vector_push(arena, &whole->items, part);
    return ok;
}

/* A struct's default is keyed by field id; a field that it leaves out has a default of its own. */
static bool parse_default(Arena *arena, const IcebergType *type, const json_t *json,
                          NestedValue *value) {
    const IcebergField *fields = type->fields.items;
    if (!json || json_is_null(json) || type->fields.count == 0) {
        return iceberg_value_from_json(arena, type, json, &value->scalar);
    }
    value->is_nested = true;
    if (type->kind == ICEBERG_STRUCT) {
        bool ok = json_is_object(json);
        for (size_t i = 0; ok && i < type->fields.count; i++) {
            const json_t *part = json_object_get(json, arena_printf(arena, "%d", fields[i].id));
            ok = add_part(arena, &fields[i], part ? part : fields[i].initial_default, value);
        }
        return ok;
    }
    bool is_map = type->kind == ICEBERG_MAP;
    const json_t *first = is_map ? json_object_get(json, "keys") : json;
    const json_t *second = json_object_get(json, "values");
    bool ok = is_map ? json_is_object(json) && json_array_size(first) == json_array_size(second)
                     : json_is_array(json);
    for (size_t i = 0; ok && i < json_array_size(first); i++) {
        ok = add_part(arena, &fields[0], json_array_get(first, i), value) &&
             (!is_map || add_part(arena, &fields[1], json_array_get(second, i), value));
    }
    return ok;
}

static bool add_defaults(Arena *arena, const IcebergFields *fields, FieldIds *ids, Error *error) {
    for (size_t i = 0; i < fields->count; i++) {
        const IcebergField *field = &fields->items[i];
        if (field->initial_default && type_is_supported(iceberg_sql_type(arena, &field->type))) {
            FieldDefault initial = {.id = field->id};
            if (!parse_default(arena, &field->type, field->initial_default, &initial.value)) {
                return fail(error, ERROR_UNREADABLE_FILE,
                            "the initial default of '%s' is no value of type %s", field->name,
                            field->type.name);
            }
            vector_push(arena, &ids->defaults, initial);
        }
        if (!add_defaults(arena, &field->type.fields, ids, error)) {
            return false;
        }
    }
    return true;
}

bool iceberg_field_ids(Arena *arena, const IcebergMetadata *metadata, const IcebergFields *fields,
                       FieldIds *ids, Error *error) {
    *ids = (FieldIds){0};
    const char *mapping = properties_get(&metadata->properties, ICEBERG_NAME_MAPPING);
    return (!mapping || read_mapping(arena, mapping, ids, error)) &&
           add_defaults(arena, fields, ids, error);
}

DataFile iceberg_data_file(const IcebergFiles *files, Arena *arena, const IcebergEntry *entry,
                           const FieldIds *ids) {
    static const FileLayout layouts[] = {
        [ICEBERG_PARQUET] = {.format = &parquet_format, .is_iceberg = true},
        [ICEBERG_ORC] = {.format = &orc_format, .is_iceberg = true},
        [ICEBERG_AVRO] = {.format = &avro_format, .is_iceberg = true},
    };
    return (DataFile){
        .path = iceberg_locate(files, arena, entry->path),
        .size = (uint64_t)MAXIMUM(entry->file_size, 0),
        .layout = &layouts[entry->format],
        .match = MATCH_BY_ID,
        .ids = ids,
    };
}
