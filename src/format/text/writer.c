#include "format/text/writer.h"

#include "format/text/charset.h"
#include "format/text/encode.h"
#include "format/text/scalar.h"

#include <string.h>

enum {
    BLOCK_ROWS = 32 * BATCH_CAPACITY,
    MOST_SKIPPED_LINES = 100,
};

typedef struct TextPlan {
    const FileShape *shape;
    TextDialect dialect;
    Slice delimiter;      /* between columns */
    const char *encoding; /* NULL for UTF-8 */
    /* As many lines as readers skip. */
    Slice header;
    Slice footer;
} TextPlan;

typedef struct WrittenText {
    const TextPlan *plan;
    StorageWriter *output;
    uint64_t size;
} WrittenText;

static bool make_skipped_lines(Arena *arena, const TextPlan *plan, const char *key, Slice *lines,
                               Error *error) {
    const char *text = properties_get(&plan->shape->options, key);
    int64_t count = 0;
    if (text && !(slice_to_integer(slice_of(text), &count) && count <= MOST_SKIPPED_LINES)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn supports writing with a %s of at most %d, not '%s'", key,
                    MOST_SKIPPED_LINES, text);
    }
    const Fields *columns = &plan->shape->columns;
    Buffer *names = buffer_create(arena);
    for (int64_t line = 0; line < count; line++) {
        for (size_t i = 0; i < columns->count; i++) {
            buffer_append(names, plan->delimiter.data, i > 0 ? plan->delimiter.length : 0);
            buffer_append_text(names, columns->items[i].name);
        }
        buffer_append_byte(names, '\n');
    }
    *lines = buffer_slice(names);
    return true;
}

static bool check_writable(const TextPlan *plan, Error *error) {
    const FileShape *shape = plan->shape;
    const char *line_end = properties_get(&shape->options, "line.delim");
    if (line_end && strcmp(line_end, "\n") != 0 && strcmp(line_end, "10") != 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn supports writing only lines that end in a newline, as Hive does");
    }
    for (size_t i = 0; plan->dialect.serde == SERDE_OPEN_CSV && i < shape->columns.count; i++) {
        if (type_is_nested(shape->columns.items[i].type)) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "OpenCSV does not support the nested column '%s'",
                        shape->columns.items[i].name);
        }
    }
    return true;
}

static void *begin(Arena *arena, DbConnection *connection, const FileShape *shape,
                   const char **extension, Error *error) {
    (void)connection;
    TextSerde serde = shape->format == &open_csv_writer        ? SERDE_OPEN_CSV
                      : shape->format == &multi_delimit_writer ? SERDE_MULTI_DELIMIT
                                                               : SERDE_LAZY_SIMPLE;
    TextPlan *plan = arena_new(arena, TextPlan);
    plan->shape = shape;
    if (!text_dialect_read(arena, serde, &shape->options, &plan->dialect, error) ||
        !check_writable(plan, error)) {
        return NULL;
    }
    plan->delimiter =
        serde == SERDE_LAZY_SIMPLE ? (Slice){plan->dialect.separators, 1} : plan->dialect.delimiter;
    const char *encoding = properties_get(&shape->options, "serialization.encoding");
    plan->encoding = encoding && !name_equals(encoding, "UTF-8") ? encoding : NULL;
    *extension = serde == SERDE_OPEN_CSV ? ".csv" : ".txt";
    bool fine = (!plan->encoding || charset_open(arena, plan->encoding, error)) &&
                make_skipped_lines(arena, plan, "skip.header.line.count", &plan->header, error) &&
                make_skipped_lines(arena, plan, "skip.footer.line.count", &plan->footer, error);
    return fine ? plan : NULL;
}

typedef struct LineMaker {
    Arena *arena;
    const TextPlan *plan;
    CellEncoder encoder;
} LineMaker;

static bool add_lines(void *context, duckdb_data_chunk batch, Error *error) {
    const LineMaker *maker = context;
    const Fields *columns = &maker->plan->shape->columns;
    CellSource *sources = arena_array(maker->arena, CellSource, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        sources[i] = cell_source(maker->arena, &columns->items[i].type,
                                 duckdb_data_chunk_get_vector(batch, i));
    }
    size_t count = duckdb_data_chunk_get_size(batch);
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < columns->count; i++) {
            if (!cell_encode(&maker->encoder, &sources[i], row, error)) {
                error_prefix(error, "A value of column '%s' cannot be written as text",
                             columns->items[i].name);
                return false;
            }
            buffer_append_slice(maker->encoder.line,
                                i + 1 < columns->count ? maker->plan->delimiter : slice_of("\n"));
        }
    }
    return true;
}

static void *encode(Arena *arena, const void *shared, DbBlock *block, Error *error) {
    const TextPlan *plan = shared;
    LineMaker maker = {
        .arena = arena,
        .plan = plan,
        .encoder = {.shape = plan->shape,
                    .dialect = &plan->dialect,
                    .is_binary_base64 = scalar_flag(
                        &plan->shape->options, "hive.serialization.decode.binary.as.base64", true),
                    .line = buffer_create(arena),
                    .scratch = buffer_create(arena)},
    };
    if (!db_block_visit(block, add_lines, &maker, error)) {
        return NULL;
    }
    if (!plan->encoding) {
        return maker.encoder.line;
    }
    Buffer *encoded = buffer_create(arena);
    return charset_encode(plan->encoding, buffer_slice(maker.encoder.line), encoded, error)
               ? encoded
               : NULL;
}

static bool write_bytes(WrittenText *file, Slice bytes, Error *error) {
    file->size += bytes.length;
    return bytes.length == 0 || storage_write(file->output, bytes, error);
}

static void *open_file(Arena *arena, const void *shared, StorageWriter *output, Error *error) {
    WrittenText *file = arena_new(arena, WrittenText);
    *file = (WrittenText){.plan = shared, .output = output};
    return write_bytes(file, file->plan->header, error) ? file : NULL;
}

static bool append(void *file, void *piece, Error *error) {
    return write_bytes(file, buffer_slice(piece), error);
}

static bool close_file(void *state, Error *error) {
    WrittenText *file = state;
    return write_bytes(file, file->plan->footer, error);
}

static uint64_t size(const void *file) {
    return ((const WrittenText *)file)->size;
}

#define TEXT_METHODS                                                                               \
    .block_rows = BLOCK_ROWS, .begin = begin, .encode = encode, .open = open_file,                 \
    .append = append, .close = close_file, .size = size

const WriterFormat lazy_simple_writer = {.name = "text", TEXT_METHODS};
const WriterFormat multi_delimit_writer = {.name = "multi-delimited text", TEXT_METHODS};
const WriterFormat open_csv_writer = {.name = "OpenCSV", TEXT_METHODS};
