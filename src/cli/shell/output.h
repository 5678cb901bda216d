/* Writes a result to standard output as it arrives, in bounded memory. Widths follow the thread's
 * locale, which must be one of UTF-8. */
#pragma once

#include "cli/shell/watch.h"

typedef enum OutputFormat {
    OUTPUT_TABLE,
    OUTPUT_CSV,
    OUTPUT_JSON,
    OUTPUT_VERTICAL,
} OutputFormat;

/* Stops at Ctrl-C or a failed write. If the connection has an error afterwards, the result is cut
 * short, and a table or a JSON array has been left without its end. Returns the rows written. */
uint64_t output_result(MYSQL *connection, MYSQL_RES *result, OutputFormat format, Watch *watch);
