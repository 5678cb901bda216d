/* From a file's type to its column's: the one set of rules for every format. */
#pragma once

#include "db/batch.h"
#include "format/field_ids.h"
#include "format/predicate.h"

/* The id of an array's element that stands for a struct with only that field. */
enum {
    LONE_FIELD_ID = -1
};

typedef struct Conversion Conversion;

/* NULL if the type does not fit. Without `from`, it gives the default or NULL. `finder` is that of
 * the fields' own level. Instants and wall-clock times meet in `zone`. */
const Conversion *conversion_plan(Arena *arena, const Field *from, const Field *to,
                                  FieldFinder finder, const TimeZone *zone);
/* Of one that gives a default or NULL. */
Bounds conversion_constant_bounds(const Conversion *conversion);
bool conversion_reads_variants(const Conversion *conversion);
/* Whether a vector of the file's type already is one of the column's. */
bool conversion_is_needless(const Conversion *conversion);
/* Whether each value stays equal to what it was, so that the file's bounds hold for the column. */
bool conversion_keeps_values(const Conversion *conversion);
/* What a leaf on the column implies of the file's `column`; NULL if nothing. */
const Predicate *conversion_leaf_for_file(const Conversion *conversion, Arena *arena,
                                          const Predicate *leaf, size_t column);
/* `to` is flat and empty, and may come to share memory with `from`. False if a value does not fit.
 */
MUST_USE bool conversion_apply(const Conversion *conversion, duckdb_vector from, duckdb_vector to,
                               size_t count);

/* As type_name, but with what nested types hold: "array<int>". */
const char *conversion_type_name(Arena *arena, Type type);
