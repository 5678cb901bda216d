#include "table/hive/spark.h"

#include "metastore/hive_type.h"

#include <jansson.h>
#include <string.h>

enum {
    MAX_TYPE_DEPTH = 64
};

const char *spark_option(const HiveTable *hive, const char *name) {
    const Properties *options = &hive->table.definition->storage.serde_parameters;
    for (size_t i = 0; i < options->count; i++) {
        if (name_equals(options->items[i].key, name)) {
            return options->items[i].value;
        }
    }
    return NULL;
}

void spark_recognise(HiveTable *hive, Arena *arena) {
    const Properties *parameters = &hive->table.definition->parameters;
    const char *provider = properties_get(parameters, "spark.sql.sources.provider");
    if (!provider || name_equals(provider, "hive")) {
        return;
    }
    hive->provider = hive_name_fold(arena, provider);
    const char *path = spark_option(hive, "path");
    if (path) {
        hive->location = path;
    }
    const char *tracker = properties_get(parameters, "spark.sql.partitionProvider");
    hive->untracked = !tracker || strcmp(tracker, "catalog") != 0;
}

bool spark_check_readable(const HiveTable *hive, Error *error) {
    /* A NULL value stands for any. */
    static const Property refused[] = {
        {"pathGlobFilter", NULL},
        {"modifiedBefore", NULL},
        {"modifiedAfter", NULL},
        {"basePath", NULL},
        {"paths", NULL},
        {"avroSchema", NULL},
        {"positionalFieldMatching", "true"},
        {"ignoreExtension", "false"},
        {"datetimeRebaseMode", "legacy"},
        {"int96RebaseMode", "legacy"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const char *value = spark_option(hive, refused[i].key);
        if (value && (!refused[i].value || name_equals(value, refused[i].value))) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Table '%s' has Spark's option %s, which Tarn does not support",
                        hive->table.name, refused[i].key);
        }
    }
    if (hive->location && strpbrk(hive->location, "*?[{")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' has a wildcard in its path '%s', which Tarn does not support",
                    hive->table.name, hive->location);
    }
    return true;
}

static Type unsupported(Arena *arena, const char *name) {
    return (Type){.kind = TYPE_UNSUPPORTED, .name = arena_text(arena, name)};
}

static Type named_type(Arena *arena, const char *name) {
    static const Property hive_names[] = {
        {"byte", "tinyint"}, {"short", "smallint"},          {"integer", "int"},
        {"long", "bigint"},  {"timestamp_ntz", "timestamp"},
    };
    if (strcmp(name, "timestamp") == 0) {
        return type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE);
    }
    for (size_t i = 0; i < COUNT_OF(hive_names); i++) {
        if (strcmp(name, hive_names[i].key) == 0) {
            return hive_type_parse(arena, hive_names[i].value);
        }
    }
    return hive_type_parse(arena, arena_text(arena, name));
}

static const char *member_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static Type read_type(Arena *arena, const json_t *json, int depth);

static Type read_field_type(Arena *arena, const json_t *field, int depth) {
    const json_t *metadata = json_object_get(field, "metadata");
    const char *older_files_value = member_text(metadata, "EXISTS_DEFAULT");
    if (older_files_value && !name_equals(older_files_value, "null")) {
        return unsupported(arena, "a Spark column with a DEFAULT");
    }
    if (json_object_get(metadata, "__COLLATIONS")) {
        return unsupported(arena, "a Spark string with a collation");
    }
    Type type = read_type(arena, json_object_get(field, "type"), depth);
    const char *sized = member_text(metadata, "__CHAR_VARCHAR_TYPE_STRING");
    return sized && type_is_text(type) ? named_type(arena, sized) : type;
}

static Type read_struct(Arena *arena, const json_t *fields, int depth) {
    Type type = {.kind = TYPE_STRUCT};
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *json = json_array_get(fields, i);
        Field field = {
            .name = arena_text(arena, member_text(json, "name")),
            .type = read_field_type(arena, json, depth),
            .comment = arena_text(arena, member_text(json_object_get(json, "metadata"), "comment")),
        };
        if (!field.name || fields_find(&type.fields, field.name)) {
            return unsupported(arena, "a struct without distinct field names");
        }
        vector_push(arena, &type.fields, field);
    }
    return type.fields.count > 0 ? type : unsupported(arena, "struct<>");
}

static Type read_type(Arena *arena, const json_t *json, int depth) {
    if (json_is_string(json)) {
        return named_type(arena, json_string_value(json));
    }
    const char *kind = member_text(json, "type");
    if (!kind || depth >= MAX_TYPE_DEPTH) {
        return unsupported(arena, "a malformed or too deeply nested Spark type");
    }
    if (strcmp(kind, "array") == 0) {
        return type_array(arena, read_type(arena, json_object_get(json, "elementType"), depth + 1));
    }
    if (strcmp(kind, "map") == 0) {
        Type key = read_type(arena, json_object_get(json, "keyType"), depth + 1);
        Type value = read_type(arena, json_object_get(json, "valueType"), depth + 1);
        return type_map(arena, key, value);
    }
    if (strcmp(kind, "struct") == 0) {
        return read_struct(arena, json_object_get(json, "fields"), depth + 1);
    }
    return unsupported(arena, kind);
}

/* The parameters SPARK_SCHEMA_KEY.<item>.0, .1 and on, of which SPARK_SCHEMA_KEY.<counter> gives
 * the number. */
static bool read_numbered(Arena *arena, const Properties *parameters, const char *counter,
                          const char *item, TextList *texts) {
    const char *text =
        properties_get(parameters, arena_printf(arena, SPARK_SCHEMA_KEY ".%s", counter));
    int64_t count = 0;
    if (text && !slice_to_integer(slice_of(text), &count)) {
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        text = properties_get(parameters, arena_printf(arena, SPARK_SCHEMA_KEY ".%s.%ld", item, i));
        if (!text) {
            return false;
        }
        vector_push(arena, texts, text);
    }
    return true;
}

bool spark_schema_text(Arena *arena, const Properties *parameters, const char **text) {
    TextList parts = {0};
    const char *whole = properties_get(parameters, SPARK_SCHEMA_KEY);
    if (whole) {
        vector_push(arena, &parts, whole);
    } else if (!read_numbered(arena, parameters, "numParts", "part", &parts)) {
        return false;
    }
    Buffer *joined = buffer_create(arena);
    for (size_t i = 0; i < parts.count; i++) {
        buffer_append_text(joined, parts.items[i]);
    }
    *text = parts.count > 0 ? buffer_text(joined) : NULL;
    return true;
}

/* Leaves `columns` empty if there is no schema. */
static bool read_schema(Arena *arena, const Properties *parameters, Fields *columns) {
    const char *text = NULL;
    if (!spark_schema_text(arena, parameters, &text)) {
        return false;
    }
    if (!text) {
        return true;
    }
    json_t *json = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    Type type = read_type(arena, json, 0);
    json_decref(json);
    if (type.kind == TYPE_STRUCT) {
        *columns = type.fields;
    }
    return type.kind == TYPE_STRUCT;
}

static bool split_schema(Arena *arena, const Properties *parameters, const Fields *columns,
                         Fields *data, Fields *keys) {
    TextList names = {0};
    if (!read_numbered(arena, parameters, "numPartCols", "partCol", &names)) {
        return false;
    }
    *keys = (Fields){0};
    for (size_t i = 0; i < names.count; i++) {
        const Field *key = fields_find(columns, names.items[i]);
        if (!key) {
            return false;
        }
        vector_push(arena, keys, *key);
    }
    *data = (Fields){0};
    for (size_t i = 0; i < columns->count; i++) {
        if (!fields_find(keys, columns->items[i].name)) {
            vector_push(arena, data, columns->items[i]);
        }
    }
    return true;
}

/* What a metastore shows when Spark gave it no columns, because Hive lacks one of their types. */
static bool has_stand_in_column(const MetaTable *definition) {
    const MetaColumns *columns = &definition->storage.columns;
    return columns->count == 0 ||
           (columns->count == 1 && strcmp(columns->items[0].name, "col") == 0 &&
            strcmp(columns->items[0].type, "array<string>") == 0);
}

bool spark_apply_schema(HiveTable *hive, Arena *arena, Fields *data, Fields *keys, Error *error) {
    const MetaTable *definition = hive->table.definition;
    bool stand_in = has_stand_in_column(definition);
    if (!hive->provider && !stand_in) {
        return true;
    }
    Fields columns = {0};
    if (!read_schema(arena, &definition->parameters, &columns) ||
        (columns.count > 0 &&
         !split_schema(arena, &definition->parameters, &columns, data, keys))) {
        return fail(error, ERROR_METASTORE,
                    "Table '%s' has a damaged schema in its parameters " SPARK_SCHEMA_KEY ".*",
                    hive->table.name);
    }
    hive->has_spark_schema = columns.count > 0;
    if (columns.count == 0 && hive->provider && stand_in) {
        *data = (Fields){0};
    }
    return true;
}
