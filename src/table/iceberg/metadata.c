/* Reads and checks a metadata file. */
#include "table/iceberg/metadata.h"

#include "base/compression.h"
#include "table/iceberg/json.h"

#include <inttypes.h>
#include <string.h>

enum {
    NEWEST_FORMAT_VERSION = 3,
    FIRST_PARTITION_FIELD_ID = 1000,
    TEXT_LIMIT = 256 << 20,
    /* What Jansson's tree takes for each byte of text, roughly. */
    TREE_BYTES_PER_BYTE = 6,
};

const IcebergSchema *iceberg_find_schema(const IcebergMetadata *metadata, int32_t id) {
    for (size_t i = 0; i < metadata->schemas.count; i++) {
        if (metadata->schemas.items[i].id == id) {
            return &metadata->schemas.items[i];
        }
    }
    return NULL;
}

const IcebergSpec *iceberg_find_spec(const IcebergMetadata *metadata, int32_t id) {
    for (size_t i = 0; i < metadata->specs.count; i++) {
        if (metadata->specs.items[i].id == id) {
            return &metadata->specs.items[i];
        }
    }
    return NULL;
}

const IcebergSnapshot *iceberg_find_snapshot(const IcebergMetadata *metadata, int64_t id) {
    for (size_t i = metadata->snapshots.count; i-- > 0;) {
        if (metadata->snapshots.items[i].id == id) {
            return &metadata->snapshots.items[i];
        }
    }
    return NULL;
}

const IcebergRef *iceberg_find_ref(const IcebergMetadata *metadata, const char *name) {
    for (size_t i = 0; i < metadata->refs.count; i++) {
        if (strcmp(metadata->refs.items[i].name, name) == 0) {
            return &metadata->refs.items[i];
        }
    }
    return NULL;
}

const IcebergSchema *iceberg_schema_with_field(const IcebergMetadata *metadata, int32_t id) {
    if (iceberg_find_field(&metadata->schema->fields, id)) {
        return metadata->schema;
    }
    const IcebergSchema *newest = NULL;
    for (size_t i = 0; i < metadata->schemas.count; i++) {
        const IcebergSchema *schema = &metadata->schemas.items[i];
        if ((!newest || schema->id > newest->id) && iceberg_find_field(&schema->fields, id)) {
            newest = schema;
        }
    }
    return newest;
}

int64_t iceberg_summary_count(const IcebergSnapshot *snapshot, const char *key) {
    const char *text = json_string_value(json_object_get(snapshot->summary, key));
    int64_t count = 0;
    return text && slice_to_integer(slice_of(text), &count) ? count : ICEBERG_NONE;
}

bool iceberg_spec_is_unpartitioned(const IcebergSpec *spec) {
    for (size_t i = 0; i < spec->fields.count; i++) {
        if (spec->fields.items[i].transform.kind != TRANSFORM_VOID) {
            return false;
        }
    }
    return true;
}

static bool fail_dangling(const char *what, int64_t id, Error *error) {
    return fail(error, ERROR_UNREADABLE_FILE, "its %s, %" PRId64 ", is not among those it lists",
                what, id);
}

static bool add_schema(Arena *arena, const json_t *json, IcebergMetadata *metadata, Error *error) {
    IcebergSchema schema = {0};
    if (!iceberg_schema_parse(arena, json, &schema, error)) {
        return false;
    }
    vector_push(arena, &metadata->schemas, schema);
    return true;
}

static bool parse_schemas(Arena *arena, IcebergMetadata *metadata, Error *error) {
    const json_t *json = metadata->json;
    if (metadata->format_version == 1 && !iceberg_json_member(json, "schemas")) {
        bool ok = add_schema(arena, json_object_get(json, "schema"), metadata, error);
        metadata->schema = metadata->schemas.items;
        return ok;
    }
    const json_t *array = NULL;
    int32_t id = 0;
    bool ok = iceberg_json_array(json, "schemas", &array, error) &&
              iceberg_json_int(json, "current-schema-id", &id, error);
    for (size_t i = 0; ok && i < json_array_size(array); i++) {
        ok = add_schema(arena, json_array_get(array, i), metadata, error);
    }
    metadata->schema = iceberg_find_schema(metadata, id);
    return ok && (metadata->schema || fail_dangling("current schema", id, error));
}

static bool parse_partition_field(const json_t *json, size_t place, const IcebergMetadata *metadata,
                                  IcebergPartitionField *field, Error *error) {
    const char *transform = NULL;
    const json_t *sources = json_object_get(json, "source-ids");
    *field = (IcebergPartitionField){
        .id = (int32_t)iceberg_json_long_or(json, "field-id",
                                            FIRST_PARTITION_FIELD_ID + (int64_t)place),
        .source_type = {.kind = ICEBERG_UNSUPPORTED, .name = "unknown"},
    };
    if (!iceberg_json_text(json, "name", &field->name, error) ||
        !iceberg_json_text(json, "transform", &transform, error)) {
        return false;
    }
    if (json_array_size(sources) > 1) {
        field->transform.name = transform;
        return true;
    }
    field->transform = iceberg_transform_parse(transform);
    field->source_id = (int32_t)json_integer_value(json_array_get(sources, 0));
    if (field->source_id == 0 && !iceberg_json_int(json, "source-id", &field->source_id, error)) {
        return false;
    }
    const IcebergSchema *schema = iceberg_schema_with_field(metadata, field->source_id);
    if (schema) {
        field->source_type = iceberg_find_field(&schema->fields, field->source_id)->type;
    }
    return true;
}

static bool add_spec(Arena *arena, const json_t *json, const char *key, int32_t id,
                     IcebergMetadata *metadata, Error *error) {
    IcebergSpec spec = {.id = id};
    if (!iceberg_json_array(json, key, &spec.fields_json, error)) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(spec.fields_json); i++) {
        IcebergPartitionField field = {0};
        if (!parse_partition_field(json_array_get(spec.fields_json, i), i, metadata, &field,
                                   error)) {
            return false;
        }
        vector_push(arena, &spec.fields, field);
    }
    vector_push(arena, &metadata->specs, spec);
    return true;
}

static bool parse_specs(Arena *arena, IcebergMetadata *metadata, Error *error) {
    const json_t *json = metadata->json;
    const json_t *array = NULL;
    int32_t default_id = 0;
    bool ok = metadata->format_version == 1 && !iceberg_json_member(json, "partition-specs")
                  ? add_spec(arena, json, "partition-spec", 0, metadata, error)
                  : iceberg_json_array(json, "partition-specs", &array, error) &&
                        iceberg_json_int(json, "default-spec-id", &default_id, error);
    for (size_t i = 0; ok && i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        int32_t id = 0;
        ok = iceberg_json_int(item, "spec-id", &id, error) &&
             add_spec(arena, item, "fields", id, metadata, error);
    }
    metadata->spec = iceberg_find_spec(metadata, default_id);
    return ok && (metadata->spec || fail_dangling("default partition spec", default_id, error));
}

static bool parse_snapshot(Arena *arena, const json_t *json, IcebergSnapshot *snapshot,
                           Error *error) {
    *snapshot = (IcebergSnapshot){
        .parent_id = iceberg_json_long_or(json, "parent-snapshot-id", ICEBERG_NONE),
        .sequence_number = iceberg_json_long_or(json, "sequence-number", 0),
        .schema_id = (int32_t)iceberg_json_long_or(json, "schema-id", -1),
        .summary = iceberg_json_member(json, "summary"),
        .json = json,
    };
    if (!iceberg_json_long(json, "snapshot-id", &snapshot->id, error) ||
        !iceberg_json_long(json, "timestamp-ms", &snapshot->timestamp_ms, error)) {
        return false;
    }
    const json_t *manifests = json_object_get(json, "manifests");
    if (iceberg_json_member(json, "manifest-list") || !json_is_array(manifests)) {
        return iceberg_json_text(json, "manifest-list", &snapshot->manifest_list, error);
    }
    for (size_t i = 0; i < json_array_size(manifests); i++) {
        const char *path = json_string_value(json_array_get(manifests, i));
        if (!path) {
            return fail(error, ERROR_UNREADABLE_FILE, "\"manifests\" holds more than paths");
        }
        vector_push(arena, &snapshot->manifests, path);
    }
    return true;
}

static bool parse_snapshots(Arena *arena, IcebergMetadata *metadata, Error *error) {
    const json_t *array = json_object_get(metadata->json, "snapshots");
    for (size_t i = 0; i < json_array_size(array); i++) {
        IcebergSnapshot snapshot = {0};
        if (!parse_snapshot(arena, json_array_get(array, i), &snapshot, error)) {
            return false;
        }
        vector_push(arena, &metadata->snapshots, snapshot);
    }
    const json_t *main_ref = json_object_get(json_object_get(metadata->json, "refs"), "main");
    int64_t id = iceberg_json_long_or(main_ref, "snapshot-id", -1);
    if (iceberg_json_member(metadata->json, "current-snapshot-id") &&
        !iceberg_json_long(metadata->json, "current-snapshot-id", &id, error)) {
        return false;
    }
    metadata->snapshot = iceberg_find_snapshot(metadata, id);
    return metadata->snapshot || id == -1 || fail_dangling("current snapshot", id, error);
}

static bool parse_refs(Arena *arena, IcebergMetadata *metadata, Error *error) {
    const char *name = NULL;
    json_t *item = NULL;
    json_object_foreach(json_object_get(metadata->json, "refs"), name, item) {
        const char *type = NULL;
        IcebergRef ref = {.name = name, .json = item};
        if (!iceberg_json_long(item, "snapshot-id", &ref.snapshot_id, error) ||
            !iceberg_json_text(item, "type", &type, error)) {
            return false;
        }
        ref.is_tag = slice_is_word(slice_of(type), "tag");
        vector_push(arena, &metadata->refs, ref);
    }
    if (metadata->snapshot && !iceberg_find_ref(metadata, "main")) {
        vector_push(arena, &metadata->refs,
                    (IcebergRef){.name = "main", .snapshot_id = metadata->snapshot->id});
    }
    return true;
}

static bool parse_log(Arena *arena, IcebergMetadata *metadata, Error *error) {
    const json_t *array = json_object_get(metadata->json, "snapshot-log");
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        IcebergLogEntry entry = {0};
        if (!iceberg_json_long(item, "timestamp-ms", &entry.timestamp_ms, error) ||
            !iceberg_json_long(item, "snapshot-id", &entry.snapshot_id, error)) {
            return false;
        }
        vector_push(arena, &metadata->snapshot_log, entry);
    }
    return true;
}

static Properties parse_properties(Arena *arena, const json_t *json) {
    Properties properties = {0};
    const char *key = NULL;
    json_t *item = NULL;
    json_object_foreach(json_object_get(json, "properties"), key, item) {
        if (json_is_string(item)) {
            vector_push(arena, &properties, (Property){key, json_string_value(item)});
        }
    }
    return properties;
}

static bool check_readable(const IcebergMetadata *metadata, Error *error) {
    if (metadata->format_version < 1 || metadata->format_version > NEWEST_FORMAT_VERSION) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Iceberg format version %d is not supported; Tarn reads versions 1 to %d",
                    metadata->format_version, NEWEST_FORMAT_VERSION);
    }
    if (json_array_size(json_object_get(metadata->json, "encryption-keys")) > 0 ||
        properties_get(&metadata->properties, "encryption.key-id")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "the table is encrypted, and Iceberg encryption is not supported");
    }
    return true;
}

static void release_json(void *json) {
    json_decref(json);
}

const IcebergMetadata *iceberg_metadata_parse(Arena *arena, json_t *json, Error *error) {
    arena_defer(arena, release_json, json_incref(json));
    IcebergMetadata *metadata = arena_new(arena, IcebergMetadata);
    *metadata = (IcebergMetadata){
        .json = json,
        .uuid = json_string_value(json_object_get(json, "table-uuid")),
        .last_sequence_number = iceberg_json_long_or(json, "last-sequence-number", 0),
        .next_row_id = iceberg_json_long_or(json, "next-row-id", ICEBERG_NONE),
        .properties = parse_properties(arena, json),
    };
    bool ok = iceberg_json_int(json, "format-version", &metadata->format_version, error) &&
              check_readable(metadata, error) &&
              iceberg_json_text(json, "location", &metadata->location, error) &&
              parse_schemas(arena, metadata, error) && parse_specs(arena, metadata, error) &&
              parse_snapshots(arena, metadata, error) && parse_refs(arena, metadata, error) &&
              parse_log(arena, metadata, error);
    return ok ? metadata : NULL;
}

static json_t *load_json(StorageFile *file, Arena *scratch, size_t *length, Error *error) {
    Slice text = {0};
    if (storage_file_size(file) > TEXT_LIMIT) {
        storage_fail_damaged(file, error, "it is larger than %d MiB", TEXT_LIMIT >> 20);
        return NULL;
    }
    if (!storage_read_slice(file, scratch, 0, storage_file_size(file), &text, error)) {
        return NULL;
    }
    if (text.length >= 2 && memcmp(text.data, "\x1F\x8B", 2) == 0) {
        Buffer *plain = buffer_create(scratch);
        if (!decompress_all(CODEC_GZIP, text, TEXT_LIMIT, plain, error)) {
            storage_fail_damaged(file, error, "%s", error->message);
            return NULL;
        }
        text = buffer_slice(plain);
    }
    *length = text.length;
    json_error_t failure = {0};
    json_t *json = json_loadb(text.data, text.length, JSON_ALLOW_NUL, &failure);
    if (!json) {
        storage_fail_damaged(file, error, "it is not Iceberg's metadata JSON: %.*s, on line %d",
                             (int)utf8_valid_length(slice_of(failure.text)), failure.text,
                             failure.line);
    }
    return json;
}

static const void *decode(void *context, StorageFile *file, Arena *arena, size_t *extra_bytes,
                          Error *error) {
    (void)context;
    Arena *scratch = arena_create();
    size_t length = 0;
    json_t *json = load_json(file, scratch, &length, error);
    arena_destroy(scratch);
    if (!json) {
        return NULL;
    }
    *extra_bytes = length * TREE_BYTES_PER_BYTE;
    const IcebergMetadata *metadata = iceberg_metadata_parse(arena, json, error);
    json_decref(json);
    if (!metadata) {
        error_prefix(error, "Cannot read '%s': ", storage_file_path(file));
    }
    return metadata;
}

const IcebergMetadata *iceberg_metadata_read(StorageAccess *access, Arena *arena, const char *path,
                                             Error *error) {
    Arena *scratch = arena_create();
    StorageFile *file = storage_open(access, scratch, path, error);
    const IcebergMetadata *metadata =
        file ? storage_cached(file, arena, decode, NULL, error) : NULL;
    arena_destroy(scratch);
    return metadata;
}
