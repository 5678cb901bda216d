/* Which local tables are published, to which Iceberg tables, and how often. Any thread may call
 * these. A record belongs to the tenant that made it, so a restored copy of a server has none. */
#pragma once

#include "catalog/sync/sync.h"

typedef struct Publication {
    int64_t table_id;
    const char *catalog;
    const char *name;      /* in the database that has the local table's name */
    int64_t every_seconds; /* or 0 */
    int64_t published_at;  /* of the last snapshot; these two on clock_wall */
    int64_t tried_at;
    const char *failure; /* of the last try, or NULL */
} Publication;
typedef VECTOR(Publication) Publications;

MUST_USE bool publications_prepare(DbConnection *connection, Error *error);
/* "<tenant>/<table>", which marks what a local table has published. */
const char *publication_source(const Sync *sync, Arena *arena, int64_t table_id);
/* Rises with each change, so that a reader knows when to list them again. */
uint64_t publications_version(const Sync *sync);

/* Those of one table, or with 0 of all. */
MUST_USE bool publications_list(Sync *sync, Arena *arena, int64_t table_id, Publications *list,
                                Error *error);
/* Adds or replaces. */
MUST_USE bool publication_store(Sync *sync, const Publication *publication, Error *error);
MUST_USE bool publications_remove(Sync *sync, int64_t table_id, uint64_t *count, Error *error);
/* For SHOW SYNC STATUS: "published as t_published 12 s ago, every 60 s". */
const char *publication_describe(Arena *arena, const Publication *publication);
