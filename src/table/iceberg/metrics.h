/* The per-column arrays of a manifest entry, which stay in Avro's encoding. */
#pragma once

#include "format/predicate.h"
#include "table/iceberg/manifest.h"

typedef VECTOR(int64_t) IcebergNumbers;

/* Of split_offsets or equality_ids. */
IcebergNumbers iceberg_numbers(Arena *arena, Slice array);
/* A field's item in one of the arrays of counts, or ICEBERG_NONE. */
int64_t iceberg_metric_count(Slice array, int32_t field_id);
/* A field's item in one of the arrays of bounds; `data` is NULL if it has none. */
Slice iceberg_metric_bound(Slice array, int32_t field_id);
/* All that the entry says of a top-level field, in stored values. */
Bounds iceberg_entry_bounds(const IcebergEntry *entry, const IcebergField *field);
