#include "table/hive/ahead.h"

#include "metastore/cache.h"
#include "table/hive/table.h"

#include <string.h>

/* Which partitions are read is not known yet, and a cached listing needs no request. */
void hive_list_ahead(const Table *table, Arena *arena, StorageGuesses *guesses) {
    const HiveTable *hive = strcmp(table->methods->kind, "Hive") == 0 ? hive_table_of(table) : NULL;
    if (hive && hive->location && hive->keys.count == 0 &&
        !meta_cache_is_on(table->context.store->cache)) {
        storage_list_ahead(table->context.files.access, arena, hive->location, guesses);
    }
}
