/* Puts a delimited cell into a vector: the null text, escapes, and the levels of nested types. */
#pragma once

#include "format/builder.h"
#include "format/text/dialect.h"
#include "format/text/scalar.h"

typedef struct CellDecoder {
    const TextDialect *dialect;
    const ScalarRules *rules;
    Arena *scratch;     /* lasts as long as the batch */
    bool is_known_utf8; /* every cell of the batch */
} CellDecoder;

/* `level` is that of the separator between its parts: 1 for a column. Fails as builder_add_item. */
MUST_USE bool cell_decode(const CellDecoder *decoder, Builder *builder, size_t row, Slice cell,
                          size_t level, Error *error);
