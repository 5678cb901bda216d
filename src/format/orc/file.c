/* Reads and checks the tail of an ORC file: its postscript and footer. */
#include "format/orc/file.h"

#include <inttypes.h>

enum {
    MAGIC_SIZE = 3,
    USUAL_TAIL_SIZE = 16 * 1024,
    DEFAULT_BLOCK_SIZE = 256 * 1024,
    LARGEST_BLOCK_SIZE = 64 * 1024 * 1024,
    CALENDAR_HYBRID = 1,
    CALENDAR_PROLEPTIC = 2,
};

/* By their numbers in a postscript. */
static const struct {
    Codec codec;
    const char *refused;
} compressions[] = {
    {.codec = CODEC_NONE}, {.codec = CODEC_DEFLATE}, {.codec = CODEC_SNAPPY}, {.refused = "LZO"},
    {.codec = CODEC_LZ4},  {.codec = CODEC_ZSTD},    {.refused = "Brotli"},
};

static OrcSource source_of(StorageFile *file, const Orc__Postscript *postscript) {
    return (OrcSource){.file = file,
                       .codec = compressions[postscript->compression].codec,
                       .block_size =
                           postscript->block_size ? postscript->block_size : DEFAULT_BLOCK_SIZE};
}

static bool check_postscript(const StorageFile *file, const Orc__Postscript *postscript,
                             Error *error) {
    const char *path = storage_file_path(file);
    if (postscript->n_version > 0) {
        uint32_t major = postscript->version[0];
        uint32_t minor = postscript->n_version > 1 ? postscript->version[1] : 0;
        if (major != 0 || (minor != 11 && minor != 12)) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "File '%s' has the unreleased ORC version %u.%u, which Tarn does not read; "
                        "rewrite it as version 0.12",
                        path, major, minor);
        }
    }
    if (postscript->compression >= COUNT_OF(compressions)) {
        return storage_fail_damaged(file, error, "it names the unknown ORC compression %u",
                                    postscript->compression);
    }
    if (compressions[postscript->compression].refused) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "ORC file '%s' is compressed with %s, which Tarn does not read; rewrite it "
                    "with zlib, Snappy, LZ4 or zstd",
                    path, compressions[postscript->compression].refused);
    }
    return postscript->block_size <= LARGEST_BLOCK_SIZE ||
           storage_fail_damaged(file, error, "its ORC block size is over the limit of %d bytes",
                                LARGEST_BLOCK_SIZE);
}

/* A tail as it is read, from the back. */
typedef struct TailReader {
    StorageFile *file;
    Arena *scratch;
    Slice last_bytes;
    uint64_t unread; /* where the part last taken begins */
} TailReader;

static bool take_extent(TailReader *reader, uint64_t length, OrcExtent *extent) {
    if (reader->unread < MAGIC_SIZE || length > reader->unread - MAGIC_SIZE) {
        return false;
    }
    reader->unread -= length;
    *extent = (OrcExtent){.offset = reader->unread, .length = length};
    return true;
}

static OrcStream *tail_stream(const TailReader *reader, OrcSource source, OrcExtent extent) {
    OrcStream *stream = orc_stream_create(reader->scratch, source, extent);
    stream->window = reader->last_bytes;
    stream->window_offset = storage_file_size(reader->file) - reader->last_bytes.length;
    return stream;
}

static bool read_postscript(TailReader *reader, Arena *arena, OrcTail *tail, Error *error) {
    const Orc__Postscript *postscript = NULL;
    OrcExtent extent = {0};
    if (take_extent(reader, (uint8_t)reader->last_bytes.data[reader->last_bytes.length - 1],
                    &extent)) {
        OrcStream *stream = tail_stream(reader, (OrcSource){.file = reader->file}, extent);
        postscript = orc_stream_parse(stream, arena, &orc__postscript__descriptor, "postscript",
                                      &(Error){0});
    }
    tail->postscript = postscript;
    if (postscript && slice_is(orc_slice(postscript->magic), "ORC")) {
        return check_postscript(reader->file, postscript, error);
    }
    Slice head = {0};
    if (!storage_read_slice(reader->file, reader->scratch, 0,
                            MINIMUM(MAGIC_SIZE, storage_file_size(reader->file)), &head, error)) {
        return false;
    }
    if (!slice_is(head, "ORC")) {
        storage_fail_damaged(reader->file, error, "it is not an ORC file");
        return false;
    }
    /* Hive 0.11 marked only the head of a file. */
    if (postscript && !postscript->has_magic && postscript->footer_length > 0 &&
        check_postscript(reader->file, postscript, &(Error){0})) {
        return true;
    }
    storage_fail_damaged(reader->file, error,
                         "it has no ORC postscript: it is cut short, or still being written");
    return false;
}

static bool take_length(uint64_t *room, uint64_t length) {
    return !__builtin_sub_overflow(*room, length, room);
}

/* Stripes must lie in order before the tail, and hold the rows that the footer counts. */
static bool check_stripes(const TailReader *reader, OrcTail *tail, Error *error) {
    const Orc__Footer *footer = tail->footer;
    int64_t row_count = 0;
    uint64_t previous_end = 0;
    for (size_t i = 0; i < footer->n_stripes; i++) {
        const Orc__StripePlace *stripe = footer->stripes[i];
        uint64_t room = reader->unread;
        if (stripe->offset < previous_end || !take_length(&room, stripe->offset) ||
            !take_length(&room, stripe->index_length) || !take_length(&room, stripe->data_length) ||
            !take_length(&room, stripe->footer_length) ||
            __builtin_add_overflow(row_count, stripe->row_count, &row_count)) {
            return storage_fail_damaged(reader->file, error,
                                        "ORC stripe %zu is not where the footer says", i);
        }
        previous_end = reader->unread - room;
    }
    tail->row_count = (uint64_t)row_count;
    return !footer->has_row_count || tail->row_count == footer->row_count ||
           storage_fail_damaged(reader->file, error,
                                "its ORC stripes hold %" PRId64 " rows, not %" PRIu64, row_count,
                                footer->row_count);
}

static bool read_tail(TailReader *reader, Arena *arena, OrcTail *tail, Error *error) {
    uint64_t size = storage_file_size(reader->file);
    uint64_t guess = MINIMUM(size, USUAL_TAIL_SIZE);
    if (!storage_read_slice(reader->file, reader->scratch, size - guess, guess, &reader->last_bytes,
                            error) ||
        !read_postscript(reader, arena, tail, error)) {
        return false;
    }
    OrcExtent extent = {0};
    if (!take_extent(reader, tail->postscript->footer_length, &extent) ||
        !take_extent(reader, tail->postscript->statistics_length, &tail->stripe_statistics)) {
        return storage_fail_damaged(reader->file, error, "its ORC tail is longer than the file");
    }
    OrcStream *stream = tail_stream(reader, source_of(reader->file, tail->postscript), extent);
    const Orc__Footer *footer =
        orc_stream_parse(stream, arena, &orc__footer__descriptor, "footer", error);
    if (!footer) {
        return false;
    }
    if (footer->has_encryption) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "ORC file '%s' uses column encryption, which Tarn does not read",
                    storage_file_path(reader->file));
    }
    tail->footer = footer;
    /* Before files named their calendar, only the Java library used the hybrid one. */
    tail->is_hybrid = footer->calendar == CALENDAR_HYBRID ||
                      (footer->calendar != CALENDAR_PROLEPTIC && footer->writer == ORC_WRITER_JAVA);
    return check_stripes(reader, tail, error) && orc_read_schema(arena, reader->file, tail, error);
}

static const void *decode_tail(void *context, StorageFile *file, Arena *arena, size_t *extra_bytes,
                               Error *error) {
    (void)context;
    (void)extra_bytes;
    OrcTail *tail = arena_new(arena, OrcTail);
    TailReader reader = {
        .file = file, .scratch = arena_create(), .unread = storage_file_size(file) - 1};
    bool done = read_tail(&reader, arena, tail, error);
    arena_destroy(reader.scratch);
    return done ? tail : NULL;
}

FormatFile *orc_open(Arena *arena, const FormatContext *context, const FileLayout *layout,
                     StorageFile *storage_file, Error *error) {
    (void)context;
    const OrcTail *tail = storage_cached(storage_file, arena, decode_tail, NULL, error);
    if (!tail) {
        return NULL;
    }
    if (layout->is_iceberg) {
        /* Its writers store proleptic days, under a footer that says otherwise. */
        OrcTail *proleptic = arena_copy(arena, tail, sizeof *tail);
        proleptic->is_hybrid = false;
        tail = proleptic;
    }
    OrcFile *file = arena_new(arena, OrcFile);
    *file = (OrcFile){.base = {.columns = tail->columns,
                               .unit_count = tail->footer->n_stripes,
                               .row_count = (int64_t)tail->row_count},
                      .source = source_of(storage_file, tail->postscript),
                      .tail = tail,
                      .default_zone = layout->zone ? layout->zone : time_zone_utc()};
    return &file->base;
}
