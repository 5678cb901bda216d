/* Reads a whole file on one thread, as a delete file is read. */
#include "format/match.h"

typedef struct WholeFile {
    const FormatContext *context;
    const FileReader *reader;
    FormatRequest request;
    duckdb_data_chunk batch;
    duckdb_vector *vectors;
    BatchVisitor visit;
    void *visit_context;
} WholeFile;

static bool read_unit(Arena *arena, WholeFile *whole, size_t index, Error *error) {
    UnitReader *unit = reader_start(arena, whole->reader, index, &whole->request, error);
    for (size_t count = 1; unit && count > 0;) {
        duckdb_data_chunk_reset(whole->batch);
        if (!cancel_check(storage_cancel(whole->context->access), error) ||
            !reader_next(unit, whole->vectors, &count, error)) {
            return false;
        }
        duckdb_data_chunk_set_size(whole->batch, count);
        if (count > 0 && !whole->visit(whole->visit_context, whole->vectors, count, error)) {
            return false;
        }
    }
    return unit != NULL;
}

/* A delete file that lacked a column would otherwise delete the rows where that is NULL. */
static bool has_all_columns(const FileReader *reader, const Fields *columns, Error *error) {
    for (size_t i = 0; i < columns->count; i++) {
        if (!field_find(reader->finder, &reader->file->columns, &columns->items[i])) {
            return fail(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': it lacks the column '%s'",
                        reader->path, columns->items[i].name);
        }
    }
    return true;
}

bool reader_read_all(const FormatContext *context, const DataFile *file, const Fields *columns,
                     BatchVisitor visit, void *visit_context, Error *error) {
    Arena *arena = arena_create();
    bool *needed = arena_array(arena, bool, columns->count);
    size_t *indexes = arena_array(arena, size_t, columns->count);
    WholeFile whole = {
        .context = context,
        .request = {.columns = indexes,
                    .column_count = columns->count,
                    .filters = arena_array(arena, const DbFilter *, columns->count)},
        .batch = batch_create(arena, columns->items, columns->count),
        .vectors = arena_array(arena, duckdb_vector, columns->count),
        .visit = visit,
        .visit_context = visit_context,
    };
    for (size_t i = 0; i < columns->count; i++) {
        needed[i] = true;
        indexes[i] = i;
        whole.vectors[i] = duckdb_data_chunk_get_vector(whole.batch, i);
    }
    whole.reader = reader_open(arena, context, file, columns, needed, error);
    bool ok = whole.reader && has_all_columns(whole.reader, columns, error);
    Arena *unit_arena = arena_create_child(arena);
    for (size_t i = 0; ok && i < reader_unit_count(whole.reader); i++) {
        arena_reset(unit_arena);
        ok = read_unit(unit_arena, &whole, i, error);
    }
    arena_destroy(arena);
    return ok;
}
