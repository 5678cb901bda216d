/* Catalogs of TYPE TARN: a metastore inside the server's DuckDB file that acts as a Hive Metastore
 * does. It picks default locations, makes folders, and deletes the files of managed tables. */
#pragma once

#include "db/database.h"
#include "metastore/metastore.h"
#include "storage/storage.h"

#include <pthread.h>

typedef struct EmbeddedOptions {
    DbDatabase *database;
    const char *table;     /* in DuckDB; all stores share it */
    pthread_mutex_t *lock; /* held through a change; all stores share this too */
    Storage *storage;
    const char *key; /* which store */
    const char *warehouse;
} EmbeddedOptions;

MUST_USE bool embedded_create_table(DbConnection *connection, const char *table, Error *error);
/* The store lives in the arena, and the options' texts must too. */
Metastore *embedded_open(Arena *arena, const EmbeddedOptions *options);
