/* Protocol Buffers messages in arenas and buffers. */
#pragma once

#include "base/buffer.h"

#include <protobuf-c/protobuf-c.h>

/* NULL if the bytes are no such message, or if it would take more memory than `limit`. */
void *protobuf_parse(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Slice bytes,
                     size_t limit);
void protobuf_append(Buffer *out, const void *message);
/* With its length before it, as a varint. */
void protobuf_append_delimited(Buffer *out, const void *message);

static inline Slice protobuf_slice(ProtobufCBinaryData bytes) {
    return (Slice){bytes.data ? (const char *)bytes.data : "", bytes.len};
}

static inline ProtobufCBinaryData protobuf_bytes(Slice slice) {
    return (ProtobufCBinaryData){.len = slice.length, .data = (uint8_t *)slice.data};
}
