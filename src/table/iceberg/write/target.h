/* An Iceberg table that is being changed, and the files written for that change.
 * It lives in its call's arena, and serves one thread at a time. */
#pragma once

#include "metastore/lock.h"
#include "table/iceberg/table.h"
#include "table/iceberg/write/updates.h"

typedef struct IcebergTarget {
    MetaCall call;
    FormatContext context;
    const char *name; /* "catalog.database.table", for messages */
    /* The table as it was last read. A new one has no `metadata_location` until it is committed,
     * and `creation` holds the updates that make it. */
    const MetaTable *definition;
    const char *metadata_location;
    IcebergFiles files;
    json_t *creation;

    MetaLock *lock;       /* held by the caller; if NULL, a commit takes one for itself */
    const char *write_id; /* a UUID, in the name of every file of this change */
    size_t file_count;
    TextList written; /* what iceberg_abandon deletes */
    /* Optional; told before the catalog is asked, from when on no file may be taken for garbage. */
    bool (*before_commit)(void *context, Error *error);
    void *before_commit_context;
} IcebergTarget;

/* Refuses by name a table that must not be written. */
IcebergTarget *iceberg_target_of(MetaCall call, const IcebergTable *table, Error *error);
/* Before there is any metadata: for iceberg_begin_table. */
IcebergTarget *iceberg_target_create(MetaCall call, FormatContext context,
                                     const MetaTable *definition);
/* Reads the table again. ERROR_CONFLICT if another has taken its name. */
MUST_USE bool iceberg_target_reload(IcebergTarget *target, Error *error);

const char *iceberg_new_uuid(Arena *arena);
const char *iceberg_data_folder(const IcebergTarget *target);
const char *iceberg_metadata_folder(const IcebergTarget *target);
/* "<prefix><write id>-<n><suffix>", which no other file of the table has. */
const char *iceberg_new_file_name(IcebergTarget *target, Arena *arena, const char *prefix,
                                  const char *suffix);
/* Writes a whole file, making its folder, and adds it to `written`. */
MUST_USE bool iceberg_write_file(IcebergTarget *target, const char *path, Slice bytes,
                                 Error *error);
/* Deletes files that nothing refers to, even after KILL, and logs any that remain. */
void iceberg_delete_files(const IcebergTarget *target, const TextList *paths);
/* Deletes the written files from number `first` on. */
void iceberg_abandon(IcebergTarget *target, size_t first);
