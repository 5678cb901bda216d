/* Errors on their way through DuckDB. */
#pragma once

#include "base/error.h"

#include <duckdb.h>

/* What one of Tarn's functions, scans or files gives DuckDB as its error, so that the calls of
 * database.h return that same Error. In emitted SQL: error('[tarn:<number>] <message>'). */
typedef struct DbErrorText {
    char text[ERROR_MESSAGE_SIZE + 16];
} DbErrorText;
DbErrorText db_error_text(const Error *error);

/* Sets the Error that DuckDB's stands for, and returns false. Constraint failures become
 * ERROR_DUPLICATE_ENTRY or ERROR_NULL_IN_NOT_NULL and write conflicts ERROR_CONFLICT; all keep
 * DuckDB's text, with its physical names. */
bool db_fail(Error *error, duckdb_error_type type, const char *message);
