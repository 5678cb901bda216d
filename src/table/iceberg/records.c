#include "table/iceberg/records.h"

#include "table/iceberg/metadata.h"

#include <string.h>

/* What to do with each field of one record of the file's schema. */
typedef struct Step Step;
struct Step {
    const AvroSchema *schema;
    const RecordField *wanted; /* NULL to skip it */
    Step *inner;               /* of SHAPE_INLINE */
    Buffer *array;             /* of the shapes that are encoded anew */
};

typedef struct Reading {
    Arena *arena;
    const RecordField *fields;
    size_t count;
    Value *values;
    const AvroSchema **schemas;
} Reading;

static const RecordField *find_wanted(const Reading *reading, const AvroField *field) {
    const json_t *id = json_object_get(field->json, "field-id");
    for (size_t i = 0; i < reading->count; i++) {
        const RecordField *wanted = &reading->fields[i];
        if (id ? json_integer_value(id) == wanted->id : strcmp(field->name, wanted->name) == 0) {
            return reading->schemas[i] ? NULL : wanted;
        }
    }
    return NULL;
}

static Step *plan_steps(Reading *reading, const AvroSchema *record) {
    Step *steps = arena_array(reading->arena, Step, record->fields.count);
    for (size_t i = 0; i < record->fields.count; i++) {
        Step *step = &steps[i];
        step->schema = record->fields.items[i].schema;
        step->wanted = find_wanted(reading, &record->fields.items[i]);
        if (step->wanted) {
            const AvroSchema *schema = avro_schema_without_null(step->schema);
            reading->schemas[step->wanted - reading->fields] = schema;
            step->array = buffer_create(reading->arena);
            if (step->wanted->shape == SHAPE_INLINE && schema->kind == AVRO_RECORD) {
                step->inner = plan_steps(reading, schema);
            }
        }
    }
    return steps;
}

Value record_read_value(AvroInput *input, const AvroSchema *schema) {
    schema = avro_read_branch(input, schema);
    if (schema->kind == AVRO_INT || schema->kind == AVRO_LONG) {
        return (Value){.kind = VALUE_INTEGER, .integer = cursor_zigzag(&input->bytes)};
    }
    if (schema->annotation.logical == AVRO_DECIMAL) {
        /* A truncated decimal may have a digit more than its type. */
        AvroSchema wide = *schema;
        wide.annotation.precision = DECIMAL_MAX_PRECISION;
        return avro_read_scalar(input, &wide);
    }
    if (schema->kind >= AVRO_RECORD) {
        cursor_fail(&input->bytes);
    }
    return avro_read_scalar(input, schema);
}

static Value read_as(AvroInput *input, const AvroSchema *schema, RecordShape shape) {
    Value value = record_read_value(input, schema);
    bool fits = shape == SHAPE_NUMBER ? value.kind == VALUE_INTEGER
                                      : value.kind == VALUE_TEXT || value.kind == VALUE_BYTES;
    if (!fits && value.kind != VALUE_NULL) {
        cursor_fail(&input->bytes);
        return (Value){0};
    }
    return value;
}

/* False if the item is NULL, or has a NULL in it. */
static bool copy_item(AvroInput *input, const AvroSchema *item, RecordShape shape, Buffer *array) {
    Value key = value_integer(0);
    if (shape != SHAPE_NUMBERS) {
        item = avro_read_branch(input, item);
        if (item->kind != AVRO_RECORD || item->fields.count != 2) {
            cursor_fail(&input->bytes);
            return false;
        }
        key = read_as(input, item->fields.items[0].schema, SHAPE_NUMBER);
        item = item->fields.items[1].schema;
    }
    Value value = read_as(input, item, shape == SHAPE_BOUNDS ? SHAPE_BYTES : SHAPE_NUMBER);
    if (key.kind == VALUE_NULL || value.kind == VALUE_NULL) {
        return false;
    }
    if (shape != SHAPE_NUMBERS) {
        buffer_append_zigzag(array, key.integer);
    }
    if (shape == SHAPE_BOUNDS) {
        buffer_append_zigzag(array, (int64_t)value.bytes.length);
        buffer_append_slice(array, value.bytes);
    } else {
        buffer_append_zigzag(array, value.integer);
    }
    return true;
}

/* Writers differ in blocks and in what may be null, so the array is encoded anew as one block.
 * Its count is known last, and goes after the items; the result is then a copy in the right order.
 */
static Value copy_array(AvroInput *input, const AvroSchema *schema, const Step *step) {
    if (schema->kind != AVRO_ARRAY) {
        cursor_fail(&input->bytes);
        return (Value){0};
    }
    Buffer *array = step->array;
    array->length = 0;
    int64_t count = 0;
    for (uint64_t left = avro_read_count(input); left > 0 && !input->bytes.failed;) {
        count += copy_item(input, schema->target, step->wanted->shape, array);
        left = left > 1 ? left - 1 : avro_read_count(input);
    }
    size_t items = array->length;
    buffer_append_zigzag(array, count);
    if (count > 0) {
        char *room = buffer_reserve(array, items + 1);
        memcpy(room, array->data, items);
        room[items] = 0;
        array->length += items + 1;
    }
    return value_bytes((Slice){array->data + items, array->length - items});
}

static void read_record(Reading *reading, AvroInput *input, const Step *steps, size_t count);

static Value read_field(Reading *reading, AvroInput *input, const Step *step) {
    RecordShape shape = step->wanted->shape;
    const AvroSchema *schema = avro_read_branch(input, step->schema);
    const char *start = (const char *)input->bytes.next;
    if (schema->kind == AVRO_NULL) {
        return (Value){0};
    }
    switch (shape) {
    case SHAPE_NUMBER:
    case SHAPE_BYTES:
        return read_as(input, schema, shape);
    case SHAPE_INLINE:
        if (!step->inner) {
            cursor_fail(&input->bytes);
            return (Value){0};
        }
        read_record(reading, input, step->inner, schema->fields.count);
        return value_boolean(true);
    case SHAPE_ENCODED:
        avro_skip(input, schema);
        return value_bytes((Slice){start, (size_t)((const char *)input->bytes.next - start)});
    default:
        return copy_array(input, schema, step);
    }
}

static void read_record(Reading *reading, AvroInput *input, const Step *steps, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (steps[i].wanted) {
            reading->values[steps[i].wanted - reading->fields] =
                read_field(reading, input, &steps[i]);
        } else {
            avro_skip(input, steps[i].schema);
        }
    }
}

static bool check_record(const Reading *reading, const AvroInput *input, Error *error) {
    if (input->bytes.failed) {
        return fail(error, ERROR_UNREADABLE_FILE, "a row is damaged, or not of Iceberg's schema");
    }
    for (size_t i = 0; i < reading->count; i++) {
        if (reading->fields[i].required && reading->values[i].kind == VALUE_NULL) {
            return fail(error, ERROR_UNREADABLE_FILE, "a row has no %s", reading->fields[i].name);
        }
    }
    return true;
}

static bool read_blocks(Reading *reading, const AvroContainer *container, RecordVisitor visit,
                        void *context, Error *error) {
    const AvroSchema *schema = container->schema;
    if (schema->kind != AVRO_RECORD) {
        return storage_fail_damaged(container->file, error, "its rows are not records");
    }
    const Step *steps = plan_steps(reading, schema);
    const Record record = {.values = reading->values, .schemas = reading->schemas};
    AvroBlocks *blocks = avro_blocks_open(reading->arena, container, 0, UINT64_MAX, error);
    AvroInput input = {0};
    uint64_t rows = 0;
    while (blocks && avro_blocks_next(blocks, &input, &rows, error)) {
        if (rows == 0) {
            return true;
        }
        for (; rows > 0; rows--) {
            memset(reading->values, 0, reading->count * sizeof(Value));
            read_record(reading, &input, steps, schema->fields.count);
            if (rows == 1 && input.bytes.remaining > 0) {
                cursor_fail(&input.bytes);
            }
            if (!check_record(reading, &input, error) || !visit(context, &record, error)) {
                error_prefix(error, "Cannot read '%s': ", storage_file_path(container->file));
                return false;
            }
        }
    }
    return false;
}

bool records_read(const AvroContainer *container, const RecordField *fields, size_t count,
                  RecordVisitor visit, void *context, Error *error) {
    Arena *arena = arena_create();
    Reading reading = {
        .arena = arena,
        .fields = fields,
        .count = count,
        .values = arena_array(arena, Value, count),
        .schemas = arena_array(arena, const AvroSchema *, count),
    };
    bool ok = read_blocks(&reading, container, visit, context, error);
    arena_destroy(arena);
    return ok;
}

int64_t record_number(Value value) {
    return value.kind == VALUE_NULL ? ICEBERG_NONE : value.integer;
}

const char *record_text(Arena *arena, Value value) {
    return record_bytes(arena, value).data;
}

Slice record_bytes(Arena *arena, Value value) {
    return value.kind == VALUE_NULL ? (Slice){0} : arena_slice(arena, value.bytes);
}

bool record_check_unencrypted(Value key_metadata, const char *path, Error *error) {
    return key_metadata.kind == VALUE_NULL || key_metadata.bytes.length == 0 ||
           fail(error, ERROR_NOT_SUPPORTED,
                "'%s' is encrypted, and Iceberg encryption is not supported", path);
}
