/* Runs queries into the files of an Iceberg change. The caller commits or abandons it. */
#pragma once

#include "catalog/session.h"
#include "plan/lake_change.h"
#include "table/iceberg/write/change.h"

/* Once, before any statement runs. */
MUST_USE bool engine_register_partition_function(DbConnection *connection, Error *error);

/* How many of V3's _row_id and _last_updated_sequence_number follow a query's other columns. */
typedef enum Lineage {
    LINEAGE_NEW,
    LINEAGE_OF_UPDATES,
    LINEAGE_KEPT,
} Lineage;

/* Adds data files with the rows of `sql`, a DuckDB SELECT whose o0, o1, ... are the table's columns
 * in their SQL types. `row_count` is raised by how many there were. */
MUST_USE bool engine_write_iceberg(Session *session, IcebergChange *change, const char *sql,
                                   Lineage lineage, uint64_t *row_count, Error *error);
/* Runs a DELETE, UPDATE or MERGE, and counts the rows that it removes, changes or adds. */
MUST_USE bool engine_change_iceberg(Binder *binder, const LakeChange *plan, IcebergChange *change,
                                    uint64_t *row_count, Error *error);
/* Fails, by name, if reading the table's rows and writing them again would change some value. */
MUST_USE bool engine_check_rewritable(const IcebergTarget *target, Error *error);
