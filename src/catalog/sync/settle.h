/* Settling intents: looking at the metastore, and undoing or finishing what is found there.
 * It only touches entries that carry the intent's ids, so it can be repeated at any time. */
#pragma once

#include "catalog/sync/intent.h"

/* The metastore's side alone. `found`: the intent's change, or what it drops, was there. */
MUST_USE bool settle_remotely(SyncWork *work, const Intent *intent, bool *found, Error *error);

/* Settles the earlier intents of a name in this work's metastore, before new DDL on it.
 * `removed`: something was left of a table or database of that name, and is gone now. */
MUST_USE bool settle_name(SyncWork *work, const char *database, const char *table, bool *removed,
                          Error *error);

/* For a statement that failed after writing its intent. `applied`: its remote step succeeded.
 * What cannot be undone at once is left to the settler. */
void settle_failed_statement(SyncWork *work, Intent *intent, bool applied);
/* For a statement whose intent needs nothing more. */
void settle_forget(SyncWork *work, const Intent *intent);
/* Hands an intent to the settler. `reported`: see INTENT_REPORTED. */
void settle_later(SyncWork *work, Intent *intent, bool reported);

/* Makes one round before it returns. */
MUST_USE bool settler_start(Sync *sync, Error *error);
void settler_stop(Sync *sync);
