#include "table/iceberg/deletes.h"

#include "base/map.h"
#include "format/key_set.h"
#include "table/iceberg/columns.h"
#include "table/iceberg/positions.h"

#include <inttypes.h>
#include <pthread.h>

struct IcebergDeletes {
    const IcebergFiles *files;
    const FormatContext *context;
    IcebergPositions *positions;
    pthread_mutex_t lock;
    Arena *arena;
    Map key_sets; /* by the delete files' paths */
};

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

static void free_bitmap(void *bitmap) {
    roaring_bitmap_free(bitmap);
}

IcebergDeletes *iceberg_deletes_create(Arena *arena, const IcebergFiles *files,
                                       const FormatContext *context) {
    IcebergDeletes *shared = arena_new(arena, IcebergDeletes);
    *shared = (IcebergDeletes){
        .files = files,
        .context = context,
        .positions = iceberg_positions_create(arena, files, context),
        .arena = arena_create_child(arena),
    };
    pthread_mutex_init(&shared->lock, NULL);
    arena_defer(arena, destroy_lock, &shared->lock);
    return shared;
}

bool iceberg_task_has_deletes(const IcebergTask *task) {
    return task->vector || task->position_deletes.count > 0 || task->equality_deletes.count > 0;
}

/* Adds a field to the key, inside copies of the structs around it that hold only key fields.
 * NULL if it is not among these fields or their structs'. */
static const IcebergField *add_key_field(Arena *arena, const IcebergFields *fields, int32_t id,
                                         IcebergFields *key) {
    for (size_t i = 0; i < fields->count; i++) {
        IcebergField field = fields->items[i];
        bool leads_there =
            field.type.kind == ICEBERG_STRUCT && iceberg_find_field(&field.type.fields, id);
        if (field.id != id && !leads_there) {
            continue;
        }
        size_t place = 0;
        while (place < key->count && key->items[place].id != field.id) {
            place++;
        }
        if (place == key->count) {
            field.type.fields = (IcebergFields){0};
            vector_push(arena, key, field);
        }
        return leads_there ? add_key_field(arena, &fields->items[i].type.fields, id,
                                           &key->items[place].type.fields)
                           : &fields->items[i];
    }
    return NULL;
}

/* A key field may since have been dropped, so each is looked for in all of the schemas. */
static bool find_key(const IcebergMetadata *metadata, Arena *arena, const IcebergEntry *entry,
                     IcebergFields *key, Error *error) {
    IcebergNumbers ids = iceberg_numbers(arena, entry->equality_ids);
    for (size_t i = 0; i < ids.count; i++) {
        int32_t id = (int32_t)ids.items[i];
        const IcebergSchema *schema = iceberg_schema_with_field(metadata, id);
        const IcebergField *field = schema ? add_key_field(arena, &schema->fields, id, key) : NULL;
        if (!field) {
            return fail(error, ERROR_UNREADABLE_FILE,
                        "Cannot read '%s': it deletes by the field id %" PRId32
                        ", which is no column of any of the table's schemas",
                        entry->path, id);
        }
        IcebergKind kind = field->type.kind;
        if (kind > ICEBERG_BINARY || kind == ICEBERG_TIMESTAMP_NS ||
            kind == ICEBERG_TIMESTAMPTZ_NS) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "'%s' deletes by the column '%s', and equality deletes by a %s are not "
                        "supported; compact the table with another engine",
                        entry->path, field->name, field->type.name);
        }
    }
    return true;
}

static KeySet *create_key_set(IcebergDeletes *shared, const IcebergEntry *entry, Error *error) {
    Arena *arena = shared->arena;
    const IcebergMetadata *metadata = shared->files->metadata;
    IcebergFields key = {0};
    FieldIds *ids = arena_new(arena, FieldIds);
    if (!find_key(metadata, arena, entry, &key, error) ||
        !iceberg_field_ids(arena, metadata, &(IcebergFields){0}, ids, error)) {
        return NULL;
    }
    DataFile file = iceberg_data_file(shared->files, arena, entry, ids);
    KeySet *keys = key_set_create(arena, shared->context, &file, iceberg_sql_fields(arena, &key));
    map_put(arena, &shared->key_sets, arena_slice(arena, slice_of(entry->path)), keys);
    return keys;
}

static KeySet *key_set_of(IcebergDeletes *shared, const IcebergEntry *entry, Error *error) {
    pthread_mutex_lock(&shared->lock);
    KeySet *keys = map_get(&shared->key_sets, slice_of(entry->path));
    keys = keys ? keys : create_key_set(shared, entry, error);
    pthread_mutex_unlock(&shared->lock);
    return keys;
}

bool iceberg_deletes_load(IcebergDeletes *shared, Arena *arena, const IcebergTask *task,
                          Deletes *deletes, Error *error) {
    for (size_t i = 0; i < task->equality_deletes.count; i++) {
        KeySet *keys = key_set_of(shared, task->equality_deletes.items[i]->entry, error);
        if (!keys) {
            return false;
        }
        vector_push(arena, &deletes->keys, keys);
    }
    roaring_bitmap_t *positions = roaring_bitmap_create();
    arena_defer(arena, free_bitmap, positions);
    bool ok = iceberg_positions_add(shared->positions, task, positions, error);
    deletes->positions = roaring_bitmap_is_empty(positions) ? NULL : positions;
    return ok;
}
