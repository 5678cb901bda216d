#include "table/iceberg/write/change.h"

#include <inttypes.h>
#include <string.h>

IcebergChange *iceberg_change_create(IcebergTarget *target) {
    Arena *arena = target->call.arena;
    IcebergChange *change = arena_new(arena, IcebergChange);
    *change = (IcebergChange){.target = target, .base = target->files};
    change->positions = iceberg_positions_create(arena, &change->base, &target->context);
    return change;
}

static bool plan_files(const IcebergChange *change, const IcebergFiles *files,
                       const Predicate *filter, IcebergPlan *plan, Map *tasks, Error *error) {
    Arena *arena = change->target->call.arena;
    *plan = (IcebergPlan){0};
    if (!iceberg_plan(files, arena, files->metadata->snapshot, change->base.metadata->schema,
                      filter, plan, error)) {
        return false;
    }
    for (size_t i = 0; i < plan->tasks.count; i++) {
        map_put(arena, tasks, slice_of(plan->tasks.items[i].file.entry->path),
                &plan->tasks.items[i]);
    }
    return true;
}

const IcebergPlan *iceberg_change_plan(IcebergChange *change, Error *error) {
    bool planned = change->plan.manifests.count > 0 ||
                   plan_files(change, &change->base, NULL, &change->plan, &change->tasks, error);
    return planned ? &change->plan : NULL;
}

static void free_rows(void *touch) {
    roaring_bitmap_free(((IcebergTouch *)touch)->rows);
}

IcebergTouch *iceberg_change_touch(IcebergChange *change, Slice path, Error *error) {
    Arena *arena = change->target->call.arena;
    IcebergTouch *touch = map_get(&change->touches, path);
    if (touch || !iceberg_change_plan(change, error)) {
        return touch;
    }
    const IcebergTask *task = map_get(&change->tasks, path);
    if (!task) {
        error_set(error, ERROR_INTERNAL, "Table '%s' has no data file '%.*s'", change->target->name,
                  SLICE_FORMAT(path));
        return NULL;
    }
    touch = arena_new(arena, IcebergTouch);
    *touch = (IcebergTouch){.task = task, .rows = roaring_bitmap_create()};
    arena_defer(arena, free_rows, touch);
    map_put(arena, &change->touches, slice_of(task->file.entry->path), touch);
    vector_push(arena, &change->touched, touch);
    return touch;
}

/* Where `spec` has the field that is at `index` in the default spec; SIZE_MAX if nowhere. */
static size_t find_field(const IcebergChange *change, const IcebergSpec *spec, size_t index) {
    const IcebergPartitionField *wanted = &change->base.metadata->spec->fields.items[index];
    for (size_t i = 0; i < spec->fields.count; i++) {
        const IcebergPartitionField *field = &spec->fields.items[i];
        if (field->source_id == wanted->source_id &&
            strcmp(field->transform.name, wanted->transform.name) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

/* The scope's fields that `spec` has too, with their values in a tuple of `spec` if `own`, and
 * else in one of the default spec. */
static Slice scope_key(const IcebergChange *change, const IcebergSpec *spec, const Value *tuple,
                       bool own, size_t *shared) {
    Arena *arena = change->target->call.arena;
    Value *values = arena_array(arena, Value, spec->fields.count);
    *shared = 0;
    for (size_t i = 0; i < change->replaced->fields.count; i++) {
        size_t index = change->replaced->fields.items[i];
        size_t place = find_field(change, spec, index);
        if (place != SIZE_MAX) {
            values[place] = tuple[own ? place : index];
            ++*shared;
        }
    }
    Buffer key = {0};
    iceberg_append_partition_key(&key, spec, values);
    size_t length = key.length;
    return (Slice){buffer_finish(&key, arena), length};
}

/* A file of an older spec can hold rows from both inside and outside the scope. */
static bool is_in_scope(IcebergChange *change, const IcebergFile *file, bool *inside,
                        Error *error) {
    Arena *arena = change->target->call.arena;
    const IcebergScope *scope = change->replaced;
    size_t shared = 0;
    Slice prepared = slice_of(arena_printf(arena, "spec %d", file->spec->id));
    if (!map_get(&change->replaced_keys, prepared)) {
        map_put(arena, &change->replaced_keys, prepared, change);
        for (size_t i = 0; i < scope->partitions.count; i++) {
            map_put(arena, &change->replaced_keys,
                    scope_key(change, file->spec, scope->partitions.items[i], false, &shared),
                    change);
        }
    }
    Slice key = scope_key(change, file->spec, file->entry->partition, true, &shared);
    *inside = scope->fields.count == 0 || map_get(&change->replaced_keys, key);
    return !*inside || shared == scope->fields.count ||
           fail(error, ERROR_NOT_SUPPORTED,
                "Tarn cannot overwrite these partitions of table '%s', since files of an earlier "
                "partition spec may hold some of their rows; run OPTIMIZE TABLE first",
                change->target->name);
}

bool iceberg_change_replace(IcebergChange *change, const IcebergScope *scope, Error *error) {
    static const IcebergScope everything = {0};
    change->replaced = scope ? scope : &everything;
    const IcebergPlan *plan = iceberg_change_plan(change, error);
    for (size_t i = 0; plan && i < plan->tasks.count; i++) {
        const IcebergFile *file = &plan->tasks.items[i].file;
        bool inside = false;
        if (!is_in_scope(change, file, &inside, error)) {
            return false;
        }
        if (inside) {
            iceberg_change_touch(change, slice_of(file->entry->path), error)->removed = true;
        }
    }
    return plan != NULL;
}

bool iceberg_change_merge_deletes(IcebergChange *change, Error *error) {
    for (size_t i = 0; i < change->touched.count; i++) {
        IcebergTouch *touch = change->touched.items[i];
        if (!iceberg_positions_add(change->positions, touch->task, touch->rows, error)) {
            return false;
        }
        uint64_t row_count = (uint64_t)touch->task->file.entry->record_count;
        touch->removed = roaring_bitmap_range_cardinality(touch->rows, 0, row_count) == row_count &&
                         roaring_bitmap_get_cardinality(touch->rows) == row_count;
    }
    return true;
}

bool iceberg_change_write_vectors(IcebergChange *change, Error *error) {
    IcebergTarget *target = change->target;
    Arena *arena = target->call.arena;
    IcebergNewFiles *added = &change->delta.added;
    size_t first = added->count;
    const char *path = path_join(arena, iceberg_data_folder(target),
                                 iceberg_new_file_name(target, arena, "", "-deletes.puffin"));
    Buffer *file = buffer_create(arena);
    json_t *blobs = json_own(arena, json_array());
    buffer_append_text(file, PUFFIN_MAGIC);
    for (size_t i = 0; i < change->touched.count; i++) {
        const IcebergTouch *touch = change->touched.items[i];
        const IcebergFile *data = &touch->task->file;
        if (touch->removed) {
            continue;
        }
        IcebergEntry entry = iceberg_new_entry(ICEBERG_POSITION_DELETES, ICEBERG_PUFFIN, path,
                                               data->entry->partition);
        entry.referenced_data_file = data->entry->path;
        entry.record_count = (int64_t)roaring_bitmap_get_cardinality(touch->rows);
        entry.content_offset = (int64_t)file->length;
        roaring_bitmap_run_optimize(touch->rows);
        puffin_append_vector(file, touch->rows);
        entry.content_size = (int64_t)file->length - entry.content_offset;
        vector_push(arena, added, (IcebergNewFile){data->spec, entry});
        json_array_append_new(
            blobs, json_pack("{s:s, s:[i], s:i, s:i, s:I, s:I, s:{s:s, s:o}}", "type",
                             PUFFIN_DELETION_VECTOR, "fields", ICEBERG_POSITION_ID, "snapshot-id",
                             -1, "sequence-number", -1, "offset", (json_int_t)entry.content_offset,
                             "length", (json_int_t)entry.content_size, "properties",
                             "referenced-data-file", data->entry->path, "cardinality",
                             json_sprintf("%" PRId64, entry.record_count)));
    }
    puffin_append_footer(file, json_own(arena, json_pack("{s:O, s:{s:s}}", "blobs", blobs,
                                                         "properties", "created-by", "Tarn")));
    for (size_t i = first; i < added->count; i++) {
        added->items[i].entry.file_size = (int64_t)file->length;
    }
    return added->count == first || iceberg_write_file(target, path, buffer_slice(file), error);
}

static bool same_file(const IcebergFile *a, const IcebergFile *b) {
    return a && b ? strcmp(a->entry->path, b->entry->path) == 0 &&
                        a->entry->content_offset == b->entry->content_offset
                  : a == b;
}

static bool same_files(const IcebergFileRefs *a, const IcebergFileRefs *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = same_file(a->items[i], b->items[i]);
        for (size_t j = 0; !same && j < b->count; j++) {
            same = same_file(a->items[i], b->items[j]);
        }
    }
    return same;
}

/* Whether the data file is among the tasks, with the same deletes. */
static bool is_unchanged(const IcebergTask *task, const Map *tasks) {
    const IcebergTask *other = map_get(tasks, slice_of(task->file.entry->path));
    return other && same_file(task->vector, other->vector) &&
           same_files(&task->position_deletes, &other->position_deletes) &&
           same_files(&task->equality_deletes, &other->equality_deletes);
}

static bool refuse_conflict(const IcebergChange *change, const char *what, Error *error) {
    return fail(error, ERROR_CONFLICT,
                "Another writer changed %s of table '%s' meanwhile; run the statement again", what,
                change->target->name);
}

static bool check_rows_read(const IcebergChange *change, Error *error) {
    IcebergPlan before;
    IcebergPlan now;
    Map tasks = {0};
    if (!plan_files(change, &change->base, change->filter, &before, &(Map){0}, error) ||
        !plan_files(change, &change->target->files, change->filter, &now, &tasks, error)) {
        return false;
    }
    bool same = before.tasks.count == now.tasks.count;
    for (size_t i = 0; same && i < before.tasks.count; i++) {
        same = is_unchanged(&before.tasks.items[i], &tasks);
    }
    return same || refuse_conflict(change, "rows that the statement read", error);
}

static bool check_conflicts(IcebergChange *change, const IcebergPlan *now, const Map *tasks,
                            Error *error) {
    for (size_t i = 0; i < change->touched.count; i++) {
        if (!is_unchanged(change->touched.items[i]->task, tasks)) {
            return refuse_conflict(change, "the same files", error);
        }
    }
    for (size_t i = 0; change->replaced && i < now->tasks.count; i++) {
        const IcebergFile *file = &now->tasks.items[i].file;
        bool inside = false;
        if (!is_in_scope(change, file, &inside, error)) {
            return false;
        }
        if (inside && !map_get(&change->touches, slice_of(file->entry->path))) {
            return refuse_conflict(change, "the same partitions", error);
        }
    }
    return !change->serializable || check_rows_read(change, error);
}

/* How the data files that stay, and those that the change frees from it, use a delete file. */
typedef struct Use {
    bool needed;
    bool freed;
    TextList maybe_needed_by; /* data files that a position delete file may or may not name */
} Use;

static Use *use_of(Arena *arena, Map *uses, const IcebergFile *file) {
    Slice key = {(const char *)&file->entry, sizeof(const void *)};
    Use *use = map_get(uses, key);
    if (!use) {
        use = arena_new(arena, Use);
        map_put(arena, uses, key, use);
    }
    return use;
}

static void note_uses(const IcebergChange *change, const IcebergTask *task, Map *uses) {
    Arena *arena = change->target->call.arena;
    const IcebergTouch *touch = map_get(&change->touches, slice_of(task->file.entry->path));
    bool removed = touch && touch->removed;
    bool superseded = removed || (touch && change->base.metadata->format_version >= 3);
    if (task->vector && !superseded) {
        use_of(arena, uses, task->vector)->needed = true;
    }
    for (size_t i = 0; !removed && i < task->equality_deletes.count; i++) {
        use_of(arena, uses, task->equality_deletes.items[i])->needed = true;
    }
    for (size_t i = 0; i < task->position_deletes.count; i++) {
        Use *use = use_of(arena, uses, task->position_deletes.items[i]);
        if (superseded) {
            use->freed = true;
        } else {
            vector_push(arena, &use->maybe_needed_by, task->file.entry->path);
        }
    }
}

/* A position delete file is read only if this change may have taken its last data file. */
static bool is_needed(IcebergChange *change, const IcebergFile *file, const Use *use, bool *needed,
                      Error *error) {
    *needed = use->needed || use->maybe_needed_by.count > 0;
    if (!*needed || !use->freed) {
        return true;
    }
    TextList paths = {0};
    Map named = {0};
    if (!iceberg_positions_paths(change->positions, file, &paths, error)) {
        return false;
    }
    for (size_t i = 0; i < paths.count; i++) {
        map_put(change->target->call.arena, &named, slice_of(paths.items[i]), change);
    }
    *needed = false;
    for (size_t i = 0; !*needed && i < use->maybe_needed_by.count; i++) {
        *needed = map_get(&named, iceberg_path_key(slice_of(use->maybe_needed_by.items[i])));
    }
    return true;
}

/* The removed data files, and the delete files that then apply to none. */
static bool list_removals(IcebergChange *change, const IcebergPlan *now, IcebergFileRefs *removed,
                          Error *error) {
    Arena *arena = change->target->call.arena;
    Map uses = {0};
    for (size_t i = 0; i < now->tasks.count; i++) {
        const IcebergTask *task = &now->tasks.items[i];
        const IcebergTouch *touch = map_get(&change->touches, slice_of(task->file.entry->path));
        if (touch && touch->removed) {
            vector_push(arena, removed, &task->file);
        }
        note_uses(change, task, &uses);
    }
    for (size_t i = 0; i < now->deletes.count; i++) {
        const IcebergFile *file = &now->deletes.items[i];
        bool needed = true;
        if (!is_needed(change, file, use_of(arena, &uses, file), &needed, error)) {
            return false;
        }
        if (!needed) {
            vector_push(arena, removed, file);
        }
    }
    return true;
}

static int64_t snapshot_id_of(const IcebergMetadata *metadata) {
    return metadata->snapshot ? metadata->snapshot->id : ICEBERG_NONE;
}

bool iceberg_change_propose(void *context, IcebergTarget *target, json_t *updates, Error *error) {
    IcebergChange *change = context;
    const IcebergMetadata *base = change->base.metadata;
    const IcebergMetadata *metadata = target->files.metadata;
    IcebergDelta delta = change->delta;
    if (metadata->format_version != base->format_version ||
        metadata->schema->id != base->schema->id) {
        return refuse_conflict(change, "the definition", error);
    }
    bool moved = snapshot_id_of(metadata) != snapshot_id_of(base);
    if (change->touched.count > 0 || (moved && (change->replaced || change->serializable))) {
        IcebergPlan now = change->plan;
        Map tasks = {0};
        if ((moved && !(plan_files(change, &target->files, NULL, &now, &tasks, error) &&
                        check_conflicts(change, &now, &tasks, error))) ||
            (change->touched.count > 0 && !list_removals(change, &now, &delta.removed, error))) {
            return false;
        }
    }
    return delta.added.count + delta.removed.count + delta.summary.count == 0 ||
           iceberg_propose_snapshot(target, &delta, updates, error);
}
