#include "format/avro/avro.h"

#include "base/calendar.h"
#include "format/avro/container.h"
#include "format/avro/resolve.h"
#include "format/builder.h"
#include "format/rebase.h"

#include <ctype.h>

enum {
    UNIT_SIZE = 8 * 1024 * 1024,
    /* A batch ends early after so many bytes, which keeps its lists within bounds. */
    BATCH_BYTES = 4 * 1024 * 1024,
    SCHEMA_FILE_LIMIT = 16 * 1024 * 1024,
};

typedef struct AvroFile {
    FormatFile base;
    AvroContainer container;
    const AvroSchema *row; /* a record with a field for each column */
    const Cancel *cancel;
    const TimeZone *zone; /* in which instants are shown */
    bool has_legacy_zones;
    bool is_hybrid_calendar;
} AvroFile;

typedef struct AvroUnit {
    const AvroFile *file;
    AvroBlocks *blocks;
    AvroInput input;
    uint64_t rows_left; /* in the block */
    Builder *builders;
    size_t builder_count;
    Builder **targets; /* for each column, its builder or NULL */
    Arena *scratch;    /* lasts as long as the batch */
    int64_t *positions;
    uint64_t rows_read;
} AvroUnit;

static const char *schema_option(const Properties *options, const char *key) {
    const char *text = properties_get(options, key);
    return text && strcmp(text, "none") != 0 ? text : NULL;
}

static bool read_schema_file(Arena *arena, StorageAccess *access, const char *url, Slice *text,
                             Error *error) {
    StorageFile *file = storage_open(access, arena, url, error);
    if (!file) {
        return false;
    }
    return storage_file_size(file) <= SCHEMA_FILE_LIMIT
               ? storage_read_slice(file, arena, 0, storage_file_size(file), text, error)
               : storage_fail_damaged(file, error, "it is too large to be a schema");
}

/* Leaves `schema` alone if the table declares none. */
static bool read_declared_schema(Arena *arena, StorageAccess *access, const Properties *options,
                                 const AvroSchema **schema, Error *error) {
    const char *literal = schema_option(options, "avro.schema.literal");
    const char *url = schema_option(options, "avro.schema.url");
    if (!literal && !url) {
        return true;
    }
    Slice text = slice_of(literal ? literal : "");
    const AvroSchema *parsed = literal || read_schema_file(arena, access, url, &text, error)
                                   ? avro_schema_parse(arena, text, error)
                                   : NULL;
    if (parsed) {
        *schema = avro_schema_without_null(parsed);
        if ((*schema)->kind == AVRO_RECORD && (*schema)->fields.count > 0) {
            return true;
        }
        error_set(error, ERROR_UNREADABLE_FILE, "the Avro schema is not a record with fields");
    }
    error_prefix(error, "The table's %s", literal ? "avro.schema.literal" : "avro.schema.url");
    return false;
}

bool avro_declared_columns(Arena *arena, StorageAccess *access, const Properties *options,
                           Fields *columns, Error *error) {
    const AvroSchema *schema = NULL;
    if (!read_declared_schema(arena, access, options, &schema, error)) {
        return false;
    }
    if (!schema) {
        return true;
    }
    *columns = avro_schema_type(arena, schema).fields;
    for (size_t i = 0; i < columns->count; i++) {
        char *name = arena_text(arena, columns->items[i].name);
        for (char *letter = name; *letter; letter++) {
            *letter = (char)tolower((uint8_t)*letter);
        }
        columns->items[i].name = name;
    }
    return true;
}

static bool is_true(const char *text) {
    return text && name_equals(text, "true");
}

/* Hive takes a file that says nothing to be in the hybrid calendar, and Spark 3 says so only when
 * it is. */
static bool read_time_rules(AvroFile *file, const FileLayout *layout, Error *error) {
    if (layout->is_iceberg) {
        file->zone = time_zone_utc();
        return true;
    }
    const Properties *metadata = &file->container.metadata;
    const char *zone = properties_get(metadata, "writer.time.zone");
    const char *legacy = properties_get(metadata, "writer.zone.conversion.legacy");
    const char *spark = properties_get(metadata, "org.apache.spark.version");
    file->zone = layout->zone ? layout->zone : time_zone_utc();
    if (zone) {
        file->zone = strcmp(zone, "Z") == 0 ? time_zone_utc() : time_zone_find(slice_of(zone));
    }
    file->has_legacy_zones = legacy ? is_true(legacy) : !zone;
    file->is_hybrid_calendar = !is_true(properties_get(metadata, "writer.proleptic"));
    if (spark && !text_starts_with(spark, "2.")) {
        file->is_hybrid_calendar = properties_get(metadata, "org.apache.spark.legacyDateTime");
        file->has_legacy_zones = file->is_hybrid_calendar;
    }
    return file->zone || storage_fail_damaged(file->container.file, error,
                                              "its writer.time.zone is not a known zone");
}

/* Where the table wants an instant, it gets the file's, not a wall-clock time. */
static void keep_instants(Type *type, const Type *wanted, const AvroSchema *schema) {
    schema = avro_schema_without_null(schema);
    if (schema->annotation.logical == AVRO_TIMESTAMP && wanted->kind == TYPE_TIMESTAMP) {
        type->kind = TYPE_TIMESTAMP;
    }
    if (type->kind != wanted->kind || !type_is_nested(*type)) {
        return;
    }
    if (type->kind != TYPE_STRUCT) {
        size_t last = type->fields.count - 1;
        keep_instants(&type->fields.items[last].type, &wanted->fields.items[last].type,
                      schema->target);
        return;
    }
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *field = fields_find(&wanted->fields, type->fields.items[i].name);
        if (field) {
            keep_instants(&type->fields.items[i].type, &field->type,
                          schema->fields.items[i].schema);
        }
    }
}

static bool read_columns(Arena *arena, AvroFile *file, const FormatContext *context,
                         const FileLayout *layout, Error *error) {
    const AvroSchema *writer = file->container.schema;
    const AvroSchema *record = avro_schema_without_null(writer);
    if (record->kind != AVRO_RECORD || record->fields.count == 0) {
        return storage_fail_damaged(file->container.file, error, "its rows are not Avro records");
    }
    if (layout->is_iceberg) {
        file->row = writer;
        file->base.columns = avro_schema_type(arena, writer).fields;
        return true;
    }
    const AvroSchema *reader = NULL;
    if (!read_declared_schema(arena, context->access, &layout->options, &reader, error)) {
        return false;
    }
    file->base.depends_on_other_files = schema_option(&layout->options, "avro.schema.url") != NULL;
    Type wanted = {.kind = TYPE_STRUCT, .fields = layout->columns};
    file->row = avro_resolve(arena, writer, reader, &wanted, error);
    if (!file->row) {
        error_prefix(error, "Cannot read '%s'", storage_file_path(file->container.file));
        return false;
    }
    Type row = avro_schema_type(arena, file->row);
    keep_instants(&row, &wanted, file->row);
    file->base.columns = row.fields;
    return true;
}

static FormatFile *open_file(Arena *arena, const FormatContext *context, const FileLayout *layout,
                             StorageFile *storage, Error *error) {
    AvroFile *file = arena_new(arena, AvroFile);
    file->base.unit_count = (storage_file_size(storage) + UNIT_SIZE - 1) / UNIT_SIZE;
    file->base.row_count = -1;
    file->cancel = storage_cancel(context->access);
    bool opened = avro_container_open(arena, storage, &file->container, error) &&
                  read_time_rules(file, layout, error) &&
                  read_columns(arena, file, context, layout, error);
    return opened ? &file->base : NULL;
}

static void *start_unit(Arena *arena, const FormatFile *base, size_t index,
                        const FormatRequest *request, Error *error) {
    const AvroFile *file = (const AvroFile *)base;
    AvroUnit *unit = arena_new(arena, AvroUnit);
    /* Only counting from the start tells a row's position, so then the first unit is the file. */
    size_t end = request->positions ? (index == 0 ? base->unit_count : index) : index + 1;
    *unit = (AvroUnit){
        .file = file,
        .blocks =
            avro_blocks_open(arena, &file->container, index * UNIT_SIZE, end * UNIT_SIZE, error),
        .positions = request->positions,
        .builders = builders_create(arena, &base->columns, request->columns, request->column_count),
        .builder_count = request->column_count,
        .targets = arena_array(arena, Builder *, base->columns.count),
        .scratch = arena_create_child(arena),
    };
    for (size_t i = 0; i < request->column_count; i++) {
        unit->targets[request->columns[i]] = &unit->builders[i];
    }
    return unit->blocks ? unit : NULL;
}

/* False for a time so far off that the arithmetic could overflow. */
static bool adjust_time(const AvroFile *file, const Type *type, Value *value) {
    int64_t limit = value->kind == VALUE_DATE ? INT32_MAX / 2 : INT64_MAX - 4000 * MICROS_PER_DAY;
    if (value->integer > limit || value->integer < -limit) {
        return false;
    }
    if (value->kind == VALUE_DATE && file->is_hybrid_calendar) {
        value->integer = rebase_julian_days((int32_t)value->integer);
    }
    if (value->kind != VALUE_TIMESTAMP) {
        return true;
    }
    if (type->kind == TYPE_DATETIME && !time_zone_is_utc(file->zone)) {
        value->integer += file->has_legacy_zones
                              ? time_zone_legacy_offset(file->zone, value->integer)
                              : time_zone_offset(file->zone, value->integer);
    }
    if (file->is_hybrid_calendar) {
        value->integer = rebase_julian_micros(value->integer);
    }
    return true;
}

static void decode_scalar(AvroUnit *unit, AvroInput *input, const AvroSchema *schema,
                          Builder *builder, size_t row) {
    Value value = avro_read_scalar(input, schema);
    if (value.kind == VALUE_TEXT) {
        value.bytes = builder_fit_text(unit->scratch, &builder->type, value.bytes);
    }
    bool is_time =
        value.kind == VALUE_DATE || value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP;
    if (is_time && !adjust_time(unit->file, &builder->type, &value)) {
        cursor_fail(&input->bytes);
    }
    builder_set(builder, row, &value);
}

static bool decode(AvroUnit *unit, AvroInput *input, const AvroSchema *schema, Builder *builder,
                   size_t row, Error *error);

static bool decode_field(AvroUnit *unit, AvroInput *input, const AvroField *field, Builder *builder,
                         size_t row, Error *error) {
    if (!field->constant.data) {
        return decode(unit, input, field->schema, builder, row, error);
    }
    AvroInput constant = avro_input(field->constant);
    bool decoded = decode(unit, &constant, field->schema, builder, row, error);
    if (constant.bytes.failed) {
        cursor_fail(&input->bytes);
    }
    return decoded;
}

static bool decode_items(AvroUnit *unit, AvroInput *input, const AvroSchema *schema,
                         Builder *builder, size_t row, Error *error) {
    static const AvroSchema key = {.kind = AVRO_STRING};
    bool is_map = schema->kind == AVRO_MAP;
    builder_open_list(builder, row);
    for (uint64_t left = avro_read_count(input); left > 0 && !input->bytes.failed;) {
        size_t item = 0;
        if (!builder_add_item(builder, row, &item, error)) {
            return false;
        }
        if (is_map) {
            decode_scalar(unit, input, &key, builder->children, item);
        }
        if (!decode(unit, input, schema->target, &builder->children[is_map], item, error)) {
            return false;
        }
        left = left > 1 ? left - 1 : avro_read_count(input);
    }
    return true;
}

/* Malformed input fails the cursor, and not the call. */
static bool decode(AvroUnit *unit, AvroInput *input, const AvroSchema *schema, Builder *builder,
                   size_t row, Error *error) {
    if (!builder) {
        avro_skip(input, schema);
        return true;
    }
    schema = avro_read_branch(input, schema);
    if (schema->kind == AVRO_ARRAY || schema->kind == AVRO_MAP) {
        return decode_items(unit, input, schema, builder, row, error);
    }
    if (schema->kind != AVRO_RECORD) {
        decode_scalar(unit, input, schema, builder, row);
    }
    for (size_t i = 0; i < schema->fields.count; i++) {
        if (!decode_field(unit, input, &schema->fields.items[i], &builder->children[i], row,
                          error)) {
            return false;
        }
    }
    return true;
}

static bool decode_row(AvroUnit *unit, size_t row, Error *error) {
    AvroInput *input = &unit->input;
    const AvroSchema *record = avro_read_branch(input, unit->file->row);
    for (size_t i = 0; record->kind == AVRO_NULL && i < unit->builder_count; i++) {
        builder_set_null(&unit->builders[i], row);
    }
    for (size_t i = 0; i < record->fields.count; i++) {
        if (!decode_field(unit, input, &record->fields.items[i], unit->targets[i], row, error)) {
            return false;
        }
    }
    unit->rows_left--;
    return (!input->bytes.failed && (unit->rows_left > 0 || input->bytes.remaining == 0)) ||
           fail(error, ERROR_UNREADABLE_FILE,
                "an Avro block is damaged: it does not hold valid rows of the file's schema");
}

/* Strings are views of the block, so a batch takes rows of one block only. */
static bool next_batch(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    AvroUnit *unit = state;
    if (!cancel_check(unit->file->cancel, error) ||
        (unit->rows_left == 0 &&
         !avro_blocks_next(unit->blocks, &unit->input, &unit->rows_left, error))) {
        return false;
    }
    arena_reset(unit->scratch);
    builders_begin(unit->builders, vectors, unit->builder_count);
    size_t start = unit->input.bytes.remaining;
    for (*count = 0; *count < BATCH_CAPACITY && unit->rows_left > 0 &&
                     start - unit->input.bytes.remaining < BATCH_BYTES;
         ++*count) {
        if (!decode_row(unit, *count, error)) {
            return storage_fail_damaged(unit->file->container.file, error, "%s", error->message);
        }
    }
    format_number_rows(unit->positions, unit->rows_read, *count);
    unit->rows_read += *count;
    return true;
}

const Format avro_format = {
    .name = "Avro",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};
