/* Cuts a block of sorted rows where the key changes, and encodes each run. Private to engine/. */
#pragma once

#include "engine/write/metrics.h"
#include "engine/write/select.h"

/* What DuckDB's threads share, and do not change. */
typedef struct Encoding {
    const FilesRequest *request;
    WriteSelect select;
    MeasuredFields measured; /* empty unless metrics are wanted */
    const void *shared;      /* the format's */
} Encoding;

/* Encoded rows that have one key. */
typedef struct Piece {
    Arena *arena;   /* holds it */
    Slice identity; /* equal for equal keys */
    Value *key;
    uint64_t row_count;
    ColumnMetrics *metrics;
    void *encoded;
} Piece;

/* It must destroy the piece's arena, or pass that duty on, even if it fails. */
typedef bool (*PieceTaker)(void *context, Piece *piece, Error *error);

MUST_USE bool pieces_count(const Encoding *encoding, DbBlock *block, size_t *count, Error *error);
/* Uses the block up. */
MUST_USE bool pieces_encode(const Encoding *encoding, DbBlock *block, PieceTaker take,
                            void *context, Error *error);
