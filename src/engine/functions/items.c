/* Arrays and maps on their way into and out of Tarn's functions. */
#include "engine/functions/batch_call.h"

bool batch_is_listed(const BatchColumn *column) {
    return column->storage == DUCKDB_TYPE_LIST || column->storage == DUCKDB_TYPE_MAP;
}

Value batch_get_items(const BatchColumn *column, size_t row, Buffer *room) {
    if (batch_is_null(column, row)) {
        return (Value){0};
    }
    duckdb_list_entry entry = ((const duckdb_list_entry *)column->data)[row];
    BatchColumn elements = batch_column(duckdb_list_vector_get_child(column->vector));
    Value *items = (Value *)(void *)buffer_reserve(room, entry.length * sizeof(Value));
    for (size_t i = 0; i < entry.length; i++) {
        items[i] = batch_get(&elements, entry.offset + i);
    }
    return value_bytes((Slice){room->data, entry.length * sizeof(Value)});
}

void batch_set_items(BatchColumn *column, size_t row, Values items) {
    size_t width = column->storage == DUCKDB_TYPE_MAP ? 2 : 1;
    duckdb_list_entry entry = {.offset = duckdb_list_vector_get_size(column->vector),
                               .length = items.count / width};
    duckdb_list_vector_reserve(column->vector, entry.offset + entry.length);
    duckdb_list_vector_set_size(column->vector, entry.offset + entry.length);
    duckdb_vector child = duckdb_list_vector_get_child(column->vector);
    for (size_t part = 0; part < width; part++) {
        BatchColumn elements =
            batch_column(width == 1 ? child : duckdb_struct_vector_get_child(child, part));
        for (size_t i = 0; i < entry.length; i++) {
            batch_set(&elements, entry.offset + i, items.items[i * width + part]);
        }
    }
    ((duckdb_list_entry *)column->data)[row] = entry;
}
