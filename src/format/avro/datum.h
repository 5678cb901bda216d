/* Avro's binary encoding of values. The decoder is Tarn's own because Debian's Avro C library
 * (1.11) cannot read zstd, which Spark and Iceberg write. Malformed input fails the cursor. */
#pragma once

#include "algebra/value.h"
#include "base/cursor.h"
#include "format/avro/schema.h"

typedef struct AvroInput {
    Cursor bytes;
    /* How many more rows and items there may be. Some take no bytes, so bytes are no bound. */
    uint64_t items_left;
} AvroInput;

AvroInput avro_input(Slice bytes);
/* Counts rows or items against the bound. */
void avro_claim_items(AvroInput *input, uint64_t count);

/* A length, then so many bytes. */
static inline Slice avro_read_bytes(AvroInput *input) {
    return cursor_take(&input->bytes, (uint64_t)cursor_zigzag(&input->bytes));
}

/* Of a union, the branch that follows; any other schema is returned as it is. */
const AvroSchema *avro_read_branch(AvroInput *input, const AvroSchema *schema);
/* How many items of an array or a map follow before the next count; 0 at its end. */
uint64_t avro_read_count(AvroInput *input);
/* A value that is not nested. A string is a view, and its UTF-8 is not checked. A date is in days
 * and a timestamp in microseconds, as written. A decimal with too many digits is NULL. */
Value avro_read_scalar(AvroInput *input, const AvroSchema *schema);
void avro_skip(AvroInput *input, const AvroSchema *schema);
