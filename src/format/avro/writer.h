/* Writes Avro's binary encoding, and container files of it in memory. */
#pragma once

#include "base/buffer.h"
#include "base/properties.h"

/* Also an int, an enum, a union's branch and a block's count. */
void avro_put_long(Buffer *out, int64_t value);
/* Also a string. */
void avro_put_bytes(Buffer *out, Slice bytes);

/* Append a record to `records`, then call avro_end_record. The arena owns the buffers. */
typedef struct AvroContainerWriter {
    Buffer *records;
    Buffer *file;
    int64_t record_count;
    char marker[16];
} AvroContainerWriter;

/* `metadata` holds the header's entries other than the schema and the codec, which is deflate. */
AvroContainerWriter avro_begin_container(Arena *arena, Slice schema, const Properties *metadata);
void avro_end_record(AvroContainerWriter *writer);
/* The whole file. */
Slice avro_end_container(AvroContainerWriter *writer);
