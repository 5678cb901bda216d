/* Values as the cells of a line. Private to format/text/. */
#pragma once

#include "format/text/dialect.h"
#include "format/writer.h"

typedef struct CellEncoder {
    const FileShape *shape;
    const TextDialect *dialect;
    bool is_binary_base64;
    Buffer *line;
    Buffer *scratch;
} CellEncoder;

/* A flat vector and those inside it. */
typedef struct CellSource {
    const Type *type;
    BatchColumn column;
    struct CellSource *parts;
} CellSource;

CellSource cell_source(Arena *arena, const Type *type, duckdb_vector vector);
/* Appends one column's value. The error does not name the column. */
MUST_USE bool cell_encode(const CellEncoder *encoder, const CellSource *source, size_t row,
                          Error *error);
