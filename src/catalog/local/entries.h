/* What change.c and write.c need of the definitions in memory. Private to catalog/local. */
#pragma once

#include "catalog/local/change.h"
#include "catalog/system.h"

#include <pthread.h>

#define DEFINITIONS_TABLE SYSTEM_SCHEMA ".local_definitions"
#define COUNTERS_TABLE SYSTEM_SCHEMA ".local_counters"

/* A table's AUTO_INCREMENT. The rows themselves tell how far it got, so it is stored only before
 * rows are removed. */
typedef struct Counter {
    _Atomic uint64_t last;
    atomic_bool covers_rows;    /* `last` has been raised to the column's greatest value */
    pthread_mutex_t store_lock; /* guards `stored` */
    uint64_t stored;
} Counter;

/* It lasts while the caller has any lock on the table. NULL if the table is gone. */
Counter *local_counter(LocalCatalog *catalog, const LocalTable *table);

/* Makes committed changes visible, all at once. `reshaped` says for each whether its DuckDB table
 * was made or altered. */
void local_publish(LocalCatalog *catalog, const LocalChange *changes, const bool *reshaped,
                   size_t count);
