#include "table/iceberg/metrics.h"

#include <math.h>

IcebergMetrics iceberg_metrics(Slice array) {
    IcebergMetrics metrics = {.bytes = cursor_over(array)};
    metrics.left = cursor_zigzag(&metrics.bytes);
    return metrics;
}

static bool has_next(IcebergMetrics *metrics) {
    return metrics->left-- > 0 && !metrics->bytes.failed;
}

bool iceberg_metric_next(IcebergMetrics *metrics, int64_t *field_id, int64_t *count, Slice *bound) {
    if (!has_next(metrics)) {
        return false;
    }
    *field_id = cursor_zigzag(&metrics->bytes);
    int64_t number = cursor_zigzag(&metrics->bytes);
    if (bound) {
        *bound = cursor_take(&metrics->bytes, (uint64_t)number);
    } else {
        *count = number;
    }
    return true;
}

IcebergNumbers iceberg_numbers(Arena *arena, Slice array) {
    IcebergNumbers numbers = {0};
    for (IcebergMetrics metrics = iceberg_metrics(array); has_next(&metrics);) {
        vector_push(arena, &numbers, cursor_zigzag(&metrics.bytes));
    }
    return numbers;
}

int64_t iceberg_metric_count(Slice array, int32_t field_id) {
    IcebergMetrics metrics = iceberg_metrics(array);
    int64_t id = 0;
    int64_t count = 0;
    while (iceberg_metric_next(&metrics, &id, &count, NULL)) {
        if (id == field_id) {
            return count;
        }
    }
    return ICEBERG_NONE;
}

Slice iceberg_metric_bound(Slice array, int32_t field_id) {
    IcebergMetrics metrics = iceberg_metrics(array);
    int64_t id = 0;
    Slice bound = {0};
    while (iceberg_metric_next(&metrics, &id, NULL, &bound)) {
        if (id == field_id) {
            return bound;
        }
    }
    return (Slice){0};
}

static bool is_nan(Value value) {
    return (value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE) && isnan(value.real);
}

/* Writers disagree on the order of UUIDs, and a NaN in one bound may have spoiled the other. */
Bounds iceberg_bounds_between(const IcebergType *type, Value least, Value greatest) {
    Bounds bounds = {0};
    if (type->kind == ICEBERG_UUID || is_nan(least) || is_nan(greatest) ||
        !iceberg_value_to_sql(NULL, type, least, &bounds.least) ||
        !iceberg_value_to_sql(NULL, type, greatest, &bounds.greatest) ||
        (value_is_comparable(bounds.least, bounds.greatest) &&
         value_compare(bounds.least, bounds.greatest) > 0)) {
        return (Bounds){0};
    }
    return bounds;
}

/* ORC's statistics keep milliseconds, and some writers pass them on as they are. */
static void widen_to_milliseconds(Value *bound, int64_t direction) {
    if ((bound->kind == VALUE_DATETIME || bound->kind == VALUE_TIMESTAMP) &&
        bound->integer % 1000 == 0 &&
        __builtin_add_overflow(bound->integer, direction * 999, &bound->integer)) {
        *bound = (Value){0};
    }
}

Bounds iceberg_entry_bounds(const IcebergEntry *entry, const IcebergField *field) {
    const IcebergType *type = &field->type;
    if (type->kind > ICEBERG_BINARY) {
        return (Bounds){0};
    }
    Bounds bounds = iceberg_bounds_between(
        type, iceberg_value_decode(type, iceberg_metric_bound(entry->lower_bounds, field->id)),
        iceberg_value_decode(type, iceberg_metric_bound(entry->upper_bounds, field->id)));
    if (entry->format == ICEBERG_ORC) {
        widen_to_milliseconds(&bounds.least, -1);
        widen_to_milliseconds(&bounds.greatest, 1);
    }
    int64_t nulls = iceberg_metric_count(entry->null_value_counts, field->id);
    bounds.no_nulls = nulls == 0;
    bounds.only_nulls = nulls > 0 && nulls == entry->record_count;
    bounds.no_nans = (type->kind != ICEBERG_FLOAT && type->kind != ICEBERG_DOUBLE) ||
                     iceberg_metric_count(entry->nan_value_counts, field->id) == 0;
    return bounds;
}
