/* The statistics that Hive and Spark keep in a metastore. Any of them may be stale. */
#pragma once

#include "table/hive/table.h"

MUST_USE bool hive_get_statistics(const Table *table, Arena *arena, const bool *needed,
                                  TableStatistics *statistics, Error *error);

/* Removes from a table's or partition's parameters what a write makes untrue, and returns whether
 * an engine might have relied on it: Hive answers COUNT(*) from statistics that are marked
 * accurate. */
bool hive_forget_statistics(Properties *parameters);
