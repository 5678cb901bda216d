/* A source of rows that DuckDB reads as the table function tarn_scan. */
#pragma once

#include "db/bridge/vector.h"

typedef struct DbScanColumn {
    const char *name;
    duckdb_logical_type type;
    uint64_t distinct_count; /* an estimate, or 0 */
    /* DuckDB answers queries from these three, so they must be certain. */
    duckdb_value least; /* both or neither */
    duckdb_value greatest;
    bool no_nulls;
} DbScanColumn;

/* What one run of a scan wants. It lasts until the run ends. */
typedef struct DbScanRequest {
    const size_t *columns; /* indexes into the source's; there may be none */
    size_t column_count;
    const DbFilter *const *filters; /* for each of those, or NULL */
} DbScanRequest;

typedef struct DbScanBatch {
    size_t count;  /* may be 0 */
    bool finished; /* this thread has nothing more to do */
    /* Gives rows their order. A thread takes the next number when it takes new work. */
    uint64_t sequence;
    /* For each requested column, NULL if its filter has been applied. All are left if NULL. */
    const DbFilter *const *filters_left;
    /* Unless NULL, only these rows count. */
    const uint32_t *selection;
    size_t selected_count;
} DbScanBatch;

typedef struct DbScan DbScan;

/* DuckDB calls these on any of its threads, and may make several runs at once. */
typedef struct DbScanMethods {
    void *(*begin_run)(DbScan *scan, const DbScanRequest *request);
    void (*end_run)(void *run);
    void *(*begin_thread)(void *run);
    /* May come after end_run. */
    void (*end_thread)(void *thread);
    /* Fills a vector for each requested column. */
    bool (*next)(void *thread, const duckdb_vector *vectors, DbScanBatch *batch, Error *error);
    /* Optional. From 0 to 1, on any thread, without waiting. */
    double (*progress)(const void *run);
} DbScanMethods;

struct DbScan {
    const DbScanMethods *methods;
    const DbScanColumn *columns;
    size_t column_count;
    uint64_t row_estimate;
    bool row_estimate_is_bound; /* there are certainly no more */
    size_t thread_limit;
    const char *table; /* these two are for EXPLAIN */
    const char *figures;
};
