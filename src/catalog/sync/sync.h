/* Catalog sync: local DDL reaches the target catalog as placeholders, and the target's tables
 * show through `internal`. Any thread may call these, whether sync is on or off. */
#pragma once

#include "catalog/local/change.h"
#include "catalog/parameters.h"
#include "catalog/registry.h"

/* After the registry and the local tables are open. Settles what a crash left open; if the
 * metastore is down, a thread does so when it returns. */
Sync *sync_open(Instance *instance, Error *error);
/* Before the registry and the local tables close. Takes NULL. */
void sync_close(Sync *sync);

/* Checks and stores catalog_sync_target or catalog_sync_address. */
MUST_USE bool sync_set_parameter(Session *session, Arena *arena, Parameter parameter,
                                 const char *value, Error *error);
/* NULL while sync is off. Valid until the arena ends. */
const Catalog *sync_target(Sync *sync, Arena *arena);
/* DROP CATALOG, which the target refuses. */
MUST_USE bool sync_drop_catalog(Sync *sync, const char *name, Error *error);

/* Makes a change on both sides, or with sync off on the local one. The caller holds LOCK_DEFINE on
 * the name. A name that is taken remotely is ERROR_TABLE_EXISTS. */
MUST_USE bool sync_apply(Session *session, Arena *arena, const LocalChange *change, Error *error);
/* DROP of a table, or with a NULL table of a database, that does not exist locally, under
 * LOCK_DEFINE. It removes what an earlier statement left of it in the metastore. */
MUST_USE bool sync_drop_missing(Session *session, Arena *arena, const char *database,
                                const char *table, bool *removed, Error *error);

/* These two fail with ERROR_NOT_SUPPORTED while sync is on. */
MUST_USE bool sync_allow_rename(Sync *sync, Error *error);
MUST_USE bool sync_allow_create_as_select(Sync *sync, Error *error);

typedef struct RemoteName {
    const char *name;
    bool view;
    bool placeholder;
} RemoteName;
typedef VECTOR(RemoteName) RemoteNames;

/* A database's tables in any catalog, in order of name. It fetches every definition, so where the
 * names will do, metastore_list_tables is cheaper. */
MUST_USE bool sync_list_remote_tables(MetaCall *call, const char *database, RemoteNames *names,
                                      Error *error);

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
