#include "format/builder.h"

#include <unicode/utf8.h>

enum {
    /* The most values in one batch of a list's items. */
    ITEM_VALUE_LIMIT = 1 << 25
};

static bool is_list(const Builder *builder) {
    return builder->type.kind == TYPE_ARRAY || builder->type.kind == TYPE_MAP;
}

static size_t child_count(const Builder *builder) {
    return type_is_nested(builder->type) ? builder->type.fields.count : 0;
}

/* Returns how many vectors hold a value for each of its rows. */
static size_t prepare(Arena *arena, Builder *builder, Type type) {
    builder->type = type;
    builder->children = arena_array(arena, Builder, child_count(builder));
    size_t width = 0;
    for (size_t i = 0; i < child_count(builder); i++) {
        width += prepare(arena, &builder->children[i], type.fields.items[i].type);
    }
    builder->item_limit = ITEM_VALUE_LIMIT / MAXIMUM(width, 1);
    return is_list(builder) ? 1 : 1 + width;
}

Builder *builders_create(Arena *arena, const Fields *columns, const size_t *indexes, size_t count) {
    Builder *builders = arena_array(arena, Builder, count);
    for (size_t i = 0; i < count; i++) {
        prepare(arena, &builders[i], columns->items[indexes[i]].type);
    }
    return builders;
}

static void attach(Builder *builder, duckdb_vector vector, bool is_new_batch) {
    builder->column = batch_column(vector);
    if (is_new_batch) {
        builder->item_count = 0;
        builder->item_capacity = 0;
    }
    duckdb_vector items = is_list(builder) ? duckdb_list_vector_get_child(vector) : vector;
    for (size_t i = 0; i < child_count(builder); i++) {
        attach(&builder->children[i],
               builder->type.kind == TYPE_ARRAY ? items : duckdb_struct_vector_get_child(items, i),
               is_new_batch);
    }
}

void builders_begin(Builder *builders, const duckdb_vector *vectors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        attach(&builders[i], vectors[i], true);
    }
}

void builder_open_list(Builder *builder, size_t row) {
    duckdb_list_entry *entries = builder->column.data;
    entries[row] = (duckdb_list_entry){.offset = builder->item_count};
}

void builder_set_null(Builder *builder, size_t row) {
    BatchColumn *column = &builder->column;
    if (!column->validity) {
        duckdb_vector_ensure_validity_writable(column->vector);
        column->validity = duckdb_vector_get_validity(column->vector);
    }
    column->validity[row / 64] &= ~(UINT64_C(1) << (row % 64));
    if (is_list(builder)) {
        builder_open_list(builder, row);
    } else if (builder->type.kind == TYPE_STRUCT) {
        for (size_t i = 0; i < builder->type.fields.count; i++) {
            builder_set_null(&builder->children[i], row);
        }
    }
}

static bool grow(Builder *builder) {
    builder->item_capacity = MAXIMUM(builder->item_capacity * 2, BATCH_CAPACITY);
    duckdb_vector vector = builder->column.vector;
    bool grown = duckdb_list_vector_reserve(vector, builder->item_capacity) == DuckDBSuccess;
    attach(builder, vector, false);
    return grown;
}

bool builder_add_item(Builder *builder, size_t row, size_t *item, Error *error) {
    if (builder->item_count >= builder->item_limit ||
        (builder->item_count == builder->item_capacity && !grow(builder)) ||
        duckdb_list_vector_set_size(builder->column.vector, builder->item_count + 1) !=
            DuckDBSuccess) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "an array or map has more items than the %zu that can be held",
                    builder->item_count);
    }
    ((duckdb_list_entry *)builder->column.data)[row].length++;
    *item = builder->item_count++;
    return true;
}

Slice builder_fit_text(Arena *arena, const Type *type, Slice bytes) {
    if (!utf8_is_valid(bytes)) {
        Buffer mended = {0};
        buffer_append_as_utf8(&mended, bytes);
        bytes.length = mended.length;
        bytes.data = buffer_finish(&mended, arena);
    }
    if (type->kind != TYPE_CHAR && type->kind != TYPE_VARCHAR) {
        return bytes;
    }
    size_t end = 0;
    for (size_t left = type->length; left > 0 && end < bytes.length; left--) {
        end += 1 + (size_t)U8_COUNT_TRAIL_BYTES_UNSAFE(bytes.data[end]);
    }
    return (Slice){bytes.data, end};
}
