/* What an ORC file's statistics and bloom filters prove. Whatever some writer is known to get
 * wrong proves nothing. */
#pragma once

#include "format/orc/file.h"

/* The statistics of one column over some rows. */
typedef struct OrcSummary {
    const OrcTail *tail;
    uint32_t column;
    const Orc__Statistics *statistics; /* or NULL */
    uint64_t row_count;
    const TimeZone *zone; /* the writer's, or NULL if it is not known yet */
} OrcSummary;

/* The part of a top-level column's file statistics that queries are planned on. DuckDB sizes arrays
 * by it, so the reader holds every value to it. It bounds only what a vector has as integers. */
Bounds orc_promised_bounds(const OrcTail *tail, uint32_t column);

static inline int64_t orc_bound_number(Value bound) {
    return bound.kind == VALUE_DECIMAL ? (int64_t)bound.unscaled : bound.integer;
}

/* Each is false only if none of the rows can satisfy the leaf. */
bool orc_statistics_may_match(Arena *arena, const OrcSummary *summary, const Predicate *leaf);
bool orc_bloom_may_match(const Orc__Bloom *bloom, const Predicate *leaf);

/* Whether the column's bloom filters would hold each of the leaf's values, if it occurred.
 * The old ones are those from before ORC fixed their character set. */
bool orc_bloom_is_reliable(const OrcTail *tail, uint32_t column, bool is_old,
                           const Predicate *leaf);

/* Whether the text has U+FFFD, which the file may hold as some malformed bytes. */
bool orc_text_may_be_mended(Slice text);
