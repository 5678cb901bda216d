/* Variants, in Parquet's binary encoding and whole or shredded, as JSON text. */
#pragma once

#include "db/batch.h"

enum {
    UUID_SIZE = 16
};

/* Whether a file's struct has a variant's fields: metadata, and value or typed_value. */
bool variant_is_stored_as(Type stored);
/* `from` is flat, and `to` flat and empty. False if a value is damaged, nests over 1,000 levels
 * deep, or the batch makes over 1 GB of text. */
MUST_USE bool variant_to_json(Type stored, duckdb_vector from, duckdb_vector to, size_t count);

/* In its 36 characters. False unless there are 16 bytes. */
MUST_USE bool uuid_append(Buffer *buffer, Slice bytes);
