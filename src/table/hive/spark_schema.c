/* Adding columns to the schema that Spark keeps in a table's parameters. */
#include "base/json.h"
#include "metastore/hive_type.h"
#include "table/hive/spark.h"

#include <stdlib.h>
#include <string.h>

enum {
    PART_LENGTH = 4000 /* what the metastores before Hive 2.3 hold in one parameter */
};

static json_t *field_json(Arena *arena, const Field *field);

static json_t *scalar_json(Arena *arena, Type type) {
    static const Property spark_names[] = {
        {"tinyint", "byte"}, {"smallint", "short"}, {"int", "integer"}, {"bigint", "long"}};
    const char *name = type_is_text(type) ? "string" : hive_type_text(arena, type);
    for (size_t i = 0; i < COUNT_OF(spark_names); i++) {
        name = strcmp(name, spark_names[i].key) == 0 ? spark_names[i].value : name;
    }
    return json_string(name);
}

static json_t *type_json(Arena *arena, Type type) {
    if (!type_is_nested(type)) {
        return scalar_json(arena, type);
    }
    const Field *parts = type.fields.items;
    if (type.kind == TYPE_ARRAY) {
        return json_pack("{s:s, s:o, s:b}", "type", "array", "elementType",
                         type_json(arena, parts[0].type), "containsNull", true);
    }
    if (type.kind == TYPE_MAP) {
        return json_pack("{s:s, s:o, s:o, s:b}", "type", "map", "keyType",
                         type_json(arena, parts[0].type), "valueType",
                         type_json(arena, parts[1].type), "valueContainsNull", true);
    }
    json_t *fields = json_array();
    for (size_t i = 0; i < type.fields.count; i++) {
        json_array_append_new(fields, field_json(arena, &parts[i]));
    }
    return json_pack("{s:s, s:o}", "type", "struct", "fields", fields);
}

static json_t *field_json(Arena *arena, const Field *field) {
    bool sized = field->type.kind == TYPE_CHAR || field->type.kind == TYPE_VARCHAR;
    return json_pack("{s:s, s:o, s:b, s:{s:s*, s:s*}}", "name", field->name, "type",
                     type_json(arena, field->type), "nullable", true, "metadata", "comment",
                     field->comment, "__CHAR_VARCHAR_TYPE_STRING",
                     sized ? hive_type_text(arena, field->type) : NULL);
}

static bool only_adds(const MetaColumns *before, const MetaColumns *after) {
    bool kept = after->count >= before->count;
    for (size_t i = 0; kept && i < before->count; i++) {
        const MetaColumn *old = &before->items[i];
        const MetaColumn *now = &after->items[i];
        kept = name_equals(old->name, now->name) && strcmp(old->type, now->type) == 0 &&
               old->comment == now->comment;
    }
    return kept;
}

static void store_schema(Arena *arena, const json_t *schema, Properties *parameters) {
    char *text = json_dumps(schema, JSON_COMPACT | JSON_ENSURE_ASCII);
    Slice rest = arena_slice(arena, slice_of(text));
    free(text);
    size_t count = 0;
    for (; rest.length > 0; count++) {
        Slice part = {rest.data, MINIMUM(rest.length, PART_LENGTH)};
        properties_set(arena, parameters, arena_printf(arena, SPARK_SCHEMA_KEY ".part.%zu", count),
                       arena_slice_text(arena, part));
        rest = (Slice){rest.data + part.length, rest.length - part.length};
    }
    properties_set(arena, parameters, SPARK_SCHEMA_KEY ".numParts",
                   arena_printf(arena, "%zu", count));
    properties_remove(parameters, SPARK_SCHEMA_KEY);
}

bool spark_extend_schema(const HiveTable *hive, Arena *arena, MetaTable *changed, Error *error) {
    Fields data = {.items = hive->table.columns.items, .count = hive->data_column_count};
    MetaColumns before = hive_columns_from_fields(arena, &data);
    const MetaColumns *stored = &hive->table.definition->storage.columns;
    const char *text = NULL;
    if (!only_adds(&before, &changed->storage.columns) ||
        !spark_schema_text(arena, &changed->parameters, &text)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' is Spark's own, and Tarn supports only adding columns at its end",
                    hive->table.name);
    }
    json_t *schema = json_own(arena, json_loads(text, 0, NULL));
    json_t *fields = json_object_get(schema, "fields");
    Fields after = hive_columns_to_fields(arena, &changed->storage.columns);
    for (size_t i = before.count; i < after.count; i++) {
        if (json_array_insert_new(fields, i, field_json(arena, &after.items[i])) != 0) {
            return fail(error, ERROR_METASTORE, "Table '%s' has a damaged Spark schema",
                        hive->table.name);
        }
    }
    store_schema(arena, schema, &changed->parameters);
    /* Where Spark gave the metastore a stand-in for the columns, that stays. */
    if (stored->count != before.count ||
        !name_equals(stored->items[0].name, before.items[0].name)) {
        changed->storage.columns = *stored;
    }
    return true;
}
