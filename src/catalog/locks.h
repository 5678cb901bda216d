/* Locks on the names of local databases and tables. Any thread may call these. */
#pragma once

#include "base/cancel.h"

typedef struct Locks Locks;

typedef enum LockMode {
    LOCK_READ,        /* a statement uses the table */
    LOCK_WRITE,       /* a transaction has changed its rows */
    LOCK_DEFINE,      /* DDL or sync works on the name: keeps out only other LOCK_DEFINEs */
    LOCK_EXCLUSIVE,   /* under LOCK_DEFINE, while the table itself changes: keeps out its users */
    LOCK_TABLE_READ,  /* LOCK TABLES ... READ: keeps out changes */
    LOCK_TABLE_WRITE, /* LOCK TABLES ... WRITE: keeps out every use */
} LockMode;

/* A NULL table stands for the database and every name in it. */
typedef struct LockName {
    const char *database;
    const char *table;
} LockName;

typedef struct LockRequest {
    const void *owner; /* a Session, or any other address; an owner never waits for itself */
    LockMode mode;
    const LockName *names;
    size_t count;
    const Cancel *cancel; /* or NULL */
    uint64_t timeout_seconds;
} LockRequest;

Locks *locks_create(void);
/* Takes NULL. */
void locks_destroy(Locks *locks);

/* Takes all of the names or none; ERROR_LOCK_TIMEOUT when the time is up. */
MUST_USE bool locks_acquire(Locks *locks, const LockRequest *request, Error *error);
bool locks_holds(Locks *locks, const void *owner, LockMode mode, LockName name);
/* Releases all that the owner holds in that mode. */
void locks_release(Locks *locks, const void *owner, LockMode mode);
