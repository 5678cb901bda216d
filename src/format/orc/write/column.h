/* The values of one column in a stripe, from DuckDB's vectors to ORC's streams. */
#pragma once

#include "base/map.h"
#include "format/orc/write/stream.h"
#include "format/orc/write/summary.h"

/* Kept beside a string column's plain streams, for as long as values repeat enough. */
typedef struct OrcWords {
    bool in_use;
    Map numbers;
    VECTOR(Slice) words;
    Buffer *sequence; /* a uint32_t for each value */
} OrcWords;

typedef struct OrcColumnWriter {
    Arena *arena;
    const OrcNode *node;
    struct OrcColumnWriter *all; /* the stripe's, by column number */
    OrcOutput present;
    OrcOutput outputs[2]; /* those with positions in the index, in its order */
    OrcOutput dictionary[2];
    OrcWords words;
    VECTOR(OrcSummary) groups;
    Buffer *chosen; /* scratch: row numbers */
} OrcColumnWriter;

/* One for each node. */
OrcColumnWriter *orc_columns_create(Arena *arena, const OrcNodes *nodes);
void orc_column_start_group(OrcColumnWriter *column);
/* Adds these rows of a flat vector, and their parts to the column's children. */
MUST_USE bool orc_column_add(OrcColumnWriter *column, duckdb_vector vector, const size_t *rows,
                             size_t count, Error *error);
/* Chooses the encoding, and appends its ColumnEncoding's fields. */
void orc_column_finish(OrcColumnWriter *column, Buffer *encoding);
