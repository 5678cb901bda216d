/* Data files, and MaxCompute's stream of records. An input's first byte chooses how it is read. */
#include "fuzz.h"

#include "format/avro/avro.h"
#include "format/json/json.h"
#include "format/orc/orc.h"
#include "format/text/records.h"
#include "format/text/text.h"
#include "table/odps/records.h"

enum {
    /* A few bytes may stand for any number of rows. */
    MOST_UNITS = 4,
    MOST_BATCHES = 4,
};

static uint8_t take_choice(Slice *input) {
    Cursor cursor = cursor_over(*input);
    uint8_t choice = cursor_byte(&cursor);
    *input = cursor_take(&cursor, cursor.remaining);
    return choice;
}

static duckdb_vector *emptied_vectors(Arena *arena, duckdb_data_chunk batch, size_t count) {
    duckdb_vector *vectors = arena_array(arena, duckdb_vector, count);
    duckdb_data_chunk_reset(batch);
    for (size_t i = 0; i < count; i++) {
        vectors[i] = duckdb_data_chunk_get_vector(batch, i);
    }
    return vectors;
}

/* Has statistics, bloom filters and row indexes read. */
static const Predicate *some_predicate(Arena *arena, const Fields *columns, size_t index) {
    Value wanted = {.kind = value_kind_of(columns->items[index].type)};
    if (wanted.kind != VALUE_INTEGER && wanted.kind != VALUE_TEXT) {
        return predicate_leaf(arena, PREDICATE_IS_NOT_NULL, index, NULL, 0);
    }
    wanted = wanted.kind == VALUE_TEXT ? value_text("s25") : value_integer(25);
    return predicate_leaf(arena, PREDICATE_IN, index, &wanted, 1);
}

static bool read_unit(Arena *arena, const Format *format, const FormatFile *file, size_t unit,
                      bool filtered, Error *error) {
    Fields columns = {0};
    size_t *indexes = arena_array(arena, size_t, file->columns.count);
    for (size_t i = 0; i < file->columns.count; i++) {
        if (type_is_supported(file->columns.items[i].type)) {
            indexes[columns.count] = i;
            vector_push(arena, &columns, file->columns.items[i]);
            if (format->bounds) {
                format->bounds(file, i);
            }
        }
    }
    if (columns.count == 0) {
        return true;
    }
    FormatRequest request = {
        .columns = indexes,
        .column_count = columns.count,
        .predicate = filtered ? some_predicate(arena, &file->columns, indexes[0]) : NULL,
        .filters = arena_array(arena, const DbFilter *, columns.count),
    };
    void *state = format->start(arena, file, unit, &request, error);
    duckdb_data_chunk batch = batch_create(arena, columns.items, columns.count);
    for (size_t count = 1, i = 0; state && count > 0 && i < MOST_BATCHES; i++) {
        if (!format->next(state, emptied_vectors(arena, batch, columns.count), &count, error)) {
            return false;
        }
        fuzz_inspect(batch, &columns, count);
    }
    return state;
}

static bool read_file(Arena *arena, FileLayout layout, Slice bytes, const char *ending,
                      bool filtered, Error *error) {
    if (bytes.length == 0) {
        return fail(error, ERROR_UNREADABLE_FILE, "No format is given an empty file");
    }
    FormatContext *context = arena_new(arena, FormatContext);
    *context = fuzz_context(arena);
    layout.columns = fuzz_columns(arena);
    /* Spark's CSV has no nested columns. */
    while (layout.format == &spark_csv_format && layout.columns.count > 0 &&
           type_is_nested(layout.columns.items[layout.columns.count - 1].type)) {
        layout.columns.count--;
    }
    StorageFile *stored =
        storage_open(context->access, arena, fuzz_file(arena, bytes, ending), error);
    fuzz_require(stored, error->message);
    const FormatFile *file = layout.format->open(
        arena, context, arena_copy(arena, &layout, sizeof layout), stored, error);
    bool read = file != NULL;
    for (size_t unit = 0; read && unit < MINIMUM(file->unit_count, MOST_UNITS); unit++) {
        read = read_unit(arena, layout.format, file, unit, filtered, error);
    }
    return read;
}

bool fuzz_orc(Arena *arena, Slice input, Error *error) {
    uint8_t choice = take_choice(&input);
    FileLayout layout = {.format = &orc_format, .is_iceberg = choice & 1};
    return read_file(arena, layout, input, "", choice & 2, error);
}

bool fuzz_avro(Arena *arena, Slice input, Error *error) {
    FileLayout layout = {.format = &avro_format, .is_iceberg = take_choice(&input) & 1};
    return read_file(arena, layout, input, "", false, error);
}

static bool give_few_bytes(void *context, Slice *piece, Error *error) {
    (void)error;
    Cursor *rest = context;
    *piece = cursor_take(rest, MINIMUM(rest->remaining, 7));
    return true;
}

/* As LOAD DATA reads a spreadsheet's CSV. */
static bool read_records(Arena *arena, Slice input, const char *character_set, Error *error) {
    TextLayout layout = {
        .character_set = character_set,
        .field_terminator = slice_of(","),
        .enclosure = slice_of("\""),
        .escape = slice_of("\\"),
        .line_terminator = slice_of("\n"),
    };
    Cursor rest = cursor_over(input);
    RecordReader *reader = record_reader_open(arena, &layout, give_few_bytes, &rest, error);
    Record record = {.fields.count = 1};
    bool read = reader != NULL;
    while (read && record.fields.count > 0) {
        read = record_reader_next(reader, arena, &record, error);
    }
    return read;
}

/* The low three bits choose the format and the next three the codec. Pairs of pieces before the
 * last are the table's properties. */
bool fuzz_text(Arena *arena, Slice input, Error *error) {
    static const Format *const formats[] = {&lazy_simple_format, &multi_delimit_format,
                                            &open_csv_format,    &spark_csv_format,
                                            &json_format,        &spark_json_format};
    static const char *const endings[] = {"",     ".gz",     ".deflate", ".bz2",
                                          ".zst", ".snappy", ".lz4",     ""};
    uint8_t choice = take_choice(&input);
    if (choice % 8 >= COUNT_OF(formats)) {
        return read_records(arena, input, choice % 2 ? "gbk" : NULL, error);
    }
    FileLayout layout = {.format = formats[choice % 8]};
    Slice piece = fuzz_take_piece(arena, &input);
    for (; input.length > 0; piece = fuzz_take_piece(arena, &input)) {
        properties_set(arena, &layout.options, arena_slice_text(arena, piece),
                       arena_slice_text(arena, fuzz_take_piece(arena, &input)));
    }
    return read_file(arena, layout, piece, endings[choice / 8 % 8], false, error);
}

static void release_tally(void *decoder) {
    buffer_release(&((RecordDecoder *)decoder)->tally.summed);
}

bool fuzz_tunnel(Arena *arena, Slice input, Error *error) {
    RecordDecoder *decoder = arena_new(arena, RecordDecoder);
    Fields columns = fuzz_columns(arena);
    size_t *indexes = arena_array(arena, size_t, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        indexes[i] = i;
    }
    *decoder = (RecordDecoder){
        .sources = columns,
        .builders = builders_create(arena, &columns, indexes, columns.count),
        .scratch = arena_create_child(arena),
    };
    arena_defer(arena, release_tally, decoder);
    record_decoder_prepare(decoder, arena);
    duckdb_data_chunk batch = batch_create(arena, columns.items, columns.count);
    builders_begin(decoder->builders, emptied_vectors(arena, batch, columns.count), columns.count);
    RecordStatus status = RECORD_READ;
    size_t count = 0;
    while (status == RECORD_READ && count < BATCH_CAPACITY) {
        status = record_decode(decoder, &input, count, error);
        count += status == RECORD_READ;
    }
    if (status == RECORD_INCOMPLETE) {
        return fail(error, ERROR_ODPS, "The stream ends too soon");
    }
    if (status != RECORD_FAILED) {
        fuzz_inspect(batch, &columns, count);
    }
    return status != RECORD_FAILED;
}
