/* One stripe's directory: where each column's streams lie, and how they are encoded. */
#pragma once

#include "format/orc/file.h"

/* In the order of their numbers in a file. */
typedef enum OrcStreamKind {
    ORC_STREAM_PRESENT,
    ORC_STREAM_DATA,
    ORC_STREAM_LENGTH,
    ORC_STREAM_DICTIONARY,
    ORC_STREAM_DICTIONARY_COUNT,
    ORC_STREAM_SECONDARY,
    ORC_STREAM_ROW_INDEX,
    ORC_STREAM_OLD_BLOOM,
    ORC_STREAM_BLOOM,
    ORC_STREAM_KINDS,
} OrcStreamKind;

/* It belongs to its arena, which also holds all that is made from it. */
typedef struct OrcStripe {
    Arena *arena;
    const OrcFile *file;
    uint64_t row_count;
    const Orc__StripeFooter *footer; /* with an encoding for every column */
    const TimeZone *zone;            /* the writer's; NULL if its name is unknown */
    /* By column, then kind. A stream that is absent is empty. */
    OrcExtent (*extents)[ORC_STREAM_KINDS];
    const Orc__RowIndex **indexes; /* by column; NULL until loaded */
} OrcStripe;

typedef VECTOR(uint32_t) OrcColumnIds;

OrcStripe *orc_stripe_open(Arena *arena, const OrcFile *file, size_t index, Error *error);
OrcStream *orc_stripe_stream(const OrcStripe *stripe, uint32_t column, OrcStreamKind kind);
/* Loads the row indexes of these columns. One that the writer left out has no groups. */
MUST_USE bool orc_stripe_load_indexes(OrcStripe *stripe, const OrcColumnIds *columns, Error *error);
