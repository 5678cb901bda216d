/* Joins the parts: lines, split into cells, decoded into the requested columns. */
#include "format/text/text.h"

#include "format/text/cell.h"
#include "format/text/lines.h"
#include "format/text/split.h"

typedef struct TextFile {
    LineFile lines;
    TextDialect dialect;
    ScalarRules rules;
} TextFile;

typedef struct TextUnit {
    const TextFile *file;
    const FormatRequest *request;
    LineReader *lines;
    Builder *builders;
    Splitter splitter;
    CellDecoder decoder;
    /* Whether one check of a batch's UTF-8 is of use, and holds for each cell. */
    bool checks_whole_batch;
} TextUnit;

static TextSerde serde_of(const Format *format) {
    if (format == &open_csv_format) {
        return SERDE_OPEN_CSV;
    }
    return format == &multi_delimit_format ? SERDE_MULTI_DELIMIT : SERDE_LAZY_SIMPLE;
}

static void refuse_nested_columns(Arena *arena, Fields *columns) {
    *columns = fields_copy(arena, columns);
    for (size_t i = 0; i < columns->count; i++) {
        if (type_is_nested(columns->items[i].type)) {
            columns->items[i].type = (Type){.kind = TYPE_UNSUPPORTED, .name = "OpenCSV string"};
        }
    }
}

static FormatFile *open_file(Arena *arena, const FormatContext *context, const FileLayout *layout,
                             StorageFile *storage, Error *error) {
    const Properties *options = &layout->options;
    TextFile *file = arena_new(arena, TextFile);
    file->rules = (ScalarRules){
        .has_short_booleans =
            scalar_flag(options, "hive.lazysimple.extended_boolean_literal", false),
        .is_binary_base64 =
            scalar_flag(options, "hive.serialization.decode.binary.as.base64", true),
    };
    if (!text_dialect_read(arena, serde_of(layout->format), options, &file->dialect, error)) {
        error_prefix(error, "Cannot read '%s'", storage_file_path(storage));
        return NULL;
    }
    if (!scalar_rules_read(arena, layout, storage, &file->rules, error) ||
        !line_file_open(arena, context, layout, storage, &file->lines, error)) {
        return NULL;
    }
    if (file->dialect.serde == SERDE_OPEN_CSV) {
        refuse_nested_columns(arena, &file->lines.base.columns);
    }
    return &file->lines.base;
}

/* A separator past ASCII can cut a character in two. */
static bool keeps_characters_whole(const TextDialect *dialect) {
    return dialect->serde == SERDE_LAZY_SIMPLE ? (uint8_t)dialect->separators[0] <= INT8_MAX
                                               : utf8_is_valid(dialect->delimiter);
}

static void *start_unit(Arena *arena, const FormatFile *base, size_t index,
                        const FormatRequest *request, Error *error) {
    const TextFile *file = (const TextFile *)base;
    size_t wanted = 0;
    bool has_strings = false;
    for (size_t i = 0; i < request->column_count; i++) {
        wanted = MAXIMUM(wanted, request->columns[i] + 1);
        has_strings |= base->columns.items[request->columns[i]].type.kind == TYPE_TEXT;
    }
    Arena *scratch = arena_create_child(arena);
    TextUnit *unit = arena_new(arena, TextUnit);
    *unit = (TextUnit){
        .file = file,
        .request = request,
        .lines = line_reader_start(arena, &file->lines, index, error),
        .builders = builders_create(arena, &base->columns, request->columns, request->column_count),
        .splitter =
            {
                .dialect = &file->dialect,
                .cells = arena_array(arena, Slice, wanted),
                .wanted = wanted,
                .takes_rest = file->dialect.last_column_takes_rest && wanted == base->columns.count,
                .scratch = scratch,
            },
        .decoder = {.dialect = &file->dialect, .rules = &file->rules, .scratch = scratch},
        .checks_whole_batch = has_strings && keeps_characters_whole(&file->dialect),
    };
    return unit->lines ? unit : NULL;
}

static bool decode_line(TextUnit *unit, size_t row, Slice line, Error *error) {
    size_t found = splitter_split(&unit->splitter, line);
    for (size_t i = 0; i < unit->request->column_count; i++) {
        size_t column = unit->request->columns[i];
        Slice cell = column < found ? unit->splitter.cells[column] : (Slice){0};
        if (!cell_decode(&unit->decoder, &unit->builders[i], row, cell, 1, error)) {
            return storage_fail_damaged(unit->file->lines.storage, error, "%s", error->message);
        }
    }
    return true;
}

static bool next_batch(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    TextUnit *unit = state;
    LineBatch batch;
    if (!line_reader_next(unit->lines, &batch, error)) {
        return false;
    }
    *count = batch.count;
    if (batch.count == 0 || unit->request->column_count == 0) {
        return true;
    }
    arena_reset(unit->decoder.scratch);
    builders_begin(unit->builders, vectors, unit->request->column_count);
    splitter_begin(&unit->splitter);
    unit->decoder.is_known_utf8 = unit->checks_whole_batch && utf8_is_valid(batch.text);
    for (size_t row = 0; row < batch.count; row++) {
        if (!decode_line(unit, row, batch.lines[row], error)) {
            return false;
        }
    }
    return true;
}

const Format lazy_simple_format = {
    .name = "text",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};

const Format multi_delimit_format = {
    .name = "multi-delimited text",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};

const Format open_csv_format = {
    .name = "OpenCSV",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};
