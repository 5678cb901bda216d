#include "base/log.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

void log_event(LogLevel level, const char *format, ...) {
    static const char *const level_names[] = {"info", "warning", "error"};
    Arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);

    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    Buffer *line = buffer_create(arena);
    buffer_printf(line, "%s %s ", stamp, level_names[level]);
    for (const uint8_t *byte = (const uint8_t *)message; *byte; byte++) {
        if (iscntrl(*byte)) {
            buffer_printf(line, "\\x%02X", *byte);
        } else {
            buffer_append_byte(line, *byte);
        }
    }
    fprintf(stderr, "%s\n", buffer_text(line));
    arena_destroy(arena);
}
