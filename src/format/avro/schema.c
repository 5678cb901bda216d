#include "format/avro/schema.h"

#include "base/json.h"
#include "base/map.h"

#include <string.h>

enum {
    DEPTH_LIMIT = 100,
    NODE_LIMIT = 100000,
};

typedef struct Parser {
    Arena *arena;
    Map named; /* by full name; a record's `node_count` is 0 until its end */
    size_t depth;
    Error *error;
} Parser;

static const char *const kind_names[] = {
    [AVRO_NULL] = "null",   [AVRO_BOOLEAN] = "boolean", [AVRO_INT] = "int",
    [AVRO_LONG] = "long",   [AVRO_FLOAT] = "float",     [AVRO_DOUBLE] = "double",
    [AVRO_BYTES] = "bytes", [AVRO_STRING] = "string",   [AVRO_FIXED] = "fixed",
    [AVRO_ENUM] = "enum",   [AVRO_RECORD] = "record",   [AVRO_ARRAY] = "array",
    [AVRO_MAP] = "map",
};

static bool refuse(Parser *parser, const char *cause) {
    return fail(parser->error, ERROR_UNREADABLE_FILE, "the Avro schema %s", cause);
}

static const char *text_member(const json_t *json, const char *key) {
    return json_string_value(json_object_get(json, key));
}

/* Old Hive wrote some numbers as strings. -1 if it is neither. */
static int64_t number_member(const json_t *json, const char *key) {
    const json_t *member = json_object_get(json, key);
    int64_t number = -1;
    if (json_is_string(member) && slice_to_integer(slice_of(json_string_value(member)), &number)) {
        return number;
    }
    return json_is_integer(member) ? json_integer_value(member) : -1;
}

static AvroAnnotation read_decimal(const json_t *json) {
    int64_t precision = number_member(json, "precision");
    int64_t scale = json_object_get(json, "scale") ? number_member(json, "scale") : 0;
    if (precision < 1 || scale < 0 || scale > precision) {
        return (AvroAnnotation){0};
    }
    return (AvroAnnotation){
        .logical = AVRO_DECIMAL,
        .precision = (uint8_t)MINIMUM(precision, UINT8_MAX),
        .scale = (uint8_t)MINIMUM(scale, UINT8_MAX),
    };
}

/* One that is unknown or invalid is ignored, as the specification asks. */
static AvroAnnotation read_annotation(const json_t *json, AvroKind kind) {
    static const struct {
        const char *name;
        AvroKind kind;
        AvroAnnotation annotation;
    } known[] = {
        {"date", AVRO_INT, {.logical = AVRO_DATE}},
        {"timestamp-millis", AVRO_LONG, {.logical = AVRO_TIMESTAMP, .scale = 3}},
        {"timestamp-micros", AVRO_LONG, {.logical = AVRO_TIMESTAMP, .scale = 6}},
        {"timestamp-nanos", AVRO_LONG, {.logical = AVRO_TIMESTAMP, .scale = 9}},
        {"local-timestamp-millis", AVRO_LONG, {.logical = AVRO_LOCAL_TIMESTAMP, .scale = 3}},
        {"local-timestamp-micros", AVRO_LONG, {.logical = AVRO_LOCAL_TIMESTAMP, .scale = 6}},
        {"local-timestamp-nanos", AVRO_LONG, {.logical = AVRO_LOCAL_TIMESTAMP, .scale = 9}},
        {"char", AVRO_STRING, {.logical = AVRO_CHAR}},
        {"varchar", AVRO_STRING, {.logical = AVRO_VARCHAR}},
    };
    const char *name = text_member(json, "logicalType");
    if (name && (kind == AVRO_BYTES || kind == AVRO_FIXED) && name_equals(name, "decimal")) {
        return read_decimal(json);
    }
    int64_t length = number_member(json, "maxLength");
    bool has_length = length > 0 && length <= TEXT_LENGTH;
    for (size_t i = 0; name && i < COUNT_OF(known); i++) {
        if (known[i].kind == kind && name_equals(known[i].name, name) &&
            (kind != AVRO_STRING || has_length)) {
            AvroAnnotation annotation = known[i].annotation;
            annotation.length = has_length ? (uint32_t)length : 0;
            return annotation;
        }
    }
    return (AvroAnnotation){0};
}

static const char *full_name(Parser *parser, const char *name, const char *space) {
    return strchr(name, '.') || !space[0] ? name
                                          : arena_printf(parser->arena, "%s.%s", space, name);
}

/* Changes `space` to the namespace of what the schema holds. */
static bool define_name(Parser *parser, AvroSchema *schema, const char **space) {
    const char *name = text_member(schema->json, "name");
    const char *own_space = text_member(schema->json, "namespace");
    if (!name) {
        return refuse(parser, "has a record, enum or fixed without a name");
    }
    name = full_name(parser, name, own_space ? own_space : *space);
    const char *dot = strrchr(name, '.');
    *space = arena_slice_text(parser->arena, (Slice){name, dot ? (size_t)(dot - name) : 0});
    map_put(parser->arena, &parser->named, slice_of(name), schema);
    return true;
}

static const AvroSchema *find_named(Parser *parser, const char *name, const char *space) {
    const AvroSchema *found = map_get(&parser->named, slice_of(full_name(parser, name, space)));
    found = found ? found : map_get(&parser->named, slice_of(name));
    if (!found) {
        refuse(parser, arena_printf(parser->arena, "names the unknown type '%s'", name));
        return NULL;
    }
    if (found->node_count > 0) {
        return found;
    }
    AvroSchema *recursion = arena_new(parser->arena, AvroSchema);
    *recursion = (AvroSchema){.kind = AVRO_RECURSION, .target = found, .node_count = 1};
    return recursion;
}

static const AvroSchema *parse(Parser *parser, const json_t *json, const char *space);

static bool parse_fields(Parser *parser, AvroSchema *schema, const json_t *list,
                         const char *space) {
    bool is_record = schema->kind == AVRO_RECORD;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        AvroField field = {
            .name = is_record ? text_member(json, "name") : "",
            .schema = parse(parser, is_record ? json_object_get(json, "type") : json, space),
            .json = json,
        };
        if (!field.schema) {
            return false;
        }
        if (!field.name || (!is_record && field.schema->kind == AVRO_UNION)) {
            return refuse(parser, "has a field without a name, or a union of unions");
        }
        vector_push(parser->arena, &schema->fields, field);
    }
    return json_is_array(list) || refuse(parser, "has a record without fields");
}

static bool parse_symbols(Parser *parser, AvroSchema *schema) {
    const json_t *list = json_object_get(schema->json, "symbols");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *symbol = json_string_value(json_array_get(list, i));
        if (!symbol) {
            return refuse(parser, "has an enum symbol that is not a string");
        }
        vector_push(parser->arena, &schema->symbols, symbol);
    }
    return true;
}

static bool parse_parts(Parser *parser, AvroSchema *schema, const char *space) {
    const json_t *json = schema->json;
    switch (schema->kind) {
    case AVRO_UNION:
        return parse_fields(parser, schema, json, space);
    case AVRO_RECORD:
        return define_name(parser, schema, &space) &&
               parse_fields(parser, schema, json_object_get(json, "fields"), space);
    case AVRO_ENUM:
        return define_name(parser, schema, &space) && parse_symbols(parser, schema);
    case AVRO_FIXED:
        schema->size = (size_t)number_member(json, "size");
        return define_name(parser, schema, &space) &&
               (schema->size <= INT32_MAX || refuse(parser, "has a fixed without a size"));
    case AVRO_ARRAY:
    case AVRO_MAP:
        json = json_object_get(json, schema->kind == AVRO_MAP ? "values" : "items");
        schema->target = parse(parser, json, space);
        return schema->target != NULL;
    default:
        return true;
    }
}

/* A short text can stand for a vast tree, by using each name twice. */
static bool measure(Parser *parser, AvroSchema *schema) {
    size_t nodes = schema->target ? schema->target->node_count : 0;
    size_t depth = schema->target ? schema->target->depth : 0;
    for (size_t i = 0; i < schema->fields.count; i++) {
        nodes += schema->fields.items[i].schema->node_count;
        depth = MAXIMUM(depth, schema->fields.items[i].schema->depth);
    }
    schema->node_count = nodes + 1;
    schema->depth = depth + 1;
    return (nodes < NODE_LIMIT || refuse(parser, "has over 100,000 parts")) &&
           (depth < DEPTH_LIMIT || refuse(parser, "nests over 100 levels deep"));
}

static bool find_kind(const char *name, AvroKind *kind) {
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        if (strcmp(name, kind_names[i]) == 0) {
            *kind = (AvroKind)i;
            return true;
        }
    }
    return false;
}

static const AvroSchema *parse(Parser *parser, const json_t *json, const char *space) {
    const char *name = json_is_object(json) ? text_member(json, "type") : json_string_value(json);
    AvroKind kind = AVRO_UNION;
    if (name && (!find_kind(name, &kind) || (kind > AVRO_STRING && json_is_string(json)))) {
        return find_named(parser, name, space);
    }
    if ((!name && !json_is_array(json)) || parser->depth == DEPTH_LIMIT) {
        refuse(parser, parser->depth == DEPTH_LIMIT ? "nests over 100 levels deep"
                                                    : "has a part without a type");
        return NULL;
    }
    AvroSchema *schema = arena_new(parser->arena, AvroSchema);
    *schema = (AvroSchema){.kind = kind, .annotation = read_annotation(json, kind), .json = json};
    parser->depth++;
    bool parsed = parse_parts(parser, schema, space) && measure(parser, schema);
    parser->depth--;
    return parsed ? schema : NULL;
}

const AvroSchema *avro_schema_parse(Arena *arena, Slice text, Error *error) {
    Parser parser = {.arena = arena, .error = error};
    json_error_t failure;
    json_t *json = json_loadb(text.data, text.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &failure);
    if (!json) {
        refuse(&parser, arena_printf(arena, "is not JSON: %s", failure.text));
        return NULL;
    }
    return parse(&parser, json_own(arena, json), "");
}

const AvroSchema *avro_schema_without_null(const AvroSchema *schema) {
    const AvroSchema *only = NULL;
    for (size_t i = 0; schema->kind == AVRO_UNION && i < schema->fields.count; i++) {
        const AvroSchema *branch = schema->fields.items[i].schema;
        if (only && only->kind != AVRO_NULL && branch->kind != AVRO_NULL) {
            return schema;
        }
        only = only && branch->kind == AVRO_NULL ? only : branch;
    }
    return only ? only : schema;
}

static Type unsupported(const char *name) {
    return (Type){.kind = TYPE_UNSUPPORTED, .name = name};
}

static Type annotated_type(AvroAnnotation annotation) {
    switch (annotation.logical) {
    case AVRO_DECIMAL:
        return annotation.precision > DECIMAL_MAX_PRECISION
                   ? unsupported("decimal of over 38 digits")
                   : type_decimal(annotation.precision, annotation.scale);
    case AVRO_DATE:
        return type_of(TYPE_DATE);
    case AVRO_CHAR:
        return type_sized(TYPE_CHAR, annotation.length);
    case AVRO_VARCHAR:
        return type_sized(TYPE_VARCHAR, annotation.length);
    default:
        return type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
    }
}

static Type record_type(Arena *arena, const AvroSchema *schema) {
    Type type = {.kind = TYPE_STRUCT};
    for (size_t i = 0; i < schema->fields.count; i++) {
        const AvroField *field = &schema->fields.items[i];
        int64_t id = number_member(field->json, "field-id");
        Field part = {
            .name = field->name,
            .type = avro_schema_type(arena, field->schema),
            .id = id > 0 && id <= INT32_MAX ? (int32_t)id : 0,
            .comment = text_member(field->json, "doc"),
        };
        vector_push(arena, &type.fields, part);
    }
    return type.fields.count > 0 ? type : unsupported("empty record");
}

Type avro_schema_type(Arena *arena, const AvroSchema *schema) {
    static const TypeKind plain_kinds[] = {
        [AVRO_NULL] = TYPE_NULL,   [AVRO_BOOLEAN] = TYPE_BOOLEAN, [AVRO_INT] = TYPE_INT,
        [AVRO_LONG] = TYPE_BIGINT, [AVRO_FLOAT] = TYPE_FLOAT,     [AVRO_DOUBLE] = TYPE_DOUBLE,
        [AVRO_BYTES] = TYPE_BLOB,  [AVRO_STRING] = TYPE_TEXT,     [AVRO_FIXED] = TYPE_BLOB,
        [AVRO_ENUM] = TYPE_TEXT,
    };
    schema = avro_schema_without_null(schema);
    switch (schema->kind) {
    case AVRO_RECORD:
        return record_type(arena, schema);
    case AVRO_ARRAY:
        return type_array(arena, avro_schema_type(arena, schema->target));
    case AVRO_MAP:
        return type_map(arena, type_of(TYPE_TEXT), avro_schema_type(arena, schema->target));
    case AVRO_UNION:
        return unsupported("uniontype");
    case AVRO_RECURSION:
        return unsupported("recursive record");
    default:
        return schema->annotation.logical == AVRO_PLAIN ? type_of(plain_kinds[schema->kind])
                                                        : annotated_type(schema->annotation);
    }
}
