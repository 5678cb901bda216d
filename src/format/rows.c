#include "format/rows.h"

typedef struct Rows {
    FormatFile base;
    NestedValues cells;
} Rows;

typedef struct RowsUnit {
    const Rows *rows;
    const FormatRequest *request;
    Builder *builders;
    size_t next_row;
} RowsUnit;

static void *start_rows(Arena *arena, const FormatFile *file, size_t index,
                        const FormatRequest *request, Error *error) {
    (void)index;
    (void)error;
    RowsUnit *unit = arena_new(arena, RowsUnit);
    *unit = (RowsUnit){
        .rows = (const Rows *)file,
        .request = request,
        .builders = builders_create(arena, &file->columns, request->columns, request->column_count),
    };
    return unit;
}

static bool next_rows(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    RowsUnit *unit = state;
    const FormatFile *file = &unit->rows->base;
    *count = MINIMUM((size_t)file->row_count - unit->next_row, (size_t)BATCH_CAPACITY);
    builders_begin(unit->builders, vectors, unit->request->column_count);
    for (size_t row = 0; row < *count; row++) {
        const NestedValue *cells = &unit->rows->cells.items[unit->next_row++ * file->columns.count];
        for (size_t i = 0; i < unit->request->column_count; i++) {
            if (!nested_value_write(&cells[unit->request->columns[i]], &unit->builders[i], row,
                                    error)) {
                return false;
            }
        }
    }
    return true;
}

DataFile rows_as_file(Arena *arena, const char *name, const Fields *columns, NestedValues cells) {
    static const Format format = {
        .name = "rows", .has_footer = true, .start = start_rows, .next = next_rows};
    static const FileLayout layout = {.format = &format};
    Rows *rows = arena_new(arena, Rows);
    *rows = (Rows){
        .base = {.columns = *columns,
                 .unit_count = 1,
                 .row_count = (int64_t)(cells.count / columns->count)},
        .cells = cells,
    };
    return (DataFile){
        .path = name, .layout = &layout, .match = MATCH_BY_POSITION, .opened = &rows->base};
}
