/* How the paths that a table records are reached and compared. */
#pragma once

#include "table/iceberg/metadata.h"

/* Any thread may use one. */
typedef struct IcebergFiles {
    StorageAccess *access;
    const IcebergMetadata *metadata;
    const char *metadata_path; /* a path without a scheme is on the same file system; or NULL */
    /* For a copied table, the folder that stands for its recorded location; else NULL. */
    const char *relocated_to;
} IcebergFiles;

/* Tells storage that a file with a UUID in its name never changes. Imported ones may lack it. */
void iceberg_declare_if_unique(StorageAccess *access, const char *path);

/* Where a recorded path is read from. */
const char *iceberg_locate(const IcebergFiles *files, Arena *arena, const char *recorded);
StorageFile *iceberg_open(const IcebergFiles *files, Arena *arena, const char *recorded,
                          Error *error);
/* As storage_cached, but the file is closed at once. */
const void *iceberg_cached(const IcebergFiles *files, Arena *arena, const char *recorded,
                           StorageDecoder decode, void *context, Error *error);

/* A view by which two spellings of one file compare equal: without the scheme and a name node's
 * address, but with a bucket. */
Slice iceberg_path_key(Slice path);
