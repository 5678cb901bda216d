/* Appends fields in the encoding of Protocol Buffers. Each stripe's metadata is encoded by its own
 * thread and joined later, which the wire form allows and generated structs do not. */
#pragma once

#include "base/buffer.h"

#include <string.h>

static inline uint64_t zigzag_encode(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline void append_varint(Buffer *output, UInt128 value) {
    enum {
        LONGEST = 19
    };
    char *next = buffer_reserve(output, LONGEST);
    for (; value >= 0x80; value >>= 7) {
        *next++ = (char)(value | 0x80);
    }
    *next++ = (char)value;
    output->length = (size_t)(next - output->data);
}

static inline void message_number(Buffer *message, uint32_t field, uint64_t value) {
    append_varint(message, field << 3);
    append_varint(message, value);
}

static inline void message_real(Buffer *message, uint32_t field, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    append_varint(message, field << 3 | 1);
    buffer_append_little_endian(message, bits, sizeof bits);
}

static inline void message_bytes(Buffer *message, uint32_t field, Slice bytes) {
    append_varint(message, field << 3 | 2);
    append_varint(message, bytes.length);
    buffer_append_slice(message, bytes);
}

/* Releases the part. */
static inline void message_nest(Buffer *message, uint32_t field, Buffer *part) {
    message_bytes(message, field, buffer_slice(part));
    buffer_release(part);
    *part = (Buffer){0};
}
