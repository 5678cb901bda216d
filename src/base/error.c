#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(Error *error, ErrorCode code, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Drivers decode messages as UTF-8, so cut characters and quoted raw bytes must not pass. */
    size_t length = strlen(message);
    size_t valid = 0;
    while ((valid += utf8_valid_length((Slice){message + valid, length - valid})) < length) {
        message[valid] = '?';
    }
    error->code = code;
    memcpy(error->message, message, length + 1);
}

void error_prefix(Error *error, const char *format, ...) {
    char context[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set(error, error->code, "%s: %s", context, error->message);
}

const char *error_sqlstate(ErrorCode code) {
    switch (code) {
#define X(name, number, state)                                                                     \
    case ERROR_##name:                                                                             \
        return state;
        ERROR_CODES(X)
#undef X
    default:
        return "HY000";
    }
}
