#include "format/avro/resolve.h"

#include <string.h>
#include <unicode/utf8.h>

static void append_long(Buffer *output, int64_t number) {
    uint64_t bits = ((uint64_t)number << 1) ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7) {
        buffer_append_byte(output, (uint8_t)(bits | 0x80));
    }
    buffer_append_byte(output, (uint8_t)bits);
}

static void append_string(Buffer *output, Slice text) {
    append_long(output, (int64_t)text.length);
    buffer_append_slice(output, text);
}

/* Each character stands for the byte of its code. */
static bool encode_bytes(Buffer *output, const AvroSchema *schema, Slice text) {
    size_t count = utf8_character_count(text);
    if (schema->kind == AVRO_BYTES) {
        append_long(output, (int64_t)count);
    }
    for (size_t position = 0; position < text.length;) {
        UChar32 character = 0;
        U8_NEXT_UNSAFE(text.data, position, character);
        buffer_append_byte(output, (uint8_t)character);
    }
    return schema->kind == AVRO_BYTES || count == schema->size;
}

static size_t symbol_index(const AvroSchema *schema, const char *symbol) {
    size_t index = 0;
    while (index < schema->symbols.count && strcmp(schema->symbols.items[index], symbol) != 0) {
        index++;
    }
    return index;
}

static bool encode_text(Buffer *output, const AvroSchema *schema, const json_t *json) {
    Slice text = {json_string_value(json), json_string_length(json)};
    if (schema->kind == AVRO_STRING) {
        append_string(output, text);
        return true;
    }
    if (schema->kind != AVRO_ENUM) {
        return encode_bytes(output, schema, text);
    }
    size_t index = symbol_index(schema, text.data);
    append_long(output, (int64_t)index);
    return index < schema->symbols.count;
}

static bool encode(Buffer *output, const AvroSchema *schema, const json_t *json);

static bool encode_record(Buffer *output, const AvroSchema *schema, const json_t *json) {
    for (size_t i = 0; i < schema->fields.count; i++) {
        const AvroField *field = &schema->fields.items[i];
        const json_t *member = json_object_get(json, field->name);
        if (!encode(output, field->schema,
                    member ? member : json_object_get(field->json, "default"))) {
            return false;
        }
    }
    return true;
}

static bool encode_items(Buffer *output, const AvroSchema *schema, const json_t *json) {
    bool encoded = true;
    for (size_t i = 0; i < json_array_size(json); i++) {
        append_long(output, 1);
        encoded = encoded && encode(output, schema->target, json_array_get(json, i));
    }
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)json, key, member) {
        append_long(output, 1);
        append_string(output, slice_of(key));
        encoded = encoded && encode(output, schema->target, member);
    }
    append_long(output, 0);
    return encoded;
}

/* The default is of the first branch that it fits. */
static bool encode_union(Buffer *output, const AvroSchema *schema, const json_t *json) {
    size_t start = output->length;
    for (size_t i = 0; i < schema->fields.count; i++) {
        output->length = start;
        append_long(output, (int64_t)i);
        if (encode(output, schema->fields.items[i].schema, json)) {
            return true;
        }
    }
    return false;
}

/* Writes a default as Avro would, so that one decoder reads it. False if it does not fit. */
static bool encode(Buffer *output, const AvroSchema *schema, const json_t *json) {
    double real = json_number_value(json);
    switch (schema->kind) {
    case AVRO_NULL:
        return json_is_null(json);
    case AVRO_BOOLEAN:
        buffer_append_byte(output, json_is_true(json));
        return json_is_boolean(json);
    case AVRO_INT:
    case AVRO_LONG:
        append_long(output, json_integer_value(json));
        return json_is_integer(json) &&
               (schema->kind == AVRO_LONG || (real >= INT32_MIN && real <= INT32_MAX));
    case AVRO_FLOAT:
        buffer_append(output, &(float){(float)real}, sizeof(float));
        return json_is_number(json);
    case AVRO_DOUBLE:
        buffer_append(output, &real, sizeof real);
        return json_is_number(json);
    case AVRO_RECORD:
        return json_is_object(json) && encode_record(output, schema, json);
    case AVRO_ARRAY:
        return json_is_array(json) && encode_items(output, schema, json);
    case AVRO_MAP:
        return json_is_object(json) && encode_items(output, schema, json);
    case AVRO_UNION:
        return encode_union(output, schema, json);
    case AVRO_RECURSION:
        return false;
    default:
        return json_is_string(json) && encode_text(output, schema, json);
    }
}

/* Hive goes by the column: a bigint shows a timestamp's number, and a bare long is milliseconds. */
static AvroAnnotation annotation_for(const AvroSchema *writer, const AvroSchema *reader,
                                     const Type *wanted) {
    if (!wanted) {
        return writer->annotation;
    }
    if (type_is_integer(*wanted) || type_is_binary(*wanted)) {
        return writer->annotation.logical == AVRO_DECIMAL && type_is_integer(*wanted)
                   ? writer->annotation
                   : (AvroAnnotation){0};
    }
    if (writer->annotation.logical != AVRO_PLAIN) {
        return writer->annotation;
    }
    if (writer->kind == AVRO_INT && wanted->kind == TYPE_DATE) {
        return (AvroAnnotation){.logical = AVRO_DATE};
    }
    if (writer->kind == AVRO_LONG && type_is_temporal(*wanted)) {
        bool is_declared =
            reader && reader->kind == AVRO_LONG && reader->annotation.logical != AVRO_PLAIN;
        return is_declared ? reader->annotation
                           : (AvroAnnotation){.logical = AVRO_TIMESTAMP, .scale = 3};
    }
    return writer->annotation;
}

static const AvroField *field_named(const AvroSchema *record, const char *name) {
    for (size_t i = 0; i < record->fields.count; i++) {
        if (name_equals(record->fields.items[i].name, name)) {
            return &record->fields.items[i];
        }
    }
    return NULL;
}

static bool has_alias(const AvroField *field, const char *name) {
    const json_t *aliases = json_object_get(field->json, "aliases");
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        if (alias && strcmp(alias, name) == 0) {
            return true;
        }
    }
    return false;
}

static const AvroField *counterpart(const AvroSchema *writer, const AvroSchema *reader,
                                    const char *name) {
    const AvroField *same = field_named(reader, name);
    for (size_t i = 0; !same && i < reader->fields.count; i++) {
        const AvroField *field = &reader->fields.items[i];
        if (has_alias(field, name) && !field_named(writer, field->name)) {
            return field;
        }
    }
    return same;
}

static const Type *wanted_field(const Type *wanted, const char *name) {
    const Field *field =
        wanted && wanted->kind == TYPE_STRUCT ? fields_find(&wanted->fields, name) : NULL;
    return field ? &field->type : NULL;
}

static bool add_default(Arena *arena, AvroSchema *record, AvroField field, const Type *wanted,
                        Error *error) {
    Buffer *bytes = buffer_create(arena);
    if (!encode(bytes, field.schema, json_object_get(field.json, "default"))) {
        return fail(error, ERROR_FILE_TYPE_MISMATCH,
                    "it lacks the field '%s', for which the table's Avro schema has no valid "
                    "default; give it one",
                    field.name);
    }
    field.constant = (Slice){buffer_text(bytes), bytes->length};
    field.schema = avro_resolve(arena, field.schema, NULL, wanted_field(wanted, field.name), error);
    vector_push(arena, &record->fields, field);
    return field.schema != NULL;
}

static bool resolve_record(Arena *arena, AvroSchema *record, const AvroSchema *writer,
                           const AvroSchema *reader, const Type *wanted, Error *error) {
    for (size_t i = 0; i < writer->fields.count; i++) {
        AvroField field = writer->fields.items[i];
        const AvroField *known = reader ? counterpart(writer, reader, field.name) : NULL;
        field.name = known ? known->name : field.name;
        field.schema = avro_resolve(arena, field.schema, known ? known->schema : NULL,
                                    wanted_field(wanted, field.name), error);
        if (!field.schema) {
            return false;
        }
        vector_push(arena, &record->fields, field);
    }
    for (size_t i = 0; reader && i < reader->fields.count; i++) {
        AvroField field = reader->fields.items[i];
        if (!field_named(record, field.name) && !add_default(arena, record, field, wanted, error)) {
            return false;
        }
    }
    return true;
}

static bool resolve_union(Arena *arena, AvroSchema *resolved, const AvroSchema *writer,
                          const AvroSchema *reader, const Type *wanted, Error *error) {
    for (size_t i = 0; i < writer->fields.count; i++) {
        AvroField branch = writer->fields.items[i];
        branch.schema = avro_resolve(arena, branch.schema, reader, wanted, error);
        if (!branch.schema) {
            return false;
        }
        vector_push(arena, &resolved->fields, branch);
    }
    return true;
}

/* A symbol that the reader has dropped becomes its default, if it has one. */
static void resolve_enum(Arena *arena, AvroSchema *resolved, const AvroSchema *reader) {
    const char *otherwise = json_string_value(json_object_get(reader->json, "default"));
    TextList symbols = {0};
    for (size_t i = 0; i < resolved->symbols.count; i++) {
        const char *symbol = resolved->symbols.items[i];
        bool is_dropped = otherwise && symbol_index(reader, symbol) == reader->symbols.count;
        vector_push(arena, &symbols, is_dropped ? otherwise : symbol);
    }
    resolved->symbols = symbols;
}

const AvroSchema *avro_resolve(Arena *arena, const AvroSchema *writer, const AvroSchema *reader,
                               const Type *wanted, Error *error) {
    AvroSchema *resolved = arena_new(arena, AvroSchema);
    *resolved = (AvroSchema){
        .kind = writer->kind,
        .size = writer->size,
        .target = writer->target,
        .symbols = writer->symbols,
    };
    if (writer->kind == AVRO_UNION) {
        return resolve_union(arena, resolved, writer, reader, wanted, error) ? resolved : NULL;
    }
    reader = reader ? avro_schema_without_null(reader) : NULL;
    reader = reader && reader->kind == writer->kind ? reader : NULL;
    if (writer->kind == AVRO_RECORD) {
        return resolve_record(arena, resolved, writer, reader, wanted, error) ? resolved : NULL;
    }
    if (writer->kind == AVRO_ARRAY || writer->kind == AVRO_MAP) {
        bool is_list = wanted && (wanted->kind == TYPE_ARRAY || wanted->kind == TYPE_MAP);
        const Type *item = is_list ? &wanted->fields.items[wanted->fields.count - 1].type : NULL;
        resolved->target =
            avro_resolve(arena, writer->target, reader ? reader->target : NULL, item, error);
        return resolved->target ? resolved : NULL;
    }
    if (writer->kind == AVRO_ENUM && reader) {
        resolve_enum(arena, resolved, reader);
    }
    resolved->annotation = annotation_for(writer, reader, wanted);
    return resolved;
}
