#include "table/iceberg/write/snapshot.h"

#include "base/map.h"
#include "base/random.h"

#include <inttypes.h>

enum {
    ENTRIES_PER_MANIFEST = 20000,
    DEFAULT_MERGE_COUNT = 100,
};

/* The entries that go to new manifests of one spec and content. */
typedef struct Group {
    const IcebergSpec *spec;
    bool of_deletes;
    IcebergEntries entries;
} Group;

typedef struct Draft {
    IcebergTarget *target;
    Arena *arena;
    IcebergStamp stamp;
    Map removed;         /* by file_key */
    Map losing;          /* the paths of the manifests that hold those */
    size_t removed_seen; /* while rewriting them */
    VECTOR(Group) groups;
    IcebergManifestList kept;
} Draft;

IcebergEntry iceberg_new_entry(IcebergContent content, IcebergFormat format, const char *path,
                               const Value *partition) {
    return (IcebergEntry){
        .status = ICEBERG_ADDED,
        .content = content,
        .format = format,
        .path = path,
        .partition = partition,
        .snapshot_id = ICEBERG_NONE,
        .sequence_number = ICEBERG_NONE,
        .file_sequence_number = ICEBERG_NONE,
        .sort_order_id = ICEBERG_NONE,
        .first_row_id = ICEBERG_NONE,
        .content_offset = ICEBERG_NONE,
        .content_size = ICEBERG_NONE,
    };
}

/* Deletion vectors share their Puffin file's path. */
static Slice file_key(Arena *arena, const IcebergEntry *entry) {
    return slice_of(entry->format == ICEBERG_PUFFIN
                        ? arena_printf(arena, "%" PRId64 "@%s", entry->content_offset, entry->path)
                        : entry->path);
}

static void add_entry(Draft *draft, const IcebergSpec *spec, IcebergEntry entry) {
    bool of_deletes = entry.content != ICEBERG_DATA;
    size_t index = 0;
    while (index < draft->groups.count && (draft->groups.items[index].spec->id != spec->id ||
                                           draft->groups.items[index].of_deletes != of_deletes)) {
        index++;
    }
    if (index == draft->groups.count) {
        vector_push(draft->arena, &draft->groups, (Group){.spec = spec, .of_deletes = of_deletes});
    }
    vector_push(draft->arena, &draft->groups.items[index].entries, entry);
}

/* An entry that moves to another manifest must state all that it inherited from this one. */
static bool carry_over(Draft *draft, const IcebergManifestFile *file, Error *error) {
    IcebergManifest manifest;
    if (!iceberg_read_manifest(&draft->target->files, draft->arena, file, &manifest, error)) {
        return false;
    }
    int64_t next_row_id = file->first_row_id;
    for (size_t i = 0; i < manifest.count; i++) {
        IcebergFile inherited = iceberg_inherit(file, &manifest, i, &next_row_id);
        IcebergEntry entry = *inherited.entry;
        if (entry.status == ICEBERG_DELETED) {
            continue;
        }
        bool removed = map_get(&draft->removed, file_key(draft->arena, &entry)) != NULL;
        draft->removed_seen += removed;
        entry.status = removed ? ICEBERG_DELETED : ICEBERG_EXISTING;
        entry.snapshot_id = removed || inherited.snapshot_id == ICEBERG_NONE
                                ? draft->stamp.snapshot_id
                                : inherited.snapshot_id;
        entry.sequence_number = inherited.sequence_number;
        entry.file_sequence_number = inherited.file_sequence_number;
        entry.first_row_id = inherited.first_row_id;
        add_entry(draft, manifest.spec, entry);
    }
    return true;
}

/* Early V1 lists lack what later ones require. */
static bool is_described(const IcebergManifestFile *file) {
    return file->added_snapshot_id != ICEBERG_NONE && file->added_files != ICEBERG_NONE &&
           file->existing_files != ICEBERG_NONE && file->deleted_files != ICEBERG_NONE &&
           file->added_rows != ICEBERG_NONE && file->existing_rows != ICEBERG_NONE &&
           file->deleted_rows != ICEBERG_NONE;
}

static bool is_small(const Draft *draft, const IcebergManifestFile *file) {
    return is_described(file) && file->spec_id == draft->target->files.metadata->spec->id &&
           file->added_files + file->existing_files < ENTRIES_PER_MANIFEST / 2;
}

static bool sort_manifests(Draft *draft, const IcebergManifestList *manifests, bool compacting,
                           Error *error) {
    const IcebergMetadata *metadata = draft->target->files.metadata;
    int64_t small = 0;
    for (size_t i = 0; i < manifests->count; i++) {
        small += is_small(draft, &manifests->items[i]);
    }
    bool merging = compacting ||
                   (iceberg_flag_property(metadata, "commit.manifest-merge.enabled", true) &&
                    small >= iceberg_number_property(metadata, "commit.manifest.min-count-to-merge",
                                                     DEFAULT_MERGE_COUNT));
    for (size_t i = 0; i < manifests->count; i++) {
        const IcebergManifestFile *file = &manifests->items[i];
        if (map_get(&draft->losing, slice_of(file->path)) || !is_described(file) ||
            (merging && is_small(draft, file))) {
            if (!carry_over(draft, file, error)) {
                return false;
            }
        } else if (file->added_files + file->existing_files > 0) {
            vector_push(draft->arena, &draft->kept, *file);
        }
    }
    return draft->removed_seen >= draft->removed.count ||
           fail(error, ERROR_INTERNAL, "A file to remove from table '%s' is in no manifest",
                draft->target->name);
}

static bool write_groups(Draft *draft, IcebergManifestList *manifests, Error *error) {
    for (size_t i = 0; i < draft->groups.count; i++) {
        const Group *group = &draft->groups.items[i];
        for (size_t start = 0; start < group->entries.count; start += ENTRIES_PER_MANIFEST) {
            IcebergManifestFile file;
            if (!iceberg_write_manifest(
                    draft->target, &draft->stamp, group->spec, group->entries.items + start,
                    MINIMUM(group->entries.count - start, ENTRIES_PER_MANIFEST), &file, error)) {
                return false;
            }
            vector_push(draft->arena, manifests, file);
        }
    }
    return true;
}

/* Returns how many ids it set aside. After an upgrade, the older manifests get theirs too. */
static int64_t assign_row_ids(IcebergManifestList *manifests, int64_t first) {
    int64_t next = first;
    for (size_t i = 0; i < manifests->count; i++) {
        IcebergManifestFile *file = &manifests->items[i];
        if (file->content == 0 && file->first_row_id == ICEBERG_NONE) {
            file->first_row_id = next;
            next += file->added_rows + file->existing_rows;
        }
    }
    return next - first;
}

typedef enum Tally {
    TALLY_DATA_FILES,
    TALLY_RECORDS,
    TALLY_BYTES,
    TALLY_DELETE_FILES,
    TALLY_POSITION_DELETES,
    TALLY_EQUALITY_DELETES,
    TALLY_VECTORS,
    TALLY_POSITION_FILES,
    TALLY_EQUALITY_FILES,
    TALLY_COUNT,
} Tally;

static const struct {
    const char *name;
    const char *gone; /* the prefix for removals */
    bool has_total;
} TALLIES[] = {
    {"data-files", "deleted", true},
    {"records", "deleted", true},
    {"files-size", "removed", true},
    {"delete-files", "removed", true},
    {"position-deletes", "removed", true},
    {"equality-deletes", "removed", true},
    {"dvs", "removed", false},
    {"position-delete-files", "removed", false},
    {"equality-delete-files", "removed", false},
};

static void tally(int64_t *counts, const IcebergEntry *entry) {
    bool is_vector = entry->format == ICEBERG_PUFFIN;
    counts[TALLY_BYTES] += is_vector ? entry->content_size : entry->file_size;
    counts[entry->content == ICEBERG_DATA ? TALLY_DATA_FILES : TALLY_DELETE_FILES]++;
    if (entry->content == ICEBERG_DATA) {
        counts[TALLY_RECORDS] += entry->record_count;
    } else if (entry->content == ICEBERG_EQUALITY_DELETES) {
        counts[TALLY_EQUALITY_DELETES] += entry->record_count;
        counts[TALLY_EQUALITY_FILES]++;
    } else {
        counts[TALLY_POSITION_DELETES] += entry->record_count;
        counts[is_vector ? TALLY_VECTORS : TALLY_POSITION_FILES]++;
    }
}

static void set_count(Arena *arena, json_t *summary, const char *prefix, const char *name,
                      int64_t count) {
    json_object_set_new(summary, arena_printf(arena, "%s-%s", prefix, name),
                        json_sprintf("%" PRId64, count));
}

static const char *operation_of(const IcebergDelta *delta, const int64_t *added,
                                const int64_t *removed) {
    if (delta->keeps_rows) {
        return "replace";
    }
    if (!delta->overwrites && added[TALLY_DELETE_FILES] + removed[TALLY_DATA_FILES] == 0) {
        return "append";
    }
    return delta->overwrites || added[TALLY_DATA_FILES] > 0 ? "overwrite" : "delete";
}

static json_t *summarise(Arena *arena, const IcebergSnapshot *parent, const IcebergDelta *delta) {
    int64_t added[TALLY_COUNT] = {0};
    int64_t removed[TALLY_COUNT] = {0};
    for (size_t i = 0; i < delta->added.count; i++) {
        tally(added, &delta->added.items[i].entry);
    }
    for (size_t i = 0; i < delta->removed.count; i++) {
        tally(removed, delta->removed.items[i]->entry);
    }
    json_t *summary = json_pack("{s:s, s:s}", "operation", operation_of(delta, added, removed),
                                "engine-name", "tarn");
    for (size_t i = 0; i < TALLY_COUNT; i++) {
        const char *name = TALLIES[i].name;
        if (added[i] > 0) {
            set_count(arena, summary, "added", name, added[i]);
        }
        if (removed[i] > 0) {
            set_count(arena, summary, TALLIES[i].gone, name, removed[i]);
        }
        int64_t total =
            parent ? iceberg_summary_count(parent, arena_printf(arena, "total-%s", name)) : 0;
        if (TALLIES[i].has_total && total >= 0 && total < INT64_MAX / 2 &&
            total + added[i] >= removed[i]) {
            set_count(arena, summary, "total", name, total + added[i] - removed[i]);
        }
    }
    for (size_t i = 0; i < delta->summary.count; i++) {
        json_object_set_new(summary, delta->summary.items[i].key,
                            json_string(delta->summary.items[i].value));
    }
    return summary;
}

static void add_updates(const Draft *draft, const IcebergDelta *delta, const char *list,
                        int64_t added_rows, json_t *updates) {
    const IcebergMetadata *metadata = draft->target->files.metadata;
    const IcebergStamp *stamp = &draft->stamp;
    json_t *snapshot =
        json_pack("{s:I, s:I, s:o, s:s, s:i}", "snapshot-id", (json_int_t)stamp->snapshot_id,
                  "timestamp-ms", (json_int_t)iceberg_commit_time(metadata), "summary",
                  summarise(draft->arena, metadata->snapshot, delta), "manifest-list", list,
                  "schema-id", metadata->schema->id);
    if (metadata->snapshot) {
        json_object_set_new(snapshot, "parent-snapshot-id", json_integer(stamp->parent_id));
    }
    if (metadata->format_version >= 2) {
        json_object_set_new(snapshot, "sequence-number", json_integer(stamp->sequence_number));
    }
    if (metadata->format_version >= 3) {
        json_object_set_new(snapshot, "first-row-id", json_integer(stamp->first_row_id));
        json_object_set_new(snapshot, "added-rows", json_integer(added_rows));
    }
    iceberg_add_update(updates, "add-snapshot", "{s:o}", "snapshot", snapshot);
    iceberg_add_update(updates, "set-snapshot-ref", "{s:s, s:s, s:I}", "ref-name", "main", "type",
                       "branch", "snapshot-id", (json_int_t)stamp->snapshot_id);
    /* The branch keeps its rules of retention. */
    const IcebergRef *branch = iceberg_find_ref(metadata, "main");
    if (branch && branch->json) {
        json_object_update_missing(json_array_get(updates, json_array_size(updates) - 1),
                                   (json_t *)branch->json);
    }
}

bool iceberg_propose_snapshot(IcebergTarget *target, const IcebergDelta *delta, json_t *updates,
                              Error *error) {
    Arena *arena = target->call.arena;
    const IcebergMetadata *metadata = target->files.metadata;
    int version = metadata->format_version;
    Draft draft = {
        .target = target,
        .arena = arena,
        .stamp = {.snapshot_id = random_id(),
                  .parent_id = metadata->snapshot ? metadata->snapshot->id : ICEBERG_NONE,
                  .sequence_number = version >= 2 ? metadata->last_sequence_number + 1 : 0,
                  .first_row_id = version >= 3 ? MAXIMUM(metadata->next_row_id, 0) : ICEBERG_NONE},
    };
    for (size_t i = 0; i < delta->removed.count; i++) {
        const IcebergFile *file = delta->removed.items[i];
        map_put(arena, &draft.removed, file_key(arena, file->entry), &draft);
        map_put(arena, &draft.losing, slice_of(file->manifest->path), &draft);
    }
    for (size_t i = 0; i < delta->added.count; i++) {
        IcebergEntry entry = delta->added.items[i].entry;
        entry.snapshot_id = draft.stamp.snapshot_id;
        add_entry(&draft, delta->added.items[i].spec, entry);
    }
    IcebergManifestList before = {0};
    IcebergManifestList manifests = {0};
    if (!iceberg_read_manifest_list(&target->files, arena, metadata->snapshot, &before, error) ||
        !sort_manifests(&draft, &before, delta->keeps_rows, error) ||
        !write_groups(&draft, &manifests, error)) {
        return false;
    }
    for (size_t i = 0; i < draft.kept.count; i++) {
        vector_push(arena, &manifests, draft.kept.items[i]);
    }
    int64_t added_rows = version >= 3 ? assign_row_ids(&manifests, draft.stamp.first_row_id) : 0;
    const char *list = iceberg_write_manifest_list(target, &draft.stamp, &manifests, error);
    if (list) {
        add_updates(&draft, delta, list, added_rows, updates);
    }
    return list != NULL;
}
