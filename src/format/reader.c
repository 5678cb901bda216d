/* Matches a table's columns with a file's, and stands between the scan and the format. */
#include "format/reader.h"

#include "format/convert.h"

#include <string.h>

/* Where one of the table's columns comes from. */
typedef struct Match {
    const Conversion *conversion; /* NULL if the file lacks it, or it is not needed */
    size_t file_column;
} Match;

struct FileReader {
    const Format *format;
    const FormatFile *file;
    const char *path;
    const Fields *columns;
    const bool *needed;
    Match *matches;
};

struct UnitReader {
    const FileReader *reader;
    FormatRequest request;
    void *state;            /* NULL if the unit is skipped */
    duckdb_vector *vectors; /* those that the format fills */
    /* For each requested column that is converted, a batch of one vector in the file's type. */
    duckdb_data_chunk *staging;
};

static bool is_unnamed(const Fields *columns) {
    static const char prefix[] = "_col";
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        int64_t number = 0;
        if (!text_starts_with(name, prefix) ||
            !slice_to_integer(slice_of(name + strlen(prefix)), &number)) {
            return false;
        }
    }
    return true;
}

static bool fail_to_fit(const FileReader *reader, size_t column, const char *what, Error *error) {
    Arena *arena = arena_create();
    const Field *field = &reader->columns->items[column];
    Type stored = reader->file->columns.items[reader->matches[column].file_column].type;
    error_set(error, ERROR_FILE_TYPE_MISMATCH,
              "Column '%s' is %s, which cannot hold %s %s that '%s' has for it; change the "
              "column's type or rewrite the file",
              field->name, conversion_type_name(arena, field->type), what,
              conversion_type_name(arena, stored), reader->path);
    arena_destroy(arena);
    return false;
}

static bool match_columns(Arena *arena, FileReader *reader, const DataFile *data, Error *error) {
    const Fields *stored = &reader->file->columns;
    bool by_position = data->match == MATCH_BY_POSITION ||
                       (data->match == MATCH_BY_NAME_UNLESS_UNNAMED && is_unnamed(stored));
    const TimeZone *zone = reader->file->zone ? reader->file->zone : data->layout->zone;
    for (size_t i = 0; i < reader->columns->count; i++) {
        if (!reader->needed[i] || (by_position && i >= stored->count)) {
            continue;
        }
        const Field *wanted = &reader->columns->items[i];
        const Field *found = by_position ? &stored->items[i] : fields_find(stored, wanted->name);
        if (!found || found->type.kind == TYPE_NULL) {
            continue;
        }
        reader->matches[i] = (Match){
            .conversion =
                conversion_plan(arena, found->type, wanted->type, zone ? zone : time_zone_utc()),
            .file_column = (size_t)(found - stored->items),
        };
        if (!reader->matches[i].conversion) {
            return fail_to_fit(reader, i, "the", error);
        }
    }
    return true;
}

FileReader *reader_open(Arena *arena, const FormatContext *context, const DataFile *file,
                        const Fields *columns, const bool *needed, Error *error) {
    static const FormatFile empty = {0};
    StorageFile *opened = storage_open(context->access, arena, file->path, error);
    if (!opened) {
        return NULL;
    }
    const Format *format = file->layout->format;
    FileReader *reader = arena_new(arena, FileReader);
    *reader = (FileReader){
        .format = format,
        .file = storage_file_size(opened) == 0
                    ? &empty
                    : format->open(arena, context, file->layout, opened, error),
        .path = storage_file_path(opened),
        .columns = columns,
        .needed = needed,
        .matches = arena_array(arena, Match, columns->count),
    };
    return reader->file && match_columns(arena, reader, file, error) ? reader : NULL;
}

size_t reader_unit_count(const FileReader *reader) {
    return reader->file->unit_count;
}

int64_t reader_row_count(const FileReader *reader) {
    return reader->file->row_count;
}

Bounds reader_bounds(const FileReader *reader, size_t column) {
    const Match *match = &reader->matches[column];
    if (!match->conversion) {
        return (Bounds){.only_nulls = reader->needed[column]};
    }
    if (!reader->format->bounds || !conversion_keeps_values(match->conversion)) {
        return (Bounds){0};
    }
    return reader->format->bounds(reader->file, match->file_column);
}

static const Predicate *leaf_for_file(void *context, Arena *arena, const Predicate *leaf) {
    const UnitReader *unit = context;
    bool is_requested = false;
    for (size_t i = 0; i < unit->request.column_count; i++) {
        is_requested = is_requested || unit->request.columns[i] == leaf->column;
    }
    const Match *match = &unit->reader->matches[leaf->column];
    if (is_requested && !match->conversion) {
        return leaf->kind == PREDICATE_IS_NULL ? NULL : predicate_never();
    }
    return is_requested
               ? conversion_leaf_for_file(match->conversion, arena, leaf, match->file_column)
               : NULL;
}

static void destroy_staging(void *object) {
    duckdb_destroy_data_chunk(object);
}

static void create_staging(Arena *arena, Type type, duckdb_data_chunk *staging) {
    duckdb_logical_type form = db_logical_type(type);
    *staging = duckdb_create_data_chunk(&form, 1);
    duckdb_destroy_logical_type(&form);
    arena_defer(arena, destroy_staging, (void *)staging);
}

static const Match *match_of(const UnitReader *unit, size_t place) {
    return &unit->reader->matches[unit->request.columns[place]];
}

/* A filter is in the column's type, so the format sees it only if the file has that very type. */
static bool start_format(Arena *arena, UnitReader *unit, size_t index, FormatRequest *inner,
                         Error *error) {
    const FormatRequest *request = &unit->request;
    const FileReader *reader = unit->reader;
    size_t *columns = arena_array(arena, size_t, request->column_count);
    inner->columns = columns;
    inner->filters = arena_array(arena, const DbFilter *, request->column_count);
    for (size_t i = 0; i < request->column_count; i++) {
        const Match *match = match_of(unit, i);
        if (!match->conversion) {
            continue;
        }
        if (conversion_is_needless(match->conversion)) {
            inner->filters[inner->column_count] = request->filters[i];
        } else {
            create_staging(arena, reader->file->columns.items[match->file_column].type,
                           &unit->staging[i]);
        }
        columns[inner->column_count++] = match->file_column;
    }
    unit->state = reader->format->start(arena, reader->file, index, inner, error);
    for (size_t i = 0, place = 0; i < request->column_count; i++) {
        if (match_of(unit, i)->conversion && !unit->staging[i]) {
            request->filters[i] = inner->filters[place];
        }
        place += match_of(unit, i)->conversion != NULL;
    }
    return unit->state != NULL;
}

UnitReader *reader_start(Arena *arena, const FileReader *reader, size_t unit,
                         const FormatRequest *request, Error *error) {
    UnitReader *started = arena_new(arena, UnitReader);
    *started = (UnitReader){
        .reader = reader,
        .request = *request,
        .vectors = arena_array(arena, duckdb_vector, request->column_count),
        .staging = arena_array(arena, duckdb_data_chunk, request->column_count),
    };
    FormatRequest *inner = arena_new(arena, FormatRequest);
    inner->predicate = predicate_rewrite(arena, request->predicate, leaf_for_file, started);
    if (inner->predicate == predicate_never()) {
        return started;
    }
    return start_format(arena, started, unit, inner, error) ? started : NULL;
}

static bool complete_column(UnitReader *unit, size_t place, duckdb_vector vector, size_t count,
                            Error *error) {
    const Conversion *conversion = match_of(unit, place)->conversion;
    duckdb_data_chunk staging = unit->staging[place];
    if (!conversion) {
        db_vector_set_constant(vector, NULL, count);
    }
    if (!staging) {
        return true;
    }
    duckdb_data_chunk_set_size(staging, count);
    return conversion_apply(conversion, duckdb_data_chunk_get_vector(staging, 0), vector, count) ||
           fail_to_fit(unit->reader, unit->request.columns[place], "every value of the", error);
}

bool reader_next(UnitReader *unit, const duckdb_vector *vectors, size_t *count, Error *error) {
    *count = 0;
    if (!unit->state) {
        return true;
    }
    for (size_t i = 0, place = 0; i < unit->request.column_count; i++) {
        if (unit->staging[i]) {
            duckdb_data_chunk_reset(unit->staging[i]);
            unit->vectors[place++] = duckdb_data_chunk_get_vector(unit->staging[i], 0);
        } else if (match_of(unit, i)->conversion) {
            unit->vectors[place++] = vectors[i];
        }
    }
    bool ok = unit->reader->format->next(unit->state, unit->vectors, count, error);
    for (size_t i = 0; ok && *count > 0 && i < unit->request.column_count; i++) {
        ok = complete_column(unit, i, vectors[i], *count, error);
    }
    return ok;
}
