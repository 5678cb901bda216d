#include "engine/spark/rows.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    COLUMN_KINDS = 8
};

typedef struct Column {
    ThriftItems values;
    Slice nulls; /* a bit for each row, without the zeros at the end */
} Column;

/* A TColumn is a union with a member for each type, and all members have one layout. */
static Column read_column(ThriftValue value) {
    ThriftFields kinds = thrift_fields(value);
    size_t kind = 1;
    while (kind < COLUMN_KINDS && kinds.at[kind].type == THRIFT_ABSENT) {
        kind++;
    }
    ThriftFields column = thrift_fields(kinds.at[kind]);
    return (Column){.values = thrift_items(column.at[1]), .nulls = thrift_bytes(column.at[2])};
}

static bool is_null(const Column *column, size_t row) {
    return row / 8 < column->nulls.length && (uint8_t)column->nulls.data[row / 8] >> row % 8 & 1;
}

static bool from_integer(int64_t integer, Type type, Value *value) {
    ValueKind kind = value_kind_of(type);
    if (kind == VALUE_BOOLEAN || kind == VALUE_TIME || kind == VALUE_DATETIME ||
        kind == VALUE_TIMESTAMP) {
        *value = (Value){.kind = kind, .scale = type.scale, .integer = integer};
        return kind != VALUE_BOOLEAN || integer == 0 || integer == 1;
    }
    /* Parsing checks the range of every kind of number. */
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, integer);
    return kind != VALUE_TEXT && kind != VALUE_BYTES && value_parse(slice_of(text), type, value);
}

static bool convert(ThriftValue cell, Type type, Value *value) {
    ValueKind kind = value_kind_of(type);
    if (cell.type == THRIFT_DOUBLE) {
        double real = thrift_double(cell, 0);
        *value = (Value){.kind = kind, .real = kind == VALUE_FLOAT ? (float)real : real};
        return kind == VALUE_FLOAT || kind == VALUE_DOUBLE;
    }
    if (cell.type != THRIFT_STRING) {
        return from_integer(thrift_integer(cell, 0), type, value);
    }
    bool is_json = type_is_nested(type) || type.kind == TYPE_VARIANT;
    return kind != VALUE_TIMESTAMP &&
           value_parse(thrift_bytes(cell), is_json ? type_of(TYPE_TEXT) : type, value);
}

bool spark_send_rows(Arena *arena, ThriftValue row_set, const ResultColumns *columns, RowSink *sink,
                     size_t *count, Error *error) {
    ThriftItems items = thrift_items(thrift_fields(row_set).at[3]);
    Column *batch = arena_array(arena, Column, columns->count);
    bool fits = row_set.type == THRIFT_STRUCT && items.left == columns->count;
    ThriftValue item;
    for (size_t i = 0; fits && thrift_next(&items, &item); i++) {
        batch[i] = read_column(item);
        fits = batch[i].values.left == batch[0].values.left;
    }
    if (!fits) {
        return fail(error, ERROR_SPARK, "its result does not have the %zu columns of the query",
                    columns->count);
    }
    *count = columns->count > 0 ? batch[0].values.left : 0;
    Value *row = arena_array(arena, Value, columns->count);
    for (size_t at = 0; at < *count; at++) {
        for (size_t i = 0; i < columns->count && thrift_next(&batch[i].values, &item); i++) {
            row[i] = (Value){0};
            if (!is_null(&batch[i], at) && !convert(item, columns->items[i].type, &row[i])) {
                return fail(error, ERROR_SPARK,
                            "it gave column '%s' a value that does not fit the column's type",
                            columns->items[i].name);
            }
        }
        if (!sink->row(sink, row, error)) {
            return false;
        }
    }
    return true;
}
