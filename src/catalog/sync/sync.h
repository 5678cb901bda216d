/* Catalog sync: local DDL reaches the target catalog as placeholders, and the target's tables
 * show through `internal`. Any thread may call these, whether sync is on or off. */
#pragma once

#include "catalog/registry.h"

typedef struct Sync Sync;
typedef struct Session Session;
typedef struct LocalTable LocalTable;

/* After the registry and the local tables are open. Settles what a crash left open; if the
 * metastore is down, a thread does so when it returns. */
Sync *sync_open(Instance *instance, Error *error);
/* Before the registry and the local tables close. Takes NULL. */
void sync_close(Sync *sync);
/* Where the server listens: what placeholders advertise unless a parameter says otherwise. */
void sync_set_listener(Sync *sync, const char *address, int port);

/* ALTER SYSTEM's parameters, catalog_sync_target among them, which sync stores itself. */
typedef struct SyncParameter {
    const char *name;
    const char *value;
    const char *default_value;
    const char *info;
} SyncParameter;
typedef VECTOR(SyncParameter) SyncParameters;

SyncParameters sync_parameters(Sync *sync, Arena *arena);
bool sync_has_parameter(const char *name);
MUST_USE bool sync_set_parameter(Sync *sync, const char *name, const char *value, Error *error);

/* NULL while sync is off. Valid until the arena ends. */
const Catalog *sync_target(Sync *sync, Arena *arena);
/* DROP CATALOG, which the target refuses. */
MUST_USE bool sync_drop_catalog(Sync *sync, const char *name, Error *error);

/* Local DDL. Every statement on a local database, table or view (not a TEMPORARY table) goes:
 *
 *     SyncChange *change = sync_begin(session, arena, database, table, error);
 *     bool done = <check the statement against the local definitions> &&
 *                 sync_create_table(change, table, error) &&       (or its like; none for views)
 *                 <BEGIN, change, sync_record(change, connection, error), COMMIT>;
 *     return sync_end(change, done, error);
 *
 * Only sync_record never waits for the metastore: hold no lock and no transaction in the others. */
typedef struct SyncChange SyncChange;

/* Locks the table's name and shares its database's; with a NULL table, locks the database's. */
SyncChange *sync_begin(Session *session, Arena *arena, const char *database, const char *table,
                       Error *error);

MUST_USE bool sync_create_database(SyncChange *change, Error *error);
/* If it does not exist locally, this succeeds only when it has finished an earlier DROP; skip to
 * sync_end then. ERROR_DROP_MISSING_DATABASE if there is nothing of that name anywhere. */
MUST_USE bool sync_drop_database(SyncChange *change, bool exists, Error *error);
/* The table already has its id. ERROR_TABLE_EXISTS if the name is taken remotely. */
MUST_USE bool sync_create_table(SyncChange *change, const LocalTable *table, Error *error);
/* `altered` is the definition to come, with its new schema version. */
MUST_USE bool sync_alter_table(SyncChange *change, const LocalTable *altered, Error *error);
/* With NULL, for no local table, this succeeds only when it has removed a placeholder that was
 * left over; skip to sync_end then. ERROR_UNKNOWN_TABLE if there is nothing of that name. */
MUST_USE bool sync_drop_table(SyncChange *change, const LocalTable *table, Error *error);

MUST_USE bool sync_record(SyncChange *change, DbConnection *connection, Error *error);
/* Finishes or undoes the remote side, and unlocks. Returns the statement's result: if `done` is
 * false it keeps the error. Takes a NULL change. */
MUST_USE bool sync_end(SyncChange *change, bool done, Error *error);

/* These two fail with ERROR_NOT_SUPPORTED while sync is on. */
MUST_USE bool sync_allow_rename(Sync *sync, Error *error);
MUST_USE bool sync_allow_create_as_select(Sync *sync, Error *error);

/* The merged view, for SHOW in `internal`. Each takes the local names, adds the target's as the
 * session's variables say, and sorts. If the metastore is down they leave a warning.
 * `exists` says whether the database exists locally; if on neither side, ERROR_UNKNOWN_DATABASE. */
MUST_USE bool sync_merge_databases(Session *session, Arena *arena, TextList *names, Error *error);
MUST_USE bool sync_merge_tables(Session *session, Arena *arena, const char *database, bool exists,
                                TextList *names, Error *error);

/* Placeholders, in any catalog. */
bool sync_is_placeholder(const MetaTable *table);
/* The local table whose rows a placeholder stands for. A stale or foreign one fails, saying
 * whose it is. */
const LocalTable *sync_follow_placeholder(Session *session, Arena *arena, const MetaTable *table,
                                          Error *error);
/* For DROP, ALTER and writes through an external catalog: fails for a placeholder, unless it is
 * this server's and its table is gone. `action` is a verb, such as "drop". */
MUST_USE bool sync_protect_placeholder(Session *session, Arena *arena, const MetaTable *table,
                                       const char *action, Error *error);
/* Refuses the `ob.*` keys among those that a user gives. */
MUST_USE bool sync_check_user_parameters(const Properties *parameters, Error *error);
