/* MySQL's transactions on top of DuckDB's. DuckDB's begins only when a local table is first used.
 * It has no savepoints and does not survive a failed statement; so a transaction that loses its
 * writes that way refuses all work until the client ends it, and nothing is half committed. */
#pragma once

#include "catalog/local/table.h"
#include "catalog/session.h"

/* Commits the open transaction, if any, and starts another. */
MUST_USE bool transaction_begin(Session *session, Error *error);
/* Now, rather than at the first use of a table. */
MUST_USE bool transaction_take_snapshot(Session *session, Error *error);
/* The transaction is over even if this fails. */
MUST_USE bool transaction_commit(Session *session, Error *error);
void transaction_roll_back(Session *session);
/* Fails if the open or the next transaction is read-only. */
MUST_USE bool transaction_check_writable(const Session *session, Error *error);

/* Before a statement reads or changes the table's rows, under LOCK_READ. */
MUST_USE bool transaction_read(Session *session, const LocalTable *table, Error *error);
MUST_USE bool transaction_write(Session *session, const LocalTable *table, Error *error);

/* Commits under autocommit, undoes what a failure requires, and releases the statement's locks.
 * Returns whether the statement has succeeded after all that. */
MUST_USE bool transaction_end_statement(Session *session, bool succeeded, Error *error);
