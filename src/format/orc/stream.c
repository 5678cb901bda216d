#include "format/orc/stream.h"

#include "base/protobuf.h"

#include "base/cursor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_HEADER_SIZE = 3,
    UNCOMPRESSED_CHUNK_SIZE = 64 * 1024,
    WINDOW_SIZE = 512 * 1024,
    /* Reading this much that is not needed costs less than another request. */
    LARGEST_GAP = 8 * 1024,
    MESSAGE_LIMIT = 256 * 1024 * 1024,
    PARSED_MESSAGE_LIMIT = 1024 * 1024 * 1024,
};

OrcStream *orc_stream_create(Arena *arena, OrcSource source, OrcExtent extent) {
    static const uint8_t nothing[ORC_PADDING];
    OrcStream *stream = arena_new(arena, OrcStream);
    *stream = (OrcStream){.next = nothing,
                          .end = nothing,
                          .source = source,
                          .extent = extent,
                          .stored = buffer_create(arena),
                          .plain = buffer_create(arena)};
    return stream;
}

static int compare_offsets(const void *a, const void *b) {
    uint64_t left = (*(OrcStream *const *)a)->extent.offset;
    uint64_t right = (*(OrcStream *const *)b)->extent.offset;
    return (left > right) - (left < right);
}

static uint64_t end_of(const OrcStream *stream) {
    return stream->extent.offset + stream->extent.length;
}

bool orc_streams_preload(Arena *arena, OrcStreams *streams, Error *error) {
    OrcStream **small = streams->items;
    size_t count = 0;
    for (size_t i = 0; i < streams->count; i++) {
        OrcStream *stream = streams->items[i];
        storage_prefetch(stream->source.file, stream->extent.offset, stream->extent.length);
        if (stream->extent.length > 0 && stream->extent.length <= WINDOW_SIZE) {
            streams->items[i] = small[count];
            small[count++] = stream;
        }
    }
    if (count > 1) {
        qsort(small, count, sizeof *small, compare_offsets);
    }
    for (size_t first = 0, last = 0; first < count; last = first) {
        while (last + 1 < count &&
               small[last + 1]->extent.offset - end_of(small[last]) <= LARGEST_GAP) {
            last++;
        }
        uint64_t offset = small[first]->extent.offset;
        Slice bytes = {0};
        if (!storage_read_slice(small[first]->source.file, arena, offset,
                                end_of(small[last]) - offset, &bytes, error)) {
            return false;
        }
        for (; first <= last; first++) {
            small[first]->window = bytes;
            small[first]->window_offset = offset;
        }
    }
    return true;
}

bool orc_stream_fail_short(const OrcStream *stream, Error *error) {
    return storage_fail_damaged(stream->source.file, error,
                                "the ORC stream at byte %" PRIu64 " is damaged or cut short",
                                stream->extent.offset);
}

/* Starts a new window at this offset of the file, keeping what the old one had of it. */
static bool move_window(OrcStream *stream, uint64_t offset, Slice kept, size_t size, Error *error) {
    size_t length = MINIMUM(MAXIMUM(size, WINDOW_SIZE), end_of(stream) - offset);
    if (kept.length > 0) {
        memmove(stream->stored->data, kept.data, kept.length);
    }
    stream->stored->length = kept.length;
    stream->window = (Slice){0};
    char *room = buffer_reserve(stream->stored, length - kept.length);
    if (!storage_read_on(stream->source.file, offset + kept.length, room, length - kept.length,
                         end_of(stream) - offset - length, error)) {
        return false;
    }
    stream->window = (Slice){stream->stored->data, length};
    stream->window_offset = offset;
    return true;
}

static bool take_stored(OrcStream *stream, size_t size, Slice *bytes, Error *error) {
    if (size > stream->extent.length - stream->next_chunk) {
        return orc_stream_fail_short(stream, error);
    }
    uint64_t offset = stream->extent.offset + stream->next_chunk;
    uint64_t skipped = offset - stream->window_offset;
    Slice rest = {"", 0};
    if (offset >= stream->window_offset && skipped < stream->window.length) {
        rest = (Slice){stream->window.data + skipped, stream->window.length - skipped};
    }
    if (rest.length < size) {
        bool is_own = stream->window.data == stream->stored->data;
        if (!move_window(stream, offset, is_own ? rest : (Slice){0}, size, error)) {
            return false;
        }
        rest = stream->window;
    }
    *bytes = (Slice){rest.data, size};
    stream->next_chunk += size;
    return true;
}

static bool append_chunk(OrcStream *stream, Error *error) {
    const OrcSource *source = &stream->source;
    size_t size = MINIMUM(UNCOMPRESSED_CHUNK_SIZE, stream->extent.length - stream->next_chunk);
    bool is_plain = true;
    Slice bytes = {"", 0};
    stream->last_chunk = stream->next_chunk;
    if (source->codec != CODEC_NONE) {
        if (!take_stored(stream, CHUNK_HEADER_SIZE, &bytes, error)) {
            return false;
        }
        Cursor cursor = cursor_over(bytes);
        uint64_t header = cursor_little_endian(&cursor, CHUNK_HEADER_SIZE);
        size = header / 2;
        is_plain = header % 2 == 1;
    }
    if (!take_stored(stream, size, &bytes, error)) {
        return false;
    }
    char *room =
        buffer_reserve(stream->plain, (is_plain ? size : source->block_size) + ORC_PADDING);
    if (is_plain) {
        memcpy(room, bytes.data, size);
    } else if (!decompress_block(source->codec, bytes, room, source->block_size, &size, error)) {
        Error cause = *error;
        return storage_fail_damaged(source->file, error, "%s", cause.message);
    }
    stream->plain->length += size;
    stream->last_chunk_size = size;
    return true;
}

bool orc_stream_fill(OrcStream *stream, size_t size, Error *error) {
    Buffer *plain = stream->plain;
    size_t available = orc_stream_available(stream);
    if (available >= size || stream->next_chunk == stream->extent.length) {
        return true;
    }
    if (available > 0) {
        memmove(plain->data, stream->next, available);
    }
    plain->length = available;
    do {
        if (!append_chunk(stream, error)) {
            return false;
        }
    } while (plain->length < size && stream->next_chunk < stream->extent.length);
    stream->next = (const uint8_t *)plain->data;
    stream->end = stream->next + plain->length;
    return true;
}

const uint8_t *orc_stream_take(OrcStream *stream, size_t size, Error *error) {
    if (!orc_stream_fill(stream, size, error)) {
        return NULL;
    }
    if (orc_stream_available(stream) < size) {
        orc_stream_fail_short(stream, error);
        return NULL;
    }
    stream->next += size;
    return stream->next - size;
}

size_t orc_position_count(OrcSource source) {
    return source.codec == CODEC_NONE ? 1 : 2;
}

bool orc_stream_seek(OrcStream *stream, const uint64_t **positions, Error *error) {
    uint64_t chunk = (*positions)[0];
    uint64_t skipped = stream->source.codec == CODEC_NONE ? 0 : (*positions)[1];
    *positions += orc_position_count(stream->source);
    if (chunk > stream->extent.length || skipped > stream->source.block_size) {
        return orc_stream_fail_short(stream, error);
    }
    if (stream->last_chunk_size > 0 && chunk == stream->last_chunk) {
        stream->next = stream->end - stream->last_chunk_size;
    } else {
        stream->next = stream->end;
        stream->next_chunk = chunk;
        stream->last_chunk_size = 0;
    }
    return orc_stream_take(stream, skipped, error) != NULL;
}

/* Two bytes can describe a whole struct, so the parser's memory needs a limit of its own. */
const void *orc_stream_parse(OrcStream *stream, Arena *arena,
                             const ProtobufCMessageDescriptor *descriptor, const char *what,
                             Error *error) {
    if (!orc_stream_fill(stream, MESSAGE_LIMIT, error)) {
        return NULL;
    }
    size_t size = orc_stream_available(stream);
    if (size >= MESSAGE_LIMIT) {
        storage_fail_damaged(stream->source.file, error, "its ORC %s is over the limit of %d bytes",
                             what, MESSAGE_LIMIT);
        return NULL;
    }
    const void *message = protobuf_parse(
        arena, descriptor, (Slice){(const char *)stream->next, size}, PARSED_MESSAGE_LIMIT);
    if (!message) {
        storage_fail_damaged(stream->source.file, error, "its ORC %s is damaged", what);
    }
    return message;
}
