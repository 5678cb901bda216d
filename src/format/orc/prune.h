/* Chooses the stripes and row groups that a predicate may match. */
#pragma once

#include "format/orc/stripe.h"

typedef struct OrcRowRange {
    uint64_t first; /* within the stripe, and the start of a row group */
    uint64_t end;
} OrcRowRange;
typedef VECTOR(OrcRowRange) OrcRowRanges;

/* By the statistics of the file, then of the stripe. Nothing of the stripe itself is read. */
MUST_USE bool orc_stripe_may_match(Arena *arena, const OrcFile *file, size_t index,
                                   const Predicate *predicate, bool *may_match, Error *error);

/* The stripe's row groups; 0 if it has no index to tell them by. */
size_t orc_group_count(const OrcStripe *stripe);
/* By row indexes and bloom filters. The ranges ascend, and do not touch. */
MUST_USE bool orc_choose_rows(OrcStripe *stripe, const Predicate *predicate, OrcRowRanges *ranges,
                              Error *error);
