/* A block of rows as one stripe, which does not depend on its place in a file. */
#pragma once

#include "format/orc/write/stream.h"
#include "format/orc/write/summary.h"

/* What the stripes of a write have in common. */
typedef struct OrcPlan {
    const FileShape *shape;
    OrcNodes nodes;
    Codec codec;
    uint32_t codec_number;
    size_t rows_per_group;
} OrcPlan;

typedef struct OrcWrittenStripe {
    Buffer *index;
    Buffer *data;
    Buffer *footer;
    uint64_t row_count;
    OrcSummary *summaries; /* by column number */
    uint64_t *sizes;
} OrcWrittenStripe;

OrcWrittenStripe *orc_encode_stripe(Arena *arena, const OrcPlan *plan, DbBlock *block,
                                    Error *error);
