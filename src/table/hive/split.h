/* From partitions to the files that a scan reads. */
#pragma once

#include "table/hive/table.h"

MUST_USE bool hive_list_splits(const Table *table, Arena *arena, const TableRequest *request,
                               const Partition *partitions, size_t count, SplitList *list,
                               Error *error);
