/* Spark's csv data source. A bad number is NULL, as in its PERMISSIVE mode. Where Spark would
 * guess, at a stray quote or a loosely written time, this fails rather than guess otherwise. */
#include "format/builder.h"
#include "format/text/lines.h"
#include "format/text/scalar.h"
#include "format/text/text.h"

#include <ctype.h>

typedef struct CsvFile {
    LineFile lines;
    ScalarRules rules;
    Slice separator;
    Slice null_text;
    char quote;
    char escape;
} CsvFile;

typedef struct CsvUnit {
    const CsvFile *file;
    const FormatRequest *request;
    LineReader *lines;
    Builder *builders;
    Slice *cells; /* one for each of the file's columns */
    Arena *scratch;
} CsvUnit;

static Slice option(const FileLayout *layout, const char *key, const char *otherwise) {
    const char *text = properties_get(&layout->options, key);
    return slice_of(text ? text : otherwise);
}

/* Spark's header is the first line that is not blank. */
static bool check_header(const CsvFile *file, Error *error) {
    char first = 0;
    return file->lines.header_count == 0 || file->lines.codec != CODEC_NONE ||
           (storage_read(file->lines.storage, 0, &first, 1, error) &&
            ((first != '\n' && first != '\r') ||
             storage_fail_damaged(file->lines.storage, error, "a blank line precedes its header")));
}

static FormatFile *open_file(Arena *arena, const FormatContext *context, const FileLayout *layout,
                             StorageFile *storage, Error *error) {
    CsvFile *file = arena_new(arena, CsvFile);
    file->separator = option(layout, "sep", ",");
    file->null_text = option(layout, "nullvalue", "");
    file->quote = option(layout, "quote", "\"").data[0];
    file->escape = option(layout, "escape", "\\").data[0];
    bool opened = scalar_rules_read(arena, layout, storage, &file->rules, error) &&
                  line_file_open(arena, context, layout, storage, &file->lines, error) &&
                  check_header(file, error);
    return opened ? &file->lines.base : NULL;
}

static void *start_unit(Arena *arena, const FormatFile *base, size_t index,
                        const FormatRequest *request, Error *error) {
    const CsvFile *file = (const CsvFile *)base;
    CsvUnit *unit = arena_new(arena, CsvUnit);
    *unit = (CsvUnit){
        .file = file,
        .request = request,
        .lines = line_reader_start(arena, &file->lines, index, error),
        .builders = builders_create(arena, &base->columns, request->columns, request->column_count),
        .cells = arena_array(arena, Slice, base->columns.count),
        .scratch = arena_create_child(arena),
    };
    return unit->lines ? unit : NULL;
}

/* Takes a quoted cell off the line, up to its closing quote. */
static bool take_quoted(const CsvUnit *unit, Slice *line, Slice *cell) {
    const CsvFile *file = unit->file;
    char *text = arena_allocate(unit->scratch, line->length, 1);
    *cell = (Slice){text, 0};
    for (size_t i = 1; i < line->length; i++) {
        char byte = line->data[i];
        if (byte == file->escape && i + 1 < line->length &&
            (line->data[i + 1] == file->quote || line->data[i + 1] == file->escape)) {
            byte = line->data[++i];
        } else if (byte == file->quote) {
            *line = (Slice){line->data + i + 1, line->length - i - 1};
            return true;
        }
        text[cell->length++] = byte;
    }
    return false;
}

static bool split(const CsvUnit *unit, Slice line) {
    Slice separator = unit->file->separator;
    for (size_t i = 0; i < unit->file->lines.base.columns.count; i++) {
        unit->cells[i] = (Slice){0};
        if (!line.data) {
            continue;
        }
        bool quoted = line.length > 0 && line.data[0] == unit->file->quote;
        if (quoted && !take_quoted(unit, &line, &unit->cells[i])) {
            return false;
        }
        const char *end = memmem(line.data, line.length, separator.data, separator.length);
        size_t length = end ? (size_t)(end - line.data) : line.length;
        if (quoted && length > 0) {
            return false;
        }
        if (!quoted && length > 0) {
            unit->cells[i] = (Slice){line.data, length};
        }
        line = end ? (Slice){end + separator.length, line.length - length - separator.length}
                   : (Slice){0};
    }
    return true;
}

/* False where Spark might find a value that these rules do not. */
static bool parse(const CsvUnit *unit, const Type *type, Slice cell, Value *value) {
    if (!cell.data || slice_equals(cell, unit->file->null_text) ||
        (type_is_integer(*type) && memchr(cell.data, '.', cell.length))) {
        return true;
    }
    if (type_is_floating(*type) && (slice_is(cell, "Inf") || slice_is(cell, "-Inf"))) {
        cell = slice_of(cell.data[0] == '-' ? "-Infinity" : "Infinity");
    }
    scalar_parse(unit->scratch, &unit->file->rules, type, cell, value);
    bool has_digit = false;
    for (size_t i = 0; value->kind == VALUE_NULL && i < cell.length; i++) {
        has_digit = has_digit || isdigit((uint8_t)cell.data[i]);
    }
    bool is_grouped = type->kind == TYPE_DECIMAL && memchr(cell.data, ',', cell.length);
    return !has_digit || !(type_is_temporal(*type) || is_grouped);
}

static bool decode_line(const CsvUnit *unit, size_t row, Slice line, Error *error) {
    const LineFile *file = &unit->file->lines;
    if (!split(unit, line)) {
        return storage_fail_damaged(file->storage, error,
                                    "a quoted value does not end at its closing quote; check the "
                                    "options escape and multiLine");
    }
    for (size_t i = 0; i < unit->request->column_count; i++) {
        const Field *field = &file->base.columns.items[unit->request->columns[i]];
        Value value = {0};
        if (type_is_nested(field->type) ||
            !parse(unit, &field->type, unit->cells[unit->request->columns[i]], &value)) {
            return storage_fail_damaged(file->storage, error,
                                        "column '%s' has a value that is not in its type's usual "
                                        "form",
                                        field->name);
        }
        builder_set(&unit->builders[i], row, &value);
    }
    return true;
}

static bool next_batch(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    CsvUnit *unit = state;
    arena_reset(unit->scratch);
    builders_begin(unit->builders, vectors, unit->request->column_count);
    LineBatch batch = {.count = 1};
    for (*count = 0; *count == 0 && batch.count > 0;) {
        if (!line_reader_next(unit->lines, &batch, error)) {
            return false;
        }
        for (size_t i = 0; i < batch.count; i++) {
            if (slice_trim(batch.lines[i]).length > 0 &&
                !decode_line(unit, (*count)++, batch.lines[i], error)) {
                return false;
            }
        }
    }
    return true;
}

const Format spark_csv_format = {
    .name = "CSV",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};
