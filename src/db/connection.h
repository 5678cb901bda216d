/* A connection's state, shared by database.c and statement.c. Private to db/. */
#pragma once

#include "db/database.h"

#include <sys/queue.h>

struct DbConnection {
    DbDatabase *database;
    duckdb_connection handle;
    uint64_t id;
    const Cancel *cancel;
    _Atomic int64_t running_since; /* on clock_monotonic; 0 while idle */
    LIST_ENTRY(DbConnection) link;
};
