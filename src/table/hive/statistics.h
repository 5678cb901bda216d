/* The statistics that Hive and Spark keep in a metastore. Any of them may be stale. */
#pragma once

#include "table/hive/table.h"

MUST_USE bool hive_get_statistics(const Table *table, Arena *arena, const bool *needed,
                                  TableStatistics *statistics, Error *error);

/* Removes from a table's or partition's parameters what a write makes untrue, and returns whether
 * an engine might have relied on it: Hive answers COUNT(*) from statistics that are marked
 * accurate. */
bool hive_forget_statistics(Properties *parameters);

/* Hive's basic statistics of a table or a partition; -1 where unknown. */
typedef struct HiveFigures {
    int64_t row_count;
    int64_t file_count;
    int64_t byte_count;
} HiveFigures;

HiveFigures hive_stated_figures(const Properties *parameters);
/* With a row count, they are marked as accurate. */
void hive_state_figures(Arena *arena, Properties *parameters, HiveFigures figures);
