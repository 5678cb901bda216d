#include "format/avro/datum.h"

#include "base/calendar.h"

#include <string.h>

enum {
    EMPTY_ITEM_LIMIT = 1 << 20,
    /* Only a recursive schema lets values nest this deep. */
    VALUE_DEPTH_LIMIT = 1000,
};

AvroInput avro_input(Slice bytes) {
    return (AvroInput){.bytes = cursor_over(bytes),
                       .items_left = 2 * bytes.length + EMPTY_ITEM_LIMIT};
}

void avro_claim_items(AvroInput *input, uint64_t count) {
    if (count > input->items_left) {
        cursor_fail(&input->bytes);
    } else {
        input->items_left -= count;
    }
}

static bool read_index(AvroInput *input, size_t count, size_t *index) {
    *index = (size_t)cursor_zigzag(&input->bytes);
    if (*index >= count) {
        cursor_fail(&input->bytes);
    }
    return !input->bytes.failed;
}

const AvroSchema *avro_read_branch(AvroInput *input, const AvroSchema *schema) {
    static const AvroSchema nothing = {.kind = AVRO_NULL};
    size_t index = 0;
    if (schema->kind != AVRO_UNION) {
        return schema;
    }
    return read_index(input, schema->fields.count, &index) ? schema->fields.items[index].schema
                                                           : &nothing;
}

uint64_t avro_read_count(AvroInput *input) {
    int64_t written = cursor_zigzag(&input->bytes);
    uint64_t count = (uint64_t)written;
    if (written < 0) {
        count = -count;
        cursor_varint(&input->bytes); /* the items' size in bytes */
    }
    avro_claim_items(input, count);
    return input->bytes.failed ? 0 : count;
}

static Value read_integer(AvroInput *input, const AvroSchema *schema) {
    Value value = {.kind = VALUE_INTEGER, .integer = cursor_zigzag(&input->bytes)};
    if (schema->kind == AVRO_INT && value.integer != (int32_t)value.integer) {
        cursor_fail(&input->bytes);
    }
    AvroAnnotation annotation = schema->annotation;
    if (annotation.logical == AVRO_DATE) {
        value.kind = VALUE_DATE;
    } else if (annotation.logical != AVRO_PLAIN) {
        value.kind = annotation.logical == AVRO_TIMESTAMP ? VALUE_TIMESTAMP : VALUE_DATETIME;
        if (annotation.scale > TIME_MAX_SCALE) {
            value.integer = floor_divide(value.integer, 1000);
        } else if (annotation.scale < TIME_MAX_SCALE &&
                   __builtin_mul_overflow(value.integer, 1000, &value.integer)) {
            cursor_fail(&input->bytes);
        }
    }
    return value;
}

/* Two's complement, high byte first. */
static Value decimal_of(Slice bytes, AvroAnnotation annotation) {
    Int128 unscaled = bytes.length > 0 && (int8_t)bytes.data[0] < 0 ? -1 : 0;
    for (size_t i = 0; i < bytes.length; i++) {
        if (unscaled >> 119 != unscaled >> 127) {
            return (Value){0};
        }
        unscaled = unscaled * 256 + (uint8_t)bytes.data[i];
    }
    Int128 limit = power_of_ten(MINIMUM(annotation.precision, DECIMAL_MAX_PRECISION));
    return unscaled > -limit && unscaled < limit ? value_decimal(unscaled, annotation.scale)
                                                 : (Value){0};
}

static Value read_real(AvroInput *input, AvroKind kind) {
    if (kind == AVRO_FLOAT) {
        uint32_t bits = (uint32_t)cursor_little_endian(&input->bytes, sizeof bits);
        float real = 0;
        memcpy(&real, &bits, sizeof real);
        return (Value){.kind = VALUE_FLOAT, .real = real};
    }
    return (Value){.kind = VALUE_DOUBLE, .natural = cursor_little_endian(&input->bytes, 8)};
}

static Slice read_string(AvroInput *input, const AvroSchema *schema) {
    return schema->kind == AVRO_FIXED ? cursor_take(&input->bytes, schema->size)
                                      : avro_read_bytes(input);
}

Value avro_read_scalar(AvroInput *input, const AvroSchema *schema) {
    size_t index = 0;
    switch (schema->kind) {
    case AVRO_BOOLEAN:
        return value_boolean(cursor_byte(&input->bytes) == 1);
    case AVRO_INT:
    case AVRO_LONG:
        return read_integer(input, schema);
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return read_real(input, schema->kind);
    case AVRO_STRING:
        return (Value){.kind = VALUE_TEXT, .bytes = avro_read_bytes(input)};
    case AVRO_BYTES:
    case AVRO_FIXED:
        return schema->annotation.logical == AVRO_DECIMAL
                   ? decimal_of(read_string(input, schema), schema->annotation)
                   : value_bytes(read_string(input, schema));
    case AVRO_ENUM:
        return value_text(
            read_index(input, schema->symbols.count, &index) ? schema->symbols.items[index] : NULL);
    default:
        return (Value){0};
    }
}

static void skip(AvroInput *input, const AvroSchema *schema, size_t depth);

static void skip_items(AvroInput *input, const AvroSchema *schema, size_t depth) {
    for (uint64_t left = avro_read_count(input); left > 0 && !input->bytes.failed;) {
        if (schema->kind == AVRO_MAP) {
            avro_read_bytes(input);
        }
        skip(input, schema->target, depth + 1);
        left = left > 1 ? left - 1 : avro_read_count(input);
    }
}

static void skip(AvroInput *input, const AvroSchema *schema, size_t depth) {
    if (depth > VALUE_DEPTH_LIMIT) {
        cursor_fail(&input->bytes);
        return;
    }
    schema = avro_read_branch(input, schema);
    switch (schema->kind) {
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM:
        cursor_varint(&input->bytes);
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED:
        read_string(input, schema);
        break;
    case AVRO_RECORD:
        for (size_t i = 0; i < schema->fields.count && !input->bytes.failed; i++) {
            if (!schema->fields.items[i].constant.data) {
                skip(input, schema->fields.items[i].schema, depth + 1);
            }
        }
        break;
    case AVRO_ARRAY:
    case AVRO_MAP:
        skip_items(input, schema, depth);
        break;
    case AVRO_RECURSION:
        skip(input, schema->target, depth);
        break;
    default:
        avro_read_scalar(input, schema);
    }
}

void avro_skip(AvroInput *input, const AvroSchema *schema) {
    skip(input, schema, 0);
}
