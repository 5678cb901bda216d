/* Fills a vector of any type a value at a time, for formats that store whole rows. */
#pragma once

#include "base/error.h"
#include "db/batch.h"

#include <string.h>

typedef struct Builder Builder;
struct Builder {
    Type type;
    BatchColumn column;
    Builder *children; /* one for each of a nested type's fields */
    /* Of an array or a map, over the whole batch. */
    size_t item_count;
    size_t item_capacity;
    size_t item_limit;
};

/* One for each of the `count` columns with these indexes. */
Builder *builders_create(Arena *arena, const Fields *columns, const size_t *indexes, size_t count);
/* Starts a batch. Each row must then be set once. */
void builders_begin(Builder *builders, const duckdb_vector *vectors, size_t count);

void builder_set_null(Builder *builder, size_t row);
/* Makes the row an empty array or map. */
void builder_open_list(Builder *builder, size_t row);
/* Lengthens the list that was opened last. The caller sets row `item` of each child. Fails with
 * ERROR_UNREADABLE_FILE, without the file's name, if the batch would grow too large. */
MUST_USE bool builder_add_item(Builder *builder, size_t row, size_t *item, Error *error);

/* Text for a column of this type: malformed UTF-8 is replaced, and CHAR and VARCHAR are cut to
 * their length. It is a view of `bytes`, or lies in the arena. */
Slice builder_fit_text(Arena *arena, const Type *type, Slice bytes);

/* Not copied: the bytes must last as long as the batch. */
static inline void builder_set_bytes(Builder *builder, size_t row, Slice bytes) {
    duckdb_string_t *string = (duckdb_string_t *)builder->column.data + row;
    *string = (duckdb_string_t){.value.inlined.length = (uint32_t)bytes.length};
    if (bytes.length > sizeof string->value.inlined.inlined) {
        memcpy(string->value.pointer.prefix, bytes.data, sizeof string->value.pointer.prefix);
        string->value.pointer.ptr = (char *)bytes.data;
    } else if (bytes.length > 0) {
        memcpy(string->value.inlined.inlined, bytes.data, bytes.length);
    }
}

/* As batch_set, but strings are not copied. */
static inline void builder_set(Builder *builder, size_t row, const Value *value) {
    BatchColumn *column = &builder->column;
    if (value->kind == VALUE_NULL) {
        builder_set_null(builder, row);
    } else if (value->kind == VALUE_TEXT || value->kind == VALUE_BYTES) {
        builder_set_bytes(builder, row, value->bytes);
    } else if (column->storage == DUCKDB_TYPE_BIGINT) {
        ((int64_t *)column->data)[row] =
            value->kind == VALUE_DECIMAL ? (int64_t)value->unscaled : value->integer;
    } else if (value->kind == VALUE_DATE || builder->type.kind == TYPE_INT) {
        ((int32_t *)column->data)[row] = (int32_t)value->integer;
    } else {
        batch_set(column, row, *value);
    }
}
