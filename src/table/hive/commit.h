/* Changing a Hive table's rows. Files are written in a hidden folder and then moved into place,
 * which Hive's layout cannot do at one stroke. So the partitions are locked, the intent is recorded
 * before each step, and folders are marked while they are half changed. */
#pragma once

#include "table/hive/intent.h"
#include "table/hive/table.h"

/* Makes the intent durable, in place of its earlier state. */
typedef struct HiveJournal {
    bool (*record)(void *context, const HiveIntent *intent, Error *error);
    void *context;
} HiveJournal;

typedef struct HiveCommit {
    Arena *arena;
    TableContext context; /* without a store, for a bare folder */
    HiveJournal journal;
    HiveIntent intent;
    const HiveTable *hive; /* NULL for a bare folder, and until a CTAS has made its table */
    /* Set once nothing is left to finish or undo, so that the record can go. */
    bool settled;
    Error warning; /* of a commit that succeeded, if its code is set */
} HiveCommit;

typedef struct StagedFile {
    const char *name; /* in the staging folder, with the id in it; NULL only to name a partition */
    TextList partition; /* a text for each key, from hive_partition_text */
    uint64_t size;
    int64_t row_count; /* -1 if unknown */
} StagedFile;
typedef VECTOR(StagedFile) StagedFiles;

/* Sets the intent's id and staging folder, records it, and makes that folder inside `parent`. */
MUST_USE bool hive_commit_begin(HiveCommit *commit, const char *parent, Error *error);

/* Moves the files into their partitions, and registers the new ones. With `intent.overwrite`, it
 * then removes what those partitions held. A failure leaves the table as it was, unless its message
 * says otherwise. KILL stops it only before the first file moves. */
MUST_USE bool hive_commit(HiveCommit *commit, const StagedFiles *files, Error *error);

/* Undoes a write that never reached hive_commit. */
MUST_USE bool hive_commit_abandon(HiveCommit *commit, Error *error);

/* Settles a recorded intent: finishes it if nobody has written there since, and else fails with
 * ERROR_CONFLICT. Opens `hive` by itself. */
MUST_USE bool hive_commit_recover(HiveCommit *commit, Error *error);
