/* The server's log: one line an event on standard error, from any thread.
 * Control characters are escaped, so that a user's text cannot forge a line. */
#pragma once

#include "base/common.h"

typedef enum LogLevel {
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
} LogLevel;

void log_event(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);
