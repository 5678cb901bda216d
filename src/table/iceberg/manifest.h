/* Manifest lists and manifests of every format version. They are cached by identity, immutable,
 * and last as long as the arena that asked for them. Absent numbers are ICEBERG_NONE; absent text
 * is NULL, and absent bytes have a NULL `data`. */
#pragma once

#include "table/iceberg/files.h"

typedef struct IcebergFieldSummary {
    bool contains_null;
    bool may_contain_nan; /* true also if the list does not say */
    Slice lower_bound;
    Slice upper_bound;
} IcebergFieldSummary;

/* A row of a manifest list. */
typedef struct IcebergManifestFile {
    const char *path;
    int64_t length;
    int64_t spec_id;
    int64_t content;         /* 0 for data, 1 for deletes */
    int64_t sequence_number; /* these two are 0 in V1 */
    int64_t min_sequence_number;
    int64_t added_snapshot_id;
    int64_t added_files;
    int64_t existing_files;
    int64_t deleted_files;
    int64_t added_rows;
    int64_t existing_rows;
    int64_t deleted_rows;
    int64_t first_row_id;
    VECTOR(IcebergFieldSummary) partitions; /* one for each field of the spec, or none */
} IcebergManifestFile;
typedef VECTOR(IcebergManifestFile) IcebergManifestList;

typedef enum IcebergStatus {
    ICEBERG_EXISTING,
    ICEBERG_ADDED,
    ICEBERG_DELETED,
} IcebergStatus;

typedef enum IcebergContent {
    ICEBERG_DATA,
    ICEBERG_POSITION_DELETES, /* deletion vectors too, whose format is ICEBERG_PUFFIN */
    ICEBERG_EQUALITY_DELETES,
} IcebergContent;

typedef enum IcebergFormat {
    ICEBERG_PARQUET,
    ICEBERG_ORC,
    ICEBERG_AVRO,
    ICEBERG_PUFFIN,
} IcebergFormat;

/* "PARQUET" */
const char *iceberg_format_name(IcebergFormat format);

/* A row of a manifest, as written: nothing is inherited. */
typedef struct IcebergEntry {
    IcebergStatus status;
    IcebergContent content;
    IcebergFormat format;
    int64_t snapshot_id;
    int64_t sequence_number;
    int64_t file_sequence_number;
    const char *path;
    const Value *partition; /* stored values, one for each field of the manifest's spec */
    int64_t record_count;
    int64_t file_size;
    int64_t sort_order_id;
    int64_t first_row_id;
    const char *referenced_data_file;
    int64_t content_offset;
    int64_t content_size;
    /* These stay in Avro's encoding of an array, final 0 included, so they are compact and a
     * writer can copy them. Items are (int key, long value), (int key, bytes value) or a number. */
    Slice column_sizes;
    Slice value_counts;
    Slice null_value_counts;
    Slice nan_value_counts;
    Slice lower_bounds;
    Slice upper_bounds;
    Slice split_offsets;
    Slice equality_ids;
} IcebergEntry;

typedef struct IcebergManifest {
    const IcebergSpec *spec;
    const IcebergEntry *entries;
    size_t count;
} IcebergManifest;

/* An entry, with what it inherits from its manifest. */
typedef struct IcebergFile {
    const IcebergEntry *entry;
    const IcebergManifestFile *manifest;
    const IcebergSpec *spec;
    int64_t snapshot_id;
    int64_t sequence_number;
    int64_t file_sequence_number;
    int64_t first_row_id; /* or ICEBERG_NONE */
} IcebergFile;
typedef VECTOR(IcebergFile) IcebergFileList;

/* A NULL snapshot has no manifests. */
MUST_USE bool iceberg_read_manifest_list(const IcebergFiles *files, Arena *arena,
                                         const IcebergSnapshot *snapshot, IcebergManifestList *list,
                                         Error *error);
MUST_USE bool iceberg_read_manifest(const IcebergFiles *files, Arena *arena,
                                    const IcebergManifestFile *file, IcebergManifest *manifest,
                                    Error *error);
/* Call it for each entry in order, with `next_row_id` starting at the manifest's first_row_id. */
IcebergFile iceberg_inherit(const IcebergManifestFile *file, const IcebergManifest *manifest,
                            size_t index, int64_t *next_row_id);
