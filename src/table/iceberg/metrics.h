/* The per-column arrays of a manifest entry, which stay in Avro's encoding. */
#pragma once

#include "base/cursor.h"
#include "format/predicate.h"
#include "table/iceberg/manifest.h"

typedef VECTOR(int64_t) IcebergNumbers;

/* Of split_offsets or equality_ids. */
IcebergNumbers iceberg_numbers(Arena *arena, Slice array);
/* Takes the items of an array of counts or bounds in turn: `while (iceberg_metric_next(..))`. */
typedef struct IcebergMetrics {
    Cursor bytes;
    int64_t left;
} IcebergMetrics;
IcebergMetrics iceberg_metrics(Slice array);
/* One of `count` and `bound` is NULL. */
bool iceberg_metric_next(IcebergMetrics *metrics, int64_t *field_id, int64_t *count, Slice *bound);

/* A field's item in one of the arrays of counts, or ICEBERG_NONE. */
int64_t iceberg_metric_count(Slice array, int32_t field_id);
/* A field's item in one of the arrays of bounds; `data` is NULL if it has none. */
Slice iceberg_metric_bound(Slice array, int32_t field_id);
/* All that the entry says of a top-level field, in SQL values. */
Bounds iceberg_entry_bounds(const IcebergEntry *entry, const IcebergField *field);
/* Of stored values, of which either may be NULL. Bounds that cannot be relied on are left out. */
Bounds iceberg_bounds_between(const IcebergType *type, Value least, Value greatest);
