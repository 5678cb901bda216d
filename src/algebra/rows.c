#include "algebra/rows.h"

static bool collect_columns(RowSink *sink, const ResultColumns *columns, Error *error) {
    (void)error;
    ((RowCollector *)sink)->columns = *columns;
    return true;
}

static bool collect_row(RowSink *sink, const Value *values, Error *error) {
    (void)error;
    RowCollector *collector = (RowCollector *)sink;
    Value *row = arena_array(collector->arena, Value, collector->columns.count);
    for (size_t i = 0; i < collector->columns.count; i++) {
        row[i] = value_copy(collector->arena, values[i]);
    }
    vector_push(collector->arena, &collector->rows, row);
    return true;
}

RowCollector *row_collector_create(Arena *arena) {
    RowCollector *collector = arena_new(arena, RowCollector);
    *collector =
        (RowCollector){.sink = {.begin = collect_columns, .row = collect_row}, .arena = arena};
    return collector;
}

bool rows_begin_text(RowSink *sink, Arena *arena, const char *const *names, size_t count,
                     Error *error) {
    ResultColumns *columns = arena_new(arena, ResultColumns);
    for (size_t i = 0; i < count; i++) {
        ResultColumn column = {.name = names[i], .type = type_sized(TYPE_VARCHAR, 1024)};
        vector_push(arena, columns, column);
    }
    return sink->begin(sink, columns, error);
}
