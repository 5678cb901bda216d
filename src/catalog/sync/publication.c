#include "catalog/sync/publication.h"

#include "base/calendar.h"
#include "catalog/sync/state.h"
#include "catalog/system.h"

#include <inttypes.h>

#define PUBLICATIONS SYSTEM_SCHEMA ".publications"

bool publications_prepare(DbConnection *connection, Error *error) {
    return db_run(connection,
                  "CREATE TABLE IF NOT EXISTS " PUBLICATIONS " (tenant_id BIGINT, table_id BIGINT, "
                  "catalog_name VARCHAR, name VARCHAR, every_seconds BIGINT, published_at BIGINT, "
                  "tried_at BIGINT, failure VARCHAR, "
                  "PRIMARY KEY (tenant_id, table_id, catalog_name, name))",
                  error);
}

const char *publication_source(const Sync *sync, Arena *arena, int64_t table_id) {
    return arena_printf(arena, "%" PRId64 "/%" PRId64, sync->tenant_id, table_id);
}

uint64_t publications_version(const Sync *sync) {
    return sync->publications_version;
}

bool publications_list(Sync *sync, Arena *arena, int64_t table_id, Publications *list,
                       Error *error) {
    DbRows rows = {0};
    pthread_mutex_lock(&sync->connection_lock);
    bool listed = db_query(sync->connection, arena,
                           "SELECT * EXCLUDE (tenant_id) FROM " PUBLICATIONS
                           " WHERE tenant_id = $1 AND $2 IN (0, table_id) ORDER BY name",
                           DB_PARAMETERS(value_integer(sync->tenant_id), value_integer(table_id)),
                           &rows, error);
    pthread_mutex_unlock(&sync->connection_lock);
    *list = (Publications){0};
    for (size_t i = 0; i < rows.count; i++) {
        const Value *row = rows.items[i];
        Publication publication = {
            .table_id = row[0].integer,
            .catalog = arena_slice_text(arena, row[1].bytes),
            .name = arena_slice_text(arena, row[2].bytes),
            .every_seconds = row[3].integer,
            .published_at = row[4].integer,
            .tried_at = row[5].integer,
            .failure = row[6].kind == VALUE_NULL ? NULL : arena_slice_text(arena, row[6].bytes),
        };
        vector_push(arena, list, publication);
    }
    return listed;
}

static bool change(Sync *sync, const char *sql, DbParameters parameters, uint64_t *count,
                   Error *error) {
    pthread_mutex_lock(&sync->connection_lock);
    bool changed = db_execute(sync->connection, sql, parameters, count, error);
    sync->publications_version++;
    pthread_mutex_unlock(&sync->connection_lock);
    return changed;
}

bool publication_store(Sync *sync, const Publication *publication, Error *error) {
    Value failure = value_text(publication->failure);
    failure.bytes.length = publication->failure ? utf8_valid_length(failure.bytes) : 0;
    return change(sync, "INSERT OR REPLACE INTO " PUBLICATIONS " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                  DB_PARAMETERS(value_integer(sync->tenant_id),
                                value_integer(publication->table_id),
                                value_text(publication->catalog), value_text(publication->name),
                                value_integer(publication->every_seconds),
                                value_integer(publication->published_at),
                                value_integer(publication->tried_at), failure),
                  NULL, error);
}

bool publications_remove(Sync *sync, int64_t table_id, uint64_t *count, Error *error) {
    return change(sync, "DELETE FROM " PUBLICATIONS " WHERE tenant_id = ? AND table_id = ?",
                  DB_PARAMETERS(value_integer(sync->tenant_id), value_integer(table_id)), count,
                  error);
}

const char *publication_describe(Arena *arena, const Publication *publication) {
    Buffer text = {0};
    buffer_printf(&text, "published as %s %" PRId64 " s ago", publication->name,
                  MAXIMUM(clock_wall() - publication->published_at, 0) / MICROS_PER_SECOND);
    if (publication->every_seconds > 0) {
        buffer_printf(&text, ", every %" PRId64 " s", publication->every_seconds);
    }
    if (publication->failure) {
        buffer_printf(&text, ", and the last try failed: %s", publication->failure);
    }
    return buffer_finish(&text, arena);
}
