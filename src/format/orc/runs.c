#include "format/orc/runs.h"

#include "base/cursor.h"

#include <string.h>

enum {
    SHORTEST_REPEAT = 3,
    LONGEST_SHORT_REPEAT = 10,
    MOST_PATCHES = 31,
    /* With this much at hand, a run can be decoded without looking for more. */
    BYTE_RUN_SIZE = 129,
    INTEGER_RUN_SIZE = 32 + 8 * (ORC_LONGEST_RUN + MOST_PATCHES),
};

static Cursor bytes_at_hand(const OrcStream *stream) {
    return (Cursor){.next = stream->next, .remaining = orc_stream_available(stream)};
}

static size_t decode_byte_run(Cursor *cursor, uint8_t *output) {
    size_t header = cursor_byte(cursor);
    if (header < 0x80) {
        memset(output, cursor_byte(cursor), header + SHORTEST_REPEAT);
        return header + SHORTEST_REPEAT;
    }
    Slice literals = cursor_take(cursor, 0x100 - header);
    memcpy(output, literals.data, literals.length);
    return literals.length;
}

const uint8_t *orc_bytes_take(OrcBytes *decoder, size_t count, Error *error) {
    OrcStream *stream = decoder->stream;
    decoder->filled -= decoder->taken;
    memmove(decoder->values, decoder->values + decoder->taken, decoder->filled);
    decoder->taken = count;
    while (decoder->filled < count) {
        if (!orc_stream_fill(stream, BYTE_RUN_SIZE, error)) {
            return NULL;
        }
        Cursor cursor = bytes_at_hand(stream);
        decoder->filled += decode_byte_run(&cursor, decoder->values + decoder->filled);
        if (cursor.failed) {
            orc_stream_fail_short(stream, error);
            return NULL;
        }
        stream->next = cursor.next;
    }
    return decoder->values;
}

/* A writer records its place as the start of the next run, and the values it was holding back. */
static bool seek_run(OrcStream *stream, const uint64_t **positions, size_t *skipped, Error *error) {
    if (!orc_stream_seek(stream, positions, error)) {
        return false;
    }
    *skipped = *(*positions)++;
    return *skipped <= BATCH_CAPACITY || orc_stream_fail_short(stream, error);
}

bool orc_bytes_seek(OrcBytes *decoder, const uint64_t **positions, Error *error) {
    size_t skipped = 0;
    decoder->taken = decoder->filled;
    return seek_run(decoder->stream, positions, &skipped, error) &&
           orc_bytes_take(decoder, skipped, error);
}

bool orc_bits_take(OrcBits *decoder, size_t count, uint64_t *mask, Error *error) {
    if (count == 0) {
        return true;
    }
    size_t end = decoder->used + count;
    const uint8_t *bytes = orc_bytes_take(&decoder->bytes, (end + 7) / 8, error);
    if (!bytes) {
        return false;
    }
    orc_make_mask(bytes, decoder->used, count, mask);
    /* A byte that is partly used is taken again next time. */
    decoder->bytes.taken = end / 8;
    decoder->used = end % 8;
    return true;
}

bool orc_bits_seek(OrcBits *decoder, const uint64_t **positions, Error *error) {
    if (!orc_bytes_seek(&decoder->bytes, positions, error)) {
        return false;
    }
    uint64_t used = *(*positions)++;
    decoder->used = (unsigned)used;
    return used <= 8 || orc_stream_fail_short(decoder->bytes.stream, error);
}

static inline uint64_t with_sign(uint64_t stored, bool is_signed) {
    return is_signed ? (uint64_t)zigzag_decode(stored) : stored;
}

static size_t decode_version_1(Cursor *cursor, bool is_signed, uint64_t *output) {
    size_t header = cursor_byte(cursor);
    if (header < 0x80) {
        uint64_t step = (uint64_t)(cursor_byte(cursor) ^ 0x80) - 0x80;
        uint64_t first = with_sign(cursor_varint(cursor), is_signed);
        orc_fill_sequence(output, header + SHORTEST_REPEAT, first, step);
        return header + SHORTEST_REPEAT;
    }
    size_t count = 0x100 - header;
    for (size_t i = 0; i < count; i++) {
        output[i] = with_sign(cursor_varint(cursor), is_signed);
    }
    return count;
}

/* The width in bits that a five-bit code stands for. */
static inline unsigned width_of(unsigned code) {
    static const uint8_t wide[] = {26, 28, 30, 32, 40, 48, 56, 64};
    code &= 0x1F;
    return code < 24 ? code + 1 : wide[code - 24];
}

static inline void take_packed(Cursor *cursor, unsigned width, size_t count, uint64_t *output) {
    Slice packed = cursor_take(cursor, (count * width + 7) / 8);
    if (packed.length > 0) {
        orc_unpack((const uint8_t *)packed.data, width, count, output);
    }
}

static inline size_t decode_short_repeat(Cursor *cursor, unsigned header, bool is_signed,
                                         uint64_t *output) {
    uint64_t value = with_sign(cursor_big_endian(cursor, (header >> 3 & 7) + 1), is_signed);
    /* A fixed count needs no branch, and the next run overwrites the excess. */
    for (size_t i = 0; i < LONGEST_SHORT_REPEAT; i++) {
        output[i] = value;
    }
    return (header & 7) + SHORTEST_REPEAT;
}

/* Each patch holds the distance from the one before, and the high bits of an outlier. */
static void apply_patches(Cursor *cursor, unsigned header, unsigned width, size_t count,
                          uint64_t *output) {
    unsigned patch_width = width_of(header >> 8);
    unsigned entry_width = patch_width + (header >> 5 & 7) + 1;
    size_t patch_count = header & MOST_PATCHES;
    if (entry_width > 64 || width == 64) {
        cursor_fail(cursor);
        return;
    }
    unsigned code = 0;
    while (width_of(code) < entry_width) {
        code++;
    }
    uint64_t patches[MOST_PATCHES] = {0};
    take_packed(cursor, width_of(code), patch_count, patches);
    size_t index = 0;
    for (size_t i = 0; i < patch_count; i++) {
        uint64_t gap = patches[i] >> patch_width;
        index += gap;
        if (index >= count) {
            cursor_fail(cursor);
            return;
        }
        output[index] |= (patches[i] ^ gap << patch_width) << width;
    }
}

static void decode_patched(Cursor *cursor, unsigned width, size_t count, uint64_t *output) {
    unsigned header = (unsigned)cursor_big_endian(cursor, 2);
    size_t base_size = (header >> 13) + 1;
    uint64_t base = cursor_big_endian(cursor, base_size);
    uint64_t sign = UINT64_C(1) << (8 * base_size - 1);
    take_packed(cursor, width, count, output);
    apply_patches(cursor, header, width, count, output);
    orc_add_to_each(output, count, base & sign ? -(base ^ sign) : base);
}

static inline void decode_delta(Cursor *cursor, unsigned code, bool is_signed, size_t count,
                                uint64_t *output) {
    uint64_t first = with_sign(cursor_varint(cursor), is_signed);
    int64_t step = cursor_zigzag(cursor);
    if (code == 0) {
        orc_fill_sequence(output, count, first, (uint64_t)step);
        return;
    }
    if (count < 2) {
        cursor_fail(cursor);
        return;
    }
    uint64_t value = first + (uint64_t)step;
    output[0] = first;
    output[1] = value;
    take_packed(cursor, width_of(code), count - 2, output + 2);
    for (size_t i = 2; i < count; i++) {
        value += step < 0 ? -output[i] : output[i];
        output[i] = value;
    }
}

static inline size_t decode_version_2(Cursor *cursor, bool is_signed, uint64_t *output) {
    enum {
        SHORT_REPEAT,
        DIRECT,
        PATCHED_BASE,
        DELTA
    };
    unsigned header = cursor_byte(cursor);
    if (header >> 6 == SHORT_REPEAT) {
        return decode_short_repeat(cursor, header, is_signed, output);
    }
    unsigned code = header >> 1 & 0x1F;
    size_t count = ((header & 1) << 8 | cursor_byte(cursor)) + 1;
    if (header >> 6 == DIRECT) {
        take_packed(cursor, width_of(code), count, output);
        if (is_signed) {
            orc_unzigzag(output, count);
        }
    } else if (header >> 6 == DELTA) {
        decode_delta(cursor, code, is_signed, count, output);
    } else {
        decode_patched(cursor, width_of(code), count, output);
    }
    return count;
}

const uint64_t *orc_integers_take(OrcIntegers *decoder, size_t count, Error *error) {
    OrcStream *stream = decoder->stream;
    uint64_t *values = decoder->values;
    size_t filled = decoder->filled - decoder->taken;
    memmove(values, values + decoder->taken, filled * sizeof *values);
    while (filled < count) {
        if (!orc_stream_fill(stream, INTEGER_RUN_SIZE, error)) {
            return NULL;
        }
        Cursor cursor = bytes_at_hand(stream);
        do {
            filled += decoder->is_version_2
                          ? decode_version_2(&cursor, decoder->is_signed, values + filled)
                          : decode_version_1(&cursor, decoder->is_signed, values + filled);
        } while (filled < count && cursor.remaining >= INTEGER_RUN_SIZE);
        if (cursor.failed) {
            orc_stream_fail_short(stream, error);
            return NULL;
        }
        stream->next = cursor.next;
    }
    decoder->filled = filled;
    decoder->taken = count;
    return values;
}

bool orc_integers_seek(OrcIntegers *decoder, const uint64_t **positions, Error *error) {
    size_t skipped = 0;
    decoder->taken = decoder->filled;
    return seek_run(decoder->stream, positions, &skipped, error) &&
           orc_integers_take(decoder, skipped, error);
}
