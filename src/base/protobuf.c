#include "base/protobuf.h"

typedef struct Budget {
    Arena *arena;
    size_t remaining;
} Budget;

static void *allocate(void *context, size_t size) {
    Budget *budget = context;
    if (size > budget->remaining) {
        return NULL;
    }
    budget->remaining -= size;
    return arena_allocate(budget->arena, size, 1);
}

static void leave_to_arena(void *context, void *memory) {
    (void)context;
    (void)memory;
}

void *protobuf_parse(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Slice bytes,
                     size_t limit) {
    Budget budget = {.arena = arena, .remaining = limit};
    ProtobufCAllocator allocator = {
        .alloc = allocate, .free = leave_to_arena, .allocator_data = &budget};
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.length,
                                     (const uint8_t *)bytes.data);
}

void protobuf_append(Buffer *out, const void *message) {
    char *room = buffer_reserve(out, protobuf_c_message_get_packed_size(message) + 1);
    out->length += protobuf_c_message_pack(message, (uint8_t *)room);
}

void protobuf_append_delimited(Buffer *out, const void *message) {
    size_t size = protobuf_c_message_get_packed_size(message);
    for (; size >= 0x80; size >>= 7) {
        buffer_append_byte(out, (uint8_t)(size | 0x80));
    }
    buffer_append_byte(out, (uint8_t)size);
    protobuf_append(out, message);
}
