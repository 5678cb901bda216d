#include "table/iceberg/positions.h"

#include "base/map.h"
#include "table/iceberg/columns.h"

#include <inttypes.h>
#include <pthread.h>

/* A position delete file, as the storage cache keeps it. */
typedef struct Contents {
    Map bitmaps; /* by the keys of the data files' paths */
    TextList paths;
    int64_t row_count;
} Contents;

typedef struct Slot {
    pthread_mutex_t lock;
    Arena *arena;
    const Contents *contents; /* NULL until it is read */
} Slot;

struct IcebergPositions {
    const IcebergFiles *files;
    const FormatContext *context;
    pthread_mutex_t lock;
    Arena *arena;
    Map slots; /* by the delete files' paths */
};

typedef struct Loading {
    const FormatContext *context;
    DataFile file;
    Arena *home;
    Contents *contents;
    /* Rows are sorted by path, so most share the one before's. */
    Slice last_path;
    roaring_bitmap_t *last_bitmap;
} Loading;

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

static void free_bitmap(void *bitmap) {
    roaring_bitmap_free(bitmap);
}

IcebergPositions *iceberg_positions_create(Arena *arena, const IcebergFiles *files,
                                           const FormatContext *context) {
    IcebergPositions *positions = arena_new(arena, IcebergPositions);
    *positions = (IcebergPositions){.files = files, .context = context};
    pthread_mutex_init(&positions->lock, NULL);
    arena_defer(arena, destroy_lock, &positions->lock);
    positions->arena = arena_create_child(arena);
    return positions;
}

static roaring_bitmap_t *bitmap_of(Loading *loading, Slice path) {
    if (loading->last_bitmap && slice_equals(path, loading->last_path)) {
        return loading->last_bitmap;
    }
    Contents *contents = loading->contents;
    loading->last_path = arena_slice(loading->home, path);
    Slice key = iceberg_path_key(loading->last_path);
    loading->last_bitmap = map_get(&contents->bitmaps, key);
    if (!loading->last_bitmap) {
        loading->last_bitmap = roaring_bitmap_create();
        arena_defer(loading->home, free_bitmap, loading->last_bitmap);
        map_put(loading->home, &contents->bitmaps, key, loading->last_bitmap);
        vector_push(loading->home, &contents->paths, key.data);
    }
    return loading->last_bitmap;
}

static bool add_rows(void *context, const duckdb_vector *vectors, size_t count, Error *error) {
    Loading *loading = context;
    db_vector_flatten(vectors[0]);
    db_vector_flatten(vectors[1]);
    BatchColumn paths = batch_column(vectors[0]);
    BatchColumn positions = batch_column(vectors[1]);
    for (size_t row = 0; row < count; row++) {
        Value path = batch_get(&paths, row);
        Value position = batch_get(&positions, row);
        if (path.kind == VALUE_NULL || position.kind == VALUE_NULL || position.integer < 0) {
            return fail(error, ERROR_UNREADABLE_FILE,
                        "Cannot read '%s': a position delete lacks its file_path or its pos",
                        loading->file.path);
        }
        roaring_bitmap_t *bitmap = bitmap_of(loading, path.bytes);
        if (position.integer <= UINT32_MAX) {
            roaring_bitmap_add(bitmap, (uint32_t)position.integer);
        }
    }
    loading->contents->row_count += (int64_t)count;
    return true;
}

static const void *decode(void *context, StorageFile *file, Arena *arena, size_t *extra_bytes,
                          Error *error) {
    (void)file;
    Loading *loading = context;
    Contents *contents = arena_new(arena, Contents);
    loading->home = arena;
    loading->contents = contents;
    Field fields[] = {
        {.name = "file_path", .type = type_of(TYPE_TEXT), .id = ICEBERG_DELETE_PATH_ID},
        {.name = "pos", .type = type_of(TYPE_BIGINT), .id = ICEBERG_DELETE_POSITION_ID},
    };
    Fields columns = {.items = fields, .count = COUNT_OF(fields)};
    bool ok = reader_read_all(loading->context, &loading->file, &columns, add_rows, loading, error);
    for (size_t i = 0; i < contents->paths.count; i++) {
        *extra_bytes += roaring_bitmap_portable_size_in_bytes(
            map_get(&contents->bitmaps, slice_of(contents->paths.items[i])));
    }
    return ok ? contents : NULL;
}

static Slot *slot_of(IcebergPositions *positions, const IcebergEntry *entry) {
    pthread_mutex_lock(&positions->lock);
    Slot *slot = map_get(&positions->slots, slice_of(entry->path));
    if (!slot) {
        slot = arena_new(positions->arena, Slot);
        pthread_mutex_init(&slot->lock, NULL);
        arena_defer(positions->arena, destroy_lock, &slot->lock);
        slot->arena = arena_create_child(positions->arena);
        map_put(positions->arena, &positions->slots,
                arena_slice(positions->arena, slice_of(entry->path)), slot);
    }
    pthread_mutex_unlock(&positions->lock);
    return slot;
}

static const Contents *load(IcebergPositions *positions, const IcebergEntry *entry, Error *error) {
    Slot *slot = slot_of(positions, entry);
    pthread_mutex_lock(&slot->lock);
    if (!slot->contents) {
        Loading loading = {.context = positions->context,
                           .file = iceberg_data_file(positions->files, slot->arena, entry, NULL)};
        const Contents *contents =
            iceberg_cached(positions->files, slot->arena, entry->path, decode, &loading, error);
        if (contents && contents->row_count < entry->record_count) {
            error_set(error, ERROR_UNREADABLE_FILE,
                      "Cannot read '%s': it has %" PRId64 " of the %" PRId64
                      " deletes that its manifest counts",
                      loading.file.path, contents->row_count, entry->record_count);
        } else {
            slot->contents = contents;
        }
    }
    const Contents *contents = slot->contents;
    pthread_mutex_unlock(&slot->lock);
    return contents;
}

static bool add_vector(const IcebergFiles *files, const IcebergTask *task,
                       roaring_bitmap_t *deleted, Error *error) {
    const IcebergEntry *entry = task->vector->entry;
    const IcebergEntry *data = task->file.entry;
    if (entry->record_count < 0 || entry->record_count > data->record_count) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Cannot read '%s': its manifest has it delete %" PRId64 " of the %" PRId64
                    " rows of '%s'",
                    entry->path, entry->record_count, data->record_count, data->path);
    }
    Arena *arena = arena_create();
    StorageFile *file = iceberg_open(files, arena, entry->path, error);
    bool ok = file && puffin_read_vector(file, entry->content_offset, entry->content_size,
                                         (uint64_t)entry->record_count, deleted, error);
    arena_destroy(arena);
    return ok;
}

bool iceberg_positions_add(IcebergPositions *positions, const IcebergTask *task,
                           roaring_bitmap_t *deleted, Error *error) {
    Slice key = iceberg_path_key(slice_of(task->file.entry->path));
    for (size_t i = 0; i < task->position_deletes.count; i++) {
        const Contents *contents = load(positions, task->position_deletes.items[i]->entry, error);
        if (!contents) {
            return false;
        }
        const roaring_bitmap_t *bitmap = map_get(&contents->bitmaps, key);
        if (bitmap) {
            roaring_bitmap_or_inplace(deleted, bitmap);
        }
    }
    return !task->vector || add_vector(positions->files, task, deleted, error);
}

bool iceberg_positions_paths(IcebergPositions *positions, const IcebergFile *delete_file,
                             TextList *paths, Error *error) {
    const Contents *contents = load(positions, delete_file->entry, error);
    if (contents) {
        *paths = (TextList){contents->paths.items, contents->paths.count, contents->paths.count};
    }
    return contents != NULL;
}
