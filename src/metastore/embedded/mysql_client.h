/* Pooled connections to a store in MySQL or MariaDB, on MariaDB's Connector/C. A failure is
 * ERROR_METASTORE, and names the catalog. Private to metastore/embedded/. */
#pragma once

#include "metastore/embedded/driver.h"

typedef struct MysqlPool MysqlPool;
/* One thread at a time uses it. */
typedef struct MysqlClient MysqlClient;

MysqlPool *mysql_pool_create(Arena *arena, const MysqlStoreOptions *options);
/* Creates the database if it is absent. */
MysqlClient *mysql_pool_borrow(MysqlPool *pool, MetaCall *call, Error *error);
/* Unless it is fit for reuse it is closed, which ends its transaction and its locks. */
void mysql_pool_return(MysqlClient *client, bool is_reusable);

/* The parameters are $1 and up, and text or bytes. Each cell is bytes or NULL, in the call's arena.
 * `rows` may be NULL. */
MUST_USE bool mysql_client_run(MysqlClient *client, MetaCall *call, const char *sql,
                               DbParameters parameters, DbRows *rows, Error *error);
/* MySQL's number for the last failure. */
unsigned mysql_client_failure(MysqlClient *client);
/* Whether that was of the connection rather than the statement. */
bool mysql_client_is_broken(MysqlClient *client);
