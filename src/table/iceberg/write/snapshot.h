/* Makes the next snapshot of the main branch from the files that come and go. */
#pragma once

#include "table/iceberg/write/manifests.h"

/* A file that the change has written. */
typedef struct IcebergNewFile {
    const IcebergSpec *spec;
    IcebergEntry entry;
} IcebergNewFile;
typedef VECTOR(IcebergNewFile) IcebergNewFiles;

/* An added entry, with every optional number absent. */
IcebergEntry iceberg_new_entry(IcebergContent content, IcebergFormat format, const char *path,
                               const Value *partition);

typedef struct IcebergDelta {
    IcebergNewFiles added;
    IcebergFileRefs removed; /* live in the current snapshot */
    bool keeps_rows;         /* the table's rows stay the same, as in a compaction */
    bool overwrites;
    Properties summary; /* more than the counts */
} IcebergDelta;

/* Writes the manifests and their list, and appends the updates that add the snapshot. */
MUST_USE bool iceberg_propose_snapshot(IcebergTarget *target, const IcebergDelta *delta,
                                       json_t *updates, Error *error);
