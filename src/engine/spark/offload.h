/* Where a query runs, by the session's execution_engine, and running it on Spark. Private to
 * engine/. */
#pragma once

#include "catalog/registry.h"
#include "engine/compile.h"

typedef struct Offload {
    const char *sql;    /* Spark's; NULL if the query runs here */
    const char *reason; /* for EXPLAIN; NULL under execution_engine = 'local' */
    const Catalog *catalog;
} Offload;

/* compile_query, and the choice. Under 'spark', it fails for a query that Spark may not or cannot
 * run. */
MUST_USE bool offload_compile(Binder *binder, Query *query, bool explained, Compiled *compiled,
                              Offload *offload, Error *error);

/* Does nothing unless `offload->sql` is set. Under 'auto' it clears that, with a warning, if Spark
 * refuses the plan before running it: the caller then runs the query here. */
MUST_USE bool offload_run(Binder *binder, Offload *offload, const ResultColumns *columns,
                          RowSink *sink, Error *error);

/* If the query converts the rows of an INSERT ... SELECT, chooses where that SELECT runs. Spark's
 * rows are kept in a temporary table, so that Tarn writes and commits them as it does its own. */
MUST_USE bool offload_inserted_rows(Binder *binder, Query *query, Error *error);
