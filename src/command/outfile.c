/* SELECT ... INTO OUTFILE, in the form that LOAD DATA reads back with the same clauses. */
#include "catalog/locations.h"
#include "command/files.h"
#include "engine/engine.h"
#include "format/text/charset.h"
#include "format/text/records.h"

enum {
    WRITE_SIZE = 1 << 20
};

typedef struct Outfile {
    RowSink sink;
    Command *command;
    const TextLayout *layout;
    const char *encoding;
    StorageWriter *output;
    size_t width;
    Buffer *lines;
    Buffer *scratch;
} Outfile;

static bool begin(RowSink *sink, const ResultColumns *columns, Error *error) {
    (void)error;
    ((Outfile *)sink)->width = columns->count;
    return true;
}

static bool starts(Slice text, char byte) {
    return text.length > 0 && text.data[0] == byte;
}

static bool append_text(Outfile *file, Slice text, bool quoted, Error *error) {
    const TextLayout *layout = file->layout;
    bool escapes = layout->escape.length > 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        bool breaks = !quoted && (starts(layout->field_terminator, byte) ||
                                  starts(layout->line_terminator, byte) || byte == '\r' ||
                                  byte == '\n' || starts(layout->enclosure, byte));
        bool is_quote = quoted && starts(layout->enclosure, byte);
        if (breaks && !escapes) {
            return fail(error, ERROR_INCORRECT_VALUE,
                        "A value holds a terminator, which would break its line; give ENCLOSED BY "
                        "or ESCAPED BY");
        }
        if (breaks || is_quote || (escapes && (byte == 0 || starts(layout->escape, byte)))) {
            buffer_append_slice(file->lines, escapes ? layout->escape : layout->enclosure);
            byte = (char)(byte == 0 ? '0' : byte);
        }
        buffer_append_byte(file->lines, (uint8_t)byte);
    }
    return true;
}

static bool append_field(Outfile *file, Value value, Error *error) {
    const TextLayout *layout = file->layout;
    if (value.kind == VALUE_NULL) {
        buffer_append_slice(file->lines, layout->escape);
        buffer_append_text(file->lines, layout->escape.length > 0 ? "N" : "NULL");
        return true;
    }
    bool is_string = value.kind >= VALUE_DATE;
    bool quoted = layout->enclosure.length > 0 && (is_string || !layout->optionally_enclosed);
    file->scratch->length = 0;
    value_append_text(file->scratch, value, file->command->session->settings.time_zone);
    buffer_append(file->lines, layout->enclosure.data, quoted);
    bool appended = append_text(file, buffer_slice(file->scratch), quoted, error);
    buffer_append(file->lines, layout->enclosure.data, quoted);
    return appended;
}

static bool flush(Outfile *file, Error *error) {
    file->scratch->length = 0;
    Slice lines = buffer_slice(file->lines);
    file->lines->length = 0;
    return (!file->encoding || charset_encode(file->encoding, lines, file->scratch, error)) &&
           storage_write(file->output, file->encoding ? buffer_slice(file->scratch) : lines, error);
}

static bool add_row(RowSink *sink, const Value *values, Error *error) {
    Outfile *file = (Outfile *)sink;
    const TextLayout *layout = file->layout;
    buffer_append_slice(file->lines, layout->line_start);
    for (size_t i = 0; i < file->width; i++) {
        if (!append_field(file, values[i], error)) {
            return false;
        }
        buffer_append_slice(file->lines, i + 1 < file->width ? layout->field_terminator
                                                             : layout->line_terminator);
    }
    file->command->outcome.affected_rows++;
    return file->lines->length < WRITE_SIZE || flush(file, error);
}

bool command_select_outfile(Command *command, Error *error) {
    const OutfileStatement *statement = command->statement->outfile;
    Arena *arena = command->arena;
    Outfile file = {.sink = {.begin = begin, .row = add_row},
                    .command = command,
                    .layout = &statement->layout,
                    .lines = buffer_create(arena),
                    .scratch = buffer_create(arena)};
    if (file.layout->field_terminator.length == 0 && file.layout->enclosure.length == 0) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support fixed-width rows");
    }
    Binder *binder = binder_create(command->session, arena, command->parameters);
    Query *query = bind_query(binder, statement->query, error);
    StorageAccess *access = locations_access(command->session, arena);
    StorageEntry existing = {0};
    if (!query || !record_encoding(file.layout->character_set, &file.encoding, error) ||
        !storage_stat(access, arena, statement->path, &existing, error)) {
        return false;
    }
    if (existing.kind != ENTRY_MISSING) {
        return fail(error, ERROR_FILE_EXISTS, "File '%s' already exists", statement->path);
    }
    /* Its own arena, so that a failure has removed the file before the client hears of it. */
    Arena *writing = arena_create();
    file.output = storage_create_file(access, writing, statement->path, error);
    bool written = file.output && engine_run(binder, query, &file.sink, error) &&
                   flush(&file, error) && storage_finish(file.output, error);
    arena_destroy(writing);
    return written;
}
