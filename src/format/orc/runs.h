/* ORC's run-length encodings of bytes, bits and integers. A decoder gives at most BATCH_CAPACITY
 * values a call, in memory of its own that the next call changes. A seek takes the stream's
 * positions, then one more (two for bits). */
#pragma once

#include "db/batch.h"
#include "format/orc/stream.h"

enum {
    ORC_LONGEST_RUN = 512
};

/* Whole runs are decoded; what a call leaves over lies between `taken` and `filled`. */
typedef struct OrcBytes {
    OrcStream *stream;
    size_t taken;
    size_t filled;
    uint8_t values[BATCH_CAPACITY + ORC_LONGEST_RUN];
} OrcBytes;

typedef struct OrcBits {
    OrcBytes bytes;
    unsigned used; /* of the next byte */
} OrcBits;

typedef struct OrcIntegers {
    OrcStream *stream;
    bool is_signed;
    bool is_version_2;
    size_t taken;
    size_t filled;
    uint64_t values[BATCH_CAPACITY + ORC_LONGEST_RUN];
} OrcIntegers;

const uint8_t *orc_bytes_take(OrcBytes *decoder, size_t count, Error *error);
MUST_USE bool orc_bytes_seek(OrcBytes *decoder, const uint64_t **positions, Error *error);

MUST_USE bool orc_bits_take(OrcBits *decoder, size_t count, uint64_t *mask, Error *error);
MUST_USE bool orc_bits_seek(OrcBits *decoder, const uint64_t **positions, Error *error);

/* Signed values come in two's complement. */
const uint64_t *orc_integers_take(OrcIntegers *decoder, size_t count, Error *error);
MUST_USE bool orc_integers_seek(OrcIntegers *decoder, const uint64_t **positions, Error *error);
