/* From a bound query to SQL that DuckDB can run. Private to engine/. */
#pragma once

#include "engine/scan.h"
#include "plan/bind.h"

typedef struct Compiled {
    const char *sql;
    Sources tables; /* the local and lake tables that it reads */
    VECTOR(Scan *) scans;
} Compiled;

/* Prunes the query, and plans a scan for each lake table. With `explained`, the scans' figures are
 * whole. */
MUST_USE bool compile_query(Binder *binder, Query *query, bool explained, Compiled *compiled,
                            Error *error);
/* For a SELECT of one local table whose few conditions each equate a column with a constant: SQL
 * that is the same for any constants, so that DuckDB parses it once. NULL for any other query. */
const char *compile_lookup(Binder *binder, Query *query, DbParameters *parameters);
/* After the SQL has run. */
void compiled_finish(const Compiled *compiled);

/* Whether the query is rows of constants, and nothing else. */
bool query_is_constant(const Query *query);
