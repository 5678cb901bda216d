#include "base/buffer.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf8.h>

char *buffer_reserve(Buffer *buffer, size_t size) {
    if (!buffer->data || size > buffer->capacity - buffer->length) {
        buffer->capacity = MAXIMUM(buffer->length + size, buffer->capacity * 2 + 64);
        buffer->data = memory_resize(buffer->data, buffer->capacity);
    }
    return buffer->data + buffer->length;
}

void buffer_append(Buffer *buffer, const void *data, size_t size) {
    if (size > 0) {
        memcpy(buffer_reserve(buffer, size), data, size);
        buffer->length += size;
    }
}

void buffer_append_slice(Buffer *buffer, Slice slice) {
    buffer_append(buffer, slice.data, slice.length);
}

void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_byte(Buffer *buffer, uint8_t byte) {
    *buffer_reserve(buffer, 1) = (char)byte;
    buffer->length++;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

void buffer_append_little_endian(Buffer *buffer, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        buffer_append_byte(buffer, (uint8_t)(value >> (8 * i)));
    }
}

void buffer_append_big_endian(Buffer *buffer, uint64_t value, size_t size) {
    for (size_t i = size; i > 0; i--) {
        buffer_append_byte(buffer, (uint8_t)(value >> (8 * (i - 1))));
    }
}

void buffer_append_varint(Buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        buffer_append_byte(buffer, (uint8_t)(value | 0x80));
    }
    buffer_append_byte(buffer, (uint8_t)value);
}

void buffer_append_zigzag(Buffer *buffer, int64_t value) {
    buffer_append_varint(buffer, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void buffer_append_hex(Buffer *buffer, Slice bytes) {
    static const uint8_t digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.length; i++) {
        buffer_append_byte(buffer, digits[(uint8_t)bytes.data[i] >> 4]);
        buffer_append_byte(buffer, digits[bytes.data[i] & 15]);
    }
}

void buffer_append_quoted(Buffer *buffer, Slice text, char quote) {
    buffer_append(buffer, &quote, 1);
    Slice piece = {0};
    while (slice_split(&text, quote, &piece)) {
        buffer_append_slice(buffer, piece);
        if (text.data) {
            buffer_append(buffer, (char[]){quote, quote}, 2);
        }
    }
    buffer_append(buffer, &quote, 1);
}

void buffer_append_as_utf8(Buffer *buffer, Slice bytes) {
    while (bytes.length > 0) {
        size_t taken = utf8_valid_length(bytes);
        buffer_append(buffer, bytes.data, taken);
        if (taken < bytes.length) {
            buffer_append_text(buffer, "\xEF\xBF\xBD");
            U8_FWD_1((const uint8_t *)bytes.data, taken, bytes.length);
        }
        bytes = (Slice){bytes.data + taken, bytes.length - taken};
    }
}

const char *buffer_text(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

Slice buffer_slice(const Buffer *buffer) {
    return (Slice){buffer->data ? buffer->data : "", buffer->length};
}

char *buffer_finish(Buffer *buffer, Arena *arena) {
    char *text = arena_slice_text(arena, buffer_slice(buffer));
    buffer_release(buffer);
    return text;
}

void buffer_release(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

static void release_deferred(void *buffer) {
    buffer_release(buffer);
}

Buffer *buffer_create(Arena *arena) {
    Buffer *buffer = arena_new(arena, Buffer);
    arena_defer(arena, release_deferred, buffer);
    return buffer;
}
