/* Compression and decompression, by each codec's own library. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum Codec {
    CODEC_NONE,
    CODEC_DEFLATE, /* raw, as in ORC and Avro */
    CODEC_ZLIB,
    CODEC_GZIP,
    CODEC_BZIP2,
    CODEC_ZSTD,
    CODEC_SNAPPY, /* one raw block */
    CODEC_LZ4,    /* one raw block */
    CODEC_LZ4_FRAME,
} Codec;

/* Damaged or cut input, and output past the room given, are ERROR_UNREADABLE_FILE. The caller
 * adds the file's name. */

/* One block into `capacity` bytes: CODEC_DEFLATE, CODEC_ZSTD, CODEC_SNAPPY or CODEC_LZ4. */
MUST_USE bool decompress_block(Codec codec, Slice input, void *output, size_t capacity,
                               size_t *length, Error *error);

/* Appends all of the input's members, at most `limit` bytes. Any codec but CODEC_LZ4. */
MUST_USE bool decompress_all(Codec codec, Slice input, size_t limit, Buffer *output, Error *error);

/* For input that comes in pieces, and may hold several members one after another.
 * Not for the raw block codecs. The arena owns it. */
typedef struct Decompressor Decompressor;
Decompressor *decompressor_create(Arena *arena, Codec codec);
/* Takes what it can off `input` and appends at most `room` bytes. Call it until `input` is empty
 * and it appends nothing. */
MUST_USE bool decompressor_step(Decompressor *decompressor, Slice *input, Buffer *output,
                                size_t room, Error *error);
/* Fails if the input ended inside a member. */
MUST_USE bool decompressor_finish(const Decompressor *decompressor, Error *error);

/* For one thread, and the block codecs above. NULL for CODEC_NONE. The arena owns it. */
typedef struct Compressor Compressor;
Compressor *compressor_create(Arena *arena, Codec codec);
/* Appends one block, at a fast level. False, with nothing appended, if it would be no smaller. */
MUST_USE bool compress_block(Compressor *compressor, Slice input, Buffer *output);
