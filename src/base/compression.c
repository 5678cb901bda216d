#include "base/compression.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    STEP_SIZE = 64 * 1024
};

static bool damaged(Codec codec, Error *error) {
    static const char *const names[] = {
        [CODEC_NONE] = "plain",    [CODEC_DEFLATE] = "deflate", [CODEC_ZLIB] = "zlib",
        [CODEC_GZIP] = "gzip",     [CODEC_BZIP2] = "bzip2",     [CODEC_ZSTD] = "zstd",
        [CODEC_SNAPPY] = "Snappy", [CODEC_LZ4] = "LZ4",         [CODEC_LZ4_FRAME] = "LZ4",
    };
    return fail(error, ERROR_UNREADABLE_FILE, "the %s data is damaged or cut short", names[codec]);
}

static bool inflate_block(Slice input, void *output, size_t capacity, size_t *length) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool done = state && libdeflate_deflate_decompress(state, input.data, input.length, output,
                                                       capacity, length) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return done;
}

bool decompress_block(Codec codec, Slice input, void *output, size_t capacity, size_t *length,
                      Error *error) {
    bool done = false;
    if (codec == CODEC_DEFLATE) {
        done = inflate_block(input, output, capacity, length);
    } else if (codec == CODEC_ZSTD) {
        *length = ZSTD_decompress(output, capacity, input.data, input.length);
        done = !ZSTD_isError(*length);
    } else if (codec == CODEC_SNAPPY) {
        *length = capacity;
        done = snappy_uncompress(input.data, input.length, output, length) == SNAPPY_OK;
    } else if (codec == CODEC_LZ4 && input.length <= INT_MAX) {
        int size = LZ4_decompress_safe(input.data, output, (int)input.length,
                                       (int)MINIMUM(capacity, INT_MAX));
        *length = (size_t)size;
        done = size >= 0;
    }
    return done || damaged(codec, error);
}

struct Decompressor {
    Codec codec;
    bool in_member; /* the state below is live */
    union {
        z_stream zlib;
        bz_stream bzip2;
        ZSTD_DStream *zstd;
        LZ4F_dctx *lz4;
    };
};

/* One call into a library: the sizes go in as room and come back as bytes used. */
typedef struct Step {
    const char *input;
    size_t input_size;
    char *output;
    size_t output_size;
    bool member_ended;
} Step;

static bool begin_member(Decompressor *state) {
    static const int window_bits[] = {
        [CODEC_DEFLATE] = -MAX_WBITS, [CODEC_ZLIB] = MAX_WBITS, [CODEC_GZIP] = MAX_WBITS + 16};
    switch (state->codec) {
    case CODEC_DEFLATE:
    case CODEC_ZLIB:
    case CODEC_GZIP:
        return inflateInit2(&state->zlib, window_bits[state->codec]) == Z_OK;
    case CODEC_BZIP2:
        return BZ2_bzDecompressInit(&state->bzip2, 0, 0) == BZ_OK;
    case CODEC_ZSTD:
        state->zstd = ZSTD_createDStream();
        return state->zstd != NULL;
    case CODEC_LZ4_FRAME:
        return !LZ4F_isError(LZ4F_createDecompressionContext(&state->lz4, LZ4F_VERSION));
    default:
        return false;
    }
}

static void end_member(void *decompressor) {
    Decompressor *state = decompressor;
    if (!state->in_member) {
        return;
    }
    if (state->codec == CODEC_BZIP2) {
        BZ2_bzDecompressEnd(&state->bzip2);
    } else if (state->codec == CODEC_ZSTD) {
        ZSTD_freeDStream(state->zstd);
    } else if (state->codec == CODEC_LZ4_FRAME) {
        LZ4F_freeDecompressionContext(state->lz4);
    } else {
        inflateEnd(&state->zlib);
    }
    state->in_member = false;
}

static bool step_zlib(z_stream *stream, Step *step) {
    stream->next_in = (const Bytef *)step->input;
    stream->avail_in = (uInt)step->input_size;
    stream->next_out = (Bytef *)step->output;
    stream->avail_out = (uInt)step->output_size;
    int status = inflate(stream, Z_NO_FLUSH);
    step->input_size -= stream->avail_in;
    step->output_size -= stream->avail_out;
    step->member_ended = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
}

static bool step_bzip2(bz_stream *stream, Step *step) {
    stream->next_in = (char *)step->input;
    stream->avail_in = (unsigned)step->input_size;
    stream->next_out = step->output;
    stream->avail_out = (unsigned)step->output_size;
    int status = BZ2_bzDecompress(stream);
    step->input_size -= stream->avail_in;
    step->output_size -= stream->avail_out;
    step->member_ended = status == BZ_STREAM_END;
    return status == BZ_OK || status == BZ_STREAM_END;
}

static bool step_zstd(ZSTD_DStream *stream, Step *step) {
    ZSTD_inBuffer input = {.src = step->input, .size = step->input_size};
    ZSTD_outBuffer output = {.dst = step->output, .size = step->output_size};
    size_t status = ZSTD_decompressStream(stream, &output, &input);
    step->input_size = input.pos;
    step->output_size = output.pos;
    step->member_ended = status == 0;
    return !ZSTD_isError(status);
}

static bool step_lz4(LZ4F_dctx *stream, Step *step) {
    size_t status = LZ4F_decompress(stream, step->output, &step->output_size, step->input,
                                    &step->input_size, NULL);
    step->member_ended = status == 0;
    return !LZ4F_isError(status);
}

static bool take_step(Decompressor *state, Step *step) {
    switch (state->codec) {
    case CODEC_BZIP2:
        return step_bzip2(&state->bzip2, step);
    case CODEC_ZSTD:
        return step_zstd(state->zstd, step);
    case CODEC_LZ4_FRAME:
        return step_lz4(state->lz4, step);
    default:
        return step_zlib(&state->zlib, step);
    }
}

Decompressor *decompressor_create(Arena *arena, Codec codec) {
    Decompressor *decompressor = arena_new(arena, Decompressor);
    decompressor->codec = codec;
    arena_defer(arena, end_member, decompressor);
    return decompressor;
}

bool decompressor_step(Decompressor *decompressor, Slice *input, Buffer *output, size_t room,
                       Error *error) {
    if (!decompressor->in_member && input->length == 0) {
        return true;
    }
    decompressor->in_member = decompressor->in_member || begin_member(decompressor);
    Step step = {.input = input->data,
                 .input_size = MINIMUM(input->length, INT_MAX),
                 .output = buffer_reserve(output, room),
                 .output_size = MINIMUM(room, INT_MAX)};
    if (!decompressor->in_member || !take_step(decompressor, &step)) {
        return damaged(decompressor->codec, error);
    }
    if (step.input_size > 0) {
        *input = (Slice){input->data + step.input_size, input->length - step.input_size};
    }
    output->length += step.output_size;
    if (step.member_ended) {
        end_member(decompressor);
    }
    return true;
}

bool decompressor_finish(const Decompressor *decompressor, Error *error) {
    return !decompressor->in_member || damaged(decompressor->codec, error);
}

static bool check_size(size_t size, size_t limit, Error *error) {
    return size <= limit || fail(error, ERROR_UNREADABLE_FILE,
                                 "the data expands past the limit of %zu bytes", limit);
}

static bool decompress_snappy(Slice input, size_t limit, Buffer *output, Error *error) {
    size_t size = 0;
    if (snappy_uncompressed_length(input.data, input.length, &size) != SNAPPY_OK) {
        return damaged(CODEC_SNAPPY, error);
    }
    if (!check_size(size, limit, error) ||
        !decompress_block(CODEC_SNAPPY, input, buffer_reserve(output, size), size, &size, error)) {
        return false;
    }
    output->length += size;
    return true;
}

bool decompress_all(Codec codec, Slice input, size_t limit, Buffer *output, Error *error) {
    if (codec == CODEC_NONE) {
        buffer_append_slice(output, input);
        return check_size(input.length, limit, error);
    }
    if (codec == CODEC_SNAPPY) {
        return decompress_snappy(input, limit, output, error);
    }
    Decompressor decompressor = {.codec = codec};
    size_t start = output->length;
    size_t before = 0;
    bool good = true;
    do {
        before = output->length;
        good = decompressor_step(&decompressor, &input, output, STEP_SIZE, error) &&
               check_size(output->length - start, limit, error);
    } while (good && (input.length > 0 || output->length > before));
    good = good && decompressor_finish(&decompressor, error);
    end_member(&decompressor);
    return good;
}

struct Compressor {
    Codec codec;
    struct libdeflate_compressor *deflate;
    ZSTD_CCtx *zstd;
};

static void release_compressor(void *object) {
    Compressor *compressor = object;
    libdeflate_free_compressor(compressor->deflate);
    ZSTD_freeCCtx(compressor->zstd);
}

Compressor *compressor_create(Arena *arena, Codec codec) {
    if (codec == CODEC_NONE) {
        return NULL;
    }
    Compressor *compressor = arena_new(arena, Compressor);
    *compressor = (Compressor){
        .codec = codec,
        .deflate = codec == CODEC_DEFLATE ? libdeflate_alloc_compressor(1) : NULL,
        .zstd = codec == CODEC_ZSTD ? ZSTD_createCCtx() : NULL,
    };
    arena_defer(arena, release_compressor, compressor);
    return compressor;
}

bool compress_block(Compressor *compressor, Slice input, Buffer *output) {
    size_t room = snappy_max_compressed_length(input.length);
    char *bytes = buffer_reserve(output, room);
    size_t length = 0;
    if (compressor->deflate) {
        length =
            libdeflate_deflate_compress(compressor->deflate, input.data, input.length, bytes, room);
    } else if (compressor->zstd) {
        length = ZSTD_compressCCtx(compressor->zstd, bytes, room, input.data, input.length, 1);
        length = ZSTD_isError(length) ? 0 : length;
    } else if (compressor->codec == CODEC_SNAPPY) {
        length = snappy_compress(input.data, input.length, bytes, &room) == SNAPPY_OK ? room : 0;
    } else if (compressor->codec == CODEC_LZ4 && room <= INT_MAX) {
        length = (size_t)LZ4_compress_default(input.data, bytes, (int)input.length, (int)room);
    }
    bool shrank = length > 0 && length < input.length;
    output->length += shrank ? length : 0;
    return shrank;
}
