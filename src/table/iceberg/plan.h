/* The live files of a snapshot that a predicate leaves, and the deletes that apply to each. */
#pragma once

#include "table/iceberg/metrics.h"

typedef VECTOR(const IcebergFile *) IcebergFileRefs;

/* A data file and its deletes, each within its scope of sequence number and partition. */
typedef struct IcebergTask {
    IcebergFile file;
    const IcebergFile *vector;        /* or NULL */
    IcebergFileRefs position_deletes; /* those that may name it; none if it has a vector */
    IcebergFileRefs equality_deletes;
} IcebergTask;

typedef struct IcebergPlan {
    IcebergManifestList manifests; /* all of the snapshot's */
    VECTOR(IcebergTask) tasks;     /* in the manifests' order */
    IcebergFileList deletes;       /* the live delete files of the partitions that were kept */
    size_t skipped_manifests;
    size_t skipped_files;
    uint64_t skipped_bytes;
} IcebergPlan;

/* Reads manifests in parallel. The predicate, which may be NULL, is over the schema's top-level
 * columns in SQL values; its other leaves are ignored. A NULL snapshot has no files. */
MUST_USE bool iceberg_plan(const IcebergFiles *files, Arena *arena, const IcebergSnapshot *snapshot,
                           const IcebergSchema *schema, const Predicate *predicate,
                           IcebergPlan *plan, Error *error);

/* Appends bytes that are equal exactly for files of one spec and partition. */
void iceberg_append_partition_key(Buffer *key, const IcebergSpec *spec, const Value *partition);
