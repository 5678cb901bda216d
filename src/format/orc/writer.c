/* Joins stripes into a file, and ends it with their statistics, the footer and the postscript. */
#include "format/orc/writer.h"

#include "format/orc/write/message.h"
#include "format/orc/write/stripe.h"

#define MAGIC "ORC"

enum {
    STRIPE_ROWS = 122 * BATCH_CAPACITY,
    DEFAULT_ROWS_PER_GROUP = 10000,
    LEAST_ROWS_PER_GROUP = 1000,
    /* The specification has no number for Tarn. Readers give an unknown writer no allowance for
     * another's old faults, and each writer's own versions start at 6. */
    WRITER_ID = 0x5441524E,
    WRITER_VERSION = 6,
    CALENDAR_HYBRID = 1,
    CALENDAR_PROLEPTIC = 2,
};

/* Field numbers. */
enum {
    FOOTER_HEADER_LENGTH = 1,
    FOOTER_CONTENT_LENGTH = 2,
    FOOTER_STRIPES = 3,
    FOOTER_ROW_COUNT = 6,
    FOOTER_STATISTICS = 7,
    FOOTER_ROWS_PER_GROUP = 8,
    FOOTER_WRITER = 9,
    FOOTER_CALENDAR = 11,

    POSTSCRIPT_FOOTER_LENGTH = 1,
    POSTSCRIPT_COMPRESSION = 2,
    POSTSCRIPT_CHUNK_SIZE = 3,
    POSTSCRIPT_VERSION = 4,
    POSTSCRIPT_STATISTICS_LENGTH = 5,
    POSTSCRIPT_WRITER_VERSION = 6,
    POSTSCRIPT_MAGIC = 8000,
};

typedef struct WrittenOrc {
    Arena *arena;
    const OrcPlan *plan;
    StorageWriter *output;
    uint64_t size;
    uint64_t row_count;
    Buffer *stripes; /* as fields of the footer */
    Buffer *stripe_statistics;
    OrcSummary *summaries;
    uint64_t *column_sizes;
} WrittenOrc;

static bool choose_codec(const char *name, OrcPlan *plan, Error *error) {
    /* The first is the default, which every release of Hive reads. */
    static const struct {
        const char *name;
        Codec codec;
        uint32_t number;
    } codecs[] = {
        {"zlib", CODEC_DEFLATE, 1},      {"gzip", CODEC_DEFLATE, 1}, {"snappy", CODEC_SNAPPY, 2},
        {"lz4", CODEC_LZ4, 4},           {"zstd", CODEC_ZSTD, 5},    {"none", CODEC_NONE, 0},
        {"uncompressed", CODEC_NONE, 0},
    };
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (!name || name_equals(name, codecs[i].name)) {
            plan->codec = codecs[i].codec;
            plan->codec_number = codecs[i].number;
            return true;
        }
    }
    return fail(error, ERROR_NOT_SUPPORTED,
                "The table asks for the compression %s; Tarn supports writing ORC with ZLIB, "
                "SNAPPY, LZ4, ZSTD and NONE",
                name);
}

static void *begin(Arena *arena, DbConnection *connection, const FileShape *shape,
                   const char **extension, Error *error) {
    (void)connection;
    if (properties_get(&shape->options, "orc.encrypt")) {
        error_set(error, ERROR_NOT_SUPPORTED, "Tarn does not support the table's orc.encrypt");
        return NULL;
    }
    const char *stride = properties_get(&shape->options, "orc.row.index.stride");
    int64_t rows = 0;
    bool stated = stride && slice_to_integer(slice_of(stride), &rows) &&
                  rows >= LEAST_ROWS_PER_GROUP && rows <= INT32_MAX;
    OrcPlan *plan = arena_new(arena, OrcPlan);
    *plan =
        (OrcPlan){.shape = shape, .rows_per_group = stated ? (size_t)rows : DEFAULT_ROWS_PER_GROUP};
    *extension = ".orc";
    return choose_codec(shape->compression, plan, error) &&
                   orc_plan_types(arena, shape, &plan->nodes, error)
               ? plan
               : NULL;
}

static void *encode(Arena *arena, const void *plan, DbBlock *block, Error *error) {
    return orc_encode_stripe(arena, plan, block, error);
}

static bool write_bytes(WrittenOrc *file, Slice bytes, Error *error) {
    file->size += bytes.length;
    return storage_write(file->output, bytes, error);
}

static void *open_file(Arena *arena, const void *shared, StorageWriter *output, Error *error) {
    const OrcPlan *plan = shared;
    WrittenOrc *file = arena_new(arena, WrittenOrc);
    *file = (WrittenOrc){
        .arena = arena,
        .plan = plan,
        .output = output,
        .stripes = buffer_create(arena),
        .stripe_statistics = buffer_create(arena),
        .summaries = arena_array(arena, OrcSummary, plan->nodes.count),
        .column_sizes = arena_array(arena, uint64_t, plan->nodes.count),
    };
    return write_bytes(file, slice_of(MAGIC), error) ? file : NULL;
}

static bool append(void *state, void *piece, Error *error) {
    WrittenOrc *file = state;
    const OrcWrittenStripe *stripe = piece;
    const uint64_t place[] = {file->size, stripe->index->length, stripe->data->length,
                              stripe->footer->length, stripe->row_count};
    Buffer message = {0};
    for (uint32_t i = 0; i < COUNT_OF(place); i++) {
        message_number(&message, i + 1, place[i]);
    }
    message_nest(file->stripes, FOOTER_STRIPES, &message);
    for (size_t id = 0; id < file->plan->nodes.count; id++) {
        orc_summary_append(&stripe->summaries[id], &file->plan->nodes.items[id], &message, 1);
        orc_summary_merge(file->arena, &file->summaries[id], &stripe->summaries[id]);
        file->column_sizes[id] += stripe->sizes[id];
    }
    message_nest(file->stripe_statistics, 1, &message);
    file->row_count += stripe->row_count;
    return write_bytes(file, buffer_slice(stripe->index), error) &&
           write_bytes(file, buffer_slice(stripe->data), error) &&
           write_bytes(file, buffer_slice(stripe->footer), error);
}

static Slice make_footer(const WrittenOrc *file) {
    const OrcPlan *plan = file->plan;
    Buffer *footer = buffer_create(file->arena);
    message_number(footer, FOOTER_HEADER_LENGTH, strlen(MAGIC));
    message_number(footer, FOOTER_CONTENT_LENGTH, file->size);
    buffer_append_slice(footer, buffer_slice(file->stripes));
    orc_append_types(file->arena, plan->shape, &plan->nodes, footer);
    message_number(footer, FOOTER_ROW_COUNT, file->row_count);
    for (size_t id = 0; id < plan->nodes.count; id++) {
        orc_summary_append(&file->summaries[id], &plan->nodes.items[id], footer, FOOTER_STATISTICS);
    }
    message_number(footer, FOOTER_ROWS_PER_GROUP, plan->rows_per_group);
    message_number(footer, FOOTER_WRITER, WRITER_ID);
    /* Iceberg's days are proleptic too, but its library says hybrid, and shifts any other's. */
    message_number(footer, FOOTER_CALENDAR,
                   plan->shape->iceberg ? CALENDAR_HYBRID : CALENDAR_PROLEPTIC);
    return buffer_slice(footer);
}

static bool close_file(void *state, Error *error) {
    WrittenOrc *file = state;
    Compressor *compressor = compressor_create(file->arena, file->plan->codec);
    Buffer *tail = buffer_create(file->arena);
    orc_store_bytes(compressor, buffer_slice(file->stripe_statistics), tail);
    size_t statistics_length = tail->length;
    orc_store_bytes(compressor, make_footer(file), tail);
    size_t postscript_start = tail->length;
    message_number(tail, POSTSCRIPT_FOOTER_LENGTH, postscript_start - statistics_length);
    message_number(tail, POSTSCRIPT_COMPRESSION, file->plan->codec_number);
    message_number(tail, POSTSCRIPT_CHUNK_SIZE, ORC_CHUNK_SIZE);
    message_bytes(tail, POSTSCRIPT_VERSION, (Slice){(const char[]){0, 12}, 2});
    message_number(tail, POSTSCRIPT_STATISTICS_LENGTH, statistics_length);
    message_number(tail, POSTSCRIPT_WRITER_VERSION, WRITER_VERSION);
    message_bytes(tail, POSTSCRIPT_MAGIC, slice_of(MAGIC));
    buffer_append_byte(tail, (uint8_t)(tail->length - postscript_start));
    return write_bytes(file, buffer_slice(tail), error);
}

static uint64_t size(const void *file) {
    return ((const WrittenOrc *)file)->size;
}

static uint64_t column_size(const void *state, const TextList *path) {
    const WrittenOrc *file = state;
    size_t id = 0;
    for (size_t i = 0; i < path->count; i++) {
        const OrcNode *node = &file->plan->nodes.items[id];
        const Fields *fields = &node->field->type.fields;
        id = node->children.items[fields_find(fields, path->items[i]) - fields->items];
    }
    return file->column_sizes[id];
}

const WriterFormat orc_writer = {
    .name = "ORC",
    .block_rows = STRIPE_ROWS,
    .stored_sql = orc_stored_sql,
    .begin = begin,
    .encode = encode,
    .open = open_file,
    .append = append,
    .close = close_file,
    .size = size,
    .column_size = column_size,
};
