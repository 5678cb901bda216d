#include "format/puffin.h"

#include "base/compression.h"
#include "base/cursor.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>

#define VECTOR_MAGIC "\xD1\xD3\x39\x64"

enum {
    WORD_SIZE = 4,
    /* The footer's size, its flags and the magic. */
    TAIL_SIZE = 3 * WORD_SIZE,
    FOOTER_IS_COMPRESSED = 1,
    FOOTER_LIMIT = 64 << 20,
};

static void release_json(void *json) {
    json_decref(json);
}

static bool read_footer_text(StorageFile *file, Arena *arena, Slice *text, Error *error) {
    uint64_t file_size = storage_file_size(file);
    Slice tail = {0};
    if (file_size < TAIL_SIZE + 2 * WORD_SIZE) {
        return storage_fail_damaged(file, error, "it is too short for a Puffin file");
    }
    if (!storage_read_slice(file, arena, file_size - TAIL_SIZE, TAIL_SIZE, &tail, error)) {
        return false;
    }
    Cursor cursor = cursor_over(tail);
    uint64_t size = cursor_little_endian(&cursor, WORD_SIZE);
    uint64_t flags = cursor_little_endian(&cursor, WORD_SIZE);
    if (!slice_is(cursor_take(&cursor, WORD_SIZE), PUFFIN_MAGIC) || size > FOOTER_LIMIT ||
        size > file_size - TAIL_SIZE) {
        return storage_fail_damaged(file, error, "it does not end in a Puffin footer");
    }
    if (!storage_read_slice(file, arena, file_size - TAIL_SIZE - size, size, text, error)) {
        return false;
    }
    if (flags & FOOTER_IS_COMPRESSED) {
        Buffer *plain = buffer_create(arena);
        if (!decompress_all(CODEC_LZ4_FRAME, *text, FOOTER_LIMIT, plain, error)) {
            return storage_fail_damaged(file, error, "%s", error->message);
        }
        *text = buffer_slice(plain);
    }
    return true;
}

const json_t *puffin_read_footer(StorageFile *file, Arena *arena, Error *error) {
    Slice text = {0};
    if (!read_footer_text(file, arena, &text, error)) {
        return NULL;
    }
    json_t *footer = json_loadb(text.data, text.length, 0, NULL);
    arena_defer(arena, release_json, footer);
    if (!json_is_array(json_object_get(footer, "blobs"))) {
        storage_fail_damaged(file, error, "its Puffin footer is damaged");
        return NULL;
    }
    return footer;
}

typedef struct Copying {
    roaring_bitmap_t *target;
    uint32_t pending[1024];
    size_t pending_count;
    uint64_t count;
    uint64_t expected;
} Copying;

static bool copy_position(uint32_t position, void *context) {
    Copying *copying = context;
    copying->count++;
    copying->pending[copying->pending_count++] = position;
    if (copying->pending_count == COUNT_OF(copying->pending)) {
        roaring_bitmap_add_many(copying->target, copying->pending_count, copying->pending);
        copying->pending_count = 0;
    }
    /* Four bytes of a run stand for 65,536 positions. */
    return copying->count <= copying->expected;
}

/* CRoaring trusts the order and the counts inside a bitmap that it has read, so the positions are
 * only iterated over, and copied into one that it built itself. */
static void copy_positions(const roaring_bitmap_t *source, Copying *copying) {
    roaring_iterate(source, copy_position, copying);
    roaring_bitmap_add_many(copying->target, copying->pending_count, copying->pending);
    copying->pending_count = 0;
}

/* A count of bitmaps, then for each the high half of its positions and their low halves. */
static bool read_bitmaps(Cursor *cursor, Copying *copying) {
    for (uint64_t left = cursor_little_endian(cursor, 8); left > 0; left--) {
        uint64_t high_half = cursor_little_endian(cursor, WORD_SIZE);
        const char *start = (const char *)cursor->next;
        size_t size = roaring_bitmap_portable_deserialize_size(start, cursor->remaining);
        roaring_bitmap_t *bitmap =
            size > 0 ? roaring_bitmap_portable_deserialize_safe(start, size) : NULL;
        if (!bitmap) {
            return false;
        }
        cursor_take(cursor, size);
        if (high_half == 0) {
            copy_positions(bitmap, copying);
        } else {
            copying->count += roaring_bitmap_get_cardinality(bitmap);
        }
        roaring_bitmap_free(bitmap);
    }
    return !cursor->failed && cursor->remaining == 0;
}

static const char *decode_vector(Arena *arena, Slice blob, Copying *copying) {
    Cursor cursor = cursor_over(blob);
    Slice checked = cursor_take(&cursor, cursor_big_endian(&cursor, WORD_SIZE));
    uint64_t checksum = cursor_big_endian(&cursor, WORD_SIZE);
    if (cursor.failed || cursor.remaining > 0) {
        return "a length that differs from the manifest's";
    }
    cursor = cursor_over(checked);
    if (!slice_is(cursor_take(&cursor, WORD_SIZE), VECTOR_MAGIC)) {
        return "the wrong magic bytes";
    }
    if (libdeflate_crc32(0, checked.data, checked.length) != checksum) {
        return "a bad CRC checksum";
    }
    if (!read_bitmaps(&cursor, copying)) {
        return "a damaged bitmap";
    }
    return copying->count == copying->expected
               ? NULL
               : arena_printf(arena, "%s positions, but its manifest counts %" PRIu64,
                              copying->count > copying->expected ? "more" : "fewer",
                              copying->expected);
}

bool puffin_read_vector(StorageFile *file, int64_t offset, int64_t size, uint64_t count,
                        roaring_bitmap_t *positions, Error *error) {
    Arena *arena = arena_create();
    Slice blob = {0};
    Copying copying = {.target = positions, .expected = count};
    bool ok = storage_read_slice(file, arena, (uint64_t)offset, (uint64_t)size, &blob, error);
    const char *fault = ok ? decode_vector(arena, blob, &copying) : NULL;
    if (fault) {
        ok = storage_fail_damaged(file, error, "the deletion vector at byte %" PRId64 " has %s",
                                  offset, fault);
    }
    arena_destroy(arena);
    return ok;
}

void puffin_append_vector(Buffer *file, const roaring_bitmap_t *positions) {
    size_t size = roaring_bitmap_portable_size_in_bytes(positions);
    size_t checked = WORD_SIZE + sizeof(uint64_t) + WORD_SIZE + size;
    buffer_append_big_endian(file, checked, WORD_SIZE);
    buffer_append_text(file, VECTOR_MAGIC);
    buffer_append_little_endian(file, 1, sizeof(uint64_t));
    buffer_append_little_endian(file, 0, WORD_SIZE);
    char *room = buffer_reserve(file, size);
    file->length += roaring_bitmap_portable_serialize(positions, room);
    buffer_append_big_endian(
        file, libdeflate_crc32(0, file->data + file->length - checked, checked), WORD_SIZE);
}

void puffin_append_footer(Buffer *file, const json_t *footer) {
    buffer_append_text(file, PUFFIN_MAGIC);
    size_t size = json_dumpb(footer, NULL, 0, JSON_COMPACT);
    char *room = buffer_reserve(file, size);
    file->length += json_dumpb(footer, room, size, JSON_COMPACT);
    buffer_append_little_endian(file, size, WORD_SIZE);
    buffer_append_little_endian(file, 0, WORD_SIZE);
    buffer_append_text(file, PUFFIN_MAGIC);
}
