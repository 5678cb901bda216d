/* Writes manifests and manifest lists, in the target's format version. */
#pragma once

#include "table/iceberg/write/target.h"

typedef VECTOR(IcebergEntry) IcebergEntries;

/* What the files of one snapshot say of it. */
typedef struct IcebergStamp {
    int64_t snapshot_id;
    int64_t parent_id; /* or ICEBERG_NONE */
    int64_t sequence_number;
    int64_t first_row_id; /* ICEBERG_NONE before V3 */
} IcebergStamp;

/* The entries are all of data files or all of delete files, and are written as they are: an added
 * one inherits the numbers that it leaves out. Describes the manifest in `file`. */
MUST_USE bool iceberg_write_manifest(IcebergTarget *target, const IcebergStamp *stamp,
                                     const IcebergSpec *spec, const IcebergEntry *entries,
                                     size_t count, IcebergManifestFile *file, Error *error);
/* Returns its path. */
const char *iceberg_write_manifest_list(IcebergTarget *target, const IcebergStamp *stamp,
                                        const IcebergManifestList *manifests, Error *error);
