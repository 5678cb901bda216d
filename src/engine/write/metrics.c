#include "engine/write/metrics.h"

#include <math.h>

static void collect_fields(Arena *arena, const Fields *fields, const TextList *above,
                           MeasuredFields *found) {
    for (size_t i = 0; i < fields->count; i++) {
        const Field *field = &fields->items[i];
        TextList path = {0};
        for (size_t step = 0; step < above->count; step++) {
            vector_push(arena, &path, above->items[step]);
        }
        vector_push(arena, &path, field->name);
        if (field->type.kind == TYPE_STRUCT) {
            collect_fields(arena, &field->type.fields, &path, found);
        } else if (!type_is_nested(field->type)) {
            vector_push(arena, found, (MeasuredField){field, path});
        }
    }
}

MeasuredFields metrics_fields(Arena *arena, const Fields *columns) {
    MeasuredFields found = {0};
    collect_fields(arena, columns, &(TextList){0}, &found);
    return found;
}

ColumnMetrics *metrics_create(Arena *arena, const MeasuredFields *fields) {
    ColumnMetrics *metrics = arena_array(arena, ColumnMetrics, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        metrics[i].field = fields->items[i].field;
    }
    return metrics;
}

static bool is_below(Value a, Value b) {
    bool floating = a.kind == VALUE_FLOAT || a.kind == VALUE_DOUBLE;
    if (floating && a.real == b.real) {
        return signbit(a.real) && !signbit(b.real);
    }
    return value_compare(a, b) < 0;
}

static void widen(Arena *arena, ColumnMetrics *metrics, Value least, Value greatest) {
    if (least.kind == VALUE_NULL) {
        return;
    }
    if (metrics->least.kind == VALUE_NULL || is_below(least, metrics->least)) {
        metrics->least = value_copy(arena, least);
    }
    if (metrics->greatest.kind == VALUE_NULL || is_below(metrics->greatest, greatest)) {
        metrics->greatest = value_copy(arena, greatest);
    }
}

/* The usual kinds, without a Value for each row. The first row is not NULL. */
static bool find_extreme_integers(const BatchColumn *column, RowRange rows, ColumnMetrics *found) {
    bool narrow = column->storage == DUCKDB_TYPE_INTEGER || column->storage == DUCKDB_TYPE_DATE;
    if (!narrow && column->storage != DUCKDB_TYPE_BIGINT &&
        column->storage != DUCKDB_TYPE_TIMESTAMP && column->storage != DUCKDB_TYPE_TIMESTAMP_TZ) {
        return false;
    }
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    size_t least_row = rows.first;
    size_t greatest_row = rows.first;
    for (size_t row = rows.first; row < rows.end; row++) {
        if (batch_is_null(column, row)) {
            found->null_count++;
            continue;
        }
        int64_t number =
            narrow ? ((const int32_t *)column->data)[row] : ((const int64_t *)column->data)[row];
        if (number < least) {
            least = number;
            least_row = row;
        }
        if (number > greatest) {
            greatest = number;
            greatest_row = row;
        }
    }
    found->least = batch_get(column, least_row);
    found->greatest = batch_get(column, greatest_row);
    return true;
}

static void find_extremes(const BatchColumn *column, RowRange rows, ColumnMetrics *found) {
    bool floating = column->kind == VALUE_FLOAT || column->kind == VALUE_DOUBLE;
    for (size_t row = rows.first; row < rows.end; row++) {
        Value value = batch_get(column, row);
        if (value.kind == VALUE_NULL) {
            found->null_count++;
        } else if (floating && isnan(value.real)) {
            found->nan_count++;
        } else if (found->least.kind == VALUE_NULL) {
            found->least = found->greatest = value;
        } else if (is_below(value, found->least)) {
            found->least = value;
        } else if (is_below(found->greatest, value)) {
            found->greatest = value;
        }
    }
}

/* DuckDB keeps the fields of a NULL struct NULL, so each vector speaks for itself. */
ColumnMetrics *metrics_add_rows(Arena *arena, ColumnMetrics *metrics, Type type,
                                duckdb_vector vector, RowRange rows) {
    for (size_t i = 0; type.kind == TYPE_STRUCT && i < type.fields.count; i++) {
        metrics = metrics_add_rows(arena, metrics, type.fields.items[i].type,
                                   duckdb_struct_vector_get_child(vector, i), rows);
    }
    if (type_is_nested(type)) {
        return metrics;
    }
    BatchColumn column = batch_column(vector);
    column.kind = type.kind == TYPE_TIME ? VALUE_TIME : column.kind;
    ColumnMetrics found = {.value_count = rows.end - rows.first};
    while (rows.first < rows.end && batch_is_null(&column, rows.first)) {
        found.null_count++;
        rows.first++;
    }
    if (rows.first < rows.end && !find_extreme_integers(&column, rows, &found)) {
        find_extremes(&column, rows, &found);
    }
    if (type.kind == TYPE_VARIANT) {
        found.least = found.greatest = (Value){0};
    }
    metrics_merge(arena, metrics, &found);
    return metrics + 1;
}

void metrics_merge(Arena *arena, ColumnMetrics *into, const ColumnMetrics *from) {
    into->value_count += from->value_count;
    into->null_count += from->null_count;
    into->nan_count += from->nan_count;
    widen(arena, into, from->least, from->greatest);
}

static bool holds_required(Type type) {
    for (size_t i = 0; type_is_nested(type) && i < type.fields.count; i++) {
        if (type.fields.items[i].required || holds_required(type.fields.items[i].type)) {
            return true;
        }
    }
    return false;
}

static const Field *find_missing(const Field *field, duckdb_vector vector, RowRange rows);

static const Field *find_missing_part(Type type, duckdb_vector vector, size_t row) {
    RowRange rows = {row, row + 1};
    if (type.kind != TYPE_STRUCT) {
        duckdb_list_entry list = ((const duckdb_list_entry *)duckdb_vector_get_data(vector))[row];
        rows = (RowRange){list.offset, list.offset + list.length};
        vector = duckdb_list_vector_get_child(vector);
    }
    const Field *missing = NULL;
    for (size_t i = 0; !missing && i < type.fields.count; i++) {
        missing = find_missing(
            &type.fields.items[i],
            type.kind == TYPE_ARRAY ? vector : duckdb_struct_vector_get_child(vector, i), rows);
    }
    return missing;
}

static const Field *find_missing(const Field *field, duckdb_vector vector, RowRange rows) {
    BatchColumn column = {.validity = duckdb_vector_get_validity(vector)};
    bool deeper = holds_required(field->type);
    if (!deeper && !(field->required && column.validity)) {
        return NULL;
    }
    const Field *missing = NULL;
    for (size_t row = rows.first; !missing && row < rows.end; row++) {
        if (batch_is_null(&column, row)) {
            missing = field->required ? field : NULL;
        } else if (deeper) {
            missing = find_missing_part(field->type, vector, row);
        }
    }
    return missing;
}

bool metrics_check_required(const Field *column, duckdb_vector vector, RowRange rows,
                            Error *error) {
    const Field *missing = find_missing(column, vector, rows);
    if (missing == column) {
        return fail(error, ERROR_NULL_IN_NOT_NULL, "Column '%s' cannot be null", column->name);
    }
    return !missing || fail(error, ERROR_NULL_IN_NOT_NULL, "'%s' in column '%s' cannot be null",
                            missing->name ? missing->name : "element", column->name);
}
