/* The durable record of a metastore change that is under way. The local side decides every
 * outcome: the intent of a CREATE or ALTER is erased by the local commit, so one that is still
 * there is undone; that of a DROP is written by the local commit, so it is finished. */
#pragma once

#include "catalog/sync/state.h"

/* These numbers, and the states', are stored. */
typedef enum IntentKind {
    INTENT_CREATE_DATABASE = 1,
    INTENT_DROP_DATABASE = 2,
    INTENT_CREATE_TABLE = 3,
    INTENT_ALTER_TABLE = 4,
    INTENT_DROP_TABLE = 5,
} IntentKind;

typedef enum IntentState {
    INTENT_OPEN = 1,
    INTENT_REPORTED = 2, /* open, and the client was told that a DROP would remove the remains */
    INTENT_AWAITING_DROP = 3, /* reported and since settled: kept so that such a DROP succeeds */
} IntentState;

typedef struct Intent {
    int64_t id;
    IntentKind kind;
    IntentState state;
    int64_t created;      /* on clock_wall */
    const char *database; /* these two are in lower case */
    const char *table;    /* NULL for a database */
    int64_t table_id;
    int64_t schema_version; /* the local table's when the intent was written */
    const char *store_key;  /* these two: the target's, as it was then */
    Slice target;
    Slice old_definition; /* ALTER: the placeholder before, as a Thrift struct */
} Intent;
typedef VECTOR(Intent) Intents;

MUST_USE bool intents_prepare(DbConnection *connection, Error *error);

/* Not yet written. */
Intent intent_make(SyncWork *work, IntentKind kind, const char *database, const char *table);

/* Each of these commits by itself. */
MUST_USE bool intent_write(Sync *sync, const Intent *intent, Error *error);
MUST_USE bool intent_erase(Sync *sync, const Intent *intent, Error *error);
MUST_USE bool intent_set_state(Sync *sync, Intent *intent, IntentState state, Error *error);
/* Oldest first: those of one name, or with a NULL database all. */
MUST_USE bool intents_load(Sync *sync, Arena *arena, const char *database, const char *table,
                           Intents *intents, Error *error);

/* LocalHook functions; the context is the Intent. */
bool intent_write_hook(void *context, DbConnection *connection, Error *error);
bool intent_erase_hook(void *context, DbConnection *connection, Error *error);

/* Local databases that were dropped may have left placeholders behind, so their names are kept:
 * SHOW SYNC STATUS then need not read the whole metastore. */
MUST_USE bool dropped_databases_add(DbConnection *connection, const char *name, Error *error);
MUST_USE bool dropped_databases_load(Sync *sync, Arena *arena, TextList *names, Error *error);
