/* What INSERT, UPDATE and DELETE need from the catalog. */
#pragma once

#include "catalog/local/table.h"
#include "catalog/session.h"

/* Call this after binding and before the first SQL that changes the table: it opens the DuckDB
 * transaction and keeps DDL away until that ends. A failure before it leaves the client's
 * transaction as it was; one after it rolls back. `removes`: rows or key values may go. */
MUST_USE bool local_begin_write(Session *session, const LocalTable *table, bool removes,
                                Error *error);

/* Appends SQL, in the column's form, for what the AUTO_INCREMENT column gets when it is given
 * `value`: the next number in place of NULL or 0; otherwise the value, which the counter then
 * stays above. For UPDATE, `generates` is false. It must be evaluated once a row, after
 * local_begin_write. The dispatcher then sets LAST_INSERT_ID() and the Outcome's. */
void local_append_auto_increment(Buffer *sql, const Session *session, const LocalTable *table,
                                 const char *value, bool generates);

/* The number that the next row would get. */
MUST_USE bool local_next_auto_increment(Session *session, const LocalTable *table, uint64_t *next,
                                        Error *error);

/* Gives DuckDB the function that local_append_auto_increment calls. */
MUST_USE bool local_register_functions(Instance *instance, DbConnection *connection, Error *error);
