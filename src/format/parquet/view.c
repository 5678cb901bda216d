#include "format/parquet/view.h"

#include "db/files.h"
#include "format/parquet/page.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

enum {
    USUAL_HEADER_SIZE = 1024,
    LARGEST_HEADER_SIZE = 64 * 1024 * 1024,
    LARGEST_RECODED_CHUNK = 1 << 30,
};

/* The decoder reads a chunk from front to back, though it may leave out pages. */
typedef struct Chunk {
    const DbParquetChunk *stored;
    const char *column;
    bool is_checked;   /* until a page turns out to have no checksum */
    uint64_t summed;   /* where `sum` has got to in the current page */
    uint64_t page_end; /* and so the next header */
    uint32_t sum;
    uint32_t expected;
    Buffer *recoded;
} Chunk;

typedef struct View {
    Arena *arena;
    StorageFile *file;
    VECTOR(Chunk) chunks;
    bool has_begun;
    Buffer *scratch;
} View;

/* What has just been read. */
typedef struct Window {
    uint64_t start;
    uint64_t end;
    const char *bytes;
} Window;

static uint64_t end_of(const Chunk *chunk) {
    return chunk->stored->offset + chunk->stored->size;
}

static bool read_scratch(const View *view, uint64_t offset, uint64_t size, Error *error) {
    view->scratch->length = 0;
    char *room = buffer_reserve(view->scratch, size);
    view->scratch->length = size;
    return storage_read(view->file, offset, room, size, error);
}

static bool read_header(const View *view, const Chunk *chunk, Window window, PageHeader *header,
                        Error *error) {
    uint64_t at = chunk->page_end;
    if (at >= window.start &&
        page_header_read((Slice){window.bytes + (at - window.start), window.end - at}, header)) {
        return true;
    }
    uint64_t most = MINIMUM(storage_file_size(view->file) - at, (uint64_t)LARGEST_HEADER_SIZE);
    for (uint64_t size = USUAL_HEADER_SIZE;; size *= 16) {
        if (!read_scratch(view, at, MINIMUM(size, most), error)) {
            return false;
        }
        if (page_header_read(buffer_slice(view->scratch), header)) {
            return true;
        }
        if (size >= most) {
            return storage_fail_damaged(view->file, error,
                                        "column '%s' has a damaged page header at byte %" PRIu64,
                                        chunk->column, at);
        }
    }
}

/* Adds what the window has of the current page. */
static bool sum_page(const View *view, Chunk *chunk, Window window, Error *error) {
    if (chunk->summed == chunk->page_end || chunk->page_end <= window.start ||
        chunk->summed >= window.end) {
        return true;
    }
    if (chunk->summed < window.start) {
        if (!read_scratch(view, chunk->summed, window.start - chunk->summed, error)) {
            return false;
        }
        chunk->sum = libdeflate_crc32(chunk->sum, view->scratch->data, view->scratch->length);
        chunk->summed = window.start;
    }
    uint64_t end = MINIMUM(window.end, chunk->page_end);
    chunk->sum = libdeflate_crc32(chunk->sum, window.bytes + (chunk->summed - window.start),
                                  end - chunk->summed);
    chunk->summed = end;
    return end < chunk->page_end || chunk->sum == chunk->expected ||
           storage_fail_damaged(view->file, error,
                                "the page of column '%s' that ends at byte %" PRIu64
                                " does not match its checksum",
                                chunk->column, end);
}

static bool check_pages(const View *view, Chunk *chunk, Window window, Error *error) {
    while (chunk->is_checked && window.start < end_of(chunk)) {
        if (!sum_page(view, chunk, window, error)) {
            return false;
        }
        if (chunk->page_end >= MINIMUM(window.end, end_of(chunk))) {
            break;
        }
        PageHeader header = {0};
        if (!read_header(view, chunk, window, &header, error)) {
            return false;
        }
        chunk->is_checked = header.page.has[PAGE_CHECKSUM];
        chunk->expected = (uint32_t)header.page.values[PAGE_CHECKSUM];
        chunk->sum = 0;
        chunk->summed = chunk->page_end + header.size;
        chunk->page_end = chunk->summed + (uint64_t)header.page.values[PAGE_STORED_SIZE];
    }
    return true;
}

static bool read_stored(View *view, uint64_t offset, void *bytes, size_t size, Error *error) {
    Window window = {.start = offset, .end = offset + size, .bytes = bytes};
    bool ok = storage_read(view->file, offset, bytes, size, error);
    for (size_t i = 0; ok && i < view->chunks.count; i++) {
        ok = check_pages(view, &view->chunks.items[i], window, error);
    }
    return ok;
}

static bool recode(View *view, Chunk *chunk, Error *error) {
    const DbParquetChunk *stored = chunk->stored;
    chunk->recoded = buffer_create(view->arena);
    if (MAXIMUM(stored->size, stored->recoded_size / 2) > LARGEST_RECODED_CHUNK) {
        return storage_fail_damaged(view->file, error,
                                    "column '%s' has a BYTE_STREAM_SPLIT chunk of over 1 GB",
                                    chunk->column);
    }
    Buffer input = {0};
    bool ok = read_stored(view, stored->offset, buffer_reserve(&input, stored->size), stored->size,
                          error);
    if (ok && !parquet_recode(stored, (Slice){input.data, stored->size}, chunk->recoded, error)) {
        ok = storage_fail_damaged(view->file, error, "column '%s': %s", chunk->column,
                                  error->message);
    }
    buffer_release(&input);
    return ok;
}

static bool read_recoded(View *view, uint64_t offset, char *bytes, size_t size, Error *error) {
    memset(bytes, 0, size);
    for (size_t i = 0; i < view->chunks.count; i++) {
        Chunk *chunk = &view->chunks.items[i];
        uint64_t base = chunk->stored->recoded_offset;
        uint64_t start = MAXIMUM(offset, base);
        if (start >= MINIMUM(offset + size, base + chunk->stored->recoded_size)) {
            continue;
        }
        if (!chunk->recoded && !recode(view, chunk, error)) {
            return false;
        }
        uint64_t end = MINIMUM(offset + size, base + chunk->recoded->length);
        if (start < end) {
            memcpy(bytes + (start - offset), chunk->recoded->data + (start - base), end - start);
        }
    }
    return true;
}

static bool read_view(void *context, uint64_t offset, void *bytes, size_t size, Error *error) {
    View *view = context;
    /* Not sooner, since the decoder may skip the whole group by its bounds. */
    for (size_t i = 0; !view->has_begun && i < view->chunks.count; i++) {
        const DbParquetChunk *stored = view->chunks.items[i].stored;
        storage_prefetch(view->file, stored->offset, stored->size);
    }
    view->has_begun = true;
    return offset >= DB_PARQUET_RECODED_START ? read_recoded(view, offset, bytes, size, error)
                                              : read_stored(view, offset, bytes, size, error);
}

void *parquet_view(Arena *arena, StorageFile *file, const DbParquetFooter *footer, size_t group,
                   const FormatRequest *request) {
    View *view = arena_new(arena, View);
    *view = (View){.arena = arena, .file = file, .scratch = buffer_create(arena)};
    uint64_t size = storage_file_size(file);
    for (size_t i = 0; i < request->column_count; i++) {
        const DbParquetColumn *column = &db_parquet_schema(footer)->children[request->columns[i]];
        for (size_t leaf = column->first_leaf; leaf < column->leaf_end; leaf++) {
            const DbParquetChunk *stored = db_parquet_chunk(footer, group, leaf);
            vector_push(arena, &view->chunks,
                        (Chunk){.stored = stored,
                                .column = column->name,
                                .is_checked = true,
                                .summed = stored->offset,
                                .page_end = stored->offset});
            size = MAXIMUM(size, stored->recoded_offset + stored->recoded_size);
        }
    }
    return db_readable_view(arena, size, read_view, view);
}
