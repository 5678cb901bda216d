/* Sync's steps on the metastore's side. None deletes data. When a reply is lost they look at the
 * metastore to learn the outcome; a failure with the call's `in_doubt` set left that unknown. */
#pragma once

#include "catalog/sync/intent.h"

/* Makes the database, or adopts one that exists. `change_id` marks one that it makes. */
MUST_USE bool remote_register_database(SyncWork *work, const char *name, int64_t change_id,
                                       Error *error);
/* Registers the database if need be. ERROR_TABLE_EXISTS says whose the name is. */
MUST_USE bool remote_create_placeholder(SyncWork *work, const LocalTable *table, Error *error);
/* Whatever the change of columns. Any entry that it leaves halfway is marked with `change_id`. */
MUST_USE bool remote_replace_placeholder(SyncWork *work, const MetaTable *wanted, int64_t change_id,
                                         Error *error);
/* One that is gone already is no failure. */
MUST_USE bool remote_remove_placeholder(SyncWork *work, const MetaTable *entry, Error *error);
/* The same; and one that is not empty stays, with a warning. */
MUST_USE bool remote_remove_database(SyncWork *work, const char *name, Error *error);

/* A database that is missing has none. */
MUST_USE bool remote_tables(SyncWork *work, const char *database, MetaTables *tables, Error *error);
