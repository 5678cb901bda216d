#include "base/log.h"

#include <stdio.h>
#include <time.h>

json_t *log_text(const char *text) {
    if (!text) {
        return json_null();
    }
    Buffer valid = {0};
    buffer_append_as_utf8(&valid, slice_of(text));
    json_t *string = json_string(buffer_text(&valid));
    buffer_release(&valid);
    return string;
}

static json_t *present_time(void) {
    struct timespec now;
    struct tm parts;
    char seconds[32];
    timespec_get(&now, TIME_UTC);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    return json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

static int append_piece(const char *piece, size_t size, void *line) {
    buffer_append(line, piece, size);
    return 0;
}

void log_append_line(Buffer *line, json_t *record) {
    json_t *whole = json_pack("{so}", "time", present_time());
    json_object_update_new(whole, record);
    json_dump_callback(whole, append_piece, line, JSON_COMPACT);
    json_decref(whole);
    buffer_append_byte(line, '\n');
}

void log_details(LogLevel level, const char *message, json_t *details) {
    static const char *const level_names[] = {"info", "warning", "error"};
    json_t *record =
        json_pack("{ss so}", "level", level_names[level], "message", log_text(message));
    json_object_update_new(record, details);
    Buffer line = {0};
    log_append_line(&line, record);
    fputs(buffer_text(&line), stderr);
    buffer_release(&line);
}

void log_event(LogLevel level, const char *format, ...) {
    Arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    log_details(level, message, json_object());
    arena_destroy(arena);
}
