/* Running one statement of the shell. */
#include "base/cancel.h"
#include "cli/shell/shell.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

bool shell_refresh(Shell *shell, Error *error) {
    TextRows rows = {0};
    if (!link_query(shell->link->main, shell->arena,
                    "SELECT @@sql_mode, @@sql_dialect, CURRENT_CATALOG(), DATABASE()", &rows,
                    error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        shell->splitter.options = parse_options_of(rows.items[i][0]);
        shell->splitter.options.hive = strcmp(rows.items[i][1], "hive") == 0;
        shell->catalog = rows.items[i][2];
        shell->database = rows.items[i][3];
    }
    return true;
}

/* The refresh is a statement itself, and would hide another's warnings from SHOW WARNINGS. */
static bool changes_context(const Shell *shell, Slice text) {
    Lexer lexer = lexer_start((Script){.text = text}, shell->splitter.options);
    Token first = lexer_next(&lexer);
    if (!token_is(&first, "SET")) {
        return shell->interactive && (token_is(&first, "USE") || token_is(&first, "DROP"));
    }
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;
         token = lexer_next(&lexer)) {
        static const char *const words[] = {"sql_mode", "sql_dialect", "mode", "catalog"};
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if (slice_is_word(token.text, words[i])) {
                return true;
            }
        }
    }
    return false;
}

static void report(Shell *shell, uint64_t rows, bool has_result, int64_t micros) {
    MYSQL *connection = shell->link->main;
    printf("%s%" PRIu64 " row%s%s (%.2f s)\n", has_result ? "" : "OK, ", rows, rows == 1 ? "" : "s",
           has_result ? "" : " affected", (double)micros / 1e6);
    Arena *arena = arena_create();
    TextRows warnings = {0};
    if (mysql_warning_count(connection) > 0 &&
        link_query(connection, arena, "SHOW WARNINGS LIMIT 10", &warnings, &(Error){0})) {
        for (size_t i = 0; i < warnings.count; i++) {
            printf("%s %s: %s\n", warnings.items[i][0], warnings.items[i][1], warnings.items[i][2]);
        }
    }
    arena_destroy(arena);
    putchar('\n');
}

bool shell_run(Shell *shell, const Statement *statement, Error *error) {
    MYSQL *connection = shell->link->main;
    int64_t started = clock_monotonic();
    Watch *watch = watch_start(shell->link);
    MYSQL_RES *result = mysql_real_query(connection, statement->text.data, statement->text.length)
                            ? NULL
                            : mysql_use_result(connection);
    bool has_result = result != NULL;
    OutputFormat format = statement->vertical ? OUTPUT_VERTICAL : shell->format;
    uint64_t rows = has_result ? output_result(connection, result, format, watch)
                               : mysql_affected_rows(connection);
    bool written = (fflush(stdout) == 0 && !ferror(stdout)) ||
                   fail(error, ERROR_IO, "Cannot write the result: %m");
    if (!written) {
        /* Else freeing the result would first receive all the rest of it. */
        shutdown(mysql_get_socket(connection), SHUT_RDWR);
    }
    mysql_free_result(result);
    bool interrupted = watch_stop(watch);
    if (!written || mysql_errno(connection) != 0) {
        return written && link_fail(connection, error);
    }
    if (interrupted && (has_result || !shell->interactive)) {
        return fail(error, ERROR_INTERRUPTED, "Interrupted%s",
                    has_result ? "" : ", after the statement had succeeded");
    }
    if (shell->interactive) {
        report(shell, rows, has_result, clock_monotonic() - started);
    }
    return !changes_context(shell, statement->text) || shell_refresh(shell, error);
}
