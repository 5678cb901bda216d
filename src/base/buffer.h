/* A growing run of bytes on the heap. `{0}` is empty; its owner calls buffer_release or
 * buffer_finish. */
#pragma once

#include "base/arena.h"

typedef struct Buffer {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

/* Returns room for `size` more bytes at the end. The caller adds what it wrote to `length`. */
char *buffer_reserve(Buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_append_slice(Buffer *buffer, Slice slice);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_append_byte(Buffer *buffer, uint8_t byte);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The low `size` bytes of the value. */
void buffer_append_little_endian(Buffer *buffer, uint64_t value, size_t size);
void buffer_append_big_endian(Buffer *buffer, uint64_t value, size_t size);
/* As cursor_varint and cursor_zigzag read them. */
void buffer_append_varint(Buffer *buffer, uint64_t value);
void buffer_append_zigzag(Buffer *buffer, int64_t value);
void buffer_append_hex(Buffer *buffer, Slice bytes);
/* Between two `quote` characters, with any inside doubled. */
void buffer_append_quoted(Buffer *buffer, Slice text, char quote);
/* With U+FFFD for each malformed sequence, as Java decodes text. */
void buffer_append_as_utf8(Buffer *buffer, Slice bytes);

/* Views, valid until the next change. buffer_text ends in a NUL. */
const char *buffer_text(Buffer *buffer) __attribute__((returns_nonnull));
Slice buffer_slice(const Buffer *buffer);

/* Moves the contents into the arena as text, and releases the buffer. */
char *buffer_finish(Buffer *buffer, Arena *arena) __attribute__((returns_nonnull));
void buffer_release(Buffer *buffer);
/* An empty buffer that the arena releases. */
Buffer *buffer_create(Arena *arena) __attribute__((returns_nonnull));
