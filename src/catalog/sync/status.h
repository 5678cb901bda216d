/* Comparing the local tables with the sync target, and mending the differences on request.
 * Both fail while sync is off. */
#pragma once

#include "catalog/sync/sync.h"

typedef enum SyncState {
    SYNC_SYNCED,
    SYNC_MISSING,  /* a local table with no entry */
    SYNC_STALE,    /* with a placeholder of this server's that is out of date */
    SYNC_ORPHAN,   /* a placeholder of this server's with no local table */
    SYNC_CONFLICT, /* a local table whose name is someone else's in the metastore */
} SyncState;

typedef struct SyncStatus {
    const char *database;
    const char *table;
    SyncState state;
    const char *detail; /* "" when synced and not published */
} SyncStatus;
typedef VECTOR(SyncStatus) SyncStatuses;

/* In order of database and table. */
MUST_USE bool sync_status(Session *session, Arena *arena, SyncStatuses *statuses, Error *error);

/* Everything, one database (with a NULL table), or one table. What it cannot mend leaves a
 * warning. */
MUST_USE bool sync_repair(Session *session, Arena *arena, const char *database, const char *table,
                          uint64_t *mended, Error *error);
