/* Counts and bounds of written columns, and the check of required ones. Private to engine/. */
#pragma once

#include "engine/write_files.h"

/* A scalar field that is in no array or map. */
typedef struct MeasuredField {
    const Field *field;
    TextList path; /* the names that lead to it */
} MeasuredField;
typedef VECTOR(MeasuredField) MeasuredFields;

/* In the order of the arrays below. */
MeasuredFields metrics_fields(Arena *arena, const Fields *columns);
ColumnMetrics *metrics_create(Arena *arena, const MeasuredFields *fields);

typedef struct RowRange {
    size_t first;
    size_t end;
} RowRange;

/* Adds some rows of one column. Returns the metrics that follow this column's. */
ColumnMetrics *metrics_add_rows(Arena *arena, ColumnMetrics *metrics, Type type,
                                duckdb_vector vector, RowRange rows);
void metrics_merge(Arena *arena, ColumnMetrics *into, const ColumnMetrics *from);

/* Fails on a NULL in the column, or in any part of it, that is `required`. */
MUST_USE bool metrics_check_required(const Field *column, duckdb_vector vector, RowRange rows,
                                     Error *error);
