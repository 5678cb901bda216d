/* Insert-only transactional tables keep each write in a folder named by its write id:
 * delta_<first>_<last>[_<statement>] adds rows, and base_<id> replaces all before it. A compaction
 * rewrites such folders as one, and from Hive 4 appends its own transaction as _v<id>. */
#pragma once

#include "table/hive/table.h"

/* Reduces the entries of a table's or partition's folder to those of the table's snapshot. */
MUST_USE bool hive_keep_committed(const HiveTable *hive, Arena *arena, StorageEntries *entries,
                                  Error *error);
