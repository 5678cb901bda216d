/* Exclusive locks on a table or on some of its partitions. They exclude this server's other
 * writers, and where the metastore has locks, those of every engine that takes them. Readers take
 * none. A lock belongs to the thread that took it. */
#pragma once

#include "metastore/metastore.h"

#include <pthread.h>

typedef struct MetaLock {
    Metastore *store;
    const char *database; /* in lower case */
    const char *table;
    TextList partitions; /* names, as in partition_name.h; empty for the whole table */
    int64_t deadline;    /* of the wait for it, on clock_monotonic */
    int64_t id;          /* the implementation's */
    void *state;         /* the implementation's */

    /* lock.c's own */
    struct MetaLock *next;
    bool held;
    bool is_beating;
    pthread_t heart;
    pthread_mutex_t mutex;
    pthread_cond_t released;
} MetaLock;

/* `partitions` may be NULL. Waits up to three minutes, then fails with ERROR_LOCK_TIMEOUT. A
 * thread keeps the lock alive until metastore_unlock, or until the call's arena goes. */
MetaLock *metastore_lock(MetaCall *call, const char *database, const char *table,
                         const TextList *partitions, Error *error);
/* Asks whether it is still held: do so just before the change that it guards. ERROR_CONFLICT if the
 * metastore has taken it away. */
MUST_USE bool metastore_check_lock(MetaCall *call, MetaLock *lock, Error *error);
/* Takes NULL, and a lock that is already released. It cannot be cancelled; a failure is logged. */
void metastore_unlock(MetaLock *lock);

/* For the implementations: sets ERROR_LOCK_TIMEOUT and returns false. */
bool meta_refuse_lock(const MetaLock *lock, const char *holder, Error *error);
