#include "db/failure.h"

#include "base/log.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARK "[tarn:"

DbErrorText db_error_text(const Error *error) {
    DbErrorText result;
    snprintf(result.text, sizeof result.text, MARK "%d] %s", (int)error->code, error->message);
    return result;
}

/* DuckDB opens a message with the exception's kind: "Invalid Input Error: ". */
static const char *without_kind(const char *message) {
    static const char kind_end[] = "Error: ";
    const char *found = strstr(message, kind_end);
    return found ? found + strlen(kind_end) : message;
}

/* Only a mark at the very start counts, since the rest may quote a user's text. */
static bool read_own_error(const char *message, Error *error) {
    if (!text_starts_with(message, MARK)) {
        return false;
    }
    char *end = NULL;
    long code = strtol(message + strlen(MARK), &end, 10);
    if (!text_starts_with(end, "] ")) {
        return false;
    }
    error_set(error, (ErrorCode)code, "%s", end + 2);
    return true;
}

/* DuckDB has one error type for all constraints and one for all failed commits, so these few
 * are told apart by their opening words. */
static const struct {
    duckdb_error_type type;
    const char *opening;
    ErrorCode code;
} known_failures[] = {
    {DUCKDB_ERROR_CONSTRAINT, "NOT NULL", ERROR_NULL_IN_NOT_NULL},
    {DUCKDB_ERROR_CONSTRAINT, "", ERROR_DUPLICATE_ENTRY},
    {DUCKDB_ERROR_TRANSACTION, "Failed to commit: Could not write", ERROR_IO},
    {DUCKDB_ERROR_TRANSACTION, "", ERROR_CONFLICT},
    {DUCKDB_ERROR_INVALID_INPUT, "More than one row returned", ERROR_SUBQUERY_ROWS},
    {DUCKDB_ERROR_OUT_OF_RANGE, "", ERROR_OUT_OF_RANGE},
    {DUCKDB_ERROR_DECIMAL, "", ERROR_OUT_OF_RANGE},
    {DUCKDB_ERROR_CONVERSION, "", ERROR_OUT_OF_RANGE},
    {DUCKDB_ERROR_DIVIDE_BY_ZERO, "", ERROR_DIVISION_BY_ZERO},
    {DUCKDB_ERROR_INTERRUPT, "", ERROR_INTERRUPTED},
    {DUCKDB_ERROR_NOT_IMPLEMENTED, "", ERROR_NOT_SUPPORTED},
    {DUCKDB_ERROR_PARSER, "Max expression depth", ERROR_TOO_DEEP},
    {DUCKDB_ERROR_BINDER, "Max expression depth", ERROR_TOO_DEEP},
    {DUCKDB_ERROR_OUT_OF_MEMORY, "", ERROR_OUT_OF_MEMORY},
    {DUCKDB_ERROR_IO, "", ERROR_IO},
};

static ErrorCode code_of(duckdb_error_type type, const char *message) {
    for (size_t i = 0; i < COUNT_OF(known_failures); i++) {
        if (known_failures[i].type == type &&
            text_starts_with(message, known_failures[i].opening)) {
            return known_failures[i].code;
        }
    }
    return ERROR_INTERNAL;
}

bool db_fail(Error *error, duckdb_error_type type, const char *message) {
    const char *cause = without_kind(message);
    if (read_own_error(cause, error)) {
        return false;
    }
    ErrorCode code = code_of(type, cause);
    /* After the first line come DuckDB's settings and the emitted SQL, of no use to a user. */
    int length = (int)strcspn(cause, "\n");
    if (type == DUCKDB_ERROR_FATAL) {
        log_event(LOG_ERROR, "DuckDB stopped: %.2000s", message);
        return fail(error, ERROR_IO,
                    "The local database has stopped, and is being reopened. Connect again, and "
                    "check, as this statement may have been committed. The cause: %.*s",
                    length, cause);
    }
    switch (code) {
    case ERROR_SUBQUERY_ROWS:
        return fail(error, code, "Subquery returns more than 1 row");
    case ERROR_OUT_OF_MEMORY:
        if (strstr(cause, "max_temp_directory_size")) {
            return fail(error, ERROR_DISK_FULL,
                        "Running queries have spilled all that the server's --spill-limit allows");
        }
        return fail(error, code, "Out of memory: %.*s. Raise the server's --memory-limit", length,
                    cause);
    case ERROR_INTERNAL:
        log_event(LOG_ERROR, "DuckDB failed: %.2000s", message);
        return fail(error, code, "The execution engine failed: %.*s", length, cause);
    default:
        return fail(error, code, "%.*s", length, cause);
    }
}
