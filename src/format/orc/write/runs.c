#include "format/orc/write/runs.h"

#include "format/orc/write/message.h"

enum {
    LEAST_BYTE_REPEAT = 3,
    MOST_BYTE_REPEATS = 130,
    MOST_BYTE_LITERALS = 128,
    LONGEST_RUN = 512,
    /* Shorter repeats save less than the headers cost, and slow readers down. */
    LEAST_REPEAT = 12,
    HEADER_DIRECT = 0x4000,
    HEADER_DELTA = 0xC000,
};

static size_t byte_repeat(const uint8_t *values, size_t count) {
    size_t length = 1;
    while (length < MINIMUM(count, MOST_BYTE_REPEATS) && values[length] == values[0]) {
        length++;
    }
    return length;
}

void orc_encode_bytes(const uint8_t *values, size_t count, Buffer *output) {
    while (count > 0) {
        size_t length = byte_repeat(values, count);
        if (length >= LEAST_BYTE_REPEAT) {
            buffer_append_byte(output, (uint8_t)(length - LEAST_BYTE_REPEAT));
            buffer_append_byte(output, values[0]);
        } else {
            while (length < MINIMUM(count, MOST_BYTE_LITERALS) &&
                   byte_repeat(values + length, count - length) < LEAST_BYTE_REPEAT) {
                length++;
            }
            buffer_append_byte(output, (uint8_t)-length);
            buffer_append(output, values, length);
        }
        values += length;
        count -= length;
    }
}

typedef struct Width {
    unsigned bits;
    unsigned code;
} Width;

/* Only widths that align with bytes, which compress and unpack best. */
static Width width_for(uint64_t all_bits) {
    static const Width widths[] = {{1, 0},   {2, 1},   {4, 3},   {8, 7},   {16, 15}, {24, 23},
                                   {32, 27}, {40, 28}, {48, 29}, {56, 30}, {64, 31}};
    size_t i = 0;
    while (widths[i].bits < 64 && all_bits >> widths[i].bits != 0) {
        i++;
    }
    return widths[i];
}

static void pack(const uint64_t *values, size_t count, unsigned bits, Buffer *output) {
    size_t size = (count * bits + 7) / 8;
    uint8_t *next = (uint8_t *)buffer_reserve(output, size + sizeof(uint64_t));
    output->length += size;
    if (bits < 8) {
        memset(next, 0, size);
        for (size_t i = 0; i < count; i++) {
            next[i * bits / 8] |= (uint8_t)(values[i] << (8 - bits - i * bits % 8));
        }
        return;
    }
    for (size_t i = 0; i < count; i++, next += bits / 8) {
        uint64_t big_endian = __builtin_bswap64(values[i] << (64 - bits));
        memcpy(next, &big_endian, sizeof big_endian);
    }
}

static uint64_t stored(int64_t value, bool is_signed) {
    return is_signed ? zigzag_encode(value) : (uint64_t)value;
}

static void append_header(Buffer *output, unsigned kind, unsigned width_code, size_t count) {
    buffer_append_big_endian(output, kind | width_code << 9 | (count - 1), 2);
}

/* Takes values that never fall or never rise, if their steps are narrower than `direct_bits`. */
static bool encode_steps(const int64_t *values, size_t count, bool is_signed, unsigned direct_bits,
                         Buffer *output) {
    uint64_t steps[LONGEST_RUN];
    int64_t first = 0;
    if (count < 3 || __builtin_sub_overflow(values[1], values[0], &first)) {
        return false;
    }
    uint64_t all_bits = 0;
    bool is_even = true;
    for (size_t i = 2; i < count; i++) {
        int64_t step = 0;
        if (__builtin_sub_overflow(values[i], values[i - 1], &step) || step == INT64_MIN ||
            (first < 0 ? step > 0 : step < 0)) {
            return false;
        }
        is_even = is_even && step == first;
        steps[i - 2] = (uint64_t)(step < 0 ? -step : step);
        all_bits |= steps[i - 2];
    }
    /* The code of one bit means even steps here. */
    Width width = width_for(all_bits | 2);
    if (!is_even && width.bits >= direct_bits) {
        return false;
    }
    append_header(output, HEADER_DELTA, is_even ? 0 : width.code, count);
    append_varint(output, stored(values[0], is_signed));
    append_varint(output, zigzag_encode(first));
    if (!is_even) {
        pack(steps, count - 2, width.bits, output);
    }
    return true;
}

static void encode_run(const int64_t *values, size_t count, bool is_signed, Buffer *output) {
    uint64_t direct[LONGEST_RUN];
    uint64_t all_bits = 0;
    for (size_t i = 0; i < count; i++) {
        direct[i] = stored(values[i], is_signed);
        all_bits |= direct[i];
    }
    Width width = width_for(all_bits);
    if (!encode_steps(values, count, is_signed, width.bits, output)) {
        append_header(output, HEADER_DIRECT, width.code, count);
        pack(direct, count, width.bits, output);
    }
}

/* The length of a repeat at the start, or else of what comes before the next one. */
static size_t next_run(const int64_t *values, size_t count) {
    size_t repeat_start = 0;
    for (size_t i = 1; i < count; i++) {
        if (values[i] != values[repeat_start]) {
            if (i - repeat_start >= LEAST_REPEAT) {
                return i;
            }
            repeat_start = i;
        } else if (repeat_start > 0 && i + 1 - repeat_start == LEAST_REPEAT) {
            return repeat_start;
        }
    }
    return count;
}

void orc_encode_integers(const int64_t *values, size_t count, bool is_signed, Buffer *output) {
    while (count > 0) {
        size_t length = next_run(values, MINIMUM(count, LONGEST_RUN));
        encode_run(values, length, is_signed, output);
        values += length;
        count -= length;
    }
}
