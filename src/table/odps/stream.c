/* Reads one range of a download's rows. Each row has passed its own checksum before it is handed
 * on, so a broken stream can resume at the next. */
#include "table/odps/records.h"
#include "table/odps/tunnel.h"

#include <inttypes.h>

enum {
    /* A batch's strings are views of the bytes at hand, so it ends when those do. */
    LOW_WATER = 256 * 1024,
    HIGH_WATER = 1024 * 1024,
    LARGEST_RECORD = 512 * 1024 * 1024,
    BREAKS_WITHOUT_PROGRESS = 4,
};

typedef struct Range {
    const OdpsFile *file;
    const Cancel *cancel;
    const char *columns; /* their names in MaxCompute, in its order */
    size_t *outputs;     /* for each of those, its place in the request */
    duckdb_vector *vectors;
    RecordDecoder decoder;
    uint64_t next_row;
    uint64_t end_row;
    bool is_done;
    _Atomic uint64_t *bytes_received;
    unsigned breaks; /* since the last row */

    Arena *connection; /* holds the next three */
    HttpStream *stream;
    Decompressor *decompressor;
    Slice compressed;
    bool is_exhausted;
    Error breakage; /* why, if it is known */
    Buffer *bytes;
    Slice unread; /* within them */
} Range;

static void release_range(void *range) {
    buffer_release(&((Range *)range)->decoder.tally.summed);
}

static void *start_range(Arena *arena, const FormatFile *base, size_t unit,
                         const FormatRequest *request, Error *error) {
    (void)error;
    const OdpsFile *file = (const OdpsFile *)base;
    size_t count = request->column_count;
    Range *range = arena_new(arena, Range);
    *range = (Range){
        .file = file,
        .cancel = storage_cancel(file->table->table.context.files.access),
        .outputs = arena_array(arena, size_t, count),
        .vectors = arena_array(arena, duckdb_vector, count),
        .decoder.scratch = arena_create_child(arena),
        .next_row = unit * file->unit_rows,
        .end_row = MINIMUM((unit + 1) * file->unit_rows, (uint64_t)base->row_count),
        .connection = arena_create_child(arena),
        .bytes = buffer_create(arena),
        .bytes_received = request->bytes_received,
    };
    arena_defer(arena, release_range, range);
    size_t *columns = arena_array(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t rank = 0;
        for (size_t other = 0; other < count; other++) {
            rank += file->places[request->columns[other]] < file->places[request->columns[i]];
        }
        range->outputs[rank] = i;
        columns[rank] = request->columns[i];
    }
    Buffer names = {0};
    for (size_t i = 0; i < count; i++) {
        const OdpsColumn *column = &file->table->columns.items[columns[i]];
        buffer_printf(&names, "%s%s", i > 0 ? "," : "", column->source);
        vector_push(arena, &range->decoder.sources,
                    (Field){.name = column->field.name, .type = file->types[columns[i]]});
    }
    range->columns = buffer_finish(&names, arena);
    range->decoder.builders = builders_create(arena, &base->columns, columns, count);
    record_decoder_prepare(&range->decoder, arena);
    return range;
}

static bool open_stream(Range *range, Error *error) {
    const OdpsFile *file = range->file;
    Arena *arena = range->connection;
    arena_reset(arena);
    range->is_exhausted = false;
    range->breakage = (Error){0};
    range->compressed = range->unread = (Slice){"", 0};
    range->decoder.tally = (RecordTally){.summed = range->decoder.tally.summed};
    OdpsRequest request = tunnel_request(file->table, arena, file->partition);
    properties_set(arena, &request.query, "data", "");
    properties_set(arena, &request.query, "downloadid", file->session);
    properties_set(arena, &request.query, "columns", range->columns);
    properties_set(arena, &request.query, "rowrange",
                   arena_printf(arena, "(%" PRIu64 ",%" PRIu64 ")", range->next_row,
                                range->end_row - range->next_row));
    OdpsReply reply = {0};
    range->stream = odps_open(file->table->client, arena, &request, &reply, error);
    const char *encoding = properties_get(&reply.http.headers, "content-encoding");
    Codec codec = CODEC_NONE;
    if (range->stream && !odps_codec_of(encoding, &codec)) {
        return fail(error, ERROR_ODPS, "MaxCompute sent the unknown encoding '%s'", encoding);
    }
    range->decompressor = codec == CODEC_NONE ? NULL : decompressor_create(arena, codec);
    return range->stream != NULL;
}

static bool take_piece(Range *range, Error *error) {
    size_t before = range->bytes->length;
    if (!range->decompressor) {
        buffer_append_slice(range->bytes, range->compressed);
        range->compressed.length = 0;
    } else if (!decompressor_step(range->decompressor, &range->compressed, range->bytes, LOW_WATER,
                                  error)) {
        return fail(error, ERROR_ODPS, "the download is damaged: %s", error->message);
    }
    if (range->bytes->length == before && range->compressed.length == 0) {
        range->is_exhausted = !http_read(range->stream, &range->compressed, &range->breakage) ||
                              range->compressed.length == 0;
        if (range->bytes_received && !range->is_exhausted) {
            *range->bytes_received += range->compressed.length;
        }
    }
    return cancel_check(range->cancel, error);
}

static bool fill(Range *range, size_t wanted, Error *error) {
    Buffer *bytes = range->bytes;
    if (range->unread.length > 0) {
        memmove(bytes->data, range->unread.data, range->unread.length);
    }
    bytes->length = range->unread.length;
    bool ok = true;
    while (ok && !range->is_exhausted && bytes->length < wanted) {
        ok = take_piece(range, error);
    }
    range->unread = buffer_slice(bytes);
    return ok;
}

/* After a record of which only a part is at hand. */
static bool get_more(Range *range, Error *error) {
    if (!range->is_exhausted) {
        return range->unread.length < LARGEST_RECORD
                   ? fill(range, 2 * range->unread.length + HIGH_WATER, error)
                   : fail(error, ERROR_ODPS,
                          "the download is damaged, or has a row of over 512 MB");
    }
    if (++range->breaks > BREAKS_WITHOUT_PROGRESS) {
        return fail(error, ERROR_ODPS, "the download keeps breaking off at row %" PRIu64 ": %s",
                    range->next_row,
                    range->breakage.code ? range->breakage.message : "it ends without its trailer");
    }
    /* A lost trailer loses nothing once every row is in: resuming forgoes one anyway. */
    range->is_done = range->next_row == range->end_row;
    return range->is_done ||
           (http_back_off(range->cancel, range->breaks, error) && open_stream(range, error));
}

static RecordStatus decode_rows(Range *range, size_t *count, Error *error) {
    arena_reset(range->decoder.scratch);
    builders_begin(range->decoder.builders, range->vectors, range->decoder.sources.count);
    RecordStatus status = RECORD_READ;
    while (status == RECORD_READ && *count < BATCH_CAPACITY) {
        status = record_decode(&range->decoder, &range->unread, *count, error);
        *count += status == RECORD_READ;
    }
    range->next_row += *count;
    range->breaks = *count > 0 ? 0 : range->breaks;
    range->is_done = status == RECORD_STREAM_ENDED;
    if (range->next_row > range->end_row || (range->is_done && range->next_row < range->end_row)) {
        error_set(error, ERROR_ODPS,
                  "the download has other rows than were asked for: it reached row %" PRIu64
                  ", not %" PRIu64,
                  range->next_row, range->end_row);
        return RECORD_FAILED;
    }
    return status;
}

static bool next_rows(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    Range *range = state;
    for (size_t i = 0; i < range->decoder.sources.count; i++) {
        range->vectors[i] = vectors[range->outputs[i]];
    }
    *count = 0;
    bool ok = (range->stream || open_stream(range, error)) &&
              (range->unread.length >= LOW_WATER || fill(range, HIGH_WATER, error));
    while (ok && *count == 0 && !range->is_done) {
        RecordStatus status = decode_rows(range, count, error);
        ok = status != RECORD_FAILED &&
             (*count > 0 || status != RECORD_INCOMPLETE || get_more(range, error));
    }
    if (!ok) {
        error_prefix(error, "Cannot read %s", range->file->label);
    }
    return ok;
}

const Format odps_format = {.name = "MaxCompute", .start = start_range, .next = next_rows};
