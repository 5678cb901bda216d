/* One stream of a column in a stripe, and where each group of rows starts in it. */
#pragma once

#include "base/compression.h"

enum {
    ORC_CHUNK_SIZE = 256 * 1024
};

typedef enum OrcForm {
    ORC_FORM_UNUSED,
    ORC_FORM_RAW,
    ORC_FORM_BITS, /* a byte for each, 0 or 1 */
    ORC_FORM_BYTES,
    ORC_FORM_SIGNED, /* an int64_t for each */
    ORC_FORM_UNSIGNED,
} OrcForm;

typedef struct OrcMark {
    size_t offset; /* in the encoded bytes */
    size_t bit;
} OrcMark;

typedef struct OrcOutput {
    OrcForm form;
    uint32_t kind;  /* its number in a stripe's footer */
    Buffer *values; /* the caller appends to these; they are not yet encoded */
    Buffer *encoded;
    VECTOR(OrcMark) marks;
    VECTOR(size_t) chunk_starts; /* once stored */
} OrcOutput;

OrcOutput orc_output_create(Arena *arena, OrcForm form, uint32_t kind);
/* Starts a group of rows. */
void orc_output_mark(Arena *arena, OrcOutput *output);
/* Appends the whole stream as a file holds it. `compressor` is NULL for none. */
void orc_output_store(Arena *arena, OrcOutput *output, Compressor *compressor, Buffer *stored);
/* After that: appends the varints by which a reader seeks to the group. */
void orc_output_position(const OrcOutput *output, size_t group, bool compressed, Buffer *positions);

/* Appends bytes, such as a footer's, in chunks. */
void orc_store_bytes(Compressor *compressor, Slice bytes, Buffer *stored);
