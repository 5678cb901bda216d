/* The rows of a data file that are no longer in its table. */
#pragma once

#include "format/reader.h"

#include <roaring/roaring.h>

/* The keys of one equality delete file. It never changes, so threads may share it. */
typedef struct EqualityDeletes EqualityDeletes;

typedef struct Deletes {
    const roaring_bitmap_t *positions; /* or NULL. A file of over 2^32 rows is then refused. */
    VECTOR(const EqualityDeletes *) equalities;
} Deletes;

/* `keys` are top-level fields, dropped ones too; a struct among them has only the fields that are,
 * or hold, keys. NULL equals NULL. The result lives in the arena, and `keys` must as well. */
const EqualityDeletes *equality_deletes_read(Arena *arena, const FormatContext *context,
                                             const DataFile *file, const Fields *keys,
                                             Error *error);
const Fields *equality_deletes_keys(const EqualityDeletes *deletes);

/* Sets `deleted[row]` for each row whose key is in the set. `vectors` are flat, one for each key.
 */
void equality_deletes_mark(const EqualityDeletes *deletes, const duckdb_vector *vectors,
                           size_t count, bool *deleted);
