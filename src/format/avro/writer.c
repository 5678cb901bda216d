#include "format/avro/writer.h"

#include "base/random.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 256 * 1024,
    DEFLATE_LEVEL = 6,
};

void avro_put_long(Buffer *out, int64_t value) {
    uint64_t rest = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    for (; rest >= 0x80; rest >>= 7) {
        buffer_append_byte(out, (uint8_t)(rest | 0x80));
    }
    buffer_append_byte(out, (uint8_t)rest);
}

void avro_put_bytes(Buffer *out, Slice bytes) {
    avro_put_long(out, (int64_t)bytes.length);
    buffer_append_slice(out, bytes);
}

static void put_entry(Buffer *out, const char *key, Slice value) {
    avro_put_bytes(out, slice_of(key));
    avro_put_bytes(out, value);
}

AvroContainerWriter avro_begin_container(Arena *arena, Slice schema, const Properties *metadata) {
    AvroContainerWriter writer = {.records = buffer_create(arena), .file = buffer_create(arena)};
    random_bytes(writer.marker, sizeof writer.marker);
    buffer_append_text(writer.file, "Obj\x01");
    avro_put_long(writer.file, (int64_t)metadata->count + 2);
    put_entry(writer.file, "avro.schema", schema);
    put_entry(writer.file, "avro.codec", slice_of("deflate"));
    for (size_t i = 0; i < metadata->count; i++) {
        put_entry(writer.file, metadata->items[i].key, slice_of(metadata->items[i].value));
    }
    avro_put_long(writer.file, 0);
    buffer_append(writer.file, writer.marker, sizeof writer.marker);
    return writer;
}

static void end_block(AvroContainerWriter *writer) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (!compressor) {
        abort(); /* Out of memory, as in an arena. */
    }
    Buffer block = {0};
    size_t room = libdeflate_deflate_compress_bound(compressor, writer->records->length);
    block.length =
        libdeflate_deflate_compress(compressor, writer->records->data, writer->records->length,
                                    buffer_reserve(&block, room), room);
    libdeflate_free_compressor(compressor);
    avro_put_long(writer->file, writer->record_count);
    avro_put_bytes(writer->file, buffer_slice(&block));
    buffer_append(writer->file, writer->marker, sizeof writer->marker);
    buffer_release(&block);
    writer->records->length = 0;
    writer->record_count = 0;
}

void avro_end_record(AvroContainerWriter *writer) {
    writer->record_count++;
    if (writer->records->length >= BLOCK_BYTES) {
        end_block(writer);
    }
}

Slice avro_end_container(AvroContainerWriter *writer) {
    if (writer->record_count > 0) {
        end_block(writer);
    }
    return buffer_slice(writer->file);
}
