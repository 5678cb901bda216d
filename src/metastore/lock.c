#include "metastore/lock.h"

#include "base/condition.h"
#include "base/log.h"
#include "base/random.h"
#include "metastore/hive_type.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAIT_MICROS = 180000000,
    POLL_MICROS = 2000,
    HEARTBEAT_MICROS = 5000000,
};

bool meta_refuse_lock(const MetaLock *lock, const char *holder, Error *error) {
    return fail(error, ERROR_LOCK_TIMEOUT,
                "Lock wait timeout exceeded: table '%s.%s.%s' is locked by %s; try again later",
                lock->store->catalog, lock->database, lock->table, holder);
}

/* The lists ascend. */
static bool share_a_name(const TextList *a, const TextList *b) {
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        int order = strcmp(a->items[i], b->items[j]);
        if (order == 0) {
            return true;
        }
        i += order < 0;
        j += order > 0;
    }
    return false;
}

static bool overlap(const MetaLock *a, const MetaLock *b) {
    return strcmp(a->database, b->database) == 0 && strcmp(a->table, b->table) == 0 &&
           (a->partitions.count == 0 || b->partitions.count == 0 ||
            share_a_name(&a->partitions, &b->partitions));
}

/* The store's list is a queue, newest first: a lock waits only for those behind it. */
static void join_queue(MetaLock *lock) {
    pthread_mutex_lock(&lock->store->locks_mutex);
    if (lock->store->lock_owner == 0) {
        lock->store->lock_owner = random_id();
    }
    lock->next = lock->store->locks;
    lock->store->locks = lock;
    pthread_mutex_unlock(&lock->store->locks_mutex);
}

static void leave_queue(MetaLock *lock) {
    pthread_mutex_lock(&lock->store->locks_mutex);
    MetaLock **link = &lock->store->locks;
    while (*link != lock) {
        link = &(*link)->next;
    }
    *link = lock->next;
    pthread_mutex_unlock(&lock->store->locks_mutex);
}

static bool is_first(MetaLock *lock) {
    pthread_mutex_lock(&lock->store->locks_mutex);
    const MetaLock *other = lock->next;
    while (other && !overlap(lock, other)) {
        other = other->next;
    }
    pthread_mutex_unlock(&lock->store->locks_mutex);
    return !other;
}

static bool wait_for_turn(MetaLock *lock, const Cancel *cancel, Error *error) {
    while (!is_first(lock)) {
        if (clock_monotonic() > lock->deadline) {
            return meta_refuse_lock(lock, "another connection", error);
        }
        if (!cancel_sleep(cancel, POLL_MICROS, error)) {
            return false;
        }
    }
    return true;
}

/* A missed beat is no failure: metastore_check_lock has the last word. */
static void *beat(void *argument) {
    MetaLock *lock = argument;
    int64_t due = clock_monotonic() + HEARTBEAT_MICROS;
    pthread_mutex_lock(&lock->mutex);
    while (lock->held) {
        if (clock_monotonic() < due) {
            condition_wait(&lock->released, &lock->mutex, due - clock_monotonic());
            continue;
        }
        pthread_mutex_unlock(&lock->mutex);
        MetaCall call = {.store = lock->store, .arena = arena_create(), .fresh = true};
        (void)lock->store->methods->heartbeat(&call, lock, &(Error){0});
        arena_destroy(call.arena);
        due = clock_monotonic() + HEARTBEAT_MICROS;
        pthread_mutex_lock(&lock->mutex);
    }
    pthread_mutex_unlock(&lock->mutex);
    return NULL;
}

static void release(void *lock) {
    metastore_unlock(lock);
}

MetaLock *metastore_lock(MetaCall *call, const char *database, const char *table,
                         const TextList *partitions, Error *error) {
    const MetastoreMethods *methods = call->store->methods;
    if (!metastore_check_writable(call->store, error)) {
        return NULL;
    }
    MetaLock *lock = arena_new(call->arena, MetaLock);
    *lock = (MetaLock){
        .store = call->store,
        .database = hive_name_fold(call->arena, database),
        .table = hive_name_fold(call->arena, table),
        .deadline = clock_monotonic() + WAIT_MICROS,
    };
    for (size_t i = 0; partitions && i < partitions->count; i++) {
        vector_push(call->arena, &lock->partitions, arena_text(call->arena, partitions->items[i]));
    }
    if (lock->partitions.count > 1) {
        qsort(lock->partitions.items, lock->partitions.count, sizeof(const char *),
              text_pointer_compare);
    }
    join_queue(lock);
    bool held = wait_for_turn(lock, call->cancel, error) &&
                (!methods->lock || methods->lock(call, lock, error));
    /* Whatever became of the lock, no definition has changed. */
    call->in_doubt = false;
    call->pending = false;
    if (!held) {
        leave_queue(lock);
        return NULL;
    }
    lock->held = true;
    pthread_mutex_init(&lock->mutex, NULL);
    pthread_cond_init(&lock->released, NULL);
    lock->is_beating = methods->heartbeat && pthread_create(&lock->heart, NULL, beat, lock) == 0;
    arena_defer(call->arena, release, lock);
    return lock;
}

bool metastore_check_lock(MetaCall *call, MetaLock *lock, Error *error) {
    const MetastoreMethods *methods = call->store->methods;
    MetaCall check = *call;
    check.fresh = true;
    return !methods->heartbeat || methods->heartbeat(&check, lock, error);
}

void metastore_unlock(MetaLock *lock) {
    if (!lock || !lock->held) {
        return;
    }
    pthread_mutex_lock(&lock->mutex);
    lock->held = false;
    pthread_cond_signal(&lock->released);
    pthread_mutex_unlock(&lock->mutex);
    if (lock->is_beating) {
        pthread_join(lock->heart, NULL);
    }
    pthread_cond_destroy(&lock->released);
    pthread_mutex_destroy(&lock->mutex);

    MetaCall call = {.store = lock->store, .arena = arena_create(), .fresh = true};
    Error error = {0};
    if (lock->store->methods->unlock && !lock->store->methods->unlock(&call, lock, &error)) {
        log_event(LOG_WARNING, "Table '%s.%s.%s' stays locked until the lock expires: %s",
                  lock->store->catalog, lock->database, lock->table, error.message);
    }
    arena_destroy(call.arena);
    leave_queue(lock);
}
