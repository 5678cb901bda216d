/* A store's records in the server's own DuckDB file. */
#include "metastore/embedded/driver.h"

typedef struct Driver {
    RecordDriver base;
    DuckDbStoreOptions options;
} Driver;

typedef struct Link {
    Arena *arena;
    DbConnection *connection;
    pthread_mutex_t *held; /* or NULL */
} Link;

bool duckdb_store_create_table(DbConnection *connection, const char *table, Error *error) {
    Buffer sql = {0};
    buffer_printf(&sql,
                  "CREATE TABLE IF NOT EXISTS %s (store VARCHAR, parent_database VARCHAR,"
                  " parent_table VARCHAR, name VARCHAR, definition BLOB)",
                  table);
    bool created = db_run(connection, buffer_text(&sql), error);
    buffer_release(&sql);
    return created;
}

static bool end(RecordLink *base, bool commit, Error *error) {
    Link *link = (Link *)base;
    bool ended = !commit || db_run(link->connection, "COMMIT", error);
    db_disconnect(link->connection);
    if (link->held) {
        pthread_mutex_unlock(link->held);
    }
    return ended;
}

static RecordLink *begin(RecordDriver *driver, MetaCall *call, bool changing, Error *error) {
    const DuckDbStoreOptions *options = &((Driver *)driver)->options;
    Link *link = arena_new(call->arena, Link);
    link->arena = call->arena;
    link->connection = db_connect(options->database, changing ? NULL : call->cancel, error);
    if (!link->connection) {
        return NULL;
    }
    if (changing) {
        link->held = options->lock;
        pthread_mutex_lock(link->held);
        if (!db_run(link->connection, "BEGIN", error)) {
            end((RecordLink *)link, false, error);
            return NULL;
        }
    }
    return (RecordLink *)link;
}

static bool run(RecordLink *base, const char *sql, DbParameters parameters, DbRows *rows,
                Error *error) {
    const Link *link = (Link *)base;
    return db_query(link->connection, link->arena, sql, parameters, rows, error);
}

RecordDriver *duckdb_store_open(Arena *arena, const DuckDbStoreOptions *options) {
    Driver *driver = arena_new(arena, Driver);
    *driver = (Driver){
        .base =
            {.table = options->table, .key = options->key, .begin = begin, .run = run, .end = end},
        .options = *options,
    };
    return &driver->base;
}
