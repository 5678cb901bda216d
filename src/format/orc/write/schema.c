#include "format/orc/write/schema.h"

#include "db/quote.h"
#include "format/orc/write/message.h"

/* Field numbers of Footer and Type. */
enum {
    FOOTER_TYPES = 4,
    TYPE_KIND = 1,
    TYPE_CHILDREN = 2,
    TYPE_NAMES = 3,
    TYPE_LENGTH = 4,
    TYPE_PRECISION = 5,
    TYPE_SCALE = 6,
    TYPE_ATTRIBUTES = 7,
};

static bool choose_kind(const FileShape *shape, Type type, OrcKind *kind) {
    bool keeps_length = !shape->iceberg && !shape->spark_types;
    const struct {
        TypeKind type;
        OrcKind kind;
    } kinds[] = {
        {TYPE_BOOLEAN, ORC_BOOLEAN},
        {TYPE_TINYINT, ORC_BYTE},
        {TYPE_SMALLINT, ORC_SHORT},
        {TYPE_INT, ORC_INT},
        {TYPE_BIGINT, ORC_LONG},
        {TYPE_FLOAT, ORC_FLOAT},
        {TYPE_DOUBLE, ORC_DOUBLE},
        {TYPE_DECIMAL, ORC_DECIMAL},
        {TYPE_DATE, ORC_DATE},
        {TYPE_TIME, ORC_LONG},
        {TYPE_DATETIME, shape->spark_types ? ORC_LONG : ORC_TIMESTAMP},
        {TYPE_TIMESTAMP, shape->iceberg ? ORC_INSTANT : ORC_TIMESTAMP},
        {TYPE_CHAR, keeps_length ? ORC_CHAR : ORC_STRING},
        {TYPE_VARCHAR, keeps_length ? ORC_VARCHAR : ORC_STRING},
        {TYPE_TEXT, ORC_STRING},
        {TYPE_UUID, ORC_BINARY},
        {TYPE_BINARY, ORC_BINARY},
        {TYPE_VARBINARY, ORC_BINARY},
        {TYPE_BLOB, ORC_BINARY},
        {TYPE_ARRAY, ORC_LIST},
        {TYPE_MAP, ORC_MAP},
        {TYPE_STRUCT, ORC_STRUCT},
    };
    for (size_t i = 0; i < COUNT_OF(kinds) && !type.is_unsigned; i++) {
        if (kinds[i].type == type.kind) {
            *kind = kinds[i].kind;
            return true;
        }
    }
    return false;
}

static bool plan(Arena *arena, const FileShape *shape, const Field *field, OrcNodes *nodes,
                 Error *error) {
    OrcNode node = {.field = field};
    if (!choose_kind(shape, field->type, &node.kind)) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support writing '%s' %s as ORC",
                    field->name, type_name(arena, field->type));
    }
    size_t id = nodes->count;
    vector_push(arena, nodes, node);
    for (size_t i = 0; type_is_nested(field->type) && i < field->type.fields.count; i++) {
        vector_push(arena, &nodes->items[id].children, (uint32_t)nodes->count);
        if (!plan(arena, shape, &field->type.fields.items[i], nodes, error)) {
            return false;
        }
    }
    return true;
}

bool orc_plan_types(Arena *arena, const FileShape *shape, OrcNodes *nodes, Error *error) {
    Field *row = arena_new(arena, Field);
    row->type = (Type){.kind = TYPE_STRUCT, .fields = shape->columns};
    return plan(arena, shape, row, nodes, error);
}

static void append_attribute(Buffer *type, const char *key, const char *value) {
    Buffer pair = {0};
    message_bytes(&pair, 1, slice_of(key));
    message_bytes(&pair, 2, slice_of(value));
    message_nest(type, TYPE_ATTRIBUTES, &pair);
}

static void append_iceberg_attributes(Arena *arena, const OrcNode *node, Buffer *message) {
    const Field *field = node->field;
    TypeKind kind = field->type.kind;
    append_attribute(message, "iceberg.id", arena_printf(arena, "%d", field->id));
    append_attribute(message, "iceberg.required", field->required ? "true" : "false");
    if (node->kind == ORC_LONG) {
        append_attribute(message, "iceberg.long-type", kind == TYPE_TIME ? "TIME" : "LONG");
    } else if (kind == TYPE_BINARY) {
        append_attribute(message, "iceberg.binary-type", "FIXED");
        append_attribute(message, "iceberg.length", arena_printf(arena, "%u", field->type.length));
    } else if (node->kind == ORC_BINARY) {
        append_attribute(message, "iceberg.binary-type", kind == TYPE_UUID ? "UUID" : "BINARY");
    } else if (type_is_temporal(field->type) && field->type.scale == NANOSECOND_SCALE) {
        append_attribute(message, "iceberg.timestamp-unit", "NANOS");
    }
}

void orc_append_types(Arena *arena, const FileShape *shape, const OrcNodes *nodes, Buffer *footer) {
    for (size_t id = 0; id < nodes->count; id++) {
        const OrcNode *node = &nodes->items[id];
        Type type = node->field->type;
        Buffer message = {0};
        Buffer children = {0};
        message_number(&message, TYPE_KIND, node->kind);
        for (size_t i = 0; i < node->children.count; i++) {
            append_varint(&children, node->children.items[i]);
        }
        if (children.length > 0) {
            message_nest(&message, TYPE_CHILDREN, &children);
        }
        for (size_t i = 0; node->kind == ORC_STRUCT && i < type.fields.count; i++) {
            message_bytes(&message, TYPE_NAMES, slice_of(type.fields.items[i].name));
        }
        if (node->kind == ORC_CHAR || node->kind == ORC_VARCHAR) {
            message_number(&message, TYPE_LENGTH, type.length);
        } else if (node->kind == ORC_DECIMAL) {
            message_number(&message, TYPE_PRECISION, type.precision);
            message_number(&message, TYPE_SCALE, type.scale);
        }
        if (shape->iceberg && id > 0) {
            append_iceberg_attributes(arena, node, &message);
        } else if (type.kind == TYPE_DATETIME && node->kind == ORC_LONG) {
            append_attribute(&message, "spark.sql.catalyst.type", "timestamp_ntz");
        }
        message_nest(footer, FOOTER_TYPES, &message);
    }
}

const char *orc_stored_sql(Arena *arena, const FileShape *shape, const char *sql, Type type) {
    if (type.kind == TYPE_UUID) {
        return arena_printf(arena, "unhex(replace(%s::UUID::VARCHAR, '-', ''))", sql);
    }
    if (shape->iceberg) {
        return writer_checked_sql(arena, sql, type);
    }
    if (type.kind == TYPE_CHAR) {
        /* Hive and Spark pad the constants that they compare with the statistics. */
        return arena_printf(arena, "rpad(%s, %u, ' ')", sql, type.length);
    }
    if (type.kind != TYPE_TIMESTAMP || time_zone_is_utc(shape->zone)) {
        return NULL;
    }
    Buffer *zone = buffer_create(arena);
    sql_append_string(zone, slice_of(time_zone_name(shape->zone)));
    return arena_printf(arena, "timezone(%s, %s)", buffer_text(zone), sql);
}
