/* The methods of an IcebergTable that give a scan its files. */
#pragma once

#include "table/iceberg/table.h"

/* The hidden columns that a table of this version has, but for those whose names it has taken. */
Fields iceberg_hidden_columns(Arena *arena, int format_version, const Fields *columns);

bool iceberg_list_splits(const Table *base, Arena *arena, const TableRequest *request,
                         const Partition *partitions, size_t count, SplitList *list, Error *error);
bool iceberg_load_deletes(const Table *base, Arena *arena, const Split *split, Deletes *deletes,
                          Error *error);
Bounds iceberg_split_bounds(const Table *base, const Split *split, size_t column);
bool iceberg_split_may_match(const Table *base, Arena *arena, const Split *split,
                             const Predicate *predicate);
