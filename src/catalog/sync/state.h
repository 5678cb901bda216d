/* What the files of sync share. */
#pragma once

#include "catalog/sync/sync.h"

#include <pthread.h>

struct Sync {
    Instance *instance;
    int64_t tenant_id;
    pthread_mutex_t target_lock; /* orders a change of target with DROP CATALOG */

    /* Intents are written on a connection of their own, which no KILL interrupts. */
    pthread_mutex_t connection_lock;
    DbConnection *connection;
    /* Until some statement leaves its intent behind, the next ones need not look for any. */
    atomic_bool may_have_leftovers;
    _Atomic uint64_t publications_version; /* publication.c's */

    /* During a synced ALTER, a reader may see the two sides at different versions. */
    atomic_int alters_running;
    _Atomic int64_t last_alter_ended; /* on clock_wall */

    /* The thread that settles what statements left open. */
    pthread_t settler;
    bool settler_started;
    Cancel stopping;
    pthread_mutex_t settler_lock;
    pthread_cond_t settler_woken;
    bool settler_has_news;
};

/* One piece of work against one metastore, under LOCK_DEFINE on its name. */
typedef struct SyncWork {
    Sync *sync;
    Arena *arena;
    Session *session; /* NULL in the background */
    const Catalog *target;
    MetaCall call;
} SyncWork;

SyncWork sync_work(Sync *sync, Arena *arena, Session *session, const Catalog *target);
/* To the session, or without one to the log. */
void sync_warn(SyncWork *work, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Takes LOCK_DEFINE for `owner`, waiting as long as the session would; without one, not at all. */
MUST_USE bool sync_lock_name(Sync *sync, Session *session, const void *owner, const char *database,
                             const char *table, Error *error);
/* "host:port", as placeholders advertise it. */
const char *sync_address(const Sync *sync, Arena *arena);
