/* Stands before a format while one unit is read. The second time that a unit's columns are wanted,
 * it decodes them whole and keeps them; from then on, it serves them from memory. They are kept as
 * the file has them, before any conversion or delete, under the identity of the opened file: so a
 * changed file, or a user who may not open it, never reaches them. */
#pragma once

#include "format/match.h"

typedef struct CachedUnit CachedUnit;

/* The most bytes of decoded columns that one scan should ask to keep. More would only push one
 * another out. */
uint64_t column_cache_scan_limit(const FormatContext *context);

/* As Format.start. `changed` tells, for each column, whether the caller writes to its vectors. */
CachedUnit *cached_unit_start(Arena *arena, const FileReader *reader, size_t index,
                              const FormatRequest *request, const bool *changed, Error *error);
/* As Format.next. */
MUST_USE bool cached_unit_next(CachedUnit *unit, const duckdb_vector *vectors, size_t *count,
                               Error *error);
