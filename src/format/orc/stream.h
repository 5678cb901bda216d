/* One range of an ORC file as plain bytes: read a window at a time, and decompressed a chunk at a
 * time. A stream belongs to its arena and to one thread. */
#pragma once

#include "base/compression.h"
#include "format/orc/kernels.h"
#include "storage/storage.h"

#include <protobuf-c/protobuf-c.h>

typedef struct OrcSource {
    StorageFile *file;
    Codec codec;
    size_t block_size; /* the most that a chunk expands to */
} OrcSource;

typedef struct OrcExtent {
    uint64_t offset;
    uint64_t length;
} OrcExtent;

typedef struct OrcStream {
    /* The plain bytes at hand, with ORC_PADDING after them. A reader takes by advancing `next`. */
    const uint8_t *next;
    const uint8_t *end;
    OrcSource source;
    OrcExtent extent;
    Slice window; /* stored bytes, in `stored` or shared with other streams */
    uint64_t window_offset;
    uint64_t next_chunk; /* offsets within the extent */
    uint64_t last_chunk;
    size_t last_chunk_size; /* its plain bytes, which reach to `end` */
    Buffer *stored;
    Buffer *plain;
} OrcStream;
typedef VECTOR(OrcStream *) OrcStreams;

/* The extent must lie inside the file. Nothing is read yet. */
OrcStream *orc_stream_create(Arena *arena, OrcSource source, OrcExtent extent);
/* Reads the small ones among the streams now, neighbours in one request. Reorders the list. */
MUST_USE bool orc_streams_preload(Arena *arena, OrcStreams *streams, Error *error);

static inline size_t orc_stream_available(const OrcStream *stream) {
    return (size_t)(stream->end - stream->next);
}

/* Puts `size` bytes at hand, or all that remain. Memory grows only as real bytes arrive.
 * Earlier pointers into the stream go stale. */
MUST_USE bool orc_stream_fill(OrcStream *stream, size_t size, Error *error);
/* Takes exactly `size` bytes, which are valid until the stream is next used. */
const uint8_t *orc_stream_take(OrcStream *stream, size_t size, Error *error);
/* Reports that it holds less than its column needs, and returns false. */
bool orc_stream_fail_short(const OrcStream *stream, Error *error);

/* How many numbers of a row index's entry give a place in a stream of this file. */
size_t orc_position_count(OrcSource source);
/* Goes to that place, and moves `positions` past those numbers. */
MUST_USE bool orc_stream_seek(OrcStream *stream, const uint64_t **positions, Error *error);

/* Parses all that remains as a message, into the arena. `what` names it in an error. */
const void *orc_stream_parse(OrcStream *stream, Arena *arena,
                             const ProtobufCMessageDescriptor *descriptor, const char *what,
                             Error *error);

static inline Slice orc_slice(ProtobufCBinaryData bytes) {
    return bytes.len > 0 ? (Slice){(const char *)bytes.data, bytes.len} : (Slice){"", 0};
}
