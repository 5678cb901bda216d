/* The server's log: one JSON object a line on standard error, from any thread. A user's text is
 * only ever a string in it, and so cannot forge a line. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>

typedef enum LogLevel {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
} LogLevel;

void log_event(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);
/* With the members of `details`, which it releases. */
void log_details(LogLevel level, const char *message, json_t *details);

/* A JSON string of any bytes; null for NULL. */
json_t *log_text(const char *text);
/* Appends a line of the time and the members of `record`, which it releases. */
void log_append_line(Buffer *line, json_t *record);
