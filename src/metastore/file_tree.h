/* The metastore of a FILESYSTEM catalog: Iceberg tables laid out as WAREHOUSE/db/table/metadata.
 * It changes nothing. */
#pragma once

#include "metastore/metastore.h"
#include "storage/storage.h"

/* `warehouse` is normalised, and must last as long as the arena. */
Metastore *file_tree_open(Arena *arena, Storage *storage, const char *warehouse);
