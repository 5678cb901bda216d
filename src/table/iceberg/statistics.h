/* The methods of an IcebergTable that give its statistics. */
#pragma once

#include "table/iceberg/table.h"

bool iceberg_get_statistics(const Table *base, Arena *arena, const bool *needed,
                            TableStatistics *statistics, Error *error);
bool iceberg_measure_columns(const Table *base, Arena *arena, TableStatistics *statistics,
                             Error *error);
