/* DDL on local objects. A statement takes LOCK_DEFINE on its names, describes and validates a
 * LocalChange, and gives it to sync, which calls local_apply at the right step. */
#pragma once

#include "catalog/local/catalog.h"
#include "catalog/session.h"

typedef enum LocalChangeKind {
    LOCAL_CREATE_DATABASE,
    LOCAL_DROP_DATABASE, /* with all that it holds */
    LOCAL_CREATE_TABLE,  /* these three also take views and temporary tables */
    LOCAL_ALTER_TABLE,
    LOCAL_DROP_TABLE,
    LOCAL_TRUNCATE_TABLE,
} LocalChangeKind;

typedef struct LocalChange {
    LocalChangeKind kind;
    const LocalDatabase *database; /* of the two database kinds */
    const LocalTable *before;      /* of ALTER, DROP and TRUNCATE */
    const LocalTable *after;       /* of CREATE, ALTER and TRUNCATE */
    /* ALTER: for each column of `after`, DuckDB SQL over the old table that gives its values, or
     * NULL if they stay as they are (NULL, in a new column). CREATE ... AS SELECT: the same, over
     * `query`. */
    const char *const *sources;
    const char *query;
    bool restarts_counter; /* AUTO_INCREMENT forgets the numbers that it has given */
    uint64_t *copied_rows; /* or NULL */
} LocalChange;

/* Writes system tables in the transaction of a change. */
typedef struct LocalHook {
    bool (*run)(void *context, DbConnection *connection, Error *error);
    void *context;
} LocalHook;

/* Waits until nobody uses the tables, then makes all of the changes and runs the hook (if any) in
 * one transaction on the session's connection. On failure nothing has changed. The changes are
 * all to temporary tables, or none is. */
MUST_USE bool local_apply(Session *session, Arena *arena, const LocalChange *changes, size_t count,
                          const LocalHook *hook, Error *error);

/* After a rollback. As in MySQL, temporary tables made in the transaction stay, but empty. */
void local_restore_temporary_tables(Session *session);
