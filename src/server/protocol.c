#include "server/protocol.h"

#include <string.h>

enum {
    LENGTH_OF_2_BYTES = 0xFC,
    LENGTH_OF_3_BYTES = 0xFD,
    LENGTH_OF_8_BYTES = 0xFE
};

void wire_append_length(Buffer *packet, uint64_t length) {
    if (length < REPLY_NULL_CELL) {
        buffer_append_byte(packet, (uint8_t)length);
    } else if (length < 1 << 16) {
        buffer_append_byte(packet, LENGTH_OF_2_BYTES);
        buffer_append_little_endian(packet, length, 2);
    } else if (length < 1 << 24) {
        buffer_append_byte(packet, LENGTH_OF_3_BYTES);
        buffer_append_little_endian(packet, length, 3);
    } else {
        buffer_append_byte(packet, LENGTH_OF_8_BYTES);
        buffer_append_little_endian(packet, length, 8);
    }
}

void wire_append_bytes(Buffer *packet, Slice bytes) {
    wire_append_length(packet, bytes.length);
    buffer_append_slice(packet, bytes);
}

void wire_append_text(Buffer *packet, const char *text) {
    wire_append_bytes(packet, slice_of(text ? text : ""));
}

uint64_t wire_take_length(Cursor *packet) {
    uint8_t first = cursor_byte(packet);
    switch (first) {
    case LENGTH_OF_2_BYTES:
        return cursor_little_endian(packet, 2);
    case LENGTH_OF_3_BYTES:
        return cursor_little_endian(packet, 3);
    case LENGTH_OF_8_BYTES:
        return cursor_little_endian(packet, 8);
    default:
        return first;
    }
}

Slice wire_take_bytes(Cursor *packet) {
    return cursor_take(packet, wire_take_length(packet));
}

Slice wire_take_terminated(Cursor *packet) {
    size_t length = packet->remaining ? strnlen((const char *)packet->next, packet->remaining) : 0;
    Slice text = cursor_take(packet, length);
    cursor_take(packet, packet->remaining > 0);
    return text;
}

size_t wire_integer_size(WireType type) {
    switch (type) {
    case WIRE_TINY:
        return 1;
    case WIRE_SHORT:
    case WIRE_YEAR:
        return 2;
    case WIRE_LONG:
    case WIRE_INT24:
        return 4;
    case WIRE_LONGLONG:
        return 8;
    default:
        return 0;
    }
}
