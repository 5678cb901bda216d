/* The remote half of a statement together with its intent, for DDL and for REPAIR SYNC.
 * Each makes the local change, if one is given, once the metastore has taken its own. */
#pragma once

#include "catalog/sync/state.h"

MUST_USE bool apply_create_database(SyncWork *work, const char *name, const LocalChange *change,
                                    Error *error);
MUST_USE bool apply_create_placeholder(SyncWork *work, const LocalTable *table,
                                       const LocalChange *change, Error *error);
/* Makes `entry`, which is this server's, the placeholder of `table`. */
MUST_USE bool apply_update_placeholder(SyncWork *work, const LocalTable *table,
                                       const MetaTable *entry, const LocalChange *change,
                                       Error *error);
MUST_USE bool apply_remove_orphan(SyncWork *work, const MetaTable *entry, Error *error);
