/* The tables that describe an Iceberg table: t$snapshots, t$history, t$refs, t$manifests, t$files
 * and t$partitions. Their columns are those of Iceberg's own metadata tables. */
#pragma once

#include "table/iceberg/table.h"

/* "t" for "t$files". Any other name is returned as it is. */
const char *iceberg_inspected_name(Arena *arena, const char *name);
/* `name` is one that iceberg_inspected_name shortens. ERROR_NO_SUCH_TABLE unless the table is an
 * Iceberg one. */
Table *iceberg_inspect(Arena *arena, const Table *table, const char *name, Error *error);

/* As iceberg_table_as_of, for these tables too. */
Table *iceberg_travel(Arena *arena, const Table *table, Value when, Error *error);
