/* A change to a table's rows, made against one snapshot and committed on whichever is newest, if
 * nothing that it depends on differs between the two. */
#pragma once

#include "base/map.h"
#include "table/iceberg/positions.h"
#include "table/iceberg/write/snapshot.h"

/* A data file that loses rows. */
typedef struct IcebergTouch {
    const IcebergTask *task;
    bool removed;           /* it loses them all */
    roaring_bitmap_t *rows; /* else which; the arena frees it */
} IcebergTouch;

/* Partitions of the default spec that agree on some of its fields. */
typedef struct IcebergScope {
    VECTOR(size_t) fields;            /* with none, the whole table */
    VECTOR(const Value *) partitions; /* whole tuples, of which only those fields count */
} IcebergScope;

typedef struct IcebergChange {
    IcebergTarget *target;
    IcebergFiles base; /* with the metadata that it is made against */
    IcebergDelta delta;
    VECTOR(IcebergTouch *) touched;
    /* Whether its rows were chosen from all that `filter` (or NULL) lets through. */
    bool serializable;
    const Predicate *filter;

    /* change.c's own */
    const IcebergScope *replaced;
    Map replaced_keys;
    IcebergPlan plan;
    Map tasks; /* by path */
    Map touches;
    IcebergPositions *positions;
} IcebergChange;

IcebergChange *iceberg_change_create(IcebergTarget *target);
/* All files of the snapshot that it is made against. */
const IcebergPlan *iceberg_change_plan(IcebergChange *change, Error *error);
/* By the data file's recorded path. Adds it to `touched`, with no rows, unless it is there. */
IcebergTouch *iceberg_change_touch(IcebergChange *change, Slice path, Error *error);
/* Removes every row in the scope; NULL is the whole table. */
MUST_USE bool iceberg_change_replace(IcebergChange *change, const IcebergScope *scope,
                                     Error *error);
/* Once the touched rows are complete: adds each file's earlier position deletes to them, and marks
 * the files that have no row left as removed. */
MUST_USE bool iceberg_change_merge_deletes(IcebergChange *change, Error *error);
/* After that, for V3: writes a deletion vector for each touched file that stays. */
MUST_USE bool iceberg_change_write_vectors(IcebergChange *change, Error *error);

/* An IcebergProposer, whose context is the change. It proposes nothing for an empty change. */
MUST_USE bool iceberg_change_propose(void *context, IcebergTarget *target, json_t *updates,
                                     Error *error);
