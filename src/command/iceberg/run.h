/* One run of a statement on an Iceberg table. Private to command/iceberg/ and publishing. */
#pragma once

#include "command/iceberg/iceberg.h"
#include "engine/iceberg/iceberg.h"
#include "table/iceberg/write/commit.h"

typedef struct IcebergRun {
    LakeTarget *lake;
    Session *session;
    Arena *arena; /* ends with the run */
    MetaCall call;
    Binder *binder;
    MetaLock *lock;        /* or NULL */
    IcebergTarget *target; /* once there is one */
    Table *table;          /* set by iceberg_run_open */
    const void *context;   /* the caller's */
} IcebergRun;

/* Runs `body`, and again from its start while it fails with ERROR_CONFLICT, since nothing has
 * changed then. Files that were written and not committed are deleted. */
MUST_USE bool iceberg_run(LakeTarget *lake, bool (*body)(IcebergRun *run, Error *error),
                          const void *context, Error *error);

/* These three set and return the run's target: the table as it is now, one that the binder has
 * opened, or a new one. */
IcebergTarget *iceberg_run_open(IcebergRun *run, Error *error);
IcebergTarget *iceberg_run_adopt(IcebergRun *run, const Table *table, Error *error);
IcebergTarget *iceberg_run_create(IcebergRun *run);
/* Before the first data file: from here on, a restart cleans up after a crash. */
IcebergChange *iceberg_run_change(IcebergRun *run, Error *error);
MUST_USE bool iceberg_run_query(IcebergRun *run, IcebergChange *change, Query *query,
                                Lineage lineage, uint64_t *row_count, Error *error);
