/* Adding rows to a Hive table: files are written in a hidden folder, then moved into place. */
#pragma once

#include "table/hive/table.h"

typedef struct StagedFile {
    const char *path;   /* NULL only to make the partition exist */
    TextList partition; /* a text for each key, from hive_partition_text */
} StagedFile;
typedef VECTOR(StagedFile) StagedFiles;

/* Refuses by name a table that Tarn cannot write. */
MUST_USE bool hive_check_writable(const HiveTable *hive, Error *error);

/* A new folder that no reader looks into. The caller deletes it. */
const char *hive_make_staging_folder(const HiveTable *hive, Arena *arena, Error *error);

/* Moves the files into their partitions, and registers the new ones. A failure takes them out
 * again, unless its message says that the outcome is unknown. One table takes one commit at a
 * time: the caller holds a lock. */
MUST_USE bool hive_commit(const HiveTable *hive, Arena *arena, Storage *storage,
                          const StagedFiles *files, Error *error);
