/* What each of the `$` tables holds. Private to inspect.c and the files that it lists. */
#pragma once

#include "table/iceberg/table.h"

/* One function both declares a table's columns and makes its rows. It is first run on a blank
 * row, with `columns` set; then for the real rows, without. */
typedef struct Inspection {
    Arena *arena;
    const IcebergTable *table;
    Fields *columns;
    const bool *needed;
    size_t column_count;
    NestedValues cells;
} Inspection;

/* Whether the cell that comes next is worth making. */
bool inspection_wants_cell(const Inspection *inspection);
/* Adds the row's next cell. */
void inspection_add(Inspection *inspection, const char *name, Type type, NestedValue value);
/* These give NULL for ICEBERG_NONE and for NULL text. */
void inspection_add_int(Inspection *inspection, const char *name, int64_t number);
void inspection_add_long(Inspection *inspection, const char *name, int64_t number);
void inspection_add_time(Inspection *inspection, const char *name, int64_t milliseconds);
void inspection_add_text(Inspection *inspection, const char *name, const char *text);
void inspection_push(Inspection *inspection, NestedValue *whole, Value part);
/* With any malformed UTF-8 replaced. */
Value inspection_text(Inspection *inspection, Slice text);

/* inspect_history.c */
bool inspect_snapshots(Inspection *inspection, Error *error);
bool inspect_history(Inspection *inspection, Error *error);
bool inspect_refs(Inspection *inspection, Error *error);

/* inspect_files.c */
bool inspect_manifests(Inspection *inspection, Error *error);
bool inspect_files(Inspection *inspection, Error *error);
bool inspect_partitions(Inspection *inspection, Error *error);
