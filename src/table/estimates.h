/* A table's statistics as a plan needs them. Those that cost a call to the metastore are remembered
 * for some minutes, or until the table's parameters change: they decide no answer. */
#pragma once

#include "table/table.h"

/* Sets only the counts of rows, bytes and distinct values. */
MUST_USE bool table_get_estimates(const Table *table, Arena *arena, const bool *needed,
                                  TableStatistics *statistics, Error *error);
