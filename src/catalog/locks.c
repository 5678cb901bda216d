/* One list of all locks, held or awaited. It has an item for each table that a running statement
 * or a writing transaction uses, so it stays short. */
#include "catalog/locks.h"

#include "base/calendar.h"
#include "base/condition.h"
#include "base/memory.h"
#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct Lock {
    const void *owner;
    LockMode mode;
    bool held;
    char *database;
    char *table;
    LIST_ENTRY(Lock) link;
} Lock;

struct Locks {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    LIST_HEAD(, Lock) all;
};

Locks *locks_create(void) {
    Locks *locks = memory_allocate(sizeof *locks);
    *locks = (Locks){.mutex = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER};
    return locks;
}

void locks_destroy(Locks *locks) {
    free(locks);
}

static bool modes_conflict(LockMode a, LockMode b) {
    if (a == LOCK_DEFINE || b == LOCK_DEFINE) {
        return a == b;
    }
    if ((a == LOCK_TABLE_READ && b == LOCK_WRITE) || (a == LOCK_WRITE && b == LOCK_TABLE_READ)) {
        return true;
    }
    return a == LOCK_EXCLUSIVE || b == LOCK_EXCLUSIVE || a == LOCK_TABLE_WRITE ||
           b == LOCK_TABLE_WRITE;
}

static bool overlaps(const Lock *lock, LockName name) {
    return name_equals(lock->database, name.database) &&
           (!lock->table || !name.table || name_equals(lock->table, name.table));
}

static bool holds_any(const Locks *locks, const void *owner) {
    const Lock *lock = NULL;
    LIST_FOREACH(lock, &locks->all, link) {
        if (lock->owner == owner && lock->held) {
            return true;
        }
    }
    return false;
}

/* Newcomers queue behind waiting DDL, or it would starve. Those that hold a lock already do not,
 * since the DDL may be waiting for them. */
static const LockName *find_blocked(const Locks *locks, const LockRequest *request) {
    bool queues = request->mode == LOCK_READ && !holds_any(locks, request->owner);
    const Lock *lock = NULL;
    LIST_FOREACH(lock, &locks->all, link) {
        if (lock->owner == request->owner || !modes_conflict(lock->mode, request->mode) ||
            (!lock->held && !queues)) {
            continue;
        }
        for (size_t i = 0; i < request->count; i++) {
            if (overlaps(lock, request->names[i])) {
                return &request->names[i];
            }
        }
    }
    return NULL;
}

static bool is_listed(const Locks *locks, const void *owner, LockMode mode, LockName name) {
    const Lock *lock = NULL;
    LIST_FOREACH(lock, &locks->all, link) {
        if (lock->owner == owner && lock->mode == mode && overlaps(lock, name) &&
            (name.table || !lock->table)) {
            return true;
        }
    }
    return false;
}

static void enlist(Locks *locks, const LockRequest *request, LockName name) {
    if (is_listed(locks, request->owner, request->mode, name)) {
        return;
    }
    Lock *lock = memory_allocate(sizeof *lock);
    *lock = (Lock){.owner = request->owner,
                   .mode = request->mode,
                   .database = memory_copy_text(name.database),
                   .table = name.table ? memory_copy_text(name.table) : NULL};
    LIST_INSERT_HEAD(&locks->all, lock, link);
}

static void remove_locks(Locks *locks, const void *owner, LockMode mode, bool held) {
    Lock *next = NULL;
    for (Lock *lock = LIST_FIRST(&locks->all); lock; lock = next) {
        next = LIST_NEXT(lock, link);
        if (lock->owner == owner && lock->mode == mode && lock->held == held) {
            LIST_REMOVE(lock, link);
            free(lock->database);
            free(lock->table);
            free(lock);
            pthread_cond_broadcast(&locks->released);
        }
    }
}

static bool await(Locks *locks, const LockRequest *request, Error *error) {
    int64_t start = clock_monotonic();
    for (const LockName *name = find_blocked(locks, request); name;
         name = find_blocked(locks, request)) {
        int64_t waited = clock_monotonic() - start;
        if ((uint64_t)(waited / MICROS_PER_SECOND) >= request->timeout_seconds) {
            return fail(error, ERROR_LOCK_TIMEOUT,
                        "Lock wait timeout exceeded on '%s%s%s': another connection's statement or "
                        "open transaction holds it. End that one, or raise lock_wait_timeout",
                        name->database, name->table ? "." : "", name->table ? name->table : "");
        }
        if (!cancel_check(request->cancel, error)) {
            return false;
        }
        condition_wait(&locks->released, &locks->mutex, CANCEL_POLL_MICROS);
    }
    return true;
}

bool locks_acquire(Locks *locks, const LockRequest *request, Error *error) {
    pthread_mutex_lock(&locks->mutex);
    for (size_t i = 0; i < request->count; i++) {
        enlist(locks, request, request->names[i]);
    }
    bool acquired = await(locks, request, error);
    if (acquired) {
        Lock *lock = NULL;
        LIST_FOREACH(lock, &locks->all, link) {
            lock->held |= lock->owner == request->owner;
        }
    } else {
        remove_locks(locks, request->owner, request->mode, false);
    }
    pthread_mutex_unlock(&locks->mutex);
    return acquired;
}

bool locks_holds(Locks *locks, const void *owner, LockMode mode, LockName name) {
    pthread_mutex_lock(&locks->mutex);
    bool holds = is_listed(locks, owner, mode, name);
    pthread_mutex_unlock(&locks->mutex);
    return holds;
}

void locks_release(Locks *locks, const void *owner, LockMode mode) {
    pthread_mutex_lock(&locks->mutex);
    remove_locks(locks, owner, mode, true);
    pthread_mutex_unlock(&locks->mutex);
}
