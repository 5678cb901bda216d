/* A key is its fields' bytes, end to end, in a hash table of offsets. */
#include "format/key_set.h"

#include "base/map.h"
#include "base/memory.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    OFFSET_BITS = 40, /* the rest of a slot is the top of the key's hash */
    FIRST_CAPACITY = 64,
};
#define OFFSET_MASK ((UINT64_C(1) << OFFSET_BITS) - 1)
/* The sets lie outside DuckDB's account of memory. */
#define LARGEST_KEY_BYTES (UINT64_C(1) << 30)

struct KeySet {
    FormatContext context;
    DataFile file;
    Fields key;
    pthread_mutex_t lock; /* guards loading; nothing changes afterwards */
    bool is_loaded;
    Error *failure;
    Buffer keys;     /* each after its length, a uint32_t */
    uint64_t *slots; /* 0 if free; an offset is that of the key's bytes */
    size_t capacity;
    size_t count;
};

static void release_set(void *object) {
    KeySet *set = object;
    pthread_mutex_destroy(&set->lock);
    buffer_release(&set->keys);
    free(set->slots);
    free(set->failure);
}

KeySet *key_set_create(Arena *arena, const FormatContext *context, const DataFile *file,
                       Fields key) {
    KeySet *set = arena_new(arena, KeySet);
    *set = (KeySet){.context = *context, .file = *file, .key = key};
    pthread_mutex_init(&set->lock, NULL);
    arena_defer(arena, release_set, set);
    return set;
}

Fields key_set_key(const KeySet *set) {
    return set->key;
}

bool key_equals(const Fields *a, const Fields *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        const Field *first = &a->items[i];
        const Field *second = &b->items[i];
        same = first->id == second->id && type_equals(first->type, second->type) &&
               (first->type.kind != TYPE_STRUCT ||
                key_equals(&first->type.fields, &second->type.fields));
    }
    return same;
}

static Slice key_at(const KeySet *set, uint64_t offset) {
    uint32_t length = 0;
    memcpy(&length, set->keys.data + offset - sizeof length, sizeof length);
    return (Slice){set->keys.data + offset, length};
}

/* The key's slot, or the free one where it belongs. */
static uint64_t *find_slot(const KeySet *set, Slice key, uint64_t hash) {
    for (size_t i = hash ^ hash >> 32;; i++) {
        uint64_t *slot = &set->slots[i & (set->capacity - 1)];
        if (*slot == 0 || ((*slot ^ hash) >> OFFSET_BITS == 0 &&
                           slice_equals(key_at(set, *slot & OFFSET_MASK), key))) {
            return slot;
        }
    }
}

static void grow(KeySet *set) {
    uint64_t *old = set->slots;
    size_t old_capacity = set->capacity;
    set->capacity = MAXIMUM(old_capacity * 2, (size_t)FIRST_CAPACITY);
    set->slots = memory_allocate(set->capacity * sizeof *set->slots);
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i] != 0) {
            Slice key = key_at(set, old[i] & OFFSET_MASK);
            *find_slot(set, key, slice_hash(key)) = old[i];
        }
    }
    free(old);
}

static void add_key(KeySet *set, Slice key) {
    if (set->count * 2 >= set->capacity) {
        grow(set);
    }
    uint64_t hash = slice_hash(key);
    uint64_t *slot = find_slot(set, key, hash);
    if (*slot == 0) {
        uint32_t length = (uint32_t)key.length;
        buffer_append(&set->keys, &length, sizeof length);
        *slot = (hash & ~OFFSET_MASK) | set->keys.length;
        buffer_append_slice(&set->keys, key);
        set->count++;
    }
}

/* The fields of a batch's keys that are not structs. */
typedef struct KeyColumns {
    Arena *arena;
    VECTOR(BatchColumn) leaves;
    Buffer *bytes;
} KeyColumns;

static void add_leaves(KeyColumns *columns, Type type, duckdb_vector vector) {
    db_vector_flatten(vector);
    if (type.kind != TYPE_STRUCT) {
        vector_push(columns->arena, &columns->leaves, batch_column(vector));
        return;
    }
    for (size_t i = 0; i < type.fields.count; i++) {
        add_leaves(columns, type.fields.items[i].type, duckdb_struct_vector_get_child(vector, i));
    }
}

/* The caller destroys the arena. */
static KeyColumns key_columns(const Fields *key, const duckdb_vector *vectors) {
    KeyColumns columns = {.arena = arena_create()};
    columns.bytes = buffer_create(columns.arena);
    for (size_t i = 0; i < key->count; i++) {
        add_leaves(&columns, key->items[i].type, vectors[i]);
    }
    return columns;
}

static Slice key_of_row(const KeyColumns *columns, size_t row) {
    Buffer *bytes = columns->bytes;
    bytes->length = 0;
    for (size_t i = 0; i < columns->leaves.count; i++) {
        Value value = batch_get(&columns->leaves.items[i], row);
        buffer_append_byte(bytes, value.kind != VALUE_NULL);
        if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
            buffer_append_little_endian(bytes, value.bytes.length, sizeof(uint32_t));
            buffer_append_slice(bytes, value.bytes);
        } else if (value.kind == VALUE_DECIMAL) {
            buffer_append(bytes, &value.unscaled, sizeof value.unscaled);
        } else if (value.kind != VALUE_NULL) {
            bool is_real = value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
            value = is_real && isnan(value.real) ? value_double(NAN) : value;
            buffer_append(bytes, &value.integer, sizeof value.integer);
        }
    }
    return buffer_slice(bytes);
}

static bool add_batch(void *context, const duckdb_vector *vectors, size_t count, Error *error) {
    KeySet *set = context;
    KeyColumns columns = key_columns(&set->key, vectors);
    for (size_t row = 0; row < count; row++) {
        add_key(set, key_of_row(&columns, row));
    }
    arena_destroy(columns.arena);
    return set->keys.length <= LARGEST_KEY_BYTES ||
           fail(error, ERROR_NOT_SUPPORTED,
                "The equality delete file '%s' has over 1 GB of keys; compact the table",
                set->file.path);
}

static bool has_only_plain_fields(const Fields *key) {
    bool plain = true;
    for (size_t i = 0; plain && i < key->count; i++) {
        Type type = key->items[i].type;
        plain = type.kind == TYPE_STRUCT ? has_only_plain_fields(&type.fields)
                                         : value_kind_of(type) != VALUE_NULL;
    }
    return plain;
}

static bool load(KeySet *set, Error *error) {
    if (!has_only_plain_fields(&set->key)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "The equality delete file '%s' has a key of a type that Tarn cannot compare",
                    set->file.path);
    }
    grow(set);
    return reader_read_all(&set->context, &set->file, &set->key, add_batch, set, error);
}

bool key_set_load(KeySet *set, Error *error) {
    pthread_mutex_lock(&set->lock);
    if (!set->is_loaded && !load(set, error)) {
        set->failure = memory_allocate(sizeof *error);
        *set->failure = *error;
    }
    set->is_loaded = true;
    pthread_mutex_unlock(&set->lock);
    if (set->failure) {
        *error = *set->failure;
    }
    return !set->failure;
}

KeySet *key_sets_merge(Arena *arena, const KeySets *sets) {
    const KeySet *first = sets->items[0];
    KeySet *merged = key_set_create(arena, &first->context, &first->file, first->key);
    grow(merged);
    for (size_t i = 0; i < sets->count; i++) {
        const KeySet *set = sets->items[i];
        for (size_t offset = sizeof(uint32_t); offset < set->keys.length;) {
            Slice key = key_at(set, offset);
            add_key(merged, key);
            offset += key.length + sizeof(uint32_t);
        }
    }
    return merged;
}

size_t key_sets_reject(const KeySets *sets, const duckdb_vector *vectors, uint32_t *selection,
                       size_t count) {
    KeyColumns columns = key_columns(&sets->items[0]->key, vectors);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Slice key = key_of_row(&columns, selection[i]);
        uint64_t hash = slice_hash(key);
        bool is_deleted = false;
        for (size_t set = 0; !is_deleted && set < sets->count; set++) {
            is_deleted = *find_slot(sets->items[set], key, hash) != 0;
        }
        selection[kept] = selection[i];
        kept += !is_deleted;
    }
    arena_destroy(columns.arena);
    return kept;
}
