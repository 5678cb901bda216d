/* Reads the manifests that a predicate leaves, and gives each data file its deletes. */
#include "table/iceberg/plan.h"

#include "base/map.h"
#include "base/parallel.h"
#include "table/iceberg/prune.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Reading a manifest is mostly waiting, on a remote store. */
    LEAST_THREADS = 8,
};

/* What is left of one manifest. */
typedef struct Selection {
    const IcebergManifestFile *manifest;
    IcebergFileList files;
    size_t skipped_files;
    uint64_t skipped_bytes;
} Selection;

typedef struct Selecting {
    const IcebergFiles *files;
    const IcebergPruner *pruner;
    VECTOR(Selection) selections;
} Selecting;

/* The delete files of one data file, of one partition, or of the whole table; oldest first. */
typedef struct Scope {
    const IcebergFile *vector;
    IcebergFileRefs positions;
    IcebergFileRefs equalities;
} Scope;

typedef struct DeleteIndex {
    Arena *arena;
    Buffer *key;
    Map by_path;
    Map by_partition;
    Scope global;
} DeleteIndex;

static bool select_files(void *context, size_t index, Arena *arena, Error *error) {
    const Selecting *selecting = context;
    Selection *selection = &selecting->selections.items[index];
    IcebergManifest manifest = {0};
    if (!cancel_check(storage_cancel(selecting->files->access), error) ||
        !iceberg_read_manifest(selecting->files, arena, selection->manifest, &manifest, error)) {
        return false;
    }
    int64_t next_row_id = selection->manifest->first_row_id;
    bool partition_matches = true;
    for (size_t i = 0; i < manifest.count; i++) {
        IcebergFile file = iceberg_inherit(selection->manifest, &manifest, i, &next_row_id);
        const IcebergEntry *entry = file.entry;
        if (i == 0 || entry->partition != entry[-1].partition) {
            partition_matches =
                iceberg_partition_may_match(selecting->pruner, manifest.spec, entry->partition);
        }
        if (entry->status == ICEBERG_DELETED) {
            continue;
        }
        bool is_data = entry->content == ICEBERG_DATA;
        if (partition_matches &&
            (!is_data || iceberg_metrics_may_match(selecting->pruner, entry))) {
            vector_push(arena, &selection->files, file);
        } else if (is_data) {
            selection->skipped_files++;
            selection->skipped_bytes += (uint64_t)entry->file_size;
        }
    }
    return true;
}

void iceberg_append_partition_key(Buffer *key, const IcebergSpec *spec, const Value *partition) {
    buffer_append_zigzag(key, spec->id);
    for (size_t i = 0; i < spec->fields.count; i++) {
        Value value = partition[i];
        buffer_append_byte(key, value.kind != VALUE_NULL);
        if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
            buffer_append_zigzag(key, (int64_t)value.bytes.length);
            buffer_append_slice(key, value.bytes);
        } else if (value.kind == VALUE_DECIMAL) {
            buffer_append(key, &value.unscaled, sizeof value.unscaled);
        } else if (value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE) {
            double real = isnan(value.real) ? (double)NAN : value.real;
            buffer_append(key, &real, sizeof real);
        } else if (value.kind != VALUE_NULL) {
            buffer_append_zigzag(key, value.integer);
        }
    }
}

static Slice partition_key(DeleteIndex *index, const IcebergFile *file) {
    index->key->length = 0;
    iceberg_append_partition_key(index->key, file->spec, file->entry->partition);
    return buffer_slice(index->key);
}

static Scope *scope_at(Arena *arena, Map *map, Slice key) {
    Scope *scope = map_get(map, key);
    if (!scope) {
        scope = arena_new(arena, Scope);
        map_put(arena, map, arena_slice(arena, key), scope);
    }
    return scope;
}

/* The one data file that a position delete file names; `data` is NULL if it may name several. */
static Slice only_data_file(const IcebergEntry *entry) {
    if (entry->referenced_data_file) {
        return slice_of(entry->referenced_data_file);
    }
    Slice least = iceberg_metric_bound(entry->lower_bounds, ICEBERG_DELETE_PATH_ID);
    Slice greatest = iceberg_metric_bound(entry->upper_bounds, ICEBERG_DELETE_PATH_ID);
    return least.length > 0 && slice_equals(least, greatest) ? least : (Slice){0};
}

static bool index_delete(DeleteIndex *index, const IcebergFile *file, Error *error) {
    Arena *arena = index->arena;
    const IcebergEntry *entry = file->entry;
    if (entry->content == ICEBERG_EQUALITY_DELETES) {
        Scope *scope = iceberg_spec_is_unpartitioned(file->spec)
                           ? &index->global
                           : scope_at(arena, &index->by_partition, partition_key(index, file));
        vector_push(arena, &scope->equalities, file);
        return true;
    }
    Slice path = only_data_file(entry);
    Scope *scope = path.data ? scope_at(arena, &index->by_path, iceberg_path_key(path))
                             : scope_at(arena, &index->by_partition, partition_key(index, file));
    if (entry->format != ICEBERG_PUFFIN) {
        vector_push(arena, &scope->positions, file);
        return true;
    }
    if (scope->vector) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "The data file '%s' has two deletion vectors, in '%s' and '%s', but Iceberg "
                    "allows one; go back to an earlier snapshot",
                    entry->referenced_data_file, scope->vector->entry->path, entry->path);
    }
    scope->vector = file;
    return true;
}

static int compare_sequence_numbers(const void *a, const void *b) {
    int64_t left = ((const IcebergFile *)a)->sequence_number;
    int64_t right = ((const IcebergFile *)b)->sequence_number;
    return (left > right) - (left < right);
}

/* A view of the deletes that are newer than the data file, or as new if `inclusive`. */
static IcebergFileRefs newer(const IcebergFileRefs *deletes, const IcebergFile *data,
                             bool inclusive) {
    size_t low = 0;
    size_t high = deletes->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_sequence_numbers(deletes->items[middle], data) + inclusive > 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    size_t count = deletes->count - low;
    return count > 0 ? (IcebergFileRefs){deletes->items + low, count, count} : (IcebergFileRefs){0};
}

static IcebergFileRefs join(Arena *arena, IcebergFileRefs a, IcebergFileRefs b) {
    if (a.count == 0) {
        return b;
    }
    for (size_t i = 0; i < b.count; i++) {
        vector_push(arena, &a, b.items[i]);
    }
    return a;
}

static IcebergTask task_of(DeleteIndex *index, const IcebergFile *file) {
    static const Scope none = {0};
    const Scope *own = index->by_path.count > 0
                           ? map_get(&index->by_path, iceberg_path_key(slice_of(file->entry->path)))
                           : NULL;
    const Scope *partition = index->by_partition.count > 0
                                 ? map_get(&index->by_partition, partition_key(index, file))
                                 : NULL;
    own = own ? own : &none;
    partition = partition ? partition : &none;
    IcebergTask task = {
        .file = *file,
        .equality_deletes = join(index->arena, newer(&index->global.equalities, file, false),
                                 newer(&partition->equalities, file, false)),
    };
    if (own->vector && own->vector->sequence_number >= file->sequence_number) {
        task.vector = own->vector;
    } else {
        task.position_deletes = join(index->arena, newer(&own->positions, file, true),
                                     newer(&partition->positions, file, true));
    }
    return task;
}

static bool assign_deletes(Arena *arena, const Selecting *selecting, IcebergPlan *plan,
                           Error *error) {
    size_t data_count = 0;
    for (size_t i = 0; i < selecting->selections.count; i++) {
        const Selection *selection = &selecting->selections.items[i];
        plan->skipped_files += selection->skipped_files;
        plan->skipped_bytes += selection->skipped_bytes;
        data_count += selection->manifest->content == 0 ? selection->files.count : 0;
        for (size_t j = 0; selection->manifest->content == 1 && j < selection->files.count; j++) {
            vector_push(arena, &plan->deletes, selection->files.items[j]);
        }
    }
    if (plan->deletes.count > 1) {
        qsort(plan->deletes.items, plan->deletes.count, sizeof(IcebergFile),
              compare_sequence_numbers);
    }
    DeleteIndex index = {.arena = arena, .key = buffer_create(arena)};
    for (size_t i = 0; i < plan->deletes.count; i++) {
        if (!index_delete(&index, &plan->deletes.items[i], error)) {
            return false;
        }
    }
    plan->tasks.items = arena_array(arena, IcebergTask, data_count);
    plan->tasks.capacity = data_count;
    for (size_t i = 0; i < selecting->selections.count; i++) {
        const Selection *selection = &selecting->selections.items[i];
        for (size_t j = 0; selection->manifest->content == 0 && j < selection->files.count; j++) {
            plan->tasks.items[plan->tasks.count++] = task_of(&index, &selection->files.items[j]);
        }
    }
    return true;
}

bool iceberg_plan(const IcebergFiles *files, Arena *arena, const IcebergSnapshot *snapshot,
                  const IcebergSchema *schema, const Predicate *predicate, IcebergPlan *plan,
                  Error *error) {
    *plan = (IcebergPlan){0};
    if (!iceberg_read_manifest_list(files, arena, snapshot, &plan->manifests, error)) {
        return false;
    }
    Selecting selecting = {
        .files = files,
        .pruner = iceberg_pruner_create(arena, files->metadata, schema, predicate),
    };
    for (size_t i = 0; i < plan->manifests.count; i++) {
        const IcebergManifestFile *manifest = &plan->manifests.items[i];
        if (iceberg_manifest_may_match(selecting.pruner, manifest)) {
            vector_push(arena, &selecting.selections, (Selection){.manifest = manifest});
            continue;
        }
        plan->skipped_manifests++;
        if (manifest->content == 0) {
            plan->skipped_files += (size_t)MAXIMUM(manifest->added_files, 0) +
                                   (size_t)MAXIMUM(manifest->existing_files, 0);
        }
    }
    return parallel_for(arena, selecting.selections.count,
                        MAXIMUM(processor_count(), (size_t)LEAST_THREADS), select_files, &selecting,
                        error) &&
           assign_deletes(arena, &selecting, plan, error);
}
