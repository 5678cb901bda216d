/* Reads the list of a snapshot's manifests. */
#include "table/iceberg/manifest.h"
#include "table/iceberg/records.h"

#include <inttypes.h>
#include <string.h>

enum {
    PATH,
    LENGTH,
    SPEC_ID,
    CONTENT,
    SEQUENCE_NUMBER,
    MIN_SEQUENCE_NUMBER,
    ADDED_SNAPSHOT_ID,
    ADDED_FILES,
    EXISTING_FILES,
    DELETED_FILES,
    ADDED_ROWS,
    EXISTING_ROWS,
    DELETED_ROWS,
    PARTITIONS,
    KEY_METADATA,
    FIRST_ROW_ID,
};

static const RecordField fields[] = {
    [PATH] = {500, "manifest_path", SHAPE_BYTES, true},
    [LENGTH] = {501, "manifest_length", SHAPE_NUMBER, false},
    [SPEC_ID] = {502, "partition_spec_id", SHAPE_NUMBER, true},
    [CONTENT] = {517, "content", SHAPE_NUMBER, false},
    [SEQUENCE_NUMBER] = {515, "sequence_number", SHAPE_NUMBER, false},
    [MIN_SEQUENCE_NUMBER] = {516, "min_sequence_number", SHAPE_NUMBER, false},
    [ADDED_SNAPSHOT_ID] = {503, "added_snapshot_id", SHAPE_NUMBER, false},
    [ADDED_FILES] = {504, "added_files_count", SHAPE_NUMBER, false},
    [EXISTING_FILES] = {505, "existing_files_count", SHAPE_NUMBER, false},
    [DELETED_FILES] = {506, "deleted_files_count", SHAPE_NUMBER, false},
    [ADDED_ROWS] = {512, "added_rows_count", SHAPE_NUMBER, false},
    [EXISTING_ROWS] = {513, "existing_rows_count", SHAPE_NUMBER, false},
    [DELETED_ROWS] = {514, "deleted_rows_count", SHAPE_NUMBER, false},
    [PARTITIONS] = {507, "partitions", SHAPE_ENCODED, false},
    [KEY_METADATA] = {519, "key_metadata", SHAPE_BYTES, false},
    [FIRST_ROW_ID] = {520, "first_row_id", SHAPE_NUMBER, false},
};

typedef struct Decoding {
    Arena *arena;
    IcebergManifestList *list;
} Decoding;

static IcebergFieldSummary read_summary(Arena *arena, AvroInput *input, const AvroSchema *schema) {
    IcebergFieldSummary summary = {.contains_null = true, .may_contain_nan = true};
    schema = avro_read_branch(input, schema);
    if (schema->kind != AVRO_RECORD) {
        cursor_fail(&input->bytes);
        return summary;
    }
    for (size_t i = 0; i < schema->fields.count; i++) {
        const char *name = schema->fields.items[i].name;
        Value value = record_read_value(input, schema->fields.items[i].schema);
        if (value.kind == VALUE_BOOLEAN && strcmp(name, "contains_null") == 0) {
            summary.contains_null = value.integer;
        } else if (value.kind == VALUE_BOOLEAN && strcmp(name, "contains_nan") == 0) {
            summary.may_contain_nan = value.integer;
        } else if (value.kind == VALUE_BYTES && strcmp(name, "lower_bound") == 0) {
            summary.lower_bound = record_bytes(arena, value);
        } else if (value.kind == VALUE_BYTES && strcmp(name, "upper_bound") == 0) {
            summary.upper_bound = record_bytes(arena, value);
        }
    }
    return summary;
}

static bool read_summaries(Arena *arena, const Record *record, IcebergManifestFile *file,
                           Error *error) {
    if (record->values[PARTITIONS].kind == VALUE_NULL) {
        return true;
    }
    const AvroSchema *schema = record->schemas[PARTITIONS];
    AvroInput input = avro_input(record->values[PARTITIONS].bytes);
    if (schema->kind != AVRO_ARRAY) {
        cursor_fail(&input.bytes);
    }
    for (uint64_t left = avro_read_count(&input); left > 0 && !input.bytes.failed;) {
        vector_push(arena, &file->partitions, read_summary(arena, &input, schema->target));
        left = left > 1 ? left - 1 : avro_read_count(&input);
    }
    return !input.bytes.failed ||
           fail(error, ERROR_UNREADABLE_FILE, "a manifest's partition summaries are damaged");
}

static bool add_manifest(void *context, const Record *record, Error *error) {
    Decoding *decoding = context;
    const Value *values = record->values;
    IcebergManifestFile file = {
        .path = record_text(decoding->arena, values[PATH]),
        .length = record_number(values[LENGTH]),
        .spec_id = values[SPEC_ID].integer,
        .content = values[CONTENT].integer,
        .sequence_number = values[SEQUENCE_NUMBER].integer,
        .min_sequence_number = values[MIN_SEQUENCE_NUMBER].integer,
        .added_snapshot_id = record_number(values[ADDED_SNAPSHOT_ID]),
        .added_files = record_number(values[ADDED_FILES]),
        .existing_files = record_number(values[EXISTING_FILES]),
        .deleted_files = record_number(values[DELETED_FILES]),
        .added_rows = record_number(values[ADDED_ROWS]),
        .existing_rows = record_number(values[EXISTING_ROWS]),
        .deleted_rows = record_number(values[DELETED_ROWS]),
        .first_row_id = record_number(values[FIRST_ROW_ID]),
    };
    if (file.content != 0 && file.content != 1) {
        return fail(error, ERROR_UNREADABLE_FILE, "a manifest has the unknown content %" PRId64,
                    file.content);
    }
    if (!record_check_unencrypted(values[KEY_METADATA], file.path, error) ||
        !read_summaries(decoding->arena, record, &file, error)) {
        return false;
    }
    vector_push(decoding->arena, decoding->list, file);
    return true;
}

static const void *decode(void *context, StorageFile *file, Arena *arena, size_t *extra_bytes,
                          Error *error) {
    (void)context;
    *extra_bytes = 0;
    Arena *scratch = arena_create();
    AvroContainer container = {0};
    Decoding decoding = {.arena = arena, .list = arena_new(arena, IcebergManifestList)};
    bool ok = avro_container_open(scratch, file, &container, error) &&
              records_read(&container, fields, COUNT_OF(fields), add_manifest, &decoding, error);
    arena_destroy(scratch);
    return ok ? decoding.list : NULL;
}

/* An early V1 snapshot names only paths, so the rest comes from each manifest's header. */
static bool describe_manifest(const IcebergFiles *files, const char *path,
                              IcebergManifestFile *manifest, Error *error) {
    Arena *arena = arena_create();
    AvroContainer container = {0};
    StorageFile *file = iceberg_open(files, arena, path, error);
    bool ok = file && avro_container_open(arena, file, &container, error);
    if (ok) {
        const char *spec_id = properties_get(&container.metadata, "partition-spec-id");
        manifest->path = path;
        manifest->length = (int64_t)storage_file_size(file);
        ok = !spec_id || slice_to_integer(slice_of(spec_id), &manifest->spec_id) ||
             storage_fail_damaged(file, error, "its partition-spec-id is not a number");
    }
    arena_destroy(arena);
    return ok;
}

static bool describe_manifests(const IcebergFiles *files, Arena *arena,
                               const IcebergSnapshot *snapshot, IcebergManifestList *list,
                               Error *error) {
    for (size_t i = 0; i < snapshot->manifests.count; i++) {
        IcebergManifestFile manifest = {
            .added_snapshot_id = ICEBERG_NONE,
            .added_files = ICEBERG_NONE,
            .existing_files = ICEBERG_NONE,
            .deleted_files = ICEBERG_NONE,
            .added_rows = ICEBERG_NONE,
            .existing_rows = ICEBERG_NONE,
            .deleted_rows = ICEBERG_NONE,
            .first_row_id = ICEBERG_NONE,
        };
        if (!describe_manifest(files, snapshot->manifests.items[i], &manifest, error)) {
            return false;
        }
        vector_push(arena, list, manifest);
    }
    return true;
}

/* An Avro file that was cut between two blocks looks whole, so only the snapshot's summary can
 * tell. Writers' totals drift, so one that is merely too high is no proof. */
static bool is_cut_short(const IcebergSnapshot *snapshot, const IcebergManifestList *list) {
    Int128 files = 0;
    Int128 rows = 0;
    bool has_deletes = false;
    for (size_t i = 0; i < list->count; i++) {
        const IcebergManifestFile *file = &list->items[i];
        if (file->added_files < 0 || file->existing_files < 0 || file->added_rows < 0 ||
            file->existing_rows < 0) {
            return false;
        }
        has_deletes |= file->content == 1;
        files += file->content == 0 ? (Int128)file->added_files + file->existing_files : 0;
        rows += file->content == 0 ? (Int128)file->added_rows + file->existing_rows : 0;
    }
    return (files < iceberg_summary_count(snapshot, "total-data-files") &&
            rows < iceberg_summary_count(snapshot, "total-records")) ||
           (!has_deletes && iceberg_summary_count(snapshot, "total-delete-files") > 0);
}

bool iceberg_read_manifest_list(const IcebergFiles *files, Arena *arena,
                                const IcebergSnapshot *snapshot, IcebergManifestList *list,
                                Error *error) {
    *list = (IcebergManifestList){0};
    if (!snapshot || !snapshot->manifest_list) {
        return !snapshot || describe_manifests(files, arena, snapshot, list, error);
    }
    const IcebergManifestList *cached =
        iceberg_cached(files, arena, snapshot->manifest_list, decode, NULL, error);
    if (!cached) {
        return false;
    }
    /* With no room to spare, a push copies it out of the cache. */
    *list = (IcebergManifestList){cached->items, cached->count, cached->count};
    return !is_cut_short(snapshot, list) ||
           fail(error, ERROR_UNREADABLE_FILE,
                "Cannot read '%s': it lists fewer files than the summary of snapshot %" PRId64
                " counts, so it may have been cut short",
                iceberg_locate(files, arena, snapshot->manifest_list), snapshot->id);
}
