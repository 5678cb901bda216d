/* How the paths that a table records are reached and compared. */
#pragma once

#include "table/iceberg/metadata.h"

/* Any thread may use one. */
typedef struct IcebergFiles {
    StorageAccess *access;
    const IcebergMetadata *metadata;
    /* For a copied table, the folder that stands for its recorded location; else NULL. */
    const char *relocated_to;
} IcebergFiles;

/* Where a recorded path is read from. */
const char *iceberg_locate(const IcebergFiles *files, Arena *arena, const char *recorded);
StorageFile *iceberg_open(const IcebergFiles *files, Arena *arena, const char *recorded,
                          Error *error);

/* A view without scheme and host, by which two spellings of one file compare equal. */
Slice iceberg_path_key(Slice path);
