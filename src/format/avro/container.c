#include "format/avro/container.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

enum {
    MARKER_SIZE = 16,
    CHECKSUM_SIZE = 4,
    /* A block's row count and size, at their longest. */
    BLOCK_HEADER_SIZE = 20,
    WINDOW_SIZE = 128 * 1024,
    HEADER_LIMIT = 32 * 1024 * 1024,
    BLOCK_LIMIT = 256 * 1024 * 1024,
};

struct AvroBlocks {
    const AvroContainer *container;
    uint64_t offset; /* of the next block */
    uint64_t end;
    /* Stored bytes, read ahead because blocks may be tiny. */
    Buffer *window;
    uint64_t window_start;
    Buffer *decompressed;
};

/* False if the header goes on past these bytes, or is malformed. */
static bool parse_header(Arena *arena, Slice bytes, AvroContainer *container) {
    AvroInput input = avro_input(bytes);
    cursor_take(&input.bytes, 4);
    container->metadata = (Properties){0};
    for (uint64_t left = avro_read_count(&input); left > 0 && !input.bytes.failed;) {
        Property entry = {.key = arena_slice_text(arena, avro_read_bytes(&input))};
        entry.value = arena_slice_text(arena, avro_read_bytes(&input));
        if (entry.key[0]) {
            vector_push(arena, &container->metadata, entry);
        }
        left = left > 1 ? left - 1 : avro_read_count(&input);
    }
    container->marker = cursor_take(&input.bytes, MARKER_SIZE);
    container->data_start = bytes.length - input.bytes.remaining;
    return !input.bytes.failed;
}

static bool read_header(Arena *arena, AvroContainer *container, Error *error) {
    StorageFile *file = container->file;
    uint64_t file_size = storage_file_size(file);
    for (uint64_t size = HEADER_LIMIT >> 12; size <= HEADER_LIMIT; size <<= 4) {
        Slice bytes = {0};
        if (!storage_read_slice(file, arena, 0, MINIMUM(size, file_size), &bytes, error)) {
            return false;
        }
        if (!slice_is((Slice){bytes.data, MINIMUM(bytes.length, 4)}, "Obj\x01")) {
            return storage_fail_damaged(file, error, "it is not an Avro container file");
        }
        if (parse_header(arena, bytes, container)) {
            return true;
        }
        if (size >= file_size) {
            break;
        }
    }
    return storage_fail_damaged(file, error, "its Avro header is truncated or damaged");
}

static bool choose_codec(AvroContainer *container, Error *error) {
    static const struct {
        const char *name;
        Codec codec;
    } codecs[] = {
        {"null", CODEC_NONE},   {"deflate", CODEC_DEFLATE}, {"snappy", CODEC_SNAPPY},
        {"bzip2", CODEC_BZIP2}, {"zstandard", CODEC_ZSTD},
    };
    const char *name = properties_get(&container->metadata, "avro.codec");
    name = name ? name : "null";
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (strcmp(name, codecs[i].name) == 0) {
            container->codec = codecs[i].codec;
            return true;
        }
    }
    return fail(error, ERROR_NOT_SUPPORTED,
                "'%s' uses the Avro codec '%.*s', which Tarn does not support; rewrite it with "
                "deflate, snappy, bzip2 or zstandard",
                storage_file_path(container->file), (int)utf8_valid_length(slice_of(name)), name);
}

bool avro_container_open(Arena *arena, StorageFile *file, AvroContainer *container, Error *error) {
    *container = (AvroContainer){.file = file};
    if (!read_header(arena, container, error) || !choose_codec(container, error)) {
        return false;
    }
    const char *schema = properties_get(&container->metadata, "avro.schema");
    if (!schema) {
        return storage_fail_damaged(file, error, "its Avro header has no schema");
    }
    container->schema = avro_schema_parse(arena, slice_of(schema), error);
    return container->schema || storage_fail_damaged(file, error, "%s", error->message);
}

/* Gives `size` bytes, or as many as the file has left. */
static bool view(AvroBlocks *blocks, uint64_t offset, size_t size, Slice *bytes, Error *error) {
    StorageFile *file = blocks->container->file;
    Buffer *window = blocks->window;
    uint64_t left = storage_file_size(file) - offset;
    size = MINIMUM(size, left);
    if (offset < blocks->window_start || offset + size > blocks->window_start + window->length) {
        size_t length = MINIMUM(size + WINDOW_SIZE, left);
        window->length = 0;
        if (!storage_read(file, offset, buffer_reserve(window, length), length, error)) {
            return false;
        }
        window->length = length;
        blocks->window_start = offset;
    }
    *bytes = (Slice){window->data + (offset - blocks->window_start), size};
    return true;
}

/* A damaged marker is passed over here, and found by whoever reads the block before it. */
static bool find_first_block(AvroBlocks *blocks, Error *error) {
    Slice marker = blocks->container->marker;
    for (; blocks->offset < blocks->end; blocks->offset += WINDOW_SIZE) {
        Slice bytes = {0};
        if (!view(blocks, blocks->offset - MARKER_SIZE, WINDOW_SIZE + MARKER_SIZE, &bytes, error)) {
            return false;
        }
        const char *found = memmem(bytes.data, bytes.length, marker.data, marker.length);
        if (found) {
            blocks->offset += (uint64_t)(found - bytes.data);
            break;
        }
    }
    return true;
}

AvroBlocks *avro_blocks_open(Arena *arena, const AvroContainer *container, uint64_t start,
                             uint64_t end, Error *error) {
    AvroBlocks *blocks = arena_new(arena, AvroBlocks);
    *blocks = (AvroBlocks){
        .container = container,
        .offset = MAXIMUM(start, container->data_start),
        .end = MINIMUM(end, storage_file_size(container->file)),
        .window = buffer_create(arena),
        .decompressed = buffer_create(arena),
    };
    return find_first_block(blocks, error) ? blocks : NULL;
}

/* Python's writers leave part of a zlib checksum after the data, and Java ignores it. */
static bool inflate_block(Slice stored, Buffer *output, Error *error) {
    size_t room = MAXIMUM(output->capacity / 2, 4 * stored.length + 1024);
    /* Deflate expands by 1032 at most. */
    size_t most = MINIMUM(stored.length * 1032 + 1024, BLOCK_LIMIT);
    for (;; room *= 4) {
        room = MINIMUM(room, most);
        size_t length = 0;
        Error failure = {0};
        if (decompress_block(CODEC_DEFLATE, stored, buffer_reserve(output, room), room, &length,
                             &failure)) {
            output->length = length;
            return true;
        }
        if (room == most) {
            *error = failure;
            return false;
        }
    }
}

static bool decompress(Codec codec, Slice stored, Buffer *output, Error *error) {
    output->length = 0;
    if (codec == CODEC_DEFLATE) {
        return inflate_block(stored, output, error);
    }
    if (codec != CODEC_SNAPPY) {
        return decompress_all(codec, stored, BLOCK_LIMIT, output, error);
    }
    Cursor cursor = cursor_over(stored);
    Slice data = cursor_take(&cursor, stored.length - CHECKSUM_SIZE);
    return decompress_all(codec, data, BLOCK_LIMIT, output, error) &&
           (libdeflate_crc32(0, output->data, output->length) ==
                cursor_big_endian(&cursor, CHECKSUM_SIZE) ||
            fail(error, ERROR_UNREADABLE_FILE, "a block's checksum is wrong"));
}

static bool fail_block(const AvroBlocks *blocks, Error *error) {
    return storage_fail_damaged(blocks->container->file, error,
                                "the Avro block at byte %" PRIu64
                                " is truncated, damaged or larger than %d MiB",
                                blocks->offset, BLOCK_LIMIT >> 20);
}

static bool read_block(AvroBlocks *blocks, AvroInput *rows, uint64_t *row_count, Error *error) {
    const AvroContainer *container = blocks->container;
    Slice bytes = {0};
    if (!view(blocks, blocks->offset, BLOCK_HEADER_SIZE, &bytes, error)) {
        return false;
    }
    Cursor cursor = cursor_over(bytes);
    *row_count = (uint64_t)cursor_zigzag(&cursor);
    uint64_t size = (uint64_t)cursor_zigzag(&cursor);
    uint64_t start = blocks->offset + bytes.length - cursor.remaining;
    if (cursor.failed || size > BLOCK_LIMIT) {
        return fail_block(blocks, error);
    }
    if (!view(blocks, start, size + MARKER_SIZE, &bytes, error)) {
        return false;
    }
    cursor = cursor_over(bytes);
    Slice data = cursor_take(&cursor, size);
    if (!slice_equals(cursor_take(&cursor, MARKER_SIZE), container->marker)) {
        return fail_block(blocks, error);
    }
    if (container->codec != CODEC_NONE) {
        if (!decompress(container->codec, data, blocks->decompressed, error)) {
            return storage_fail_damaged(container->file, error, "%s", error->message);
        }
        data = buffer_slice(blocks->decompressed);
    }
    *rows = avro_input(data);
    avro_claim_items(rows, *row_count);
    if (rows->bytes.failed || (*row_count == 0 && data.length > 0)) {
        return fail_block(blocks, error);
    }
    blocks->offset = start + size + MARKER_SIZE;
    return true;
}

bool avro_blocks_next(AvroBlocks *blocks, AvroInput *rows, uint64_t *row_count, Error *error) {
    *row_count = 0;
    while (*row_count == 0 && blocks->offset < blocks->end) {
        if (!read_block(blocks, rows, row_count, error)) {
            return false;
        }
    }
    return true;
}
