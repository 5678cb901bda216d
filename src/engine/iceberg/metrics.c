/* A written file's metrics as its manifest entry holds them, in the modes that the table asks. */
#include "base/calendar.h"
#include "engine/iceberg/files.h"
#include "format/avro/writer.h"
#include "table/iceberg/write/types.h"

#include <string.h>
#include <unicode/utf8.h>

#define MODE_PREFIX "write.metadata.metrics."

/* Other modes are the characters or bytes that bounds keep. */
enum {
    MODE_NONE = -1,
    MODE_COUNTS = 0,
    MODE_DEFAULT = 16,
    MODE_FULL = INT32_MAX,

    LAST_BEFORE_SURROGATES = 0xD7FF,
    FIRST_AFTER_SURROGATES = 0xE000,
    LAST_CHARACTER = 0x10FFFF,
};

/* An Avro array in the making. */
typedef struct Items {
    Buffer bytes;
    int64_t count;
} Items;

typedef struct Metrics {
    Items sizes, values, nulls, nans, lower, upper;
} Metrics;

static Slice finish(Arena *arena, Items *items) {
    Buffer array = {0};
    if (items->count > 0) {
        avro_put_long(&array, items->count);
        buffer_append_slice(&array, buffer_slice(&items->bytes));
        avro_put_long(&array, 0);
    }
    Slice copy = items->count > 0 ? arena_slice(arena, buffer_slice(&array)) : (Slice){0};
    buffer_release(&array);
    buffer_release(&items->bytes);
    return copy;
}

static void add_count(Items *items, int32_t id, uint64_t count) {
    avro_put_long(&items->bytes, id);
    avro_put_long(&items->bytes, (int64_t)count);
    items->count++;
}

static void add_bound(Items *items, int32_t id, const Buffer *bound) {
    avro_put_long(&items->bytes, id);
    avro_put_bytes(&items->bytes, buffer_slice(bound));
    items->count++;
}

static int64_t mode_of(Arena *arena, const IcebergMetadata *metadata, const IcebergSchema *schema,
                       int32_t id) {
    const char *name = iceberg_dotted_name(arena, &schema->fields, id);
    const char *mode = properties_get(
        &metadata->properties, arena_printf(arena, MODE_PREFIX "column.%s", name ? name : ""));
    mode = mode ? mode : properties_get(&metadata->properties, MODE_PREFIX "default");
    if (!mode) {
        return MODE_DEFAULT;
    }
    const char *digits = mode + strcspn(mode, "0123456789");
    int64_t length = 0;
    if (slice_to_integer((Slice){digits, strcspn(digits, ")")}, &length) && length > 0) {
        return length;
    }
    if (name_equals(mode, "none") || name_equals(mode, "counts")) {
        return name_equals(mode, "none") ? MODE_NONE : MODE_COUNTS;
    }
    return name_equals(mode, "full") ? MODE_FULL : MODE_DEFAULT;
}

/* Returns whether anything was cut off. */
static bool shorten(Buffer *bound, bool is_text, int64_t limit) {
    size_t length = 0;
    for (int64_t kept = 0; kept < limit && length < bound->length; kept++) {
        do {
            length++;
        } while (is_text && length < bound->length && U8_IS_TRAIL(bound->data[length]));
    }
    bool cut = length < bound->length;
    bound->length = length;
    return cut;
}

/* These two make a prefix greater than all that start with it. False if nothing is. */
static bool raise_bytes(Buffer *bound) {
    while (bound->length > 0) {
        uint8_t last = (uint8_t)bound->data[--bound->length];
        if (last < UINT8_MAX) {
            buffer_append_byte(bound, last + 1);
            return true;
        }
    }
    return false;
}

static bool raise_text(Buffer *bound) {
    const uint8_t *bytes = (const uint8_t *)bound->data;
    for (int32_t length = (int32_t)bound->length; length > 0;) {
        UChar32 last = 0;
        U8_PREV(bytes, 0, length, last);
        if (last < LAST_CHARACTER) {
            uint32_t next =
                last == LAST_BEFORE_SURROGATES ? FIRST_AFTER_SURROGATES : (uint32_t)last + 1;
            uint8_t encoded[U8_MAX_LENGTH];
            size_t size = 0;
            U8_APPEND_UNSAFE(encoded, size, next);
            bound->length = (size_t)length;
            buffer_append(bound, encoded, size);
            return true;
        }
    }
    return false;
}

static bool fits(Arena *arena, const IcebergType *type, Value sql, Value *stored) {
    return iceberg_value_from_sql(arena, type, sql, stored) &&
           (type->kind != ICEBERG_TIME ||
            (stored->integer >= 0 && stored->integer < MICROS_PER_DAY));
}

static bool add_bounds(Arena *arena, Metrics *metrics, const ColumnMetrics *column,
                       const IcebergType *type, int64_t mode) {
    Value least;
    Value greatest;
    if (!fits(arena, type, column->least, &least) ||
        !fits(arena, type, column->greatest, &greatest)) {
        return false;
    }
    if (mode <= MODE_COUNTS) {
        return true;
    }
    bool is_text = type->kind == ICEBERG_STRING;
    int64_t limit = is_text || type->kind == ICEBERG_BINARY ? mode : MODE_FULL;
    Buffer bound = {0};
    iceberg_value_encode(&bound, type, least);
    shorten(&bound, is_text, limit);
    add_bound(&metrics->lower, column->field->id, &bound);
    bound.length = 0;
    iceberg_value_encode(&bound, type, greatest);
    if (!shorten(&bound, is_text, limit) || (is_text ? raise_text : raise_bytes)(&bound)) {
        add_bound(&metrics->upper, column->field->id, &bound);
    }
    buffer_release(&bound);
    return true;
}

static bool add_column(const IcebergTarget *target, Arena *arena, const IcebergSchema *schema,
                       const ColumnMetrics *column, Metrics *metrics, Error *error) {
    int32_t id = column->field->id;
    const IcebergField *field = schema ? iceberg_find_field(&schema->fields, id) : NULL;
    /* Without a schema, it is a deleted row's path or position. */
    IcebergType type = {.kind = id == ICEBERG_DELETE_PATH_ID ? ICEBERG_STRING : ICEBERG_LONG};
    type = field ? field->type : type;
    int64_t mode = field ? mode_of(arena, target->files.metadata, schema, id) : MODE_FULL;
    if (mode != MODE_NONE) {
        if (column->size > 0) {
            add_count(&metrics->sizes, id, column->size);
        }
        add_count(&metrics->values, id, column->value_count);
        add_count(&metrics->nulls, id, column->null_count);
        if (type.kind == ICEBERG_FLOAT || type.kind == ICEBERG_DOUBLE) {
            add_count(&metrics->nans, id, column->nan_count);
        }
    }
    return column->least.kind == VALUE_NULL || add_bounds(arena, metrics, column, &type, mode) ||
           fail(error, ERROR_OUT_OF_RANGE_FOR_COLUMN,
                "Out of range value for column '%s' of table '%s', whose type is Iceberg's %s",
                column->field->name, target->name, type.name);
}

bool iceberg_describe_file(const IcebergTarget *target, const IcebergSchema *schema,
                           const WrittenFile *file, IcebergEntry *entry, Error *error) {
    Arena *arena = target->call.arena;
    Arena *scratch = arena_create();
    Metrics metrics = {0};
    bool described = true;
    for (size_t i = 0; described && i < file->metrics.count; i++) {
        const ColumnMetrics *column = &file->metrics.items[i];
        /* Readers fill in the lineage that a file leaves NULL, so its metrics would mislead. */
        described = (schema && column->field->id >= ICEBERG_LAST_UPDATED_ID) ||
                    add_column(target, scratch, schema, column, &metrics, error);
    }
    arena_destroy(scratch);
    Items offsets = {0};
    for (; (size_t)offsets.count < file->piece_offsets.count; offsets.count++) {
        avro_put_long(&offsets.bytes, (int64_t)file->piece_offsets.items[offsets.count]);
    }
    entry->record_count = (int64_t)file->row_count;
    entry->file_size = (int64_t)file->size;
    entry->column_sizes = finish(arena, &metrics.sizes);
    entry->value_counts = finish(arena, &metrics.values);
    entry->null_value_counts = finish(arena, &metrics.nulls);
    entry->nan_value_counts = finish(arena, &metrics.nans);
    entry->lower_bounds = finish(arena, &metrics.lower);
    entry->upper_bounds = finish(arena, &metrics.upper);
    entry->split_offsets = finish(arena, &offsets);
    return described;
}
