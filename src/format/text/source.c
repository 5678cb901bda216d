#include "format/text/source.h"

#include "base/cursor.h"

#include <string.h>

enum {
    PIECE_SIZE = 512 * 1024,
    /* Hadoop's blocks are 256 KiB unless configured otherwise. */
    BLOCK_LIMIT = 64 * 1024 * 1024,
};

struct TextSource {
    StorageFile *file;
    Codec codec;
    uint64_t offset;
    uint64_t end;
    Buffer *compressed;
    Slice unread; /* of `compressed` */
    Decompressor *decompressor;
    size_t block_left; /* what the current Hadoop block has yet to give */
};

bool text_codec_of(const char *path, Codec *codec, Error *error) {
    static const struct {
        const char *extension;
        Codec codec;
    } codecs[] = {
        {".gz", CODEC_GZIP},  {".deflate", CODEC_ZLIB},  {".bz2", CODEC_BZIP2},
        {".zst", CODEC_ZSTD}, {".snappy", CODEC_SNAPPY}, {".lz4", CODEC_LZ4},
    };
    Slice extension = slice_of(strrchr(path_name(path), '.') ? strrchr(path, '.') : "");
    if (slice_is_word(extension, ".lzo") || slice_is_word(extension, ".lzo_deflate")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "'%s' is compressed with LZO, which Tarn does not support; recompress it with "
                    "gzip or zstd",
                    path);
    }
    *codec = CODEC_NONE;
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (slice_is_word(extension, codecs[i].extension)) {
            *codec = codecs[i].codec;
        }
    }
    return true;
}

static bool has_hadoop_blocks(Codec codec) {
    return codec == CODEC_SNAPPY || codec == CODEC_LZ4;
}

TextSource *text_source_open(Arena *arena, StorageFile *file, Codec codec, uint64_t start,
                             uint64_t end) {
    TextSource *source = arena_new(arena, TextSource);
    *source = (TextSource){
        .file = file,
        .codec = codec,
        .offset = start,
        .end = end,
        .compressed = buffer_create(arena),
        .decompressor = codec == CODEC_NONE || has_hadoop_blocks(codec)
                            ? NULL
                            : decompressor_create(arena, codec),
    };
    return source;
}

static bool append_stored(TextSource *source, size_t size, Buffer *output, Error *error) {
    if (size > source->end - source->offset) {
        return storage_fail_damaged(source->file, error, "it ends inside a compressed block");
    }
    if (size > 0 && !storage_read_on(source->file, source->offset, buffer_reserve(output, size),
                                     size, source->end - source->offset - size, error)) {
        return false;
    }
    source->offset += size;
    output->length += size;
    return true;
}

static size_t next_piece_size(const TextSource *source) {
    return MINIMUM(source->end - source->offset, PIECE_SIZE);
}

static bool load(TextSource *source, size_t size, Error *error) {
    source->compressed->length = 0;
    bool loaded = append_stored(source, size, source->compressed, error);
    source->unread = buffer_slice(source->compressed);
    return loaded;
}

static bool name_file(const TextSource *source, Error *error) {
    return storage_fail_damaged(source->file, error, "%s", error->message);
}

static bool read_stream(TextSource *source, Buffer *output, Error *error) {
    size_t before = output->length;
    while (output->length == before) {
        if (source->unread.length == 0 && !load(source, next_piece_size(source), error)) {
            return false;
        }
        bool is_drained = source->unread.length == 0;
        if (!decompressor_step(source->decompressor, &source->unread, output, PIECE_SIZE, error)) {
            return name_file(source, error);
        }
        if (is_drained && output->length == before) {
            return decompressor_finish(source->decompressor, error) || name_file(source, error);
        }
    }
    return true;
}

static bool read_length(TextSource *source, size_t *length, Error *error) {
    if (!load(source, 4, error)) {
        return false;
    }
    Cursor cursor = cursor_over(source->unread);
    *length = cursor_big_endian(&cursor, 4);
    return *length <= BLOCK_LIMIT ||
           storage_fail_damaged(source->file, error,
                                "it is damaged, or not in Hadoop's framing of Snappy and LZ4");
}

/* A block is its decompressed length, then chunks, each after its compressed length. */
static bool read_blocks(TextSource *source, Buffer *output, Error *error) {
    while (source->block_left == 0) {
        if (source->offset == source->end) {
            return true;
        }
        if (!read_length(source, &source->block_left, error)) {
            return false;
        }
    }
    size_t size = 0;
    while (size == 0) {
        if (!read_length(source, &size, error) || !load(source, size, error)) {
            return false;
        }
        if (!decompress_block(source->codec, source->unread,
                              buffer_reserve(output, source->block_left), source->block_left, &size,
                              error)) {
            return name_file(source, error);
        }
    }
    output->length += size;
    source->block_left -= size;
    return true;
}

bool text_source_read(TextSource *source, Buffer *output, Error *error) {
    if (source->codec == CODEC_NONE) {
        return append_stored(source, next_piece_size(source), output, error);
    }
    return source->decompressor ? read_stream(source, output, error)
                                : read_blocks(source, output, error);
}
