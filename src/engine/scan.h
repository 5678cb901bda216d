/* Lake tables as FROM items of DuckDB's SQL: prunes partitions and files, tells the optimiser what
 * to expect, and reads the rest in parallel. Call these on the session's thread. */
#pragma once

#include "catalog/session.h"
#include "plan/plan.h"
#include "table/table.h"

typedef struct Scan Scan;

typedef struct ScanOptions {
    /* A SOURCE_LAKE after plan_prune: its table, needed columns, filters and limit. */
    const Source *source;
    /* Each of its filters in DuckDB's SQL, or NULL for one that cannot run alone. Those that read
     * only partition columns are run as SELECT ... FROM <item> AS <alias> WHERE <sql>. */
    const char *const *filter_sql;
    const char *alias;
    bool joined;    /* the statement reads other tables too, so that statistics matter */
    bool explained; /* list everything now, so that the figures are whole */
} ScanOptions;

/* May run SQL on the session's connection. The scan lasts as long as the arena, which must not end
 * while a statement that reads it runs. */
Scan *scan_plan(Session *session, Arena *arena, const ScanOptions *options, Error *error);

/* The FROM item, such as "tarn_scan(7)", to be followed by the alias. It has a column c<index> for
 * each needed one, and may be read any number of times. It may give rows that fail the filters:
 * the caller applies them all. */
const char *scan_sql(const Scan *scan);

/* After the statement has run: passes on warnings that arose meanwhile. */
void scan_finish(Scan *scan);

/* For EXPLAIN: "Hive c.db.t: 120 rows estimated; partitions 1 kept, 9 skipped; files ...". DuckDB's
 * own plan shows the scan as TARN_SCAN, with the table's name and these same figures. */
const char *scan_describe(Scan *scan, Arena *arena);
/* For EXPLAIN ANALYZE, after the run: "  read 120 rows, 2 files, ...". */
const char *scan_describe_work(Scan *scan, Arena *arena);
