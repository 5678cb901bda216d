/* Writes the variable-length integers that cursor_varint and cursor_zigzag read. */
#pragma once

#include "base/buffer.h"

static inline void buffer_append_varint(Buffer *buffer, uint64_t value) {
    uint8_t *room = (uint8_t *)buffer_reserve(buffer, 10);
    size_t length = 0;
    for (; value >= 0x80; value >>= 7) {
        room[length++] = (uint8_t)(value | 0x80);
    }
    room[length++] = (uint8_t)value;
    buffer->length += length;
}

static inline void buffer_append_zigzag(Buffer *buffer, int64_t value) {
    buffer_append_varint(buffer, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}
