/* A table's metadata file, of format version 1, 2 or 3. It is immutable, and any thread may use
 * it. Paths are as recorded: see IcebergFiles for reading them. */
#pragma once

#include "base/properties.h"
#include "storage/storage.h"
#include "table/iceberg/transform.h"

/* An absent snapshot id, sequence number, row id, offset or count. */
#define ICEBERG_NONE INT64_MIN

#define ICEBERG_NAME_MAPPING "schema.name-mapping.default"

typedef struct IcebergPartitionField {
    int32_t id;
    int32_t source_id; /* 0 for a transform of several columns, which is TRANSFORM_UNKNOWN */
    const char *name;
    IcebergTransform transform;
    /* The source's type in the newest schema that has it; ICEBERG_UNSUPPORTED if none does. */
    IcebergType source_type;
} IcebergPartitionField;

typedef struct IcebergSpec {
    int32_t id;
    VECTOR(IcebergPartitionField) fields;
    const json_t *fields_json; /* the array */
} IcebergSpec;

typedef struct IcebergSnapshot {
    int64_t id;
    int64_t parent_id;       /* or ICEBERG_NONE */
    int64_t sequence_number; /* 0 in V1 */
    int64_t timestamp_ms;
    int32_t schema_id;         /* or -1 */
    const char *manifest_list; /* NULL in an early V1 snapshot, which has `manifests` instead */
    TextList manifests;
    const json_t *summary; /* an object of strings, "operation" among them; or NULL */
    const json_t *json;
} IcebergSnapshot;

typedef struct IcebergRef {
    const char *name;
    int64_t snapshot_id;
    bool is_tag;
    const json_t *json; /* NULL for a `main` that is only implied */
} IcebergRef;

typedef struct IcebergLogEntry {
    int64_t timestamp_ms;
    int64_t snapshot_id;
} IcebergLogEntry;

typedef struct IcebergMetadata {
    const json_t *json; /* all of it; json_deep_copy it to make the next version */
    int format_version;
    const char *uuid; /* may be NULL in V1 */
    const char *location;
    int64_t last_sequence_number;
    int64_t next_row_id; /* ICEBERG_NONE before V3 */
    Properties properties;
    VECTOR(IcebergSchema) schemas;
    VECTOR(IcebergSpec) specs;
    VECTOR(IcebergSnapshot) snapshots;
    VECTOR(IcebergRef) refs;
    VECTOR(IcebergLogEntry) snapshot_log;
    const IcebergSchema *schema;     /* the current one */
    const IcebergSpec *spec;         /* the default one */
    const IcebergSnapshot *snapshot; /* the current one, or NULL */
} IcebergMetadata;

/* Plain or gzipped, and cached. Errors name the file; an unknown format version and an encrypted
 * table are ERROR_NOT_SUPPORTED. */
const IcebergMetadata *iceberg_metadata_read(StorageAccess *access, Arena *arena, const char *path,
                                             Error *error);
/* The arena takes a reference to the JSON, which must not change afterwards. The caller says whose
 * it is. */
const IcebergMetadata *iceberg_metadata_parse(Arena *arena, json_t *json, Error *error);

/* Each is NULL if absent. */
const IcebergSchema *iceberg_find_schema(const IcebergMetadata *metadata, int32_t id);
const IcebergSpec *iceberg_find_spec(const IcebergMetadata *metadata, int32_t id);
const IcebergSnapshot *iceberg_find_snapshot(const IcebergMetadata *metadata, int64_t id);
const IcebergRef *iceberg_find_ref(const IcebergMetadata *metadata, const char *name);
/* The newest schema that has the field, which may since have been dropped. */
const IcebergSchema *iceberg_schema_with_field(const IcebergMetadata *metadata, int32_t id);
/* A number in a snapshot's summary, such as "total-records", or ICEBERG_NONE. */
int64_t iceberg_summary_count(const IcebergSnapshot *snapshot, const char *key);
/* Whether it has no fields, or only void ones. */
bool iceberg_spec_is_unpartitioned(const IcebergSpec *spec);
