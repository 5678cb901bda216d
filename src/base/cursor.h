/* Bounds-checked reading of bytes from outside. A read past the end gives zero or an empty slice
 * and sets `failed`, which stays set: check it once, before acting on what was read. */
#pragma once

#include "base/text.h"

typedef struct Cursor {
    const uint8_t *next;
    size_t remaining;
    bool failed;
} Cursor;

static inline Cursor cursor_over(Slice bytes) {
    return (Cursor){.next = (const uint8_t *)bytes.data, .remaining = bytes.length};
}

static inline void cursor_fail(Cursor *cursor) {
    cursor->failed = true;
    cursor->remaining = 0;
}

static inline Slice cursor_take(Cursor *cursor, uint64_t size) {
    if (size > cursor->remaining) {
        cursor_fail(cursor);
        return (Slice){"", 0};
    }
    if (size == 0) {
        return (Slice){"", 0};
    }
    Slice taken = {(const char *)cursor->next, size};
    cursor->next += size;
    cursor->remaining -= size;
    return taken;
}

static inline uint8_t cursor_byte(Cursor *cursor) {
    Slice taken = cursor_take(cursor, 1);
    return taken.length > 0 ? (uint8_t)taken.data[0] : 0;
}

/* `size` is at most 8. */
static inline uint64_t cursor_little_endian(Cursor *cursor, size_t size) {
    Slice taken = cursor_take(cursor, size);
    uint64_t value = 0;
    for (size_t i = taken.length; i > 0; i--) {
        value = value << 8 | (uint8_t)taken.data[i - 1];
    }
    return value;
}

static inline uint64_t cursor_big_endian(Cursor *cursor, size_t size) {
    Slice taken = cursor_take(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.length; i++) {
        value = value << 8 | (uint8_t)taken.data[i];
    }
    return value;
}

/* Base 128, low group first, as in Protocol Buffers, ORC and Avro. */
static inline uint64_t cursor_varint(Cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    cursor_fail(cursor);
    return 0;
}

static inline int64_t zigzag_decode(uint64_t value) {
    return (int64_t)((value >> 1) ^ -(value & 1));
}

static inline int64_t cursor_zigzag(Cursor *cursor) {
    return zigzag_decode(cursor_varint(cursor));
}
