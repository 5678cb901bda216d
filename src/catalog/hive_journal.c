#include "catalog/hive_journal.h"

#include "base/calendar.h"
#include "base/condition.h"
#include "base/log.h"
#include "base/memory.h"
#include "catalog/system.h"

#include <stdlib.h>
#include <string.h>

#define TABLE SYSTEM_SCHEMA ".hive_writes"
#define FIRST_RETRY_MICROS MICROS_PER_SECOND
#define LONGEST_RETRY_MICROS (5 * MICROS_PER_MINUTE)
/* A silent metastore must not keep local tables from being served. */
#define START_LIMIT_MICROS (20 * MICROS_PER_SECOND)

struct HiveWrites {
    Instance *instance;
    Cancel stopping;
    pthread_t thread;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    Arena *arena;
    TextList orphans; /* the ids of intents that no statement works on */
    int64_t retry_micros;
};

typedef struct Journal {
    HiveWrites *writes;
    Slice catalog; /* its stored form, so that a later ALTER or DROP CATALOG does not matter */
} Journal;

static bool execute(HiveWrites *writes, const char *sql, DbParameters parameters, Error *error) {
    DbConnection *connection = db_connect(writes->instance->database, NULL, error);
    bool done = connection && db_execute(connection, sql, parameters, NULL, error);
    db_disconnect(connection);
    return done;
}

static bool query(HiveWrites *writes, Arena *arena, const char *sql, DbParameters parameters,
                  DbRows *rows, Error *error) {
    DbConnection *connection = db_connect(writes->instance->database, NULL, error);
    bool done = connection && db_query(connection, arena, sql, parameters, rows, error);
    db_disconnect(connection);
    return done;
}

static bool record(void *context, const HiveIntent *intent, Error *error) {
    const Journal *journal = context;
    Arena *arena = arena_create();
    bool recorded = execute(journal->writes, "INSERT OR REPLACE INTO " TABLE " VALUES (?, ?, ?)",
                            DB_PARAMETERS(value_text(intent->id), value_bytes(journal->catalog),
                                          value_bytes(hive_intent_encode(arena, intent))),
                            error);
    arena_destroy(arena);
    return recorded;
}

HiveJournal hive_writes_journal(HiveWrites *writes, Arena *arena, const Catalog *catalog) {
    Journal *journal = arena_new(arena, Journal);
    *journal = (Journal){.writes = writes, .catalog = catalog ? catalog->stored : slice_of("")};
    return (HiveJournal){.record = record, .context = journal};
}

static bool forget(HiveWrites *writes, const char *id) {
    Error error = {0};
    if (execute(writes, "DELETE FROM " TABLE " WHERE id = ?", DB_PARAMETERS(value_text(id)),
                &error)) {
        return true;
    }
    log_event(LOG_WARNING, "Cannot forget the finished Hive write %s: %s", id, error.message);
    return false;
}

static void adopt(HiveWrites *writes, const char *id, bool is_news) {
    pthread_mutex_lock(&writes->lock);
    vector_push(writes->arena, &writes->orphans, arena_text(writes->arena, id));
    if (is_news) {
        writes->retry_micros = FIRST_RETRY_MICROS;
        pthread_cond_signal(&writes->changed);
    }
    pthread_mutex_unlock(&writes->lock);
}

void hive_writes_release(HiveWrites *writes, const HiveCommit *commit) {
    const char *id = commit->intent.id;
    if (id && !(commit->settled && forget(writes, id))) {
        adopt(writes, id, true);
    }
}

/* The catalog in use, if it still stands for that metastore, so that its cache is cleared. */
static const Catalog *find_catalog(Instance *instance, Arena *arena, Slice stored, Error *error) {
    const Catalog *then = registry_revive(instance->registry, arena, stored, error);
    const Catalog *now =
        then ? registry_find(instance->registry, arena, then->name, &(Error){0}) : NULL;
    bool same = now && !now->metastore->read_only && strcmp(now->store_key, then->store_key) == 0;
    return same ? now : then;
}

static bool recover(HiveWrites *writes, const char *id, const Cancel *cancel, HiveCommit *commit,
                    Error *error) {
    Instance *instance = writes->instance;
    Arena *arena = commit->arena;
    DbRows rows = {0};
    if (!query(writes, arena, "SELECT catalog, intent FROM " TABLE " WHERE id = ?",
               DB_PARAMETERS(value_text(id)), &rows, error)) {
        return false;
    }
    if (rows.count == 0) {
        commit->settled = true;
        return true;
    }
    Slice stored = rows.items[0][0].bytes;
    const Catalog *catalog =
        stored.length > 0 ? find_catalog(instance, arena, stored, error) : NULL;
    if ((stored.length > 0 && !catalog) ||
        !hive_intent_decode(arena, rows.items[0][1].bytes, &commit->intent, error)) {
        return false;
    }
    commit->journal = hive_writes_journal(writes, arena, catalog);
    commit->context = (TableContext){
        .store = catalog ? catalog->metastore : NULL,
        .files = {.access = storage_access(arena, instance->storage, cancel)},
        .watches = instance->hive_watches,
    };
    return hive_commit_recover(commit, error);
}

static void settle(HiveWrites *writes, const char *id, const Cancel *cancel) {
    HiveCommit commit = {.arena = arena_create()};
    Error error = {0};
    if (recover(writes, id, cancel, &commit, &error)) {
        log_event(LOG_INFO, "The interrupted Hive write %s was %s", id,
                  commit.intent.phase == HIVE_PLACED ? "finished" : "undone");
    } else {
        log_event(LOG_WARNING, "Hive write %s%s: %s", id, commit.settled ? "" : " must wait",
                  error.message);
    }
    if (!commit.settled || !forget(writes, id)) {
        adopt(writes, id, false);
    }
    arena_destroy(commit.arena);
}

/* Called, and returns, with the lock held. */
static void settle_orphans(HiveWrites *writes) {
    Arena *arena = writes->arena;
    TextList ids = writes->orphans;
    writes->arena = arena_create();
    writes->orphans = (TextList){0};
    writes->retry_micros = MINIMUM(2 * writes->retry_micros, LONGEST_RETRY_MICROS);
    pthread_mutex_unlock(&writes->lock);
    for (size_t i = 0; i < ids.count; i++) {
        settle(writes, ids.items[i], &writes->stopping);
    }
    arena_destroy(arena);
    pthread_mutex_lock(&writes->lock);
}

static void *keep_settling(void *argument) {
    HiveWrites *writes = argument;
    pthread_mutex_lock(&writes->lock);
    int64_t last_try = clock_monotonic();
    while (!writes->stopping.requested) {
        int64_t wait = last_try + writes->retry_micros - clock_monotonic();
        if (writes->orphans.count == 0) {
            pthread_cond_wait(&writes->changed, &writes->lock);
            last_try = clock_monotonic();
        } else if (wait > 0) {
            condition_wait(&writes->changed, &writes->lock, wait);
        } else {
            settle_orphans(writes);
            last_try = clock_monotonic();
        }
    }
    pthread_mutex_unlock(&writes->lock);
    return NULL;
}

static bool settle_at_start(HiveWrites *writes, Arena *arena, Error *error) {
    DbRows rows = {0};
    if (!execute(writes,
                 "CREATE TABLE IF NOT EXISTS " TABLE
                 " (id VARCHAR PRIMARY KEY, catalog BLOB NOT NULL, intent BLOB NOT NULL)",
                 DB_NO_PARAMETERS, error) ||
        !query(writes, arena, "SELECT id FROM " TABLE " ORDER BY id", DB_NO_PARAMETERS, &rows,
               error)) {
        return false;
    }
    Cancel limit = {0};
    cancel_reset(&limit, START_LIMIT_MICROS);
    for (size_t i = 0; i < rows.count; i++) {
        settle(writes, arena_slice_text(arena, rows.items[i][0].bytes), &limit);
    }
    return true;
}

HiveWrites *hive_writes_open(Instance *instance, Error *error) {
    HiveWrites *writes = memory_allocate(sizeof *writes);
    *writes = (HiveWrites){.instance = instance,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .arena = arena_create(),
                           .retry_micros = FIRST_RETRY_MICROS};
    Arena *arena = arena_create();
    bool opened = settle_at_start(writes, arena, error) &&
                  (pthread_create(&writes->thread, NULL, keep_settling, writes) == 0 ||
                   fail(error, ERROR_OUT_OF_MEMORY, "Cannot start a thread"));
    arena_destroy(arena);
    if (!opened) {
        arena_destroy(writes->arena);
        free(writes);
        return NULL;
    }
    return writes;
}

void hive_writes_close(HiveWrites *writes) {
    if (!writes) {
        return;
    }
    pthread_mutex_lock(&writes->lock);
    cancel_request(&writes->stopping);
    pthread_cond_signal(&writes->changed);
    pthread_mutex_unlock(&writes->lock);
    pthread_join(writes->thread, NULL);
    arena_destroy(writes->arena);
    free(writes);
}
