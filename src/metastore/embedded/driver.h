/* The SQL database that holds a store's records: the server's own DuckDB, or a MySQL that several
 * servers share. Each has one table of (store, parent_database, parent_table, name, definition).
 * Any thread may use a driver; a link serves one. */
#pragma once

#include "db/database.h"
#include "metastore/lock.h"
#include "net/socket.h"

typedef struct RecordDriver RecordDriver;
typedef struct RecordLink RecordLink;

struct RecordDriver {
    const char *table;
    const char *key; /* the value of `store` */
    /* A link that is `changing` is in a transaction, and excludes every other change. Once begun it
     * cannot be cancelled. */
    RecordLink *(*begin)(RecordDriver *driver, MetaCall *call, bool changing, Error *error);
    /* The parameters are $1 and up. The rows live in the call's arena. */
    bool (*run)(RecordLink *link, const char *sql, DbParameters parameters, DbRows *rows,
                Error *error);
    /* Commits if asked to and else rolls back. Returns whether it did as asked. */
    bool (*end)(RecordLink *link, bool commit, Error *error);
    /* As in MetastoreMethods; NULL if no other process has the store. */
    bool (*lock)(RecordDriver *driver, MetaCall *call, MetaLock *lock, Error *error);
    bool (*heartbeat)(MetaCall *call, const MetaLock *lock, Error *error);
    void (*unlock)(MetaCall *call, const MetaLock *lock);
};

/* Each driver lives in the arena, and the options' texts must too. Neither connects yet. */

typedef struct DuckDbStoreOptions {
    DbDatabase *database;
    const char *table;     /* all stores share it */
    pthread_mutex_t *lock; /* held through a change; all stores share this too */
    const char *key;
} DuckDbStoreOptions;

MUST_USE bool duckdb_store_create_table(DbConnection *connection, const char *table, Error *error);
RecordDriver *duckdb_store_open(Arena *arena, const DuckDbStoreOptions *options);

typedef struct MysqlStoreOptions {
    NetAddress address;
    const char *database;
    bool needs_tls;
    const char *user;
    const char *password; /* or NULL */
} MysqlStoreOptions;

/* Sets the first three from "mysql://host[:port]/database[?ssl=true]". */
MUST_USE bool mysql_store_parse_url(Arena *arena, const char *url, MysqlStoreOptions *options);
RecordDriver *mysql_store_open(Arena *arena, const MysqlStoreOptions *options);
